"""One `Person` for each student, though each platform's file has only some of their ids."""

import dataclasses
from collections.abc import Mapping, Sequence

from msgspec.structs import asdict, replace

from nmtkit.platforms.people import Person
from nmtkit.platforms.roster import Roster


def joined(rosters: Sequence[Roster]) -> list[Roster]:
    """`rosters` has the oldest first. A column that a newer one lacks is taken from an older."""
    if len(rosters) < 2:
        return list(rosters)
    whole = {person: person for person in rosters[-1].people}
    known = _columns(rosters[-1])
    by_roster: list[dict[Person, Person]] = []
    for older in rosters[-2::-1]:
        same, new = _same_students(older, whole), _columns(older) - known
        for person, newest in same.items():
            whole[newest] = replace(whole[newest], **{name: getattr(person, name) for name in new})
        known |= new if same else set()
        by_roster.insert(0, same)
    wholes = [{person: whole[newest] for person, newest in same.items()} for same in by_roster]
    return [with_people(*pair) for pair in zip(rosters, [*wholes, whole], strict=True)]


def with_people(roster: Roster, new: Mapping[Person, Person]) -> Roster:
    return dataclasses.replace(
        roster,
        people={new.get(person, person): row for person, row in roster.people.items()},
        times={new.get(person, person): time for person, time in roster.times.items()},
    )


def _columns(roster: Roster) -> set[str]:
    """A worksheet has groups exactly when its assignment is group work."""
    filled = {name for person in roster.people for name, value in asdict(person).items() if value}
    return filled | ({"group"} if "moodle_id" in filled else set())


def _same_students(older: Roster, whole: Mapping[Person, Person]) -> dict[Person, Person]:
    """From the older roster's students to the newest one's, where ids leave no doubt."""
    by_id = {key: newest for newest, person in whole.items() for key in person.lasting_ids}
    found = {one: {by_id[key] for key in one.lasting_ids if key in by_id} for one in older.people}
    return {person: newest.pop() for person, newest in found.items() if len(newest) == 1}
