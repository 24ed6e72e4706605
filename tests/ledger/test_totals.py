"""total = score + written - late_penalty + adjustment, and each part reaches the student."""

import json
from pathlib import Path

import pytest

from ledger_support import (
    DUE,
    LATE,
    ROSTER,
    files_of,
    gradescope_export,
    hand_in,
    page,
    rows,
    save,
    table,
)
from nmtkit.cli import main

HEADER = "submission,points,due,reason"
TIMES = {  # In UTC, where the due time is 21:59.
    "2020-10-05 21:59:00 Z": ("no", "0"),
    "2020-10-05 22:09:00 Z": ("no", "0"),
    "2020-10-05 22:09:01 Z": ("yes", "8"),
    "2020-10-06 14:59:00.000000000 -07:00": ("yes", "8"),
    "2020-10-06 21:59:01 Z": ("yes", "16"),
    "2020-12-01 00:00:00 Z": ("yes", "80"),
}


def test_each_day_begun_after_the_grace_period_costs_a_share(grade, grader, settings):
    settings(greedy=DUE, tables=f"{LATE}\ngrace_minutes = 10")
    grader.scores = {f"submission_{n}": 80 for n in range(len(TIMES))}
    grade(gradescope_export("export", *((n, time, [n]) for n, time in enumerate(TIMES))))

    assert list(rows("late", "late_penalty").values()) == list(TIMES.values())
    assert rows("submitted_at", "total")["submission_4"] == ("2020-10-06T21:59:01+00:00", "64")
    assert "handed in 6 October 2020, 23:59:01 (UTC+02:00)" in page("submission_4")


def test_marks_penalty_extension_and_adjustments_add_up(grade, grader, settings):
    settings(greedy=DUE, tables=LATE)
    grader.answers, grader.scores = {"greedy_regret": "Because."}, {"submission_1": 76}
    export = gradescope_export("export", (1, "2020-10-08 12:00:00 Z", ["01001"]))
    grade(export)
    save(
        "out/marks/ta.csv",
        "submission,question,points,comment",
        "submission_1,greedy_regret,4,Clear",
    )
    save(
        "out/adjustments.csv",
        HEADER,
        "01001,,2020-10-07T23:59,Was ill",
        "submission_1,3,,<b>Found</b> a typo",
        'submission_1,"-0,5",,=Wrong file name',
    )
    grade(export)

    assert grader.graded == []
    parts = rows("score", "written", "late_penalty", "adjustment", "total")
    assert parts == {"submission_1": ("76", "4", "8", "2.5", "74.5")}
    results = json.loads(Path("out/submission_1/results.json").read_text())
    assert results["score"] == 76
    for words in (
        "Clear",
        "Was ill",
        "<b>Found</b> a typo",
        "=Wrong file",
        "1 day late",
        "74.5 of 108",
    ):
        assert words in page("submission_1")
        assert words in results["output"]
    assert "<b>Found" not in Path("out/submission_1/feedback.html").read_text()


def test_a_hidden_score_is_not_told_by_the_total_or_the_penalty(grade, grader, settings):
    settings(greedy=DUE, tables=LATE)
    grader.visibility = "hidden"
    grader.scores = {"submission_1": 73.7}
    grade(gradescope_export("export", (1, "2020-10-06 12:00:00 Z", ["01001"])))

    output = json.loads(Path("out/submission_1/results.json").read_text())["output"]
    for text in (page("submission_1"), output):
        assert "1 day late" in text
        assert not any(number in text for number in ("73.7", "7.37", "66.33"))


def test_unknown_lateness_is_blank_and_a_flag_alone_asks_the_staff(grade, settings):
    settings(greedy=DUE, tables=LATE)
    download = files_of("canvas", "a_101_9001_hw.py", "b_LATE_102_9002_hw.py", "emailed.py")
    grade(download)
    assert rows("late", "late_penalty", "total") == {
        "a_101": ("no", "0", "100"),
        "b_102": ("yes", "", "100"),
        "emailed": ("", "", "100"),
    }
    assert "`submitted_at`" in rows("needs_a_person")["b_102"][0]
    assert [row["ID"] for row in table(Path("out/canvas.csv"))] == ["", "101"]

    save("out/adjustments.csv", "submission,submitted_at", "b_102,2020-10-06T08:00:00+02:00")
    assert main(["report", "out"]) == 0
    assert rows("total", "needs_a_person")["b_102"] == ("90", "")
    assert table(Path("out/canvas.csv"))[-1]["Greedy decoding"] == "90"


