"""The score that the bundle shows, from made-up metadata, and the same score from its export."""

import json
from pathlib import Path

import pytest
import yaml

from ledger_support import DUE, LATE, UNWRITTEN, column, hand_in, rows, save
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.course.questions import read_questions
from nmtkit.gradescope.__main__ import read_metadata
from nmtkit.gradescope.standing import Standing
from nmtkit.gradescope.written import outline
from nmtkit.grading.fingerprints import provenance
from nmtkit.intake import single_submission
from nmtkit.ledger.opening import decisions_in_the_term
from nmtkit.ledger.prices import Prices
from nmtkit.results.result import Deduction, Verdict
from reports_support import GREEDY, HOSTILE, failed, passed, result, unreadable

pytestmark = pytest.mark.usefixtures("grade")
FIRST, SECOND = read_questions(GREEDY)
RESUBMIT = "resubmit = { until = 2020-10-12T00:00:00Z, percent = 50 }"


def at(day, hour=12):
    """The work is due on day 5, at 21:59."""
    return f"2020-10-{day:02}T{hour:02}:00:00+00:00"


class Gradescope:
    """One student's uploads. Each run is handed what the real service hands it."""

    def __init__(self, due=None, has_memos=True):
        self.due, self.has_memos, self.previous = due, has_memos, []

    def upload(self, time, score, **fields):
        assignment = Course.find().assignment("greedy")
        self.folder = Path(f"export/submission_{len(self.previous) + 1}")
        hand_in(self.folder / "hw.py", version=score)
        made = provenance(assignment, single_submission(self.folder))
        checks = [passed("greedy_decode", "a", score or 0)]
        checks += [failed("greedy_decode", "b", 100 - (score or 0))] * (score != 100)
        graded = result("x", checks, provenance=made, **fields) if score else unreadable()
        users = [{}, {"assignment": {"due_date": self.due}}]
        metadata = {"created_at": time, "users": users, "previous_submissions": self.previous}
        known = read_metadata(Path(save("metadata.json", json.dumps(metadata))))
        prices = Prices(decisions_in_the_term(assignment))
        self.results = Standing.of(assignment, prices, known).results(lambda: graded)
        self.previous = [{**one, "results": None} for one in self.previous]
        kept = self.results if self.has_memos else None
        self.previous += [
            {"submission_time": time, "score": self.results["score"], "results": kept}
        ]
        assert sum(t["score"] for t in self.results["tests"]) == pytest.approx(
            self.results["score"]
        )
        return self.results["score"]

    def export(self, manual_points=0):
        """Only the active submission, as in a real one."""
        for other in {*Path("export").iterdir()} - {self.folder}:
            other.rename(other.name)
        record = {":submitters": [{":name": "Uploader", ":sid": "7"}], ":results": self.results}
        record |= {":created_at": self.previous[-1]["submission_time"]}
        record |= {":score": self.results["score"] + manual_points}
        save("export/submission_metadata.yml", yaml.safe_dump({self.folder.name: record}))
        return "export"


@pytest.mark.parametrize("has_memos", [True, False])
@pytest.mark.parametrize(
    ("lines", "uploads", "score"),
    [
        ({}, [(5, 85)], 85),
        ({}, [(7, 85)], 68),
        ({}, [(5, 85), (14, 100)], 85),
        ({}, [(4, 85), (5, 60)], 60),
        ({}, [(5, 85), (6, 60), (7, 70)], 85),
        ({}, [(5, 50), (6, 100), (9, 100)], 90),
        ({"top": 'attempt = "latest"'}, [(5, 85), (14, 100)], 10),
        ({"top": 'attempt = "best"'}, [(3, 100), (4, 20), (7, 100)], 100),
        ({"tables": "max_days = 1"}, [(7, 100)], 0),
        ({"tables": "grace_minutes = 1000"}, [(6, 100)], 100),
        ({"greedy": RESUBMIT}, [(5, 60), (9, 100), (10, 70)], 80),
        ({"top": "submissions_per_day = 1"}, [(4, 60), (4.1, 100)], 60),
    ],
)
def test_the_bundle_and_the_local_command_give_one_score(
    grade, grader, settings, lines, uploads, score, has_memos
):
    top, tables, greedy = (lines.get(part, "") for part in ("top", "tables", "greedy"))
    settings(f"{UNWRITTEN}\n{top}", f"{DUE}\n{greedy}", f"{LATE}\n{tables}")
    site = Gradescope(has_memos=has_memos)
    shown = [site.upload(at(int(day), 12 + bool(day % 1)), points) for day, points in uploads]
    assert shown[-1] == score

    grader.scores[site.folder.name] = uploads[-1][1]
    grade(site.export())
    assert [*rows("total", "needs_a_person").values()] == [(f"{score}", "")]


def test_an_extension_on_gradescope_is_honoured_here(grade, settings):
    settings(greedy=DUE, tables=LATE)
    site = Gradescope(due=at(9))
    assert site.upload(at(8), 100) == 100
    grade(site.export())
    assert column(Path("out"), "total") == {"submission_1": "100"}


def test_the_penalty_may_be_left_to_the_local_command(grade, settings):
    settings(greedy=DUE, tables=f"{LATE}\non_gradescope = false")
    site = Gradescope()
    assert site.upload(at(8), 100) == 100
    assert "submission_1 (70 here, 100 there)" in grade(site.export()).text


def test_unusable_metadata_costs_nothing(settings):
    settings("submissions_per_day = 1", DUE, LATE)
    assert Gradescope().upload("not a time", 85) == 85


