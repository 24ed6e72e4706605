"""Run a program on a few cases under a probe: with one definition edited, or with a trace."""

from collections.abc import Sequence

from nmtcourse.checking.extraction import Program
from nmtkit.sandbox.runner import FATAL, UNDEFINED, RunContext, Runner
from nmtkit.sandbox.worker.wire import Case, Helpers, Outcome, Probe, Trace

MOST_STEPS = 5_000
_SECONDS_FOR_A_CALL = 1  # A backstop, for what takes long without taking steps.
_MOST_WORKERS_LOST = 3


class Bench:
    """A worker of its own for one function. Unlike a plain runner, it goes on after a hang."""

    def __init__(
        self, context: RunContext, program: Program, function: str, helpers: Helpers | None = None
    ) -> None:
        self._runner = Runner(context, program, helpers=helpers)
        self._runner.call_seconds = min(self._runner.call_seconds, _SECONDS_FOR_A_CALL)
        self._function = function
        self._workers_lost = 0

    @property
    def is_spent(self) -> bool:
        return self._workers_lost >= _MOST_WORKERS_LOST

    def run(self, cases: Sequence[Case], probe: Probe, patch: str = "") -> list[Outcome]:
        self._runner.probe = probe
        outcomes = self._runner.run(self._function, list(cases), patch)
        if any(one.failure and one.failure.kind in {*FATAL} - {UNDEFINED} for one in outcomes):
            self._workers_lost += 1
            if not self.is_spent:
                self._runner.given_up.clear()
        return outcomes

    def traces(self, cases: Sequence[Case]) -> list[Trace]:
        outcomes = self.run(cases, Probe(MOST_STEPS, traces=True))
        return [outcome.trace or Trace([], []) for outcome in outcomes]
