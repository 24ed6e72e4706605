"""Audit one assignment, and put several audits in a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from nmtcourse.errors import InputError
from nmtkit.authoring.audit.mutants import MutantReport, audit_mutants
from nmtkit.authoring.audit.specimens import (
    JUNK,
    MISTAKE,
    PAIR,
    RIGHT,
    Specimen,
    sampled_pairs,
    specimens,
)
from nmtkit.authoring.audit.verdicts import Miss, find_misses, find_surprises, grade_specimens
from nmtkit.checks.fingerprints import digest
from nmtkit.course import Assignment

# The quick audit takes every right solution, and one in this many of the rest.
_QUICK_SHARE = 4


@dataclass(frozen=True)
class Audit:
    assignment: str
    specimens: list[Specimen]
    seeds: int
    misses: list[Miss]
    mutants: MutantReport | None
    pairs_named: int  # Of the sampled pairs, those whose two mistakes were both named.

    @property
    def ok(self) -> bool:
        return not self.misses and (self.mutants is None or self.mutants.ok)

    def tally(self, kind: str) -> tuple[int, int]:
        """How many of that kind got what they are owed under every seed, and how many there are."""
        names = {specimen.name for specimen in self.specimens if specimen.kind == kind}
        missed = {miss.specimen.name for miss in self.misses if miss.specimen.kind == kind}
        return len(names - missed), len(names)


def audit(
    assignment: Assignment,
    *,
    seeds: int,
    mutants: bool,
    quick: bool = False,
    jobs: int = 1,
    device: str = "cpu",
    only: Sequence[str] = (),
    after_each_seed: Callable[[list[Miss]], None] = lambda misses: None,
) -> Audit:
    """The first seed is the course's own; the others follow from it.

    only: the names of the specimens to grade, if not all.
    """
    chosen = _chosen(specimens(assignment), quick, only)
    if unknown := set(only) - {specimen.name for specimen in chosen}:
        raise InputError(f"{assignment.name} has no such program: {', '.join(sorted(unknown))}.")
    own = assignment.course.settings.seed
    misses, all_pairs, pairs_named = [], [], set()
    for seed in [own, *(int(digest(str(own), number)[:10], 16) for number in range(1, seeds))]:
        reseeded = assignment.course.with_seed(seed).assignment(assignment.name)
        pairs = _chosen(sampled_pairs(reseeded), quick, only)
        graded = grade_specimens(reseeded, chosen + pairs, jobs, device)
        found = find_misses(reseeded, graded)
        if seed == own:  # Neither the prices nor the public checks depend on the seed.
            found += find_surprises(reseeded, graded)
        all_pairs += pairs
        pairs_named |= {s.name for s, r in graded if s.kind == PAIR and len(r.diagnoses) == 2}
        after_each_seed(found)
        misses += found
    mutant_report = audit_mutants(assignment, jobs) if mutants else None
    return Audit(
        assignment.name, chosen + all_pairs, seeds, misses, mutant_report, len(pairs_named)
    )


def _chosen(found: list[Specimen], quick: bool, only: Sequence[str]) -> list[Specimen]:
    if only:
        return [specimen for specimen in found if specimen.name in only]
    return [s for i, s in enumerate(found) if not quick or s.kind == RIGHT or i % _QUICK_SHARE == 0]


def table(audits: Sequence[Audit]) -> str:
    """Markdown, which also reads well in a terminal."""
    header = ["assignment", "right: full marks", "mistakes: named", "pairs: fair"]
    header += ["pairs: both named", "junk: zero", "mutants: caught"]
    counts = {report.assignment: _counts(report) for report in audits}
    columns = zip(*counts.values(), strict=True)
    counts["all"] = [(sum(n for n, _ in pairs), sum(of for _, of in pairs)) for pairs in columns]
    rows = [
        [name, *(f"{n} of {of}" if of else "not run" for n, of in pairs)]
        for name, pairs in counts.items()
    ]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def mutant_lines(mutants: MutantReport) -> Iterator[str]:
    """Every mutant that kept full marks, with its reason."""
    yield from (f"MISS {problem}" for problem in mutants.problems)
    for survivor in mutants.survivors:
        label = "uncaught" if survivor.missed else "still right"
        yield f"{label}: {survivor.mutant}\n    {survivor.reason}"


def _counts(report: Audit) -> list[tuple[int, int]]:
    mutants = report.mutants
    caught = (mutants.caught, mutants.caught + mutants.missed) if mutants else (0, 0)
    pairs = report.tally(PAIR)
    both_named = report.pairs_named, pairs[1]
    return [*map(report.tally, (RIGHT, MISTAKE)), pairs, both_named, report.tally(JUNK), caught]