@pytest.mark.parametrize(("each", "score"), [("", 100), ("free_days_each = 1", 80)])
def test_a_penalty_that_free_days_may_remove_is_not_taken(settings, each, score):
    settings(greedy=DUE, tables=f"{LATE}\nfree_days = 2\n{each}")
    site = Gradescope()
    assert site.upload(at(8), 100) == score
    assert "does not know how many you have left" in site.results["output"]


@pytest.mark.parametrize("has_memos", [True, False])
@pytest.mark.parametrize(
    ("earlier", "score"),
    [
        ([(4, 10, 80)], 100),
        ([(4, 10, 80), (4, 11, 90)], 90),
        ([(4, 9, 80), (4, 11, 90)], 100),
        ([(4, 10, 80), (4, 11, 90), (4, 12, 5)], 90),  # The third was refused.
        ([(4, 8, 1), (4, 9, 2), (4, 20, 3), (4, 21, 4)], 100),  # Those use up nothing.
        ([(4, 10, None), (4, 11, None)], 100),  # Nor does the wrong notebook.
        ([(4, 10, 80), (4, 11, None), (4, 12, 90)], 90),
    ],
)
def test_past_the_cap_the_score_is_kept(settings, earlier, score, has_memos):
    settings("submissions_per_day = 2")
    site = Gradescope(has_memos=has_memos)
    for day, hour, points in earlier:
        site.upload(at(day, hour), points)
    assert site.upload(at(5, 9), 100) == score
    assert ("again from 5 October 2020, 10:00" in site.results["output"]) == (score < 100)


@pytest.mark.parametrize("last", [{"score": None}, {"score": 0, "autograder_error": True}])
def test_an_upload_without_a_score_never_costs_the_one_before(settings, last):
    settings("submissions_per_day = 1")
    site = Gradescope()
    site.previous = [{"submission_time": at(5, 1), "score": "90.0"}]
    site.previous += [{"submission_time": at(5, 2), **last}]
    assert site.upload(at(5, 9), 100) == 90


def test_a_kept_score_stays_hidden_and_the_staff_hear_that_it_may_be_stale(settings, capsys):
    settings('submissions_per_day = 1\nvisibility = "after_due_date"')
    site = Gradescope(has_memos=False)
    site.upload(at(5, 1), 73)
    site.upload(at(5, 9), 100)

    assert {test["visibility"] for test in site.results["tests"]} == {"after_due_date"}
    assert "73" not in site.results["output"]
    assert "NEEDS A PERSON" in capsys.readouterr().out


def test_markers_find_each_answer_as_text_and_a_student_hears_of_a_missing_one(settings):
    settings()
    site = Gradescope()
    site.upload(at(5), 100, answers={FIRST.id: HOSTILE})
    first, second = (test for test in site.results["tests"] if "written" in test["tags"])

    assert (first["output_format"], "<script>" in first["output"]) == ("text", True)
    assert second["output"].endswith("No answer was found.")
    assert "no answer was found for written question 2" in site.results["output"]
    assert "Full marks" not in site.results["output"]
    assert FIRST.rubric[0] not in json.dumps(site.results["tests"])
    assert all(part in outline(GREEDY) for part in (FIRST.id, FIRST.prompt, *SECOND.rubric))


def test_the_report_comes_from_the_export_and_its_marks_with_no_code_run(grade, grader, settings):
    settings(greedy=DUE, tables=LATE)
    site = Gradescope()
    site.upload(at(7), 86, answers={FIRST.id: "So.", SECOND.id: "Thus."})
    Path(site.folder, "hw.py").unlink()
    grade(site.export(manual_points=7), "--from-gradescope")
    assert "may not be complete" in rows("needs_a_person")["submission_1"][0]

    header = "Name,SID,Total Score,Max Points,Status,Submission ID,Submission Time,Lateness (H:M:S)"
    header += f",1: Autograder (100.0 pts),2: {FIRST.id} (4.0 pts),3: {SECOND.id} (4.0 pts)"
    line = "Uploader,7,76.8,108,Graded,1,2020-10-07 12:00:00 +0000,38:01:00,68.8,4.0,4.0"
    text = grade("export", "--from-gradescope", "--roster", save("scores.csv", header, line)).text

    assert rows("total", "needs_a_person") == {"submission_1": ("75.2", "")}
    assert "75.2 here, 76.8 there" in text
    assert grader.graded == []


def test_a_price_reaches_the_next_bundle(grade, settings):
    settings(UNWRITTEN)
    line = Deduction(
        "greedy_decode", 40, Verdict.WRONG, "Wrong.", ("b",), group="f1", basis="estimate"
    )
    site = Gradescope()
    assert site.upload(at(5), 60, deductions=(line,)) == 60
    assert main(["grade", "greedy", site.export(), "--from-gradescope"]) == 0
    save("results/greedy/marks/ta.csv", "group,name,cost", "f1,It stops early.,3")

    assert site.upload(at(6), 60, deductions=(line,)) == 97


def test_marks_for_the_last_upload_never_go_to_other_answers(grade, settings):
    settings(greedy=DUE, tables=LATE)
    site = Gradescope()
    site.upload(at(5), 85, answers={FIRST.id: "First."})
    site.upload(at(12), 100, answers={FIRST.id: "Second."})
    grade(site.export(manual_points=4), "--from-gradescope")
    (total, hold) = rows("total", "needs_a_person")["submission_2"]
    assert (total, "An earlier upload counts" in hold) == ("85", True)


def test_an_earlier_upload_under_an_old_seed_can_be_accepted(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    site = Gradescope()
    site.upload(at(5), 85)
    site.upload(at(12), 100)
    settings(UNWRITTEN, DUE, LATE, seed=2)
    assert "accept earlier-uploads" in grade(site.export()).text
    assert main(["accept", "earlier-uploads", "out"]) == 0
    assert rows("total", "needs_a_person") == {"submission_2": ("85", "")}
