"""One run over a class: note every hand-in, then grade what has changed."""

import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.grading.fingerprints import provenance, seed_fingerprint
from nmtkit.grading.pool import grade_all
from nmtkit.intake import Found, Known, Layout, Submission, find_class
from nmtkit.intake.tree import printable
from nmtkit.ledger.arrivals import Job, arrived, refuse_other_assignment, store
from nmtkit.ledger.copies import from_copy
from nmtkit.ledger.facts import Facts, News
from nmtkit.ledger.folder import ResultsFolder, open_for_grading
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.migration import migrate
from nmtkit.ledger.opening import open_ledger
from nmtkit.ledger.places import folders_around, remember_course
from nmtkit.ledger.rosters import inherit_rosters
from nmtkit.ledger.totals import Ledger
from nmtkit.results.result import Identity, PassedOver, Provenance, Result, Status
from nmtkit.sandbox.server import fork_server


class Options(NamedTuple):
    jobs: int = 1
    device: str = "cpu"
    seed: int | None = None
    regrade: bool = False  # Grade even what has not changed.
    layout: Layout | None = None
    roster: Path | None = None
    from_gradescope: bool = False  # Take the results in Gradescope's export, and run no code.

    def seeded(self, assignment: Assignment) -> Assignment:
        return assignment.course.with_seed(self.seed).assignment(assignment.name)


class ClassRun(NamedTuple):
    folder: ResultsFolder
    named: list[str]  # The submissions of this run.
    jobs: list[Job]  # What it must grade.
    grade_all: Callable[[list[Submission], Callable[[Result], None]], None]

    def grade(self, on_saved: Callable[[Result], None]) -> None:
        """Each result is saved as it comes, so the same command resumes a run that was killed."""
        waiting = {job.submission.name: job for job in self.jobs}

        def on_result(result: Result) -> None:
            waiting.pop(result.submission).save(self.folder, result)
            on_saved(result)

        self.grade_all([job.submission for job in self.jobs], on_result)


@contextmanager
def start_run(
    assignment: Assignment, paths: Sequence[Path], out: Path, options: Options
) -> Iterator[ClassRun]:
    """When it yields, every hand-in is on record, so that none can be taken for missing."""
    _check_paths(paths, out)
    secrets = [*paths, out, *filter(None, [options.roster]), *folders_around(out, assignment)]
    seeded, jobs, device = options.seeded(assignment), options.jobs, options.device
    with open_for_grading(out, assignment.name) as folder, ExitStack() as ahead:
        servers: list[socket.socket] = []
        if (options.regrade or not folder.label().current) and not options.from_gradescope:
            # There will be work, so torch is imported while the class is read.
            servers = ahead.enter_context(fork_server(seeded, jobs, device, secrets))
        with _searching(folder, assignment):
            named, to_grade = _put_on_record(folder, assignment, paths, options)
        grade = partial(
            grade_all, seeded, jobs=jobs, device=device, secrets=secrets, servers=servers
        )
        yield ClassRun(folder, named, to_grade, grade)


def _put_on_record(
    folder: ResultsFolder, assignment: Assignment, paths: Sequence[Path], options: Options
) -> tuple[list[str], list[Job]]:
    """Returns the names of all that was found, and what needs grading."""
    facts = Facts(folder, assignment, News(options.roster))
    submissions, passed_over = find_for(facts, paths, folder.scratch, options.layout)
    _check_submissions(submissions, paths, folder.path)
    now = datetime.now(timezone.utc)
    found = [arrived(one, facts, now) for one in submissions]
    refuse_other_assignment(found, facts)
    misread = _misread_rows(facts, submissions) if options.layout else set()
    news = News(options.roster, [one.hand_in for one in found], misread)
    with open_ledger({folder.path: assignment}, news) as ledger:
        folder.remove_exports()  # If the run is killed, their totals may be old.
        current = provenance(options.seeded(assignment), Submission("", ()), options.device)
        _remember_run(folder, assignment, paths, current, passed_over)
        for name in misread:
            folder.retire(name)
        return [one.name for one in submissions], _store_all(found, ledger, current, options)


@contextmanager
def _searching(folder: ResultsFolder, assignment: Assignment) -> Iterator[None]:
    """If the run dies in here, nobody knows whose work has changed. A refusal changes nothing."""
    with folder.lock():
        migrate(folder, assignment)
        before = folder.label().is_searching
        folder.update_label(is_searching=True)
        inherit_rosters(folder, assignment)
    try:
        yield
    except InputError:
        folder.update_label(is_searching=before)
        raise
    with folder.lock():
        folder.update_label(is_searching=False)


