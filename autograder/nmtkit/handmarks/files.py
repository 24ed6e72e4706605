"""One marker's file, `DIR/marks/NAME.csv`. The marking page and a spreadsheet edit the same file.

A row is a mark (it has `submission` and `question`) or a decision (it has `group`).
"""

import csv
import hashlib
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nmtkit.course.questions import Question, line_points
from nmtkit.files import write_atomically
from nmtkit.results.tables import BYTE_ORDER_MARK, Table, TableRow, column_key, read_table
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


@dataclass(frozen=True)
class Mark:
    marker: str
    points: float | None  # None for a comment that has no points yet.
    lines: dict[int, str]  # The rubric lines given, by number, as they read at that time.
    comment: str
    overrules: dict[str, float | None]  # Other markers, with the points that were overruled.
    work: str  # The fingerprint of the answer that was marked; empty in a row typed by hand.

    @property
    def value(self) -> object:
        return self.points


@dataclass(frozen=True)
class Decision:
    marker: str
    name: str
    points: float  # What the fault costs.
    overrules: dict[str, float | None]

    @property
    def value(self) -> object:
        return self.name, self.points


def work_fingerprint(answer: str) -> str:
    """Spacing does not count. It starts with a letter, so a spreadsheet leaves it alone."""
    words = " ".join(answer.split()).encode(errors="replace")
    return f"w{hashlib.sha256(words).hexdigest()[:12]}"


def sum_of_lines(question: Question, lines: Mapping[int, str]) -> float | None:
    """Never below 0 or above the question's points. None without any line."""
    total = round(sum(map(line_points, lines.values())), 2)
    return min(max(0.0, total), question.max_points) if lines else None


def rubric_cell(question: Question, numbers: list[int]) -> str:
    """Each line with its text, so that a later edit of the rubric cannot change a reason."""
    return "\n".join(f"{n}. {' '.join(question.rubric[n - 1].split())}" for n in sorted(numbers))


def overrules_cell(points_by_marker: Mapping[str, float | None]) -> str:
    return "; ".join(
        f"{name}={points_text(given or 0)}" for name, given in points_by_marker.items()
    )


class MarkerFile:
    """Reading checks every row. Saving keeps the rows and columns that the marker added."""

    def __init__(self, path: Path, questions: Mapping[str, Question]) -> None:
        self.path, self.marker = path, path.stem
        self.marks: dict[Key, Mark] = {}
        self.decisions: dict[str, Decision] = {}
        self.rows: dict[Key, TableRow] = {}
        self._questions = questions
        self._stamp = self._stamp_on_disk()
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
        return self._stamp != self._stamp_on_disk()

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
        output = io.StringIO()
        csv.writer(output).writerows([self._header, *(row.original for row in self.rows.values())])
        self._stamp = (-1, -1)  # If the writing fails, the file is read again.
        write_atomically(self.path, BYTE_ORDER_MARK + output.getvalue())
        self._stamp = self._stamp_on_disk()

    def _enter(self, key: Key, row: TableRow) -> None:
        if (row.number("format") or FORMAT) > FORMAT:
            raise row.error(f"it has format {row['format']}. Upgrade nmtkit to read it.")
        if row["group"]:
            decision = _decision(self.marker, row)
            self.decisions.pop(row["group"], None)
            self.decisions.update({row["group"]: decision} if decision else {})
        else:
            mark = _mark(self.marker, row, self._questions)
            self.marks.pop(key, None)
            self.marks.update({key: mark} if mark else {})
        self.rows[key] = row

    def _stamp_on_disk(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_mtime_ns, status.st_size)


def _key(row: TableRow) -> Key:
    if row["group"] and not (row["submission"] or row["question"] or row["points"]):
        return "", row["group"]
    if row["submission"] and row["question"] and not (row["group"] or row["cost"]):
        return row["submission"], row["question"]
    raise row.error(
        "a mark needs `submission`, `question` and `points`. A decision needs `group`, `name` and "
        "`cost`. A row is one or the other."
    )


def _mark(marker: str, row: TableRow, questions: Mapping[str, Question]) -> Mark | None:
    """None for a row that is not filled in yet."""
    if not (row["points"] or row["rubric"] or row["comment"]):
        return None
    if (question := questions.get(row["question"])) is None:
        known = ", ".join(questions) or "none"
        raise row.error(f"there is no question {row['question']!r}. The assignment has: {known}.")
    lines, points, most = _rubric_lines(row, question), row.number("points"), question.max_points
    if points is None:
        points = sum_of_lines(question, lines)
    # An old question whose rubric names no points has no upper limit.
    has_limit = most or question.points is not None
    if points is not None and (points < 0 or (has_limit and points > most)):
        raise row.error(f"`points` must be from 0 to {points_text(most)}, not {row['points']}.")
    if len(row["comment"]) > LONGEST_COMMENT:
        raise row.error(f"`comment` is longer than {LONGEST_COMMENT:,} characters.")
    points = None if points is None else round(points, 2)
    return Mark(marker, points, lines, row["comment"], _overruled(row), row["work"])


def _rubric_lines(row: TableRow, question: Question) -> dict[int, str]:
    """From numbers such as `1 3`, or from the numbered lines that the page writes."""
    cell, count = row["rubric"], len(question.rubric)
    written = [_NUMBERED_LINE.fullmatch(line.strip()) for line in cell.splitlines()]
    if _LINE_NUMBERS.fullmatch(cell):
        numbers = sorted(map(int, re.findall("[0-9]+", cell)))
        if all(1 <= number <= count for number in numbers):
            return {number: question.rubric[number - 1] for number in numbers}
    elif all(written):
        return {int(line[1]): line[2] for line in written if line}
    raise row.error(
        f"`rubric` must hold numbers from 1 to {count} with spaces between them, not {cell[:40]!r}."
    )


def _decision(marker: str, row: TableRow) -> Decision | None:
    name, cost = " ".join(row["name"].split()), row.number("cost")
    if not name and cost is None:
        return None
    if not name or cost is None or cost < 0:
        raise row.error("a decision needs a `name`, and a `cost` of 0 points or more.")
    return Decision(marker, name, round(cost, 2), _overruled(row))


def _overruled(row: TableRow) -> dict[str, float | None]:
    """`NAME` overrules whatever that marker gives, and `NAME=2` only those 2 points."""
    entries = (entry.partition("=") for entry in row["overrules"].split(";") if entry.strip())
    return {
        name.strip(): TableRow(row.path, row.line, {"overrules": given.strip()}, []).number(
            "overrules"
        )
        for name, _, given in entries
    }
