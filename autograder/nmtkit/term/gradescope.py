"""The late policy and the daily cap inside the Gradescope bundle, from its metadata.

Times are the submissions' own, so a regrade on a later day gives the same result.
"""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from nmtkit.course import Assignment
from nmtkit.course.settings import Visibility
from nmtkit.feedback.sections import EVERYTHING
from nmtkit.results.text import counted, points
from nmtkit.term.lateness import DAY, penalty, spoken

Results = dict[str, Any]
Time = Annotated[datetime, Meta(tz=True)]

_OVER_CAP = "over_daily_cap"


class _Dates(Struct):
    due_date: Time | None = None


class _User(Struct):
    assignment: _Dates | None = None  # With this student's extension, if Gradescope gives it.


class _Previous(Struct):
    submission_time: Time
    score: float | str | None = None
    autograder_error: bool | None = False
    results: Results | None = None  # Only the latest has them.


class Metadata(Struct):
    created_at: Time
    assignment: _Dates | None = None
    users: list[_User] = []
    previous_submissions: list[_Previous] = []


def read_metadata(path: Path, assignment: Assignment) -> Metadata | None:
    """None if the course has no use for it. If it cannot be read, the student gets the benefit."""
    late = assignment.course.settings.late
    if not (_cap(assignment) or (late.percent_per_day and late.on_gradescope)):
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=Metadata)
    except (OSError, msgspec.DecodeError) as error:
        print(f"No late penalty or daily cap is applied, since {path.name} is unusable: {error}")
        return None


def over_daily_cap(metadata: Metadata | None, assignment: Assignment) -> Results | None:
    """The results for a submission that is past the cap and so is not graded; else None."""
    cap = _cap(assignment)
    if not metadata or not cap:
        return None
    earlier = [
        one
        for one in sorted(metadata.previous_submissions, key=lambda one: one.submission_time)
        if one.submission_time < metadata.created_at and not one.autograder_error
    ]
    # Gradescope does not say which ones were refused, so the rule is played through again.
    graded: list[_Previous] = []
    for one in earlier:
        if not _was_not_graded(one) and len(_day_before(one.submission_time, graded)) < cap:
            graded.append(one)
    recent = _day_before(metadata.created_at, graded)
    if len(recent) < cap:
        return None
    last, next_time = graded[-1], recent[-cap].submission_time + DAY
    output = (
        f"This submission was not graded: the limit is {counted(cap, 'submission')} in 24 hours. "
        f"You keep the score of the one from {spoken(last.submission_time)}. "
        f"You can hand in again from {spoken(next_time)}."
    )
    kept = earlier[-1].results or {}
    # The tests go with the score, since a hidden test is what keeps the score from the student.
    tests = kept.get("tests") or []
    if not tests and any(shown != "visible" for shown in _visibilities(assignment)):
        shown = max(_visibilities(assignment), key=EVERYTHING.index)
        tests = [
            {"name": "Your earlier score", "score": float(last.score or 0), "visibility": shown}
        ]
    return {
        "score": float(last.score or 0),
        "max_score": assignment.max_score,
        "output": output,
        "output_format": "text",
        "test_name_format": "text",
        "test_output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "extra_data": {"assignment": assignment.name, "status": _OVER_CAP},
    }


def with_late_penalty(
    results: Results, metadata: Metadata | None, assignment: Assignment
) -> Results:
    """The penalty is a test with a negative score, so that the tests still add up to the score."""
    policy = assignment.course.settings.late
    due = _due(metadata, assignment) if metadata else None
    if not (metadata and due and policy.on_gradescope and policy.percent_per_day):
        return results
    is_late, cost, reason = penalty(policy, due, metadata.created_at, results["score"])
    if not is_late:
        return results
    shown = max(_visibilities(assignment), key=EVERYTHING.index)  # The cost tells the score.
    test = {
        "name": "Late penalty",
        "score": -cost or 0.0,
        "max_score": 0.0,
        "status": "failed",
        "output": f"{reason} Your score before the penalty is {points(results['score'])}.",
        "visibility": shown,
        "tags": ["late_penalty"],
    }
    return results | {
        "score": round(results["score"] - cost, 2),
        "output": f"{reason}\n\n{results['output']}".strip(),
        "tests": [*results["tests"], test],
    }


def _cap(assignment: Assignment) -> int | None:
    return assignment.settings.submissions_per_day or assignment.course.settings.submissions_per_day


def _due(metadata: Metadata, assignment: Assignment) -> datetime | None:
    """The latest that Gradescope has for anyone in the group; else the course's."""
    dates = (metadata.assignment, *(user.assignment for user in metadata.users))
    known = (one.due_date for one in dates if one and one.due_date)
    return max(known, default=assignment.settings.due)


def _day_before(time: datetime, graded: list[_Previous]) -> list[_Previous]:
    return [one for one in graded if time - one.submission_time < DAY]


def _was_not_graded(previous: _Previous) -> bool:
    extra = (previous.results or {}).get("extra_data")
    return isinstance(extra, dict) and extra.get("status") in ("grader_fault", _OVER_CAP)


def _visibilities(assignment: Assignment) -> list[Visibility]:
    return [*map(assignment.visibility, assignment.functions), *assignment.settings.show.values()]
