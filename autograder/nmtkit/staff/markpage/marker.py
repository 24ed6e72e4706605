"""One person at the marking page: how far the class is marked, and saving what they decide."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course.questions import Question
from nmtkit.ledger.accepting import accept
from nmtkit.ledger.agreement import Agreement
from nmtkit.ledger.holds import Cause
from nmtkit.ledger.marker_files import MARKS_FOLDER, Key, MarkerFile, overrules_cell, rubric_cell
from nmtkit.ledger.memory import MEMORY, fingerprint, stamp_of
from nmtkit.ledger.noticing import note_marks
from nmtkit.ledger.opening import open_ledger
from nmtkit.ledger.places import assignment_of
from nmtkit.ledger.prices import Decision
from nmtkit.ledger.written import Answer, AnswerMark, sum_of_lines
from nmtkit.results.text import points
from nmtkit.staff.markpage.worklist import Item, Share, Worklist

_STALE = "This was changed after the page was opened, perhaps in another tab. Reload the page."


class MarkForm(msgspec.Struct, forbid_unknown_fields=True):
    version: str  # Of what was on the screen.
    lines: list[int] = []
    points: float | None = None  # None: what the lines add up to.
    comment: str = ""
    overrule: bool = False


class DecisionForm(msgspec.Struct, forbid_unknown_fields=True):
    version: str
    name: str = ""
    cost: float | None = None
    overrule: bool = False


class Progress(NamedTuple):
    total: int
    to_do: dict[str, Answer]  # Those that need a person, by code, in the page's order.

    @property
    def done(self) -> int:
        return self.total - len(self.to_do)

    @property
    def conflicts(self) -> list[str]:
        return [c for c, one in self.to_do.items() if one.marks.is_conflict and not one.change]

    @property
    def changed(self) -> list[str]:
        return [code for code, one in self.to_do.items() if one.change]

    @property
    def can_follow_rubric(self) -> list[Answer]:
        return [one for one in self.to_do.values() if any(m.carry_over for m in one.marks.entries)]


class Marker:
    def __init__(self, out: Path, course: Path | None, name: str, share: Share) -> None:
        self.out, self._course, self.name, self.share = out, course, name, share
        self._marks_stamp: object = None
        self._unmarked: dict[str, Answer | None] = {}  # By code; None for one that is marked.
        self._read_all()

    def refresh(self) -> None:
        """Read what has changed on disk. A new mark does not change what there is to mark."""
        with self.facts.folder.lock():
            if self._stamp_of_work() != self._work_stamp:
                self._read_all()
            elif self._stamp_of_marks() != self._marks_stamp:
                decisions = self.facts.prices.decisions
                self.facts.reread_marks()
                self._unmarked.clear()
                self._note_marks()
                if decisions != self.facts.prices.decisions:  # A price can change what counts.
                    self._read_all()

    def status(self, item: Item) -> Answer:
        return self.facts.marks.again(item.answer)

    def marks_for(self, item: Item) -> list[AnswerMark]:
        return self.facts.marks.of(item.hand_in.name, item.answer.question, item.answer.work)

    def decisions_for(self, group: str) -> list[Decision]:
        return [one for one in self.facts.prices.decisions if one.group == group]

    def group_status(self, name: str) -> Agreement[Decision]:
        group = self.worklist.groups[name]
        found = (
            self.facts.prices.of(group.line, h.code, group.function_points) for h in group.hand_ins
        )
        return min(found, key=lambda status: status.agreed is not None)

    def progress(self, question: Question) -> Progress:
        items, known = self.worklist.answers[question.id], self._unmarked
        for code in items.keys() - known.keys():
            answer = self.status(items[code])
            known[code] = answer if answer.points is None else None
        return Progress(len(items), {code: one for code in items if (one := known[code])})

    def mark_version(self, item: Item) -> str:
        """Changes with the answer, the rubric and this marker's own row."""
        answer = item.answer
        return fingerprint(
            answer.work, answer.question, self._own_cells((item.hand_in.name, answer.question.id))
        )

    def decision_version(self, group: str) -> str:
        return fingerprint(
            self.worklist.groups[group].function_points, self._own_cells(("", group))
        )

    def save_mark(self, item: Item, form: MarkForm) -> None:
        question = item.answer.question
        if not all(1 <= number <= len(question.rubric) for number in form.lines):
            raise InputError("The rubric has no such line. Reload the page.")
        given = form.points
        if given is None:
            given = sum_of_lines([question.rubric[n - 1] for n in form.lines], question.points)
        elif not 0 <= given <= question.points:
            raise InputError(f"`points` must be from 0 to {points(question.points)}.")
        key = item.hand_in.name, question.id
        cells = {"submission": key[0], "question": key[1], "work": item.answer.work}
        cells |= {"rubric": rubric_cell(question.rubric, form.lines), "comment": form.comment}
        cells["points"] = "" if given is None else points(given)
        with self.own_file(item) as file:
            now = self.worklist.answers.get(question.id, {}).get(item.code)
            if not now or form.version != self.mark_version(now):
                raise InputError(_STALE)
            file.set_row(cells | self._overruling(self.marks_for(item), given, form.overrule))
            if row := file.marks.get(key):  # Even if it reads as before, it is for today's rubric.
                self.facts.memory.marks.pop(row.key, None)

    def save_decision(self, group: str, form: DecisionForm) -> None:
        most = self.worklist.groups[group].function_points
        if form.cost is not None and form.cost > most:
            raise InputError(f"The function has only {points(most)} points.")
        cells = {"group": group, "name": form.name}
        cells["cost"] = "" if form.cost is None else points(form.cost)
        with self.own_file() as file:
            if group not in self.worklist.groups or form.version != self.decision_version(group):
                raise InputError(_STALE)
            file.set_row(
                cells | self._overruling(self.decisions_for(group), form.cost, form.overrule)
            )
            if decision := file.decisions.get(group):
                self.facts.memory.prices[decision.key] = most
        self._read_all()

    def apply_rubric(self) -> None:
        """Give the marks that were made under an earlier rubric its new points."""
        with open_ledger({self.out: self.facts.assignment}) as ledger:
            accept(Cause.RUBRIC.word, ledger.rows[ledger.term.folders[0]])
        self.refresh()

    @contextmanager
    def own_file(self, only: Item | None = None) -> Iterator[MarkerFile]:
        """As it is on disk now, since the same marker may have a second page open.

        If `only` one answer's row is changed, the others' progress is not worked out again.
        """
        with self.facts.folder.lock():
            self.refresh()
            file = self.facts.marker_files.get(self.name) or MarkerFile(self.path)
            try:
                yield file
            except InputError as error:  # The row is not in the file, so it has no line to name.
                raise InputError(re.sub(r"^.*?, line \d+: ", "", str(error))) from None
            self._marks_stamp = None  # If the writing fails, the file is read again.
            if file.rows:
                file.save()
                self.facts.marker_files[self.name] = file
            self._note_marks()
            self._forget_progress(only)

    def _forget_progress(self, only: Item | None) -> None:
        if only is None:
            self._unmarked.clear()
            return
        for code, item in self.worklist.answers[only.answer.question.id].items():
            if only.hand_in.name in item.answer.names:
                self._unmarked.pop(code, None)

    @property
    def path(self) -> Path:
        return self.out / MARKS_FOLDER / f"{self.name}.csv"

    def _read_all(self) -> None:
        with open_ledger({self.out: assignment_of(self.out, self._course)}) as ledger:
            self.facts = ledger.term.folders[0]
            self.worklist = Worklist(self.facts, ledger.rows[self.facts], self.share)
            self._unmarked.clear()
            self._work_stamp = self._stamp_of_work()
            self._marks_stamp = self._stamp_of_marks()

    def _note_marks(self) -> None:
        for file in self.facts.marker_files.values():
            note_marks(self.facts, file)
        self.facts.save_memory()
        self._marks_stamp = self._stamp_of_marks()

    def _own_cells(self, key: Key) -> list[str]:
        file = self.facts.marker_files.get(self.name)
        row = file.rows.get(key) if file else None
        return [
            row[name] if row else "" for name in ("points", "rubric", "comment", "name", "cost")
        ]

    def _overruling(
        self, entries: Sequence[AnswerMark | Decision], given: float | None, overrule: bool
    ) -> dict[str, str]:
        """An overrule goes with its mark. A mark that agrees stands, so that its comment does."""
        others = {
            entry.marker: entry.points
            for entry in entries
            if entry.marker != self.name and entry.points is not None and given is not None
            if isinstance(entry, Decision) or entry.points != given
        }
        return {"overrules": overrules_cell(others)} if overrule or given is None else {}

    def _stamp_of_work(self) -> object:
        """Of the students' folders it has only the names, since `.nmtkit-saved` speaks for them."""
        assignment = self.facts.assignment
        settings = (
            assignment.course.assignments_dir / "course.toml",
            assignment.lesson_dir / "questions.toml",
        )
        with os.scandir(self.out) as entries:
            own = {
                e.name: e.is_dir() or e.stat().st_mtime_ns
                for e in entries
                if e.name not in (MEMORY, MARKS_FOLDER) and not e.name.endswith((".lock", ".part"))
            }
        return own, [*map(stamp_of, settings)]

    def _stamp_of_marks(self) -> object:
        paths = self.out / MEMORY, *self.out.glob(f"{MARKS_FOLDER}/*")
        return {path: stamp_of(path) for path in paths}
