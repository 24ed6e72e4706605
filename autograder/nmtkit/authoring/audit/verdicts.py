"""Grade the specimens under one seed, and list what they were owed and did not get."""

from dataclasses import dataclass

from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.authoring.audit.specimens import MISTAKE, Specimen
from nmtkit.authoring.audit.surprises import surprises
from nmtkit.course import Assignment
from nmtkit.results.result import Result, Status


@dataclass(frozen=True)
class Miss:
    specimen: Specimen
    seed: int
    what: str

    def __str__(self) -> str:
        return f"{self.specimen.kind} {self.specimen.name}, seed {self.seed}: {self.what}"


def grade_specimens(
    assignment: Assignment, chosen: list[Specimen], jobs: int = 1, device: str = "cpu"
) -> list[tuple[Specimen, Result]]:
    results = grade_sources(assignment, [specimen.source for specimen in chosen], jobs, device)
    return list(zip(chosen, results, strict=True))


def find_misses(assignment: Assignment, graded: list[tuple[Specimen, Result]]) -> list[Miss]:
    misses = []
    for specimen, result in graded:
        why = " ".join(result.staff_notes + result.notes + result.flags)
        trouble = [f"{result.status.value}: {why}"]
        found = specimen.misses(result) if result.status is Status.GRADED else trouble
        misses += [Miss(specimen, assignment.course.settings.seed, what) for what in found]
    return misses


def find_surprises(assignment: Assignment, graded: list[tuple[Specimen, Result]]) -> list[Miss]:
    mistakes = [(specimen, result) for specimen, result in graded if specimen.kind == MISTAKE]
    found = surprises(assignment, [(specimen.source, result) for specimen, result in mistakes])
    seed = assignment.course.settings.seed
    return [Miss(mistakes[place][0], seed, what) for place, what in found]
