"""Run one function of a student's in each way that is fair to it.

These are the notebook as Run All leaves it, its earlier readings, and the function with right
helpers in place of its own wrong ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from nmtcourse.checking.extraction import Program, Reading, source_for
from nmtcourse.checking.values import native
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.cases import Family
from nmtkit.checks.key import AnswerKey
from nmtkit.checks.outcomes import CheckOutcome, run_check, run_checks
from nmtkit.checks.runs import Run
from nmtkit.checks.suite import Suite
from nmtkit.course import Assignment
from nmtkit.course.catalogue import Mistake
from nmtkit.marking.bench import MOST_STEPS, Bench
from nmtkit.marking.handin import Handin
from nmtkit.marking.known import KnownMistakes, in_time, undoing
from nmtkit.marking.scope import Depth
from nmtkit.marking.search import Variants
from nmtkit.marking.symptoms import CheckSymptoms, Symptoms, check_symptoms, is_about_behaviour
from nmtkit.marking.varied import varied
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.worker.wire import Case, Helpers, Probe

_LIBRARIES = "import collections, heapq, math, nmtcourse"
_LIBRARY_NAMES = """[name for name in dict.fromkeys(name for owner in (
    list, dict, str, set, collections, collections.Counter, heapq, math, nmtcourse.Batch,
    nmtcourse.Hypothesis, nmtcourse.Model, nmtcourse.State, torch.optim.SGD, torch.Tensor, torch.nn,
    torch.nn.functional, torch.nn.utils, torch,
) for name in dir(owner)) if name[0] != "_"]"""
_KEYWORDS = "dim keepdim device dtype descending stable reverse key ignore_index reduction bias"


@dataclass(frozen=True)
class Trial:
    """One function's checks, on one way of running it."""

    function: str
    handin: Handin  # Its program is the reading that was run.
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

    @property
    def wrong_cases(self) -> set[tuple[str, str]]:
        """Each check and case whose values are wrong."""
        return {
            (outcome.check.id, name)
            for outcome in self.outcomes
            if outcome.failure and outcome.failure.about_values
            for name, _, _ in outcome.failure.failed
        }

    @property
    def passed(self) -> list[CheckOutcome]:
        return [outcome for outcome in self.outcomes if outcome.passed]

    @property
    def has_right_values(self) -> bool:
        """Whether it passes a check of its values."""
        return self.function in self.attempt.gave_right_values


