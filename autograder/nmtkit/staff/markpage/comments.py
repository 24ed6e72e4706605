"""The comments that a marker can use again. Each of their own keeps its key while it is in use."""

from contextlib import suppress

import msgspec

from nmtkit.course.questions import Question
from nmtkit.files import write_atomically
from nmtkit.staff.markpage.marker import Marker

MOST_COMMENTS = 50
DIGITS = "123456789"

_Keys = dict[str, dict[str, str]]  # By question, the digit of each comment.


def reusable_comments(marker: Marker, question: Question) -> dict[str, str]:
    """Every marker's, a line each, with its digit or with "". Those with a digit come first."""
    files = marker.facts.marker_files
    lines = {
        name: [
            line.strip()
            for (_, asked), mark in file.marks.items()
            for line in mark.row["comment"].splitlines()
            if asked == question.id and line.strip()
        ]
        for name, file in files.items()
    }
    own = list(dict.fromkeys(lines.pop(marker.name, [])))
    digits = _digits(marker, question, own)
    others = (line for theirs in lines.values() for line in theirs)
    ordered = dict.fromkeys([*sorted(digits, key=digits.__getitem__), *own, *others])
    return {line: digits.get(line, "") for line in list(ordered)[:MOST_COMMENTS]}


def _digits(marker: Marker, question: Question, own: list[str]) -> dict[str, str]:
    """They are kept in a file, so that they are the same on another day."""
    path = marker.path.with_name(f".{marker.name}.keys")
    keys: _Keys = {}
    with suppress(FileNotFoundError, msgspec.DecodeError):
        keys = msgspec.json.decode(path.read_bytes(), type=_Keys)
    before = keys.get(question.id, {})
    digits = {line: digit for line, digit in before.items() if line in own}
    free = [digit for digit in DIGITS if digit not in digits.values()]
    digits |= dict(zip([line for line in own if line not in digits], free, strict=False))
    if digits != before:
        write_atomically(path, msgspec.json.encode(keys | {question.id: digits}))
    return digits
