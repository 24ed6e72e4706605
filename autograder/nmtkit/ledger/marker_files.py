"""One marker's file, `DIR/marks/NAME.csv`. The marking page and a spreadsheet edit the same file.

A row is a mark (it has `submission` and `question`) or a decision (it has `group`).
"""

import csv
import hashlib
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nmtkit.files import write_atomically
from nmtkit.ledger.memory import fingerprint, stamp_of
from nmtkit.ledger.prices import Decision
from nmtkit.results.tables import (
    BYTE_ORDER_MARK,
    Table,
    TableRow,
    column_key,
    is_table,
    read_table,
    refuse_unread_copy,
)
from nmtkit.results.text import points as points_text
from nmtkit.results.text import showable

FORMAT = 1
MARKS_FOLDER = "marks"
LONGEST_COMMENT = 5_000
COLUMNS = (
    *("submission", "question", "points", "rubric", "comment"),
    *("group", "name", "cost"),
    *("overrules", "work", "format"),
)

Key = tuple[str, str]  # (submission, question) for a mark, and ("", group) for a decision.

_LINE_NUMBERS = re.compile(r"[0-9]{1,3}([ ,;+]+[0-9]{1,3})*")
_NUMBERED_LINE = re.compile(r"([0-9]{1,3})\. (.+)")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,/][0-9]+)?")


class MarkRow(NamedTuple):
    """A mark as it is written down. `written.py` says what it is worth today."""

    marker: str
    row: TableRow
    points: float | None  # None: what its lines add up to.
    lines: dict[int, str]  # By number, with the text that the page wrote; "" if it was typed.
    overrules: dict[str, float | None]  # Other markers, with the points that were overruled.
    key: str  # Its fingerprint. A row that is edited is a new one.


def work_fingerprint(answer: str) -> str:
    """Spacing does not count. It starts with a letter, so a spreadsheet leaves it alone."""
    words = " ".join(answer.split()).encode(errors="replace")
    return f"w{hashlib.sha256(words).hexdigest()[:12]}"


def rubric_cell(rubric: Sequence[str], numbers: list[int]) -> str:
    """Each line with its text, so that a later edit of the rubric cannot change a reason."""
    return "\n".join(f"{n}. {' '.join(rubric[n - 1].split())}" for n in sorted(numbers))


def overrules_cell(points_by_marker: Mapping[str, float | None]) -> str:
    return "; ".join(
        f"{name}={points_text(given or 0)}" for name, given in points_by_marker.items()
    )


class MarkerFile:
    """Reading checks every row. Saving keeps the rows and columns that the marker added."""

    def __init__(self, path: Path) -> None:
        self.path, self.marker = path, path.stem
        self.marks: dict[Key, MarkRow] = {}
        self.decisions: dict[str, Decision] = {}
        self.rows: dict[Key, TableRow] = {}
        self._lines: dict[Key, bytes] = {}  # As they were last saved.
        self._stamp = stamp_of(self.path)
        table = read_table(path, (), COLUMNS) if self._stamp else Table([], [])
        if table.header and not {"points", "rubric", "cost"} & set(table.columns):
            read_table(path, COLUMNS[:3], COLUMNS[3:])  # Raises an error that names the columns.
        self._header = list(table.header)
        for row in table.rows:
            key = _key(row)
            if earlier := self.rows.get(key):
                raise row.error(f"line {earlier.line} is already for this. Delete one of the two.")
            self._enter(key, row)

    @property
    def has_changed_on_disk(self) -> bool:
        return self._stamp != stamp_of(self.path)

    def set_row(self, cells: Mapping[str, str]) -> None:
        """Add a row, or change these cells of it. Raises InputError, and then changes nothing."""
        known = list(map(column_key, self._header))
        self._header += [name for name in dict.fromkeys([*COLUMNS, *cells]) if name not in known]
        columns = list(map(column_key, self._header))
        cells = {name: showable(text, 100_000).strip() for name, text in cells.items()}
        cells["format"] = str(FORMAT)
        key = _key(TableRow(self.path, 0, cells, []))
        old = self.rows.get(key, TableRow(self.path, len(self.rows) + 2, {}, []))
        original = old.original + [""] * (len(columns) - len(old.original))
        for name, text in cells.items():
            is_formula = text.startswith(("=", "+", "-", "@"))
            original[columns.index(name)] = f"'{text}" if is_formula else text
        self._enter(key, TableRow(self.path, old.line, old.cells | cells, original))

    def save(self) -> None:
        for key in self.rows.keys() - self._lines.keys():
            self._lines[key] = _line(self.rows[key].original)
        lines = BYTE_ORDER_MARK.encode(), _line(self._header), *(self._lines[k] for k in self.rows)
        self._stamp = (-1, -1, -1)  # If the writing fails, the file is read again.
        write_atomically(self.path, b"".join(lines))
        self._stamp = stamp_of(self.path)

    def _enter(self, key: Key, row: TableRow) -> None:
        if (row.number("format") or FORMAT) > FORMAT:
            raise row.error(f"it has format {row['format']}. Upgrade nmtkit to read it.")
        _refuse_misplaced_mark(row)
        if row["group"]:
            decision = _decision(self.marker, row)
            self.decisions.pop(row["group"], None)
            self.decisions.update({row["group"]: decision} if decision else {})
        else:
            mark = _mark(self.marker, row)
            self.marks.pop(key, None)
            self.marks.update({key: mark} if mark else {})
        self.rows[key] = row
        self._lines.pop(key, None)


