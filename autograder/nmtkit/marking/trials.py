"""Run one function of a student's in each way that is fair to it.

These are the notebook as Run All leaves it, its earlier readings, and the function with right
helpers in place of its own wrong ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nmtcourse.checking.extraction import Program, source_for
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.key import AnswerKey
from nmtkit.checks.outcomes import CheckOutcome, run_check, run_checks
from nmtkit.checks.runs import Run
from nmtkit.checks.suite import Suite
from nmtkit.course import Assignment
from nmtkit.marking.known import KnownMistakes, in_time, undoing
from nmtkit.marking.search import Variants
from nmtkit.marking.symptoms import CheckSymptoms, Symptoms, check_symptoms, is_about_behaviour
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.worker.wire import Helpers


@dataclass(frozen=True)
class Trial:
    """One function's checks, on one way of running it."""

    function: str
    attempt: Attempt
    outcomes: list[CheckOutcome]
    note: str = ""  # Which cell makes this reading differ from the last one.

    @property
    def program(self) -> Program:
        return self.attempt.runner.program

    @property
    def replaced(self) -> list[str]:
        """The helpers that were the reference's. If any, nothing from this run may be shown."""
        return self.attempt.runner.helpers.names

    @property
    def obstacle(self) -> str:
        """A sentence, if it was the grader that stopped the function."""
        return self.attempt.runner.obstacles.get(self.function, "")

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.attempt.runs.get(self.function, {}).values() for run in runs]

    @property
    def failed(self) -> list[CheckOutcome]:
        return [outcome for outcome in self.outcomes if not outcome.passed]


@dataclass(frozen=True)
class Trials:
    assignment: Assignment
    suite: Suite
    context: RunContext
    key: AnswerKey
    known: KnownMistakes
    points: dict[str, float]  # By check.

    def attempt(self, runner: Runner, patch: str = "") -> Attempt:
        return Attempt(runner, self.key, patch, not self.assignment.prices_mistakes)

    def run(self, function: str, runner: Runner, note: str = "") -> Trial:
        attempt = self.attempt(runner)
        return Trial(function, attempt, run_checks(self.suite, attempt, [function]), note)

    def points_of(self, outcomes: Sequence[CheckOutcome]) -> float:
        return round(sum(self.points[outcome.check.id] for outcome in outcomes), 2)

    def best_reading(self, last: Trial) -> Trial:
        return last.program.best_reading(
            last.function,
            last,
            lambda one: self.run(last.function, Runner(self.context, one.program), one.note),
            lambda trial: self.points_of(trial.failed),
        )

    def with_right_helpers(self, own: Trial, wrong: list[str]) -> Iterator[Trial]:
        """All of them replaced; then each alone, since a caller may suit one of its own."""
        alone = [[name] for name in wrong]
        for names in [wrong, *alone] if len(wrong) > 1 else alone:
            helpers = Helpers(names, source_for(self.known.reference, names))
            yield self.run(own.function, Runner(self.context, own.program, helpers=helpers))

    def for_feedback(self, trial: Trial) -> Runner:
        """A fresh worker that runs the same code, and also reports clues and what is printed."""
        helpers = trial.attempt.runner.helpers
        return Runner(self.context, trial.program, for_feedback=True, helpers=helpers)


@dataclass
class StudentExperiments:
    """What the search needs to know about one trial."""

    trials: Trials
    trial: Trial
    _observed: dict[tuple[str, str], CheckSymptoms] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._checks = {outcome.check.id: outcome.check for outcome in self.trial.outcomes}
        for outcome in self.trial.outcomes:
            self._observed["", outcome.check.id] = check_symptoms(outcome)

    def observed(self, variants: Variants, check: str) -> CheckSymptoms:
        plain, patch = self._observed["", check], undoing(variants)
        involved = any(check in variant.symptoms for variant in variants if not variant.edits)
        if not involved or is_about_behaviour(plain) or self.trial.attempt.runner.given_up:
            return plain
        if (patch, check) not in self._observed:
            attempt = self.trials.attempt(self.trial.attempt.runner, patch)
            outcome = run_check(self.trials.suite, attempt, self._checks[check])
            self._observed[patch, check] = check_symptoms(in_time(outcome))
        return self._observed[patch, check]

    def predicted(self, variants: Variants, check: str) -> CheckSymptoms:
        return self.trials.known.predicted(variants, check)

    def measured(self, variants: Variants) -> Symptoms | None:
        return self.trials.known.measured(variants)
