"""One table for the term: a row for each student, and a column for each assignment."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.results.result import Status
from nmtkit.results.tables import BYTE_ORDER_MARK, Value, write_table
from nmtkit.term.roster import Person
from nmtkit.term.rows import Row


class Column(NamedTuple):
    assignment: Assignment
    max_total: float


@dataclass(eq=False)
class Student:
    name: str
    ids: dict[str, str] = field(default_factory=dict)  # By kind, as `Person` names them.
    rows: dict[str, list[Row]] = field(default_factory=dict)  # By assignment: those that may count.

    def row(self, assignment: str) -> Row | None:
        """None if there is none, or if it is not decided which attempt counts."""
        rows = self.rows.get(assignment, [])
        rows = [row for row in rows if row.record] or rows[:1]  # Sections may be graded apart.
        return rows[0] if len(rows) == 1 else None

    def total(self, assignment: str, only_final: bool = False) -> float | None:
        row = self.row(assignment)
        return row.total if row and (row.is_final or not only_final) else None


class Gradebook:
    def __init__(self) -> None:
        self.columns: dict[str, Column] = {}
        self.students: list[Student] = []
        self._by_id: dict[tuple[str, str], Student] = {}

    def add(self, assignment: Assignment, max_total: float, rows: list[Row]) -> None:
        known = self.columns.setdefault(assignment.name, Column(assignment, max_total))
        self.columns[assignment.name] = known._replace(max_total=max(known.max_total, max_total))
        for row in rows:
            student = self._student(row)
            student.rows.setdefault(assignment.name, []).extend([row] * row.counts)

    def _student(self, row: Row) -> Student:
        """Rows are joined by any id that they share, and by the row's name only if it has none."""
        person = row.person or Person()
        kinds = ("student_id", "email", "login", "canvas_id")
        ids = {kind: value for kind in kinds if (value := getattr(person, kind))}
        keys = [(kind, value.casefold()) for kind, value in (ids or {"row": row.name}).items()]
        known = next((self._by_id[key] for key in keys if key in self._by_id), None)
        if (
            known
            and person.student_id
            and known.ids.get("student_id", person.student_id) != person.student_id
        ):
            raise InputError(
                f"The student ids {known.ids['student_id']} and {person.student_id} share an email "
                "or another id. Correct the roster, and give it to `nmtkit grade` again."
            )
        if known is None:
            self.students.append(known := Student(person.name or row.identity.student or row.name))
        known.ids = ids | known.ids
        self._by_id |= dict.fromkeys(keys, known)
        return known

    def percent(self, student: Student) -> float | None:
        """The weighted mean of the shares. None while a total is not known; no row counts as 0."""
        weights = sum(column.assignment.settings.weight for column in self.columns.values())
        earned = 0.0
        for name, (assignment, most) in self.columns.items():
            total = student.total(name)
            if total is None and student.rows.get(name):
                return None
            earned += assignment.settings.weight * (total or 0) / (most or 1)
        return round(100 * earned / weights, 2) if weights else None

    def notes(self, student: Student) -> Iterator[str]:
        for name in self.columns:
            row = student.row(name)
            if row is None:
                several = student.rows.get(name)
                yield f"{name}: {'which attempt counts is not decided' if several else 'no row'}."
            elif not row.is_final:
                yield f"{name}: not final. {' '.join(row.concerns)}"
            elif row.status is Status.MISSING:
                yield f"{name}: missing."
            elif row.is_unmarked:
                yield f"{name}: a written answer is not marked yet."

    def is_final(self, student: Student) -> bool:
        return all(
            student.total(name, only_final=True) is not None
            for name, rows in student.rows.items()
            if rows
        )

    def plain_csv(self) -> str:
        """Every total that there is, with a note where it may still change."""
        header = ["student", "student_id", "email", *self.columns, "percent", "notes"]
        rows: list[list[Value]] = [
            [
                *(student.name, student.ids.get("student_id"), student.ids.get("email")),
                *map(student.total, self.columns),
                *(self.percent(student), " ".join(self.notes(student))),
            ]
            for student in self._sorted()
        ]
        return BYTE_ORDER_MARK + write_table([header, *rows])

    def canvas_csv(self) -> str:
        """Canvas reads the first five columns by their place, and the others by their title."""
        titles = [column.assignment.settings.title for column in self.columns.values()]
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *titles]
        most: list[Value] = ["Points Possible", "", "", "", ""]
        most += [column.max_total for column in self.columns.values()]
        rows: list[list[Value]] = [
            [
                *(student.name, ids.get("canvas_id"), ids.get("student_id")),
                *(ids.get("login") or ids.get("email"), ""),
                *map(student.total, self.columns),
            ]
            for student in self.importable()
            if (ids := student.ids)
        ]
        return write_table([header, most, *rows])

    def moodle_csv(self) -> str:
        """Moodle's importer asks which column is the id, and which is each grade item."""
        titles = [column.assignment.settings.title for column in self.columns.values()]
        rows: list[list[Value]] = [
            [
                *(student.name, student.ids.get("student_id"), student.ids.get("email")),
                *map(student.total, self.columns),
            ]
            for student in self.importable()
        ]
        return write_table([["Full name", "ID number", "Email address", *titles], *rows])

    def importable(self) -> list[Student]:
        """An empty cell would erase a grade, so a student whose totals may change is left out."""
        return [student for student in self._sorted() if student.ids and self.is_final(student)]

    def _sorted(self) -> list[Student]:
        return sorted(self.students, key=lambda student: student.name.casefold())
