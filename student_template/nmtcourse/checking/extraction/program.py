"""What is sent to the process that runs a student's code: plain data, complete by itself."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple, TypeVar

from msgspec import Struct, structs

MAIN = "__main__"
QUOTED_CHARACTERS = 120

Tried = TypeVar("Tried")


class Source(Struct, frozen=True):
    """One cell. Each line has the same number in `text` and in `python`."""

    label: str  # "cell 7", or a file's name.
    text: str  # As the student wrote it.
    python: str  # With magics translated, and with what is broken left blank.
    offset: int = 0  # How many of its file's lines come before it.

    def place(self, line: int) -> str:
        return f"{self.label}, line {line + self.offset}"

    def quote(self, line: int) -> str:
        """The place and the text of a line: `cell 7, line 3: return x[0]`."""
        code = "".join(self.text.split("\n", line)[line - 1 : line]).strip()
        if len(code) > QUOTED_CHARACTERS:
            code = code[:QUOTED_CHARACTERS] + "..."
        return f"{self.place(line)}: {code}" if code else self.place(line)


class Step(Struct, frozen=True, omit_defaults=True):
    """A statement to run, or one name of an import."""

    line: int
    column: int
    needed_by: list[str]  # This and the next two hold graded names.
    defines: list[str] = []
    changes: list[str] = []


class Block(Struct, frozen=True):
    """A top-level statement. Its steps are itself, and what is needed of the statements in it."""

    filename: str
    lines: tuple[int, int]  # The first and the last.
    steps: list[Step]
    part_of: list[str]  # The graded names that need it other than through another graded name.


Modules = dict[str, list[Block]]  # MAIN and the student's own modules, each in the order to run.


class Program(Struct, frozen=True):
    """The statements that the graded functions need, and what was learnt in finding them."""

    graded: list[str]
    sources: dict[str, Source] = {}  # By the file name that their frames carry.
    modules: Modules = {}
    packages: list[str] = []  # The modules that hold other modules.
    missing: dict[str, str] = {}  # Why a graded name has no definition to grade.
    stubs: list[str] = []  # Graded names whose definition is still the blank one.
    uses: dict[str, list[str]] = {}  # The other graded names that each one reaches.
    notices: dict[str, list[str]] = {}  # What to tell the student, even at full marks.
    remarks: dict[str, list[str]] = {}  # What to tell the student if that function loses points.
    flags: list[str] = []  # What to tell the staff.
    side_files: list[str] = []  # The other files that were drawn on.
    earlier: dict[str, list[tuple[Modules, str]]] = {}  # What `readings` is made from.

    def readings(self, name: str) -> list["Reading"]:
        """The other ways in which `name` stood since its definition, the latest first."""
        return [
            Reading(structs.replace(self, modules=modules, earlier={}), note)
            for modules, note in self.earlier.get(name, [])
        ]

    def best_reading(
        self,
        name: str,
        last: Tried,
        run: Callable[["Reading"], Tried],
        loss: Callable[[Tried], float],
    ) -> Tried:
        """The latest of those that lose least. `last` is `name` as Run All leaves it."""
        best = last
        for reading in self.readings(name):
            if not loss(best):
                break
            best = min(best, run(reading), key=loss)
        return best

    def is_students(self, filename: str) -> bool:
        return filename in self.sources

    def describe(self, filename: str, lineno: int) -> str | None:
        """The place and text of a frame of the student's code; None for anyone else's."""
        source = self.sources.get(filename)
        return source.quote(max(lineno, 1)) if source else None

    def code(self) -> str:
        """All the graded statements, under comments that name their cells."""
        return self._text([block for blocks in self.modules.values() for block in blocks])

    def code_of(self, name: str) -> str:
        """What `name` needs, apart from the other graded functions and what only they need."""
        blocks = (block for blocks in self.modules.values() for block in blocks)
        return self._text([block for block in blocks if name in block.part_of])

    def _text(self, blocks: list[Block]) -> str:
        parts = []
        for filename, group in groupby(blocks, lambda block: block.filename):
            source = self.sources[filename]
            lines, text, previous = source.text.split("\n"), f"# {source.label}", 0
            for first, last in dict.fromkeys(block.lines for block in group):
                gap = "\n\n" if previous and first > previous + 1 else "\n"
                text, previous = text + gap + "\n".join(lines[first - 1 : last]), last
            parts.append(text + "\n")
        return "\n".join(parts)


class Reading(NamedTuple):
    """A program for one graded function, as the notebook stood before a later change."""

    program: Program
    note: str  # For the student and the staff, if this reading earns more. It names the cell.
