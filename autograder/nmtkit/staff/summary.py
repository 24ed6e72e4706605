"""A class at a glance. It keeps a small row for each student, never the whole `Result`."""

import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtkit.course import Assignment
from nmtkit.results.result import (
    CheckResult,
    Deduction,
    PassedOver,
    Provenance,
    Result,
    Status,
    Verdict,
)
from nmtkit.results.text import counted
from nmtkit.sandbox.confinement.policy import shortfall
from nmtkit.term.rows import Row

BINS = 10
_RAN_NO_CODE = (Verdict.MISSING, Verdict.WAITING, Verdict.NOT_GRADED)


@dataclass
class PassRate:
    check: CheckResult
    passed: int = 0
    total: int = 0


@dataclass
class CommonMistake:
    """A catalogued mistake, or a group of submissions with the same unnamed fault."""

    line: Deduction  # Of the first submission that has it.
    made_by: list[Row] = field(default_factory=list)

    @property
    def is_unnamed(self) -> bool:
        return not (self.line.mistake or self.line.decided_by)


class Bin(NamedTuple):
    low: float
    high: float
    size: int


class ClassSummary:
    def __init__(
        self,
        assignment: Assignment,
        pairs: Iterable[tuple[Row, Result | None]],
        current: Provenance,
        passed_over: Iterable[PassedOver] = (),
    ) -> None:
        """`current` is that of any submission graded by today's checks."""
        self.assignment = assignment
        self.current = current
        self.rows: list[Row] = []
        self.written_points: dict[str, dict[str, float]] = {}  # By question, then by row.
        self._rates: dict[tuple[str, str], PassRate] = {}
        self._mistakes: dict[tuple[str, str], CommonMistake] = {}
        self._confinements: Counter[tuple[str, ...]] = Counter()
        for row, result in pairs:
            self.rows.append(row)
            if result:
                self._add(row, result)
        self.passed_over = list(passed_over)

    def _add(self, row: Row, result: Result) -> None:
        checks = () if result.status is Status.GRADER_FAULT else result.checks
        if any(check.verdict not in _RAN_NO_CODE for check in checks):
            self._confinements[result.confinement] += 1
        for mark in result.written:
            if mark.points is not None and row.counts and result.answers.get(mark.question):
                self.written_points.setdefault(mark.question, {})[row.name] = mark.points
        if row.outdated or not row.counts or result.status is not Status.GRADED:
            return
        for check in checks:
            rate = self._rates.setdefault((check.function, check.id), PassRate(check))
            rate.passed += check.verdict is Verdict.PASSED
            rate.total += 1
        lines = {(line.mistake, line.group): line for line in result.rubric}
        for key, line in lines.items():
            if any(key):
                self._mistakes.setdefault(key, CommonMistake(line)).made_by.append(row)

    @property
    def scores(self) -> list[float]:
        rows = (row for row in self.rows if row.record and row.counts and not row.outdated)
        return [row.score for row in rows if row.score is not None]

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @property
    def median(self) -> float | None:
        return statistics.median(self.scores) if self.scores else None

    @property
    def full_marks(self) -> int:
        return self.scores.count(self.assignment.max_score)

    @property
    def other_counts(self) -> dict[str, int]:
        rows = [row for row in self.rows if row.counts]
        missing = sum(not row.record for row in rows)
        return {
            "Late": sum(bool(row.late) for row in rows),
            "Missing": missing,
            "No score": len(rows) - missing - len(self.scores),
        }

    @property
    def parts_of_total(self) -> dict[str, str]:
        """The fields of `Row` by heading, if any total differs from the autograder's score."""
        parts = {"Written": "written", "Late penalty": "late_penalty", "Adjusted": "adjustment"}
        used = {
            heading: name
            for heading, name in parts.items()
            if any(getattr(row, name) for row in self.rows)
        }
        return used | {"Total": "total"} if used else {}

    @property
    def distribution(self) -> list[Bin]:
        """Ten equal bins that leave out their upper ends, and one for full marks."""
        most = self.assignment.max_score
        sizes = Counter(
            BINS if score >= most else int(round(score * BINS / most, 6)) for score in self.scores
        )
        edges = [most * index / BINS for index in range(BINS + 1)] + [most]
        return [Bin(edges[index], edges[index + 1], sizes[index]) for index in range(BINS + 1)]

    @property
    def pass_rates(self) -> dict[str, list[PassRate]]:
        """By function, among the submissions that could be read."""
        return {
            function: rates
            for function in self.assignment.functions
            if (rates := [rate for key, rate in self._rates.items() if key[0] == function])
        }

    @property
    def mistakes(self) -> list[CommonMistake]:
        """The commonest first."""
        return sorted(self._mistakes.values(), key=lambda mistake: -len(mistake.made_by))

    @property
    def needing_a_person(self) -> list[Row]:
        """Those without a score first."""
        concerning = (row for row in self.rows if row.concerns)
        return sorted(concerning, key=lambda row: (row.is_final, row.status is Status.GRADED))

    @property
    def confinement(self) -> list[tuple[str, bool]]:
        """For each set of layers that student code ran under: a sentence, and whether it warns."""
        sentences = []
        for layers, count in self._confinements.most_common():
            gaps = shortfall(layers)
            in_force = f"Confinement in force: {', '.join(layers) or 'none'}"
            which = f" ({counted(count, 'submission')})" if len(self._confinements) > 1 else ""
            sentences.append((f"{in_force}{which}. {gaps}".strip(), bool(gaps)))
        return sentences
