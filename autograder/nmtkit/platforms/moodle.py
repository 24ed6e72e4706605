"""Moodle's grading worksheet, in both directions, its gradebook import and its zip of feedback."""

import csv
import hashlib
import html
import io
import re
from collections.abc import Iterable, Sequence

from nmtkit.platforms.grades import Sent, grade_text, number_in
from nmtkit.platforms.people import Person, PlatformWord
from nmtkit.platforms.roster import Roster, time_in
from nmtkit.results.result import Identity
from nmtkit.results.tables import BYTE_ORDER_MARK, TableRow, Value, as_text, write_table

COMMENT = "feedback_comments"
_EXTENSION = re.compile(r"Extension granted until: (.*?)(?: - |$)")
ID_HEADINGS = {"student_id": "ID number", "email": "Email address"}


def statements(worksheet: Roster) -> dict[Person, PlatformWord]:
    return {person: _statement(row) for person, row in worksheet.people.items()}


def _statement(row: TableRow) -> PlatformWord:
    """`Status` is a list, such as "No submission - Extension granted until: ..."."""
    status = row["status"]
    extension = _EXTENSION.search(status)
    is_draft, is_submitted = status.startswith("Draft"), status.startswith("Submitted")
    return PlatformWord(
        "Moodle",
        grade_text(row["grade"]),
        number_in(row["maximum_grade"]),
        time_in(row, extension[1] if extension else row["due_date"]),
        "draft" if is_draft else "submitted" if is_submitted else "",
    )


def comment_fingerprint(comment: str) -> str:
    """It stays the same when Moodle wraps the comment in tags, or writes its entities out."""
    words = html.unescape(re.sub(r"</?(p|div|br|span)\b[^>]*>", " ", comment)).split()
    return "comment " + hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:12]


def worksheet_csv(worksheet: Roster, lines: Iterable[Sent]) -> str:
    """Moodle's own rows for these students, with their grades and comments filled in."""
    output, columns = io.StringIO(), worksheet.table.columns
    writer = csv.writer(output)
    writer.writerow(worksheet.table.header)
    for person, (grade,), comment in lines:
        filled = {"grade": grade_text(grade), COMMENT: as_text(comment)}
        # A lone dash is Moodle's "no date", and no formula.
        kept = [
            cell if cell == "-" else as_text(cell) for cell in worksheet.people[person].original
        ]
        writer.writerow(filled.get(name, cell) for name, cell in zip(columns, kept, strict=True))
    return BYTE_ORDER_MARK + output.getvalue()


def id_fields(people: Sequence[Person]) -> list[str]:
    """The kinds of id that everyone has, or else the commonest: one empty id fails the import."""
    counts = {field: sum(bool(getattr(one, field)) for one in people) for field in ID_HEADINGS}
    complete = [field for field, count in counts.items() if count == len(people)]
    return complete or [max(counts, key=counts.__getitem__)]


def gradebook_csv(titles: Iterable[str], fields: list[str], lines: Iterable[Sent]) -> str:
    """Moodle's importer asks which column is the id, and which is each grade item."""
    rows: list[list[Value]] = [
        [person.name, *(getattr(person, field) for field in fields), *grades]
        for person, grades, _ in lines
    ]
    return write_table([["Full name", *(ID_HEADINGS[field] for field in fields), *titles], *rows])


def feedback_name(person: Person, upload: Identity) -> str | None:
    """Moodle takes what stands between the first two underscores for the participant or group."""
    if person.group and upload.platform == "moodle":
        name, number = upload.student, upload.platform_id
    elif person.group or not person.moodle_id:
        return None  # Moodle would take the participant's number for a group's.
    else:
        name, number = person.name, person.moodle_id
    name = re.sub(r"[^\w -]|_", " ", name)[:60].strip() or "Participant"
    return f"{name}_{number}_assignsubmission_file_/feedback.html"
