"""Marks for method: how much of a right solution's work a function does, by the values it has."""

from collections import defaultdict
from statistics import mean

from nmtkit.marking.bench import Bench
from nmtkit.marking.faults import Findings
from nmtkit.marking.trials import Trials
from nmtkit.sandbox.worker.wire import Trace

MOST_FOR_METHOD = 0.8  # Of a function's points, for all of a right solution's steps.
_CASES_TRACED = 6


def share_for_method(trials: Trials, findings: Findings) -> float:
    """A case with a right result counts in full, and another by the steps that it has.

    These are scoring cases, so that copying what feedback has shown earns nothing.
    """
    trial, known = findings.trial, trials.known
    wrong = findings.unexplained_runs
    if not wrong:
        return MOST_FOR_METHOD
    ordinary = [run for run in wrong if not run.want.failure] or wrong
    cases = [run.case for run in ordinary[:: len(ordinary) // _CASES_TRACED + 1]]
    made = tuple(variant for variant in findings.named if variant.edits)
    solution = (made and known.source(made)) or known.solution(trial.function)
    right = known.traces(trial.function, solution, cases)
    bench = Bench(trials.context, trial.program, trial.function, trial.attempt.runner.helpers)
    shares = [_share(*pair) for pair in zip(bench.traces(cases), right, strict=True)]
    steps = mean([share for share in shares if share is not None] or [0])
    # Junk is right on an easy case now and then, and that earns nothing.
    failing = min(len(wrong) / len(trial.runs), 1) if findings.shows_work else 1
    return min(1 - failing * (1 - MOST_FOR_METHOD * steps), MOST_FOR_METHOD)


def _share(own: Trace, right: Trace) -> float | None:
    """A step is a line of the solution that computes new parts or calls a model, or the result."""
    computed = {value.hash for value in own.values}
    steps = defaultdict(list)
    for value in right.values:
        if value.kind in ("part", "call"):
            steps[value.site, value.kind].append(value.hash in computed)
    return (
        sum(sum(step) / len(step) for step in steps.values()) / (len(steps) + 1) if steps else None
    )
