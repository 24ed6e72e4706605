"""Run the reference with catalogued mistakes in it, to see how each set of them fails."""

import random
from functools import lru_cache

from nmtcourse.checking.extraction import extract_source
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.key import AnswerKey
from nmtkit.checks.outcomes import CheckOutcome, run_check, run_checks
from nmtkit.checks.suite import Suite
from nmtkit.course import Assignment
from nmtkit.course.catalogue import combined, read_mistakes, solutions_to_edit
from nmtkit.course.fingerprints import digest
from nmtkit.marking.bench import Bench
from nmtkit.marking.search import Variant, Variants
from nmtkit.marking.symptoms import (
    CheckSymptoms,
    Symptoms,
    check_symptoms,
    is_about_behaviour,
    symptoms,
)
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.timing import OutOfTimeError
from nmtkit.sandbox.worker.wire import Case, Trace

_REMEMBERED = 4_000  # Runs of combined mistakes. A class repeats the same few.
_NO_SYMPTOMS: CheckSymptoms = {}
_UNDOING = """
import torch
from nmtcourse import EOS, PAD, SOS, UNK

def {function}(*arguments, **options):
    result = original(*arguments, **options)
{steps}
    return result
"""


class KnownMistakes:
    """All of these programs are the course's own, so one worker runs them one after another."""

    def __init__(
        self, assignment: Assignment, suite: Suite, context: RunContext, key: AnswerKey
    ) -> None:
        self._assignment = assignment
        self._solutions = solutions_to_edit(assignment)
        self.reference = assignment.reference.read_text("utf-8-sig")
        self.runner = Runner(context, key.reference.program)
        self._suite = suite
        self._checks = {check.id: check for check in suite.checks}
        self._key = key
        self._context = context
        self._variants: dict[str, list[Variant]] = {}
        self._check_symptoms = lru_cache(_REMEMBERED)(self._run_check)
        self.source = lru_cache(_REMEMBERED)(self._source)

    def solution(self, function: str) -> str:
        """A module in which `function` is right. Rewriting the reference does not change it."""
        return next(text for text in self._solutions if self._is_right(function, text))

    def _is_right(self, function: str, solution: str) -> bool:
        return solution == self.reference or not self._symptoms(function, solution)

    def variants(self, function: str) -> list[Variant]:
        if function not in self._variants:
            outdated = [text for text in self._solutions if not self._is_right(function, text)]
            own = [m for m in read_mistakes(self._assignment, outdated) if m.function == function]
            sources = [source for mistake in own for source in mistake.sources]
            random.shuffle(sources)  # Another order in each judge, so that they share the work.
            found = {source: self._symptoms(function, source) for source in sources}
            self._variants[function] = [
                Variant(mistake, edits, found[source])
                for mistake in own
                for edits, source in zip(mistake.edits, mistake.sources, strict=True)
            ] + [Variant(mistake, (), found[mistake.source]) for mistake in own if mistake.undo]
        return self._variants[function]

    def predicted(self, variants: Variants, check: str) -> CheckSymptoms:
        """How the reference fails the check when it makes all of these mistakes."""
        involved = tuple(v for v in variants if v.edits and check in v.symptoms)
        if not involved:
            return _NO_SYMPTOMS
        # A mistake that alone passes this check can still change what another one does to it.
        together = tuple(v for v in variants if v.edits and v.changes_values)
        if len(together) > 1 and not is_about_behaviour(involved[0].symptoms[check]):
            source = self.source(together) or (len(involved) > 1 and self.source(involved))
            if source:
                return self._check_symptoms(source, check)
        return _overlaid([variant.symptoms[check] for variant in involved])

    def measured(self, variants: Variants) -> Symptoms | None:
        """`predicted` for every check and with no shortcuts, if the mistakes combine."""
        source = self.source(tuple(variant for variant in variants if variant.edits))
        return self._symptoms(variants[0].mistake.function, source) if source else None

    def traces(self, function: str, source: str, cases: list[Case]) -> list[Trace]:
        """The values that the function of this module computes."""

        def observe() -> list[Trace]:
            program = extract_source(source, self._assignment.functions)
            return Bench(self._context, program, function).traces(cases)

        return self._key.kept(f"trace-{digest(function, source, cases)}", list[Trace], observe)

    def _source(self, variants: Variants) -> str | None:
        solutions = {variant.mistake.solution for variant in variants} or {self.reference}
        edits = [variant.edits for variant in variants]
        return combined(min(solutions), edits) if len(solutions) == 1 else None

    def _attempt(self, source: str) -> Attempt:
        return Attempt(self.runner, self._key, source, needs_right_values=False)

    def _run_check(self, source: str, check: str) -> CheckSymptoms:
        outcome = run_check(self._suite, self._attempt(source), self._checks[check])
        return check_symptoms(in_time(outcome))

    def _symptoms(self, function: str, source: str) -> Symptoms:
        def observe() -> Symptoms:
            outcomes = run_checks(self._suite, self._attempt(source), [function])
            return symptoms(map(in_time, outcomes))

        name = f"mistake-{digest(function, source, list(self._checks))}"
        return self._key.kept(name, Symptoms, observe)


def undoing(variants: Variants) -> str:
    """A patch that takes these slips of form out of a student's results; empty if there is none."""
    slips = [variant.mistake for variant in variants if not variant.edits]
    steps = "\n".join(f"    result = ({slip.undo})" for slip in slips)
    return _UNDOING.format(function=slips[0].function, steps=steps) if slips else ""


def in_time(outcome: CheckOutcome) -> CheckOutcome:
    """A check that was cut short says nothing, and must not be taken for one that passed."""
    if isinstance(outcome.error, OutOfTimeError):
        raise outcome.error
    return outcome


def _overlaid(found: list[CheckSymptoms]) -> CheckSymptoms:
    """For mistakes that cannot be made together. It is exact where only one spoils a case."""
    if len(found) == 1:
        return found[0]
    cases = [item for one in found for item in one.items()]
    errors = [(name, evidence) for name, evidence in cases if isinstance(evidence, str)]
    return dict(cases + errors)  # An error comes before any value.
