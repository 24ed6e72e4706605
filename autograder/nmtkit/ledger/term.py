"""A term's folders, and its students across them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.ledger.adjustments import Adjustment
from nmtkit.ledger.entries import Entry
from nmtkit.ledger.facts import Facts
from nmtkit.platforms import canvas
from nmtkit.platforms.people import Person, PlatformWord


class FolderEntry(NamedTuple):
    """A student's entry, with the folder that it is in."""

    facts: Facts
    entry: Entry


@dataclass(eq=False)
class TermStudent:
    person: Person  # With every id that any folder has for them.
    is_known: bool = True  # False for work that matches nobody on its roster.
    has_left: bool = False  # By the newest roster that ever had them.
    granted_days: int = 0
    parts: dict[str, list[FolderEntry]] = field(default_factory=dict)  # By assignment.


@dataclass(frozen=True)
class Term:
    """All that the ledger is a function of."""

    folders: Sequence[Facts]  # Those that get rows.
    around: Sequence[Facts]  # The term's others. Only their rosters are read.
    now: datetime

    @cached_property
    def assignments(self) -> list[Assignment]:
        """In the course's order."""
        found = {facts.assignment.name: facts.assignment for facts in self.folders}
        return sorted(found.values(), key=lambda assignment: assignment.number)

    def folders_of(self, assignment: Assignment) -> list[Facts]:
        return [facts for facts in self.folders if facts.assignment.name == assignment.name]

    @cached_property
    def students(self) -> list[TermStudent]:
        return list(dict.fromkeys(self._index.values()))

    def said_by_canvas(self, assignment: Assignment) -> dict[TermStudent, PlatformWord]:
        """An export has every assignment's grades, so the newest speaks, wherever it was given."""
        said = {}
        rosters = (one for facts in (*self.folders, *self.around) for one in facts.rosters.items())
        for _, roster in sorted(rosters, key=lambda one: one[0]):
            for person, one in canvas.statements(roster, assignment.settings.title).items():
                if student := next(_sharing_an_id(self._index, person), None):
                    said[student] = one
        return said

    @cached_property
    def _index(self) -> dict[object, TermStudent]:
        """Entries are joined by any id that they share, or by their name if they have none."""
        index: dict[object, TermStudent] = {}
        for facts in self.folders:
            grants: dict[TermStudent, set[Adjustment]] = defaultdict(set)
            for entry in facts.entries:
                student = _join(index, facts, entry)
                student.parts.setdefault(facts.assignment.name, []).append(
                    FolderEntry(facts, entry)
                )
                grants[student] |= {one for one in entry.adjustments if one.free_days}
            for student, own in grants.items():
                student.granted_days += sum(one.free_days for one in own)
        for facts in sorted([*self.folders, *self.around], key=lambda f: [*f.rosters][-1:]):
            for person, standing in (facts.standings or {}).items():
                for student in _sharing_an_id(index, person):
                    student.has_left = standing == "left" and not _changed_section(student, facts)
                    if standing == "enrolled":  # The newest roster may have corrected an id.
                        newest = msgspec.structs.replace(person, name=student.person.name)
                        student.person = _filled(newest, _filled(student.person, person))
        return index


def _changed_section(student: TermStudent, left: Facts) -> bool:
    parts = student.parts.get(left.assignment.name, ())
    return any(facts is not left and entry.standing == "enrolled" for facts, entry in parts)


def _filled(person: Person, other: Person) -> Person:
    if person == other:
        return person
    fields = zip(*map(msgspec.structs.astuple, (person, other)), strict=True)
    return Person(*(first or second for first, second in fields))


def _sharing_an_id(index: dict[object, TermStudent], person: Person) -> Iterator[TermStudent]:
    return (index[key] for key in person.lasting_ids if key in index)


def _join(index: dict[object, TermStudent], facts: Facts, entry: Entry) -> TermStudent:
    upload = facts.hand_ins[entry.record][-1].identity if entry.record else None
    person = entry.person or Person(upload.student if upload and upload.student else entry.name)
    if facts.roster and not entry.person:
        return index.setdefault(entry, TermStudent(person, is_known=False))
    keys: list[object] = [*person.lasting_ids]
    if not keys:  # Moodle's numbers hold for one assignment.
        keys = [(facts.assignment.name, person.moodle_id) if person.moodle_id else entry.name]
    student, *others = [index[key] for key in keys if key in index] or [TermStudent(person)]
    ids = {one.person.student_id for one in (student, *others)} - {""}
    if len(ids) > 1:
        raise InputError(
            f"In {facts.folder.path}, {person.name or person.label} has ids of two students of the "
            f"term's other folders: {' and '.join(sorted(ids))}. Correct the roster that is wrong."
        )
    student.person = _filled(student.person, person)
    index |= dict.fromkeys(keys, student)
    return student
