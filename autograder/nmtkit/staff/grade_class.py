"""What `nmtkit grade` does with a class, from the first look to the last line that it prints."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console

from nmtkit.course import Assignment
from nmtkit.feedback.markdown import prepare_answer
from nmtkit.feedback.pages import FEEDBACK_PAGE
from nmtkit.feedback.total import total_of
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.run import ClassRun, Options, start_run
from nmtkit.results.result import Result
from nmtkit.results.text import counted
from nmtkit.staff.console import listed, print_summary, progress_bar
from nmtkit.staff.terminal import print_feedback, say
from nmtkit.staff.views import update_views, withdraw_totals


def grade_class(
    console: Console,
    assignment: Assignment,
    paths: Sequence[Path],
    out: Path,
    options: Options,
) -> None:
    try:
        with start_run(assignment, paths, out, options) as run:
            if run.jobs:
                withdraw_totals(out, assignment)
                _grade(run, f"Grading {assignment.name}")
            written = update_views(out, assignment, jobs=options.jobs)
    except KeyboardInterrupt:
        print("What was graded is saved. The same command grades the rest.", file=sys.stderr)
        raise
    summary = written[0].summary
    own = [row for row in summary.rows if [row.entry.record] == run.named]
    for row in own[:1]:
        print_feedback(console, row.whole_result(), total_of(row).is_full)
        say(console, f"\nFeedback: {out / row.name / FEEDBACK_PAGE}")
    print_summary(console, written, list(_history(run, options, summary.facts)))


def _grade(run: ClassRun, label: str) -> None:
    with progress_bar(label, len(run.jobs)) as advance:

        def on_saved(result: Result) -> None:
            for answer in result.answers.values():
                prepare_answer(answer)  # Now, while the judges work, and not after them.
            advance()

        run.grade(on_saved)


def _history(run: ClassRun, options: Options, facts: Facts) -> Iterator[str]:
    """How this run stands to earlier ones."""
    graded = [job.hand_in for job in run.jobs if job.is_latest]
    if options.from_gradescope:
        yield f"Took {counted(len(run.named), 'result')} from Gradescope's export. No code was run."
    elif unchanged := len(run.named) - len(graded):
        yield f"Graded {len(graded):,}; {unchanged:,} unchanged since the last run."
    if earlier := len(run.jobs) - len(graded):
        yield f"Graded {counted(earlier, 'earlier hand-in')} again, from the kept copies."
    if several := [one.name for one in graded if len(facts.hand_ins.get(one.name, ())) > 1]:
        yield f"These have handed in more than once, and every result is kept: {listed(several)}."
    if kept := sorted(facts.hand_ins.keys() - {*run.named}):
        yield (
            f"Kept {counted(len(kept), 'row')} from earlier runs: {listed(kept)}. "
            "To drop one, delete its folder and grade again."
        )
