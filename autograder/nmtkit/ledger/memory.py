"""What each fact was about when the kit first read it, what was accepted, and what was exported.

It is kept in `.nmtkit-memory.json`. The staff's own files are never changed to hold any of it.
"""

import hashlib
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from nmtcourse.errors import InputError
from nmtkit.ledger.holds import Hold, acceptance
from nmtkit.platforms.people import Person

MEMORY = ".nmtkit-memory.json"


class Rubric(Struct, frozen=True):
    points: float
    lines: tuple[str, ...]


class Marked(Struct, frozen=True, array_like=True):
    answer: str  # Its fingerprint.
    rubric: str  # A key of `Memory.rubrics`.


class AdjustedWork(Struct, frozen=True):
    hash: str = ""  # Empty if nothing was handed in.
    score: float | None = 0.0


class LastShown(Struct, frozen=True, array_like=True):
    """A row as the staff last saw it."""

    hand_in: str  # The key of the one that counted.
    total: float | None
    pages: str  # A fingerprint of all that its pages were made from.


class Memory(Struct):
    format: int = 1
    # By the fingerprint of a row in one of the staff's files:
    marks: dict[str, Marked] = {}
    prices: dict[str, float] = {}  # What the function was worth.
    adjusted: dict[str, AdjustedWork] = {}
    rubrics: dict[str, Rubric] = {}
    faults: dict[str, list[str]] = {}  # By a fault's id, fingerprints of the code that had it.
    # By a hand-in's id:
    staff_times: dict[str, tuple[str, datetime]] = {}  # With the fingerprint of its row.
    roster_times: dict[str, list[datetime]] = {}  # The same file may be handed in twice.
    people: list[Person] = []  # Everyone who was ever on the folder's roster.
    newcomers: set[str] = set()  # The labels of those who came onto it after the first grading.
    accepted: set[str] = set()
    exported: dict[str, list[str]] = {}  # By each of a student's ids: grades, and comments.
    shown: dict[str, LastShown] = {}  # By a row's name.

    def accepts(self, hold: Hold) -> bool:
        return acceptance(hold.cause.word, hold.about) in self.accepted

    def exports_to(self, person: Person) -> set[str]:
        return {text for key in person.ids for text in self.exported.get(":".join(key), ())}

    def note_export(self, person: Person, text: str) -> None:
        for key in person.ids:
            if text not in (sent := self.exported.setdefault(":".join(key), [])):
                sent.append(text)

    def note_arrival_in_lms(self, person: Person, grade: str) -> None:
        """It has replaced those before it. If one of them comes back, a person has typed it."""
        for key in person.ids:
            if grade in (sent := self.exported.get(":".join(key), [])):
                replaced = sent[: sent.index(grade)]
                sent[:] = [one for one in sent if one not in replaced or one.startswith("comment")]


def read_memory(folder: Path) -> Memory:
    path = folder / MEMORY
    try:
        return msgspec.json.decode(path.read_bytes(), type=Memory) if path.exists() else Memory()
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it from a backup. If you delete it, each mark "
            "and adjustment is taken to be for the work as it is now."
        ) from error


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    """Changes when the file does. None if there is none."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def fingerprint(*parts: object) -> str:
    """Of plain values. Unlike a JSON writer, `ascii` takes any text."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
