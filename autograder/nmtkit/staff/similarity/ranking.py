"""How alike two programs are, measured against the class.

Short functions are alike by nature, so a passage weighs less the more programs have it. A pair's
similarity is the share of the lighter program's weight that the other has too, so that a copy has 1
at any length. A scrap is not like everything that holds it: it is measured against more than
itself. Two light programs may be alike by chance, so their pair is ranked lower and says so.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtkit.staff.similarity.fingerprints import fingerprints
from nmtkit.staff.similarity.sources import REFERENCE, Compared

MATCHES_EACH = 10
ENOUGH_WEIGHT = 50  # About five statements that nobody else has.
LEAST_WEIGHT = 0.15  # So that a long solution is still found when the whole class has copied it.


class Pair(NamedTuple):
    a: Compared  # Always of this class.
    b: Compared
    similarity: float
    shared_weight: float
    suspicion: float  # The similarity, scaled down if both programs are light.
    passages: int  # How many `a` has.

    @property
    def may_be_chance(self) -> bool:
        return self.suspicion < self.similarity


def ranked_pairs(
    students: Sequence[Compared], others: Sequence[Compared], ignored: frozenset[int]
) -> list[Pair]:
    """Each student's closest matches, and their closest of the kit's solutions; likeliest first."""
    sources = [*students, *others]
    index = _Index(sources, ignored)
    is_kit = np.array([bool(one.origin) and one.name == REFERENCE for one in sources])
    handed_in: dict[str, list[int]] = {}
    for number, student in enumerate(students):
        for owner in student.owners:
            handed_in.setdefault(owner, []).append(number)
    pairs: dict[frozenset[int], Pair] = {}
    for a, student in enumerate(students):
        similarity, shared, suspicion = index.compared_with_all(a)
        suspicion[[a, *(own for owner in student.owners for own in handed_in[owner])]] = 0
        for b in _closest(suspicion, is_kit):
            alike, weight, rank = (round(float(of[b]), 3) for of in (similarity, shared, suspicion))
            pair = Pair(student, sources[b], alike, weight, rank, index.sizes[a])
            pairs.setdefault(frozenset((a, b)), pair)
    return sorted(pairs.values(), key=lambda pair: (-pair.suspicion, -round(pair.shared_weight)))


def _closest(suspicion: NDArray[np.float64], is_kit: NDArray[np.bool_]) -> Iterator[int]:
    order = np.argsort(-suspicion, kind="stable")
    order = order[suspicion[order] >= 0.001]
    yield from order[is_kit[order]][:1].tolist()
    yield from order[~is_kit[order]][:MATCHES_EACH].tolist()


class _Index:
    """For each passage, the programs that have it."""

    def __init__(self, sources: Sequence[Compared], ignored: frozenset[int]) -> None:
        passages = [
            np.fromiter(fingerprints(source.code).places.keys() - ignored, np.int64)
            for source in sources
        ]
        sizes = self.sizes = [len(own) for own in passages]
        _, numbers, counts = np.unique(
            np.concatenate(passages), return_inverse=True, return_counts=True
        )
        owners = np.repeat(np.arange(len(sources)), sizes)
        self._passages = np.split(numbers, np.cumsum(sizes)[:-1])
        self._owners = np.split(owners[np.argsort(numbers, kind="stable")], np.cumsum(counts)[:-1])
        self._counts = counts
        # 1 for a passage that only a pair has, falling towards 0 for one that all have.
        most = len(sources) + 2
        self._weights = np.clip(np.log(most / counts) / np.log(most / 2), LEAST_WEIGHT, 1)
        self._totals = np.bincount(owners, self._weights[numbers], minlength=len(sources))

    def compared_with_all(self, program: int) -> tuple[NDArray[np.float64], ...]:
        """For each program: the similarity to it, the weight that they share, and the suspicion."""
        own, shared = self._passages[program], np.zeros(len(self._totals))
        if len(own):
            owners = np.concatenate([self._owners[passage] for passage in own.tolist()])
            weights = np.repeat(self._weights[own], self._counts[own])
            shared += np.bincount(owners, weights, minlength=len(shared))
        lighter = np.minimum(self._totals, self._totals[program])
        heavier = np.maximum(self._totals, self._totals[program])
        least = np.clip(heavier, LEAST_WEIGHT, ENOUGH_WEIGHT)
        return (
            shared / np.maximum(lighter, least),
            shared,
            shared / np.maximum(lighter, ENOUGH_WEIGHT),
        )
