import io

import pytest
from rich.console import Console

from nmtkit.results.result import Verdict
from nmtkit.staff import terminal
from reports_support import (
    PROVENANCE,
    failed,
    fault,
    hostile,
    mistaken,
    passed,
    replace,
    result,
    summary,
    unreadable,
)


def printed(show, subject):
    console = Console(file=io.StringIO(), width=100)
    show(console, subject)
    return console.file.getvalue()


def test_figures_leave_out_those_without_a_score():
    outdated = result("old", provenance=replace(PROVENANCE, kit_version="0.2.0"))
    class_ = summary(result(), mistaken("a"), mistaken("b"), unreadable(), fault(), outdated)
    assert (class_.mean, class_.median, class_.full_marks) == (53.75, 57.5, 1)
    assert [bin.size for bin in class_.distribution] == [1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1]
    rates = class_.pass_rates["greedy_decode"]
    assert [(rate.check.id, rate.passed, rate.total) for rate in rates] == [
        ("stops", 1, 3),
        ("ties", 3, 3),
    ]
    assert [[row.name for row in mistake.made_by] for mistake in class_.mistakes] == [["a", "b"]]
    assert [row.name for row in class_.rows if row.holds] == ["fault", "old", "pdf"]


@pytest.mark.parametrize(("score", "low"), [(9.99, 0), (10, 10), (99.99, 90), (100, 100)])
def test_a_bin_leaves_out_its_upper_end(score, low):
    bins = summary(result(checks=[passed("greedy_decode", "x", score)])).distribution
    assert [bin.low for bin in bins if bin.size] == [low]


def test_an_unconfined_run_is_said_plainly_unless_no_code_ran():
    ((sentence, warns),) = summary(result(confinement=())).confinement
    assert warns
    assert "not confined" in sentence
    assert summary(result(), unreadable()).confinement == [
        ("Confinement in force: landlock, seccomp.", False)
    ]


def test_the_terminal_gives_one_cause_once():
    stubs = [failed("f", f"c{n}", 2, Verdict.NOT_STARTED, message="Save first.") for n in range(9)]
    text = printed(terminal.print_feedback, result(checks=stubs))
    assert text.partition("\n")[2].count("Save first.") == 1
    assert "NOT STARTED  Save first.  (-18 points)" in text


def test_a_students_text_neither_drives_the_terminal_nor_is_read_as_markup():
    feedback = printed(terminal.print_feedback, hostile())
    table = printed(terminal.print_table, summary(hostile("[red]\x1b")))
    assert "[/bold] \\x1b[2J" in feedback
    assert "[red]\\x1b" in table
    assert b"\x1b" not in (feedback + table).encode()


def test_a_large_class_shows_first_those_that_need_reading():
    class_ = summary(*(result(f"right-{number}") for number in range(100)), fault("zz"))
    lines = printed(terminal.print_table, class_).splitlines()
    assert lines[2].startswith("zz")
    assert lines[-1] == "... and 41 more, in grades.csv."
