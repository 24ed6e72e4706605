"""The other method of marking, `method = "checks"`: each failed check costs its points.

The usual marking still says why a check fails. This is the only place that the method changes.
"""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from nmtkit.checks.outcomes import CheckOutcome, run_check
from nmtkit.checks.runs import NoRightValuesError
from nmtkit.marking import wording
from nmtkit.marking.marks import Mark
from nmtkit.marking.rubric import RubricWriter
from nmtkit.marking.trials import Trial, Trials
from nmtkit.results.result import Deduction, Verdict


def as_sum_of_checks(trials: Trials, last: Trial, usual: Mark) -> Mark:
    """`last` is the student's own code, with their own helpers and no mend."""
    own, writer = trials.best_reading(last), RubricWriter(trials)
    unpaid = {outcome.check.id: outcome for outcome in _lost(trials, own)}
    waiting = [one for one in unpaid.values() if isinstance(one.error, NoRightValuesError)]
    lines: list[Deduction] = []
    for line in usual.deductions:
        counted = [unpaid[id] for id in line.checks if id in unpaid]
        never_ran = line.basis == "absent" or line.verdict is Verdict.SYNTAX_ERROR
        counted = [one for one in counted if never_ran or one not in waiting]
        for outcome in counted:
            del unpaid[outcome.check.id]
        if counted:
            checks = tuple(outcome.check.id for outcome in counted)
            lines.append(structs.replace(line, cost=trials.points_of(counted), checks=checks))
    waiting = [one for one in unpaid.values() if one in waiting]
    inherited = [one for one in unpaid.values() if one not in waiting]
    lines += writer.plain(inherited, Verdict.WAITING, wording.fix_first(usual.trial.replaced))
    lines += writer.plain(waiting, Verdict.WAITING, wording.WAITS_FOR_RIGHT_VALUES)
    return Mark(own, lines)


def _lost(trials: Trials, own: Trial) -> Iterator[CheckOutcome]:
    """How a function behaves counts only once it gives right values."""
    strict = replace(own.attempt, needs_right_values=True)
    for outcome in own.outcomes:
        is_of_values = outcome.failure and outcome.failure.about_values
        if not (own.has_right_values or is_of_values):
            outcome = run_check(trials.suite, strict, outcome.check)
        if not outcome.passed:
            yield outcome
