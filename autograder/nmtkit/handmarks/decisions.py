"""A person's name and price for an unnamed fault, applied to one result."""

from collections.abc import Mapping

from msgspec.structs import replace

from nmtkit.handmarks.files import Decision
from nmtkit.results.result import Result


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
