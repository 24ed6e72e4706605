"""Sort one function's failed checks into faults, so that each cause is counted once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from nmtkit.checks.outcomes import CheckOutcome, run_check
from nmtkit.checks.runs import Run
from nmtkit.course.catalogue import Mistake
from nmtkit.course.fingerprints import digest
from nmtkit.marking.known import in_time
from nmtkit.marking.placeholders import is_unfinished
from nmtkit.marking.search import Explanation, Match, Variant, Variants, explain
from nmtkit.marking.symptoms import case_name, check_symptoms, leaves
from nmtkit.marking.trials import StudentExperiments, Trial, Trials
from nmtkit.results.result import Verdict
from nmtkit.sandbox.runner import FATAL
from nmtkit.sandbox.worker.wire import OUT_OF_STEPS, TIMED_OUT, Failure, Outcome

# Enough to tell two faults apart, and few enough that rounding seldom splits a group.
_FLOATS_IN_A_GROUP_ID = 8
_FEWEST_VARIED_RESULTS = 3


@dataclass(eq=False)
class Fault:
    outcomes: list[CheckOutcome]  # The failed checks in which it has a part.
    variant: Variant | None = None  # The way in which it makes a catalogued mistake.
    candidates: list[Mistake] = field(default_factory=list)  # If several fit, and none is named.
    beside: Variants = ()  # The function's other known mistakes.
    error: Failure | None = None  # If the call gave no value.
    rule_kept: list[CheckOutcome] = field(default_factory=list)  # Failed, but not by their rule.
    unearned: list[CheckOutcome] = field(default_factory=list)  # Passed, but by doing nothing.

    @property
    def mistake(self) -> Mistake | None:
        return self.variant.mistake if self.variant else None

    @property
    def verdict(self) -> Verdict:
        if self.error is None:
            return Verdict.WRONG
        return (
            Verdict.TIMED_OUT if self.error.kind in (TIMED_OUT, OUT_OF_STEPS) else Verdict.CRASHED
        )


@dataclass(frozen=True)
class Findings:
    trial: Trial
    faults: list[Fault]
    shows_work: bool  # Some of its results are right, or are those of a known mistake.
    named: Variants = ()
    unexplained_runs: list[Run] = field(default_factory=list)  # Those with wrong values.

    @property
    def unnamed(self) -> list[Fault]:
        return [fault for fault in self.faults if not (fault.mistake or fault.candidates)]


def find_faults(trials: Trials, trial: Trial) -> Findings:
    if not trial.failed:
        return Findings(trial, [], shows_work=True)
    checks = [outcome.check.id for outcome in trial.outcomes]
    catalogue = trials.known.variants(trial.function)
    experiments = StudentExperiments(trials, trial)
    results_vary = _results_vary(trial)
    # Results that hardly vary fit many stacks of mistakes, and unfinished code gives such results.
    if not results_vary and is_unfinished(trial.program.code_of(trial.function), trial.function):
        catalogue = [variant for variant in catalogue if not variant.changes_values]
    explanation = explain(checks, catalogue, experiments, may_stack=results_vary)
    if explanation.unexplained and not _has_a_right_check(trial, explanation):
        # Code that gets nothing right fails edge cases too, and not for a reason of their own.
        catalogue = [v for v in catalogue if checks[0] in v.symptoms or not v.changes_values]
        if any(variant not in catalogue for variant in explanation.variants):
            explanation = explain(checks, catalogue, experiments, may_stack=False)
    faults = [_matched(trial, match, explanation) for match in explanation.matches]
    left = _with_clues(trials, trial, explanation)
    faults += _proven(catalogue, left, explanation, faults)
    faults = _without_consequences(faults) + _unnamed(left, explanation)
    faults = [fault for fault in faults if fault.outcomes]
    explained = {outcome.check.id for fault in faults for outcome in fault.outcomes}
    if rest := [outcome for outcome in trial.failed if outcome.check.id not in explained]:
        faults = faults or [Fault([])]
        faults[0].outcomes += rest  # The mistakes spoil these together, and none does by itself.
    faults.sort(key=lambda fault: checks.index(fault.outcomes[0].check.id))
    for fault in () if results_vary and _results_are_full(trial) else faults:
        fault.rule_kept = []  # Its steps may be right, but little of them is in the result.
    shows_work = _has_a_right_check(trial, explanation) or any(f.rule_kept for f in faults)
    runs = [
        run
        for outcome in left
        for name, run in _failed_runs(outcome)
        if (outcome.check.id, name) in explanation.unexplained and _is_about_values(outcome)
    ]
    return Findings(trial, faults, shows_work, explanation.variants, runs)


def _results_vary(trial: Trial) -> bool:
    """In what they hold, and not only in their size."""
    runs = trial.runs
    return _kinds(run.got for run in runs) >= _kinds(run.want for run in runs)


def _kinds(outcomes: Iterable[Outcome]) -> int:
    """How many different ones there are, counted only as far as it matters."""
    found: set[frozenset[str]] = set()
    for outcome in outcomes:
        if len(found) < _FEWEST_VARIED_RESULTS:
            found.add(frozenset(map(repr, leaves(outcome.value))))
    return len(found)


def _results_are_full(trial: Trial) -> bool:
    """Whether they hold at least half as much as the right ones."""
    returned = [run for run in trial.runs if not run.got.failure]
    got, wanted = (
        [x for run in returned for x in leaves(getattr(run, side).value)]
        for side in ("got", "want")
    )
    return 2 * len(got) >= len(wanted)


def _is_about_values(outcome: CheckOutcome) -> bool:
    return bool(outcome.failure and outcome.failure.about_values)


def group_of(outcomes: list[CheckOutcome]) -> str:
    """Equal for all submissions that fail these checks in the same way."""
    found = sorted((outcome.check.id, check_symptoms(outcome)) for outcome in outcomes)
    values = [x for _, cases in found for value in cases.values() for x in leaves(value)]
    floats = islice((x for x in values if isinstance(x, float)), _FLOATS_IN_A_GROUP_ID)
    exact = sorted(repr(x) for x in values if not isinstance(x, float))
    cases = [(check, sorted(cases)) for check, cases in found]
    return group_id(cases, exact, [f"{x:.3g}" for x in floats])


def group_id(*signs: object) -> str:
    """It starts with a letter, or a spreadsheet might take it for a number."""
    return f"g{digest(*signs)[:11]}"


def crash_site(failure: Failure | None) -> object:
    """Two errors are one fault if they are of one type, on one line of the student's."""
    if failure is None:
        return None
    return failure.kind if failure.kind in FATAL else (failure.kind, *failure.frames[-1:])


