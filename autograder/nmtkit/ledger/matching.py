"""Whose each submission is. Only ids decide; a name can at most cast doubt on an id."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nmtcourse.errors import InputError
from nmtkit.intake.contents import EXPORT_SUFFIX
from nmtkit.platforms.people import Person
from nmtkit.results.result import Identity, Member

_SHORTEST_ID_IN_A_NAME = 4  # A shorter number in `hw_3_greedy` is not a student's.
_YEAR = re.compile(r"20[2-9]\d")


class Owners(NamedTuple):
    people: tuple[Person, ...] = ()
    problem: str = ""  # For the staff: someone who handed this in may not be among `people`.
    is_group: bool = False  # The download names a group, so its number is no participant's.


class People:
    """The roster's students or, without a roster, those whom the downloads name."""

    def __init__(self, listed: Sequence[Person] | None, identities: Iterable[Identity]) -> None:
        """`listed` starts with today's students, since the first to have an id keeps it."""
        self.has_roster = listed is not None
        self._by_id: dict[tuple[str, str], Person] = {}
        self._groups: dict[str, list[Person]] = defaultdict(list)
        for person in listed or (person for one in identities for person in _named(one)):
            known = [] if listed else self._look_up(person)
            for key in person.ids:
                self._by_id.setdefault(key, known[0] if known else person)
            if person.group:
                self._groups[_letters(person.group)].append(person)

    def with_id(
        self, text: str, kinds: tuple[str, ...] = ("student_id", "email", "login")
    ) -> list[Person]:
        """Everyone who has this id. Ids of different kinds can coincide."""
        found = (self._by_id.get((kind, text.casefold())) for kind in kinds)
        return list(dict.fromkeys(filter(None, found)))

    def named_by_staff(self, text: str) -> list[Person]:
        """A student by any id, or the members of a group."""
        return (
            self.with_id(text)
            or self.with_id(text, ("canvas_id", "moodle_id"))
            or self._group(text)
        )

    def match(self, name: str, identity: Identity) -> Owners:
        if not self.has_roster:
            return Owners(tuple(p for one in _named(identity) for p in self._look_up(one)[:1]))
        if identity.platform == "gradescope":
            return self._match_submitters(identity)
        stem = re.sub(r" \([^()]*\)$", "", name)  # Less what tells two rows of one name apart.
        is_an_id = not identity.platform and self.with_id(stem)
        if not is_an_id and (members := self._group(identity.student or stem)):
            return Owners(tuple(members), is_group=True)
        if identity.platform:
            return self._match_number(identity)
        people = self.with_id(stem) or self._with_id_in(stem)
        if not people:
            self._refuse_lost_zeros(re.findall(r"\d+", stem), name)
            return Owners(problem="Its name holds no id that is on the roster.")
        if len(people) > 1:
            return Owners(problem="Its name holds the ids of several students.")
        return Owners(tuple(people))

    def _refuse_lost_zeros(self, ids: list[str], where: str) -> None:
        """A spreadsheet makes 101 of 00101, and the LMS would then not know the student."""
        for long in (text for text in ids if len(text) >= _SHORTEST_ID_IN_A_NAME):
            if not self.with_id(long) and self.with_id(long.lstrip("0"), ("student_id",)):
                raise InputError(
                    f"The roster has the id {long.lstrip('0')}, and {where} has {long}. If a "
                    "spreadsheet dropped the zeros, export the roster again, for --roster."
                )

    def _group(self, name: str) -> list[Person]:
        members = self._groups.get(_letters(name), []) if _letters(name) else []
        return members if len({person.group for person in members}) == 1 else []

    def _look_up(self, person: Person) -> list[Person]:
        return list(dict.fromkeys(self._by_id[key] for key in person.ids if key in self._by_id))

    def _with_id_in(self, name: str) -> list[Person]:
        name = EXPORT_SUFFIX.sub("", f"{name}.zip").removesuffix(".zip")
        parts = {*re.split(r"[\W_]+", name), *re.split(r"[\s_]+", name)}
        parts = {part for part in parts if re.search(r"[\d@]", part) and not _YEAR.fullmatch(part)}
        long = (part for part in sorted(parts) if len(part) >= _SHORTEST_ID_IN_A_NAME)
        return list(dict.fromkeys(person for part in long for person in self.with_id(part)))

    def _match_submitters(self, identity: Identity) -> Owners:
        self._refuse_lost_zeros(
            [one.student_id for one in _named(identity)], f"{identity.student}'s upload"
        )
        found = {member: self._look_up(member) for member in _named(identity)}
        people = dict.fromkeys(known[0] for known in found.values() if len(known) == 1)
        others = [f"{one.name} ({one.label})" for one, known in found.items() if len(known) != 1]
        if others or not people:
            who = ", ".join(others) or "Its submitter"
            return Owners(tuple(people), f"{who} matches no one student on the roster.")
        return Owners(tuple(people))

    def _match_number(self, identity: Identity) -> Owners:
        platform, number = identity.platform, identity.platform_id
        person = self._by_id.get((f"{platform}_id", number))
        if person is None:
            what = (
                f"The roster has no {platform.title()} id {number}." if number else "It has no id."
            )
            advice = " Each assignment needs its own grading worksheet." * (platform == "moodle")
            return Owners(problem=what + advice)
        label = _letters(identity.student)
        fits = [_letters(word) in label for word in re.findall(r"[^\W_]+", person.name)]
        is_anonymous = not fits or label in ("", "participant")
        if is_anonymous or (all(fits) if person.group and platform == "moodle" else any(fits)):
            return Owners((person,))
        problem = (
            f"The download calls it {identity.student!r}, but {number} is {person.name} on the "
            f"roster. It may be a group's."
        )
        # For a group, Canvas gives one member's id, and Moodle a number of the group's own.
        return Owners((person,) if platform == "canvas" else (), problem)


def _named(identity: Identity) -> list[Person]:
    """The people as the download gives them. Gradescope's own number is the submission's."""
    if identity.platform == "gradescope":
        only = Member(identity.student, identity.student_id, identity.email)
        return [Person(m.student, m.student_id, m.email) for m in identity.members or [only]]
    if identity.platform == "canvas":
        return [Person(identity.student, canvas_id=identity.platform_id)]
    if identity.platform == "moodle":
        return [Person(identity.student, moodle_id=identity.platform_id)]
    return []


def _letters(text: str) -> str:
    """What is left of a name once a platform has made a file name of it."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())
