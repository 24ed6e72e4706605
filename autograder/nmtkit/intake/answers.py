"""Each written answer as one Markdown text, with its code, outputs and pictures inside it."""

import re

from nmtcourse.checking.answers import Piece, find_answers
from nmtcourse.checking.extraction.documents import Document
from nmtkit.course.questions import Question
from nmtkit.intake.cell_contents import PICTURE, RAW_TEXT, SavedCells, fenced

LONGEST_ANSWER = 50_000  # Characters, without the pictures.
MOST_PICTURE_CHARACTERS = 4_000_000  # In one answer: about 3 MB of pictures.

_FENCE = re.compile(r"^(`{3,})[^`\n]*$", re.MULTILINE)


def read_answers(
    document: Document, questions: list[Question], content: bytes = b""
) -> dict[str, str]:
    """By question id, for the questions that are answered. `content` is the document's file."""
    saved = SavedCells(content if document.is_notebook else b"")
    found = find_answers(document, _prompts(questions)).found
    return {
        name: _within_limits("\n\n".join(_as_markdown(piece, saved) for piece in pieces))
        for name, pieces in found.items()
    }


def lost_questions(document: Document, questions: list[Question]) -> tuple[str, ...]:
    """The ids of the questions whose cell is gone, so that no answer can be found."""
    return tuple(find_answers(document, _prompts(questions)).lost)


def _prompts(questions: list[Question]) -> dict[str, str]:
    return {question.id: question.prompt for question in questions}


def _as_markdown(piece: Piece, saved: SavedCells) -> str:
    if piece.kind == "code":
        return "\n\n".join([fenced(piece.text, "python"), *saved.outputs(piece.position)])
    if piece.kind == "raw":
        return fenced(piece.text, RAW_TEXT)
    return saved.with_attachments(piece.position, _with_fence_closed(piece.text))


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
