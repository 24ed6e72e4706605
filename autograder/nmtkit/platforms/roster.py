"""The students of a course, from Canvas, Moodle, Gradescope or a plain CSV file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, cast

import msgspec
from dateutil import parser as dates

from nmtcourse.errors import InputError
from nmtkit.course.settings import RosterHeadings
from nmtkit.platforms.people import Person
from nmtkit.results.tables import Table, TableRow, column_key, read_table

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
_MADE_A_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+|\d+[.,]0+", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Roster:
    people: dict[Person, TableRow]
    staff: list[Person]  # Listed too, but not students: their work is passed over.
    table: Table
    platform: Literal["canvas", "moodle", "gradescope", ""]  # Whose grades it may hold.
    times: dict[Person, datetime]  # Of their last hand-ins. Moodle's have no offset.


def read_roster(path: Path, own: RosterHeadings) -> Roster:
    said = {field: column_key(text) for field, text in msgspec.structs.asdict(own).items() if text}
    known = [*said.values(), *(name for names in _HEADINGS.values() for name in names)]
    table = read_table(path, (), known)
    columns = _columns(table.columns, said)
    if not {"student_id", "email", "canvas_id", "moodle_id"} & columns.keys():
        raise InputError(f"{path} has no column of ids. {_how_to_name_headings(table.header)}")
    is_canvas = columns.get("canvas_id") == "id"
    rows = [row for row in table.rows if not (is_canvas and _is_about_assignments(row))]
    students = [row for row in rows if not _is_staff(row, is_canvas)]
    if not students:
        raise InputError(f"{path} lists no student.")
    people = _people(students, columns)
    staff = [_person(row, columns) for row in rows if _is_staff(row, is_canvas)]
    time_column = columns.get("submitted_at", "?")
    times = {one: time for one, row in people.items() if (time := time_in(row, row[time_column]))}
    return Roster(people, staff, table, _platform(table.columns, is_canvas), times)


def _columns(present: list[str], said: dict[str, str]) -> dict[str, str]:
    """The heading of each field that the roster has."""
    columns = {}
    for field, names in _HEADINGS.items():
        if found := [name for name in (said.get(field), *names) if name and name in present]:
            columns[field] = found[0]
    has_canvas_columns = {"section", "sis_user_id", "sis_login_id"} & {*present}
    if "id" in present and has_canvas_columns and present[0] in ("student", "lastname"):
        return columns | {"canvas_id": "id"}
    return {"student_id": "id"} | columns if "id" in present else columns


def _platform(columns: list[str], is_canvas: bool) -> Literal["canvas", "moodle", "gradescope", ""]:
    if is_canvas:
        return "canvas"
    if "identifier" in columns:
        return "moodle"
    return "gradescope" if {"total_score", "submission_id"} <= {*columns} else ""


def _how_to_name_headings(header: list[str]) -> str:
    headings = ", ".join(heading.strip()[:40] for heading in header[:12])
    return (
        f"Its headings are: {headings}. Say in course.toml what they mean, as in:\n\n"
        '[roster]\nstudent_id = "Matrikelnummer"\nfirst_name = "Vorname"\nlast_name = "Nachname"\n'
        "\nYou can also give `name`, `email`, `login`, `group`, `section` and `submitted_at`."
    )


def _is_about_assignments(row: TableRow) -> bool:
    """Canvas's export has such rows above the students."""
    return not row["id"] and row.original[0].strip() in ("", "Points Possible")


def _is_staff(row: TableRow, is_canvas: bool) -> bool:
    if not is_canvas:
        return row["role"].casefold() in _STAFF_ROLES
    name = row["student"] or f"{row['lastname']}, {row['firstname']}"
    return name in ("Student, Test", "Test Student") and not row["sis_user_id"]


def _people(rows: Iterable[TableRow], columns: dict[str, str]) -> dict[Person, TableRow]:
    people = {_person(row, columns): row for row in rows}
    for person, row in people.items():
        if not person.ids:
            raise row.error(f"{person.name or 'this student'} has no id and no email.")
    _refuse_shared_ids(people)
    return people


def _person(row: TableRow, columns: dict[str, str]) -> Person:
    cell = {field: row[columns.get(field, "?")] for field in _HEADINGS}
    for field in ("student_id", "canvas_id"):
        if _MADE_A_NUMBER.fullmatch(cell[field]):
            raise row.error(
                f"a spreadsheet has rounded or rewritten the id as {cell[field]}. Export the "
                "roster again, or format that column as text."
            )
    return Person(
        name=cell["name"] or f"{cell['first_name']} {cell['last_name']}".strip(),
        student_id=cell["student_id"],
        email=cell["email"] or (cell["login"] if "@" in cell["login"] else ""),
        login=cell["login"],
        canvas_id=cell["canvas_id"],
        moodle_id=re.sub(r"\D", "", cell["moodle_id"]),  # "Participant 17"
        group=cell["group"],
        section=cell["section"],
    )


def time_in(row: TableRow, text: str) -> datetime | None:
    """Moodle writes "Monday, 5 October 2026, 11:58 PM", and a dash where there is no time."""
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
