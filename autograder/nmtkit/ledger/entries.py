"""Who gets a row, and which of the staff's adjustments belong to it. No result is needed yet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from nmtkit.intake import names
from nmtkit.ledger.adjustments import Adjustment
from nmtkit.ledger.folder import by_name
from nmtkit.ledger.matching import Owners, People
from nmtkit.platforms.canvas import TEST_STUDENT
from nmtkit.platforms.people import Person
from nmtkit.results.result import Identity

Standing = Literal["enrolled", "left", "staff"]


@dataclass(eq=False)
class Entry:
    """One person's part in the hand-ins under one name. It becomes a row."""

    name: str
    record: str  # The name of the hand-ins; empty if the student handed in nothing.
    person: Person | None
    match: Owners
    standing: Standing = "enrolled"
    adjustments: list[Adjustment] = field(default_factory=list)

    @property
    def is_refused(self) -> bool:
        """The staff have said that none of these hand-ins counts."""
        said = (one for one in self.adjustments if one.counts == "no" and not one.attempt)
        return bool(self.record) and any(said)


def plan_entries(
    identities: Mapping[str, Identity],
    roster: Mapping[Person, Standing] | None,
    adjustments: list[Adjustment],
    elsewhere: Sequence[Person] = (),
) -> list[Entry]:
    """`identities` is by name. Raises InputError for an adjustment that fits nobody.

    An adjustment may also name someone from `elsewhere`, the term's other rosters. So a student
    who joined late can be excused from what came before.
    """
    if roster is not None:
        roster = dict(roster) | _joined_later(roster, adjustments, elsewhere)
    people = People(None if roster is None else list(roster), identities.values())
    matches = {name: people.match(name, identity) for name, identity in identities.items()}
    matches |= _owners_by_staff(adjustments, matches, people)
    entries = [
        Entry(name, name, person, match, _standing(person, identities[name], roster or {}))
        for name, match in matches.items()
        for person in match.people or [None]
    ]
    enrolled = [person for person, standing in (roster or {}).items() if standing == "enrolled"]
    entries += _missing(enrolled, entries)
    _name_the_others(entries)
    _attach(adjustments, entries, people, roster or {})
    if refused := _missing(enrolled, [entry for entry in entries if not entry.is_refused]):
        _name_the_others(entries := entries + refused)
        _attach(adjustments, entries, people, roster or {})
    return sorted(entries, key=lambda entry: by_name(entry.name))


def _joined_later(
    roster: Mapping[Person, Standing], adjustments: list[Adjustment], elsewhere: Sequence[Person]
) -> dict[Person, Standing]:
    if not (adjustments and elsewhere):
        return {}
    here, there = People(list(roster), ()), People(elsewhere, ())
    unknown = (one.submission for one in adjustments if not here.named_by_staff(one.submission))
    return {person: "enrolled" for text in unknown for person in there.with_id(text)[:1]}


def _standing(
    person: Person | None, upload: Identity, roster: Mapping[Person, Standing]
) -> Standing:
    if person and person in roster:
        return roster[person]
    return "staff" if upload.platform == "canvas" and upload.student in TEST_STUDENT else "enrolled"


def _missing(enrolled: list[Person], entries: list[Entry]) -> list[Entry]:
    present = {entry.person for entry in entries}
    return [
        Entry("", "", person, Owners((person,))) for person in enrolled if person not in present
    ]


def _owners_by_staff(
    adjustments: list[Adjustment], matches: Mapping[str, Owners], people: People
) -> dict[str, Owners]:
    """Several rows for one submission name the members of a group."""
    owners: dict[str, dict[Person, None]] = defaultdict(dict)
    for one in (one for one in adjustments if one.students):
        if one.submission not in matches:
            raise one.row.error(f"there is no submission {one.submission!r} to give to a student.")
        for text in one.students:
            found = people.named_by_staff(text)
            if not found and people.has_roster:
                raise one.row.error(f"nobody on the roster has the id or email {text!r}.")
            if len(found) > 1 and len({person.group or person for person in found}) > 1:
                raise one.row.error(f"{text!r} is an id of more than one student. Use an email.")
            unlisted = Person(email=text) if "@" in text else Person(student_id=text)
            owners[one.submission] |= dict.fromkeys(found or [unlisted])
    return {name: Owners(tuple(own), is_group=len(own) > 1) for name, own in owners.items()}


def _name_the_others(entries: list[Entry]) -> None:
    """A submission's first student keeps its name. Other rows are named by the student's id."""
    first = {entry.record: entry for entry in reversed(entries) if entry.record}
    others = [entry for entry in entries if first.get(entry.record) is not entry]
    wanted = [(name, "", "") for name in first]
    for entry in others:
        label = entry.person.label if entry.person else ""
        wanted.append((f"{entry.record[:60]} ({label})" if entry.record else label, "", ""))
    for entry, name in zip(others, names.unique(wanted, {})[len(first) :], strict=True):
        entry.name = name


def _attach(
    adjustments: list[Adjustment],
    entries: list[Entry],
    people: People,
    roster: Mapping[Person, Standing],
) -> None:
    by_key: dict[str | Person | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        entry.adjustments = []
        for key in {entry.record, entry.name, entry.person}:
            by_key[key].append(entry)
    for one in adjustments:
        persons = people.named_by_staff(one.submission)
        named = by_key[one.submission]
        if not any(entry.record for entry in named):  # A missing student's row has their id.
            named = [entry for person in persons for entry in by_key[person]] or named
        if not (named or any(person in roster for person in persons)):
            raise one.row.error(
                f"there is no submission or student {one.submission!r}. Use a name from the "
                "`submission` column of grades.csv, or an id from this folder's roster."
            )
        for entry in named:
            _add(one, entry)


def _add(adjustment: Adjustment, entry: Entry) -> None:
    for other in entry.adjustments:
        is_same_work = other.attempt == adjustment.attempt
        for column in ("due", "counts") if is_same_work else ("due",):
            values = {getattr(one, column) for one in (other, adjustment)} - {None}
            if len(values) > 1:
                raise adjustment.row.error(
                    f"line {other.row.line} gives {entry.name} another `{column}`. Delete one."
                )
    entry.adjustments.append(adjustment)
