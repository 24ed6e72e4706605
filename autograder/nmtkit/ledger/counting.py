"""Which of a student's attempts counts, under everything that may be true of their times.

What is not known holds a total only if it can change it. So each possibility is tried.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from itertools import combinations, permutations
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.holds import Cause, Hold
from nmtkit.ledger.lateness import Charge, Rules, Try
from nmtkit.ledger.term import FolderEntry
from nmtkit.ledger.timing import When

_MOST_UNORDERED = 5


class TimedHandIn(Struct, frozen=True, eq=False):
    part: FolderEntry
    hand_in: HandIn
    when: When
    due: datetime | None
    score: float  # With the staff's prices.
    may_score: float | None = None  # If the score is in doubt: the most that it could become.
    holds: tuple[Hold, ...] = ()  # Those about the work itself.

    @property
    def label(self) -> str:
        return self.part.facts.label_of(self.hand_in)


class Possibility(NamedTuple):
    attempt: TimedHandIn
    charge: Charge
    free_days: int  # What the student had left before this assignment.


class Choice(NamedTuple):
    outcomes: list[Possibility]  # The first is the one to show.
    holds: list[Hold]
    rivals: list[TimedHandIn]  # Others that could count instead, once their own holds are cleared.


def choose(
    attempts: Sequence[TimedHandIn],
    rules: Rules,
    free_days: Collection[int],
    total_of: Callable[[Possibility], float],
) -> Choice:
    """`free_days` has each number of days that the student may have left."""
    graded = [one for one in attempts if one.hand_in.is_graded] or [attempts[-1]]
    days = sorted(free_days, reverse=True)
    orders = _orders(graded, rules)
    # By order, then by free days, then by times.
    tried = [[list(_outcomes(order, rules, left)) for left in days] for order in orders]
    outcomes = [one for by_days in tried for by_times in by_days for one in by_times]
    holds = []
    if len(outcomes) > 1:
        holds = list(_doubts(graded, tried, rules, total_of))
    others = (one for one in attempts if one is not outcomes[0].attempt and one.holds)
    rivals = [one for one in others if _could_matter(one, graded, rules, days, outcomes)]
    return Choice(outcomes, holds, rivals)


def _doubts(
    attempts: list[TimedHandIn],
    tried: list[list[list[Possibility]]],
    rules: Rules,
    total_of: Callable[[Possibility], float],
) -> Iterator[Hold]:
    def differ(outcomes: Sequence[Possibility]) -> bool:
        return len({total_of(one) for one in outcomes}) > 1

    by_order = [by_days[0][0] for by_days in tried]
    is_other_work = rules.attempt != "best" and len({o.attempt.hand_in.hash for o in by_order}) > 1
    every_time = [[one for by_times in by_days for one in by_times] for by_days in tried]
    if is_other_work or any(map(differ, zip(*every_time, strict=False))):
        labels = " and ".join(dict.fromkeys(one.label for one in attempts))
        yield Hold(Cause.WHICH_ATTEMPT, f"The student has {labels}, and the latest is not known.")
    if any(differ(by_times) for by_days in tried for by_times in by_days):
        yield from (one.when.hold for one in attempts if one.when.hold and one.when.possible[1:])
    if any(differ(same) for by_days in tried for same in zip(*by_days, strict=True)):
        yield Hold(Cause.FREE_DAYS, "It is late, and an earlier assignment may have used the days.")


def _outcomes(order: Sequence[TimedHandIn], rules: Rules, free_days: int) -> Iterator[Possibility]:
    """All at their earliest, all at their latest, and beside those each one at all its times."""
    ends = [tuple(one.when.possible[end] for one in order) for end in (0, -1)]
    varied = (
        (*times[:place], time, *times[place + 1 :])
        for times in ends
        for place, one in enumerate(order)
        for time in one.when.possible
    )
    for times in dict.fromkeys([*ends, *varied]):
        tries = [Try(one.score, time, one.due) for one, time in zip(order, times, strict=True)]
        place, charge = rules.counting(tries, free_days)
        yield Possibility(order[place], charge, free_days)


def _could_matter(
    rival: TimedHandIn,
    graded: list[TimedHandIn],
    rules: Rules,
    days: list[int],
    outcomes: list[Possibility],
) -> bool:
    at_best = replace(rival, score=rival.score if rival.may_score is None else rival.may_score)
    attempts = [at_best if one is rival else one for one in graded]
    attempts += [at_best] * (rival not in graded)
    known = {(one.attempt, one.charge) for one in outcomes}
    return any(
        (one.attempt, one.charge) not in known
        for order in _orders(attempts, rules)
        for left in days
        for one in _outcomes(order, rules, left)
    )


def _orders(attempts: list[TimedHandIn], rules: Rules) -> Sequence[Sequence[TimedHandIn]]:
    """Each order of time that agrees with what is known."""
    if len({one.when.known for one in attempts} - {None}) == len(attempts):
        return [sorted(attempts, key=lambda one: one.when.known or 0)]
    is_one_series = len({_series(one) for one in attempts}) == 1
    places = {_place_in_series(one) for one in attempts}  # Two folders may have the same upload.
    if is_one_series and len(places) == len({one.hand_in for one in attempts}):
        return [sorted(attempts, key=_place_in_series)]
    if len(attempts) > _MOST_UNORDERED:
        return [[*attempts[n + 1 :], *attempts[: n + 1]] for n in range(len(attempts))][::-1]
    possible = [
        order
        for order in permutations(attempts)
        if not any(_came_after(first, then, rules) for first, then in combinations(order, 2))
    ]
    return possible or [attempts]


def _series(attempt: TimedHandIn) -> object:
    """Attempts of one series have an order: a platform numbers them, or the kit saw them come."""
    upload = attempt.hand_in.identity
    return upload.platform if upload.upload_number else (attempt.part.facts, attempt.hand_in.name)


def _place_in_series(attempt: TimedHandIn) -> tuple[int, int]:
    hand_in = attempt.hand_in
    return hand_in.identity.upload_number, attempt.part.facts.hand_ins[hand_in.name].index(hand_in)


def _came_after(one: TimedHandIn, other: TimedHandIn, rules: Rules) -> bool:
    if one.when.known and other.when.known:
        return one.when.known > other.when.known
    if _series(one) == _series(other):
        return _place_in_series(one) > _place_in_series(other)
    is_late = rules.days_late(one.due, one.when.possible[0])
    return bool(is_late) and not rules.days_late(other.due, other.when.possible[-1])
