"""The table and the feedback that `nmtkit grade` prints. Nothing here is read as markup."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from nmtkit.feedback import sections as feedback
from nmtkit.ledger.rows import Row
from nmtkit.results.result import Deduction, Result, Status, Verdict
from nmtkit.results.text import counted, one_line, points, showable
from nmtkit.staff.remarks import reason
from nmtkit.staff.summary import ClassSummary

MOST_ROWS = 60
MOST_MISTAKES = 3


def say(console: Console, sentence: str, style: str = "") -> None:
    """The terminal wraps the line, so that a path or a call can be copied whole."""
    console.print(Text(sentence, style), soft_wrap=True)


def print_table(console: Console, summary: ClassSummary) -> None:
    """Every row of a small class; of a large one, those that most need reading."""
    rows = summary.rows
    if len(rows) > MOST_ROWS:
        rows = sorted(rows, key=lambda row: (not row.holds, row.score or 0))
    has_totals = any(row.total != row.score for row in rows)
    table = Table(
        Column("submission", overflow="fold", max_width=console.width // 2),
        Column("score", justify="right", no_wrap=True),
        *([Column("total", justify="right", no_wrap=True)] if has_totals else []),
        Column("reason", no_wrap=True, overflow="ellipsis", ratio=1),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        expand=True,
    )
    for row in rows[:MOST_ROWS]:
        total = [Text("" if row.total is None else points(row.total))] * has_totals
        table.add_row(Text(one_line(row.name)), _score(row), *total, _remarks(row))
    console.print(table)
    if len(rows) > MOST_ROWS:
        say(console, f"... and {len(rows) - MOST_ROWS:,} more, in grades.csv.", "dim")


def _score(row: Row) -> Text:
    if row.score is None:
        return Text("none", "bold red")
    most = row.result.max_score
    colour = "green" if row.score == most else "red" if row.score == 0 else "yellow"
    return Text(f"{points(row.score)}/{points(most)}", colour)


def _remarks(row: Row) -> Text:
    flags = {
        row.status.replace("_", " "): row.status != Status.GRADED.value,
        "late": row.is_late,
        "does not count" if row.counts == "no" else row.counts: row.counts != "yes",
        "held": row.holds,
    }
    return Text.assemble(*((f"({flag}) ", "bold") for flag in flags if flags[flag]), reason(row))


def print_overview(console: Console, summary: ClassSummary) -> None:
    if summary.mean is not None and summary.median is not None:
        say(
            console,
            f"Mean {points(round(summary.mean, 1))}, median {points(summary.median)}; "
            f"all checks pass for {summary.full_marks:,} of {len(summary.scores):,}.",
        )
    if summary.mistakes:
        say(console, "The mistakes that cost most points, and how many students made each:")
    for mistake in summary.mistakes[:MOST_MISTAKES]:
        line, unnamed = mistake.line, " (an unnamed fault)" if mistake.is_unnamed else ""
        say(console, f"{len(mistake.made_by):>5}  {line.function}: {line.title}{unnamed}")


def print_feedback(console: Console, result: Result, is_full: bool = False) -> None:
    """What the student reads once every result is visible, then any notes for the staff."""
    for paragraph in feedback.opening(result, is_full=is_full):
        say(console, paragraph)
    for section in feedback.sections(result):
        console.print()
        say(console, f"{section.function}: {section.tally}", "bold")
        if section.passed:
            say(console, f"PASSED  {counted(len(section.passed), 'check')}", "green")
        for deduction in section.deductions:
            console.print()
            _print_deduction(console, result, deduction)
    for note in result.staff_notes:
        say(console, f"\nFor the staff: {showable(note, 10_000)}", "dim")


def _print_deduction(console: Console, result: Result, deduction: Deduction) -> None:
    style = "yellow" if deduction.verdict is Verdict.WAITING else "red"
    verdict, title = deduction.verdict.value.upper(), one_line(deduction.title)
    say(console, f"{verdict}  {title}  ({feedback.cost(deduction)})", style)
    if lines := feedback.explain(deduction, result.cells):
        say(console, feedback.as_text(lines))
