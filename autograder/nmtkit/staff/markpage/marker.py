"""One person at the marking page: how far the class is marked, and saving what they decide."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock

from nmtcourse.errors import InputError
from nmtkit.classroom.folder import ResultsFolder
from nmtkit.classroom.grades import Grades
from nmtkit.course import Assignment
from nmtkit.course.questions import Question
from nmtkit.handmarks import read_marks
from nmtkit.handmarks.files import (
    Decision,
    Mark,
    MarkerFile,
    overrules_cell,
    rubric_cell,
    work_fingerprint,
)
from nmtkit.handmarks.marks import AnswerStatus
from nmtkit.handmarks.worklist import Answer, Share, Worklist
from nmtkit.results.result import Result
from nmtkit.results.text import points

MOST_COMMENTS = 50


class MarkForm(msgspec.Struct, forbid_unknown_fields=True):
    work: str  # The fingerprint of the answer that was on the screen.
    lines: list[int] = []
    points: float | None = None  # None: what the lines add up to.
    comment: str = ""
    overrule: bool = False


class DecisionForm(msgspec.Struct, forbid_unknown_fields=True):
    name: str = ""
    cost: float | None = None
    overrule: bool = False


class Progress(NamedTuple):
    total: int
    to_do: list[str]  # The codes of the answers that need a person, in the page's order.
    conflicts: list[str]
    changed: list[str]

    @property
    def done(self) -> int:
        return self.total - len(self.to_do)


class Marker:
    def __init__(self, out: Path, assignment: Assignment, name: str, share: Share) -> None:
        self.assignment, self.name, self.share = assignment, name, share
        self.folder = ResultsFolder(out)
        self.marks = read_marks(out, assignment)
        self.worklist = self.read_worklist()

    def read_worklist(self) -> Worklist:
        """A group's submission is marked once, and an attempt that does not count is not."""
        rows = Grades(self.folder, self.assignment).rows
        records = dict.fromkeys(row.record for row in rows if row.record and row.counts)
        return Worklist(filter(None, map(self.folder.load, records)), self.marks, self.share)

    def result(self, submission: str) -> Result:
        if (result := self.folder.load(submission)) is None:
            raise InputError("This submission is no longer in the results folder.")
        return result

    def open_answer(self, question: Question, code: str) -> tuple[Answer, str]:
        """With its text as it is now: the class may have been graded again meanwhile."""
        answers = self.worklist.answers[question.id]
        text = self.result(answers[code].submission).answers.get(question.id, "")
        answers[code] = answers[code]._replace(work=work_fingerprint(text))
        return answers[code], text

    def status(self, question: Question, answer: Answer) -> AnswerStatus:
        return self.marks.answer_status(answer.submission, question, answer.work)

    def progress(self, question: Question) -> Progress:
        answers = self.worklist.answers[question.id]
        statuses = {code: self.status(question, answer) for code, answer in answers.items()}
        return Progress(
            len(answers),
            to_do=[code for code, status in statuses.items() if not status.is_done],
            conflicts=[code for code, status in statuses.items() if status.marks.is_conflict],
            changed=[code for code, status in statuses.items() if status.change],
        )

    def comments(self, question: Question) -> list[str]:
        """Every marker's, a line each. This marker's come first, so that their keys stay put."""
        files = sorted(self.marks.files.values(), key=lambda file: file.marker != self.name)
        marks = (m for file in files for key, m in file.marks.items() if key[1] == question.id)
        lines = dict.fromkeys(line.strip() for mark in marks for line in mark.comment.splitlines())
        return list(filter(None, lines))[:MOST_COMMENTS]

    def save_mark(self, question: Question, answer: Answer, form: MarkForm) -> None:
        if form.work != answer.work:
            raise InputError("The answer has changed since this page was opened. Reload the page.")
        if not all(1 <= number <= len(question.rubric) for number in form.lines):
            raise InputError("The rubric has no such line. Reload the page.")
        key = answer.submission, question.id
        cells = {"submission": key[0], "question": key[1], "work": answer.work}
        cells |= {"rubric": rubric_cell(question, form.lines), "comment": form.comment}
        cells["points"] = "" if form.points is None else points(form.points)
        with self._own_file() as file:
            file.set_row(cells | self._overruling(self.marks.marks_for(key), form.overrule))
            if (mark := file.marks.get(key)) and mark.points is not None:
                file.set_row(cells | {"points": points(mark.points)})

    def save_decision(self, group: str, form: DecisionForm) -> None:
        most = self.worklist.groups[group].function_points
        if form.cost is not None and form.cost > most:
            raise InputError(f"The function has only {points(most)} points.")
        cells = {"group": group, "name": form.name}
        cells["cost"] = "" if form.cost is None else points(form.cost)
        with self._own_file() as file:
            file.set_row(cells | self._overruling(self.marks.decisions_for(group), form.overrule))

    def _overruling(self, entries: Sequence[Mark | Decision], overrule: bool) -> dict[str, str]:
        others = {entry.marker: entry.points for entry in entries if entry.marker != self.name}
        return {"overrules": overrules_cell(others)} if overrule else {}

    @contextmanager
    def _own_file(self) -> Iterator[MarkerFile]:
        """As it is on disk now, since the same marker may have a second page open."""
        with FileLock(self.folder.path / ".nmtkit-marks.lock"):
            self.marks.refresh()
            file = self.marks.file_of(self.name)
            try:
                yield file
            except InputError as error:  # The row is not in the file, so it has no line to name.
                raise InputError(
                    str(error).removeprefix(str(file.path)).partition(": ")[2]
                ) from None
            file.save()
