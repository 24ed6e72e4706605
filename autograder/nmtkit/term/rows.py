"""One line of the gradebook: whose it is, when it came, and what makes up its total."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from nmtkit.results.result import Deduction, Identity, Result, Status, Verdict
from nmtkit.results.text import one_line, points, showable
from nmtkit.term.roster import Person

OUTDATED = "The checks have changed since this was graded, so this score may change."

# A student may well have done this work, so someone should look before the 0 stands.
_WORTH_A_LOOK = (Verdict.MISSING, Verdict.TIMED_OUT, Verdict.RULED_OUT, Verdict.NOT_GRADED)


class TotalLine(NamedTuple):
    """One thing that is added to the autograder's score, as the student reads it."""

    label: str
    points: float | None
    reason: str
    tells_score: bool = False  # The points are a share of the score, which may be hidden.

    def amount(self, shows_score: bool = True) -> str:
        if self.points is None or (self.tells_score and not shows_score):
            return ""
        return f"{'+' if self.points > 0 else ''}{points(self.points or 0)}"


@dataclass(slots=True)
class Row:
    """Small enough to keep for a whole class, unlike a `Result`."""

    name: str  # Unique in the results folder. The row's feedback is in the folder of this name.
    record: str  # The submission that was graded: a group's members share one. Empty if missing.
    identity: Identity
    status: Status
    score: float | None  # The autograder's.
    max_score: float
    by_function: dict[str, float] = field(default_factory=dict)
    reason: str = ""  # Why the score is less than full marks.
    concerns: list[str] = field(default_factory=list)  # Why a person should look.
    staff_notes: str = ""
    outdated: bool = False  # Graded under other checks, points or seed than today's.
    counts: bool = True  # False if another attempt of the same student counts.
    undecided: bool = False  # The total waits for a decision of the staff's, or for another run.
    submitted_at: datetime | None = None
    late: bool | None = None  # None if that is not known.
    written: float | None = None  # None until a written answer is marked.
    late_penalty: float | None = 0.0  # None if there is a late policy, and the time is not known.
    adjustment: float = 0.0
    lines: list[TotalLine] = field(default_factory=list)
    max_total: float = 0.0  # With the written questions, once marking has begun.
    is_unmarked: bool = False  # Marking has begun, and one of its answers has no mark yet.
    shows_score: bool = True  # No check is hidden from the student for good.
    person: Person | None = None
    handed_in_as: Identity = field(default_factory=Identity)  # As the download gives it.
    is_shared: bool = False  # It is, or may be, a group's submission.

    def copy(self) -> "Row":
        return replace(self, concerns=list(self.concerns), lines=list(self.lines))

    @property
    def canvas_id(self) -> str:
        own = self.identity.platform_id if self.identity.platform == "canvas" else ""
        return self.person.canvas_id or own if self.person else own

    @property
    def total(self) -> float | None:
        if self.score is None:
            return None
        total = self.score + (self.written or 0) - (self.late_penalty or 0) + self.adjustment
        return max(0.0, round(total, 2))

    @property
    def is_final(self) -> bool:
        """Whether the total can go into a gradebook."""
        complete = self.status in (Status.GRADED, Status.UNREADABLE, Status.MISSING)
        return complete and self.counts and not self.outdated and not self.undecided

    @property
    def who(self) -> str:
        """The name with an id, which tells namesakes apart."""
        known = self.identity
        number = known.student_id or known.email or known.platform_id or self.name
        return f"{known.student} ({number})" if known.student not in ("", number) else self.name


def row_of(result: Result, functions: list[str], outdated: bool = False) -> Row:
    """The autograder's part of a row."""
    graded = dict.fromkeys(check.function for check in result.checks) or functions
    reason = _reason(result)
    flags = [flag for flag in result.flags if flag not in reason]
    concerns = [*_concerns(result, reason), *result.identity.doubts, *flags]
    if outdated:
        concerns.insert(0, "Graded under earlier checks, points or seed: grade its file again.")
    return Row(
        name=result.submission,
        record=result.submission,
        identity=result.identity,
        status=result.status,
        score=(score := result.score),
        max_score=result.max_score,
        by_function={} if score is None else {name: result.score_of(name) for name in graded},
        reason=one_line(reason),
        concerns=[one_line(concern) for concern in dict.fromkeys(concerns)],
        staff_notes=showable("\n".join(result.staff_notes), 4_000),
        outdated=outdated,
        late=result.identity.late if result.identity.platform == "canvas" else None,
        max_total=result.max_score,
        shows_score=all(check.visibility != "hidden" for check in result.checks),
        handed_in_as=result.identity,
    )


def total_in_words(row: Row, shows_score: bool = True) -> list[str]:
    """For the student, where there is no page to show a table."""
    said = [OUTDATED] * row.outdated
    shows_score = shows_score and row.total is not None
    if shows_score and row.lines:
        said.append(f"Automatic score: {points(row.score or 0)}.")
    for line in row.lines:
        amount = line.amount(shows_score)
        said.append(f"{line.label}{amount and ': '}{amount}. {line.reason}".strip())
    if shows_score:
        said.append(f"Total: {points(row.total or 0)} of {points(row.max_total)}.")
    return said


def _reason(result: Result) -> str:
    if result.status is Status.GRADER_FAULT:
        cause = result.flags[0] if result.flags else "The grader failed."
        return f"{cause} There is no score yet. Grade its file again."
    if result.status in (Status.UNREADABLE, Status.MISSING):
        return result.notes[0] if result.notes else "Nothing could be graded."
    if result.status is Status.INCOMPLETE:
        return "Time ran out before every check was graded."
    if result.checks and all(check.verdict is Verdict.NOT_STARTED for check in result.checks):
        return "Nothing is started: perhaps it was handed in before it was saved."
    first_of_each: dict[str, Deduction] = {}
    for line in result.rubric:
        if line.verdict not in (Verdict.WAITING, Verdict.NOT_GRADED):
            first_of_each.setdefault(line.function, line)
    return " ".join(map(_cause, first_of_each.values()))


def _cause(line: Deduction) -> str:
    if line.verdict is Verdict.CRASHED and line.example and line.example.got and not line.mistake:
        error = line.example.got.partition("\n")[0]
        return f"{line.function}: crashed ({showable(error, 120)})."
    if line.verdict is Verdict.NOT_STARTED:
        return f"{line.function}: not started."
    return line.title if line.function in line.title[:80] else f"{line.function}: {line.title}"


def _concerns(result: Result, reason: str) -> Iterator[str]:
    if result.status is Status.MISSING:
        return
    if result.status is not Status.GRADED or (result.score == 0 and result.max_score > 0):
        yield reason
        return
    odd = {line.function: line for line in result.rubric[::-1] if line.verdict in _WORTH_A_LOOK}
    yield from map(_cause, reversed(odd.values()))
    if result.staff_notes:
        yield "The grader left a note."
