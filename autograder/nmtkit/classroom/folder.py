"""A results folder. Each submission's `record.json` is the truth; the rest is made from those.

.nmtkit-results.json    a `Marker`
grades.csv  canvas.csv  not_graded.csv  report.html
NAME/record.json  NAME/results.json  NAME/feedback.html
NAME/earlier/HASH.json  the records of files that were since handed in again

Format 2 added optional fields to the marker and the records, so format 1 is read as it is.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from nmtcourse.errors import InputError
from nmtkit.course import Assignment, Course
from nmtkit.files import write_atomically
from nmtkit.intake import RESULTS_MARKER
from nmtkit.results.result import Identity, PassedOver, Provenance, Result, Status

FORMAT = 2
GRADES, CANVAS, REPORT = "grades.csv", "canvas.csv", "report.html"
NOT_GRADED, MOODLE = "not_graded.csv", "moodle.csv"
CANVAS_FEEDBACK, MOODLE_FEEDBACK = "canvas-feedback.zip", "moodle-feedback.zip"
ROSTER = ".nmtkit-roster.csv"  # A copy of the last one that was given.
RECORD, RESULTS = "record.json", "results.json"
LOCK = ".nmtkit.lock"
LOCK_WAIT_SECONDS = 2  # The processes of a run that was just killed may need a moment to go.


class Marker(msgspec.Struct, omit_defaults=True):
    """What the last run of `grade` knew, so that the reports can be written again without it."""

    format: int
    assignment: str = ""
    course: str = ""  # The course's folder; empty for the built-in one.
    current: Provenance | None = None  # A record with other fingerprints is outdated.
    passed_over: list[PassedOver] = []  # Those that are part of no submission.


@dataclass(frozen=True)
class ResultsFolder:
    path: Path

    @property
    def scratch(self) -> Path:
        """For unpacking a class. Being here, what a killed run leaves is found by the next."""
        return self.path / ".nmtkit-unpacked"

    def names(self) -> list[str]:
        found = (record.parent.name for record in self.path.glob(f"*/{RECORD}"))
        return sorted(found, key=lambda name: (name.casefold(), name))

    def load(self, name: str) -> Result | None:
        """None if there is no record, or a damaged one."""
        try:
            stored = json.loads((self.path / name / RECORD).read_bytes())
            result = msgspec.convert(stored, Result)
        except (FileNotFoundError, NotADirectoryError, ValueError, msgspec.ValidationError):
            return None
        if "checksum" in stored and stored.pop("checksum") != _checksum(stored):
            return None
        return msgspec.structs.replace(result, submission=name)

    def load_or_fault(self, name: str, assignment: Assignment) -> Result:
        """A damaged record keeps its row, with no score."""
        return self.load(name) or _damaged(name, assignment)

    def marker(self) -> Marker:
        path = self.path / RESULTS_MARKER
        return _read_marker(path) if path.exists() else Marker(FORMAT)

    def update_marker(self, **changes: object) -> None:
        marker = msgspec.structs.replace(self.marker(), format=FORMAT, **changes)
        self.write(RESULTS_MARKER, json.dumps(msgspec.to_builtins(marker)))

    def results(self) -> Iterator[Result]:
        return filter(None, map(self.load, self.names()))

    def identities(self) -> dict[str, Identity]:
        """For every record, even a damaged one."""
        loaded = ((name, self.load(name)) for name in self.names())
        return {name: result.identity if result else Identity() for name, result in loaded}

    def save(self, result: Result) -> None:
        self.write(f"{result.submission}/{RECORD}", _encoded(result))

    def set_aside(self, result: Result) -> None:
        """Keep a record that is about to be replaced."""
        short_hash = result.provenance.submission_hash[:12]
        self.write(f"{result.submission}/earlier/{short_hash}.json", _encoded(result))

    def retire(self, name: str) -> None:
        """Take a row out of the results, and keep its files."""
        retired = self.path / ".nmtkit-retired"
        retired.mkdir(exist_ok=True)
        (self.path / name).rename(Path(tempfile.mkdtemp(dir=retired), name))

    def write(self, name: str, text: str) -> None:
        """A file that would not change is left alone, with its date."""
        path, content = self.path / name, text.encode()
        if not path.is_file() or path.read_bytes() != content:
            write_atomically(path, content)

    def write_or_remove(self, name: str, text: str) -> None:
        if text:
            self.write(name, text)
        else:
            (self.path / name).unlink(missing_ok=True)


def _encoded(result: Result) -> str:
    fields = msgspec.to_builtins(result)
    return json.dumps({"checksum": _checksum(fields), **fields})


def _checksum(fields: object) -> str:
    # The standard library escapes half a surrogate pair, which msgspec would refuse.
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()[:20]


def _damaged(name: str, assignment: Assignment) -> Result:
    nothing = Provenance("", "", "", "")
    flags = ("Its stored result is damaged.",)
    return Result(
        name, assignment.name, Status.GRADER_FAULT, assignment.max_score, nothing, flags=flags
    )


@contextmanager
def open_results(path: Path, assignment: str) -> Iterator[ResultsFolder]:
    """Make or reopen the folder, and keep other runs out of it meanwhile."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / LOCK, timeout=LOCK_WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {path}. Wait for it to end.") from None
    try:
        folder = ResultsFolder(path)
        _claim(folder, assignment)
        _sweep(folder)
        folder.scratch.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder.scratch, ignore_errors=True)
    finally:
        lock.release()