def _matched(trial: Trial, match: Match, explanation: Explanation) -> Fault:
    mistake = match.variant.mistake
    outcomes = [outcome for outcome in trial.failed if outcome.check.id in match.checks]
    beside = tuple(variant for variant in explanation.variants if variant is not match.variant)
    own = match.variant.symptoms
    runs = (
        run
        for outcome in outcomes[:1]
        for name, run in _failed_runs(outcome)
        if isinstance(own.get(outcome.check.id, {}).get(name), str)
    )
    error = next((run.got.failure for run in runs), None)
    if match.rivals:
        return Fault(outcomes, None, [mistake, *match.rivals], beside, error)
    return Fault(outcomes, match.variant, [], beside, error)


def _with_clues(trials: Trials, trial: Trial, explanation: Explanation) -> list[CheckOutcome]:
    """The checks with unexplained cases, run again so that each shows what the model was asked."""
    open_checks = {check for check, _ in explanation.unexplained}
    left = [outcome for outcome in trial.failed if outcome.check.id in open_checks]
    if trial.attempt.runner.given_up:
        return left
    attempt = trials.attempt(trials.for_feedback(trial))
    for place, outcome in enumerate(left):
        if outcome.failure and outcome.failure.follows_rule:
            again = in_time(run_check(trials.suite, attempt, outcome.check))
            left[place] = again if again.failure else outcome
    return left


