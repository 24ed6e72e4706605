"""The markers' files, and what they make of a result."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handmarks_support import FAULT, FIRST, SECOND, answered, read_csv, save, write_marks
from nmtcourse.errors import InputError
from nmtkit.cli import main
from nmtkit.course.questions import line_points
from nmtkit.handmarks import Marks, read_marks
from nmtkit.handmarks.decisions import with_decisions
from nmtkit.handmarks.files import Decision
from reports_support import GREEDY, replace, result

WORK = answered("work")
DECISION = "group,name,cost,overrules"


@pytest.fixture
def out(tmp_path):
    return save(tmp_path, WORK, result("blank"), answered("other"))


def marked(out, one=WORK):
    return read_marks(out, GREEDY).apply(one)


def test_without_marks_nothing_is_given(out):
    assert marked(out)[1:] == (None, [], False)
    assert marked(out, result("blank")).complete


def test_rubric_lines_give_their_points_and_are_the_reasons(out):
    write_marks(out, "ta", "work,Q,,1 2,Nearly.", "other,Q,0.5,1,")
    expected = line_points(FIRST.rubric[0]) + line_points(FIRST.rubric[1])
    assert (marked(out).written, marked(out).complete) == (expected, True)
    assert marked(out).result.written[0].reasons == (*FIRST.rubric[:2], "Nearly.")
    assert marked(out, answered("other")).written == 0.5
    assert marked(out, result("blank")).written == 0


def test_a_conflict_counts_for_nothing_until_someone_overrules(out):
    write_marks(out, "a", "work,Q,3")
    write_marks(out, "b", "work,Q,3")
    assert (marked(out).written, marked(out).flags) == (3, [])
    write_marks(out, "b", "work,Q,1.5")
    assert (marked(out).written, marked(out).complete) == (None, False)
    assert "a: 3, b: 1.5" in marked(out).flags[0]
    write_marks(out, "lecturer", "work,Q,2,,,a; b=1.5")
    assert (marked(out).written, marked(out).flags) == (2, [])
    write_marks(out, "b", "work,Q,1")
    assert "b: 1, lecturer: 2" in marked(out).flags[0]


def test_a_typed_mark_stays_and_is_flagged_when_its_answer_changes(out):
    write_marks(out, "ta", "work,Q,3")
    assert marked(out, answered("work", " Because.\n", code="other code")).flags == []
    changed = answered("work", "Because of something else.")
    save(out, changed)
    assert marked(out, changed).written == 3
    assert "answer has changed" in marked(out, changed).flags[0]
    write_marks(out, "second", "work,Q,4")
    assert (marked(out, changed).written, marked(out, changed).flags) == (4, [])


@pytest.mark.parametrize(("line", "flags"), [("1 point: reworded", 0), ("2 points: old", 1)])
def test_a_mark_keeps_its_points_and_reason_when_the_rubric_is_edited(out, line, flags):
    write_marks(out, "ta", "work,Q,1,1. 1 point: old")
    now = Marks(out, [replace(FIRST, rubric=[line])], ()).apply(WORK)
    assert (now.written, len(now.flags)) == (1, flags)
    assert now.result.written[0].reasons == ("1 point: old",)


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("wrok,Q,1", "no submission 'wrok'"),
        ("work,why,1", "no question 'why'"),
        ("work,Q,five", "must be a number"),
        ("work,Q,nan", "must be a number"),
        ("work,Q,99", "must be from 0 to"),
        ("work,Q,-1", "must be from 0 to"),
        ("work,Q,,9", "numbers from 1 to"),
        ("work,Q,,1.3", "numbers from 1 to"),
        (",Q,1", "a mark needs"),
        ("other,Q,2", "line 2 is already"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_nothing_is_applied(out, row, says, capsys):
    write_marks(out, "ta", "other,Q,1", row)
    assert main(["report", str(out)]) == 2
    message = capsys.readouterr().err
    assert "ta.csv, line 3: " in message
    assert says in message
    assert not (out / "grades.csv").exists()


def test_a_misnamed_column_is_not_taken_for_no_marks(out):
    write_marks(out, "a", "work,Q,3", header="submission,question,score")
    with pytest.raises(InputError, match="line 1: there is no column `points`"):
        marked(out)


def test_a_workbook_is_not_passed_over_in_silence(out):
    write_marks(out, "a").with_name("b.xlsx").write_bytes(b"PK")
    with pytest.raises(InputError, match="save it as CSV"):
        marked(out)


def test_sheets_split_the_unmarked_answers_and_keep_what_the_marker_typed(out):
    save(out, *(answered(f"more-{number}", "=1+1\nSo.") for number in range(9)))
    write_marks(out, "a", "work,Q,2,Mine", header="Submission,Question,Points,My notes")
    for marker, share in (("a", "1/2"), ("b", "2/2")):
        assert main(["mark", str(out), "--sheet", "--marker", marker, "--share", share]) == 0
    first, second = (read_csv(out / f"marks/{marker}.csv") for marker in "ab")
    assert (first[0]["Points"], first[0]["My notes"]) == ("2", "Mine")
    names = [row["Submission"] for row in first[1:]] + [row["submission"] for row in second]
    assert sorted(names) == [*(f"more-{number}" for number in range(9)), "other"]
    assert "'=1+1\nSo." in [row["answer"] for row in second]
    assert [mark.points for mark in marked(out).result.written] == [2, None]
    assert SECOND.id not in (out / "marks/b.csv").read_text(encoding="utf-8")


def test_a_decision_names_and_prices_a_fault_for_later_submissions_too(out):
    write_marks(out, "a", "f1,It stops early.,12.5", header=DECISION)
    later = result("later", deductions=(FAULT,))
    decided = marked(out, later).result
    assert (decided.score, decided.rubric[0].title) == (87.5, "It stops early.")
    write_marks(out, "b", "f1,It stops early.,5", header=DECISION)
    assert marked(out, later).result.score == 60
    assert "a: 12.5, b: 5" in marked(out, later).flags[0]


@given(st.integers(0, 45), st.integers(0, 200), st.integers(0, 200))
def test_with_any_prices_the_lines_add_up_to_the_score(named, first, second):
    lines = (replace(FAULT, group="", cost=named), FAULT, replace(FAULT, group="f2", cost=0))
    prices = {"f1": Decision("a", "One.", first, {}), "f2": Decision("a", "Two.", second, {})}
    decided = with_decisions(result(deductions=lines), prices)
    assert decided.score == 100 - sum(line.cost for line in decided.rubric)
    assert decided.score == 15 + max(0, 85 - named - first - second)
