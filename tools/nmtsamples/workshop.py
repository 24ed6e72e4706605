"""The tools that sample submissions are made with."""

import io
import json
import random
import zipfile
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from nmtkit.authoring.handout.filling import answer_cells, filled_notebook
from nmtkit.authoring.handout.lesson import UNANSWERED
from nmtkit.authoring.handout.notebooks import blank_notebook
from nmtkit.course import Assignment
from nmtkit.course.catalogue import Mistake, read_mistakes
from nmtsamples.expected import Expected

Cell = dict[str, Any]
# One file, as its suffix and its bytes; or a folder's files, by name.
Files = tuple[str, bytes] | dict[str, bytes]
Sample = tuple[Files, Expected]
Kind = Callable[["Workshop"], Sample]


def code(source: str) -> Cell:
    return {
        "cell_type": "code",
        "metadata": {},
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


def zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            writer.writestr(zipfile.ZipInfo(name), content)
    return archive.getvalue()


class Draft:
    """A notebook that is being edited. `answers` holds the cell of each graded function."""

    def __init__(self, text: str, places: Mapping[str, int]) -> None:
        self.notebook: dict[str, Any] = json.loads(text)
        self.cells: list[Cell] = self.notebook["cells"]
        self.answers = {function: self.cells[index] for function, index in places.items()}

    def insert_above(self, function: str, *sources: str) -> None:
        index = self.cells.index(self.answers[function])
        self.cells[index:index] = map(code, sources)

    def answer_questions(self, answer: str) -> None:
        for cell in self.cells:
            if cell["source"].strip() == UNANSWERED:
                cell["source"] = answer

    def saved(self, indent: int | None = None) -> bytes:
        return json.dumps(self.notebook, indent=indent, ensure_ascii=False).encode()

    def file(self) -> Files:
        return ".ipynb", self.saved()


class Workshop:
    def __init__(self, assignment: Assignment, rng: random.Random) -> None:
        self.assignment = assignment
        self.rng = rng
        self.functions = assignment.functions
        self.first, self.last = self.functions[0], self.functions[-1]  # Nothing needs the last.
        self.reference = assignment.reference.read_text(encoding="utf-8")
        self._filled: dict[str, str] = {}

    @cached_property
    def right_solutions(self) -> list[str]:
        others = [path.read_text(encoding="utf-8") for path in self.assignment.alternatives]
        return [self.reference, *others]

    @cached_property
    def mistakes(self) -> list[Mistake]:
        return read_mistakes(self.assignment)

    @cached_property
    def _places(self) -> dict[str, int]:
        blank = blank_notebook(self.assignment)
        return {name: blank.cells.index(cell) for name, cell in answer_cells(blank).items()}

    def draft(self, source: str) -> Draft:
        """The handout's notebook with the module `source` typed in, and unlike any other draft."""
        if source not in self._filled:
            self._filled[source] = json.dumps(filled_notebook(self.assignment, source))
        draft = Draft(self._filled[source], self._places)
        number = self.rng.getrandbits(48)
        draft.answers[self.last]["source"] += f"\n\n\nSAMPLE_NUMBER = {number}"
        if source:
            draft.answer_questions(f"A sample answer, number {number}.")
        return draft

    def right(self) -> Draft:
        return self.draft(self.rng.choice(self.right_solutions))

    def plain(self) -> Draft:
        """The reference, for the kinds that edit the code itself."""
        return self.draft(self.reference)

    def full_marks(self, says: str = "") -> Expected:
        return Expected(full=self.functions, says=says)

    def only_the_last_fails(self, says: str = "") -> Expected:
        return Expected(full=self.functions[:-1], zero=[self.last], says=says)

    def unreadable(self, says: str = "") -> Expected:
        return Expected(status="unreadable", zero=self.functions, says=says)
