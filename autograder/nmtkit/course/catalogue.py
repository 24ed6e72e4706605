"""The catalogue of mistakes: each is a small change to the reference, with a hint and a price."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.course.settings import Severity

# (text that occurs once in the reference, what replaces it)
Edits = tuple[tuple[str, str], ...]


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    function: str
    name: str
    nudge: str
    edits: Edits
    variants: tuple[Edits, ...] = ()
    severity: Severity | None = None
    undo: str = ""
    includes: tuple[str, ...] = ()
    only: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Mistake:
    id: str
    function: str
    name: str
    nudge: str
    severity: Severity | None  # Catalogues from release 0.1 give none.
    edits: tuple[Edits, ...]  # For each way of making the mistake.
    sources: list[str]  # The whole wrong module, for each of those ways.
    undo: str  # An expression of `result` that takes a slip of form out of it.
    includes: tuple[str, ...]  # Mistakes that follow from this one, and are not charged beside it.
    only: tuple[str, ...]  # If given, the only checks of its function that it may fail.

    @property
    def source(self) -> str:
        return self.sources[0]


def read_mistakes(assignment: Assignment) -> list[Mistake]:
    path = assignment.mistakes
    if not path.exists():
        return []
    try:
        entries = msgspec.toml.decode(path.read_text("utf-8-sig"), type=dict[str, _Entry])
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from error
    reference = assignment.reference.read_text("utf-8-sig")
    mistakes = []
    for id, entry in entries.items():
        try:
            _require_known_names(entry, assignment.functions, entries)
            mistakes.append(_mistake(id, entry, reference))
        except InputError as error:
            raise InputError(f"{path}: [{id}] {error}") from None
    return mistakes


def combined(reference: str, mistakes: Sequence[Edits]) -> str | None:
    """The reference with all of these mistakes; None if they change the same text."""
    for order in permutations(mistakes):
        try:
            source = _edited(reference, tuple(edit for edits in order for edit in edits))
            compile(source, "<mistakes>", "exec")
        except (InputError, SyntaxError):
            continue
        return source
    return None


def _require_known_names(entry: _Entry, functions: list[str], entries: dict[str, _Entry]) -> None:
    if entry.function not in functions:
        raise InputError(f"is about {entry.function}, which is not a graded function.")
    for other in entry.includes:
        if other not in entries:
            raise InputError(f"includes {other}, which is not in the catalogue.")


def _mistake(id: str, entry: _Entry, reference: str) -> Mistake:
    ways = (entry.edits, *entry.variants)
    sources = [_edited(reference, edits) for edits in ways]
    return Mistake(
        id=id,
        function=entry.function,
        name=entry.name,
        nudge=entry.nudge,
        severity=entry.severity,
        edits=ways,
        sources=sources,
        undo=entry.undo,
        includes=entry.includes,
        only=entry.only,
    )


def _edited(source: str, edits: Edits) -> str:
    for old, new in edits:
        if (count := source.count(old)) != 1:
            raise InputError(f"edits {old!r}, which the reference has {count} times.")
        source = source.replace(old, new)
    return source
