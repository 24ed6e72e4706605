"""Which of one student's submissions counts."""

from typing import NamedTuple

from nmtkit.course import Assignment
from nmtkit.course.settings import AttemptRule
from nmtkit.term.rows import Row, TotalLine


class Attempt(NamedTuple):
    row: Row
    work: str  # The hash of its files.
    counts: bool | None  # As the staff have said.


def attempt_rule(assignment: Assignment) -> AttemptRule:
    return assignment.settings.attempt or assignment.course.settings.attempt


def choose_attempt(attempts: list[Attempt], rule: AttemptRule) -> None:
    """Leave `counts` true on one row. If the rule cannot tell, all wait for the staff."""
    allowed = [one for one in attempts if one.counts is not False]
    allowed = [one for one in allowed if one.counts] or allowed
    chosen = None if not allowed else _best(allowed) if rule == "best" else _latest(allowed)
    for attempt in attempts:
        row = attempt.row
        if chosen is None and attempt in allowed:
            others = ", ".join(other.row.name for other in allowed if other is not attempt)
            row.undecided = True
            row.concerns.insert(
                0,
                f"The same student also has the row {others}, and the {rule} is not known. Put "
                "yes in the `counts` column of adjustments.csv for the one that counts.",
            )
        elif attempt is not chosen:
            row.counts, row.concerns = False, []
            other = f"Your submission {chosen.row.record} counts." if chosen else ""
            row.lines.insert(0, TotalLine("This submission does not count", None, other))


def _best(attempts: list[Attempt]) -> Attempt | None:
    if len(attempts) > 1 and not all(one.row.is_final for one in attempts):
        return None
    highest = max(one.row.total or 0 for one in attempts)
    best = [one for one in attempts if (one.row.total or 0) == highest]
    return _latest(best) or best[0]


def _latest(attempts: list[Attempt]) -> Attempt | None:
    times = [row.submitted_at for row, _, _ in attempts]
    order = [time.timestamp() for time in times if time]
    if len(order) < len(attempts):
        numbers = [float(row.identity.upload_number) for row, _, _ in attempts]
        is_one_series = all(numbers) and len({row.identity.platform for row, _, _ in attempts}) == 1
        order = numbers if is_one_series else [0.0] * len(attempts)
    latest = [one for one, place in zip(attempts, order, strict=True) if place == max(order)]
    # Two downloads may hold the same submission.
    return latest[0] if len({(one.work, one.row.total) for one in latest}) == 1 else None
