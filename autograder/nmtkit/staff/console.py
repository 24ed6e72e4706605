"""What the instructor sees during a run, and after it."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rich import progress
from rich.console import Console

from nmtkit.course import Course
from nmtkit.ledger import folder as files
from nmtkit.ledger.places import is_builtin, root_of
from nmtkit.ledger.rows import Row
from nmtkit.ledger.unused import unused_facts
from nmtkit.results.text import counted, one_line, points
from nmtkit.staff import terminal
from nmtkit.staff.exports import Export
from nmtkit.staff.remarks import action, differs_on_gradescope
from nmtkit.staff.summary import ClassSummary
from nmtkit.staff.terminal import say
from nmtkit.staff.views import Written

MOST_NAMED = 10
PIPED_WIDTH = 120


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call for each one that is done. The bar is on standard error."""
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
    task = bar.add_task("Starting, which is slower the first time", total=total)
    with bar:
        yield partial(bar.update, task, description=label, advance=1, refresh=True)


def output_console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every name.
    return Console(width=None if sys.stdout.isatty() else PIPED_WIDTH)


def print_course(console: Console, course: Course) -> None:
    where = "the kit's built-in course" if is_builtin(course) else root_of(course)
    say(console, f"Course:   {where}{' (its seed is public)' * course.has_public_seed}")


def print_summary(
    console: Console, written: Sequence[Written], history: Sequence[str] = ()
) -> None:
    """Of the first folder. Of the others, only the totals that have changed with it."""
    summary, exports, _ = written[0]
    out = typed_path(summary)
    console.print()
    terminal.print_table(console, summary)
    console.print()
    if len(summary.rows) > 1:
        terminal.print_overview(console, summary)
    for sentence in history:
        say(console, sentence)
    print_changes(console, written)
    print_warnings(console, summary)
    if summary.passed_over:
        count = counted(len(summary.passed_over), "other file")
        say(console, f"Not graded: {count} with graded functions. See {out / files.NOT_GRADED}.")
    for sentence, is_warning in summary.confinement:
        say(console, sentence, "bold red" if is_warning else "")
    console.print()
    say(console, f"Grades:   {out / files.GRADES}")
    for export in exports:
        _print_export(console, export, out)
    say(console, f"Report:   {out / files.REPORT}")
    console.print()
    print_holds(console, summary)


def print_changes(console: Console, written: Sequence[Written]) -> None:
    for summary, _, changed in written:
        moves = [
            f"{row.name} ({points(before)} to {'none' if row.total is None else points(row.total)})"
            for row, before in changed.items()
        ]
        if moves:
            count = counted(len(moves), "total")
            say(console, f"{count} changed in {typed_path(summary)}: {listed(moves)}.")


def print_warnings(console: Console, summary: ClassSummary, label: str = "") -> None:
    for warning in (*list(unused_facts(summary.facts))[:MOST_NAMED], *_warnings(summary)):
        say(console, label + one_line(warning), "yellow")


def print_holds(console: Console, summary: ClassSummary, label: str = "") -> None:
    """How many totals are final, and for each cause of a hold the action that clears it."""
    final, count = sum(row.is_final for row in summary.students), len(summary.students)
    style = "bold green" if final == count else "bold"
    say(console, f"{label}Final totals: {final:,} of {count:,}.", style)
    for cause, rows in summary.held.items():
        say(
            console, f"  {cause.label} ({len(rows):,}): {listed([r.name for r in rows])}.", "yellow"
        )
        details = dict.fromkeys(h.detail for row in rows for h in row.holds if h.cause is cause)
        lead = "For example: " * (len(details) > 1)
        say(console, f"    {lead}{one_line(next(iter(details)))}")
        say(console, f"    {action(cause, typed_path(summary))}")


def typed_path(summary: ClassSummary) -> Path:
    path = summary.facts.folder.path
    return Path(os.path.relpath(path)) if path.resolve().is_relative_to(Path.cwd()) else path


def _print_export(console: Console, export: Export, out: Path) -> None:
    remark = f" (it leaves out {listed([row.name for row in export.left_out])})"
    if not export.sent:
        remark = " (it is empty: no total can be sent yet)"
    paths = " and ".join(str(out / path.name) for path in export.paths)
    is_whole = export.sent and not export.left_out
    say(console, f"{export.platform}:   {paths}{'' if is_whole else remark}")
    for words, rows in export.advice:
        if rows:
            say(console, f"  {words}: {listed([row.name for row in rows])}.", "yellow")


def _warnings(summary: ClassSummary) -> Iterator[str]:
    facts, rows = summary.facts, summary.rows
    both = [
        f"{row.name} ({points(row.total or 0)} here, {points(row.gradescope_total or 0)} there)"
        for row in rows
        if differs_on_gradescope(row) and row.is_final
    ]
    missing = [row for row in rows if not row.hand_in and row.counts == "yes"]
    newcomers = facts.memory.newcomers
    groups = {
        "Nothing was handed in by": [row.who for row in missing],
        "Download and grade again before you upload. The last run was before the due date of": [
            row.who for row in missing if row.is_final and _was_due_after_last_run(row)
        ],
        "These are new on the roster, and get 0 unless you excuse them": [
            r.who for r in missing if r.entry.person and r.entry.person.label in newcomers
        ],
        "These have left the course": [row.who for row in rows if row.counts == "left"],
        "Passed over, as they are not students": [
            r.name for r in rows if r.entry.standing == "staff"
        ],
        "Gradescope shows another total for": both,
    }
    yield from (f"{words}: {listed(names)}." for words, names in groups.items() if names)
    if "moodle" not in facts.own_rosters and any(row.identity.platform == "moodle" for row in rows):
        yield "To return grades and feedback to Moodle, give its grading worksheet as --roster."


def _was_due_after_last_run(row: Row) -> bool:
    due, last_run = row.due, row.facts.label.last_run
    return bool(due and last_run and last_run < due)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    between = "; " if any("," in name for name in names) else ", "
    return between.join(map(one_line, names[:MOST_NAMED])) + more
