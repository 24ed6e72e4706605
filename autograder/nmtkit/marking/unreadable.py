"""Work that Python cannot read. Nothing of it runs, so only a person can say what it is worth."""

import re
from typing import NamedTuple

from nmtcourse.checking.extraction.statements import read_cell
from nmtkit.marking.handin import Handin
from nmtkit.results.result import Place

_SYNTAX_ERROR = re.compile(r"(?:a syntax error|syntax that is too new .*?) in .*\n(.*)")
_PROSE = re.compile(r"""\"{3}.*?\"{3}|'{3}.*?'{3}|#[^\n]*""", re.S)
# Decorators, then the parameters: on one line, or on a line each down to the closing bracket.
_HEADER = re.compile(r"\s*(?:@.*\n)*(?:.*\(\s*\n(?:.*\n)*?\s*\).*|.*?\):|.*)")
_NO_WORK = re.compile(r"\bpass\b|\braise\b.*|\breturn(?: None)?\b|\b(?:def|class) .*")


class Unreadable(NamedTuple):
    explanation: str
    places: tuple[Place, ...]
    code: str  # All that may belong to the function.


def unreadable_work(handin: Handin, function: str) -> Unreadable | None:
    """If a function is started, and has no definition because of a syntax error."""
    why = handin.program.missing.get(function, "")
    found = _SYNTAX_ERROR.search(why)
    if not found:
        return None
    places = handin.cited(found[0])
    text = _broken_text(handin, places[0]) if places else ""
    is_elsewhere = "Jupyter runs none" in why  # The function is sound, and shares its cell.
    if text and not is_elsewhere and not _has_work(text):
        return None
    is_plain = text and why.startswith(f"`{function}` has a syntax error")
    code = handin.codes[places[0].cell or 1].lines if places else []
    return Unreadable(found[1] if is_plain else why, places, "\n".join(code))


def _broken_text(handin: Handin, place: Place) -> str:
    code = handin.codes[place.cell or 1]
    errors = (statement.error for statement in read_cell("\n".join(code.lines)).statements)
    own = (one for one in errors if one and handin.place_in(code.cell, one.line) == place)
    return next((one.text for one in own), "")


def _has_work(statement: str) -> bool:
    """Whether its body has a name or a keyword that a blank function has not."""
    body = _HEADER.sub("", _PROSE.sub("", statement), count=1)
    return bool(re.search(r"[^\W\d]", _NO_WORK.sub("", body)))
