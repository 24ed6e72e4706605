"""The code that is compared, and the code that the template gave to everyone."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.feedback.review import line_at
from nmtkit.intake import find_submissions, read_work
from nmtkit.ledger.folder import GRADES, ResultsFolder
from nmtkit.results.result import Result, Verdict
from nmtkit.results.tables import read_table
from nmtkit.staff.similarity.fingerprints import fingerprints

REFERENCE = "reference"


class Mistake(NamedTuple):
    function: str
    key: str  # Equal for the same mistake.
    title: str


class Source(NamedTuple):
    name: str
    code: str
    origin: str = ""  # The kit's file or the earlier term's folder; empty for a classmate.
    student_id: str = ""  # If one is known. A student's own attempts are not compared.
    student_name: str = ""
    mistakes: tuple[Mistake, ...] = ()

    @property
    def label(self) -> str:
        """A platform's name for a submission may be only a number."""
        is_known = self.student_name not in ("", self.name)
        return f"{self.student_name} ({self.name})" if is_known else self.name


def class_sources(out: Path) -> list[Source]:
    rows = read_table(out / GRADES, ["submission"]).rows if (out / GRADES).is_file() else []
    ids = {
        row["submission"]: row["student_id"] or row["email"] or row["platform_id"] for row in rows
    }
    return [
        Source(
            result.submission,
            result.code,
            "",
            ids.get(result.submission, ""),
            result.identity.student,
            tuple(_mistakes(result)),
        )
        for result in ResultsFolder(out).results()
    ]


def _mistakes(result: Result) -> Iterator[Mistake]:
    """What a function lacks, or only inherits from another, is no sign of a common source."""
    for line in result.rubric:
        code = next((line_at(place, result.cells) for place in line.places), None)
        mended = f"{line.title} {''.join(code.split())}" if code and line.basis == "mend" else ""
        key = line.mistake or line.group or mended
        if key and line.basis != "absent" and line.verdict is not Verdict.WAITING:
            yield Mistake(line.function, key, line.title)


def kit_sources(assignment: Assignment) -> list[Source]:
    folder = assignment.course.solutions_dir
    return [
        Source(REFERENCE, path.read_text(encoding="utf-8"), path.relative_to(folder).as_posix())
        for path in [assignment.reference, *assignment.alternatives]
    ]


def earlier_sources(path: Path, assignment: Assignment) -> list[Source]:
    """From a results folder, or from the submissions themselves. No code is run."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    results = ResultsFolder(path).results() if path.is_dir() else ()
    graded = [
        Source(r.submission, r.code * (r.assignment == assignment.name), mistakes=(*_mistakes(r),))
        for r in results
    ]
    programs = (one for one in graded or _handed_in(path, assignment) if one.code)
    sources = [one._replace(name=f"{path}/{one.name}", origin=str(path)) for one in programs]
    if not sources:
        raise InputError(
            f"{path} holds no code for {assignment.name}. Results of nmtkit 0.1 keep no code: "
            "for those, give --earlier the folder or zip of that term's submissions."
        )
    return sources


def _handed_in(path: Path, assignment: Assignment) -> Iterator[Source]:
    with tempfile.TemporaryDirectory() as scratch:
        for submission in find_submissions([path], Path(scratch), assignment):
            try:
                yield Source(submission.name, read_work(submission, assignment).program.code())
            except InputError:  # Not a notebook of this assignment.
                continue


def template_passages(code_cells: Iterable[str]) -> frozenset[int]:
    """Of the notebook's own code cells. A stub has none: signatures are never compared."""
    given = (source for source in code_cells if "# BEGIN SOLUTION" not in source)
    return frozenset(passage for source in given for passage in fingerprints(source).places)
