"""A person's name and price for an unnamed fault. The Gradescope bundle applies them too."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from nmtkit.ledger.agreement import Agreement, agreement
from nmtkit.ledger.memory import fingerprint
from nmtkit.results.result import Deduction, Result, Verdict


class Decision(Struct, frozen=True):
    marker: str
    group: str  # The fault's id, which depends on the seed.
    name: str
    points: float  # What the fault costs.
    overrules: dict[str, float | None] = {}
    codes: tuple[str, ...] = ()  # Its `keys_of_fault`. They outlive the seed.
    out_of: float | None = None  # What the function was worth when it was decided.

    @property
    def value(self) -> object:
        return self.name, self.points

    @property
    def key(self) -> str:
        return fingerprint(self.marker, self.group, self.name, self.points)


def code_fingerprints(result: Result) -> tuple[str, ...]:
    """Of its code, and of its files: another release may read other code from the same files."""
    # `code` leaves out what Python cannot read, so it can be equal for different work.
    is_whole = all(line.verdict is not Verdict.SYNTAX_ERROR for line in result.deductions)
    code = result.code if is_whole else "\n".join(cell.text for cell in result.cells)
    return tuple(map(fingerprint, filter(None, (code, result.provenance.submission_hash))))


def keys_of_fault(line: Deduction, result: Result, code: Sequence[str]) -> list[str]:
    """Under these, a price for the line finds the same code again, also under another seed.

    It also stands for the mends that a later run finds in place of the fault.
    """
    has_mends = any(one.function == line.function and _is_a_mend(one) for one in result.deductions)
    as_mends = () if has_mends else code_keys(replace(line, basis="mend", group=""), code)
    return [*code_keys(line, code), *as_mends]


def code_keys(line: Deduction, code: Sequence[str]) -> list[str]:
    """Under these, the line looks for its price. None if it is a named mistake or absent work."""
    what = line.function if line.group else _fault_of(line)
    return [f"{what}:{one}" for one in code if what]


def _is_a_mend(line: Deduction) -> bool:
    return line.basis == "mend" and not line.group


def _fault_of(line: Deduction) -> str:
    """Its id. All the mends of a function count as one fault."""
    return f"mends of {line.function}" if _is_a_mend(line) else line.group


class Prices:
    def __init__(self, decisions: Iterable[Decision]) -> None:
        self.decisions = list(decisions)
        self._by_fault: dict[str, list[Decision]] = defaultdict(list)
        for decision in self.decisions:
            for key in (decision.group, *decision.codes):
                self._by_fault[key].append(decision)

    def of(self, line: Deduction, code: Sequence[str], out_of: float) -> Agreement[Decision]:
        """The decisions about this very fault, or else about this code under an earlier seed."""
        for key in filter(None, (line.group, *code_keys(line, code))):
            found = self._by_fault.get(key, [])
            if fitting := [one for one in found if one.out_of in (None, out_of)]:
                return agreement(fitting)
        return Agreement([])

    def agreed(self, result: Result, code: Sequence[str]) -> dict[str, Decision]:
        """By the id of each of its faults that has a price."""
        found = {
            _fault_of(line): self.of(line, code, result.max_score_of(line.function)).agreed
            for line in result.deductions
            if self.decisions
        }
        return {fault: decision for fault, decision in found.items() if decision}


def with_decisions(result: Result, decisions: Mapping[str, Decision]) -> Result:
    """`decisions` is by fault. A price is cut to what its function has left, so lines add up."""
    if not any(_fault_of(line) in decisions for line in result.deductions):
        return result
    left = {line.function: result.max_score_of(line.function) for line in result.deductions}
    for line in result.deductions:
        if _fault_of(line) not in decisions:
            left[line.function] -= line.cost
    lines, charged = [], set()
    for line in result.deductions:
        if decision := decisions.get(_fault_of(line)):
            price = 0.0 if (line.function, decision.key) in charged else decision.points
            cost = round(max(0.0, min(price, left[line.function])), 2)
            charged.add((line.function, decision.key))
            left[line.function] -= cost
            title = decision.name if line.group else line.title
            line = replace(line, title=title, cost=cost, decided_by=decision.marker)
        lines.append(line)
    return replace(result, deductions=tuple(lines))
