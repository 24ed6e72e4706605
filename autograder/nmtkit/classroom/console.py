"""What the instructor sees during a run, and after it."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import progress
from rich.console import Console

from nmtkit.classroom import folder as files
from nmtkit.classroom.folder import ResultsFolder
from nmtkit.classroom.grades import roster_of
from nmtkit.classroom.run import Change, Outcome
from nmtkit.feedback.pages import FEEDBACK_PAGE
from nmtkit.handmarks import read_marks
from nmtkit.results.text import counted, one_line, points
from nmtkit.staff import terminal
from nmtkit.staff.summary import ClassSummary
from nmtkit.staff.terminal import say
from nmtkit.term import uploads

MOST_NAMED = 10
PIPED_WIDTH = 120


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total). The bar appears at its first call, on standard error."""
    bar = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        # Grading forks, which is unsafe beside a thread, and its processes share our streams.
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    def update(done: int, total: int) -> None:
        if bar.task_ids:
            bar.update(bar.task_ids[0], description=label, completed=done, refresh=True)
        else:
            bar.add_task("Starting, which is slower the first time", total=total)
            bar.start()

    try:
        yield update
    finally:
        if bar.task_ids:
            bar.stop()


def output_console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every name.
    return Console(width=None if sys.stdout.isatty() else PIPED_WIDTH)


def print_outcome(outcome: Outcome, out: Path) -> None:
    console, summary = output_console(), outcome.summary
    only = ResultsFolder(out).load(outcome.named[0]) if len(outcome.named) == 1 else None
    if only:
        marked = read_marks(out, summary.assignment).apply(only).result
        terminal.print_feedback(console, marked)
    print_summary(console, summary, out, outcome)
    if only:
        say(console, f"Feedback: {out / only.submission / FEEDBACK_PAGE}")


def print_summary(
    console: Console, summary: ClassSummary, out: Path, outcome: Outcome | None = None
) -> None:
    console.print()
    terminal.print_table(console, summary)
    console.print()
    if len(summary.rows) > 1:
        terminal.print_overview(console, summary)
    if outcome:
        _print_history(console, outcome)
    for warning in _warnings(summary, out):
        say(console, warning, "yellow")
    if summary.passed_over:
        count = counted(len(summary.passed_over), "other file")
        say(console, f"Not graded: {count} with graded functions. See {out / files.NOT_GRADED}.")
    for sentence, is_warning in summary.confinement:
        say(console, sentence, "bold red" if is_warning else "")

    console.print()
    say(console, f"Grades:   {out / files.GRADES}")
    for label, table, feedback in (
        ("Canvas", files.CANVAS, files.CANVAS_FEEDBACK),
        ("Moodle", files.MOODLE, files.MOODLE_FEEDBACK),
    ):
        if written := [str(out / name) for name in (table, feedback) if (out / name).exists()]:
            waiting = [row.name for row in summary.rows if row.counts and not row.is_final]
            remark = f" (it leaves out {listed(waiting)})" if waiting else ""
            say(console, f"{label}:   {' and '.join(written)}{remark}")
    say(console, f"Report:   {out / files.REPORT}")


def _warnings(summary: ClassSummary, out: Path) -> Iterator[str]:
    rows, roster = [row for row in summary.rows if row.counts], roster_of(ResultsFolder(out))
    doubts = dict.fromkeys(doubt for row in rows for doubt in row.identity.doubts)
    yield from map(one_line, list(doubts)[:MOST_NAMED])
    groups = {
        "Nothing was handed in by": [row.who for row in rows if not row.record],
        "These match nobody on the roster": [row.name for row in rows if roster and not row.person],
        "The time is not known, so no late penalty is taken from": [
            row.name for row in rows if row.late_penalty is None
        ],
        "Written answers are not marked yet for": [row.name for row in rows if row.is_unmarked],
        "The checks, points or seed have changed since these were graded, so grade their files "
        "again": [row.name for row in summary.rows if row.outdated],
    }
    if roster and roster.is_moodle_worksheet:
        too_high = uploads.above_moodles_maximum(roster, rows)
        groups["Raise the maximum grade in Moodle, or it will skip"] = too_high
    elif any(row.handed_in_as.platform == "moodle" for row in rows):
        yield "To return grades and feedback to Moodle, give its grading worksheet as --roster."
    yield from (f"{words}: {listed(names)}." for words, names in groups.items() if names)


def _print_history(console: Console, outcome: Outcome) -> None:
    """How this run stands to earlier ones."""
    if unchanged := len(outcome.named) - outcome.graded:
        say(console, f"Graded {outcome.graded:,}; {unchanged:,} unchanged since the last run.")
    if rescored := [change for change in outcome.changes if not change.new_file]:
        say(console, f"{counted(len(rescored), 'score')} changed: {_moves(rescored)}.")
    if replaced := [change for change in outcome.changes if change.new_file]:
        say(
            console,
            f"A new file replaced the one graded before under its name: {_moves(replaced)}. "
            "The old results are kept in NAME/earlier.",
            "yellow",
        )
    if outcome.kept:
        say(
            console,
            f"Kept {counted(len(outcome.kept), 'row')} from earlier runs: "
            f"{listed(outcome.kept)}. To drop one, delete its folder and grade again.",
        )


def _moves(changes: Sequence[Change]) -> str:
    return listed(
        [
            f"{name} ({points(before)} to {'none' if after is None else points(after)})"
            for name, before, after, _ in changes
        ]
    )


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(map(one_line, names[:MOST_NAMED])) + more
