"""The markers' files, and what they make of a result."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marks_support import FAULT, FIRST, SECOND, answered, read_csv, save, write_marks
from nmtcourse.errors import InputError
from nmtkit.cli import main
from nmtkit.course.rubric import line_points
from nmtkit.ledger.opening import open_ledger
from nmtkit.ledger.prices import Decision, with_decisions
from reports_support import GREEDY, PROVENANCE, replace, result

WORK = answered("work")
DECISION = "group,name,cost,overrules"


@pytest.fixture
def out(tmp_path):
    return save(tmp_path, WORK, result("blank"), answered("other"))


def marked(out, name="work"):
    with open_ledger({out: GREEDY}) as ledger:
        return next(row for rows in ledger.rows.values() for row in rows if row.name == name)


def holds(row):
    return [hold.detail for hold in row.holds]


def test_an_answer_without_a_mark_is_held_and_a_blank_has_0(out):
    assert holds(marked(out)) == [f"{FIRST.id}: it is not marked yet."]
    assert (marked(out, "blank").written, marked(out, "blank").is_final) == (0, True)


def test_rubric_lines_give_their_points_and_are_the_reasons(out):
    write_marks(out, "ta", "work,Q,,1 2,Nearly.", "other,Q,0.5,1,")
    expected = line_points(FIRST.rubric[0]) + line_points(FIRST.rubric[1])
    assert (marked(out).written, marked(out).is_final) == (expected, True)
    answer = marked(out).answers[0]
    assert ([*answer.given.values()], answer.comments) == (FIRST.rubric[:2], ["Nearly."])
    assert answer.missed == FIRST.rubric[2:]
    assert marked(out, "other").written == 0.5


def test_a_conflict_counts_for_nothing_until_someone_overrules(out):
    write_marks(out, "a", "work,Q,3")
    write_marks(out, "b", "work,Q,3")
    assert (marked(out).written, holds(marked(out))) == (3, [])
    write_marks(out, "b", "work,Q,1.5")
    assert marked(out).written == 0
    assert "a: 3, b: 1.5" in holds(marked(out))[0]
    write_marks(out, "lecturer", "work,Q,2,,,a; b=1.5")
    assert (marked(out).written, holds(marked(out))) == (2, [])
    write_marks(out, "b", "work,Q,1")
    assert "b: 1, lecturer: 2" in holds(marked(out))[0]


@pytest.mark.parametrize("text", ["I have no idea.", ""])
def test_a_typed_mark_is_held_when_its_answer_changes(out, text):
    write_marks(out, "ta", "work,Q,3")
    marked(out)
    save(out, answered("work", " Because.\n", code="other code"))
    assert (marked(out).written, holds(marked(out))) == (3, [])
    save(out, answered("work", text, provenance=replace(PROVENANCE, submission_hash="new")))
    assert marked(out).written == 0
    assert "answer has changed" in holds(marked(out))[0]
    write_marks(out, "second", "work,Q,4")
    assert (marked(out).written, holds(marked(out))) == (4, [])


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
        ("work,Q,,1.3", "must hold numbers"),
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
    with pytest.raises(InputError, match=r"Save it as b\.csv"):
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
    assert [answer.points for answer in marked(out).answers] == [2, 0]
    assert SECOND.id not in (out / "marks/b.csv").read_text(encoding="utf-8")


def test_a_decision_names_and_prices_a_fault_for_later_submissions_too(out):
    write_marks(out, "a", "f1,It stops early.,12.5", header=DECISION)
    save(out, result("later", deductions=(FAULT,)))
    row = marked(out, "later")
    assert (row.total, row.result.rubric[0].title, row.holds) == (87.5, "It stops early.", ())
    write_marks(out, "b", "f1,It stops early.,5", header=DECISION)
    assert marked(out, "later").score == 60
    assert "a: 12.5, b: 5" in holds(marked(out, "later"))[0]


@given(st.integers(0, 45), st.integers(0, 200), st.integers(0, 200))
def test_with_any_prices_the_lines_add_up_to_the_score(named, first, second):
    lines = (replace(FAULT, group="", cost=named), FAULT, replace(FAULT, group="f2", cost=0))
    prices = {"f1": Decision("a", "f1", "One.", first), "f2": Decision("a", "f2", "Two.", second)}
    decided = with_decisions(result(deductions=lines), prices)
    assert decided.score == 100 - sum(line.cost for line in decided.rubric)
    assert decided.score == 15 + max(0, 85 - named - first - second)
