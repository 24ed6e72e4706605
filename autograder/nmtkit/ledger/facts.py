"""All that is known about one results folder, read afresh from its files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.course.questions import Question, marked_questions
from nmtkit.grading.fingerprints import course_fingerprint, seed_fingerprint
from nmtkit.ledger.adjustments import Adjustment, read_adjustments
from nmtkit.ledger.entries import Entry, Standing, plan_entries
from nmtkit.ledger.folder import FolderLabel, ResultsFolder, arrival_order
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.lateness import Rules
from nmtkit.ledger.marker_files import MarkerFile, marker_paths
from nmtkit.ledger.memory import Memory, read_memory
from nmtkit.ledger.prices import Prices
from nmtkit.ledger.rosters import GivenRoster, kept_rosters
from nmtkit.ledger.written import Marks
from nmtkit.platforms import gradescope_scores, moodle
from nmtkit.platforms.joining import joined, with_people
from nmtkit.platforms.people import Person, PlatformWord
from nmtkit.platforms.roster import Roster, read_roster


@dataclass(frozen=True)
class News:
    """What a command is about to add to a folder. It is checked before any of it is stored."""

    roster: Path | None = None
    hand_ins: Sequence[HandIn] = ()  # All that a run of `grade` has found.
    without: Collection[str] = ()  # Names that it takes out.


@dataclass(eq=False)
class Facts:
    """Each part is read when it is first needed. That raises InputError for a bad row."""

    folder: ResultsFolder
    assignment: Assignment
    news: News = field(default_factory=News)
    elsewhere: Sequence[Person] = ()  # The students of the term's other folders.

    @cached_property
    def label(self) -> FolderLabel:
        return self.folder.label()

    @cached_property
    def memory(self) -> Memory:
        return read_memory(self.folder.path)

    @cached_property
    def rules(self) -> Rules:
        return Rules.of(self.assignment)

    @cached_property
    def questions(self) -> list[Question]:
        return marked_questions(self.assignment)

    @cached_property
    def max_total(self) -> float:
        return round(self.assignment.max_score + sum(one.points for one in self.questions), 2)

    @cached_property
    def rosters(self) -> dict[GivenRoster, Roster]:
        """The oldest first. A file replaces only the one before it from the same platform."""
        given = kept_rosters(self.folder)
        if self.news.roster:
            given.append(GivenRoster(datetime.now(timezone.utc), True, self.news.roster))
        read = {one: self._read_roster(one) for one in given}
        last = {roster.platform: one for one, roster in read.items() if roster}
        kept = {one: roster for one, roster in read.items() if roster and one in last.values()}
        return dict(zip(kept, joined([*kept.values()]), strict=True))

    def _read_roster(self, given: GivenRoster) -> Roster | None:
        try:
            roster = read_roster(given.path, self.assignment.course.settings.roster)
        except InputError:
            if self.news.roster in (None, given.path):
                raise
            return None  # A new file is the way out of a copy that cannot be read any more.
        elsewhere = {} if given.is_own else {p: replace(p, moodle_id="") for p in roster.people}
        return with_people(roster, elsewhere)

    @property
    def roster(self) -> Roster | None:
        """The newest, which says who is in the course."""
        return next(reversed(self.rosters.values()), None)

    @cached_property
    def own_rosters(self) -> dict[str, Roster]:
        """By platform: those whose times and grades are about this assignment."""
        return {roster.platform: roster for given, roster in self.rosters.items() if given.is_own}

    @cached_property
    def standings(self) -> dict[Person, Standing] | None:
        """A roster that shares nobody with the one before is another class's: nobody has left."""
        if self.roster is None:
            return None
        standings: dict[Person, Standing] = {p: "enrolled" for p in self.roster.people if p.ids}
        ids = {key for person in standings for key in person.ids}
        for person in (one for roster in self.rosters.values() for one in roster.staff):
            standings |= {person: "staff"} if ids.isdisjoint(person.ids) else {}
            ids |= {*person.ids}
        left = [person for person in self.memory.people if ids.isdisjoint(person.ids)]
        return standings | dict.fromkeys(left if left != self.memory.people else (), "left")

    @cached_property
    def said_by_moodle(self) -> dict[Person, PlatformWord]:
        """Canvas's export speaks of the whole term: see `Term`."""
        worksheet = self.own_rosters.get("moodle")
        return moodle.statements(worksheet) if worksheet else {}

    @cached_property
    def said_by_gradescope(self) -> dict[Person, PlatformWord]:
        scores = self.own_rosters.get("gradescope")
        return gradescope_scores.statements(scores, self.questions) if scores else {}

    @cached_property
    def adjustments(self) -> list[Adjustment]:
        return read_adjustments(self.folder.path, self.assignment.settings.due, self.rules.zone)

    @cached_property
    def hand_ins(self) -> dict[str, list[HandIn]]:
        """By name, the latest last. Of the news, it has those that are not on record yet."""
        stored = self.folder.hand_ins()
        found = {name: own for name, own in stored.items() if name not in self.news.without}
        for one in self.news.hand_ins:
            if one.key not in {known.key for known in found.setdefault(one.name, [])}:
                found[one.name].append(one)
        return found

    @cached_property
    def entries(self) -> list[Entry]:
        identities = {name: own[-1].identity for name, own in self.hand_ins.items()}
        return plan_entries(identities, self.standings, self.adjustments, self.elsewhere)

    @cached_property
    def marker_files(self) -> dict[str, MarkerFile]:
        return {path.stem: MarkerFile(path) for path in marker_paths(self.folder.path)}

    @property
    def marks(self) -> Marks:
        return Marks(self.marker_files.values(), self.memory)

    @cached_property
    def prices(self) -> Prices:
        decisions = (one for file in self.marker_files.values() for one in file.decisions.values())
        faults, worth = self.memory.faults, self.memory.prices
        return Prices(
            replace(one, codes=tuple(faults.get(one.group, ())), out_of=worth.get(one.key))
            for one in decisions
        )

    @cached_property
    def is_unfinished(self) -> bool:
        waiting = (one.is_waiting for own in self.hand_ins.values() for one in own)
        return self.label.is_searching or any(waiting)

    def save_memory(self) -> None:
        self.folder.write_memory(self.memory)

    def reread_marks(self) -> None:
        """For the marking page, which keeps the rest. After an InputError, all is as it was."""
        memory, files = read_memory(self.folder.path), {}
        for path in marker_paths(self.folder.path):
            known = self.marker_files.get(path.stem)
            files[path.stem] = (
                known if known and not known.has_changed_on_disk else MarkerFile(path)
            )
        self.memory, self.marker_files = memory, files
        vars(self).pop("prices", None)

    def number_of(self, hand_in: HandIn) -> int:
        """Its place among the hand-ins of its name, from 1, as the kit first saw them."""
        return sorted(self.hand_ins[hand_in.name], key=arrival_order).index(hand_in) + 1

    def label_of(self, hand_in: HandIn) -> str:
        """As adjustments.csv can name it."""
        is_alone = len(self.hand_ins[hand_in.name]) == 1
        return hand_in.name if is_alone else f"{hand_in.name} #{self.number_of(hand_in)}"

    def is_outdated(self, hand_in: HandIn) -> bool:
        """A newer kit, Python or torch outdates no score. `grade` does grade such work again."""
        made, label, (course, seed) = hand_in.result.provenance, self.label, self.fingerprints
        graded_under = made.course_fingerprint or label.older_checks.get(made.checks_fingerprint)
        # The last run may have had --seed. That stands until the course's own seed changes.
        seed = (
            label.current.seed_fingerprint if label.current and label.course_seed == seed else seed
        )
        is_out_of_other = hand_in.result.max_score != self.assignment.max_score
        return graded_under != course or made.seed_fingerprint != seed or is_out_of_other

    @cached_property
    def fingerprints(self) -> tuple[str, str]:
        seed = self.assignment.course.settings.seed
        return course_fingerprint(self.assignment), seed_fingerprint(seed)
