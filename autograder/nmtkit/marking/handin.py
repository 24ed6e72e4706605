"""The student's file as they see it: its cells, and the places in them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from nmtcourse.checking.extraction import Program
from nmtcourse.checking.extraction.documents import Document
from nmtcourse.checking.extraction.program import Source
from nmtcourse.checking.extraction.project import SideFiles
from nmtkit.results.result import CodeCell, Deduction, Place

_CELL_LABEL = re.compile(r"(?:(.*), )?cell (\d+)")


@dataclass(frozen=True)
class Handin:
    """The file that is graded, the files beside it, and the program that they give."""

    document: Document
    beside: SideFiles
    program: Program

    def place(self, source: Source, line: int) -> Place:
        if found := _CELL_LABEL.fullmatch(source.label):
            return Place(int(found[2]), line, found[1] or "")
        is_own = source.label == self.document.name
        return Place(None, line + source.offset, "" if is_own else source.label)

    def cells(self, deductions: Iterable[Deduction]) -> tuple[CodeCell, ...]:
        """Those that hold a graded function, a statement that one needs, or a deduction's place."""
        starts = [(self.place(source, 1), source) for source in self.program.sources.values()]
        places = [start for start, _ in starts] + [p for one in deductions for p in one.places]
        wanted = {place.cell for place in places if not place.file}
        defines = re.compile(rf"\b(def|class)\s+({'|'.join(self.program.graded)})\b")
        own = [
            CodeCell(number if self.document.is_notebook else None, cell.text)
            for number, cell in enumerate(self.document.cells, start=1)
            if cell.kind == "code"
            and (number in wanted or defines.search(cell.text) or not self.document.is_notebook)
        ]
        others = [
            CodeCell(start.cell, "\n" * source.offset + source.text, start.file)
            for start, source in starts
            if start.file
        ]
        return (*own, *others)
