"""A results folder on disk.

.nmtkit-results.json     a `FolderLabel`
.nmtkit-memory.json      a `Memory`
.nmtkit-roster*.csv      copies of the rosters: see rosters.py
.nmtkit-saved            empty; its date tells the marking page that a record has changed
NAME/record.json         the hand-in that came last under this name
NAME/earlier/KEY.json    the others
NAME/waiting.json        one that a run has found, and not graded yet
NAME/outputs/KEY.json    a notebook's saved plots and prints, which only the staff's pages need

All else is the staff's own (adjustments.csv, marks/) or is made from these.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from nmtcourse.errors import InputError
from nmtkit.files import write_atomically
from nmtkit.intake import RESULTS_MARKER
from nmtkit.ledger.hand_ins import (
    RECORD,
    WAITING,
    Arrival,
    HandIn,
    encoded,
    key_of,
    read_hand_in,
    read_record,
)
from nmtkit.ledger.memory import MEMORY, Memory
from nmtkit.results.outputs import SavedOutputs
from nmtkit.results.result import PassedOver, Provenance, Result

FORMAT = 3
GRADES, CANVAS, REPORT = "grades.csv", "canvas.csv", "report.html"
NOT_GRADED, MOODLE = "not_graded.csv", "moodle.csv"
CANVAS_FEEDBACK, MOODLE_FEEDBACK = "canvas-feedback.zip", "moodle-feedback.zip"
_FOR_AN_LMS = (CANVAS, MOODLE, CANVAS_FEEDBACK, MOODLE_FEEDBACK)
RUN_LOCK = ".nmtkit.lock"
LOCK_WAIT_SECONDS = 2  # The processes of a run that was just killed may need a moment to go.


class FolderLabel(msgspec.Struct, omit_defaults=True):
    """What the folder holds, and what the last run of `grade` knew."""

    format: int
    assignment: str = ""
    course: str = ""  # The course's folder; empty for the built-in one.
    course_from_here: str = ""  # The same as a relative path, which leads to a copy's own course.
    current: Provenance | None = None
    course_seed: str = ""  # The fingerprint of the course's own seed then; --seed may differ.
    # Records of formats 1 and 2 have no fingerprint of the course. This gives it for the
    # fingerprint of their checks.
    older_checks: dict[str, str] = {}
    last_run: datetime | None = None
    is_searching: bool = False  # A run began, and never found out who has handed in.
    passed_over: list[PassedOver] = []  # Those that are part of no submission.
    rosters_given: dict[str, datetime] = {}  # By the name of the copy.
    inherited_rosters: list[str] = []
    term_page: str = ""  # From here, to where `gradebook` last wrote it.


@dataclass(frozen=True)
class ResultsFolder:
    path: Path

    @property
    def scratch(self) -> Path:
        """For unpacking a class. Being here, what a killed run leaves is found by the next."""
        return self.path / ".nmtkit-unpacked"

    @property
    def exists(self) -> bool:
        return (self.path / RESULTS_MARKER).is_file()

    def lock(self) -> FileLock:
        """Held while the facts are read and the views are written. Grading itself needs none."""
        return FileLock(self.path.resolve() / ".nmtkit-facts.lock", is_singleton=True)

    def label(self) -> FolderLabel:
        path = self.path / RESULTS_MARKER
        if not path.exists():
            return FolderLabel(FORMAT)
        try:
            label = msgspec.convert(json.loads(path.read_bytes()), FolderLabel)
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it and grade again.") from error
        if label.format > FORMAT:
            raise InputError(
                f"{self.path} has format {label.format}, and this nmtkit writes format {FORMAT}. "
                "Upgrade nmtkit, or choose another folder for --out."
            )
        return label

    def update_label(self, **changes: object) -> None:
        label = replace(self.label(), **changes)
        self.write(RESULTS_MARKER, json.dumps(msgspec.to_builtins(label)))

    def hand_ins(self) -> dict[str, list[HandIn]]:
        """By name, the latest last."""
        with os.scandir(self.path) as entries:
            names = [one.name for one in entries if one.is_dir() and not one.name.startswith(".")]
        found = {name: self.hand_ins_of(name) for name in sorted(names, key=by_name)}
        return {name: own for name, own in found.items() if own}

    def hand_ins_of(self, name: str) -> list[HandIn]:
        """Read in the order opposite to that of `save`, so that a running `grade` hides none."""
        own = self.path.absolute() / name
        latest = [read_hand_in(name, own / file) for file in (WAITING, RECORD)]
        paths = own.glob("earlier/[!.]*.json") if os.access(f"{own}/earlier", os.F_OK) else ()
        earlier = (read_hand_in(name, path) for path in paths)
        found = [*sorted(filter(None, earlier), key=arrival_order), *filter(None, latest[::-1])]
        kept: dict[str, HandIn] = {}
        for one in found:
            if not (one.is_waiting and one.key in kept):
                kept.pop(one.key, None)
                kept[one.key] = one
        return list(kept.values())

    def results(self) -> Iterator[Result]:
        """The latest under each name."""
        for path in sorted(self.path.glob(f"*/{RECORD}"), key=lambda p: by_name(p.parent.name)):
            if stored := read_record(path):
                yield replace(stored[0], submission=path.parent.name)

    def save(self, result: Result, arrival: Arrival, file: str = RECORD) -> None:
        """`file` is inside the submission's folder. What it replaces is kept, if it differs."""
        name, key = result.submission, key_of(result.provenance.submission_hash, result.identity)
        if result.saved_outputs:
            outputs = json.dumps(msgspec.to_builtins(result.saved_outputs))
            self.write(f"{name}/outputs/{result.provenance.submission_hash[:12]}.json", outputs)
        if (old := read_hand_in(name, self.path / name / file)) and old.hash:
            is_lost = old.key != key or (old.is_graded and result.score is None)
            if is_lost and file in (RECORD, WAITING):
                write_atomically(
                    self.path / name / f"earlier/{old.key}.json", old.path.read_bytes()
                )
        self.write(f"{name}/{file}", encoded(replace(result, saved_outputs=None), arrival))
        waiting = read_hand_in(name, self.path / name / WAITING) if file != WAITING else None
        if waiting and waiting.key == key:
            waiting.path.unlink()
        (self.path / ".nmtkit-saved").touch()

    def saved_outputs(self, hand_in: HandIn) -> SavedOutputs | None:
        with suppress(OSError, ValueError, msgspec.ValidationError):
            path = self.path / hand_in.name / f"outputs/{hand_in.hash[:12]}.json"
            return msgspec.convert(json.loads(path.read_bytes()), SavedOutputs)
        return None

    def retire(self, name: str) -> None:
        """Take a row out of the results, and keep its files."""
        retired = self.path / ".nmtkit-retired"
        retired.mkdir(exist_ok=True)
        (self.path / name).rename(Path(tempfile.mkdtemp(dir=retired), name))

    def write(self, name: str, text: str | bytes) -> None:
        """A file that would not change is left alone, with its date."""
        path, content = self.path / name, text.encode() if isinstance(text, str) else text
        if not path.is_file() or path.read_bytes() != content:
            write_atomically(path, content)

    def write_memory(self, memory: Memory) -> None:
        self.write(MEMORY, msgspec.json.encode(memory, order="deterministic"))

    def remove_exports(self, kept: Collection[str] = ()) -> None:
        for name in {*_FOR_AN_LMS}.difference(kept):
            (self.path / name).unlink(missing_ok=True)

    def replace_link(self, name: str, old: re.Pattern[bytes], new: str) -> None:
        """In a page that exists, which is quicker than making it again."""
        if (path := self.path / name).exists():
            self.write(name, old.sub(new.encode(), path.read_bytes(), 1))


