"""A person's name and price for an unnamed fault. The Gradescope bundle applies them too."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from nmtkit.ledger.agreement import Agreement, agreement
from nmtkit.ledger.memory import fingerprint
from nmtkit.results.result import Deduction, Result


class Decision(Struct, frozen=True):
    marker: str
    group: str  # The fault's id, which depends on the seed.
    name: str
    points: float  # What the fault costs.
    overrules: dict[str, float | None] = {}
    codes: tuple[str, ...] = ()  # The `code_key`s that had this fault. They outlive the seed.
    out_of: float | None = None  # What the function was worth when it was decided.

    @property
    def value(self) -> object:
        return self.name, self.points

    @property
    def key(self) -> str:
        return fingerprint(self.marker, self.group, self.name, self.points)


def code_fingerprint(result: Result) -> str:
    return fingerprint(result.code or result.provenance.submission_hash)


def code_key(line: Deduction, code: str) -> str:
    """`code` is the submission's `code_fingerprint`."""
    return f"{line.function}:{code}"


class Prices:
    def __init__(self, decisions: Iterable[Decision]) -> None:
        self.decisions = list(decisions)
        self._by_fault: dict[str, list[Decision]] = defaultdict(list)
        for decision in self.decisions:
            for key in (decision.group, *decision.codes):
                self._by_fault[key].append(decision)

    def of(self, line: Deduction, code: str, function_points: float) -> Agreement[Decision]:
        """The decisions about this very fault, or else about this code under an earlier seed."""
        keys = (line.group, code_key(line, code)) if line.group else ()
        for key in keys:
            found = self._by_fault.get(key, [])
            if fitting := [one for one in found if one.out_of in (None, function_points)]:
                return agreement(fitting)
        return Agreement([])

    def agreed(self, result: Result, code: str) -> dict[str, Decision]:
        """By the id of each of its faults that has a price."""
        found = {
            line.group: self.of(line, code, result.max_score_of(line.function)).agreed
            for line in result.deductions
            if line.group
        }
        return {group: decision for group, decision in found.items() if decision}


def with_decisions(result: Result, decisions: Mapping[str, Decision]) -> Result:
    """`decisions` is by group. A price is cut to what its function has left, so lines add up."""
    if not any(line.group in decisions for line in result.deductions):
        return result
    left = {line.function: result.max_score_of(line.function) for line in result.deductions}
    for line in result.deductions:
        if line.group not in decisions:
            left[line.function] -= line.cost
    lines = []
    for line in result.deductions:
        if decision := decisions.get(line.group):
            cost = round(max(0.0, min(decision.points, left[line.function])), 2)
            left[line.function] -= cost
            line = replace(line, title=decision.name, cost=cost, decided_by=decision.marker)
        lines.append(line)
    return replace(result, deductions=tuple(lines))
