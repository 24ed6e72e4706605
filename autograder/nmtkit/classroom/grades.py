"""A results folder's rows, from its records and the staff's files. No report is written here."""

import statistics
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from nmtkit.classroom.folder import ROSTER, ResultsFolder
from nmtkit.course import Assignment
from nmtkit.files import write_atomically
from nmtkit.handmarks import read_marks
from nmtkit.handmarks.marks import Marked
from nmtkit.results.result import Identity, PassedOver, Provenance, Result, Status
from nmtkit.term.adjustments import ADJUSTMENTS, AdjustedWork, Work, read_adjustments
from nmtkit.term.attempts import Attempt, attempt_rule, choose_attempt
from nmtkit.term.entries import Entry, by_student, plan_entries
from nmtkit.term.lateness import course_zone
from nmtkit.term.roster import Roster, read_roster
from nmtkit.term.rows import Row, row_of
from nmtkit.term.totals import complete_row

_NO_PROVENANCE = Provenance("", "", "", "")


def roster_of(folder: ResultsFolder, given: Path | None = None) -> Roster | None:
    """The one that is given, or else the one that an earlier run was given."""
    stored = folder.path / ROSTER
    return read_roster(given or stored) if given or stored.exists() else None


def keep_roster(folder: ResultsFolder, path: Path) -> None:
    write_atomically(folder.path / ROSTER, path.read_bytes())


def check_staff_files(
    folder: ResultsFolder,
    assignment: Assignment,
    roster: Roster | None,
    identities: Mapping[str, Identity],
) -> None:
    """Before grading: refuse a bad row, and note the work that each new row was written for."""
    read_marks(folder.path, assignment, expected=identities)
    adjustments = read_adjustments(folder.path, course_zone(assignment))
    entries, work = plan_entries(identities, roster, adjustments), AdjustedWork(folder.path)
    for entry in entries:
        if entry.adjustments and entry.record and (result := folder.load(entry.record)):
            for adjustment in entry.adjustments:
                if adjustment.submission in (entry.name, entry.record):
                    work.change(adjustment, Work(result.provenance.submission_hash, result.score))
    work.save(adjustments)


class Grades:
    """Raises InputError for a bad row in any of the staff's files."""

    def __init__(
        self, folder: ResultsFolder, assignment: Assignment, split_groups: bool = False
    ) -> None:
        self.folder, self.assignment, self.roster = folder, assignment, roster_of(folder)
        marker = folder.marker()
        self.current = marker.current or _commonest_provenance(folder)
        self.passed_over = list(marker.passed_over)
        self._marks = read_marks(folder.path, assignment)
        self._adjustments = read_adjustments(folder.path, course_zone(assignment))
        self._work = AdjustedWork(folder.path)
        self._graded: dict[str, tuple[Row, Work]] = {}
        for name in folder.names():
            self._read(name)
        identities = {name: row.identity for name, (row, _) in self._graded.items()}
        self._entries = plan_entries(identities, self.roster, self._adjustments, split_groups)
        self._by_record: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._entries:
            self._by_record[entry.record].append(entry)
        rows = {entry: self._row(entry) for entry in self._entries}
        for attempts in by_student(self._entries):
            self._settle(attempts, rows)
        self.rows = list(rows.values())
        self.unmatched = list(dict.fromkeys(e.record for e in self._entries if e.match.problem))
        for row in self.rows:
            if row.status is Status.MISSING and self.unmatched and not row.adjustment:
                row.undecided = True
                row.concerns.append("One of the submissions that match nobody may be theirs.")
        is_marking = any(row.written is not None for row in self.rows)
        self.max_total = assignment.max_score + (self._marks.max_points if is_marking else 0)
        for row in self.rows:
            row.max_total, row.is_unmarked = self.max_total, row.is_unmarked and is_marking

    def result_of(self, row: Row) -> Result:
        """With the written marks and the staff's decisions, under the student's own name."""
        result = self._marked(row.record).result if row.record else self._nothing(row.name)
        return replace(result, identity=row.identity)

    def shared_row(self, record: str) -> Row:
        """For a page that a whole group reads: without what concerns only one member."""
        first = self._by_record[record][0]
        shared = [one for one in first.adjustments if one.submission == record]
        row = self._row(Entry(record, record, first.identity, first.person, first.match, shared))
        row.identity, row.max_total = first.identity, self.max_total
        if any(e.adjustments != shared for e in self._by_record[record]):
            row.lines = []  # The members' totals may differ.
        return row

    def save(self) -> None:
        self._work.save(self._adjustments)

    def _marked(self, name: str) -> Marked:
        return self._marks.apply(self.folder.load_or_fault(name, self.assignment))

    def _read(self, name: str) -> None:
        stored = self.folder.load_or_fault(name, self.assignment)
        marked = self._marks.apply(stored)
        row = row_of(marked.result, self.assignment.functions, self._is_outdated(stored))
        row.written, row.is_unmarked = marked.written, not marked.complete
        row.concerns += marked.flags
        row.undecided = bool(marked.flags) and not marked.complete
        self._graded[name] = row, Work(stored.provenance.submission_hash, stored.score)
        self.passed_over += [PassedOver(f"{name}: {f.path}", f.reason) for f in stored.passed_over]

    def _is_outdated(self, result: Result) -> bool:
        made, now = result.provenance, self.current
        return result.status is not Status.GRADER_FAULT and (
            made.seed_fingerprint != now.seed_fingerprint
            or made.checks_fingerprint != now.checks_fingerprint
        )

    def _nothing(self, name: str) -> Result:
        most, notes = self.assignment.max_score, ("Nothing was handed in.",)
        made = replace(self.current, submission_hash="")
        return Result(name, self.assignment.name, Status.MISSING, most, made, notes=notes)

    def _row(self, entry: Entry) -> Row:
        if entry.record:
            row = self._graded[entry.record][0].copy()
        else:
            row = row_of(self._nothing(entry.name), self.assignment.functions)
        complete_row(row, entry, self.assignment)
        return row

    def _settle(self, entries: list[Entry], rows: dict[Entry, Row]) -> None:
        """One student's attempts: choose one, and check the adjustments against it."""
        work = {
            entry: self._graded[entry.record][1] if entry.record else Work() for entry in entries
        }
        attempts = [
            Attempt(
                rows[entry],
                work[entry].hash,
                said.counts if (said := entry.adjustment_with("counts")) else None,
            )
            for entry in entries
        ]
        choose_attempt(attempts, attempt_rule(self.assignment))
        for entry in (entry for entry in entries if rows[entry].counts):
            changes = (self._work.change(one, work[entry]) for one in entry.adjustments)
            rows[entry].concerns += filter(None, changes)
            others = (
                one for other in entries if not rows[other].counts for one in other.adjustments
            )
            rows[entry].concerns += [
                f"Line {one.row.line} of {ADJUSTMENTS} adjusts an attempt that does not count."
                for one in others
                if one.points and one not in entry.adjustments
            ]


def _commonest_provenance(folder: ResultsFolder) -> Provenance:
    """Format 1 does not store which fingerprints were current."""
    made = (replace(result.provenance, submission_hash="") for result in folder.results())
    return statistics.mode([*made] or [_NO_PROVENANCE])
