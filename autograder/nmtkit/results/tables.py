"""CSV files that the staff edit in a spreadsheet, and those that the kit writes for one."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.results.text import one_line, points

Value = str | float | None

BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel takes UTF-8 for a local code page.
MOST_BYTES = 50_000_000

_FORMULA_STARTS = ("=", "+", "-", "@")
_LINES_ABOVE_HEADER = 20
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
# Three digits after a comma could be thousands or decimals, so they are refused.
_NUMBER = re.compile(r"[+-]?([0-9]{1,9}(\.[0-9]*|,[0-9]{1,2})?|\.[0-9]+)")


@dataclass(frozen=True)
class TableRow:
    path: Path
    line: int
    cells: dict[str, str]  # By `column_key` of the heading.
    original: list[str]  # As they are in the file, one for each heading.

    def __getitem__(self, column: str) -> str:
        """The cell's text; empty if the table has no such column."""
        return self.cells.get(column, "")

    def number(self, column: str) -> float | None:
        """None for an empty cell. A decimal comma is accepted."""
        text = self[column].replace("\N{MINUS SIGN}", "-")
        if text and not _NUMBER.fullmatch(text):
            raise self.error(f"`{column}` must be a number such as 2 or -1.5, not {text[:40]!r}.")
        return float(text.replace(",", ".")) if text else None

    def points(self, column: str, words: str) -> float | None:
        """A number whose neighbour, the column `words`, may hold its decimals by mistake."""
        whole, rest = self[column], self[words]
        is_split = re.fullmatch(r"[+-]?\d+ \d{1,2}", f"{whole} {rest}")
        if is_split and (column, words) in pairwise(self.cells):
            raise self.error(
                f"`{column}` is {whole} and `{words}` is {rest}. If you meant {whole},{rest}, "
                f"write {whole}.{rest}. If not, put words in `{words}`."
            )
        return self.number(column)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {problem}")


@dataclass(frozen=True)
class Table:
    header: list[str]  # As it is in the file.
    rows: list[TableRow]  # Without the empty ones.

    @property
    def columns(self) -> list[str]:
        return [column_key(heading) for heading in self.header]


def column_key(heading: str) -> str:
    """`Student ID` and `student_id` are one column."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def read_table(path: Path, required: Collection[str], optional: Collection[str] = ()) -> Table:
    """Commas, semicolons or tabs. The header is the line that names the most of these columns."""
    text, known = _text_of(path), {*required, *optional}
    start, delimiter = _find_header(text, known)
    lines = [line for line in _lines(path, text, delimiter, start) if any(map(str.strip, line[1]))]
    if not lines:
        return Table([], [])
    (header_line, header), *body = lines
    columns = [column_key(heading) for heading in header]
    if absent := [column for column in required if column not in columns]:
        raise InputError(
            f"{path}, line {header_line}: there is no column `{absent[0]}`. "
            f"The first line must name the columns: {', '.join([*required, *optional])}."
        )
    if twice := [column for column in sorted(known) if columns.count(column) > 1]:
        raise InputError(f"{path}, line {header_line}: two columns are called `{twice[0]}`.")
    return Table(header, [_row(path, line, columns, cells) for line, cells in body])


def refuse_unread_copy(other: Path, table: Path) -> None:
    """`other` is named like `table`, the CSV file that is read. It may hold the real edits."""
    if not table.exists():
        raise InputError(f"{other} is not read. Save it as {table.name}, in CSV UTF-8.")
    if other.suffix.lower() not in _WORKBOOKS or other.stat().st_mtime > table.stat().st_mtime:
        raise InputError(
            f"{other} is not read, and may have changes that {table.name} lacks. "
            f"Save it as {table.name}, in CSV UTF-8, or move it out of this folder."
        )


def is_table(path: Path) -> bool:
    """By its name, and apart from hidden files and a spreadsheet's lock files."""
    has_suffix = path.name.lower().endswith((".csv", ".csv.txt", ".tsv", *_WORKBOOKS))
    return has_suffix and not path.name.startswith((".", "~$")) and path.is_file()


def _text_of(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is larger than {MOST_BYTES // 1_000_000} MB.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if not content.removeprefix(BYTE_ORDER_MARK.encode()):
        return ""
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text or decoded.contains_replacement_characters:
        raise InputError(f"{path} is not CSV text. In your spreadsheet, save it as CSV UTF-8.")
    return text


def _find_header(text: str, known: set[str]) -> tuple[int, str]:
    """How many lines lie above it, and its delimiter."""
    top = zip(range(_LINES_ABOVE_HEADER), io.StringIO(text, newline=""), strict=False)
    named = {
        (above, delimiter): len(known.intersection(map(column_key, line.split(delimiter))))
        for above, line in top
        for delimiter in ",;\t"
    }
    return max(named, key=named.__getitem__, default=(0, ","))


def _lines(path: Path, text: str, delimiter: str, start: int) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="").readlines()[start:]
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: this row cannot be read ({error}). Check its quotation marks."
        ) from error


def _row(path: Path, line: int, columns: list[str], cells: list[str]) -> TableRow:
    padded = (cells + [""] * len(columns))[: len(columns)]
    row = TableRow(path, line, dict(zip(columns, map(_as_typed, padded), strict=True)), padded)
    if any(map(str.strip, cells[len(columns) :])):
        raise row.error("it has more cells than the header. Put quotes around text with a comma.")
    return row


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from reading a formula."""
    cell = unicodedata.normalize("NFC", cell.strip())
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def write_table(rows: Iterable[Iterable[Value]], longest: int = 2_000) -> str:
    """None is an empty cell. Text is put on one line, and is never a formula."""
    output = io.StringIO()
    csv.writer(output).writerows([_written(value, longest) for value in row] for row in rows)
    return output.getvalue()


def _written(value: Value, longest: int) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return points(value)
    return as_text(one_line(value, longest))


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
