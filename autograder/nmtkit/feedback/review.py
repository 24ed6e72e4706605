"""A code review: the student's own cells, with each deduction beside its line."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape

from nmtkit.results.result import CodeCell, Deduction, Place, Result
from nmtkit.results.text import showable


class Remark(NamedTuple):
    number: int  # Of the deduction, from 1. A page links to it by this.
    deduction: Deduction
    is_at_fault: bool = True  # False above the `def` line, when no line of the fault is known.
    is_repeat: bool = False  # At a deduction's second or third place.


class CodeExcerpt(NamedTuple):
    """Some lines of a cell, and the remarks on the last of them."""

    first: int
    lines: list[str]
    remarks: list[Remark]


class Listing(NamedTuple):
    label: str
    functions: list[str]  # The graded ones that it defines.
    passages: list[CodeExcerpt]
    is_numbered: bool

    @property
    def has_remarks(self) -> bool:
        return any(passage.remarks for passage in self.passages)


class Review(NamedTuple):
    listings: list[Listing]
    elsewhere: list[Remark]  # On functions that are in no cell.


def review(result: Result, deductions: Sequence[Deduction]) -> Review:
    """Each deduction is in it exactly once, repeats aside.

    A record from before cells were kept has only the graded statements. Their lines are not those
    of the notebook, so they get no numbers.
    """
    cells = result.cells or (CodeCell(None, result.code),) * bool(result.code)
    functions = dict.fromkeys(check.function for check in result.checks)
    definitions = {name: _above_definition(name, cells) for name in functions}
    remarks: dict[Place | None, list[Remark]] = {}
    for number, deduction in enumerate(deductions, start=1):
        places = [place for place in deduction.places if line_at(place, result.cells) is not None]
        for index, place in enumerate(dict.fromkeys(places)):
            remarks.setdefault(place, []).append(Remark(number, deduction, is_repeat=index > 0))
        if not places:
            remark = Remark(number, deduction, is_at_fault=False)
            remarks.setdefault(definitions.get(deduction.function), []).append(remark)
    listings = [
        Listing(
            _label(cell) if result.cells else "The statements that were graded",
            [name for name, place in definitions.items() if place and _is_in(place, cell)],
            list(_passages(cell, remarks)),
            is_numbered=bool(result.cells),
        )
        for cell in cells
    ]
    return Review(listings, remarks.get(None, []))


def code_lines(lines: Sequence[str], marked: Sequence[int] = ()) -> Markup:
    """The inside of a `pre.listing`. `marked` counts these lines from 1."""
    escaped = str(escape(showable("\n".join(lines), 1_000_000))).split("\n")
    opening = dict.fromkeys(marked, '<span class="marked">')
    return Markup(
        "".join(f"{opening.get(at, '<span>')}{line}\n</span>" for at, line in enumerate(escaped, 1))
    )


def _passages(cell: CodeCell, remarks: dict[Place | None, list[Remark]]) -> Iterator[CodeExcerpt]:
    lines, first = cell.text.split("\n"), 1
    for place in sorted(filter(None, remarks), key=lambda place: place.line):
        if _is_in(place, cell):
            yield CodeExcerpt(first, lines[first - 1 : place.line], remarks[place])
            first = place.line + 1
    if rest := "\n".join(lines[first - 1 :]).rstrip():
        yield CodeExcerpt(first, rest.split("\n"), [])


@lru_cache(maxsize=32)  # A student has two pages.
def _above_definition(name: str, cells: tuple[CodeCell, ...]) -> Place | None:
    """Of the last one; it may be line 0. Found as text, since the cell may not be valid Python."""
    word = re.escape(name)
    pattern = re.compile(rf"\n(?:[ \t]*(?:def|class)[ \t]+{word}\b|{word} *=)")
    found = [
        Place(cell.cell, cell.text.count("\n", 0, match.start()), cell.file)
        for cell in cells
        for match in pattern.finditer(f"\n{cell.text}")
    ]
    return found[-1] if found else None


def _is_in(place: Place, cell: CodeCell) -> bool:
    return (place.file, place.cell) == (cell.file, cell.cell)


def _label(cell: CodeCell) -> str:
    return cell.file or ("The file that was graded" if cell.cell is None else f"Cell {cell.cell}")


def line_at(place: Place, cells: Sequence[CodeCell]) -> str | None:
    """None if the record does not hold it."""
    lines = next((cell.text.split("\n") for cell in cells if _is_in(place, cell)), [])
    return lines[place.line - 1] if 0 < place.line <= len(lines) else None


def place_name(place: Place) -> str:
    """Such as "cell 7, line 3"."""
    parts = [place.file, f"cell {place.cell}" * (place.cell is not None), f"line {place.line}"]
    return ", ".join(filter(None, parts))
