"""Mark one function: mechanical slips, then the catalogue, then general mends, then an estimate.

After each mend, marking goes on with the mended code. No mend costs more than leaving it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from nmtcourse.errors import InputError
from nmtkit.checks.outcomes import CheckOutcome
from nmtkit.course.catalogue import Mistake
from nmtkit.marking.costs import Costs, costs_of
from nmtkit.marking.faults import Findings, find_faults
from nmtkit.marking.handin import Handin, Mend
from nmtkit.marking.mend_search import MendStep, find_mends
from nmtkit.marking.prices import severity_price, share_out, slip_price
from nmtkit.marking.rubric import RubricWriter
from nmtkit.marking.slip_search import find_slip
from nmtkit.marking.symptoms import check_symptoms, differing
from nmtkit.marking.trials import Trial, Trials
from nmtkit.results.result import Deduction

_MOST_SLIPS = 4
_MOST_MENDS_CONFIRMED = 3


@dataclass(frozen=True)
class Mark:
    trial: Trial  # The last one, with every mend made.
    deductions: list[Deduction] = field(default_factory=list)

    @property
    def cost(self) -> float:
        return round(sum(deduction.cost for deduction in self.deductions), 2)

    @property
    def has_an_estimate(self) -> bool:
        return any(deduction.basis == "estimate" for deduction in self.deductions)


@dataclass(frozen=True)
class _Slip:
    mend: Mend
    deduction: Deduction
    trials: list[Trial]  # Of the mended code, the best first.


@dataclass(frozen=True)
class FunctionMarking:
    """Its methods raise OutOfTimeError at the deadline."""

    trials: Trials
    wrong_helpers: list[str]  # The earlier graded functions that fail a check.
    helpers_slips: Sequence[Mistake] = ()  # See `Trials.fairest`.

    def mark(self, last: Trial) -> Mark:
        """`last` is the function as Run All leaves it."""
        own = self.trials.fairest(last, self.wrong_helpers, self.helpers_slips)
        mended, slips = own, list[Deduction]()
        before_a_guess = None
        while len(slips) < _MOST_SLIPS and (found := self._without_a_slip(mended[0], slips)):
            if found.mend.is_a_guess and not before_a_guess:
                before_a_guess = mended, slips
            mended, slips = found.trials, [*slips, found.deduction]
        mark = self._mark(mended, slips)
        if before_a_guess and mark.has_an_estimate and not mark.trial.has_right_values:
            mended, slips = before_a_guess
            mark = self._mark(mended, slips, may_search=False)
        # Where every point has a cause, a slip must not hide a mistake behind a kinder estimate.
        is_settled = all(one.basis in ("mend", "mistake") for one in mark.deductions)
        if not slips or (is_settled and not own[0].has_right_values):
            return mark
        leaving = self._mark(own, [], may_search=False)
        is_a_gain = mark.cost < leaving.cost or (
            mark.cost == leaving.cost and not mark.trial.failed
        )
        return mark if is_a_gain else leaving

    def _without_a_slip(self, before: Trial, slips: list[Deduction]) -> _Slip | None:
        trials = self.trials
        if not before.failed or before.obstacle or before.outcomes[0].shortcut:
            return None
        mend = find_slip(trials, before, self.wrong_helpers)
        after = mend and self._run(before.function, before.handin, mend)
        if not (mend and after and (spoiled := _spoiled(before, after[0]))):
            return None
        left = trials.points_of(before.outcomes) - sum(slip.cost for slip in slips)
        cost = round(min(slip_price(trials.assignment), trials.points_of(spoiled), left), 2)
        return _Slip(mend, RubricWriter(trials).of_slip(before, mend, spoiled, cost), after)

    def _run(self, function: str, handin: Handin, mend: Mend) -> list[Trial] | None:
        with suppress(InputError):  # The mended file is past a limit.
            last = self.trials.run(function, handin.mended(mend))
            return self.trials.fairest(last, self.wrong_helpers, self.helpers_slips)
        return None

    def _mark(
        self, candidates: list[Trial], slips: list[Deduction], may_search: bool = True
    ) -> Mark:
        writer, best = RubricWriter(self.trials), candidates[0]
        spent = sum(slip.cost for slip in slips)
        if not best.failed:
            return Mark(best, slips)
        if whole := writer.whole_function(best):
            return Mark(best, slips + whole)
        findings, costs = self._cheapest(candidates, spent)
        if may_search and findings.unnamed and not findings.trial.obstacle:
            mended = self._with_mends(findings, costs, spent)
            if mended:
                return Mark(mended.trial, slips + mended.deductions)
        return Mark(costs.trial, slips + writer.of_costs(costs))

    def _cheapest(self, candidates: list[Trial], spent: float) -> tuple[Findings, Costs]:
        """A caller that suits its own wrong helper can fail every check with either helper."""
        found = [find_faults(self.trials, candidates[0])]
        for other in candidates[1:2] if not found[0].shows_work else ():
            if not RubricWriter(self.trials).whole_function(other):
                found.append(find_faults(self.trials, other))
        priced = ((findings, costs_of(self.trials, findings, spent)) for findings in found)
        return min(priced, key=lambda pair: pair[1].total)

    def _with_mends(self, findings: Findings, leaving: Costs, spent: float) -> Mark | None:
        """The first that the scoring cases confirm."""
        trials, before = self.trials, findings.trial
        failed = [outcome for fault in findings.unnamed for outcome in fault.outcomes]
        found = find_mends(trials, before, failed, findings.named)
        for steps in islice(found, _MOST_MENDS_CONFIRMED):
            after = self._run(before.function, steps[-1].handin, steps[-1].mend)
            if not after or _breaks_a_case(before, after[0]):
                continue
            has_gained = findings.named or len(after[0].failed) < len(before.failed)
            has_gained = has_gained or after[0].has_right_values > before.has_right_values
            if has_gained and (mark := self._confirmed(steps, failed, leaving, after[0], spent)):
                return mark
        return None

    def _confirmed(
        self,
        steps: tuple[MendStep, ...],
        failed: list[CheckOutcome],
        leaving: Costs,
        after: Trial,
        spent: float,
    ) -> Mark | None:
        trials, writer = self.trials, RubricWriter(self.trials)
        if after.failed and writer.whole_function(after):
            return None
        findings = find_faults(trials, after)
        left = {one.check.id for fault in findings.unnamed for one in fault.outcomes}
        passed = {outcome.check.id for outcome in after.passed}
        passed |= {outcome.check.id for outcome in failed} - left
        fixed = [outcome for outcome in leaving.trial.failed if outcome.check.id in passed]
        promised = {one.outcome.check.id for step in steps for one in step.fixed}
        if not fixed or (promised <= left):
            return None
        shares = _share_checks(steps, fixed)
        departure = severity_price(trials.assignment, after.function, "departure")
        most = trials.points_of(after.outcomes) if not leaving.trial.has_right_values else None
        prices = [min(departure, most or trials.points_of(own)) for own in shares]
        room = leaving.total - costs_of(trials, findings, spent).total
        if room <= 0 or (findings.unnamed and sum(prices) >= room):
            return None
        prices = share_out(min(sum(prices), room), prices)
        lines = [
            writer.of_mend(leaving.trial, step, own, price)
            for step, own, price in zip(steps, shares, prices, strict=True)
        ]
        return Mark(after, lines + writer.of_costs(costs_of(trials, findings, spent + sum(prices))))


def _spoiled(before: Trial, after: Trial) -> list[CheckOutcome]:
    """The checks in which a slip had a part; none if its mend changes nothing, or does harm."""
    function = before.function
    if function in (*before.program.missing, *before.program.stubs):
        is_the_same = before.program.missing.get(function) == after.program.missing.get(function)
        return (
            [] if is_the_same and after.program.stubs == before.program.stubs else before.outcomes
        )
    pairs = zip(before.outcomes, after.outcomes, strict=True)
    changed = [
        old for old, new in pairs if old.failure and differing(*map(check_symptoms, (old, new)))
    ]
    if _has_got_worse(before, after):
        return []
    return changed if before.has_right_values or not changed else changed + before.passed


def _has_got_worse(before: Trial, after: Trial) -> bool:
    """Rules of behaviour do not count: code that crashes at once breaks none."""
    pairs = zip(before.outcomes, after.outcomes, strict=True)
    return any(old.passed and new.failure and new.failure.about_values for old, new in pairs)


def _breaks_a_case(before: Trial, after: Trial) -> bool:
    """A test with plain asserts stops at its first failure, so it shows only whether it passes."""
    pairs = zip(before.outcomes, after.outcomes, strict=True)
    drawn = {
        new.check.id
        for old, new in pairs
        if old.failure and not any(family.is_written_out for family in old.failure.families)
    }
    is_newly_wrong = any(check in drawn for check, _ in after.wrong_cases - before.wrong_cases)
    return is_newly_wrong or _has_got_worse(before, after)


def _share_checks(
    steps: tuple[MendStep, ...], fixed: list[CheckOutcome]
) -> list[list[CheckOutcome]]:
    """For each mend, the checks whose cases it put right; all of them, if it only paved the way."""
    own = [{one.outcome.check.id for one in step.fixed} for step in steps]
    rest = {outcome.check.id for outcome in fixed}.difference(*own)
    own[0] |= rest if own[0] else set()
    return [[one for one in fixed if one.check.id in ids] or fixed for ids in own]
