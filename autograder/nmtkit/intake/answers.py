"""The written answers in a notebook, or in Colab's export of one.

An answer is everything between its question and the next question, or the heading "Hand it in".
It is stored as one Markdown text, with its code, outputs and pictures inside it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nmtcourse.checking.extraction.documents import Cell, Document
from nmtkit.course.questions import Question
from nmtkit.intake.cell_contents import PICTURE, SavedCells, fenced

LONGEST_ANSWER = 50_000  # Characters, without the pictures.
MOST_PICTURE_CHARACTERS = 4_000_000  # In one answer: about 3 MB of pictures.

_MARKER = r"<!--\s*question:\s*(?P<id>\S+?)\s*-->"
_END = r"<!--\s*END QUESTION|^#+ Hand it in[ \t]*$"
_LABEL = r"\*\*Question {number}\b[^*\n]{{0,40}}\*\*"
_ANY_LABEL = _LABEL.format(number=r"\d+")
_PLACEHOLDER = re.compile(r"[_*]?Type your answer here, replacing this text\.[_*]?")
_FENCE = re.compile(r"^(`{3,})[^`\n]*$", re.MULTILINE)


class _Piece(NamedTuple):
    """A cell, or the part of a cell that belongs to one answer."""

    position: int
    kind: str
    text: str


def read_answers(
    document: Document, questions: list[Question], content: bytes = b""
) -> dict[str, str]:
    """By question id, for the questions that are answered. `content` is the document's file."""
    cells = list(document.cells if document.is_notebook else _exported_cells(document.code))
    saved = SavedCells(content if document.is_notebook else b"")
    parts: dict[str, list[str]] = {question.id: [] for question in questions}
    for question_id, piece in _pieces(cells, questions):
        if question_id in parts and (text := _as_markdown(piece, saved)):
            parts[question_id].append(text)
    return {name: _within_limits("\n\n".join(texts)) for name, texts in parts.items() if texts}


def _exported_cells(script: str) -> Iterator[Cell]:
    """Colab writes each run of text cells as one string between the code cells."""
    for position, text in enumerate(script.split('"""')):
        yield Cell("markdown" if position % 2 else "code", text)


def _pieces(cells: list[Cell], questions: list[Question]) -> Iterator[tuple[str, _Piece]]:
    """All the text of the cells, each piece with the id of the question above it, or with ""."""
    prompts = {question.id: question.prompt for question in questions}
    unmarked = _unmarked_starts("\n".join(cell.text for cell in cells), questions)
    named = (f"(?P<{group}>{pattern})" for group, (_, pattern) in unmarked.items())
    boundary = re.compile("|".join([_MARKER, _END, *named]), re.MULTILINE)
    current = ""
    for position, cell in enumerate(cells):
        found = list(boundary.finditer(cell.text))
        ends = [*(match.start() for match in found), len(cell.text)]
        yield current, _Piece(position, cell.kind, cell.text[: ends[0]])
        for match, end in zip(found, ends[1:], strict=True):
            text = cell.text[match.end() : end]
            if current := match["id"] or "":
                text = _without_prompt(text, prompts.get(current, ""))
            elif match.lastgroup:
                current = unmarked[match.lastgroup][0]
            yield current, _Piece(position, cell.kind, text)


def _unmarked_starts(text: str, questions: list[Question]) -> dict[str, tuple[str, str]]:
    """A question whose hidden marker was deleted is found by its prompt, or else by its number.

    Gives each one's id and pattern, under a name for a regular expression's group.
    """
    marked = set(re.findall(_MARKER, text))
    starts = {}
    for number, question in enumerate(questions, start=1):
        if question.id not in marked:
            pattern = _asked(question.prompt)
            if not question.prompt.strip() or not re.search(pattern, text):
                pattern = "^" + _LABEL.format(number=number)
            starts[f"question{number}"] = question.id, pattern
    return starts


def _asked(prompt: str) -> str:
    """A pattern for the question as the notebook has it, however its lines are wrapped."""
    return rf"(?:{_ANY_LABEL}\s*)?" + r"\s+".join(map(re.escape, prompt.split()))


def _without_prompt(text: str, prompt: str) -> str:
    """What the student typed into the question's own cell."""
    rest, found = re.subn(_asked(prompt), "", text, count=1)
    if found:
        return rest
    words = iter(text.split())
    if all(word in words for word in prompt.split()):  # They answered between its sentences.
        return text
    # The notebook has an earlier wording of the question.
    return re.sub(rf"\A\s*{_ANY_LABEL}.*?(\n\s*\n|\Z)", "", text, flags=re.DOTALL)


def _as_markdown(piece: _Piece, saved: SavedCells) -> str:
    text = _PLACEHOLDER.sub("", piece.text).strip("\n").rstrip()
    if not text:
        return ""
    if piece.kind == "code":
        return "\n\n".join([fenced(text, "python"), *saved.outputs(piece.position)])
    return saved.with_attachments(piece.position, _with_fence_closed(text))


def _with_fence_closed(text: str) -> str:
    """A block of code that is left open ends with its cell, as it does in Jupyter."""
    opening = ""
    for fence in _FENCE.finditer(text):
        if not opening:
            opening = fence[1]
        elif fence[0].rstrip() == fence[1] and len(fence[1]) >= len(opening):
            opening = ""
    return f"{text}\n{opening}" if opening else text


def _within_limits(answer: str) -> str:
    """Whatever is left out, the answer says so."""
    kept, text_room, picture_room = [], LONGEST_ANSWER, MOST_PICTURE_CHARACTERS
    for index, part in enumerate(PICTURE.split(answer)):
        if index % 2:
            fits = len(part) <= picture_room
            kept.append(part if fits else "too-large-to-keep")
            picture_room -= len(part) * fits
        elif len(part) > text_room:
            notice = f"[Cut off here, after {LONGEST_ANSWER:,} characters. See the notebook.]"
            return _with_fence_closed("".join([*kept, part[:text_room]])) + f"\n\n{notice}"
        else:
            kept.append(part)
            text_room -= len(part)
    return "".join(kept)
