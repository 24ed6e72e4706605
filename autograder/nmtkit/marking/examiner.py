"""Grade one submission after another, on one suite, one answer key and one line to the server."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from msgspec import structs

from nmtkit.checks.attempt import Attempt
from nmtkit.checks.key import AnswerKey, BrokenCourseError
from nmtkit.checks.outcomes import CheckOutcome, run_checks
from nmtkit.checks.suite import Suite
from nmtkit.course import Assignment
from nmtkit.course.catalogue import Mistake
from nmtkit.course.fingerprints import digest
from nmtkit.marking import wording
from nmtkit.marking.faults import group_of
from nmtkit.marking.handin import Handin
from nmtkit.marking.known import KnownMistakes, in_time
from nmtkit.marking.marks import FunctionMarking, Mark
from nmtkit.marking.prices import points_by_check, require_known_prices
from nmtkit.marking.rubric import RubricWriter
from nmtkit.marking.scope import Depth
from nmtkit.marking.sum_of_checks import as_sum_of_checks
from nmtkit.marking.trials import Trial, Trials
from nmtkit.results.result import CheckResult, Deduction, Diagnosis, Verdict
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.timing import OutOfTimeError

_OTHER_ON_HARDWARE = "The real GPU passes other checks than the simulated one. Its verdicts count."


@dataclass(frozen=True)
class Graded:
    checks: tuple[CheckResult, ...]
    deductions: tuple[Deduction, ...]
    notes: tuple[str, ...]
    flags: tuple[str, ...]
    confinement: tuple[str, ...]
    cut_short: bool


class Examiner:
    """With `context.device`, each new worker costs seconds. `HardwareExaminer` needs only one."""

    def __init__(
        self, assignment: Assignment, suite: Suite, context: RunContext, depth: Depth = "feedback"
    ) -> None:
        self._assignment = assignment
        self._context = context
        self._key = AnswerKey(assignment, context)
        require_known_prices(assignment)
        points = points_by_check(assignment, suite.checks)
        suite.checks = [check for check in suite.checks if check.id in points]
        known = KnownMistakes(assignment, suite, context, self._key)
        self._trials = Trials(assignment, suite, context, self._key, known, points, depth)
        self._key_is_complete = False

    def learn_mistakes(self) -> None:
        """Work out now what would otherwise be worked out when a student first makes a mistake."""
        self.complete_key()
        for function in self._assignment.functions:
            self._trials.known.variants(function)
        self._trials.library_names()

    def grade(self, handin: Handin, right: Collection[str] = ()) -> Graded:
        """`right` are functions that pass without being run."""
        return self._graded(self._tried(handin, self._context, right))

    def _tried(self, handin: Handin, context: RunContext, right: Collection[str]) -> list[Trial]:
        """Every function is checked before any is examined, in case time runs out."""
        with suppress(OutOfTimeError):  # The checks will say so too, each for itself.
            self.complete_key()
        runner = Runner(context, handin.program)
        return [
            (self._trials.passing if name in right else self._trials.run)(name, handin, runner)
            for name in self._assignment.functions
        ]

    def _graded(self, trials: list[Trial]) -> Graded:
        program, runner = trials[0].program, trials[0].attempt.runner
        marks, cut_short = self._marks(trials)
        self._context.server.end_worker()
        notes = [mark.trial.note for mark in marks if mark.trial.note]
        notices = [note for trial in trials for note in program.notices.get(trial.function, [])]
        flags = [*program.flags, *notes]
        notes += [
            f"{wording.not_there(trial.function)} {mark.deductions[0].title}"
            for trial, mark in zip(trials, marks, strict=True)
            if trial.function in (*program.missing, *program.stubs)
            and any(deduction.fix for deduction in mark.deductions)
        ]
        for mark in marks:
            if obstacle := mark.deductions and mark.trial.obstacle:
                flags.append(f"{mark.trial.function}: {obstacle}")
        return Graded(
            checks=tuple(self._result(o, mark) for mark in marks for o in mark.trial.outcomes),
            deductions=tuple(deduction for mark in marks for deduction in mark.deductions),
            notes=tuple(dict.fromkeys(notes + notices)),
            flags=tuple(dict.fromkeys(flags)),
            confinement=runner.confinement or (),
            cut_short=cut_short,
        )

    def _marks(self, trials: list[Trial]) -> tuple[list[Mark], bool]:
        marks, cut_short = list[Mark](), False
        for trial in trials:
            try:
                marks.append(self._mark(trial, marks) if trial.failed else Mark(trial))
            except OutOfTimeError:
                marks.append(Mark(trial, RubricWriter(self._trials).without_causes(trial)))
                cut_short = True
        return marks, cut_short

    def _mark(self, last: Trial, earlier: list[Mark]) -> Mark:
        if self._trials.depth == "checks":
            lines, group = RubricWriter(self._trials).without_causes(last), group_of(last.failed)
            return Mark(last, [structs.replace(line, group=group) for line in lines])
        start = self._with_shared_mends(last, earlier)
        # Only earlier functions are replaced, so that none is ever scored on its reference.
        wrong = [
            mark.trial.function
            for mark in earlier
            if mark.trial.failed or mark.trial.replaced or (mark.deductions and start is last)
        ]
        mark = FunctionMarking(self._trials, wrong, self._slips_of_form(earlier)).mark(start)
        if self._assignment.prices_mistakes:
            return mark
        return as_sum_of_checks(self._trials, last, mark)

    def _slips_of_form(self, marks: list[Mark]) -> list[Mistake]:
        """Of helpers with another fault too. One that has only the slip is tried as it is."""
        named = {
            (d.function, d.mistake)
            for mark in marks
            if mark.deductions[1:]
            for d in mark.deductions
        }
        functions = sorted({function for function, id in named if id})
        variants = (v for function in functions for v in self._trials.known.variants(function))
        return [
            v.mistake
            for v in variants
            if not v.edits and (v.mistake.function, v.mistake.id) in named
        ]

    def _with_shared_mends(self, last: Trial, earlier: list[Mark]) -> Trial:
        """A missing import, or a slip in a helper that two functions share, is charged once."""
        mended = [mark.trial for mark in earlier if mark.trial.handin.unmended]
        if not mended or mended[-1].note:
            return last
        again = self._trials.run(last.function, mended[-1].handin)
        return min(again, last, key=lambda trial: len(trial.wrong_cases))

    def complete_key(self) -> None:
        """Work out all the answers in one go, and be sure that the reference earns every point."""

        def reference_passes() -> bool:
            attempt = Attempt(self._key.reference, self._key)
            for outcome in run_checks(self._trials.suite, attempt, self._assignment.functions):
                if not in_time(outcome).passed:
                    raise BrokenCourseError(f"The reference fails {outcome.check.id}: {outcome}")
            return True

        if not self._key_is_complete:
            name = f"complete-{digest(list(self._trials.points))}"
            self._key_is_complete = self._key.kept(name, bool, reference_passes)

    def _result(self, outcome: CheckOutcome, mark: Mark) -> CheckResult:
        check, points = outcome.check, self._trials.points[outcome.check.id]
        causes = [one for one in mark.deductions if check.id in one.checks]
        first = next((one for one in causes if one.checks[0] == check.id), None)
        return CheckResult(
            id=check.id,
            function=check.function,
            rule=check.rule,
            verdict=causes[0].verdict if causes else Verdict.PASSED,
            score=0.0 if causes else points,
            max_score=points,
            visibility=self._assignment.visibility(check.function, check.id),
            message=first.message or first.title if first else "",
            example=first.example if first else None,
            diagnosis=_diagnosis(first) if first and first.mistake else None,
        )


class HardwareExaminer(Examiner):
    """It marks on the simulated GPU, once the real one has given each check the same verdict."""

    def __init__(
        self, assignment: Assignment, suite: Suite, context: RunContext, depth: Depth = "feedback"
    ) -> None:
        super().__init__(assignment, suite, replace(context, device="cpu"), depth)
        self._hardware, self._on_hardware = context, Examiner(assignment, suite, context, depth)

    def grade(self, handin: Handin, right: Collection[str] = ()) -> Graded:
        real, simulated = (self._tried(handin, c, right) for c in (self._hardware, self._context))
        if _verdicts(real) == _verdicts(simulated):
            return self._graded(simulated)
        graded = self._on_hardware.grade(handin, right)
        return replace(graded, flags=(*graded.flags, _OTHER_ON_HARDWARE))


def _verdicts(trials: list[Trial]) -> list[bool]:
    return [outcome.passed for trial in trials for outcome in trial.outcomes]


def _diagnosis(deduction: Deduction) -> Diagnosis:
    return Diagnosis(deduction.mistake, deduction.function, deduction.title, deduction.hint)
