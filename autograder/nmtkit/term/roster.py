"""The students of a course, from Canvas, Moodle, Gradescope or a plain CSV file."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import cast

from dateutil import parser as dates

from nmtcourse.errors import InputError
from nmtkit.results.tables import Table, TableRow, read_table

# The headings that mean each thing, as `column_key` writes them.
_HEADINGS = {
    "name": ("name", "full_name", "student", "student_name"),
    "first_name": ("first_name", "firstname"),
    "last_name": ("last_name", "lastname", "surname"),
    "student_id": ("student_id", "sid", "sis_user_id", "id_number", "user_id"),
    "email": ("email", "email_address", "e_mail"),
    "login": ("sis_login_id", "login_id", "username", "login"),
    "canvas_id": ("canvas_user_id",),
    "moodle_id": ("identifier",),
    "group": ("group", "group_name"),
    "section": ("section", "sections"),
    "submitted_at": ("submitted_at", "last_modified_submission", "submission_time"),
}
_STAFF_ROLES = ("instructor", "ta", "reader")  # Gradescope's roster lists them too.
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Person:
    name: str = ""
    student_id: str = ""
    email: str = ""
    login: str = ""
    canvas_id: str = ""
    moodle_id: str = ""  # The participant number, which is another for each assignment.
    group: str = ""
    section: str = ""
    submitted_at: datetime | None = None  # Moodle's has no offset.

    @property
    def ids(self) -> list[tuple[str, str]]:
        """Each id with its kind, in one letter case."""
        kinds = ("student_id", "email", "login", "canvas_id", "moodle_id")
        return [(kind, value.casefold()) for kind in kinds if (value := getattr(self, kind))]

    @property
    def label(self) -> str:
        """The id that the staff are likeliest to know."""
        return self.student_id or self.email or self.login or self.canvas_id or self.moodle_id


@dataclass(frozen=True)
class Roster:
    people: dict[Person, TableRow]
    table: Table

    @property
    def is_moodle_worksheet(self) -> bool:
        return "identifier" in self.table.columns


def read_roster(path: Path) -> Roster:
    table = read_table(path, (), [name for names in _HEADINGS.values() for name in names])
    columns = {
        field: next((name for name in names if name in table.columns), "?")
        for field, names in _HEADINGS.items()
    }
    if "id" in table.columns and {"section", "sis_user_id", "sis_login_id"} & {*table.columns}:
        is_canvas = table.columns[0] in ("student", "lastname")
        columns["canvas_id"] = "id" if is_canvas else columns["canvas_id"]
    if columns["student_id"] == "?" and columns["canvas_id"] != "id" and "id" in table.columns:
        columns["student_id"] = "id"
    if all(columns[field] == "?" for field in ("student_id", "email", "canvas_id", "moodle_id")):
        raise InputError(
            f"{path}, line 1: there is no column of ids. A roster has the columns name, "
            "student_id and email, or is an LMS's export with its headings in English."
        )
    rows = [row for row in table.rows if _is_student(row, columns)]
    if not rows:
        raise InputError(f"{path} lists no student.")
    people = {_person(row, columns): row for row in rows}
    _refuse_shared_ids(people)
    return Roster(people, table)


def _is_student(row: TableRow, columns: dict[str, str]) -> bool:
    """Canvas's export has rows about the assignments, and one for its test student."""
    if columns["canvas_id"] == "id":
        is_test = row["student"] in ("Student, Test", "Test Student") and not row["sis_user_id"]
        return not is_test and (
            bool(row["id"]) or row.original[0].strip() not in ("", "Points Possible")
        )
    return row["role"].casefold() not in _STAFF_ROLES


def _person(row: TableRow, columns: dict[str, str]) -> Person:
    cell = {field: row[column] for field, column in columns.items()}
    if _ROUNDED.fullmatch(cell["student_id"]):
        raise row.error(
            f"a spreadsheet has rounded the id to {cell['student_id']}. Export the roster again, "
            "or format that column as text."
        )
    person = Person(
        name=cell["name"] or f"{cell['first_name']} {cell['last_name']}".strip(),
        student_id=cell["student_id"],
        email=cell["email"] or (cell["login"] if "@" in cell["login"] else ""),
        login=cell["login"],
        canvas_id=cell["canvas_id"],
        moodle_id=re.sub(r"\D", "", cell["moodle_id"]),  # "Participant 17"
        group=cell["group"],
        section=cell["section"],
        submitted_at=_time(row, cell["submitted_at"]),
    )
    if not person.ids:
        raise row.error(f"{person.name or 'this student'} has no id and no email.")
    return person


def _time(row: TableRow, text: str) -> datetime | None:
    """Moodle writes "Monday, 5 October 2026, 11:58 PM", and a dash if nothing was handed in."""
    if text in ("", "-"):
        return None
    has_clear_date = _ISO_DATE.match(text) or re.search(r"[A-Za-z]{3}.*\d{4}", text)
    try:
        if has_clear_date and re.search(r"\d:\d\d", text):
            return cast(datetime, dates.parse(text))
    except (ValueError, OverflowError):
        pass
    raise row.error(f"{text[:60]!r} is not a clear time. Write it as 2026-10-05T23:58:00+02:00.")


def _refuse_shared_ids(people: dict[Person, TableRow]) -> None:
    lines: dict[tuple[str, str], int] = {}
    for person, row in people.items():
        for kind, value in person.ids:
            if (other := lines.setdefault((kind, value), row.line)) != row.line:
                raise row.error(f"the {kind} {value} is also on line {other}.")
