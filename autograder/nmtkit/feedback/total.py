"""How a student's total came about, and how much of it they may see now."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from nmtkit.course import Assignment
from nmtkit.course.settings import Visibility
from nmtkit.feedback.lateness import late_words, resubmission_words
from nmtkit.feedback.sections import EVERYTHING
from nmtkit.ledger.holds import Cause
from nmtkit.ledger.rows import Row
from nmtkit.results.result import Result
from nmtkit.results.text import counted, points

_WAITS_FOR = {
    Cause.NOT_GRADED: "Some of your work is not graded yet.",
    Cause.OUTDATED: "The checks have changed since this was graded, so this score may change.",
    Cause.UNMARKED: "A written answer is not marked yet.",
    Cause.ESTIMATE: "Part of the score is an estimate, which the staff will look at.",
    Cause.NOT_DUE: "Your due date has not passed.",
}


class TotalLine(NamedTuple):
    label: str
    points: float | None
    reason: str = ""
    tells_score: bool = False  # The points depend on the score, which may be hidden.


@dataclass(frozen=True)
class Total:
    """The one headline, and the lines that add up to it."""

    row: Row
    lines: list[TotalLine]
    shows_score: bool

    @property
    def headline(self) -> str:
        """Such as "84 of 108 so far". Empty if it would tell of a check that is not shown."""
        row = self.row
        if row.counts == "excused":
            return "Excused"
        if row.total is None or not self.shows_score:
            return ""
        return f"{points(row.total)} of {points(row.facts.max_total)}{' so far' * bool(row.holds)}"

    @property
    def is_full(self) -> bool:
        return self.row.is_final and (self.row.total or 0) >= self.row.facts.max_total

    @property
    def waits_for(self) -> list[str]:
        other = "The staff still have something to settle, so the total may change."
        return list(dict.fromkeys(_WAITS_FOR.get(hold.cause, other) for hold in self.row.holds))

    def amount(self, line: TotalLine) -> str:
        if line.points is None or (line.tells_score and not self.shows_score):
            return ""
        return f"{'+' if line.points > 0 else ''}{points(line.points or 0)}"

    def in_words(self) -> list[str]:
        """Where there is no page to show a table."""
        said = []
        if self.shows_score and self.row.score is not None and self.lines:
            said.append(f"Automatic score: {points(self.row.score)}.")
        for line in self.lines:
            amount = self.amount(line)
            said.append(f"{line.label}{amount and ': '}{amount}. {line.reason}".strip())
        return [*said, *[f"Total: {self.headline}."] * bool(self.headline), *self.waits_for]


def total_of(row: Row, shows_score: bool = True) -> Total:
    return Total(row, list(_lines(row)), shows_score)


def is_past_due(row: Row, now: datetime) -> bool:
    """With no due date, the kit cannot know. Sending the page is then what publishes it."""
    dates = row.due, row.facts.assignment.settings.due
    return all(due <= now for due in dates if due)


def shown_now(row: Row, now: datetime) -> list[Visibility]:
    waiting = ["hidden"] if is_past_due(row, now) else ["hidden", "after_due_date"]
    return [visibility for visibility in EVERYTHING if visibility not in waiting]


def shows_missed_lines(row: Row, now: datetime) -> bool:
    """They give the answer away, so they wait for the due date and the last day to resubmit."""
    again = row.facts.rules.resubmit
    is_over = is_past_due(row, now) and not (again and again.until > now)
    return is_over and row.facts.assignment.course.settings.show_missed_lines


def with_todays_visibility(result: Result, assignment: Assignment) -> Result:
    """What the course has hidden since the grading is hidden at once."""
    if assignment.visibility() == "visible" and not assignment.settings.show:
        return result
    now = {check.id: assignment.visibility(check.function, check.id) for check in result.checks}

    def latest(*values: Visibility) -> Visibility:
        return max(values, key=EVERYTHING.index)

    changed = {
        c.id: now[c.id] for c in result.checks if latest(c.visibility, now[c.id]) != c.visibility
    }
    checks = (replace(c, visibility=changed.get(c.id, c.visibility)) for c in result.checks)
    lines = (
        replace(
            line,
            visibility=latest(line.visibility, *(changed.get(c, "visible") for c in line.checks)),
        )
        for line in result.deductions
    )
    return replace(result, checks=tuple(checks), deductions=tuple(lines)) if changed else result


def _lines(row: Row) -> Iterator[TotalLine]:
    if row.counts in ("no", "left"):
        other = f"Your submission {row.counted_instead} counts." if row.counted_instead else ""
        yield TotalLine("This submission does not count", None, other)
    yield from _attempt_lines(row)
    if row.answers:
        most = sum(answer.question.points for answer in row.answers)
        yield TotalLine("Written answers", row.written, f"They are worth {points(most)} points.")
    yield from _time_lines(row)
    for one in row.adjustments:
        if one.points is not None:
            yield TotalLine("Adjustment", one.points, one.reason)
        elif one.free_days:
            yield TotalLine(f"Free late days granted: {one.free_days}", None, one.reason)
        elif one.counts == "excused":
            yield TotalLine("Excused", None, one.reason)
        elif one.reason and not one.due:
            yield TotalLine("Note", None, one.reason)
    if row.lms_grade and row.counts == "yes" and row.total is not None:
        words = "A member of the staff entered your grade."
        yield TotalLine("Set by the staff", round(row.total - row.own_total, 2), words, True)


def _attempt_lines(row: Row) -> Iterator[TotalLine]:
    own = row.facts.hand_ins.get(row.entry.record, [])
    if row.hand_in and row.counts == "yes" and row.hand_in is not own[-1]:
        words = f"It is number {row.facts.number_of(row.hand_in)} of the {len(own)} that were kept."
        yield TotalLine("An earlier hand-in counts", None, f"{words} This page is about that one.")


def _time_lines(row: Row) -> Iterator[TotalLine]:
    rules, charge = row.facts.rules, row.charge
    course_due = row.facts.assignment.settings.due
    if row.due and course_due and row.due > course_due:
        reasons = " ".join(one.reason for one in row.adjustments if one.due)
        words = f"Your due date is {rules.spoken(row.due)}. {reasons}"
        yield TotalLine("Extension", None, words.strip())
    if charge and charge.improves_on is not None:
        yield TotalLine("Resubmission", -charge.withheld, resubmission_words(rules), True)
    elif charge and charge.days_late and (charge.percent or charge.free_days):
        words = late_words(rules, charge, row.due, row.submitted_at)
        yield TotalLine("Late penalty", -(row.late_penalty or 0), words, bool(charge.percent))
    if row.counts == "yes" and (
        rules.late.free_days or row.free_days_left or (charge and charge.free_days)
    ):
        used = f"You used {counted(charge.free_days, 'day')} here." if charge else ""
        left = "It is not known yet how many you have left."
        if row.free_days_left is not None:
            left = f"After this assignment, you have {row.free_days_left} left."
        yield TotalLine("Free late days", None, f"{used} {left}".strip())
