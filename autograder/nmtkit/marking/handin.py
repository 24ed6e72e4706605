"""The student's file as they see it, and copies of it with mends made."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from nmtcourse.checking.extraction import Program, extract
from nmtcourse.checking.extraction.documents import Cell, Document
from nmtcourse.checking.extraction.program import Source
from nmtcourse.checking.extraction.project import SideFiles
from nmtcourse.checking.extraction.statements import read_cell
from nmtkit.results.result import CodeCell, Deduction, Fix, Place

_CELL_LABEL = re.compile(r"(?:(.*), )?cell (\d+)")

Located = ast.expr | ast.stmt | ast.arg | ast.keyword


@dataclass(frozen=True)
class Mend:
    """A small change to the student's code. Cells and lines count from 1."""

    cell: int
    line: int  # The one that is at fault.
    words: str  # For the student: what a slip is, or where to look for another mend.
    cells: dict[int, list[str]]  # The new lines of each cell that changes.
    is_a_guess: bool = False  # It adds what the student may never have had in mind.


@dataclass(frozen=True)
class CellCode:
    """One cell as Python, line for line, with the ways to change it. A script is cell 1."""

    cell: int
    lines: list[str]  # As written.
    tree: ast.Module  # Without the statements that have a syntax error.

    def text(self, node: Located) -> str:
        rows = [line.encode() for line in self.lines[node.lineno - 1 : node.end_lineno]]
        rows[-1] = rows[-1][: node.end_col_offset]
        rows[0] = rows[0][node.col_offset :]
        return b"\n".join(rows).decode(errors="replace")

    def indent(self, node: Located) -> str:
        return indent_of(self.lines[node.lineno - 1])

    def replacing(self, *changes: tuple[Located, str]) -> list[str]:
        """The lines, with each node's text replaced."""
        lines = list(self.lines)
        for node, text in sorted(changes, key=lambda one: (-one[0].lineno, -one[0].col_offset)):
            last = node.end_lineno or node.lineno
            before = lines[node.lineno - 1].encode()[: node.col_offset].decode(errors="replace")
            after = lines[last - 1].encode()[node.end_col_offset :].decode(errors="replace")
            lines[node.lineno - 1 : last] = (before + text + after).split("\n")
        return lines

    def splicing(self, first: int, last: int, new: Sequence[str]) -> list[str]:
        """The lines, with `new` in place of these. If `last` is before `first`, none goes."""
        return [*self.lines[: first - 1], *new, *self.lines[last:]]

    def mend(self, line: int, words: str, lines: list[str]) -> Mend:
        return Mend(self.cell, line, words, {self.cell: lines})


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


