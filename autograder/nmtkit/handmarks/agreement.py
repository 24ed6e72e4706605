"""Which entries count when several markers have one for the same answer or group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from nmtkit.handmarks.files import Decision, Mark
from nmtkit.results.text import points

Entry = TypeVar("Entry", Mark, Decision)


@dataclass(frozen=True)
class Agreement(Generic[Entry]):
    entries: list[Entry]  # Those that nobody has overruled.

    @property
    def is_conflict(self) -> bool:
        return len({entry.value for entry in self.entries}) > 1

    @property
    def agreed(self) -> Entry | None:
        """None if there is no entry, or a conflict."""
        return self.entries[0] if self.entries and not self.is_conflict else None

    def __str__(self) -> str:
        return ", ".join(f"{entry.marker}: {points(entry.points or 0)}" for entry in self.entries)


def agreement(entries: Sequence[Entry]) -> Agreement[Entry]:
    """If all of them overrule each other, they are still in conflict."""
    standing = [entry for entry in entries if not any(_overrules(by, entry) for by in entries)]
    return Agreement(standing or list(entries))


def _overrules(by: Entry, entry: Entry) -> bool:
    is_named = by is not entry and entry.marker in by.overrules
    return is_named and by.overrules[entry.marker] in (None, entry.points)
