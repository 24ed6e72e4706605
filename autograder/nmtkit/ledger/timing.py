"""What is known of when a hand-in came. Where that is little, these are the times to try."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.holds import Cause, Hold
from nmtkit.platforms.people import PlatformWord

_MOMENT = timedelta(seconds=1)


class When(NamedTuple):
    possible: tuple[datetime | None, ...]  # Earliest first. None means on time.
    known: datetime | None = None  # For people to read.
    hold: Hold | None = None  # If the possible times give different totals.


def when_of(
    facts: Facts, hand_in: HandIn, due: datetime | None, said: PlatformWord, now: datetime
) -> Iterator[When]:
    """One for each time that these same files were handed in."""
    upload, memory = hand_in.identity, facts.memory
    if by_staff := memory.staff_times.get(hand_in.id):
        yield When((by_staff[1],), by_staff[1])
    elif time := upload.submitted_at:
        is_this = said.submission_id == upload.platform_id and not hand_in.arrival.is_from_memo
        yield When((None if is_this and said.is_on_time else time,), time)
    elif times := memory.roster_times.get(hand_in.id):
        yield from (_on_the_clock(facts, hand_in, time) for time in times)
    elif not due or (upload.platform == "canvas" and upload.late is False):
        yield When((None,))
    else:
        yield _unknown(facts, hand_in, due, hand_in.arrival.time or now)


def zone_of(facts: Facts) -> tzinfo:
    """For a time without an offset."""
    due = facts.assignment.settings.due
    return facts.rules.zone or (due.tzinfo if due else None) or timezone.utc


def _on_the_clock(facts: Facts, hand_in: HandIn, time: datetime) -> When:
    """Without `timezone`, the clocks may or may not have changed since the due date."""
    due = facts.assignment.settings.due
    if time.tzinfo or facts.rules.zone or not due:
        time = time if time.tzinfo else time.replace(tzinfo=zone_of(facts))
        return When((time,), time)
    offsets = _offsets_at(time.replace(minute=0, second=0), due)
    possible = sorted(time.replace(tzinfo=timezone(offset)) for offset in offsets)
    detail = f"{facts.label_of(hand_in)}: the clocks may have changed since the due date."
    return When(tuple(possible), time.replace(tzinfo=due.tzinfo), Hold(Cause.NO_ZONE, detail))


@cache
def _offsets_at(time: datetime, due: datetime) -> set[timedelta]:
    found = {zone.utcoffset(time) for zone in _zones_like(due, due.utcoffset())}
    return {offset for offset in (*found, due.utcoffset()) if offset is not None}


@cache
def _zones_like(due: datetime, offset: timedelta | None) -> list[ZoneInfo]:
    zones = map(ZoneInfo, available_timezones())
    return [zone for zone in zones if due.astimezone(zone).utcoffset() == offset]


def _unknown(facts: Facts, hand_in: HandIn, due: datetime, seen: datetime) -> When:
    """It came before the kit first saw it. If Canvas calls it late, it came after the due date."""
    label, rules = facts.label_of(hand_in), facts.rules
    where = " A new worksheet as --roster has it." * (hand_in.identity.platform == "moodle")
    hold = Hold(Cause.NO_TIME, f"{label}: its time is not known.{where}", hand_in.id)
    earliest = None
    if hand_in.identity.late:
        earliest = min(seen, (facts.assignment.settings.due or due) + _MOMENT)
        hold = Hold(Cause.LATE_TIME, f"{label}: Canvas marks it late, and does not say how late.")
    elif facts.memory.accepts(hold):
        return When((None,))
    turns = [due + timedelta(minutes=rules.late.grace_minutes)]
    turns += [rules.resubmit.until] if rules.resubmit else []
    between = (turn + _MOMENT for turn in sorted(turns) if turn < seen)
    return When(tuple(dict.fromkeys([earliest, *between, seen])), hold=hold)
