"""The showable cases on which a mend is chosen. No scoring case has a say in that choice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import median

from nmtkit.checks.attempt import run_all
from nmtkit.checks.outcomes import CheckOutcome
from nmtkit.checks.runs import Mismatch, Rule, Run, wrong_value
from nmtkit.marking.search import Variants
from nmtkit.marking.trials import Trial, Trials
from nmtkit.sandbox.worker.wire import Case, Outcome

_FROM_A_CHECK_THAT_PASSES = 2
_LARGEST = 5  # Times the usual size of a case.


@dataclass(frozen=True, eq=False)
class Witness:
    outcome: CheckOutcome  # Of the check that it is a case of.
    case: Case
    want: Outcome
    rule: Rule

    def mismatch(self, got: Outcome) -> Mismatch | None:
        mismatch = self.rule(Run(self.case, got, self.want))
        if got.failure and not (mismatch or self.want.failure):  # Rules of behaviour let it pass.
            return wrong_value(Run(self.case, got, self.want))
        return mismatch


def witnesses(
    trials: Trials, trial: Trial, failed: list[CheckOutcome], named: Variants = ()
) -> list[Witness]:
    """All the cases of these failed checks, and a few of each check that passes.

    Where the function makes `named` mistakes, a case wants what those alone would give.
    """
    passed = [outcome for outcome in trial.outcomes if outcome.passed]
    found = [one for outcome in failed for one in _of_check(trials, outcome, named)]
    for outcome in passed:
        found += list(_of_check(trials, outcome, ()))[:_FROM_A_CHECK_THAT_PASSES]
    # The few very large cases would use up the search's steps.
    sizes = [len(repr((one.case, one.want.value))) for one in found]
    usual = median(sizes or [0])
    return [one for one, size in zip(found, sizes, strict=True) if size <= _LARGEST * usual]


def _of_check(trials: Trials, outcome: CheckOutcome, named: Variants) -> Iterator[Witness]:
    check, failure = outcome.check, outcome.failure
    own = failure.families if failure else []
    involved = tuple(one for one in named if one.edits and check.id in one.symptoms)
    source = trials.known.source(involved) if involved else None
    for family in dict.fromkeys([*own, *trials.families(check.function)[check.id]]):
        answers = trials.key.answers(check.function, family).showable
        if source:
            runs = run_all(trials.known.runner, check.function, answers, source)
            answers = [Run(run.case, run.got, run.got) for run in runs if not run.got.failure]
        plain: Rule = partial(wrong_value, tolerance=check.tolerance)
        rule = failure.find_mismatch if failure and family in own else plain
        yield from (Witness(outcome, answer.case, answer.want, rule) for answer in answers)
