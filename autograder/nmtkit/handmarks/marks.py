"""All the markers' files of a results folder, and what they make of each result."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from nmtcourse.errors import InputError
from nmtkit.classroom.folder import ResultsFolder
from nmtkit.course import Assignment
from nmtkit.course.questions import Question, line_points, read_questions
from nmtkit.files import write_atomically
from nmtkit.handmarks.agreement import Agreement, agreement
from nmtkit.handmarks.decisions import with_decisions
from nmtkit.handmarks.files import MARKS_FOLDER, Decision, Key, Mark, MarkerFile, work_fingerprint
from nmtkit.results.result import Result, Status, WrittenMark

FIRST_SEEN = ".nmtkit-marked-work.json"
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


class Marked(NamedTuple):
    result: Result  # With the decisions applied, and `written` filled.
    written: float | None  # None while none of its answers has a mark.
    flags: list[str]  # For the staff.
    complete: bool  # No mark that counts is missing or in conflict.


@dataclass(frozen=True)
class AnswerStatus:
    """What the markers have said about one answer."""

    marks: Agreement[Mark]
    change: str  # What is different since it was marked; empty if nothing is.

    @property
    def points(self) -> float | None:
        return mark.points if (mark := self.marks.agreed) else None

    @property
    def is_done(self) -> bool:
        return self.points is not None and not self.change

    @property
    def reasons(self) -> tuple[str, ...]:
        """The lines of one marker, so that they add up, and the comments of all who agree."""
        if self.points is None:
            return ()
        lines = next((mark.lines for mark in self.marks.entries if mark.lines), {})
        comments = (mark.comment for mark in self.marks.entries if mark.comment)
        return (*lines.values(), *dict.fromkeys(comments))


class _FirstSeen(msgspec.Struct):
    format: int = 1
    work: dict[str, str] = {}  # By the hash of a row that was typed by hand.


class Marks:
    def __init__(self, out: Path, questions: list[Question], expected: Collection[str]) -> None:
        self.out = out
        self.questions = {question.id: question for question in questions}
        self.files: dict[str, MarkerFile] = {}  # By marker.
        self._expected = set(expected)
        self._begun: set[str] = set()
        self.refresh()

    def refresh(self) -> None:
        """Read the files that have changed. After an InputError, all is as it was."""
        files = {}
        for path in _marker_paths(self.out / MARKS_FOLDER):
            known = self.files.get(path.stem)
            is_current = known and not known.has_changed_on_disk
            files[path.stem] = known if known and is_current else self._read(path)
        if files != self.files:
            self._fill_in_work(files.values())
            self.files = files
            self._begun = {
                question
                for file in files.values()
                for (_, question), mark in file.marks.items()
                if mark.points is not None
            }

    def file_of(self, marker: str) -> MarkerFile:
        """It exists on disk once it is saved."""
        path = self.out / MARKS_FOLDER / f"{marker}.csv"
        return self.files.get(marker) or self.files.setdefault(
            marker, MarkerFile(path, self.questions)
        )

    def counts(self, question: Question) -> bool:
        """A question without `points` counts only once somebody has marked it."""
        return question.points is not None or question.id in self._begun

    @property
    def max_points(self) -> float:
        return round(sum(q.max_points for q in self.questions.values() if self.counts(q)), 2)

    def marks_for(self, key: Key) -> list[Mark]:
        return [file.marks[key] for file in self.files.values() if key in file.marks]

    def answer_status(self, submission: str, question: Question, work: str) -> AnswerStatus:
        """`work` is the fingerprint of the answer as it is now."""
        given = [m for m in self.marks_for((submission, question.id)) if m.points is not None]
        current = [mark for mark in given if mark.work in (work, "")]
        if given and not current:
            return AnswerStatus(agreement(given), "The answer has changed since it was marked.")
        marks = agreement(current)
        if any(_rubric_has_changed(mark, question) for mark in marks.entries):
            return AnswerStatus(marks, "The rubric's points have changed since it was marked.")
        return AnswerStatus(marks, "")

    def decisions_for(self, group: str) -> list[Decision]:
        return [file.decisions[group] for file in self.files.values() if group in file.decisions]

    def group_status(self, group: str) -> Agreement[Decision]:
        return agreement(self.decisions_for(group))

    def apply(self, result: Result) -> Marked:
        groups = {line.group: self.group_status(line.group) for line in result.deductions}
        decided = {group: status.agreed for group, status in groups.items() if status.agreed}
        flags = [
            f"The markers disagree about the fault {group} ({status}), so the grader's price stays."
            for group, status in groups.items()
            if status.is_conflict
        ]
        complete, written = not flags, []
        for question in self.questions.values():
            answer = result.answers.get(question.id, "")
            status = self.answer_status(result.submission, question, work_fingerprint(answer))
            flags += _flags(question, status)
            mark = self._written_mark(result, question, status)
            if self.counts(question):
                written.append(mark)
                complete &= mark.points is not None or not (answer or status.marks.entries)
        given = [mark.points for mark in written if mark.points is not None]
        result = msgspec.structs.replace(with_decisions(result, decided), written=tuple(written))
        return Marked(result, round(sum(given), 2) if given else None, flags, complete)

    def _written_mark(
        self, result: Result, question: Question, status: AnswerStatus
    ) -> WrittenMark:
        """Once a question is being marked, no answer earns 0 without anyone's work."""
        is_blank = result.status is not Status.GRADER_FAULT and not result.answers.get(question.id)
        if is_blank and not status.marks.entries and question.id in self._begun:
            return WrittenMark(question.id, 0.0, question.max_points, ("No answer was found.",))
        return WrittenMark(question.id, status.points, question.max_points, status.reasons)

    def _read(self, path: Path) -> MarkerFile:
        file = MarkerFile(path, self.questions)
        known = self._expected.union(ResultsFolder(self.out).names())
        for key in file.marks:
            if key[0] not in known:
                raise file.rows[key].error(
                    f"there is no submission {key[0]!r}. Use the name of its folder in "
                    f"{self.out} (for a group, the group's), or delete the row."
                )
        return file

    def _fill_in_work(self, files: Collection[MarkerFile]) -> None:
        """A row typed by hand is for the answer as it was when the kit first read that row."""
        typed = [(file, key) for file in files for key in file.marks if not file.rows[key]["work"]]
        if not typed:
            return
        path, folder = self.out / FIRST_SEEN, ResultsFolder(self.out)
        before, now = _read_first_seen(path), {}
        for file, key in typed:
            mark = file.marks[key]
            row = repr((file.marker, key, mark.points, list(mark.lines), mark.comment))
            name = hashlib.sha256(row.encode()).hexdigest()[:20]
            if name in before:
                now[name] = before[name]
            elif result := folder.load(key[0]):
                now[name] = work_fingerprint(result.answers.get(key[1], ""))
            file.marks[key] = replace(mark, work=now.get(name, ""))
        if now != before:
            write_atomically(path, msgspec.json.encode(_FirstSeen(work=now)))