def _line(cells: list[str]) -> bytes:
    output = io.StringIO()
    csv.writer(output).writerow(cells)
    return output.getvalue().encode()


def marker_paths(results: Path) -> Iterator[Path]:
    paths = sorted(filter(is_table, (results / MARKS_FOLDER).glob("*")))
    tables = {path.stem: path for path in paths if path.suffix.lower() == ".csv"}
    for path in paths:
        if tables.get(path.stem) != path:
            marker = path.stem.removesuffix(".csv")
            refuse_unread_copy(path, tables.get(marker) or path.with_name(f"{marker}.csv"))
    yield from tables.values()


def _refuse_misplaced_mark(row: TableRow) -> None:
    """A marker may add columns, but a row whose only number is in one of those has gone wrong."""
    if not (row["points"] or row["rubric"] or row["cost"]):
        for column, text in row.cells.items():
            if column not in (*COLUMNS, "answer", "was") and _NUMBER.fullmatch(text):
                right = "cost" if row["group"] else "points"
                raise row.error(f"the column `{column}` is not read. Put its {text} in `{right}`.")


def _key(row: TableRow) -> Key:
    if row["group"] and not (row["submission"] or row["question"] or row["points"]):
        return "", row["group"]
    if row["submission"] and row["question"] and not (row["group"] or row["cost"]):
        return row["submission"], row["question"]
    raise row.error(
        "a mark needs `submission`, `question` and `points`. A decision needs `group`, `name` and "
        "`cost`. A row is one or the other."
    )


def _mark(marker: str, row: TableRow) -> MarkRow | None:
    """None for a row that is not filled in yet."""
    if not (row["points"] or row["rubric"] or row["comment"]):
        return None
    if len(row["comment"]) > LONGEST_COMMENT:
        raise row.error(f"`comment` is longer than {LONGEST_COMMENT:,} characters.")
    given, lines = row.points("points", "comment"), _rubric_lines(row)
    given = None if given is None else round(given, 2)
    said = row["submission"], row["question"], given, lines, row["comment"], row["work"]
    return MarkRow(marker, row, given, lines, _overruled(row), fingerprint(marker, *said))


def _rubric_lines(row: TableRow) -> dict[int, str]:
    """From numbers such as `1 3`, or from the numbered lines that the page writes."""
    cell = row["rubric"]
    if _LINE_NUMBERS.fullmatch(cell):
        return dict.fromkeys(sorted(map(int, re.findall("[0-9]+", cell))), "")
    written = [_NUMBERED_LINE.fullmatch(line.strip()) for line in cell.splitlines()]
    if not all(written):
        raise row.error(f"`rubric` must hold numbers with spaces between them, not {cell[:40]!r}.")
    return {int(line[1]): line[2] for line in written if line}


def _decision(marker: str, row: TableRow) -> Decision | None:
    name, cost = " ".join(row["name"].split()), row.number("cost")
    if not name and cost is None:
        return None
    if not name or cost is None or cost < 0:
        raise row.error("a decision needs a `name`, and a `cost` of 0 points or more.")
    return Decision(marker, row["group"], name, round(cost, 2), _overruled(row))


def _overruled(row: TableRow) -> dict[str, float | None]:
    """`NAME` overrules whatever that marker gives, and `NAME=2` only those 2 points."""
    entries = (entry.partition("=") for entry in row["overrules"].split(";") if entry.strip())
    return {
        name.strip(): TableRow(row.path, row.line, {"overrules": given.strip()}, []).number(
            "overrules"
        )
        for name, _, given in entries
    }
