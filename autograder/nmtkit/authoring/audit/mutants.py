"""Grade mechanical mutants of a frozen solution, to find what the hidden checks overlook.

No program can tell whether a mutant that keeps full marks is still right. So each such survivor
needs a written reason in `survivors/ASSIGNMENT.toml`, beside the solutions, or it counts as missed.
"""

from dataclasses import dataclass

import msgspec

from nmtcourse.errors import InputError
from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.mutation import Mutant, mutants_of
from nmtkit.authoring.audit.surprises import PublicChecks
from nmtkit.course import Assignment
from nmtkit.course.catalogue import solutions_to_edit
from nmtkit.marking.scope import Scope
from nmtkit.results.result import Result, Status

FORMAT = 1
REQUIRED_RATE = 0.98
UNEXPLAINED = "No reason is on file, so it counts as missed."


class _Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    function: str
    before: str
    after: list[str]
    reason: str
    changes_behaviour: bool = False


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: int
    survivor: list[_Entry] = []


@dataclass(frozen=True)
class Survivor:
    """A mutant with full marks. It is `missed` unless its reason is that it is still right."""

    mutant: Mutant
    reason: str = UNEXPLAINED
    missed: bool = True


@dataclass(frozen=True)
class MutantReport:
    assignment: str
    caught: int
    survivors: tuple[Survivor, ...]
    problems: tuple[str, ...]  # Whatever makes the counts doubtful; each one fails the audit.

    @property
    def missed(self) -> int:
        return sum(survivor.missed for survivor in self.survivors)

    @property
    def total(self) -> int:
        return self.caught + len(self.survivors)

    @property
    def rate(self) -> float:
        """The share caught, of the mutants that change behaviour."""
        return self.caught / (self.caught + self.missed) if self.missed else 1.0

    @property
    def ok(self) -> bool:
        return self.rate >= REQUIRED_RATE and not self.problems


def audit_mutants(assignment: Assignment, journal: Journal) -> MutantReport:
    """Grade every mutant as a submission, and hold the survivors against their reasons."""
    reasons = read_reasons(assignment)
    solution = solutions_to_edit(assignment)[0]
    mutants = mutants_of(solution)
    public = PublicChecks(assignment, journal)
    sources = [solution, *(mutant.source for mutant in mutants)]
    baseline, *results = _graded(assignment, sources, journal, public)

    problems = [f"A reason is on file for no mutant: {m}" for m in reasons if m not in mutants]
    if baseline.score != baseline.max_score:
        problems.append("The solution itself loses points, so every mutant seems to be caught.")
    caught, survivors = 0, []
    for mutant, result in zip(mutants, results, strict=True):
        survivor = reasons.get(mutant, Survivor(mutant))
        if surprise := public.surprise(mutant.source, result):
            problems.append(f"{mutant}, {surprise}")
        if result.status is not Status.GRADED:
            problems.append(f"Grading ended as {result.status.value} for {mutant}")
        elif result.score == result.max_score:
            survivors.append(Survivor(mutant, survivor.reason, survivor.missed))
        elif survivor.missed:
            caught += 1
        else:
            problems.append(f"Said to be still right, yet it loses points: {mutant}")
    return MutantReport(assignment.name, caught, tuple(survivors), tuple(problems))


def _graded(
    assignment: Assignment, sources: list[str], journal: Journal, public: PublicChecks
) -> list[Result]:
    """Marking is slow, and the price matters only where no public check gives a warning."""
    seed = assignment.course.settings.seed
    results = dict(zip(sources, journal.graded(sources, seed, Scope("checks")), strict=True))
    priced = sources if assignment.prices_mistakes else []
    unwarned = [source for source in priced if public.are_passed(source, results[source])]
    results |= zip(unwarned, journal.graded(unwarned, seed), strict=True)
    return [results[source] for source in sources]


def read_reasons(assignment: Assignment) -> dict[Mutant, Survivor]:
    """The survivors that have been looked at; none if the assignment has no such file."""
    path = assignment.course.solutions_dir / "survivors" / f"{assignment.name}.toml"
    if not path.exists():
        return {}
    try:
        listed = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=_File)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from error
    if listed.format != FORMAT:
        raise InputError(f"{path} has format {listed.format}; this nmtkit reads format {FORMAT}.")
    survivors = (
        Survivor(Mutant(entry.function, entry.before, after), entry.reason, entry.changes_behaviour)
        for entry in listed.survivor
        for after in entry.after
    )
    return {survivor.mutant: survivor for survivor in survivors}
