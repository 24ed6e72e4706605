"""What the marks make of a written answer. A mark remembers its answer and its rubric."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from nmtkit.course.questions import Question
from nmtkit.course.rubric import line_points
from nmtkit.ledger.agreement import Agreement, agreement
from nmtkit.ledger.holds import Cause, Hold, acceptance
from nmtkit.ledger.marker_files import MarkerFile, MarkRow, work_fingerprint
from nmtkit.ledger.memory import Marked, Memory, Rubric, fingerprint
from nmtkit.results.text import points as points_text

NO_ANSWER = work_fingerprint("")
_ALIKE = 0.6  # From this share of common text on, a line was only reworded.


class AnswerMark(Struct, frozen=True):
    """One marker's mark, under today's rubric."""

    marker: str
    points: float | None  # None for a comment that has no points yet.
    lines: dict[int, str]
    comment: str = ""
    overrules: Mapping[str, float | None] = {}
    change: Literal["answer", "rubric", ""] = ""  # What is different since it was given.
    carry_over: str = ""  # If it can follow the new rubric: what the staff accept to let it.

    @property
    def value(self) -> object:
        return self.points


class Answer(Struct, frozen=True):
    """Where one answer stands."""

    question: Question
    marks: Agreement[AnswerMark]  # Those that count or, if none does, those that once did.
    names: tuple[str, ...]  # The student's submissions, this one first.
    work: str  # Its fingerprint.
    is_lost: bool = False  # Its question's cell is gone, so a blank proves nothing.
    on_gradescope: float | None = None  # The mark that it was given there.

    @property
    def is_blank(self) -> bool:
        return self.work == NO_ANSWER

    @property
    def change(self) -> str:
        changes = {mark.change for mark in self.marks.entries}
        if "answer" in changes:
            return "The answer has changed since it was marked."
        return "The rubric has changed since it was marked." if "rubric" in changes else ""

    @property
    def points(self) -> float | None:
        """None while it needs a person."""
        if not self.marks.entries:
            return 0.0 if self.is_blank and not self.is_lost else None
        return mark.points if (mark := self.marks.agreed) and not self.change else None

    @property
    def given(self) -> dict[int, str]:
        """The lines of one marker, so that they add up."""
        return next((mark.lines for mark in self._counted if mark.lines), {})

    @property
    def comments(self) -> list[str]:
        return list(dict.fromkeys(mark.comment for mark in self._counted if mark.comment))

    @property
    def missed(self) -> list[str]:
        """The lines that were not given. Bare points do not say which those are, unless 0."""
        is_known = self._counted and (self.given or self.points == 0) and not self.is_blank
        if not is_known or self.points == self.question.points:
            return []
        lines = enumerate(self.question.rubric, start=1)
        return [line for n, line in lines if n not in self.given and line_points(line) > 0]

    @property
    def _counted(self) -> list[AnswerMark]:
        return [] if self.points is None else self.marks.entries

    def holds(self) -> Iterator[Hold]:
        name, marks = self.question.id, self.marks.entries
        if self.points is not None:
            return
        if can_follow := [mark for mark in marks if mark.carry_over]:
            yield from (
                Hold(Cause.RUBRIC, f"{name}: {self.change}", m.carry_over) for m in can_follow
            )
        elif self.change:
            yield Hold(Cause.UNMARKED, f"{name}: {self.change} Mark it again.")
        elif marks:
            yield Hold(Cause.CONFLICT, f"{name}: the marks conflict ({self.marks}).")
        elif self.is_blank:
            yield Hold(Cause.UNMARKED, f"{name}: its cell is gone. Look in the notebook.")
        else:
            yield Hold(Cause.UNMARKED, f"{name}: it is not marked yet.")


class Marks(NamedTuple):
    """All the markers' rows of one results folder."""

    files: Collection[MarkerFile]
    memory: Memory

    def of(self, submission: str, question: Question, work: str) -> list[AnswerMark]:
        """Every mark under this name. `work` is the fingerprint of the answer as it is now."""
        rows = (file.marks.get((submission, question.id)) for file in self.files)
        return [self.today(row, question, work) for row in rows if row]

    def again(self, answer: Answer) -> Answer:
        """With these marks. One follows its answer to a new submission, and beats Gradescope's."""
        question, work, elsewhere = answer.question, answer.work, answer.on_gradescope
        own, *others = (
            [mark for mark in self.of(name, question, work) if mark.points is not None]
            for name in answer.names
        )
        there = [AnswerMark("Gradescope", elsewhere, {})] if elsewhere is not None else []
        about_it = [[m for m in marks if m.change != "answer"] for marks in (own, there, *others)]
        marks = next(filter(None, about_it), own)
        current = [mark for mark in marks if not mark.change]
        return replace(answer, marks=agreement(current or marks))

    def today(self, row: MarkRow, question: Question, work: str) -> AnswerMark:
        now, seen = rubric_of(question), self.memory.marks.get(row.key)
        then = self.memory.rubrics[seen.rubric] if seen else now
        old = {n: text or then.lines[n - 1] for n, text in row.lines.items()}
        given = sum_of_lines(old.values(), then.points) if row.points is None else row.points
        said = row.row["comment"], row.overrules
        if (seen.answer if seen else row.row["work"] or work) != work:
            return AnswerMark(row.marker, given, old, *said, change="answer")
        places = [_place_of(text, now.lines) for text in old.values()]
        lines = {n: now.lines[n - 1] for n in sorted(filter(None, places))}
        if len(lines) < len(old):
            return AnswerMark(row.marker, given, lines, *said, change="rubric")
        is_a_sum = bool(old) and given == sum_of_lines(old.values(), then.points)
        new = sum_of_lines(lines.values(), now.points) if is_a_sum else given
        # Points that were typed say nothing about what they would be under another maximum.
        if new and (new > now.points or (then.points != now.points and not is_a_sum)):
            return AnswerMark(row.marker, given, lines, *said, change="rubric")
        if new == given and _asks_the_same(then, now, is_a_sum):
            return AnswerMark(row.marker, new, lines, *said)
        about = fingerprint(row.key, now)
        if acceptance(Cause.RUBRIC.word, about) in self.memory.accepted:
            return AnswerMark(row.marker, new, lines, *said)
        return AnswerMark(row.marker, given, lines, *said, change="rubric", carry_over=about)


