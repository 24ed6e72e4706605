"""Find the written answers in a notebook, or in Colab's export of one.

An answer is everything between its question and the next question, or the heading "Hand it in".
"""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from nmtcourse.checking.extraction.documents import Cell, Document

Prompts = Mapping[str, str]  # By question id, in the notebook's order.

_MARKER = r"<!--\s*question:\s*(?P<id>\S+?)\s*-->"
_END = r"<!--\s*END QUESTION|#(?<!.#)#* Hand it in[ \t]*$"  # `^` would slow the search.
_LABEL = r"\*\*Question\s{number}\b[^*\n]{{0,40}}\*\*"
_ANY_LABEL = _LABEL.format(number=r"\d+")
_PLACEHOLDER = re.compile(r"[_*]?Type your answer here, replacing this text\.[_*]?")
_NUMBERED = re.compile(r"cell-(\d{1,5})")  # The ids of a handout's cells.


class Piece(NamedTuple):
    """A cell, or the part of a cell that belongs to one answer."""

    position: int
    kind: str
    text: str


class Answers(NamedTuple):
    found: dict[str, list[Piece]]  # By question id, for the questions that are answered.
    lost: list[str]  # The questions whose cell is gone, so that nobody can tell their answer.


def find_answers(document: Document, prompts: Prompts) -> Answers:
    cells = list(document.cells if document.is_notebook else _exported_cells(document.code))
    below: dict[str, list[Piece]] = {}
    for question, piece in _pieces(cells, prompts):
        below.setdefault(question, []).append(piece)
    found = {name: own for name in prompts if (own := _written(below.get(name, [])))}
    is_plain_script = not document.is_notebook and below.keys().isdisjoint(prompts)
    return Answers(found, [] if is_plain_script else _lost(list(prompts), below))


def _written(pieces: list[Piece]) -> list[Piece]:
    texts = (_PLACEHOLDER.sub("", piece.text).strip("\n").rstrip() for piece in pieces)
    return [piece._replace(text=text) for piece, text in zip(pieces, texts, strict=True) if text]


def _exported_cells(script: str) -> Iterator[Cell]:
    """Colab writes each run of text cells as one string between the code cells."""
    for position, text in enumerate(script.split('"""')):
        yield Cell("markdown" if position % 2 else "code", text)


def _pieces(cells: list[Cell], prompts: Prompts) -> Iterator[tuple[str, Piece]]:
    """The text of the cells, each piece with the id of the question above it, or with ""."""
    text = "\n".join(cell.text for cell in cells)
    unmarked = _unmarked_starts(text, prompts)
    named = (f"(?P<{group}>{pattern})" for group, (_, pattern) in unmarked.items())
    boundary = re.compile("|".join([_MARKER, _END, *named]), re.MULTILINE)
    gone = [name for name, pattern in unmarked.values() if not re.search(pattern, text, re.M)]
    orphans = _answer_cells(cells, list(prompts), gone)
    current: str | None = ""  # None after "Hand it in".
    for position, cell in enumerate(cells):
        current = orphans.get(cell.id, current)
        found = list(boundary.finditer(cell.text))
        ends = [*(match.start() for match in found), len(cell.text)]
        if current is not None:
            yield current, Piece(position, cell.kind, cell.text[: ends[0]])
        for match, end in zip(found, ends[1:], strict=True):
            own = cell.text[match.end() : end]
            if current := match["id"]:
                yield current, Piece(position, cell.kind, _without(prompts.get(current, ""), own))
            elif match.lastgroup:
                current = unmarked[match.lastgroup][0]
                yield current, Piece(position, cell.kind, own)


def _unmarked_starts(text: str, prompts: Prompts) -> dict[str, tuple[str, str]]:
    """A question whose hidden marker was deleted is found by its prompt, or else by its number.

    Gives each one's id and pattern, under a name for a regular expression's group.
    """
    marked = set(re.findall(_MARKER, text))
    starts = {}
    for number, (name, prompt) in enumerate(prompts.items(), start=1):
        if name not in marked:
            pattern = _asked(prompt)
            if not prompt.strip() or not re.search(pattern, text):
                pattern = "^" + _LABEL.format(number=number)
            starts[f"question{number}"] = name, pattern
    return starts


def _answer_cells(cells: list[Cell], questions: list[str], gone: list[str]) -> dict[str, str]:
    """The ids that the handout gave to the answer cells of the `gone` questions.

    It numbers its cells, and has two for each question. Any question that is left, or the heading
    after the last one, so tells the numbers of the others.
    """
    firsts = set()
    for cell in cells if gone else []:
        numbered, marker = _NUMBERED.fullmatch(cell.id), re.match(_MARKER, cell.text)
        if numbered and marker and marker["id"] in questions:
            firsts.add(int(numbered[1]) - 2 * questions.index(marker["id"]))
        elif numbered and re.match(_END, cell.text, re.MULTILINE):
            firsts.add(int(numbered[1]) - 2 * len(questions))
    if len(firsts) != 1:  # The notebook was handed out with other questions, or has no such ids.
        return {}
    return {f"cell-{min(firsts) + 2 * questions.index(name) + 1}": name for name in gone}


def _lost(questions: list[str], below: dict[str, list[Piece]]) -> list[str]:
    """Those that were not found, unless only untouched answer cells stand in their place."""
    after: dict[str, list[str]] = {}
    above = ""
    for name in questions:
        if name in below:
            above = name
        else:
            after.setdefault(above, []).append(name)
    lost = []
    for above, names in after.items():
        texts = filter(None, (piece.text.strip() for piece in reversed(below.get(above, []))))
        lost += names * (len([*takewhile(_PLACEHOLDER.fullmatch, texts)]) < len(names))
    return lost


def _asked(prompt: str) -> str:
    """A pattern for the question as the notebook has it, however its lines are wrapped."""
    return rf"(?:{_ANY_LABEL}\s*)?" + r"\s+".join(map(re.escape, prompt.split()))


def _without(prompt: str, text: str) -> str:
    """What the student typed into the question's own cell."""
    rest, found = re.subn(_asked(prompt), "", text, count=1)
    if found:
        return rest
    words = iter(text.split())
    if all(word in words for word in prompt.split()):  # They answered between its sentences.
        return text
    # The notebook has an earlier wording of the question.
    return re.sub(rf"\A\s*{_ANY_LABEL}.*?(\n\s*\n|\Z)", "", text, flags=re.DOTALL)