@pytest.mark.parametrize(("rule", "counted"), [("latest", 3), ("best", 2)])
def test_the_latest_attempt_counts_or_the_best_after_penalties(
    grade, grader, settings, rule, counted
):
    settings(top=f'attempt = "{rule}"', greedy=DUE, tables=LATE)
    grader.scores = {"submission_1": 70, "submission_2": 85, "submission_3": 100}
    times = ["2020-10-01", "2020-10-05", "2020-10-07"]
    grade(
        gradescope_export(
            "export", *((n, f"{t} 12:00:00 Z", ["7"]) for n, t in enumerate(times, 1))
        )
    )

    assert [name for name, (counts,) in rows("counts").items() if counts == "yes"] == [
        f"submission_{counted}"
    ]


def test_a_total_is_never_below_0_and_a_missing_student_can_be_given_points(grade):
    save("out/adjustments.csv", HEADER, "01001,-500,,", "absent@example.edu,60,,On paper")
    grade(files_of("plain", "01001.py"), "--roster", save("roster.csv", *ROSTER))

    assert rows("total") == {"01001": ("0",), "01002": ("0",), "01003": ("60",)}
    assert "On paper" in page("01003")


def test_an_adjustment_survives_and_is_flagged_when_its_work_changes(grade, grader):
    grade()
    save("out/adjustments.csv", HEADER, "first,-5,,Typo", "second,5,,A fault of the checks")
    hand_in(Path("class/first.py"), version=2)
    grader.scores["second"] = 90
    for _ in range(2):
        grade("class", "--regrade")
        found = rows("total", "needs_a_person")
        assert (found["first"][0], found["second"][0]) == ("95", "95")
        assert "work has changed since line 2" in found["first"][1]
        assert found["second"][1] == ""
        assert "from 100 to 90 since line 3" in rows("remarks")["second"][0]

    save("out/adjustments.csv", HEADER, "first,-5,,Still a typo")
    grade()
    assert rows("total", "needs_a_person") == {"first": ("95", ""), "second": ("90", "")}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nobody,1,,", "no submission or student 'nobody'"),
        ("second,five,,", "`points` must be a number"),
        ("second,nan,,", "`points` must be a number"),
        ("second,,01/02/2021 10:00,", "Write a date, a time and an offset"),
        ("second,,2021-02-01,", "not one moment"),
        ("second,,2021-02-01T10:00,", "not one moment"),
        ("first,,2021-02-02T10:00Z,", "line 2 gives first another `due`"),
        (",1,,", "`submission` is empty"),
    ],
)
def test_a_bad_adjustment_is_named_and_nothing_is_half_applied(grade, grader, line, message):
    grade()
    before = Path("out/grades.csv").read_bytes()
    save("out/adjustments.csv", HEADER, "first,1,2021-02-01T10:00Z,", line)
    outcome = grade("class", "--regrade")

    assert (outcome.status, grader.graded) == (2, [])
    assert "adjustments.csv, line 3: " in outcome.text
    assert message in outcome.text
    assert Path("out/grades.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ({"greedy": "due = 2020-10-05T23:59:00"}, "with a time and an offset"),
        ({"top": 'timezone = "Madrid"'}, "Europe/Madrid"),
        ({"top": 'attempt = "last"'}, "latest, best"),
    ],
)
def test_a_bad_setting_says_what_to_write(grade, settings, lines, message):
    settings(**lines)

    assert message in grade().text


def test_an_outdated_rows_feedback_says_so(grade):
    grade()
    grade("class/first.py", "--seed=1")

    assert ("may change" in page("first"), "may change" in page("second")) == (False, True)
