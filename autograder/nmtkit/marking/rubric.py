"""Word one function's faults as the lines of a rubric.

Nothing that a scoring case printed, returned or raised is repeated here. Only which checks failed,
and the type and line of an error, come from those cases.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from msgspec.structs import replace

from nmtkit.checks.outcomes import CheckOutcome
from nmtkit.checks.runs import Run
from nmtkit.course.settings import Visibility
from nmtkit.marking import wording
from nmtkit.marking.costs import Costs
from nmtkit.marking.examples import ExampleFinder, Shown, example_of
from nmtkit.marking.faults import Fault, group_id, group_of
from nmtkit.marking.handin import Mend
from nmtkit.marking.mend_search import MendStep
from nmtkit.marking.placeholders import is_placeholder
from nmtkit.marking.places import PlaceFinder
from nmtkit.marking.symptoms import SHORTCUT
from nmtkit.marking.trials import Trial, Trials
from nmtkit.marking.unreadable import Unreadable, unreadable_work
from nmtkit.results.result import Basis, Deduction, Place, Verdict
from nmtkit.sandbox.obstacles import obstacle
from nmtkit.sandbox.runner import UNDEFINED
from nmtkit.sandbox.timing import OutOfTimeError
from nmtkit.sandbox.worker.definitions import definitions_in
from nmtkit.sandbox.worker.wire import Failure

_SOONEST_FIRST: tuple[Visibility, ...] = get_args(Visibility)
_MOST_PLACES = 3


@dataclass(frozen=True)
class RubricWriter:
    trials: Trials

    def whole_function(self, trial: Trial) -> list[Deduction]:
        """The lines for a function that is absent, unreadable, not started or a shortcut."""
        function, program, runner = trial.function, trial.program, trial.attempt.runner
        every, not_started = trial.outcomes, f"{function} is not started."
        if function in program.stubs:
            return self.plain(every, Verdict.NOT_STARTED, not_started, wording.SAVE_FIRST)
        if work := unreadable_work(trial.handin, function):
            return self._unreadable(trial, work)
        if function in program.missing:
            why = program.missing[function]
            group = group_id(function, why, program.code())
            lines = self.plain(every, Verdict.MISSING, why)
            return [replace(one, group=group, places=trial.handin.cited(why)) for one in lines]
        if trial.outcomes[0].shortcut:
            return self._ruled_out(trial)
        outcome = runner.given_up.get(function)
        if outcome and outcome.failure and outcome.failure.kind == UNDEFINED:
            return self._undefined(trial)
        if self._is_placeholder(trial):
            return self._placeholder(trial, not_started)
        return []

    def of_slip(
        self, before: Trial, mend: Mend, spoiled: list[CheckOutcome], cost: float
    ) -> Deduction:
        failed = [outcome for outcome in spoiled if outcome.failure]
        runs = (run for one in failed if one.failure for _, run, _ in one.failure.failed)
        fault = Fault(failed, error=next((run.got.failure for run in runs), None))
        can_run = failed and not (fault.error and fault.error.kind == UNDEFINED)
        shown = (
            ExampleFinder(self.trials, before).find(fault, self._soonest(failed))
            if can_run
            else None
        )
        return replace(
            self._line(spoiled, cost, fault.verdict, mend.words),
            example=shown.example if shown else None,
            message=wording.SLIP_MENDED,
            basis="mend",
            places=(before.handin.place_in(mend.cell, mend.line),),
            fix=before.handin.fix(mend),
        )

    def of_mend(
        self, trial: Trial, step: MendStep, fixed: list[CheckOutcome], cost: float
    ) -> Deduction:
        soonest = self._soonest(fixed)
        checks = [outcome.check for outcome in soonest]
        shown = [(one, got) for one, got in step.before.items() if one.outcome.check in checks]
        shown.sort(key=lambda pair: pair[0] not in step.fixed)
        rule, error, example = soonest[0].check.rule, None, None
        for witness, got in shown[:1]:
            rule, error, mismatch = witness.outcome.check.rule, got.failure, witness.mismatch(got)
            run = Run(witness.case, got, witness.want)
            example = mismatch and example_of(run, mismatch, step.handin, trial.replaced)
        title = wording.gives_no_value(error, rule) if error else wording.breaks(rule)
        sentences = [*self._context(trial), wording.MENDED]
        if example and step.handin.unmended:
            sentences.append(wording.SHOWS_MENDED_CODE)
        return replace(
            self._line(fixed, cost, Fault([], error=error).verdict, title),
            message=_joined(sentences),
            hint=step.mend.words,
            example=example,
            basis="mend",
            places=(step.handin.place_in(step.mend.cell, step.mend.line),),
        )

    def of_costs(self, costs: Costs) -> list[Deduction]:
        trial = costs.trial
        faults = [fault for fault, _ in costs.named] + self._shown_first(costs.unnamed)[:1]
        finder = ExampleFinder(self.trials, trial)
        shown = [finder.find(fault, self._soonest(fault.outcomes)) for fault in faults]
        places = PlaceFinder(self.trials, trial)
        lines = [
            self._of_mistake(trial, fault, cost, one, places)
            for (fault, cost), one in zip(costs.named, shown, strict=False)
        ]
        lines += [self._of_estimate(costs, shown[-1])] if costs.unnamed else []
        for first in lines[:1]:
            lines[0] = replace(first, message=_joined([*self._context(trial), first.message]))
        return lines

    def without_causes(self, trial: Trial) -> list[Deduction]:
        """When there is no time to look for causes, each failed check costs its points."""
        return self._by_checks(trial.failed if trial.has_right_values else trial.outcomes)

    def plain(
        self,
        outcomes: list[CheckOutcome],
        verdict: Verdict,
        title: str,
        message: str = "",
        basis: Basis = "absent",
    ) -> list[Deduction]:
        """These checks lose all their points for this reason."""
        parts = ([o for o in outcomes if self._visibility(o) == when] for when in _SOONEST_FIRST)
        lines = (
            self._line(own, self.trials.points_of(own), verdict, title) for own in parts if own
        )
        return [replace(line, message=message, basis=basis) for line in lines]

    def _by_checks(self, outcomes: list[CheckOutcome]) -> list[Deduction]:
        not_run = [o for o in outcomes if o.passed or isinstance(o.error, OutOfTimeError)]
        lines = self.plain(not_run, Verdict.NOT_GRADED, wording.OUT_OF_TIME)
        for outcome in (outcome for outcome in outcomes if outcome not in not_run):
            lines += self.plain([outcome], Verdict.WRONG, wording.breaks(outcome.check.rule))
        return lines

    def _of_mistake(
        self, trial: Trial, fault: Fault, cost: float, shown: Shown | None, finder: PlaceFinder
    ) -> Deduction:
        mistake = fault.mistake
        place = finder.find(fault, shown.cases) if shown and mistake else None
        title = mistake.name if mistake else self._title(fault)
        return replace(
            self._line(fault.outcomes, cost, fault.verdict, title),
            mistake=mistake.id if mistake else "",
            message=_joined(self._about_the_call(trial, fault, shown)),
            hint=mistake.nudge if mistake else "",
            example=shown.example if shown else None,
            places=(place,) if place else _crash_lines(trial, [_error(trial, fault, shown)]),
        )

    def _of_estimate(self, costs: Costs, shown: Shown | None) -> Deduction:
        trial, (first, *others) = costs.trial, self._shown_first(costs.unnamed)
        outcomes = [one for fault in (first, *others) for one in fault.outcomes]
        unearned = [one for fault in costs.unnamed for one in fault.unearned]
        line = self._line(outcomes, costs.estimate, first.verdict, self._title(first))
        others = [
            f for f in others if self._visibility(self._soonest(f.outcomes)[0]) == line.visibility
        ]
        sentences = self._about_the_call(trial, first, shown)
        for other in others:
            sentences.append(wording.also(self._title(other)))
            if other.error and not trial.replaced:
                sentences.append(wording.where_it_stopped(other.error, trial.handin))
        errors = [_error(trial, first, shown), *(_error(trial, other, None) for other in others)]
        line = replace(
            line,
            checks=line.checks + tuple(one.check.id for one in unearned),
            example=shown.example if shown else None,
            places=_crash_lines(trial, errors),
        )
        if all(f.verdict is Verdict.TIMED_OUT for f in costs.unnamed) and not costs.is_by_method:
            return replace(
                line, message=_joined(sentences), basis="absent"
            )  # No result is no guess.
        sentences += [wording.how_estimated(costs.is_by_method)] * (not trial.obstacle)
        return replace(line, message=_joined(sentences), basis="estimate", group=group_of(outcomes))

    def _about_the_call(self, trial: Trial, fault: Fault, shown: Shown | None) -> list[str]:
        sentences = [wording.about_the_limit(fault.error, self.trials.context.limits)]
        if shown and shown.has_other_mistakes:
            sentences.append(wording.SHOWS_OTHER_MISTAKES)
        if shown and shown.example.got and trial.handin.unmended:
            sentences.append(wording.SHOWS_MENDED_CODE)
        if not (shown or fault.mistake):
            sentences.append(wording.NO_EXAMPLE)
        if not (shown or trial.replaced) and fault.error:
            sentences.append(wording.where_it_stopped(fault.error, trial.handin))
        return sentences

    def _context(self, trial: Trial) -> list[str]:
        """What to know before reading this function's first fault."""
        own = (trial.handin.unmended or trial.handin).program  # It has the student's line numbers.
        sentences = [trial.obstacle, *own.remarks.get(trial.function, [])]
        if trial.replaced:
            return [*sentences, wording.with_right_helpers(trial.function, trial.replaced)]
        return sentences + trial.attempt.runner.loaded.failures.get(trial.function, [])

    def _is_placeholder(self, trial: Trial) -> bool:
        function = trial.function
        if trial.obstacle or not is_placeholder(trial.program.code_of(function), function):
            return False
        return not is_placeholder(self.trials.known.solution(function), function)

    def _placeholder(self, trial: Trial, title: str) -> list[Deduction]:
        """If it stops with an error, that is said first."""
        error = next((run.got.failure for run in trial.runs if not run.want.failure), None)
        fault = Fault(trial.failed, error=error)
        shown = ExampleFinder(self.trials, trial).find(fault, self._soonest(trial.failed))
        verdict, title = (
            (fault.verdict, self._title(fault)) if error else (Verdict.NOT_STARTED, title)
        )
        sentences = [wording.PLACEHOLDER, *self._context(trial)]
        sentences += self._about_the_call(trial, fault, shown) if error else []
        line = replace(
            self._line(trial.outcomes, self.trials.points_of(trial.outcomes), verdict, title),
            message=_joined(sentences),
            example=shown.example if shown else None,
            basis="absent",
            places=_crash_lines(trial, [_error(trial, fault, shown)]),
        )
        return [line]

    def _unreadable(self, trial: Trial, work: Unreadable) -> list[Deduction]:
        function, points = trial.function, self.trials.points_of(trial.outcomes)
        line = replace(
            self._line(trial.outcomes, points, Verdict.SYNTAX_ERROR, wording.UNREADABLE),
            message=_joined([work.explanation, wording.NOT_MENDED]),
            group=group_id(function, work.explanation, work.code or trial.handin.document.code),
            basis="estimate",
            places=work.places,
        )
        return [line]

    def _undefined(self, trial: Trial) -> list[Deduction]:
        function, failures = trial.function, trial.attempt.runner.loaded.failures
        why = "" if trial.replaced else " ".join(failures.get(function, []))
        title, points = f"{function} could not be defined.", self.trials.points_of(trial.outcomes)
        line = replace(
            self._line(trial.outcomes, points, Verdict.MISSING, title),
            message=_joined([why, trial.obstacle]),
            group=group_id(function, why),
            basis="estimate" if trial.obstacle else "absent",
            places=trial.handin.cited(why),
        )
        return [line]

    def _ruled_out(self, trial: Trial) -> list[Deduction]:
        function, first = trial.function, trial.outcomes[0]
        failure = ExampleFinder(self.trials, trial).find_shortcut()
        where = " ".join(wording.places(failure, trial.handin)[:1]) if failure else ""
        title = f"{function} calls {first.shortcut}, which is ruled out here."
        message = where and f"It does so {where}"
        line, *others = self.plain(trial.outcomes, Verdict.RULED_OUT, title, message, "mistake")
        line = replace(line, places=_crash_lines(trial, [failure]))
        for variant in self.trials.known.variants(function):
            if SHORTCUT in variant.symptoms.get(first.check.id, {}):
                return [
                    replace(line, mistake=variant.mistake.id, hint=variant.mistake.nudge),
                    *others,
                ]
        return [line, *others]

    def _line(
        self, outcomes: list[CheckOutcome], cost: float, verdict: Verdict, title: str
    ) -> Deduction:
        """It is shown as soon as one of its checks is."""
        checks = tuple(outcome.check.id for outcome in outcomes)
        visibility = self._visibility(self._soonest(outcomes)[0])
        return Deduction(outcomes[0].check.function, cost, verdict, title, checks, visibility)

    def _title(self, fault: Fault) -> str:
        outcomes = self._soonest(fault.outcomes)
        broken = [outcome for outcome in outcomes if outcome not in fault.rule_kept]
        if fault.error and obstacle(fault.error):
            return wording.STOPPED_BY_THE_GRADER
        if fault.error:
            return wording.gives_no_value(fault.error, (broken or outcomes)[0].check.rule)
        return wording.breaks(broken[0].check.rule) if broken else wording.RIGHT_STEPS_WRONG_RESULT

    def _visibility(self, outcome: CheckOutcome) -> Visibility:
        return self.trials.assignment.visibility(outcome.check.function, outcome.check.id)

    def _lateness(self, outcome: CheckOutcome) -> int:
        return _SOONEST_FIRST.index(self._visibility(outcome))

    def _soonest(self, outcomes: list[CheckOutcome]) -> list[CheckOutcome]:
        soonest = min(map(self._lateness, outcomes))
        return [outcome for outcome in outcomes if self._lateness(outcome) == soonest]

    def _shown_first(self, faults: list[Fault]) -> list[Fault]:
        return sorted(faults, key=lambda fault: min(map(self._lateness, fault.outcomes)))


def _error(trial: Trial, fault: Fault, shown: Shown | None) -> Failure | None:
    """The fault's error, from a run that holds no right helper."""
    return (shown and shown.error) or (None if trial.replaced else fault.error)


def _crash_lines(trial: Trial, errors: list[Failure | None]) -> tuple[Place, ...]:
    """The innermost line in the function itself, and not in another graded one that it calls."""
    own = definitions_in(trial.program, trial.function)
    frames = []
    for error in filter(None, errors):
        inside = [one for one in error.frames if any(part.holds(one) for part in own)]
        frames += (inside or error.frames)[-1:]
    places = (trial.handin.place(frame.filename, frame.line) for frame in frames)
    return tuple(dict.fromkeys(filter(None, places)))[:_MOST_PLACES]


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))
