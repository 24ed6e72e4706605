"""A class at a glance."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.holds import Cause
from nmtkit.ledger.rows import Row
from nmtkit.results.result import CheckResult, Deduction, PassedOver, Status, Verdict
from nmtkit.results.text import counted
from nmtkit.sandbox.confinement.policy import shortfall

BINS = 10
_NO_MISTAKE = (Verdict.NOT_STARTED, Verdict.MISSING, Verdict.WAITING, Verdict.NOT_GRADED)


@dataclass
class PassRate:
    check: CheckResult
    passed: int = 0
    total: int = 0


@dataclass
class CommonMistake:
    """The same catalogued mistake, unnamed fault, slip or broken rule in several submissions."""

    line: Deduction  # Of the first submission that has it.
    made_by: list[Row] = field(default_factory=list)
    points_lost: float = 0.0  # By all of them.

    @property
    def is_unnamed(self) -> bool:
        return bool(self.line.group) and not self.line.decided_by


class Company(NamedTuple):
    """The rows that belong with one."""

    group: list[Row]  # The others who handed it in.
    other_attempts: list[Row]  # Its student's, under other names.
    attempts: int  # All of its student's hand-ins.

    @property
    def in_short(self) -> object:
        """Changes when what a page shows of it does."""
        rows = self.group + self.other_attempts
        return [(row.name, row.who, row.counts) for row in rows], self.attempts


class Bin(NamedTuple):
    low: float
    high: float
    size: int


def distribution(values: Iterable[float], most: float) -> list[Bin]:
    """Ten equal bins that leave out their upper ends, and one for full marks."""
    sizes = Counter(BINS if one >= most else int(round(one * BINS / most, 6)) for one in values)
    edges = [most * index / BINS for index in range(BINS + 1)] + [most]
    return [Bin(edges[index], edges[index + 1], sizes[index]) for index in range(BINS + 1)]


def by_cause(rows: Iterable[Row]) -> dict[Cause, list[Row]]:
    """The held rows. One with several causes is under each."""
    held: dict[Cause, list[Row]] = {cause: [] for cause in Cause}
    for row in rows:
        for cause in {hold.cause for hold in row.holds}:
            held[cause].append(row)
    return {cause: own for cause, own in held.items() if own}


class ClassSummary:
    def __init__(self, facts: Facts, rows: Sequence[Row]) -> None:
        self.facts, self.assignment, self.rows = facts, facts.assignment, rows
        self.students = [row for row in rows if row.counts in ("yes", "excused")]
        self.scored = [
            row
            for row in rows
            if row.hand_in and row.counts == "yes" and row.score is not None
            if not facts.is_outdated(row.hand_in)
        ]
        self.scores = [row.score or 0.0 for row in self.scored]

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
        rows = [row for row in self.rows if row.counts == "yes"]
        missing = sum(not row.hand_in for row in rows)
        return {
            "Late": sum(bool(row.is_late) for row in rows),
            "Missing": missing,
            "No score": len(rows) - missing - len(self.scores),
            "Excused": len(self.students) - len(rows),
        }

    @property
    def parts_of_total(self) -> dict[str, str]:
        """The fields of `Row` by heading, if any total differs from the autograder's score."""
        parts = {"Written": "written", "Late penalty": "late_penalty", "Adjusted": "adjustment"}
        used = {
            text: name for text, name in parts.items() if any(getattr(r, name) for r in self.rows)
        }
        return used | {"Total": "total"} if used else {}

    @property
    def distribution(self) -> list[Bin]:
        return distribution(self.scores, self.assignment.max_score)

    @cached_property
    def pass_rates(self) -> dict[str, list[PassRate]]:
        """By function, among the submissions that could be read. This reads every record."""
        rates: dict[str, dict[str, PassRate]] = {name: {} for name in self.assignment.functions}
        for row in self._readable:
            for check in row.whole_result().checks:
                rate = rates.get(check.function, {}).setdefault(check.id, PassRate(check))
                rate.passed += check.verdict is Verdict.PASSED
                rate.total += 1
        return {function: list(own.values()) for function, own in rates.items() if own}

    @cached_property
    def mistakes(self) -> list[CommonMistake]:
        """Those that cost the class most points first. Work that is not there is no mistake."""
        found: dict[tuple[str, str], CommonMistake] = {}
        for row in self._readable:
            for line in (one for one in row.result.rubric if one.verdict not in _NO_MISTAKE):
                key = line.function, line.mistake or line.group or line.title
                mistake = found.setdefault(key, CommonMistake(line))
                mistake.points_lost += line.cost
                mistake.made_by += [row] * (mistake.made_by[-1:] != [row])
        return sorted(found.values(), key=lambda one: (-one.points_lost, -len(one.made_by)))

    @cached_property
    def company(self) -> dict[str, Company]:
        """By each row's name."""
        groups: dict[str, list[Row]] = defaultdict(list)
        attempts: dict[str, list[Row]] = defaultdict(list)
        for row in (row for row in self.rows if row.hand_in):
            groups[row.entry.record].append(row)
            attempts[row.counted_instead or row.name].append(row)
        found = {}
        for row in self.rows:
            own = attempts[row.counted_instead or row.name]
            found[row.name] = Company(
                [other for other in groups[row.entry.record] if other is not row],
                [other for other in own if other is not row],
                sum(len(self.facts.hand_ins[one.entry.record]) for one in own),
            )
        return found

    @cached_property
    def held(self) -> dict[Cause, list[Row]]:
        return by_cause(self.rows)

    @cached_property
    def passed_over(self) -> list[PassedOver]:
        latest = (own[-1] for own in self.facts.hand_ins.values())
        own = (
            PassedOver(f"{h.name}: {f.path}", f.reason)
            for h in latest
            for f in h.result.passed_over
        )
        return [*self.facts.label.passed_over, *own]

    @property
    def confinement(self) -> list[tuple[str, bool]]:
        """For each set of layers that student code ran under: a sentence, and whether it warns."""
        results = (own[-1].result for own in self.facts.hand_ins.values())
        used = Counter(one.confinement for one in results if one.score or one.confinement)
        sentences = []
        for layers, count in used.most_common():
            gaps = shortfall(layers)
            in_force = f"Confinement in force: {', '.join(layers) or 'none'}"
            which = f" ({counted(count, 'submission')})" if len(used) > 1 else ""
            sentences.append((f"{in_force}{which}. {gaps}".strip(), bool(gaps)))
        return sentences

    @property
    def _readable(self) -> list[Row]:
        return [row for row in self.scored if row.result.status is Status.GRADED]
