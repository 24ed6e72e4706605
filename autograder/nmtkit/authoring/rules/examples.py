"""Check that a worked example in a lesson shows what the solutions really give."""

import math
import re
import traceback
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from nmtcourse import tokens

# Commas, quotes and other marks count for nothing, and round brackets count as square ones.
_PIECE = re.compile(r"-?(?:\d+(?:\.\d+)?|inf)(?!\w)|[\w▁]+|[\[\]]")
_SPELLING = str.maketrans("()\N{MINUS SIGN}", "[]-")
_IDS = {name: getattr(tokens, name) for name in ("PAD", "UNK", "SOS", "EOS")}
_IMPORTS = "import math, torch, nmtcourse.toys as toys; from nmtcourse import *"

Piece = str | float


class WorkedExample(msgspec.Struct, frozen=True):
    place: str
    code: str  # Expressions, with commas between them.
    passage: str  # It must show their values, in that order.


def example_fault(example: WorkedExample, names: Mapping[str, object]) -> str:
    """Empty if the passage is right. `names` are those of the solved notebook."""
    scope = dict(names)
    exec(_IMPORTS, scope)
    try:
        values = list(map(_plain, eval(f"[{example.code}\n]", scope)))
    except Exception as error:
        cause = "".join(traceback.format_exception_only(error)).strip()
        return f"{example.place}: the worked example cannot be computed. {cause}"
    if not values:
        return f"{example.place}: the worked example has no values to check."
    written = _written(example.passage)
    for value in values:
        if (end := _end_of(list(_pieces(value)), written)) is None:
            return (
                f"{example.place}: the worked example above this line does not show {value!r}. "
                f"The solutions give, in this order: {', '.join(map(repr, values))}. "
                "Correct the text, or the line."
            )
        written = written[end:]
    return ""


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return round(value, 6) if isinstance(value, float) else value


def _written(text: str) -> list[str]:
    return _PIECE.findall(text.translate(_SPELLING))


def _pieces(value: object) -> Iterator[Piece]:
    if isinstance(value, list):
        yield from ["[", *(piece for item in value for piece in _pieces(item)), "]"]
    elif isinstance(value, Mapping):
        yield from (piece for pair in value.items() for x in pair for piece in _pieces(_plain(x)))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield value
    else:
        yield from _written(str(value))


def _end_of(pieces: list[Piece], written: list[str]) -> int | None:
    """Where the first run of `written` that shows these pieces ends."""
    ends = range(len(pieces), len(written) + 1)
    return next((n for n in ends if all(map(_shows, written[n - len(pieces) : n], pieces))), None)


def _shows(text: str, piece: Piece) -> bool:
    """A number may be rounded to the decimals that are written, if any are."""
    if isinstance(piece, str):
        return text == piece
    try:
        number = _IDS[text] if text in _IDS else float(text)
    except ValueError:
        return False
    decimals = len(text.partition(".")[2])
    return math.isclose(number, piece, abs_tol=1e-6 + (0.5 * 10**-decimals if decimals else 0))