def rubric_of(question: Question) -> Rubric:
    return Rubric(question.points, tuple(question.rubric))


def sum_of_lines(lines: Iterable[str], most: float) -> float | None:
    """Never below 0 or above the question's points. None without any line."""
    each = [line_points(line) for line in lines]
    return min(max(0.0, round(sum(each), 2)), most) if each else None


def note_mark(row: MarkRow, question: Question, answer: str, memory: Memory) -> None:
    """Remember what a new row is about: `answer`, unless it says so itself, and today's rubric."""
    rubric = rubric_of(question)
    memory.rubrics[key := fingerprint(rubric)] = rubric
    memory.marks[row.key] = Marked(row.row["work"] or answer, key)


def problem_with(row: MarkRow, question: Question) -> str:
    """Why a new row cannot be meant as it is; empty if it can."""
    count, most = len(question.rubric), question.points
    if any(not text and not 1 <= number <= count for number, text in row.lines.items()):
        return f"`rubric` must hold numbers from 1 to {count}, not {row.row['rubric'][:40]!r}."
    # The page writes each line's text. So such a row may be for a rubric that had more points.
    old_lines = sum(max(0.0, line_points(text)) for text in row.lines.values())
    if row.points is not None and not 0 <= row.points <= max(most, old_lines):
        return f"`points` must be from 0 to {points_text(most)}, not {row.row['points']}."
    return ""


def _asks_the_same(then: Rubric, now: Rubric, is_a_sum: bool) -> bool:
    """A new line might have been earned too. Bare points depend on the points of every line."""
    if then == now:
        return True
    if then.points != now.points or len(then.lines) != len(now.lines):
        return False
    return is_a_sum or sorted(map(line_points, then.lines)) == sorted(map(line_points, now.lines))


@lru_cache(maxsize=4096)
def _place_of(line: str, rubric: tuple[str, ...]) -> int | None:
    """The number that a line has now, though it was moved, reworded or given other points."""
    likeness = [
        (SequenceMatcher(None, _words(line), _words(other)).ratio(), other == line, -number)
        for number, other in enumerate(rubric, start=1)
    ]
    share, _, number = max(likeness, default=(0.0, False, 0))
    return -number if share >= _ALIKE else None


def _words(line: str) -> list[str]:
    return re.sub(r"^\s*[+-]?[\d.]+ points?\b\W*", "", line.casefold()).split()