def find_for(facts: Facts, paths: Sequence[Path], scratch: Path, layout: Layout | None) -> Found:
    """The submissions under `paths`, named so that each joins the row that it already has."""
    earlier = {name: own[-1].identity for name, own in facts.hand_ins.items()}
    canvas_ids = {person.canvas_id for person in facts.standings or ()} - {""}
    known = Known(layout, {name: who.source for name, who in earlier.items()}, canvas_ids)
    submissions, passed_over = find_class(paths, scratch, facts.assignment, known)
    if not submissions:
        raise InputError(f"There is no submission in {', '.join(map(str, paths))}.")
    return Found([_still_known(one, earlier.get(one.name)) for one in submissions], passed_over)


def _still_known(submission: Submission, earlier: Identity | None) -> Submission:
    """A folder that was copied out of a download is still the same student's."""
    now = submission.identity
    if now.platform or not earlier or not earlier.platform:
        return submission
    who = msgspec.structs.replace(earlier, source=now.source, doubts=now.doubts)
    return replace(submission, identity=who)


def _store_all(
    found: list[Job], ledger: Ledger, current: Provenance, options: Options
) -> list[Job]:
    facts = ledger.term.folders[0]

    def is_sound(hand_in: HandIn) -> bool:
        made = msgspec.structs.replace(
            hand_in.result.provenance, submission_hash=current.submission_hash
        )
        is_whole = hand_in.result.status in (Status.GRADED, Status.UNREADABLE)
        return made == current and is_whole and not options.regrade

    jobs = [one for one in found if store(one, facts, is_sound, options.from_gradescope)]
    if options.from_gradescope:
        return []
    for hand_in in _earlier_attempts(ledger, {one.hand_in.name: one.hand_in for one in found}):
        name = f"earlier hand-in/{len(jobs)}"  # No submission's name has a slash.
        if not is_sound(hand_in) and (copy := from_copy(facts.folder.path, hand_in, name)):
            jobs.append(Job(copy, hand_in, is_latest=False))
    return jobs


def _earlier_attempts(ledger: Ledger, found: Mapping[str, HandIn]) -> Iterator[HandIn]:
    """Of the students in this run. One of them may count, though no download has it any more."""
    facts, names = ledger.term.folders[0], set()
    for student in ledger.term.students:
        own = {e.record for f, e in student.parts.get(facts.assignment.name, ()) if f is facts}
        names |= own if own & found.keys() else set()
    ids = {one.id for one in found.values()}
    for name in sorted(names - {""}):
        yield from (one for one in facts.hand_ins[name] if one.id not in ids)


def _misread_rows(facts: Facts, submissions: list[Submission]) -> set[str]:
    """Rows that split or joined the same files in another way than `--layout` now says."""
    sources = {Path(one.identity.source) for one in submissions}
    above = {folder for source in sources for folder in source.parents}
    others = facts.hand_ins.keys() - {one.name for one in submissions}
    old = {name: Path(facts.hand_ins[name][-1].identity.source) for name in others}
    return {name for name, path in old.items() if path in above or sources & {*path.parents}}


def _remember_run(
    folder: ResultsFolder,
    assignment: Assignment,
    paths: Sequence[Path],
    current: Provenance,
    passed_over: list[PassedOver],
) -> None:
    again = tuple(f"{printable(str(path.resolve()))}/" for path in paths)
    kept = [one for one in folder.label().passed_over if not one.path.startswith(again)]
    remember_course(folder, assignment.course)
    folder.update_label(
        current=current,
        last_run=datetime.now(timezone.utc),
        course_seed=seed_fingerprint(assignment.course.settings.seed),
        passed_over=list(dict.fromkeys(kept + passed_over)),
    )


def _check_paths(paths: Sequence[Path], out: Path) -> None:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if path.is_dir() and path.resolve() == out.resolve():
            raise InputError(
                f"--out is the folder of submissions itself. Try --out {out / 'results'}"
            )


def _check_submissions(submissions: list[Submission], paths: Sequence[Path], out: Path) -> None:
    given = {path.resolve() for path in paths}
    for submission in submissions:
        own = out / submission.name
        if own.resolve() in given or own.is_file():
            raise InputError(f"Results would overwrite {own}. Try --out {out / 'results'}")
