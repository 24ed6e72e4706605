"""The catalogue of mistakes: each is a small change to a right solution, with a hint and a price.

An entry edits the first frozen solution that has its texts, or else the reference. So the reference
can be rewritten freely. An entry that fits none of them is set aside, and stops nothing.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import permutations
from pathlib import Path
from typing import Literal

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course import Assignment, migrations
from nmtkit.course.settings import Severity

# (text that occurs once in the solution, what replaces it)
Edits = tuple[tuple[str, str], ...]


class _Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    function: str
    name: str
    nudge: str
    severity: Severity | Literal["estimate"]
    edits: Edits
    variants: tuple[Edits, ...] = ()
    undo: str = ""
    includes: tuple[str, ...] = ()
    only: tuple[str, ...] = ()

    @property
    def ways(self) -> tuple[Edits, ...]:
        return self.edits, *self.variants


@dataclass(frozen=True, eq=False)
class Mistake:
    id: str
    function: str
    name: str
    nudge: str
    severity: Severity | None  # None if it is priced as a fault with no name is.
    edits: tuple[Edits, ...]  # For each way of making the mistake.
    sources: list[str]  # The whole wrong module, for each of those ways.
    undo: str  # An expression of `result` that takes a slip of form out of it.
    includes: tuple[str, ...]  # Mistakes that follow from this one, and are not charged beside it.
    only: tuple[str, ...]  # If given, the only checks of its function that it may fail.
    solution: str = ""  # The right module that the edits apply to.

    @property
    def source(self) -> str:
        return self.sources[0]


@dataclass
class Catalogue:
    ids: list[str]  # Of every entry, whether it fits or not.
    mistakes: list[Mistake] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)  # Why an entry, or a part of it, is.


def read_solution(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from error


def solutions_to_edit(assignment: Assignment) -> list[str]:
    """The frozen solutions and then the reference, each text once."""
    return list(dict.fromkeys(map(read_solution, [*assignment.frozen, assignment.reference])))


def read_catalogue(
    assignment: Assignment, outdated: Collection[str] = (), more: Sequence[str] = ()
) -> Catalogue:
    """outdated: the texts of frozen solutions that are no longer right, and so are not edited.

    more: the texts of further solutions to edit.
    """
    entries = _read_entries(assignment.mistakes, assignment.course.settings.kit)
    solutions = [text for text in (*more, *solutions_to_edit(assignment)) if text not in outdated]
    catalogue = Catalogue(list(entries))
    for id, entry in entries.items():
        if entry.function not in assignment.functions:
            catalogue.set_aside[id] = f"It is about {entry.function}, which is not graded."
            continue
        solution = _best_fit(entry, solutions)
        sources = {edits: _edited(solution, edits) for edits in entry.ways}
        fitting = {edits: source for edits, source in sources.items() if source is not None}
        if fitting:
            catalogue.mistakes.append(_mistake(id, entry, solution, fitting))
        if reason := _what_does_not_fit(entry, solution, entries):
            catalogue.set_aside[id] = reason
    return catalogue


def read_mistakes(assignment: Assignment, outdated: Collection[str] = ()) -> list[Mistake]:
    return read_catalogue(assignment, outdated).mistakes


def combined(solution: str, mistakes: Sequence[Edits]) -> str | None:
    """The solution with all of these mistakes; None if they change the same text."""
    for order in permutations(mistakes):
        source = _edited(solution, tuple(edit for edits in order for edit in edits))
        if source is not None and _is_python(source):
            return source
    return None


def _read_entries(path: Path, kit: str) -> dict[str, _Entry]:
    try:
        return _decoded(path.read_text("utf-8-sig"), kit) if path.exists() else {}
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from error


@lru_cache(maxsize=16)
def _decoded(text: str, kit: str) -> dict[str, _Entry]:
    table = msgspec.toml.decode(text)
    if migrations.needs_migration(kit):
        migrations.migrate_catalogue(table)
    entries = {}
    for id, entry in table.items():  # One by one, or msgspec would not say which is meant.
        try:
            entries[id] = msgspec.convert(entry, _Entry)
        except msgspec.ValidationError as error:
            raise msgspec.ValidationError(f"[{id}] {error}") from error
    return entries


def _best_fit(entry: _Entry, solutions: list[str]) -> str:
    """The first of those in which the most ways of making the mistake apply."""
    return min(solutions, key=lambda text: sum(_edited(text, way) is None for way in entry.ways))


def _mistake(id: str, entry: _Entry, solution: str, sources: dict[Edits, str]) -> Mistake:
    return Mistake(
        id=id,
        function=entry.function,
        name=entry.name,
        nudge=entry.nudge,
        severity=None if entry.severity == "estimate" else entry.severity,
        edits=tuple(sources),
        sources=list(sources.values()),
        undo=entry.undo,
        includes=entry.includes,
        only=entry.only,
        solution=solution,
    )


def _what_does_not_fit(entry: _Entry, solution: str, ids: Collection[str]) -> str:
    unfit = [way for way in entry.ways if _edited(solution, way) is None]
    if unfit:
        way = unfit[0]
        old = next(way[n][0] for n in range(len(way)) if _edited(solution, way[: n + 1]) is None)
        part = "It" if len(unfit) == len(entry.ways) else "One of its variants"
        return f"{part} edits {old!r}, which the solution does not have exactly once."
    unknown = [other for other in entry.includes if other not in ids]
    return f"Its `includes` names {unknown[0]}, which is no entry." if unknown else ""


def _edited(source: str, edits: Edits) -> str | None:
    for old, new in edits:
        if source.count(old) != 1:
            return None
        source = source.replace(old, new)
    return source


def _is_python(source: str) -> bool:
    try:
        compile(source, "<mistakes>", "exec")
    except SyntaxError:
        return False
    return True
