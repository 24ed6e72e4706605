"""Find a small failing call that may be shown, in a worker that has seen no scoring case."""

from dataclasses import dataclass

from nmtkit.checks.attempt import run_all
from nmtkit.checks.cases import pasteable
from nmtkit.checks.outcomes import CheckOutcome
from nmtkit.checks.runs import CheckFailedError, Mismatch, Run
from nmtkit.marking.faults import Fault, crash_site
from nmtkit.marking.handin import Handin
from nmtkit.marking.known import undoing
from nmtkit.marking.trials import Trial, Trials
from nmtkit.marking.wording import describe_failure
from nmtkit.results.result import Example
from nmtkit.sandbox.runner import Runner
from nmtkit.sandbox.worker.wire import TIMED_OUT, Case, Failure, Outcome

# The score is settled and the hang is known; this is only to see where it is.
_SECONDS_TO_FIND_A_HANG = 0.25
_MOST_CHECKS_TRIED = 4
_CASES_FOR_A_PLACE = 4


@dataclass(frozen=True)
class Shown:
    example: Example
    has_other_mistakes: bool
    error: Failure | None  # Of the example, from a run that holds no right helper.
    cases: list[Case]  # The example's, and a few more like it.


class ExampleFinder:
    """For the faults of one function."""

    def __init__(self, trials: Trials, trial: Trial) -> None:
        self._trials = trials
        self._trial = trial
        self._function = trial.function
        self._runner = trials.for_feedback(trial)

    def find(self, fault: Fault, outcomes: list[CheckOutcome]) -> Shown | None:
        """A call in one of these checks that fails because of this fault, and not of another."""
        if self._trials.depth != "feedback":
            return None
        hangs = fault.error and fault.error.kind == TIMED_OUT
        usual = self._trial.attempt.runner.call_seconds
        self._runner.call_seconds = _SECONDS_TO_FIND_A_HANG if hangs else usual
        # Checks that the other mistakes leave alone give the plainest examples.
        outcomes = sorted(
            outcomes, key=lambda o: any(o.check.id in v.symptoms for v in fault.beside)
        )
        for outcome in outcomes[:_MOST_CHECKS_TRIED]:
            if outcome.failure and (
                shown := self._in_check(fault, outcome.check.id, outcome.failure)
            ):
                return shown
        return None

    def find_shortcut(self) -> Failure | None:
        """Where the function calls what is ruled out, with its own helpers."""
        runner = Runner(self._trials.context, self._trial.program)
        for family in self._trial.attempt.runs[self._function]:
            answers = self._trials.key.answers(self._function, family).showable
            for run in run_all(runner, self._function, answers):
                if run.got.shortcut:
                    return run.got.failure
        return None

    def _in_check(self, fault: Fault, check: str, failed: CheckFailedError) -> Shown | None:
        for family in failed.families:
            answers = self._trials.key.answers(self._function, family).showable
            for answer, excused in self._with_other_mistakes(fault, check, failed, answers):
                if self._function in self._runner.given_up:
                    return None
                [run] = run_all(self._runner, self._function, [answer])
                mismatch = self._is_its_kind(fault, run) and failed.find_mismatch(run)
                if mismatch and not self._is_excused(fault, failed, run, excused):
                    slips = failed.about_values and undoing(fault.beside)
                    others = [one.case for one in answers if one.case != run.case]
                    cases = [run.case, *others][:_CASES_FOR_A_PLACE]
                    example, error = self._example(run, mismatch, failed)
                    return Shown(example, bool(excused or slips), error, cases)
        return None

    def _with_other_mistakes(
        self, fault: Fault, check: str, failed: CheckFailedError, answers: list[Run]
    ) -> list[tuple[Run, Outcome | None]]:
        """Each case, with what the other mistakes alone give on it, if that is wrong too."""
        known = self._trials.known
        others = tuple(v for v in fault.beside if v.edits and check in v.symptoms)
        if not (failed.about_values and others and (source := known.source(others))):
            return [(answer, None) for answer in answers]
        runs = run_all(known.runner, self._function, answers, source)
        wrong = [run.got if failed.find_mismatch(run) else None for run in runs]
        return sorted(zip(answers, wrong, strict=True), key=lambda pair: pair[1] is not None)

    def _is_its_kind(self, fault: Fault, run: Run) -> bool:
        """A crash is shown by that crash, and wrong values by wrong values."""
        if fault.mistake:
            return (run.got.failure is None) == (fault.error is None)
        return crash_site(run.got.failure) == crash_site(fault.error)

    def _is_excused(
        self, fault: Fault, failed: CheckFailedError, run: Run, excused: Outcome | None
    ) -> bool:
        """Whether the function's other mistakes are all that is wrong with this run."""
        if not failed.about_values:
            return False
        got = run.got
        if patch := undoing(fault.beside):
            [got] = self._runner.run(self._function, [run.case], patch)
        if excused and excused.failure:
            return bool(got.failure and got.failure.kind == excused.failure.kind)
        return failed.find_mismatch(Run(run.case, got, excused or run.want)) is None

    def _example(
        self, run: Run, mismatch: Mismatch, failed: CheckFailedError
    ) -> tuple[Example, Failure | None]:
        """Where right helpers were used, the student's own may show the same fault."""
        trial, replaced = self._trial, self._trial.replaced
        if replaced:
            runner = Runner(self._trials.context, trial.program, for_feedback=True)
            runner.call_seconds = _SECONDS_TO_FIND_A_HANG
            [own] = run_all(runner, self._function, [run])
            error = crash_site(own.got.failure)
            again = error == crash_site(run.got.failure) and failed.find_mismatch(own)
            if again and (error or again.evidence == mismatch.evidence):
                run, mismatch, replaced = own, again, []
        example = example_of(run, mismatch, trial.handin, replaced)
        return example, None if replaced else run.got.failure


def example_of(run: Run, mismatch: Mismatch, handin: Handin, replaced: list[str]) -> Example:
    call = pasteable(run.case, mismatch.parts)
    if replaced:  # That worker held a secret, so none of its words is repeated.
        return Example(call, mismatch.expected, got="")
    failure = run.got.failure
    got = describe_failure(failure, handin) if failure else mismatch.got
    return Example(call, mismatch.expected, got, mismatch.detail, run.got.printed)