def read_marks(out: Path, assignment: Assignment, expected: Collection[str] = ()) -> Marks:
    """Raises InputError for a bad row. `expected` names submissions that have no record yet."""
    return Marks(out, read_questions(assignment), expected)


def _marker_paths(folder: Path) -> Iterator[Path]:
    """Without hidden files and a spreadsheet's lock files."""
    paths = sorted(path for path in folder.glob("*") if not path.name.startswith((".", "~$")))
    tables = {path.stem: path for path in paths if path.suffix.lower() == ".csv"}
    for path in paths:
        if path.suffix.lower() in _SPREADSHEETS and path.stem not in tables:
            raise InputError(f"{path} is not read. In your spreadsheet, save it as CSV UTF-8.")
    yield from tables.values()


def _read_first_seen(path: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_FirstSeen).work if path.exists() else {}
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and try again.") from error


def _rubric_has_changed(mark: Mark, question: Question) -> bool:
    """A line that was only reworded is the same line."""
    return any(
        number > len(question.rubric)
        or line_points(question.rubric[number - 1]) != line_points(old)
        for number, old in mark.lines.items()
    )


def _flags(question: Question, status: AnswerStatus) -> Iterator[str]:
    if status.marks.is_conflict:
        yield f"{question.id}: the marks conflict ({status.marks}), so none of them counts yet."
    if status.change:
        yield f"{question.id}: {status.change} Confirm or change the mark with `nmtkit mark`."
