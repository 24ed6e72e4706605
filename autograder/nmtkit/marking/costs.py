"""What each fault of one function costs: a mistake its price, and the rest an estimate."""

from dataclasses import dataclass, replace

from nmtkit.marking.estimate import MOST_FOR_METHOD, share_for_method
from nmtkit.marking.faults import Fault, Findings
from nmtkit.marking.prices import mistake_price, rounded_price, severity_price
from nmtkit.marking.trials import Trial, Trials
from nmtkit.results.result import Verdict


@dataclass(frozen=True)
class Costs:
    trial: Trial
    named: list[tuple[Fault, float]]
    unnamed: list[Fault]  # One estimate covers them all.
    estimate: float = 0
    is_by_method: bool = False  # Or else the estimate is the points of the failed checks.

    @property
    def total(self) -> float:
        return round(sum(cost for _, cost in self.named) + self.estimate, 2)


def costs_of(trials: Trials, findings: Findings, spent: float = 0) -> Costs:
    """With what is `spent` on mends, they are never more than the function is worth."""
    trial, unnamed = findings.trial, findings.unnamed
    left = round(trials.points_of(trial.outcomes) - spent, 2)
    named = []
    for fault in (fault for fault in findings.faults if fault not in unnamed):
        named.append((fault, min(_price(trials, fault), left)))
        left = round(left - named[-1][1], 2)
    if not unnamed:
        return Costs(trial, named, [])
    by_checks = min(_points_of_checks(trials, findings), left)
    least = left * (1 - MOST_FOR_METHOD)
    if least < by_checks and not trial.obstacle:
        by_method = left * (1 - share_for_method(trials, findings))
        by_method = min(rounded_price(trials.assignment, by_method), left)
        # The score of a time-out is final, unless much work lies behind it.
        only_hangs = all(fault.verdict is Verdict.TIMED_OUT for fault in unnamed)
        if by_method < by_checks - least * only_hangs:
            return Costs(trial, named, _with_unearned(findings), by_method, is_by_method=True)
    return Costs(trial, named, _with_unearned(findings), by_checks)


def _price(trials: Trials, fault: Fault) -> float:
    """Of mistakes that fit equally well, the lowest."""
    mistakes = [fault.mistake] if fault.mistake else fault.candidates
    prices = [mistake_price(trials.assignment, mistake) for mistake in mistakes]
    return min(trials.points_of(fault.outcomes) if price is None else price for price in prices)


def _points_of_checks(trials: Trials, findings: Findings) -> float:
    """Checks that keep their own rule, and fail only by the result's form, are one convention."""
    trial = findings.trial
    if (
        not findings.shows_work
    ):  # Rules such as "it changes nothing" are not earned by doing nothing.
        return trials.points_of(trial.outcomes)
    kept = [outcome for fault in findings.unnamed for outcome in fault.rule_kept]
    broken = [one for fault in findings.unnamed for one in fault.outcomes if one not in kept]
    convention = severity_price(trials.assignment, trial.function, "convention")
    return round(trials.points_of(broken) + min(trials.points_of(kept), convention), 2)


def _with_unearned(findings: Findings) -> list[Fault]:
    first, *others = findings.unnamed
    passed = [one for one in findings.trial.outcomes if one.passed and not findings.shows_work]
    return [replace(first, unearned=passed), *others]
