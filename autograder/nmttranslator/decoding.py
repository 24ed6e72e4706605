"""Run the reference `batched_beam_search` over any number of sentences."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nmtcourse import EOS, Model
from nmtsolutions.experiments import batched_beam_search
from nmtsolutions.padding import pad_sequences

HYPOTHESES_AT_ONCE = 500  # More no longer fit in a CPU's cache.


class Search(NamedTuple):
    """How to decode: the arguments of `batched_beam_search`, apart from its limit."""

    beam_size: int = 5
    alpha: float = 1.0
    penalty: str = "gnmt"


def length_limit(source: Sequence[int]) -> int:
    """Ample for a translation of `source`. It rises in steps, so that many sources share one."""
    return 8 * (len(source) // 4) + 16


def best_translations(
    model: Model, sources: Sequence[Sequence[int]], search: Search
) -> list[list[int]]:
    """The winning tokens for each of `sources`, which have no EOS yet.

    A batch holds sources with the same limit, so none is affected by what else is translated.
    """
    by_limit = defaultdict(list)
    for source in sorted(set(map(tuple, sources)), key=lambda source: (len(source), source)):
        by_limit[length_limit(source)].append(source)
    device = next(model.parameters()).device
    size = max(1, HYPOTHESES_AT_ONCE // search.beam_size)
    best = {}
    for limit, group in by_limit.items():
        for start in range(0, len(group), size):
            batch = group[start : start + size]
            src = pad_sequences([[*source, EOS] for source in batch], device=device)
            rankings = batched_beam_search(model, src, max_len=limit, **search._asdict())
            for source, ranking in zip(batch, rankings, strict=True):
                best[source] = ranking[0].tokens
    return [best[tuple(source)] for source in sources]
