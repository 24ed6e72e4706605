"""The code that is compared, and the code that the template gave to everyone."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.feedback.review import line_at
from nmtkit.intake import find_submissions, read_work
from nmtkit.ledger.folder import ResultsFolder
from nmtkit.ledger.rows import Row
from nmtkit.results.result import Result, Verdict
from nmtkit.staff.similarity.fingerprints import fingerprints

REFERENCE = "reference"


class SharedMistake(NamedTuple):
    function: str
    key: str  # Equal for the same mistake.
    title: str


class Compared(NamedTuple):
    name: str
    code: str
    origin: str = ""  # The kit's file or the earlier term's folder; empty for a classmate.
    owners: frozenset[str] = frozenset()  # Their ids. A student's own attempts are not compared.
    who: str = ""  # Their names, from the roster if there is one.
    mistakes: tuple[SharedMistake, ...] = ()

    @property
    def label(self) -> str:
        """A platform's name for a submission may be only a number."""
        if not self.who or self.who == self.name:
            return self.name
        return self.who if self.name in self.who else f"{self.who}, as {self.name}"


def class_sources(rows: Iterable[Row]) -> list[Compared]:
    """One for each submission, also if a group handed it in. None for those who have left."""
    members: dict[str, list[Row]] = {}
    for row in rows:
        if row.hand_in and row.counts != "left":
            members.setdefault(row.hand_in.name, []).append(row)
    sources = []
    for name, group in members.items():
        known = [row.identity for row in group]
        ids = frozenset(filter(None, (k.student_id or k.email or k.platform_id for k in known)))
        result, who = group[0].whole_result(), " + ".join(row.who for row in group)
        sources.append(Compared(name, result.code, "", ids, who, tuple(_mistakes(result))))
    return sources


def _mistakes(result: Result) -> Iterator[SharedMistake]:
    """What a function lacks, or only inherits from another, is no sign of a common source."""
    for line in result.rubric:
        code = next((line_at(place, result.cells) for place in line.places), None)
        mended = f"{line.title} {''.join(code.split())}" if code and line.basis == "mend" else ""
        key = line.mistake or line.group or mended
        if key and line.basis != "absent" and line.verdict is not Verdict.WAITING:
            yield SharedMistake(line.function, key, line.title)


def kit_sources(assignment: Assignment) -> list[Compared]:
    folder = assignment.course.solutions_dir
    return [
        Compared(REFERENCE, path.read_text(encoding="utf-8"), path.relative_to(folder).as_posix())
        for path in [assignment.reference, *assignment.alternatives]
    ]


def earlier_sources(path: Path, assignment: Assignment) -> list[Compared]:
    """From a results folder, or from the submissions themselves. No code is run."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    results = ResultsFolder(path).results() if path.is_dir() else ()
    graded = [
        Compared(
            r.submission, r.code * (r.assignment == assignment.name), mistakes=(*_mistakes(r),)
        )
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


def _handed_in(path: Path, assignment: Assignment) -> Iterator[Compared]:
    with tempfile.TemporaryDirectory() as scratch:
        for submission in find_submissions([path], Path(scratch), assignment):
            try:
                yield Compared(submission.name, read_work(submission, assignment).program.code())
            except InputError:  # Not a notebook of this assignment.
                continue


def template_passages(code_cells: Iterable[str]) -> frozenset[int]:
    """Of the notebook's own code cells. A stub has none: signatures are never compared."""
    given = (source for source in code_cells if "# BEGIN SOLUTION" not in source)
    return frozenset(passage for source in given for passage in fingerprints(source).places)
