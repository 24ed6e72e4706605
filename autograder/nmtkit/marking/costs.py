"""What each fault of one function costs, under either method of marking."""

from dataclasses import replace

from nmtcourse.checking.extraction import extract_source
from nmtkit.course.settings import Severity
from nmtkit.marking.effort import is_written_out
from nmtkit.marking.faults import Fault, Findings
from nmtkit.marking.prices import mistake_price, severity_price
from nmtkit.marking.trials import Trial, Trials
from nmtkit.sandbox.runner import FATAL

# The share of a function's points whose checks a fault with no name must spoil, to count as this.
_SPOILS_A_CORE_STEP = 0.4
_SPOILS_NEARLY_ALL = 0.75
_FEWEST_VARIED_RESULTS = 3
_RARE_CRASH = 1 / 3  # Of the function's calls.
_SLIPS = (None, "edge_case", "convention")


def priced_faults(trials: Trials, findings: Findings) -> list[tuple[Fault, float]]:
    """Each fault with its cost. Together they are never more than the function is worth."""
    if not findings.faults:
        return []
    trial, first = findings.trial, findings.faults[0]
    left = trials.points_of(trial.outcomes)
    written_out = _is_written_out(trials, trial)
    if not (findings.shows_work or (written_out and _shows_some_work(findings))):
        # Rules such as "it changes nothing" are not earned by doing nothing.
        rest = [outcome for outcome in trial.outcomes if outcome not in first.outcomes]
        return [(replace(first, outcomes=first.outcomes + rest), left)]
    priced = []
    for fault in findings.faults:
        cost = min(_price(trials, findings, fault, written_out), left)
        left = round(left - cost, 2)
        priced.append((fault, cost))
    if not any(run.got.failure is None for run in trial.runs):
        unseen = [outcome for outcome in trial.outcomes if outcome.passed]
        priced[0] = replace(first, outcomes=first.outcomes + unseen), priced[0][1]
    return priced


def with_points_of_checks(
    trials: Trials, faults: list[Fault], own: Trial
) -> list[tuple[Fault, float]]:
    """The points of each check that fails in `own` go to the first fault that has a part in it."""
    unpaid = {outcome.check.id: trials.points[outcome.check.id] for outcome in own.failed}
    return [
        (fault, round(sum(unpaid.pop(one.check.id, 0) for one in fault.outcomes), 2))
        for fault in faults
    ]


def _is_written_out(trials: Trials, trial: Trial) -> bool:
    reference = extract_source(trials.known.solution(trial.function), trials.assignment.functions)
    code = trial.program.code_of(trial.function)
    return is_written_out(code, reference.code_of(trial.function))


def _price(trials: Trials, findings: Findings, fault: Fault, written_out: bool) -> float:
    mistakes = [fault.mistake] if fault.mistake else fault.candidates
    listed = [mistake_price(trials.assignment, mistake) for mistake in mistakes]
    if listed and None not in listed:
        return min(filter(None, listed)) if all(listed) else 0.0
    points = trials.points_of(fault.outcomes)
    if not (written_out or mistakes):
        return points
    severity = _severity(trials, findings, fault)
    return min(points, severity_price(trials.assignment, findings.trial.function, severity))


def _severity(trials: Trials, findings: Findings, fault: Fault) -> Severity:
    """The most that a fault with no price may cost, by how much it spoils."""
    trial = findings.trial
    broken = [outcome for outcome in fault.outcomes if outcome not in fault.rule_kept]
    if _may_be_part_of_a_named_mistake(findings, fault):
        return "edge_case"
    if not fault.is_about_values or not (broken or fault.error) or _is_a_rare_crash(trial, fault):
        return "convention"
    share = trials.points_of(broken) / (trials.points_of(trial.outcomes) or 1)
    spoils_the_first = any(outcome.check == trial.outcomes[0].check for outcome in broken)
    if spoils_the_first and (fault.error or share > _SPOILS_NEARLY_ALL):
        return "crash"
    if not broken or spoils_the_first or share > _SPOILS_A_CORE_STEP:
        return "core_step"
    return "departure"


def _may_be_part_of_a_named_mistake(findings: Findings, fault: Fault) -> bool:
    """A serious mistake, already charged, spoils the same checks. It may have another form here."""
    serious = [f for f in findings.faults if f.mistake and f.mistake.severity not in _SLIPS]
    spoiled = {outcome.check.id for named in serious for outcome in named.outcomes}
    mistakes = {named.mistake for named in serious}
    spoiled.update(*(variant.symptoms for variant in fault.beside if variant.mistake in mistakes))
    is_wrong_values = fault.is_about_values and not (fault.error or fault.mistake)
    return is_wrong_values and all(outcome.check.id in spoiled for outcome in fault.outcomes)


def _is_a_rare_crash(trial: Trial, fault: Fault) -> bool:
    """Such as a crash on a batch of one row, which many checks include."""
    if fault.error is None or fault.error.kind in FATAL:
        return False
    crashes = [run for run in trial.runs if run.got.failure and not run.want.failure]
    return len(crashes) <= _RARE_CRASH * len(trial.runs)


def _shows_some_work(findings: Findings) -> bool:
    """For code that is written out: a known mistake, an accident, or results that vary."""
    first = findings.faults[0]
    if first.is_about_values and (first.mistake or _is_an_accident(findings.trial, first)):
        return True
    returned = [run for run in findings.trial.runs if not (run.got.failure or run.want.failure)]
    got = {repr(run.got.value) for run in returned}
    wanted = {repr(run.want.value) for run in findings.trial.runs}
    return len(got) >= max(_FEWEST_VARIED_RESULTS, len(wanted) / 2)


def _is_an_accident(trial: Trial, fault: Fault) -> bool:
    """An error that the student did not raise on purpose, and that no guard caused."""
    if fault.error is None or trial.obstacle:
        return False
    lines = [trial.program.describe(frame.filename, frame.line) for frame in fault.error.frames]
    return fault.error.kind in FATAL or not (lines and "raise " in (lines[-1] or ""))
