"""What all the students of one assignment share: the platforms' statements, and the due dates."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property

from nmtkit.course import Assignment
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.holds import Cause, Hold
from nmtkit.ledger.lateness import Rules
from nmtkit.ledger.term import FolderEntry, Term, TermStudent
from nmtkit.ledger.timing import zone_of
from nmtkit.ledger.work_holds import layout_holds
from nmtkit.platforms.people import PlatformWord

_SILENCE = PlatformWord()


class Situation:
    def __init__(self, term: Term, assignment: Assignment) -> None:
        self.term, self.assignment = term, assignment
        self.folders, self.rules = term.folders_of(assignment), Rules.of(assignment)

    @property
    def is_ungraded(self) -> bool:
        """It has no folder, and work for it can be late by now."""
        due = self.assignment.settings.due
        return not self.folders and bool(due and due < self.term.now)

    def after_unknown_use(self, free_days: Collection[int]) -> set[int]:
        return {max(free_days), min(free_days) - self.rules.usable(min(free_days))}

    def said(self, student: TermStudent) -> PlatformWord:
        """By the platform on which they hand in: Gradescope or Moodle."""
        return next(self._statements(student), _SILENCE)

    def said_by_the_lms(self, student: TermStudent) -> PlatformWord:
        by_moodle = (one for one in self._statements(student) if one.platform == "Moodle")
        return next(by_moodle, None) or self._said_by_canvas.get(student, _SILENCE)

    def _statements(self, student: TermStudent) -> Iterator[PlatformWord]:
        for facts, entry in student.parts[self.assignment.name]:
            for statements in (facts.said_by_gradescope, facts.said_by_moodle):
                if entry.person and entry.person in statements:
                    yield statements[entry.person]

    def due_of(self, student: TermStudent) -> datetime | None:
        """The latest of the course's date, the staff's extension and the platform's."""
        parts = student.parts[self.assignment.name]
        dates = [one.due for _, entry in parts for one in entry.adjustments]
        if due := self.said(student).due:
            dates.append(due if due.tzinfo else due.replace(tzinfo=zone_of(parts[0].facts)))
        return max(filter(None, [self.assignment.settings.due, *dates]), default=None)

    def due_for(self, part: FolderEntry, hand_in: HandIn) -> datetime | None:
        """An extension of one member is the whole group's, as it is on Gradescope."""
        own, arrival = self._group_dues[part.facts, hand_in.name], hand_in.arrival
        if arrival.due and own == arrival.course_due:  # The bundle knew all that we know.
            return arrival.due
        return max(filter(None, (own, arrival.due)), default=None)

    @cached_property
    def has_unmatched_work(self) -> bool:
        """Or a folder that may hold more students' work than it was taken to."""
        for facts in self.folders:
            for entry in facts.entries:
                if entry.record and entry.standing == "enrolled" and not entry.is_refused:
                    part = FolderEntry(facts, entry)
                    holds = [*match_holds(part), *layout_holds(facts.hand_ins[entry.record][-1])]
                    if not all(map(facts.memory.accepts, holds)):
                        return True
        return False

    @cached_property
    def _said_by_canvas(self) -> dict[TermStudent, PlatformWord]:
        return self.term.said_by_canvas(self.assignment)

    @cached_property
    def _group_dues(self) -> dict[tuple[Facts, str], datetime | None]:
        dates = defaultdict(list)
        for student in self.term.students:
            for facts, entry in student.parts.get(self.assignment.name, ()):
                dates[facts, entry.record].append(self.due_of(student))
        return {key: max(filter(None, own), default=None) for key, own in dates.items()}


def match_holds(part: FolderEntry) -> list[Hold]:
    facts, entry = part
    if not entry.match.problem:
        return []
    is_from_moodle = facts.hand_ins[entry.record][-1].identity.platform == "moodle"
    needs_worksheet = is_from_moodle and "moodle" not in facts.own_rosters
    cause = Cause.WORKSHEET if needs_worksheet else Cause.UNMATCHED
    advice = " The roster is another folder's. If it is not this class's, give --roster."
    is_inherited = not (facts.own_rosters or needs_worksheet)
    return [Hold(cause, entry.match.problem + advice * is_inherited, entry.record)]


def owner_holds(part: FolderEntry, hand_in: HandIn) -> tuple[Hold, ...]:
    """Two students may email files of one name. `student` was given for the first of them."""
    facts, entry = part
    is_assigned = any(one.students for one in entry.adjustments)
    if not is_assigned or hand_in.identity.platform or facts.number_of(hand_in) == 1:
        return ()
    label = facts.label_of(hand_in)
    detail = (
        f"{label} is a new file under a name that `student` gives to someone. If it is another "
        f"student's, grade it under another name, and give `{label}` no in `counts`."
    )
    hold = Hold(Cause.WHICH_FILE, detail, f"owner of {hand_in.id}")
    return () if facts.memory.accepts(hold) else (hold,)