@dataclass(frozen=True)
class Trials:
    assignment: Assignment
    suite: Suite
    context: RunContext
    key: AnswerKey
    known: KnownMistakes
    points: dict[str, float]  # By check.
    depth: Depth
    _families: dict[str, dict[str, list[Family]]] = field(default_factory=dict)
    _varied: dict[str, list[Run]] = field(default_factory=dict)

    def attempt(self, runner: Runner, patch: str = "") -> Attempt:
        return Attempt(runner, self.key, patch, needs_right_values=False)

    def run(
        self, function: str, handin: Handin, runner: Runner | None = None, note: str = ""
    ) -> Trial:
        attempt = self.attempt(runner or Runner(self.context, handin.program))
        return Trial(function, handin, attempt, run_checks(self.suite, attempt, [function]), note)

    def passing(self, function: str, handin: Handin, runner: Runner) -> Trial:
        checks = (check for check in self.suite.checks if check.function == function)
        return Trial(
            function, handin, self.attempt(runner), [CheckOutcome(c, None) for c in checks]
        )

    def points_of(self, outcomes: Sequence[CheckOutcome]) -> float:
        return round(sum(self.points[outcome.check.id] for outcome in outcomes), 2)

    def fairest(
        self, last: Trial, wrong_helpers: list[str], slips: Sequence[Mistake] = ()
    ) -> list[Trial]:
        """Its best reading, with right helpers and with its own. The best comes first.

        slips: those of form that its helpers make. It may suit one, and pays for no other fault.
        """
        found = self._with_either_helpers(last, wrong_helpers, slips)
        own = self.best_reading(last) if found[0].failed else last
        return found if own is last else self._with_either_helpers(own, wrong_helpers, slips)

    def best_reading(self, last: Trial) -> Trial:
        def run(reading: Reading) -> Trial:
            handin = replace(last.handin, program=reading.program)
            return self.run(last.function, handin, note=reading.note)

        return last.program.best_reading(
            last.function, last, run, lambda trial: self.points_of(trial.failed)
        )

    def _with_either_helpers(
        self, own: Trial, wrong: list[str], slips: Sequence[Mistake]
    ) -> list[Trial]:
        """All of them replaced; then each alone, since a caller may suit one of its own."""
        function, program = own.function, own.program
        is_there = function not in (*program.stubs, *program.missing)
        used = [name for name in wrong if name in program.uses[function] and is_there]
        found: list[Trial] = []
        choices = [(names, self.known.reference) for names in [used] * (len(used) > 1)]
        choices += [([name], self.known.reference) for name in used]
        choices += [(used, slip.source) for slip in slips if slip.function in used]
        for names, module in choices:
            if all(trial.failed for trial in (own, *found)):
                runner = Runner(self.context, program, helpers=_helpers(module, *names))
                found.append(self.run(function, own.handin, runner, own.note))
        for outcome in (outcome for trial in (*found, own) for outcome in trial.failed):
            in_time(outcome)
        return sorted([*found, own], key=lambda trial: self.points_of(trial.failed))

    def right_helpers(self, names: list[str]) -> Helpers:
        return _helpers(self.known.reference, *names) if names else Helpers()

    def families(self, function: str) -> dict[str, list[Family]]:
        """Those that each check uses when every result is right."""
        if function not in self._families:
            attempt = _RightAttempt(self.key.reference, self.key, needs_right_values=False)
            found: dict[str, list[Family]] = {}
            for check in (check for check in self.suite.checks if check.function == function):
                attempt.asked = found[check.id] = []
                in_time(run_check(self.suite, attempt, check))
            self._families[function] = found
        return self._families[function]

    def varied(self, function: str) -> list[Run]:
        """The reference's runs on varied arguments, if the tests only write their cases out."""
        if function not in self._varied:
            families = [one for own in self.families(function).values() for one in own]
            is_plain = all(family.is_written_out for family in families)
            answers = [a for one in families for a in self.key.answers(function, one).showable]
            cases = varied([one.case for one in answers if is_plain and not one.want.failure])
            bench = Bench(self.context, self.key.reference.program, function)
            outcomes = zip(cases, bench.run(cases, Probe(MOST_STEPS)), strict=True)
            self._varied[function] = [
                Run(case, got, got) for case, got in outcomes if not got.failure
            ]
        return self._varied[function]

    def library_names(self) -> list[str]:
        """The attributes and keywords that a misspelt one may have been meant for."""

        def ask() -> list[str]:
            case = Case(_LIBRARY_NAMES, imports=(_LIBRARIES,))
            [got] = self.key.reference.run(self.assignment.functions[0], [case])
            return [*_KEYWORDS.split(), *native(got.value)]

        return self.key.kept("library-names", list[str], ask)

    def for_feedback(self, trial: Trial) -> Runner:
        """A fresh worker that runs the same code, and also reports clues and what is printed."""
        helpers = trial.attempt.runner.helpers
        return Runner(self.context, trial.program, for_feedback=True, helpers=helpers)


@cache
def _helpers(module: str, *names: str) -> Helpers:
    return Helpers(list(names), source_for(module, names))


class _RightAttempt(Attempt):
    """It answers from the key, and notes which families it is asked for."""

    asked: list[Family]

    def scoring_runs(self, function: str, family: Family, place: str = "") -> list[Run]:
        self.asked.append(family)
        return self.key.answers(function, family, place).scoring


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
