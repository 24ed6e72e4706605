"""A row in a few words for the staff: why points were lost, what holds it, and what is odd."""

import shlex
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.holds import Cause
from nmtkit.ledger.places import root_of
from nmtkit.ledger.rows import Row
from nmtkit.results.result import Deduction, Status, Verdict
from nmtkit.results.text import one_line, points, showable


@lru_cache(maxsize=256)
def action(cause: Cause, path: Path) -> str:
    return cause.action.replace("DIR/", f"{path}/").replace("DIR", shlex.quote(str(path)))


@lru_cache(maxsize=64)
def place_of(facts: Facts) -> Path:
    """As it is typed in the course's folder, wherever this command runs."""
    path, root = facts.folder.path.resolve(), root_of(facts.assignment.course)
    return path.relative_to(root) if path.is_relative_to(root) else path


def needs_a_person(row: Row) -> list[str]:
    """Each cause with its details and its action. Empty exactly when nothing holds the total."""
    said = []
    for cause in dict.fromkeys(hold.cause for hold in row.holds):
        details = dict.fromkeys(one_line(hold.detail) for hold in row.holds if hold.cause is cause)
        said.append(f"{cause.label}. {' '.join(details)} {action(cause, place_of(row.facts))}")
    return said


def remarks(row: Row) -> Iterator[str]:
    """These hold nothing."""
    yield from map(one_line, row.remarks)
    if row.entry.standing != "enrolled" and row.counts in ("left", "no"):
        yield "They have left the course." if row.counts == "left" else "They are not a student."
    if row.counted_instead:
        yield f"{row.counted_instead} counts instead."
    if row.hand_in and len(own := row.facts.hand_ins[row.hand_in.name]) > 1:
        yield f"This is {row.facts.label_of(row.hand_in)}, of {len(own)} hand-ins."
    if row.lms_grade:
        yield f"The LMS has {row.lms_grade}, which stays."
    if differs_on_gradescope(row):
        yield f"Gradescope shows {points(row.gradescope_total or 0)}."


def differs_on_gradescope(row: Row) -> bool:
    is_comparable = row.counts == "yes" and row.total is not None
    return is_comparable and row.gradescope_total not in (None, row.total)


def reasons(row: Row) -> dict[str, bool]:
    """The reason, with True; then every further mistake and hold, for the report's filter."""
    first = reason(row)
    lines = () if row.score is None else row.result.rubric
    more = [f"{one.function}: {one.title}" for one in lines if one.title not in first]
    more += [hold.cause.label for hold in row.holds]
    return {first: True} | dict.fromkeys(map(one_line, more), False)


def reason(row: Row) -> str:
    """Why the automatic score is less than full marks."""
    result = row.result
    if result.status is Status.GRADER_FAULT:
        return one_line(
            f"{''.join(result.flags[:1]) or 'The grader failed.'} There is no score yet."
        )
    if result.status in (Status.UNREADABLE, Status.MISSING):
        return one_line(result.notes[0] if result.notes else "Nothing could be graded.")
    if result.status is Status.INCOMPLETE:
        return "Time ran out before every check was graded."
    if not row.score and {line.verdict for line in result.rubric} == {Verdict.NOT_STARTED}:
        return "Nothing is started: perhaps it was handed in before it was saved."
    first_of_each: dict[str, Deduction] = {}
    for line in result.rubric:
        if line.verdict not in (Verdict.WAITING, Verdict.NOT_GRADED):
            first_of_each.setdefault(line.function, line)
    return one_line(" ".join(map(_cause, first_of_each.values())))


def _cause(line: Deduction) -> str:
    if line.verdict is Verdict.CRASHED and line.example and line.example.got and line.group:
        error = line.example.got.partition("\n")[0]
        return f"{line.function}: crashed ({showable(error, 120)})."
    if line.verdict is Verdict.NOT_STARTED:
        return f"{line.function}: not started."
    return line.title if line.function in line.title[:80] else f"{line.function}: {line.title}"
