"""Canvas's gradebook file, in both directions, and its zip of feedback."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from nmtkit.platforms.grades import Sent, grade_text, number_in
from nmtkit.platforms.people import Person, PlatformWord
from nmtkit.platforms.roster import Roster
from nmtkit.results.result import Identity
from nmtkit.results.tables import Value, write_table

ID_HEADINGS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
TEST_STUDENT = ("studenttest", "teststudent")  # As its name stands in a download.


def statements(export: Roster, title: str) -> dict[Person, PlatformWord]:
    """Empty if the file has no column for this assignment. Canvas adds its id to the title."""
    titles = [_plain(re.sub(r" \(\d+\)\s*$", "", heading)) for heading in export.table.header]
    if export.platform != "canvas" or _plain(title) not in titles:
        return {}
    column = titles.index(_plain(title))
    maxima = (row for row in export.table.rows if row.original[0].strip() == "Points Possible")
    most = next((number_in(row.original[column].strip()) for row in maxima), None)
    return {
        person: PlatformWord("Canvas", grade_text(row.original[column].strip()), most)
        for person, row in export.people.items()
    }


def _plain(title: str) -> str:
    return " ".join(title.casefold().split())


def gradebook_csv(maxima: Mapping[str, float], lines: Iterable[Sent]) -> str:
    """`maxima` is by title. Canvas reads the first five columns by their place."""
    header = [*ID_HEADINGS, *maxima]
    rows: list[list[Value]] = [["Points Possible", "", "", "", "", *maxima.values()]]
    for person, grades, _ in lines:
        ids = person.canvas_id, person.student_id, person.login or person.email
        rows.append([person.name, *ids, person.section, *grades])
    return write_table([header, *rows])


def feedback_name(upload: Identity) -> str | None:
    """Canvas takes the first two numbers in the name for the user and for a file of theirs."""
    if upload.platform != "canvas" or not (upload.platform_id and upload.upload_number):
        return None
    name = re.sub(r"[\W_]", "", upload.student)[:40]
    suffix = Path(upload.upload_name).suffix.lower()
    suffix = suffix if suffix in (".ipynb", ".zip") else ".html"
    prefix = name if name and not name.isdigit() else f"student{name}"
    return f"{prefix}_{upload.platform_id}_{upload.upload_number}_feedback{suffix}"


def feedback_content(name: str, page: bytes) -> bytes:
    """Canvas shows it under the name of the student's own file, so it must be of that kind."""
    if name.endswith(".zip"):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(zipfile.ZipInfo("feedback.html"), page)
        return content.getvalue()
    return _notebook_showing(page.decode()) if name.endswith(".ipynb") else page


def _notebook_showing(page: str) -> bytes:
    # Only the body: the page's styles would apply to the whole of Jupyter.
    body = page.partition("<body>")[2].partition("</body>")[0]
    data = {"text/html": re.sub(r"<script.*?</script>", "", body, flags=re.S)}
    output = {"output_type": "display_data", "data": data, "metadata": {}}
    cell = {"cell_type": "code", "source": "", "execution_count": None, "outputs": [output]}
    cells: list[object] = [{**cell, "metadata": {}}]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, ensure_ascii=False).encode()
