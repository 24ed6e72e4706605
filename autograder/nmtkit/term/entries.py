"""Who gets a row, and which of the staff's adjustments belong to it. No result is needed yet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from nmtkit.intake import names
from nmtkit.results.result import Identity
from nmtkit.term.adjustments import Adjustment
from nmtkit.term.matching import Match, People
from nmtkit.term.roster import Person, Roster


@dataclass(eq=False)
class Entry:
    """One student's part in one submission. It becomes a row."""

    name: str
    record: str  # Empty if the student handed in nothing.
    identity: Identity  # As the download gives it.
    person: Person | None
    match: Match
    adjustments: list[Adjustment] = field(default_factory=list)

    def adjustment_with(self, column: str) -> Adjustment | None:
        return next((one for one in self.adjustments if getattr(one, column) is not None), None)


def plan_entries(
    identities: Mapping[str, Identity],
    roster: Roster | None,
    adjustments: list[Adjustment],
    split_groups: bool = False,
) -> list[Entry]:
    """`identities` has every submission by its name. Raises InputError for a bad adjustment.

    Without a roster, a Gradescope group has one row, unless `split_groups` is set.
    """
    people = People(roster, identities.values())
    matches = {name: people.match(name, identity) for name, identity in identities.items()}
    if not roster and not split_groups:
        groups = {name: given for name, given in identities.items() if given.members}
        matches |= {
            name: Match((Person(g.student, g.student_id, g.email),)) for name, g in groups.items()
        }
    matches |= _owners_by_staff(adjustments, matches, people)
    entries = [
        Entry(name, name, identities[name], person, match)
        for name, match in matches.items()
        for person in match.people or [None]
    ]
    present = {entry.person for entry in entries}
    absent = [person for person in (roster.people if roster else ()) if person not in present]
    entries += [Entry("", "", Identity(), person, Match((person,))) for person in absent]
    _name_the_others(entries)
    _attach(adjustments, entries, people)
    return sorted(entries, key=lambda entry: (entry.name.casefold(), entry.name))


def by_student(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Each student's attempts. A submission of nobody known stands alone."""
    attempts: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        attempts[entry.person or entry].append(entry)
    yield from attempts.values()


def _owners_by_staff(
    adjustments: list[Adjustment], matches: Mapping[str, Match], people: People
) -> dict[str, Match]:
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
    return {name: Match(tuple(own), is_group=len(own) > 1) for name, own in owners.items()}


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


def _attach(adjustments: list[Adjustment], entries: list[Entry], people: People) -> None:
    by_name: dict[str, list[Entry]] = defaultdict(list)
    by_person: dict[Person | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        for name in {entry.record, entry.name}:
            by_name[name].append(entry)
        if entry.person:
            by_person[entry.person].append(entry)
    for one in adjustments:
        named = by_name.get(one.submission) or [
            entry for person in people.named_by_staff(one.submission) for entry in by_person[person]
        ]
        if not named:
            raise one.row.error(
                f"there is no submission or student {one.submission!r}. Use a name from the "
                "`submission` column of grades.csv, or an id from the roster."
            )
        for entry in named:
            _add(one, entry)
        if one.due:  # An extension is the student's, whichever attempt it names.
            extension = replace(one, points=None, submitted_at=None, counts=None)
            for entry in {other for own in named for other in by_person[own.person]} - {*named}:
                _add(extension, entry)
    for attempts in by_student(entries):
        chosen = [said for e in attempts if (said := e.adjustment_with("counts")) and said.counts]
        if len(chosen) > 1:
            raise chosen[-1].row.error(
                f"only one of {', '.join(entry.name for entry in attempts)} can count, since they "
                "are the same student's."
            )


def _add(adjustment: Adjustment, entry: Entry) -> None:
    for column in ("due", "submitted_at", "counts"):
        other, value = entry.adjustment_with(column), getattr(adjustment, column)
        if other and value is not None and value != getattr(other, column):
            raise adjustment.row.error(
                f"line {other.row.line} gives {entry.name} another `{column}`. Delete one of them."
            )
    entry.adjustments.append(adjustment)
