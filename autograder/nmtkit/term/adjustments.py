"""`adjustments.csv`, in which the staff say what the autograder cannot know."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

import msgspec
from dateutil import parser as dates

from nmtcourse.errors import InputError
from nmtkit.files import write_atomically
from nmtkit.results.tables import TableRow, read_table
from nmtkit.results.text import points

ADJUSTMENTS = "adjustments.csv"
ADJUSTED_WORK = ".nmtkit-adjusted-work.json"

_COLUMNS = ("points", "due", "reason", "student", "submitted_at", "counts")
_ANSWERS = {"": None, "yes": True, "true": True, "no": False, "false": False}


@dataclass(frozen=True)
class Adjustment:
    row: TableRow
    submission: str  # A name from grades.csv, or a student's id.
    points: float | None
    due: datetime | None
    reason: str
    students: tuple[str, ...]  # The ids of those whose submission it is.
    submitted_at: datetime | None
    counts: bool | None  # Whether this is the attempt that counts.


def read_adjustments(out: Path, zone: tzinfo | None) -> list[Adjustment]:
    """`zone` is that of a time without an offset."""
    path = out / ADJUSTMENTS
    if not path.exists():
        for other in out.glob("[Aa]djustments.*"):
            if other.is_file() and other.suffix.lower() in (".csv", ".xlsx", ".ods", ".numbers"):
                raise InputError(f"{other} is not read. Save it as {ADJUSTMENTS}, in CSV UTF-8.")
        return []
    table = read_table(path, ["submission"], _COLUMNS)
    return [_adjustment(row, zone) for row in table.rows]


def _adjustment(row: TableRow, zone: tzinfo | None) -> Adjustment:
    if not row["submission"]:
        raise row.error("`submission` is empty.")
    if not any(row[column] for column in _COLUMNS if column != "reason"):
        _refuse_misspelt_column(row)
    if row["counts"].casefold() not in _ANSWERS:
        raise row.error(f"`counts` must be yes, no or empty, not {row['counts'][:40]!r}.")
    return Adjustment(
        row,
        row["submission"],
        row.number("points"),
        _time(row, "due", zone),
        row["reason"],
        tuple(filter(None, map(str.strip, re.split("[;,]", row["student"])))),
        _time(row, "submitted_at", zone),
        _ANSWERS[row["counts"].casefold()],
    )


def _refuse_misspelt_column(row: TableRow) -> None:
    """The staff may add columns of their own, but a row must not come to nothing in silence."""
    for column, text in row.cells.items():
        if text and column not in ("submission", *_COLUMNS):
            raise row.error(
                f"this row changes nothing, since the column `{column}` is not read. "
                f"The columns are: submission, {', '.join(_COLUMNS)}."
            )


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


class Work(msgspec.Struct, frozen=True):
    hash: str = ""  # Empty if nothing was handed in.
    score: float | None = 0.0


class _Stored(msgspec.Struct):
    format: int = 1
    work: dict[str, Work] = {}  # By the hash of a row of adjustments.csv.


class AdjustedWork:
    """The work that each adjustment was given for: as it was when the kit first read the row."""

    def __init__(self, out: Path) -> None:
        self._path = out / ADJUSTED_WORK
        try:
            content = self._path.read_bytes() if self._path.exists() else b"{}"
            self._stored = msgspec.json.decode(content, type=_Stored).work
        except msgspec.DecodeError as error:
            raise InputError(
                f"{self._path} is damaged ({error}). Delete it and try again."
            ) from error
        self._work = dict(self._stored)

    def change(self, adjustment: Adjustment, now: Work) -> str:
        """What has changed since, in a sentence for the staff; empty if nothing has."""
        if now.score is None or not (adjustment.points or adjustment.submitted_at):
            return ""
        then = self._work.setdefault(_key(adjustment), now)
        if then.hash != now.hash:
            what = "The work has changed"
        elif then.score != now.score and adjustment.points:
            what = f"The score has gone from {points(then.score or 0)} to {points(now.score)}"
        else:
            return ""
        return (
            f"{what} since line {adjustment.row.line} of {ADJUSTMENTS} was written. The line "
            "still applies. To confirm it, change its reason."
        )

    def save(self, adjustments: Iterable[Adjustment]) -> None:
        work = {key: self._work[key] for key in map(_key, adjustments) if key in self._work}
        if work != self._stored:
            write_atomically(self._path, msgspec.json.encode(_Stored(work=work)))


def _key(one: Adjustment) -> str:
    said = (one.submission, one.points, one.row["submitted_at"], one.reason)
    return hashlib.sha256(repr(said).encode()).hexdigest()[:20]
