"""The late policy, which is the same here and on Gradescope."""

import math
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.course.settings import LatePolicy
from nmtkit.results.text import counted, points

DAY = timedelta(hours=24)


class Penalty(NamedTuple):
    is_late: bool
    points: float = 0.0
    reason: str = ""  # For the student.


def penalty(policy: LatePolicy, due: datetime, submitted_at: datetime, earned: float) -> Penalty:
    """Past the grace period, each 24 hours begun after `due` costs a share of what was earned."""
    # Timestamps, since Python ignores a change of the clocks between two times of one zone.
    delay = timedelta(seconds=submitted_at.timestamp() - due.timestamp())
    if delay <= timedelta(minutes=policy.grace_minutes):
        return Penalty(is_late=False)
    days = math.ceil(delay / DAY)
    percent = min(100, days * policy.percent_per_day)
    reason = (
        f"It was due {spoken(due)} and handed in {spoken(submitted_at.astimezone(due.tzinfo))}. "
        f"That counts as {counted(days, 'day')} late, and costs {points(percent)}% of the points "
        "that you earned."
    )
    return Penalty(True, round(earned * percent / 100, 2), reason)


def spoken(time: datetime) -> str:
    return f"{time.day} {time:%B %Y, %H:%M:%S} (UTC{time.isoformat()[-6:]})".replace(":00 (", " (")


def course_zone(assignment: Assignment) -> tzinfo | None:
    """For a time that has no offset: the course's `timezone`, or else the due date's offset."""
    name, due = assignment.course.settings.timezone, assignment.settings.due
    try:
        return ZoneInfo(name) if name else due.tzinfo if due else None
    except (KeyError, ValueError, OSError) as error:
        raise InputError(
            f'course.toml: `timezone` must be a name such as "Europe/Madrid", not {name!r}.'
        ) from error
