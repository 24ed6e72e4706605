"""One run over a class: grade what changed, keep the rest, and write the reports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from nmtcourse.errors import InputError
from nmtkit.classroom.folder import ResultsFolder, open_results
from nmtkit.classroom.grades import check_staff_files, keep_roster, roster_of
from nmtkit.classroom.reports import write_reports
from nmtkit.course import Assignment, Course
from nmtkit.course.questions import read_questions
from nmtkit.grading.fingerprints import provenance
from nmtkit.grading.pool import grade_all
from nmtkit.intake import Found, Known, Layout, Submission, find_class
from nmtkit.intake.tree import printable
from nmtkit.results.result import Identity, PassedOver, Provenance, Result, Status
from nmtkit.staff.summary import ClassSummary
from nmtkit.term.attempts import attempt_rule
from nmtkit.term.roster import Roster


class Options(NamedTuple):
    jobs: int = 1
    device: str = "cpu"
    regrade: bool = False  # Grade even what has not changed.
    layout: Layout | None = None
    roster: Path | None = None


class Change(NamedTuple):
    """A row that had a score before this run, and now has another score or another file."""

    name: str
    before: float
    after: float | None
    new_file: bool


class Outcome(NamedTuple):
    summary: ClassSummary  # Of the whole folder.
    named: list[str]  # The submissions of this run.
    graded: int  # How many of those were graded now; the others had not changed.
    changes: list[Change]
    kept: list[str]  # Rows of earlier runs, whose files this run did not name.


def grade_class(
    assignment: Assignment,
    paths: Sequence[Path],
    out: Path,
    options: Options,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Outcome:
    """Each result is saved as it comes, so the same call resumes a run that was killed."""
    _check_paths(paths, out)
    read_questions(assignment)
    with open_results(out, assignment.name) as folder:
        roster, earlier = roster_of(folder, options.roster), folder.identities()
        submissions, passed_over = find_for(
            assignment, paths, folder.scratch, options.layout, earlier, roster
        )
        _check_submissions(submissions, paths, out)
        misread = _misread_rows(earlier, submissions) if options.layout else set()
        identities = {name: who for name, who in earlier.items() if name not in misread}
        identities |= {one.name: one.identity for one in submissions}
        check_staff_files(folder, assignment, roster, identities)
        for name in misread:
            folder.retire(name)
        if options.roster:
            keep_roster(folder, options.roster)
        current = provenance(assignment, Submission("", ()), options.device)
        _remember_run(folder, assignment, paths, current, passed_over)
        book = _Records(folder, current)
        waiting = [s for s in submissions if options.regrade or not book.reuse(s)]

        def on_result(result: Result) -> None:
            book.enter(result)
            on_progress(book.entered, len(waiting))

        if waiting:
            on_progress(0, len(waiting))
            jobs, device = options.jobs, options.device
            secrets = [*paths, out, *filter(None, [options.roster])]
            grade_all(assignment, waiting, on_result, jobs=jobs, device=device, secrets=secrets)

        summary = write_reports(folder, assignment)
        named = [submission.name for submission in submissions]
        rows = {row.record for row in summary.rows if row.record}
        return Outcome(
            summary,
            named,
            graded=len(waiting),
            changes=sorted(book.changes),
            kept=sorted(rows.difference(named)),
        )


def find_for(
    assignment: Assignment,
    paths: Sequence[Path],
    scratch: Path,
    layout: Layout | None,
    earlier: Mapping[str, Identity],
    roster: Roster | None,
) -> Found:
    """The submissions under `paths`, named so that each updates the row that it already has."""
    canvas_ids = {person.canvas_id for person in roster.people} - {""} if roster else set()
    known = Known(layout, {name: who.source for name, who in earlier.items()}, canvas_ids)
    submissions, passed_over = find_class(paths, scratch, assignment, known)
    if not submissions:
        raise InputError(f"There is no submission in {', '.join(map(str, paths))}.")
    keeps_all = attempt_rule(assignment) == "best"
    submissions = [_still_known(one, earlier.get(one.name)) for one in submissions]
    return Found(
        [_as_attempt(one, earlier.get(one.name), keeps_all) for one in submissions], passed_over
    )


def _as_attempt(submission: Submission, earlier: Identity | None, keeps_all: bool) -> Submission:
    """Canvas gives all of a student's uploads one name. Do not replace one that may count."""
    now, before = submission.identity.upload_number, earlier.upload_number if earlier else 0
    if now and before and (now < before or (keeps_all and now != before)):
        return replace(submission, name=f"{submission.name} ({now})")
    return submission


def _still_known(submission: Submission, earlier: Identity | None) -> Submission:
    """A folder that was copied out of a download is still the same student's."""
    now = submission.identity
    if now.platform or not earlier or not earlier.platform:
        return submission
    who = msgspec.structs.replace(earlier, source=now.source, doubts=now.doubts)
    return replace(submission, identity=who)


def _misread_rows(earlier: Mapping[str, Identity], submissions: list[Submission]) -> set[str]:
    """Rows that split or joined the same files in another way than `--layout` now says."""
    sources = {Path(one.identity.source) for one in submissions}
    above = {folder for source in sources for folder in source.parents}
    others = earlier.keys() - {one.name for one in submissions}
    old = {name: Path(earlier[name].source) for name in others}
    return {name for name, path in old.items() if path in above or sources & {*path.parents}}


def _remember_run(
    folder: ResultsFolder,
    assignment: Assignment,
    paths: Sequence[Path],
    current: Provenance,
    passed_over: list[PassedOver],
) -> None:
    course = assignment.course
    is_builtin = course.zones == Course.builtin().zones
    again = tuple(f"{printable(str(path.resolve()))}/" for path in paths)
    kept = [one for one in folder.marker().passed_over if not one.path.startswith(again)]
    folder.update_marker(
        course="" if is_builtin else str(course.assignments_dir.parent),
        current=current,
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


@dataclass
class _Records:
    folder: ResultsFolder
    current: Provenance  # But for the submission's hash.
    entered: int = 0
    changes: list[Change] = field(default_factory=list)

    def reuse(self, submission: Submission) -> bool:
        """Whether an earlier result still holds. If so, it takes what the download says of it."""
        earlier = self.folder.load(submission.name)
        if earlier is None or earlier.status in (Status.GRADER_FAULT, Status.INCOMPLETE):
            return False
        now = msgspec.structs.replace(self.current, submission_hash=submission.digest())
        if earlier.provenance != now:
            return False
        if earlier.identity != submission.identity:
            self.folder.save(msgspec.structs.replace(earlier, identity=submission.identity))
        return True

    def enter(self, result: Result) -> None:
        earlier = self.folder.load(result.submission)
        if earlier and earlier.score is not None:
            new_file = earlier.provenance.submission_hash != result.provenance.submission_hash
            if new_file or result.score is None:
                self.folder.set_aside(earlier)
            if new_file or result.score != earlier.score:
                self.changes.append(
                    Change(earlier.submission, earlier.score, result.score, new_file)
                )
        self.folder.save(result)
        self.entered += 1