def by_name(name: str) -> tuple[str, str]:
    return name.casefold(), name


def arrival_order(hand_in: HandIn) -> tuple[float, ...]:
    times = hand_in.arrival.time, hand_in.identity.submitted_at
    return *(time.timestamp() if time else 0.0 for time in times), hand_in.identity.upload_number


@contextmanager
def open_for_grading(path: Path, assignment: str) -> Iterator[ResultsFolder]:
    """Make or reopen the folder, and keep other runs of `grade` out of it meanwhile."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / RUN_LOCK, timeout=LOCK_WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {path}. Wait for it to end.") from None
    folder = ResultsFolder(path)
    is_new = not folder.exists
    try:
        with folder.lock():
            _claim(folder, assignment)
            _sweep(folder)
        folder.scratch.mkdir(mode=0o700)
        yield folder
    except InputError:
        if is_new and not folder.hand_ins():  # Or it would stay in the term, and hold everyone.
            for own in (*path.glob(".nmtkit-*.csv"), *path.glob(".nmtkit-*.json")):
                own.unlink()
        raise
    finally:
        shutil.rmtree(folder.scratch, ignore_errors=True)
        lock.release()


def _claim(folder: ResultsFolder, assignment: str) -> None:
    """Refuse a folder in which grading would overwrite something that is not this assignment's."""
    path, advice = folder.path, "Choose another folder for --out."
    held = folder.label().assignment if folder.exists and folder.hand_ins() else ""
    first = None if folder.exists else next(folder.results(), None)  # Its hidden files are lost.
    if (held := first.assignment if first else held) and held != assignment:
        raise InputError(f"{path} holds the results of {held}. {advice}")
    foreign = [name for name in (GRADES, CANVAS, MOODLE, REPORT) if (path / name).exists()]
    if foreign and not (folder.exists or first):
        raise InputError(f"{path} has a {foreign[0]} that nmtkit did not write. {advice}")
    if folder.exists:
        folder.update_label(assignment=assignment)
    else:  # Until a run has looked, nobody is known to have handed in nothing.
        folder.update_label(assignment=assignment, is_searching=True)


def _sweep(folder: ResultsFolder) -> None:
    """Remove what a killed run left."""
    shutil.rmtree(folder.scratch, ignore_errors=True)
    for pattern in (".[0-9]*.part", "*/.[0-9]*.part"):
        for half_written in folder.path.glob(pattern):
            half_written.unlink()