def _claim(folder: ResultsFolder, assignment: str) -> None:
    """Refuse a folder in which grading would overwrite something that is not this assignment's."""
    path, advice = folder.path, "Choose another folder for --out."
    if (path / RESULTS_MARKER).exists():
        marker = _read_marker(path / RESULTS_MARKER)
        if marker.format > FORMAT:
            raise InputError(
                f"{path} has format {marker.format}, and this nmtkit writes format {FORMAT}. "
                "Upgrade nmtkit, or choose another folder for --out."
            )
        if marker.assignment != assignment and folder.names():
            raise InputError(f"{path} holds the results of {marker.assignment}. {advice}")
    elif first := next(folder.results(), None):  # Copied without its hidden files.
        if first.assignment != assignment:
            raise InputError(f"{path} holds the results of {first.assignment}. {advice}")
    elif foreign := [name for name in (GRADES, CANVAS, MOODLE, REPORT) if (path / name).exists()]:
        raise InputError(f"{path} has a {foreign[0]} that nmtkit did not write. {advice}")
    folder.update_marker(assignment=assignment)


def _read_marker(path: Path) -> Marker:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Marker)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and grade again.") from error


def assignment_of(path: Path, course_dir: Path | None = None) -> Assignment:
    """The assignment whose results a folder holds, in the course that graded them."""
    if not (path / RESULTS_MARKER).is_file():
        raise InputError(f"{path} is not a results folder. `nmtkit grade --out {path}` makes one.")
    marker = ResultsFolder(path).marker()
    if course_dir or not marker.current:
        course = Course.find(course_dir)
    elif not marker.course:
        course = Course.builtin()
    else:
        course = Course.find(Path(marker.course) if Path(marker.course).is_dir() else None)
        if course.zones == Course.builtin().zones:  # Its due dates and rubrics would be wrong.
            raise InputError(
                f"{path} was graded with the course in {marker.course}, which is not there now. "
                "Name the course's folder with --course DIR."
            )
    return course.assignment(marker.assignment)


def _sweep(folder: ResultsFolder) -> None:
    """Remove what a killed run left."""
    shutil.rmtree(folder.scratch, ignore_errors=True)
    for pattern in (".[0-9]*.part", "*/.[0-9]*.part"):
        for half_written in folder.path.glob(pattern):
            half_written.unlink()
