"""The files that take grades and feedback back to Canvas and Moodle, each in one upload."""

import csv
import html
import io
import json
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from nmtkit.files import replacing
from nmtkit.results.tables import BYTE_ORDER_MARK, as_text
from nmtkit.results.text import points
from nmtkit.term.roster import Roster
from nmtkit.term.rows import Row, total_in_words

PAGE = "feedback.html"


def canvas_upload_name(row: Row) -> str | None:
    """Canvas takes the first two numbers in the name for the user and for a file of theirs."""
    given = row.handed_in_as
    if given.platform != "canvas" or not (given.platform_id and given.upload_number):
        return None
    name = re.sub(r"[\W_]", "", given.student)[:40]
    suffix = Path(given.upload_name).suffix.lower()
    suffix = suffix if suffix in (".ipynb", ".zip") else ".html"
    prefix = name if name and not name.isdigit() else f"student{name}"
    return f"{prefix}_{given.platform_id}_{given.upload_number}_feedback{suffix}"


def canvas_upload_content(name: str, page: bytes) -> bytes:
    """Canvas shows it under the name of the student's own file, so it must be of that kind."""
    if name.endswith(".zip"):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(zipfile.ZipInfo(PAGE), page)
        return content.getvalue()
    if name.endswith(".ipynb"):
        # Only the body: the page's styles would apply to the whole of Jupyter.
        body = page.decode().partition("<body>")[2].partition("</body>")[0]
        data = {"text/html": re.sub(r"<script.*?</script>", "", body, flags=re.S)}
        output = {"output_type": "display_data", "data": data, "metadata": {}}
        cell: dict[str, object] = {
            "cell_type": "code",
            "source": "",
            "metadata": {},
            "execution_count": None,
        }
        notebook = {"cells": [cell | {"outputs": [output]}], "metadata": {}}
        return json.dumps(
            notebook | {"nbformat": 4, "nbformat_minor": 4}, ensure_ascii=False
        ).encode()
    return page


def moodle_upload_name(row: Row) -> str | None:
    """Moodle takes what stands between the first two underscores for the participant or group."""
    given, person = row.handed_in_as, row.person
    if person is None or not person.moodle_id:
        return None
    if is_for_moodle_group(row):
        name, number = given.student, given.platform_id
    elif person.group:
        return None  # Moodle would take the participant's number for a group's.
    else:
        name, number = person.name, person.moodle_id
    name = re.sub(r"[^\w -]|_", " ", name)[:60].strip() or "Participant"
    return f"{name}_{number}_assignsubmission_file_/{PAGE}"


def is_for_moodle_group(row: Row) -> bool:
    return bool(row.person and row.person.group) and row.handed_in_as.platform == "moodle"


def write_upload(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in files:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def moodle_worksheet(worksheet: Roster, rows: list[Row]) -> str:
    """The rows of Moodle's own worksheet whose totals are final, with their grades filled in."""
    columns = worksheet.table.columns
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(worksheet.table.header)
    for row in rows:
        if row.is_final and row.person and row.total is not None:
            original = worksheet.people[row.person]
            filled = {"grade": points(row.total)}
            if not original["feedback_comments"] and row.shows_score:  # Keep the staff's own.
                filled["feedback_comments"] = html.escape(" ".join(total_in_words(row)))
            # A lone dash is Moodle's "no date", and no formula.
            kept = [cell if cell == "-" else as_text(cell) for cell in original.original]
            writer.writerow(
                filled.get(name, cell) for name, cell in zip(columns, kept, strict=True)
            )
    return BYTE_ORDER_MARK + output.getvalue()


def above_moodles_maximum(worksheet: Roster, rows: list[Row]) -> list[str]:
    """Moodle skips these rows without a word."""
    most = {
        person: text.replace(",", ".")
        for person, original in worksheet.people.items()
        if re.fullmatch(r"\d+([.,]\d+)?", text := original["maximum_grade"])
    }
    return [
        row.name
        for row in rows
        if row.is_final and row.person in most and (row.total or 0) > float(most[row.person])
    ]