def _proven(
    catalogue: list[Variant],
    left: list[CheckOutcome],
    explanation: Explanation,
    matched: list[Fault],
) -> list[Fault]:
    """Mistakes that take too many forms to list, and that a sign proves. Shortens `left`."""
    faults: list[Fault] = []
    for outcome in list(left):
        ids = outcome.failure.proven[:1] if outcome.failure and outcome in left else []
        variants = [v for v in catalogue if v.mistake.id in ids]
        if variants:
            spoiled = {outcome.check.id}.union(*(variant.symptoms for variant in variants))
            own = [one for one in left if one.check.id in spoiled and _is_like(one, outcome)]
            left[:] = [one for one in left if one not in own]
            mistake = variants[0].mistake
            charged = (f for f in matched + faults if mistake in (f.mistake, *f.candidates[:1]))
            if fault := next(charged, None):
                known = [one.check for one in fault.outcomes]
                fault.outcomes += [one for one in own if one.check not in known]
            else:
                error = _first_error(outcome, explanation)
                faults.append(Fault(own, variants[0], [], explanation.variants, error))
    return faults


def _is_like(one: CheckOutcome, other: CheckOutcome) -> bool:
    """A sign of wrong values does not explain a crash."""
    errors = [any(run.got.failure for _, run in _failed_runs(outcome)) for outcome in (one, other)]
    return errors[0] == errors[1]


def _without_consequences(faults: list[Fault]) -> list[Fault]:
    kept = list(faults)
    for fault in faults:
        for cause in kept:
            if cause.mistake and fault.mistake and fault.mistake.id in cause.mistake.includes:
                cause.outcomes += [one for one in fault.outcomes if one not in cause.outcomes]
                kept.remove(fault)
                break
    return kept


def _unnamed(left: list[CheckOutcome], explanation: Explanation) -> list[Fault]:
    """One for the wrong values, one for each crash, and one for each rule of behaviour."""
    faults: dict[object, Fault] = {}
    for outcome in left:
        check, error = outcome.check, _first_error(outcome, explanation)
        key = crash_site(error) if _is_about_values(outcome) else check.id
        fault = faults.setdefault(key, Fault([], beside=explanation.variants, error=error))
        fault.outcomes.append(outcome)
        if _keeps_its_rule(outcome):
            fault.rule_kept.append(outcome)
    return list(faults.values())


def _first_error(outcome: CheckOutcome, explanation: Explanation) -> Failure | None:
    check, unexplained = outcome.check.id, explanation.unexplained
    errors = (
        run.got.failure for name, run in _failed_runs(outcome) if (check, name) in unexplained
    )
    return next(filter(None, errors), None)


def _keeps_its_rule(outcome: CheckOutcome) -> bool:
    follows_rule = outcome.failure and outcome.failure.follows_rule
    with suppress(Exception):  # Junk need not have the shape that the rule assumes.
        return bool(follows_rule and all(follows_rule(run) for _, run in _failed_runs(outcome)))
    return False


def _has_a_right_check(trial: Trial, explanation: Explanation) -> bool:
    """A check of values passes, or fails just as the known mistakes do, with varied results."""
    if trial.has_right_values:
        return True
    results = {
        repr(evidence)
        for outcome in trial.failed
        for name, evidence in check_symptoms(outcome).items()
        if (outcome.check.id, name) not in explanation.unexplained and not isinstance(evidence, str)
    }
    # Doing nothing to a model leaves varied weights too, so what is returned must also vary.
    returned = {repr(run.got.value) for run in trial.runs}
    return min(len(results), len(returned)) >= _FEWEST_VARIED_RESULTS


def _failed_runs(outcome: CheckOutcome) -> Iterator[tuple[str, Run]]:
    for name, run, mismatch in outcome.failure.failed if outcome.failure else ():
        yield case_name(name, mismatch), run
