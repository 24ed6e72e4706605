"""How a program fails the checks, in a form in which two programs can be compared."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from nmtcourse.checking.values import Array, Items, Pairs, Value, differs
from nmtkit.checks.outcomes import CheckOutcome
from nmtkit.checks.runs import Mismatch, Run

CheckSymptoms = dict[str, Value]  # Failed case -> what came back, or the error as text.
Symptoms = dict[str, CheckSymptoms]  # By failed check.
Case = tuple[str, str]  # A check, and the name of one of its cases.

SHORTCUT = "<shortcut>"
# A check of behaviour, such as the model's mode, lists what it saw and not its cases.
_BEHAVIOUR = "<behaviour> "


def symptoms(outcomes: Iterable[CheckOutcome]) -> Symptoms:
    return {outcome.check.id: found for outcome in outcomes if (found := check_symptoms(outcome))}


def check_symptoms(outcome: CheckOutcome) -> CheckSymptoms:
    if outcome.shortcut:
        return {SHORTCUT: None}
    failed = outcome.failure.failed if outcome.failure else []
    return {case_name(name, mismatch): _evidence(run, mismatch) for name, run, mismatch in failed}


def case_name(name: str, mismatch: Mismatch) -> str:
    return name or _BEHAVIOUR + _without_numbers(mismatch.got)


def is_about_behaviour(found: CheckSymptoms) -> bool:
    return any(name.startswith(_BEHAVIOUR) for name in found)


def differing(observed: CheckSymptoms, predicted: CheckSymptoms) -> set[str]:
    """The cases that only one of the two fails, or that they fail in different ways."""
    if observed is predicted:
        return set()
    both = observed.keys() & predicted.keys()
    unequal = {name for name in both if differs(observed[name], predicted[name])}
    return unequal | (observed.keys() ^ predicted.keys())


def likeness(observed: CheckSymptoms, predicted: CheckSymptoms) -> float:
    """From 0 to 1: the share of the numbers in each case that both have, in whatever form."""
    first, second = (
        Counter(
            (case, round(leaf, 3))
            for case, evidence in found.items()
            for leaf in leaves(evidence)
            if isinstance(leaf, int | float)
        )
        for found in (observed, predicted)
    )
    return (first & second).total() / ((first | second).total() or 1)


def is_telling(evidence: Value) -> bool:
    """Whether two programs are unlikely to give this by chance, as they might an error or a 4."""
    if not isinstance(evidence, Items):
        return False
    found = list(leaves(evidence))
    return len(found) > 2 or any(isinstance(leaf, float) and 0 < leaf % 1 < 1 for leaf in found)


def leaves(value: Value) -> Iterator[object]:
    if isinstance(value, Array):
        yield from value.data
    elif isinstance(value, Items | Pairs):
        parts = value.items if isinstance(value, Items) else [x for p in value.pairs for x in p]
        for part in parts:
            yield from leaves(part)
    else:
        yield value


def _evidence(run: Run, mismatch: Mismatch) -> Value:
    if failure := run.got.failure:
        return f"{failure.kind}: {_without_numbers(failure.message)}"[:200]
    evidence = _loosened(mismatch.evidence)
    if evidence is not None and _lacks_a_tensor(run.got.value, run.want.value):
        return Items([evidence, None])  # So that no tensor is taken for this list.
    return evidence


def _lacks_a_tensor(got: Value, want: Value) -> bool:
    """Whether a list came back where the answer has a tensor."""
    if not isinstance(got, Items):
        return False
    if isinstance(want, Items):
        return any(map(_lacks_a_tensor, got.items, want.items))
    return isinstance(want, Array)


def _loosened(value: Value) -> Value:
    """The same wrong values are the same mistake, whether in a tensor, a list or a tuple."""
    if isinstance(value, Array) and not value.shape:
        return value.data[0]
    if isinstance(value, Items):
        return Items([_loosened(item) for item in value.items])
    if isinstance(value, Pairs):
        return Pairs([(key, _loosened(item)) for key, item in value.pairs])
    return value


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "#", text)[:200]
