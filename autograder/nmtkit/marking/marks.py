"""Mark one function: choose the fairest way to run it, find its faults, and price them."""

from dataclasses import dataclass, replace

from nmtkit.marking import costs
from nmtkit.marking.effort import reads_an_argument
from nmtkit.marking.faults import Fault, find_faults
from nmtkit.marking.known import in_time
from nmtkit.marking.rubric import RubricWriter
from nmtkit.marking.trials import Trial, Trials
from nmtkit.results.result import Deduction

_MOST_TRIALS_EXAMINED = 2


@dataclass(frozen=True)
class Mark:
    trial: Trial  # The one whose checks are reported.
    deductions: list[Deduction]
    note: str = ""  # If an earlier reading of the notebook was the best: which cell spoils it.
    flag: str = ""  # For the staff.


def mark_function(trials: Trials, last: Trial, wrong_helpers: list[str]) -> Mark:
    """`last` is the function as Run All leaves it. Raises OutOfTimeError at the deadline."""
    if not last.failed:
        return Mark(last, [])
    own, candidates = last, _best_first(trials, last, wrong_helpers)
    if candidates[0].failed or not trials.assignment.prices_mistakes:
        own = trials.best_reading(last)
        candidates = candidates if own is last else _best_first(trials, own, wrong_helpers)
    if trials.assignment.prices_mistakes:
        trial, deductions = _by_mistakes(trials, candidates)
    else:
        trial, deductions = own, _by_checks(trials, own, candidates[0])
    return Mark(trial, deductions, own.note, _flag(trials, trial, deductions))


def _best_first(trials: Trials, own: Trial, wrong_helpers: list[str]) -> list[Trial]:
    """The function with right helpers, and with its own. The right ones win a tie."""
    found = [own]
    if own.failed and own.function not in (*own.program.stubs, *own.program.missing):
        for trial in trials.with_right_helpers(own, wrong_helpers):
            found.insert(-1, trial)
            if not trial.failed:
                break
    for outcome in (outcome for trial in found for outcome in trial.failed):
        in_time(outcome)
    return sorted(found, key=lambda trial: trials.points_of(trial.failed))


def _by_mistakes(trials: Trials, candidates: list[Trial]) -> tuple[Trial, list[Deduction]]:
    writer = RubricWriter(trials)
    if whole := candidates[0].failed and writer.whole_function(candidates[0]):
        return candidates[0], whole
    trial, faults = _cheapest(trials, candidates)
    # A failed check that gave the search nothing to go on still costs its points.
    explained = {outcome.check.id for fault, _ in faults for outcome in fault.outcomes}
    rest = [outcome for outcome in trial.failed if outcome.check.id not in explained]
    return trial, [*writer.of_faults(trial, faults), *writer.unexplained(rest)]


def _cheapest(trials: Trials, candidates: list[Trial]) -> tuple[Trial, list[tuple[Fault, float]]]:
    """A caller that suits its own wrong helper can fail every check with either helper."""
    priced: list[tuple[Trial, list[tuple[Fault, float]]]] = []
    for trial in candidates[:_MOST_TRIALS_EXAMINED]:
        if priced and RubricWriter(trials).whole_function(trial):
            continue
        findings = find_faults(trials, trial)
        priced.append((trial, costs.priced_faults(trials, findings)))
        if findings.shows_work:
            break
    return min(priced, key=lambda pair: sum(cost for _, cost in pair[1]))


def _by_checks(trials: Trials, own: Trial, best: Trial) -> list[Deduction]:
    """Every failed check costs its points. A trial with right helpers only says why it fails."""
    writer = RubricWriter(trials)
    if whole := own.failed and writer.whole_function(own):
        return whole
    lost = {outcome.check.id for outcome in own.failed}
    faults = []
    for fault in find_faults(trials, best).faults:
        counted = [outcome for outcome in fault.outcomes if outcome.check.id in lost]
        faults += [replace(fault, outcomes=part) for part in writer.by_visibility(counted).values()]
    deductions = list(writer.of_faults(best, costs.with_points_of_checks(trials, faults, own)))
    lost -= {check for deduction in deductions for check in deduction.checks}
    still_failing = {outcome.check.id for outcome in best.failed}
    inherited = [outcome for outcome in own.failed if outcome.check.id in lost - still_failing]
    rest = [outcome for outcome in own.failed if outcome.check.id in lost & still_failing]
    deductions += writer.because_of_helpers(inherited, best.replaced)
    return deductions + writer.unexplained(rest)


def _flag(trials: Trials, trial: Trial, deductions: list[Deduction]) -> str:
    """Real work whose worth the checks cannot tell."""
    unnamed = [deduction for deduction in deductions if deduction.group]
    if not unnamed or trial.function in trial.attempt.gave_right_values:
        return ""
    if not reads_an_argument(trial.program.code_of(trial.function)):
        return ""
    if round(sum(one.cost for one in deductions), 2) >= trials.points_of(trial.outcomes):
        return f"{trial.function} is written, but scores the same as a blank."
    if unnamed[0] is deductions[0]:
        return f"{trial.function} passes no check of its values, so its score is an estimate."
    return ""
