"""Marks for method: how much of a right solution's work a function does, by the values it has."""

from collections import Counter, defaultdict
from statistics import mean

from nmtkit.checks.runs import Run, wrong_value
from nmtkit.marking.bench import MOST_STEPS, Bench
from nmtkit.marking.faults import Findings
from nmtkit.marking.symptoms import leaves
from nmtkit.marking.trials import Trials
from nmtkit.sandbox.worker.wire import Probe, Trace

MOST_FOR_METHOD = 0.8  # Of a function's points, for all of a right solution's steps.
_CASES_TRACED = 6
_TELLING = ("part", "call")
_MOST_GUESSES = 20  # Values that count for each of the solution's, so that a flood earns nothing.


def share_for_method(trials: Trials, findings: Findings) -> float:
    """A case with a right result counts in full, and another by the steps that it has.

    These are never the cases that feedback shows, so copying those earns nothing.
    """
    trial, known = findings.trial, trials.known
    if not findings.unexplained_runs:
        return MOST_FOR_METHOD
    bench = Bench(trials.context, trial.program, trial.function, trial.attempt.runner.helpers)
    wrong, right = _wrong_and_share_right(trials, findings, bench)
    ordinary = [run for run in wrong if not run.want.failure] or wrong
    ordinary = sorted(ordinary, key=_size)[: len(ordinary) * 3 // 4 + 1]  # Tracing is slow.
    cases = [run.case for run in ordinary[:: len(ordinary) // _CASES_TRACED + 1]]
    made = tuple(variant for variant in findings.named if variant.edits)
    solution = (made and known.source(made)) or known.solution(trial.function)
    traces = known.traces(trial.function, solution, cases), bench.traces(cases)
    pairs = list(zip(*traces, strict=True))
    # On a case that the solution answers at once, merely taking a length would count as a step.
    pairs = [pair for pair in pairs if any(one.kind in _TELLING for one in pair[0].values)] or pairs
    steps = mean(_share_of_steps(*pair) for pair in pairs)
    return min(right + (1 - right) * MOST_FOR_METHOD * steps, MOST_FOR_METHOD)


def _wrong_and_share_right(
    trials: Trials, findings: Findings, bench: Bench
) -> tuple[list[Run], float]:
    """Junk is right on an easy case now and then, and that earns nothing."""
    wrong, answers = findings.unexplained_runs, trials.varied(findings.trial.function)
    if not answers or findings.named:
        return wrong, max(1 - len(wrong) / len(findings.trial.runs), 0) * findings.shows_work
    # Plain asserts stop at the first failure, so their runs say little about the other cases.
    outcomes = bench.run([answer.case for answer in answers], Probe(MOST_STEPS))
    runs = [Run(one.case, got, one.want) for one, got in zip(answers, outcomes, strict=True)]
    sizes = Counter[str]()  # By answer: a long one is less likely to be met by chance.
    for run in runs:
        sizes[repr(run.want.value)] += _size(run)
    varied_wrong = list(filter(wrong_value, runs))
    beyond_a_constant = sizes.total() - max(sizes.values())
    right = 1 - sum(map(_size, varied_wrong)) / (beyond_a_constant or 1)
    return varied_wrong or wrong, max(right, 0)


def _size(run: Run) -> int:
    return len(list(leaves(run.want.value))) or 1


def _share_of_steps(right: Trace, own: Trace) -> float:
    """A step is a line of the solution that computes new parts or calls a model, or the result.

    A solution that only counts and compares has no parts. Its numbers then count for half.
    """
    computed = {value.hash for value in own.values[: _MOST_GUESSES * (len(right.values) + 1)]}
    telling = [value for value in right.values if value.kind in _TELLING]
    steps = defaultdict(list)
    for value in telling or right.values:
        steps[value.site, value.kind].append(value.hash in computed)
    share = sum(sum(step) / len(step) for step in steps.values()) / (len(steps) + 1)
    return share if telling else share / 2
