"""Audit one assignment, and put several audits in a table."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from nmtcourse.errors import InputError
from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.mutants import MutantReport, audit_mutants
from nmtkit.authoring.audit.slips import SLIP, sampled_slips
from nmtkit.authoring.audit.specimens import (
    JUNK,
    MISTAKE,
    PAIR,
    RIGHT,
    Specimen,
    sampled_pairs,
    specimens,
    untouched_functions,
)
from nmtkit.authoring.audit.verdicts import Miss, find_misses, find_surprises, is_one_mistake
from nmtkit.course import Assignment
from nmtkit.course.fingerprints import digest
from nmtkit.marking.scope import WHOLE, Scope

# The quick audit takes every right solution, and one in this many of the rest.
_QUICK_SHARE = 4


class Audit:
    """One assignment's audit, which grows by a seed at a time.

    only: the names of the specimens to grade, if not all.
    outdated: the texts of the solutions that are set aside, because a rule has changed.
    """

    def __init__(
        self,
        assignment: Assignment,
        journal: Journal,
        quick: bool = False,
        only: Sequence[str] = (),
        outdated: Collection[str] = (),
    ) -> None:
        self.assignment = assignment
        self.journal = journal
        self.specimens = _chosen(specimens(assignment, outdated), quick, only)
        self.pairs: list[Specimen] = []  # With the slips, which are sampled too.
        self.pairs_named: set[str] = set()  # Those whose two mistakes were both named.
        self.misses: list[Miss] = []
        self.mutants: MutantReport | None = None
        self._quick, self._only, self._outdated = quick, only, outdated
        if unknown := set(only) - {specimen.name for specimen in self.specimens}:
            names = ", ".join(sorted(unknown))
            raise InputError(f"{assignment.name} has no such program: {names}.")

    @property
    def ok(self) -> bool:
        return not self.misses and (self.mutants is None or self.mutants.ok)

    def try_seed(self, number: int) -> list[Miss]:
        """Seed number 0 is the course's own; the others follow from it."""
        own = self.assignment.course.settings.seed
        seed = int(digest(str(own), number)[:10], 16) if number else own
        sampled = sampled_pairs(self.assignment, seed, self._outdated)
        sampled += sampled_slips(self.assignment, seed, self._outdated)
        pairs = _chosen(sampled, self._quick, self._only)
        chosen = self.specimens + pairs
        scope = self._under_other_seeds if number else WHOLE
        results = self.journal.graded([specimen.source for specimen in chosen], seed, scope)
        graded = list(zip(chosen, results, strict=True))
        found = find_misses(graded, seed)
        found = [m for m in found if not is_one_mistake(m.specimen, graded, self.journal, seed)]
        if not number:  # Neither the prices nor the public checks depend on the seed.
            found += find_surprises(self.assignment, graded, self.journal)
        self.pairs += pairs
        self.pairs_named |= {s.name for s, r in graded if s.kind == PAIR and len(r.diagnoses) == 2}
        self.misses += found
        return found

    @cached_property
    def _under_other_seeds(self) -> Scope:
        """No verdict rests on an example, and each seed grades the right solutions themselves."""
        return Scope("score", untouched_functions(self.assignment, self._outdated))

    def try_mutants(self) -> MutantReport:
        self.mutants = audit_mutants(self.assignment, self.journal)
        return self.mutants

    def tally(self, kind: str) -> tuple[int, int]:
        """How many of that kind got what they are owed under every seed, and how many there are."""
        names = {each.name for each in self.specimens + self.pairs if each.kind == kind}
        missed = {miss.specimen.name for miss in self.misses if miss.specimen.kind == kind}
        return len(names - missed), len(names)


def _chosen(found: list[Specimen], quick: bool, only: Sequence[str]) -> list[Specimen]:
    if only:
        return [specimen for specimen in found if specimen.name in only]
    return [s for i, s in enumerate(found) if not quick or s.kind == RIGHT or i % _QUICK_SHARE == 0]


def table(audits: Sequence[Audit]) -> str:
    """Markdown, which also reads well in a terminal."""
    header = ["assignment", "right: full marks", "mistakes: named", "pairs: fair"]
    header += ["pairs: both named", "slips: priced", "junk: zero", "mutants: caught"]
    counts = {report.assignment.name: _counts(report) for report in audits}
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
    both_named = len(report.pairs_named), pairs[1]
    right, mistakes, slips, junk = map(report.tally, (RIGHT, MISTAKE, SLIP, JUNK))
    return [right, mistakes, pairs, both_named, slips, junk, caught]
