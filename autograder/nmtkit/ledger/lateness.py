"""What lateness costs, and which attempt counts. The Gradescope bundle uses these rules too."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.course.settings import AttemptRule, LatePolicy, Resubmission

DAY = timedelta(hours=24)


class Try(NamedTuple):
    """An attempt, as far as these rules need to know it."""

    score: float
    time: datetime | None  # None if it is only known that it was on time.
    due: datetime | None


class Charge(NamedTuple):
    """What its time does to one attempt."""

    days_late: int = 0
    free_days: int = 0  # How many of those it uses.
    percent: float = 0.0  # Of the points earned.
    withheld: float = 0.0  # The part of a resubmission's gain that it does not earn.
    improves_on: float | None = None  # For a resubmission: the score of the attempt on time.

    def penalty(self, earned: float) -> float:
        return round(earned * self.percent / 100, 2)

    def leaves(self, earned: float) -> float:
        return round(earned - self.penalty(earned) - self.withheld, 2)


@dataclass(frozen=True)
class Rules:
    late: LatePolicy
    resubmit: Resubmission | None
    attempt: AttemptRule
    zone: tzinfo | None  # The course's `timezone`.

    @classmethod
    def of(cls, assignment: Assignment) -> "Rules":
        course, own = assignment.course.settings, assignment.settings
        try:
            zone = ZoneInfo(course.timezone) if course.timezone else None
        except (KeyError, ValueError, OSError) as error:
            raise InputError(
                'course.toml: `timezone` must be a name such as "Europe/Madrid", '
                f"not {course.timezone!r}."
            ) from error
        return cls(course.late, own.resubmit, own.attempt or course.attempt, zone)

    def usable(self, free_days: int) -> int:
        """How many of a student's free days one assignment can take."""
        most = self.late.free_days_each
        return max(0, free_days if most is None else min(free_days, most))

    @property
    def most_usable(self) -> int:
        """For whoever cannot know a student's free days. The staff may have granted any number."""
        return self.usable(sys.maxsize) if self.late.free_days else 0

    def before_charge(self, score: float, charge: Charge) -> float:
        """The inverse of `Charge.leaves`."""
        if charge.improves_on is None or not (self.resubmit and self.resubmit.percent):
            return round(score * 100 / (100 - charge.percent), 2)
        gain = (score - charge.improves_on) * 100 / self.resubmit.percent
        return round(charge.improves_on + gain, 2)

    def days_late(self, due: datetime | None, time: datetime | None) -> int:
        """A day ends at the due time on the course's clock, so it may have 23 or 25 hours."""
        if not (due and time) or time.timestamp() - due.timestamp() <= 60 * self.late.grace_minutes:
            return 0
        clock = self.zone or due.tzinfo
        start, end = (one.astimezone(clock).replace(tzinfo=None) for one in (due, time))
        return max(1, math.ceil((end - start) / DAY))

    def counting(self, tries: Sequence[Try], free_days: int) -> tuple[int, Charge]:
        """The place of the attempt that counts, among `tries` in the order of their times."""
        charges = self.charges(tries, free_days)
        places = range(len(tries))
        unpenalised = [n for n in places if not charges[n].percent]
        first = {
            "standard": max((n for n in unpenalised if charges[n].improves_on is None), default=0),
            "latest": places[-1],
            "best": 0,
        }[self.attempt]
        best = max(places[first:], key=lambda n: (charges[n].leaves(tries[n].score), n))
        return best, charges[best]

    def charges(self, tries: Sequence[Try], free_days: int) -> list[Charge]:
        charges, on_time = [], None
        for score, time, due in tries:
            days = self.days_late(due, time)
            if not days:
                charges.append(Charge())
                on_time = score
            elif on_time is not None and self.resubmit and time and time <= self.resubmit.until:
                withheld = max(0.0, score - on_time) * (100 - self.resubmit.percent) / 100
                charges.append(Charge(withheld=round(withheld, 2), improves_on=on_time))
            else:
                free = min(days, self.usable(free_days))
                charges.append(Charge(days, free, self._percent(days - free)))
        return charges

    def is_past_last_day(self, days: int) -> bool:
        return self.late.max_days is not None and days > self.late.max_days

    def _percent(self, days: int) -> float:
        return 100 if self.is_past_last_day(days) else min(100, days * self.late.percent_per_day)

    def spoken(self, time: datetime, due: datetime | None = None) -> str:
        """On the course's clock: its `timezone`, or else the offset of the due date."""
        time = time.astimezone(self.zone or (due or time).tzinfo)
        words = f"{time.day} {time:%B %Y, %H:%M:%S} (UTC{time.isoformat()[-6:]})"
        return words.replace(":00 (", " (")
