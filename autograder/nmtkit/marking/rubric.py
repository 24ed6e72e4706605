"""Word one function's faults as the lines of a rubric.

Nothing that a scoring case printed, returned or raised is repeated here. Only which checks failed,
and the type and line of an error, come from those cases.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from msgspec.structs import replace

from nmtkit.checks.outcomes import CheckOutcome
from nmtkit.checks.runs import NoRightValuesError
from nmtkit.course.settings import Visibility
from nmtkit.marking import wording
from nmtkit.marking.examples import ExampleFinder
from nmtkit.marking.faults import Fault, group_id
from nmtkit.marking.symptoms import SHORTCUT
from nmtkit.marking.trials import Trial, Trials
from nmtkit.results.result import Deduction, Verdict
from nmtkit.sandbox.obstacles import obstacle
from nmtkit.sandbox.runner import UNDEFINED
from nmtkit.sandbox.timing import OutOfTimeError

_SOONEST_FIRST: tuple[Visibility, ...] = get_args(Visibility)


@dataclass(frozen=True)
class RubricWriter:
    trials: Trials

    def whole_function(self, trial: Trial) -> list[Deduction]:
        """If the function is absent, not started or a shortcut, the lines that say so."""
        function, program, runner = trial.function, trial.program, trial.attempt.runner
        if function in program.stubs:
            title = f"{function} is not started."
            return self._plain(trial.outcomes, Verdict.NOT_STARTED, title, wording.SAVE_FIRST)
        if function in program.missing:
            group = group_id(function, program.missing[function], program.code())
            return self._plain(
                trial.outcomes, Verdict.MISSING, program.missing[function], "", group
            )
        if trial.outcomes[0].shortcut:
            return self._ruled_out(trial)
        outcome = runner.given_up.get(function)
        if outcome and outcome.failure and outcome.failure.kind == UNDEFINED:
            why = "" if trial.replaced else " ".join(runner.loaded.failures.get(function, []))
            title, group = f"{function} could not be defined.", group_id(function, why)
            message = f"{why} {trial.obstacle}".strip()
            return self._plain(trial.outcomes, Verdict.MISSING, title, message, group)
        return []

    def of_faults(self, trial: Trial, faults: list[tuple[Fault, float]]) -> Iterator[Deduction]:
        finder, context = ExampleFinder(self.trials, trial), self._context(trial)
        for fault, cost in faults:
            yield self._of_fault(trial, fault, cost, finder, context)
            context = []

    def because_of_helpers(
        self, outcomes: list[CheckOutcome], helpers: list[str]
    ) -> list[Deduction]:
        """For checks that pass once the helpers are right."""
        title = f"It fails because of your {' and '.join(helpers)}. Fix that first."
        return self._plain(outcomes, Verdict.WAITING, title)

    def unexplained(self, outcomes: list[CheckOutcome]) -> list[Deduction]:
        """For checks that have no fault: they wait for another, or there was no time."""
        waiting = [o for o in outcomes if o.passed or isinstance(o.error, NoRightValuesError)]
        not_run = [one for one in outcomes if isinstance(one.error, OutOfTimeError)]
        lines = self._plain(waiting, Verdict.WAITING, wording.WAITS_FOR_RIGHT_VALUES)
        lines += self._plain(not_run, Verdict.NOT_GRADED, wording.OUT_OF_TIME)
        for outcome in outcomes:
            if outcome not in waiting + not_run:
                lines += self._plain([outcome], Verdict.WRONG, wording.breaks(outcome.check.rule))
        return lines

    def cut_short(self, trial: Trial) -> list[Deduction]:
        """There was no time to look for causes, so each failed check costs its points."""
        has_right_values = trial.function in trial.attempt.gave_right_values
        return self.unexplained(trial.failed if has_right_values else trial.outcomes)

    def _of_fault(
        self, trial: Trial, fault: Fault, cost: float, finder: ExampleFinder, context: list[str]
    ) -> Deduction:
        visibility, outcomes = next(iter(self.by_visibility(fault.outcomes).items()))
        shown, mistake = finder.find(fault, outcomes), fault.mistake
        sentences = [*context, wording.about_the_limit(fault.error, self.trials.context.limits)]
        if shown and shown.has_other_mistakes:
            sentences.append(wording.SHOWS_OTHER_MISTAKES)
        if not (shown or mistake):
            sentences.append(wording.NO_EXAMPLE)
        if not (shown or trial.replaced) and fault.error:
            sentences.append(wording.where_it_stopped(fault.error, trial.program))
        return Deduction(
            function=trial.function,
            cost=cost,
            verdict=fault.verdict,
            title=mistake.name if mistake else _title(fault, outcomes),
            checks=tuple(outcome.check.id for outcome in fault.outcomes),
            visibility=visibility,
            mistake=mistake.id if mistake else "",
            group="" if mistake else fault.group,
            message=" ".join(filter(None, sentences)),
            hint=mistake.nudge if mistake else "",
            example=shown.example if shown else None,
        )

    def _context(self, trial: Trial) -> list[str]:
        """What to know before reading this function's first fault."""
        sentences = [trial.obstacle, *trial.program.remarks.get(trial.function, [])]
        if trial.replaced:
            return [*sentences, wording.with_right_helpers(trial.function, trial.replaced)]
        return sentences + trial.attempt.runner.loaded.failures.get(trial.function, [])

    def _ruled_out(self, trial: Trial) -> list[Deduction]:
        function, first = trial.function, trial.outcomes[0]
        failure = None if trial.replaced else ExampleFinder(self.trials, trial).find_shortcut()
        where = " ".join(wording.places(failure, trial.program)[:1]) if failure else ""
        title = f"{function} calls {first.shortcut}, which is ruled out here."
        lines = self._plain(
            trial.outcomes, Verdict.RULED_OUT, title, where and f"It does so {where}"
        )
        for variant in self.trials.known.variants(function):
            if SHORTCUT in variant.symptoms.get(first.check.id, {}):
                return [
                    replace(lines[0], mistake=variant.mistake.id, hint=variant.mistake.nudge),
                    *lines[1:],
                ]
        return lines

    def _plain(
        self,
        outcomes: list[CheckOutcome],
        verdict: Verdict,
        title: str,
        message: str = "",
        group: str = "",
    ) -> list[Deduction]:
        """These checks lose all their points for this reason."""
        return [
            Deduction(
                function=own[0].check.function,
                cost=self.trials.points_of(own),
                verdict=verdict,
                title=title,
                checks=tuple(outcome.check.id for outcome in own),
                visibility=visibility,
                group=group,
                message=message,
            )
            for visibility, own in self.by_visibility(outcomes).items()
        ]

    def by_visibility(self, outcomes: list[CheckOutcome]) -> dict[Visibility, list[CheckOutcome]]:
        found: dict[Visibility, list[CheckOutcome]] = {key: [] for key in _SOONEST_FIRST}
        for outcome in outcomes:
            check = outcome.check
            found[self.trials.assignment.visibility(check.function, check.id)].append(outcome)
        return {visibility: own for visibility, own in found.items() if own}


def _title(fault: Fault, outcomes: list[CheckOutcome]) -> str:
    broken = [outcome for outcome in outcomes if outcome not in fault.rule_kept]
    if fault.error and obstacle(fault.error):
        return wording.STOPPED_BY_THE_GRADER
    if fault.error:
        return wording.gives_no_value(fault.error, (broken or outcomes)[0].check.rule)
    return wording.breaks(broken[0].check.rule) if broken else wording.RIGHT_STEPS_WRONG_RESULT
