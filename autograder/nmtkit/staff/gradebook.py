"""One table for the term: a row for each student, and a column for each assignment."""

import csv
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nmtkit.course import Assignment
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.rows import Row
from nmtkit.ledger.term import TermStudent
from nmtkit.ledger.totals import Ledger
from nmtkit.platforms import canvas, moodle
from nmtkit.platforms.grades import Sent
from nmtkit.results.tables import BYTE_ORDER_MARK, Value, write_table
from nmtkit.staff.exports import log_export
from nmtkit.staff.remarks import differs_on_gradescope

_WHO, _SUMS = ["student", "student_id", "email"], ["percent", "notes"]


def is_gradebook(titles: Collection[str], text: str) -> bool:
    """Whether the kit wrote it. An LMS's own export has other headings than the course's titles."""
    first, *others = text.splitlines()
    if "\0" in first:  # UTF-16, or no text at all.
        return False
    header = next(csv.reader([first[:100_000]]))
    if header[:3] == _WHO and header[-2:] == _SUMS:
        return True
    grades = {*header} - {*canvas.ID_HEADINGS, "Full name", *moodle.ID_HEADINGS.values()}
    is_empty = all(line.startswith("Points Possible") for line in others)
    return grades <= {*titles} if grades else is_empty


@dataclass
class TermExport:
    text: str = ""
    sent: list[TermStudent] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    not_due: list[Assignment] = field(default_factory=list)
    left_out: dict[str, list[TermStudent]] = field(default_factory=dict)  # By why.


@dataclass
class Gradebook:
    ledger: Ledger
    folders: Sequence[Facts]  # Those that were asked for. The ledger may have read more.

    @cached_property
    def assignments(self) -> list[Assignment]:
        names = {facts.assignment.name for facts in self.folders}
        return [one for one in self.ledger.term.assignments if one.name in names]

    @cached_property
    def everyone(self) -> list[TermStudent]:
        """By name, with those who have left."""
        found = [
            student
            for student, rows in self.ledger.counted.items()
            if student.is_known and rows
            if any(part.facts in self.folders for own in student.parts.values() for part in own)
        ]
        return sorted(found, key=lambda student: student.person.name.casefold())

    @cached_property
    def students(self) -> list[TermStudent]:
        return [student for student in self.everyone if not student.has_left]

    def row(self, student: TermStudent, assignment: Assignment) -> Row | None:
        row = self.ledger.counted[student].get(assignment.name)
        return row if row and row.counts != "left" else None

    def most(self, assignment: Assignment) -> float:
        return self.ledger.term.folders_of(assignment)[0].max_total

    def percent(self, student: TermStudent) -> float | None:
        return self.ledger.percent(student, self.assignments)

    def plain_csv(self) -> str:
        """Every total that there is, with a note where it may still change."""
        names = [one.name for one in self.assignments]
        rows: list[list[Value]] = [[*_WHO, *names, *_SUMS]]
        for student in self.students:
            person, own = student.person, (self.row(student, one) for one in self.assignments)
            cells = [None if not r else "EX" if r.counts == "excused" else r.total for r in own]
            rows.append([person.name, person.student_id, person.email, *cells])
            rows[-1] += [self.percent(student), " ".join(self._notes(student))]
        return BYTE_ORDER_MARK + write_table(rows)

    def _notes(self, student: TermStudent) -> Iterator[str]:
        for assignment in self.assignments:
            row, name = self.row(student, assignment), assignment.name
            if row is None:
                yield f"{name}: no row."
            elif row.holds:
                causes = ". ".join(dict.fromkeys(hold.cause.label for hold in row.holds))
                yield f"{name}: not final. {causes}."
            elif row.counts == "excused" or not row.hand_in:
                yield f"{name}: {'missing' if row.counts == 'yes' else 'excused'}."
            if row and differs_on_gradescope(row):
                yield f"{name}: Gradescope shows {row.gradescope_total:g}."

    def for_canvas(self) -> TermExport:
        export = self._export(lambda student, rows: "" if student.person.lasting_ids else "no id")
        maxima = {one.settings.title: self.most(one) for one in export.assignments}
        export.text = canvas.gradebook_csv(maxima, self._send(export))
        return export

    def for_moodle(self) -> TermExport:
        """One unknown id, or one grade that is not a number up to the maximum, fails the import."""
        fields = moodle.id_fields([student.person for student in self.students])

        def obstacle(student: TermStudent, rows: list[Row]) -> str:
            if not all(getattr(student.person, name) for name in fields):
                return "no id"
            if any(isinstance(row.grade, str) for row in rows):
                return "an excusal, which Moodle cannot import"
            is_above = any((row.total or 0) > row.facts.max_total for row in rows)
            return "a total above the maximum, which would fail the import" if is_above else ""

        export = self._export(obstacle)
        titles = [one.settings.title for one in export.assignments]
        export.text = moodle.gradebook_csv(titles, fields, self._send(export))
        return export

    def _export(self, obstacle: Callable[[TermStudent, list[Row]], str]) -> TermExport:
        """An empty cell would erase a grade, so a student has every total or is left out."""
        export, now = TermExport(), self.ledger.term.now
        for one in self.assignments:
            is_ahead = one.settings.due and one.settings.due > now
            (export.not_due if is_ahead else export.assignments).append(one)
        for student in self.students if export.assignments else ():
            rows = [row for one in export.assignments if (row := self.row(student, one))]
            why = obstacle(student, rows)
            if len(rows) < len(export.assignments):
                why = "no row in some assignment"
            if not all(row.is_final for row in rows):
                why = "a total that is held"
            (export.left_out.setdefault(why, []) if why else export.sent).append(student)
        return export

    def _send(self, export: TermExport) -> Iterator[Sent]:
        for student in export.sent:
            rows = [self.ledger.counted[student][one.name] for one in export.assignments]
            for row in rows:
                log_export(row, student.person)
            yield Sent(student.person, [row.grade for row in rows])
