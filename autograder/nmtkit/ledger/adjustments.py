"""`adjustments.csv`, in which the staff say what the autograder cannot know."""

import difflib
import hashlib
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import Literal

from dateutil import parser as dates

from nmtkit.ledger.memory import fingerprint
from nmtkit.results.tables import TableRow, is_table, read_table, refuse_unread_copy

ADJUSTMENTS = "adjustments.csv"

Counts = Literal["yes", "no", "excused"]

_COLUMNS = ("points", "due", "reason", "student", "submitted_at", "counts", "free_days")
_ANSWERS: dict[str, Counts] = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_ANSWERS |= {"excused": "excused"}
# A heading with one of these words was probably meant to be read.
_TELLING_WORDS = {"due", "deadline", "extension", "points", "bonus", "penalty", "days", "excused"}
_TELLING_WORDS |= {"submitted", "score", "adjustment"}
_YEAR = timedelta(days=365)
_NEARLY = timedelta(days=60)


@dataclass(frozen=True, eq=False)
class Adjustment:
    row: TableRow
    submission: str  # A name from grades.csv, or a student's id.
    attempt: int | None  # From `NAME #2`, which means the second hand-in under that name.
    points: float | None
    due: datetime | None
    reason: str
    students: tuple[str, ...]  # The ids of those whose submission it is.
    submitted_at: datetime | None
    counts: Counts | None
    free_days: int  # Added to the student's, for the whole term.

    @property
    def key(self) -> str:
        """Changing the reason makes it a new adjustment, and so confirms it."""
        said = (self.row["submission"], self.points, self.row["submitted_at"], self.reason)
        return hashlib.sha256(repr(said).encode()).hexdigest()[:20]

    @property
    def time_key(self) -> str:
        return fingerprint(self.row["submission"], self.row["submitted_at"])

    def __str__(self) -> str:
        return f"line {self.row.line} of {ADJUSTMENTS}"


def read_adjustments(out: Path, due: datetime | None, zone: tzinfo | None) -> list[Adjustment]:
    """A time without an offset is in `zone`, or else has the offset of `due`."""
    path = out / ADJUSTMENTS
    for other in out.glob("*[Aa][Dd][Jj][Uu][Ss][Tt]*"):
        if is_table(other) and not (path.exists() and other.samefile(path)):
            refuse_unread_copy(other, path)
    rows = read_table(path, ["submission"], _COLUMNS).rows if path.exists() else []
    adjustments = [_adjustment(row, zone or (due.tzinfo if due else None)) for row in rows]
    if due:
        for adjustment in adjustments:
            _refuse_unlikely_times(adjustment, due)
    return adjustments


def _adjustment(row: TableRow, zone: tzinfo | None) -> Adjustment:
    if not row["submission"]:
        raise row.error("`submission` is empty.")
    _refuse_misspelt_column(row)
    if row["counts"] and row["counts"].casefold() not in _ANSWERS:
        raise row.error(f"`counts` must be yes, no, excused or empty, not {row['counts'][:40]!r}.")
    if not (days := row.number("free_days") or 0.0).is_integer():
        raise row.error(f"`free_days` must be a whole number, not {row['free_days']}.")
    numbered = re.fullmatch(r"(.+) #([1-9]\d{0,3})", row["submission"])
    return Adjustment(
        row,
        numbered[1] if numbered else row["submission"],
        int(numbered[2]) if numbered else None,
        row.points("points", "reason"),
        _time(row, "due", zone),
        row["reason"],
        tuple(filter(None, map(str.strip, re.split("[;,]", row["student"])))),
        _time(row, "submitted_at", zone),
        _ANSWERS.get(row["counts"].casefold()),
        int(days),
    )


def _refuse_misspelt_column(row: TableRow) -> None:
    """The staff may add columns of their own, but nothing must come to nothing in silence."""
    changes_nothing = not any(row[column] for column in _COLUMNS if column != "reason")
    for column, text in row.cells.items():
        if text and column not in ("submission", *_COLUMNS):
            is_near = difflib.get_close_matches(column, _COLUMNS, cutoff=0.8)
            if changes_nothing or is_near or _TELLING_WORDS & {*column.split("_")}:
                raise row.error(
                    f"the column `{column}` is not read. The columns are: submission, "
                    f"{', '.join(_COLUMNS)}. A column for your own use can be called `notes`."
                )


def _refuse_unlikely_times(one: Adjustment, due: datetime) -> None:
    advice = f"The assignment is due {due.isoformat()}. Check the date and its year."
    if one.due and one.due < due:
        raise one.row.error(f"`due` is {one.row['due']}, which is no extension. {advice}")
    for column, time in (("due", one.due), ("submitted_at", one.submitted_at)):
        if time and abs(abs(time - due) - _YEAR) < _NEARLY:
            raise one.row.error(f"`{column}` is {one.row[column]}, about a year away. {advice}")


def _time(row: TableRow, column: str, zone: tzinfo | None) -> datetime | None:
    if not (text := row[column]):
        return None
    advice = "Write a date, a time and an offset, as in 2026-10-05T23:59:00+02:00."
    try:
        time: datetime = dates.isoparse(text)
    except (ValueError, OverflowError):
        raise row.error(f"`{column}` is {text[:40]!r}. {advice}") from None
    if not re.search(r"[T ]\d", text) or not (time.tzinfo or zone):
        raise row.error(f"`{column}` is {text!r}, which is not one moment. {advice}")
    return time if time.tzinfo else time.replace(tzinfo=zone)
