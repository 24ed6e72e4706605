"""Which entries count when several markers have one for the same answer or fault."""

from collections.abc import Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from nmtkit.results.text import points


class Judgement(Protocol):
    @property
    def marker(self) -> str: ...
    @property
    def points(self) -> float | None: ...
    @property
    def overrules(self) -> Mapping[str, float | None]: ...
    @property
    def value(self) -> object: ...


Kind = TypeVar("Kind", bound=Judgement)


class Agreement(Struct, Generic[Kind], frozen=True):
    entries: list[Kind]  # Those that nobody has overruled.

    @property
    def is_conflict(self) -> bool:
        return len({entry.value for entry in self.entries}) > 1

    @property
    def agreed(self) -> Kind | None:
        """None if there is no entry, or a conflict."""
        return self.entries[0] if self.entries and not self.is_conflict else None

    def __str__(self) -> str:
        return ", ".join(f"{entry.marker}: {points(entry.points or 0)}" for entry in self.entries)


def agreement(entries: Sequence[Kind]) -> Agreement[Kind]:
    """If all of them overrule each other, they are still in conflict."""
    standing = [entry for entry in entries if not any(overrules(by, entry) for by in entries)]
    return Agreement(standing or list(entries))


def overrules(by: Judgement, entry: Judgement) -> bool:
    is_named = by is not entry and entry.marker in by.overrules
    return is_named and by.overrules[entry.marker] in (None, entry.points)
