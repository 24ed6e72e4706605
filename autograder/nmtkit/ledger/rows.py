"""One line of the ledger: whose it is, what makes up its total, and what holds it."""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from nmtkit.ledger.adjustments import Adjustment
from nmtkit.ledger.entries import Entry
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.holds import Hold
from nmtkit.ledger.lateness import Charge
from nmtkit.ledger.prices import Decision, with_decisions
from nmtkit.ledger.written import Answer
from nmtkit.platforms.grades import number_in
from nmtkit.platforms.people import EXCUSED
from nmtkit.results.result import Identity, Provenance, Result, Status

Counts = Literal["yes", "no", "excused", "left"]


class Row(Struct, frozen=True, eq=False, dict=True):
    facts: Facts
    entry: Entry
    hand_in: HandIn | None = None  # Of those under its name, the one that counts.
    score: float | None = 0.0  # The autograder's, with the staff's prices. None if there is none.
    counts: Counts = "yes"
    prices: Mapping[str, Decision] = {}  # By a fault's id.
    answers: tuple[Answer, ...] = ()
    written: float | None = None  # None while nothing is marked.
    due: datetime | None = None  # The student's own.
    submitted_at: datetime | None = None  # None where it is not known, and so are the next three.
    is_late: bool | None = None
    charge: Charge | None = Charge()
    free_days_left: int | None = None  # After this assignment.
    adjustments: tuple[Adjustment, ...] = ()
    lms_grade: str = ""  # One that stands in the LMS in place of the kit's, and is to stay.
    in_lms: str = ""  # What its last export shows, whoever wrote it.
    gradescope_total: float | None = None
    holds: tuple[Hold, ...] = ()
    remarks: tuple[str, ...] = ()  # For the staff. They hold nothing.
    rivals: tuple[HandIn, ...] = ()  # Hand-ins whose own holds could make them count instead.
    folders: tuple[Facts, ...] = ()  # All that have the student, where sections are graded apart.
    counted_instead: str = ""  # If it does not count: the row that does.

    @cached_property
    def result(self) -> Result:
        """Only what decides the score. `whole_result` reads the rest from disk."""
        return with_decisions(self.hand_in.result, self.prices) if self.hand_in else self._nothing()

    def whole_result(self) -> Result:
        if not self.hand_in:
            return self.result
        result = with_decisions(self.hand_in.whole_result(), self.prices)
        return replace(result, identity=self.identity)

    @property
    def late_penalty(self) -> float | None:
        return self.charge and self.charge.penalty((self.score or 0) + (self.written or 0))

    @property
    def withheld(self) -> float:
        """The part of a resubmission's gain that it does not earn."""
        return self.charge.withheld if self.charge else 0.0

    @property
    def own_total(self) -> float:
        """Before a grade from the LMS takes its place, and before it is raised to 0."""
        earned = (self.score or 0) + (self.written or 0) - (self.late_penalty or 0) - self.withheld
        return round(earned + sum(one.points or 0 for one in self.adjustments), 2)

    @cached_property
    def total(self) -> float | None:
        """The sum so far, while it is held. None if there is no score."""
        if (adopted := number_in(self.lms_grade)) is not None:
            return adopted
        return None if self.score is None else max(0.0, self.own_total)

    @property
    def adjustment(self) -> float:
        """All that is added to score + written - late_penalty."""
        adopted = number_in(self.lms_grade)
        by_lms = 0.0 if adopted is None else adopted - self.own_total
        return round(sum(one.points or 0 for one in self.adjustments) - self.withheld + by_lms, 2)

    @property
    def is_final(self) -> bool:
        return self.counts in ("yes", "excused") and not self.holds

    @property
    def grade(self) -> float | str:
        """What an LMS gets, once it is final."""
        own = EXCUSED if self.counts == "excused" else self.total or 0.0
        return self.lms_grade if self.lms_grade and number_in(self.lms_grade) is None else own

    @property
    def name(self) -> str:
        """Unique in its results folder. Its pages are in the folder of this name."""
        return self.entry.name

    @property
    def status(self) -> str:
        return (
            "not_graded" if self.hand_in and self.hand_in.is_waiting else self.result.status.value
        )

    @cached_property
    def identity(self) -> Identity:
        """The download's, with the student's own name and ids."""
        given, person = self.hand_in.identity if self.hand_in else Identity(), self.entry.person
        if person is None:
            # A Moodle number that the worksheet does not confirm may be a group's.
            is_doubtful = self.entry.match.problem and given.platform == "moodle"
            return replace(given, platform_id="") if is_doubtful else given
        known = replace(
            given, student=person.name, student_id=person.student_id, email=person.email
        )
        for platform, number in (("canvas", person.canvas_id), ("moodle", person.moodle_id)):
            if given.platform == platform or (number and not given.platform):
                own = number or ("" if self.entry.match.is_group else given.platform_id)
                return replace(known, platform=platform, platform_id=own)
        return known

    @property
    def who(self) -> str:
        """The name with an id, which tells namesakes apart."""
        known = self.identity
        number = known.student_id or known.email or known.platform_id or self.name
        return f"{known.student} ({number})" if known.student not in ("", number) else self.name

    def _nothing(self) -> Result:
        assignment, notes = self.facts.assignment, ("Nothing was handed in.",)
        made = replace(self.facts.label.current or Provenance("", "", "", ""), submission_hash="")
        return Result(
            self.name, assignment.name, Status.MISSING, assignment.max_score, made, notes=notes
        )