@dataclass(frozen=True)
class Handin:
    """The file that is graded, the files beside it, and the program that they give."""

    document: Document
    beside: SideFiles
    program: Program
    unmended: "Handin | None" = None
    # For each mended cell, the number that each of its lines has in the student's own cell.
    numbers: dict[int, list[int]] = field(default_factory=dict)

    @cached_property
    def codes(self) -> dict[int, CellCode]:
        cells = enumerate(self.document.cells, start=1)
        return {number: _code(number, cell.text) for number, cell in cells if cell.kind == "code"}

    def parts_of(self, function: str) -> Iterator[tuple[CellCode, ast.stmt]]:
        """The top-level statements that it needs, other than through another graded function."""
        for block in (block for blocks in self.program.modules.values() for block in blocks):
            if function in block.part_of and (found := self.locate(block.filename, block.lines[1])):
                code, last = found
                yield from ((code, node) for node in code.tree.body if node.end_lineno == last)

    def locate(self, filename: str, line: int) -> tuple[CellCode, int] | None:
        """Where a frame's line is in this document. None if it is in another file."""
        source = self.program.sources.get(filename)
        place = source and self._as_numbered(source, line)
        return (self.codes[place.cell or 1], place.line) if place and not place.file else None

    def mended(self, mend: Mend) -> "Handin":
        """Raises InputError if the mended file is past a limit."""
        cells, numbers = list(self.document.cells), dict(self.numbers)
        for number, lines in mend.cells.items():
            cells[number - 1] = Cell("code", "\n".join(lines))
            origins = _origins(self.codes[number].lines, lines)
            numbers[number] = [self.place_in(number, line).line for line in origins]
        document = replace(self.document, cells=tuple(cells))
        program = extract(document, self.program.graded, self.beside)
        return Handin(document, self.beside, program, self.unmended or self, numbers)

    def fix(self, mend: Mend) -> Fix:
        """The change that is nearest to the line at fault."""
        old, new = self.codes[mend.cell].lines, mend.cells[mend.cell]
        changes = [one for one in _changes(old, new) if one[0] != "equal"]
        _, start, end, first, last = min(changes, key=lambda one: abs(one[1] + 1 - mend.line))
        return Fix("\n".join(old[start:end]), "\n".join(new[first:last]))

    def place_in(self, cell: int, line: int) -> Place:
        """A line of this document, as the student's own file numbers it."""
        numbers = self.numbers.get(cell)
        line = numbers[min(line, len(numbers)) - 1] if numbers else line
        return Place(cell if self.document.is_notebook else None, line)

    def place(self, filename: str, line: int) -> Place | None:
        """The same for a frame's line. None unless it is a line of the student's code."""
        source = self.program.sources.get(filename)
        if not source or not 0 < line <= source.text.count("\n") + 1:
            return None
        place = self._as_numbered(source, line)
        return place if place.file else self.place_in(place.cell or 1, place.line)

    def quote(self, filename: str, line: int) -> str | None:
        """`cell 7, line 3: return x[0]`, with the student's own number and text."""
        place = self.place(filename, line)
        if not place or place.file or not self.unmended:
            return self.program.describe(filename, line) if place else None
        text = self.unmended.document.cells[(place.cell or 1) - 1].text
        return Source(self.program.sources[filename].label, text, "").quote(place.line)

    def cited(self, sentence: str) -> tuple[Place, ...]:
        """The first line of this document that a sentence of the extraction's names."""
        where = r"cell (\d+)" if self.document.is_notebook else f"(){re.escape(self.document.name)}"
        found = re.search(rf"(?<!, ){where}, line (\d{{1,9}})", sentence)
        cell, line = (int(found[1] or 1), int(found[2])) if found else (0, 0)
        is_there = cell in self.codes and 0 < line <= len(self.codes[cell].lines)
        return (self.place_in(cell, line),) if is_there else ()

    def cells(self, deductions: Iterable[Deduction]) -> tuple[CodeCell, ...]:
        """Those that hold a graded function, a statement that one needs, or a deduction's place."""
        starts = [(self._as_numbered(one, 1), one) for one in self.program.sources.values()]
        places = [start for start, _ in starts] + [p for one in deductions for p in one.places]
        wanted = {place.cell for place in places if not place.file}
        defines = re.compile(rf"\b(def|class)\s+({'|'.join(self.program.graded)})\b")
        own = [
            CodeCell(number if self.document.is_notebook else None, cell.text)
            for number, cell in enumerate((self.unmended or self).document.cells, start=1)
            if cell.kind == "code"
            and (number in wanted or defines.search(cell.text) or not self.document.is_notebook)
        ]
        others = [
            CodeCell(start.cell, "\n" * source.offset + source.text, start.file)
            for start, source in starts
            if start.file
        ]
        return (*own, *others)

    def _as_numbered(self, source: Source, line: int) -> Place:
        if source.label == self.document.name:
            return Place(None, line + source.offset)
        if found := _CELL_LABEL.fullmatch(source.label):
            return Place(int(found[2]), line, found[1] or "")
        return Place(None, line + source.offset, source.label)


@lru_cache(maxsize=256)  # Most cells are the same for a whole class.
def _code(number: int, text: str) -> CellCode:
    cell = read_cell(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The compiler's, about the student's escapes and so on.
        return CellCode(number, cell.text.split("\n"), ast.parse(cell.python))


def _changes(old: list[str], new: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(a=old, b=new, autojunk=len(old) > 1000).get_opcodes()


def _origins(old: list[str], new: list[str]) -> list[int]:
    """For each new line, the number of the old one that it is, replaces or follows."""
    return [
        max(min(start + 1 + step, end), 1)
        for _, start, end, first, last in _changes(old, new)
        for step in range(last - first)
    ]
