"""`nmtkit grade --dry-run`: who was found, and with which file. No code runs."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.intake import NotReadableHere, Submission, only_work_in, read_work
from nmtkit.ledger.entries import plan_entries
from nmtkit.ledger.facts import Facts, News
from nmtkit.ledger.folder import ResultsFolder
from nmtkit.ledger.rosters import copy_rosters, folder_to_inherit
from nmtkit.ledger.run import Options, find_for
from nmtkit.results.result import PassedOver
from nmtkit.results.text import counted, one_line
from nmtkit.staff.terminal import say


def print_found(
    console: Console,
    assignment: Assignment,
    paths: Sequence[Path],
    out: Path | None,
    options: Options,
) -> None:
    with tempfile.TemporaryDirectory(prefix="nmtkit-") as scratch:
        folder = ResultsFolder(out if out and out.is_dir() else Path(scratch))
        facts = Facts(folder, assignment, News(options.roster))
        if out and (last := folder_to_inherit(ResultsFolder(out), assignment)):
            facts = Facts(ResultsFolder(Path(scratch)), assignment, News(options.roster))
            copy_rosters(last, facts.folder)
        submissions, passed_over = find_for(facts, paths, Path(scratch), options.layout)
        identities = {name: own[-1].identity for name, own in facts.hand_ins.items()}
        identities |= {one.name: one.identity for one in submissions}
        entries = plan_entries(identities, facts.standings, facts.adjustments)
        matches = {entry.record: entry.match for entry in entries}
        width = min(40, max(len(submission.name) for submission in submissions))
        for submission in submissions:
            file, remarks = _opened(submission, assignment)
            people, problem, _ = matches[submission.name]
            who = "; ".join(f"{person.name} ({person.label})" for person in people)
            say(console, f"{submission.name:{width}}  {one_line(file)}  {one_line(who)}".rstrip())
            for remark in filter(None, (problem, *submission.identity.doubts, *remarks)):
                say(console, f"    {one_line(remark)}", "yellow")
    for entry in entries:
        if entry.person and not entry.record:
            say(console, one_line(f"Missing: {entry.person.name} ({entry.person.label})"))
    for one in passed_over:
        say(console, one_line(f"Not graded: {one.path}. {one.reason}", 2_000), "dim")
    say(console, f"Found {counted(len(submissions), 'submission')}. Nothing was graded or written.")


def _opened(submission: Submission, assignment: Assignment) -> tuple[str, list[str]]:
    """The file that would be graded, and what the staff should know about the others."""
    others: tuple[PassedOver, ...] = ()
    doubts: tuple[str, ...] = ()
    try:
        if not (path := only_work_in(submission, assignment)):
            work = read_work(submission, assignment)
            path, others, doubts = work.path, work.passed_over, work.doubts
    except (InputError, NotReadableHere) as error:
        return "(no file)", [str(error)]
    source = submission.identity.source.removeprefix(f"{Path.cwd()}/")
    shown = source if source.endswith(path) else f"{path}  (in {source})"
    return shown, [*doubts, *(f"Not graded: {one.path}. {one.reason}" for one in others)]
