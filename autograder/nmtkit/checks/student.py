"""The `student` fixture: the one seam between a hidden test and a student's code."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from nmtcourse.checking.values import TOLERANCE, Items, show
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.cases import Case, Family
from nmtkit.checks.chance import RISK, wrong_frequency
from nmtkit.checks.direct import DirectCalls
from nmtkit.checks.runs import (
    CheckFailedError,
    Mismatch,
    NoRightValuesError,
    Rule,
    Run,
    Sign,
    changed_arguments,
    described,
    holds,
    in_method,
    wrong_error,
    wrong_value,
)


class Student:
    """The student's code, for one check. `student.NAME(...)` calls a graded function or class."""

    def __init__(
        self, attempt: Attempt, function: str, check: str = "", tolerance: float = TOLERANCE
    ) -> None:
        self.attempt = attempt
        self.function = function
        self.direct_calls = DirectCalls(attempt, function, tolerance)
        self._check = check
        self._tolerance = tolerance
        self._families: list[Family] = []

    def __getattr__(self, name: str) -> Callable[..., Any]:
        graded = self.attempt.runner.program.graded
        if name not in graded:
            raise AttributeError(f"course.toml gives points to {graded}, and not to {name!r}")
        return partial(self.direct_calls.call, name)

    def result_of(self, case: Case) -> Any:
        """Like `student.NAME(...)`, for a call that is given as source code."""
        return self.direct_calls.result(case)

    def agrees_with_reference(
        self,
        *families: Family,
        on: Sequence[str] = ("result",),
        explain: Callable[[Run], str | None] | None = None,
        signs: Mapping[str, Sign] | None = None,
        follows_rule: Sign | None = None,
        describe: Callable[[Run], Mismatch] | None = None,
    ) -> None:
        """On every case, the parts named in `on` are the reference's, or the same error is raised.

        explain: may say more about a wrong run than where its values first differ.
        signs: for mistakes that take too many forms to list. Each proves the mistake of that id
            from one wrong run.
        follows_rule: whether a run with a wrong result still kept this check's own rule.
        describe: words for Expected and Got, where the values would tell a student nothing.
        """
        rule = partial(wrong_value, parts=on, tolerance=self._tolerance)
        for_feedback: Rule = partial(rule, explain=explain)
        if describe:
            for_feedback = partial(described, for_feedback, describe)
        self._require(families, partial(rule, in_words=False), for_feedback, signs, follows_rule)

    def satisfies(
        self,
        predicate: Sign,
        *families: Family,
        expected: str = "a result that follows this rule",
        on: Sequence[str] = ("result",),
        signs: Mapping[str, Sign] | None = None,
    ) -> None:
        """`predicate(run)` is true on every case. For rules that allow many right results.

        If it is not, feedback shows the words in `expected` and the parts named in `on`.
        """

        def rule(run: Run) -> Mismatch | None:
            if run.got.failure or run.want.failure:
                return wrong_error(run, on[0])
            if predicate(run) if run.got == run.want else holds(predicate, run):
                return None
            parts = [run.got.part(part) for part in on]
            got = " and ".join(map(show, parts))
            return Mismatch(expected, got, in_method(run, ""), tuple(on), Items(parts))

        self._require(families, rule, rule, signs)

    def follows_distribution(
        self,
        family: Family,
        probabilities: Callable[[Run], Mapping[Any, float]],
        times: int = 2000,
        risk: float = RISK,
    ) -> None:
        """Called `times` times on each case, it gives each result about as often as it should.

        `probabilities(run)` maps each possible result to its probability. Right code fails with a
        chance of at most `risk`. The calls are seeded, so the same code always gets the same grade.
        """

        def rule(run: Run) -> Mismatch | None:
            if run.got.failure:
                return wrong_error(run)
            return wrong_frequency(run, probabilities(run), risk / family.count)

        self._require([dataclasses.replace(family, times=times)], rule, rule)

    def always(self, rule: Rule) -> None:
        """`rule` finds no mismatch in any call that this function's earlier checks made."""
        attempt = self.attempt
        attempt.runner.check_deadline()
        has_right_values = self.function in attempt.gave_right_values or self.direct_calls.are_right
        if attempt.needs_right_values and not has_right_values:
            raise NoRightValuesError

        def find_mismatch(run: Run) -> Mismatch | None:
            if run.got.failure or run.want.failure:
                return None  # It has cost its points already, and nothing was observed.
            try:
                return rule(run)
            except Exception:  # The student's doing, if the rule can judge the reference.
                if rule(Run(run.case, run.want, run.want)) is None:
                    return Mismatch("a model that keeps its record", "one that was tampered with")
                raise

        failed, families = [], []
        for family, runs in attempt.runs.get(self.function, {}).items():
            found = [("", run, mismatch) for run in runs if (mismatch := find_mismatch(run))]
            failed += found
            families += [family] * bool(found)
        if failed:
            raise CheckFailedError(find_mismatch, families, failed, about_values=False)

    def leaves_arguments_unchanged(self) -> None:
        """No call so far has changed a list, mapping, array, tensor or model that it was given."""
        self.always(changed_arguments)

    def _require(
        self,
        families: Sequence[Family],
        rule: Rule,
        rule_for_feedback: Rule,
        signs: Mapping[str, Sign] | None = None,
        follows_rule: Sign | None = None,
    ) -> None:
        if not families:
            raise TypeError("Name at least one family of cases: with none, any code would pass.")
        failed = [
            (name, run, mismatch)
            for family in families
            for name, run in self._named_runs(family)
            if (mismatch := rule(run))
        ]
        if not failed:
            self.attempt.gave_right_values.add(self.function)
            return
        wrong = [run for _, run, _ in failed]
        proven = [id for id, sign in (signs or {}).items() if any(holds(sign, r) for r in wrong)]
        raise CheckFailedError(
            rule_for_feedback, list(families), failed, True, proven, follows_rule
        )

    def _named_runs(self, family: Family) -> list[tuple[str, Run]]:
        namesakes = sum(earlier.name == family.name for earlier in self._families)
        self._families.append(family)
        name = family.name + "'" * namesakes
        runs = self.attempt.scoring_runs(self.function, family, f"{self._check} {name}")
        return [(f"{name} {number}", run) for number, run in enumerate(runs)]
