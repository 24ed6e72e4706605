"""The ledger: one function from a term's facts to its rows. It reads no file and no clock."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from nmtkit.course import Assignment
from nmtkit.ledger.entries import Entry
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.rows import Row
from nmtkit.ledger.settling import Settling
from nmtkit.ledger.situation import Situation
from nmtkit.ledger.term import Term, TermStudent


@dataclass(frozen=True)
class Ledger:
    term: Term
    rows: Mapping[Facts, list[Row]]  # In the order of each folder's entries.
    counted: Mapping[TermStudent, Mapping[str, Row]]  # By assignment, the row that stands for them.
    free_days_left: Mapping[TermStudent, int | None]  # Today. None if that is not known.

    def percent(self, student: TermStudent, assignments: Sequence[Assignment]) -> float | None:
        """The weighted mean of their shares. None if there is nothing to go by, or no score.

        It leaves out what is excused or not due yet, and what came before they were on a roster.
        """
        earned = weights = 0.0
        for assignment in assignments:
            row, folders = (
                self.counted[student].get(assignment.name),
                self.term.folders_of(assignment),
            )
            due = row.due if row else assignment.settings.due
            is_spared = row.counts != "yes" if row else all(facts.roster for facts in folders)
            if is_spared or (due and due > self.term.now) or not folders[0].max_total:
                continue
            if (total := row.total if row else 0.0) is None:
                return None
            earned += assignment.settings.weight * total / folders[0].max_total
            weights += assignment.settings.weight
        return round(100 * earned / weights, 2) if weights else None


def ledger_of(term: Term) -> Ledger:
    by_entry: dict[Entry, Row] = {}
    counted: dict[TermStudent, dict[str, Row]] = {student: {} for student in term.students}
    # Each number of free days that a student may have left. Where all is known, there is one.
    left: dict[TermStudent, set[int]] = defaultdict(set)
    for student in term.students if term.folders else ():
        left[student] = {max(0, term.folders[0].rules.late.free_days + student.granted_days)}
    for assignment in _by_due_date(term):
        situation = Situation(term, assignment)
        for student in term.students:
            if assignment.name in student.parts:
                settled = Settling(situation, student, left[student]).settle()
                by_entry |= {row.entry: row for row in settled.rows}
                left[student] = settled.free_days_left
                if settled.counted:
                    counted[student][assignment.name] = settled.counted
            elif situation.is_ungraded:  # So it may have taken all that it can.
                left[student] = situation.after_unknown_use(left[student])
    rows = {facts: [by_entry[entry] for entry in facts.entries] for facts in term.folders}
    known = {student: min(days) if len(days) == 1 else None for student, days in left.items()}
    return Ledger(term, rows, counted, known)


def _by_due_date(term: Term) -> Iterator[Assignment]:
    """With those that have no folder yet, but that students may have been late for."""
    graded = {assignment.name: assignment for assignment in term.assignments}
    others = term.assignments[0].course.released if graded else []
    everything = {one.name: one for one in others if one.settings.due} | graded

    def due(assignment: Assignment) -> tuple[float, int]:
        time: datetime | None = assignment.settings.due
        return time.timestamp() if time else float("inf"), assignment.number

    yield from sorted(everything.values(), key=due)
