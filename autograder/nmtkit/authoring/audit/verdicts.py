"""What the specimens were owed under one seed, and did not get."""

from dataclasses import dataclass

from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.slips import SLIP
from nmtkit.authoring.audit.specimens import MISTAKE, PAIR, Specimen
from nmtkit.authoring.audit.surprises import PublicChecks
from nmtkit.course import Assignment
from nmtkit.marking.scope import Scope
from nmtkit.results.result import Result, Status


@dataclass(frozen=True)
class Miss:
    specimen: Specimen
    seed: int
    what: str

    def __str__(self) -> str:
        return f"{self.specimen.kind} {self.specimen.name}, seed {self.seed}: {self.what}"


def find_misses(graded: list[tuple[Specimen, Result]], seed: int) -> list[Miss]:
    misses = []
    for specimen, result in graded:
        why = " ".join(result.staff_notes + result.notes + result.flags)
        trouble = [f"{result.status.value}: {why}"]
        found = specimen.misses(result) if result.status is Status.GRADED else trouble
        misses += [Miss(specimen, seed, what) for what in found]
    return misses


def is_one_mistake(
    both: Specimen, graded: list[tuple[Specimen, Result]], journal: Journal, seed: int
) -> bool:
    """Whether a program with two faults has just the results of one catalogued mistake.

    Two mistakes can add up to a third, and must then have its mark. A slip may never be reached,
    and must then cost nothing.
    """
    own = next(result for specimen, result in graded if specimen is both)

    def is_marked_like(single: Specimen, result: Result) -> bool:
        if both.kind == PAIR:
            return _marks(own) == _marks(result)
        is_its_own = both.kind == SLIP and both.mistakes == single.mistakes
        return is_its_own and (own.score or 0) >= (result.score or 0)

    singles = [s.source for s, r in graded if s.kind == MISTAKE and is_marked_like(s, r)]
    if own.status is not Status.GRADED or not singles:
        return False
    results = journal.graded([both.source, *singles], seed, Scope("checks"))
    groups = [[line.group for line in result.deductions] for result in results]
    return groups[0] in groups[1:]


def _marks(result: Result) -> list[tuple[str, float]]:
    return [(line.mistake, line.cost) for line in result.deductions]


def find_surprises(
    assignment: Assignment, graded: list[tuple[Specimen, Result]], journal: Journal
) -> list[Miss]:
    public, seed = PublicChecks(assignment, journal), assignment.course.settings.seed
    return [
        Miss(specimen, seed, what)
        for specimen, result in graded
        if specimen.kind == MISTAKE and (what := public.surprise(specimen.source, result))
    ]
