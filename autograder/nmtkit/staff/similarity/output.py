"""`similar.csv`, and `similar.html` with the highest pairs side by side."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nmtkit.feedback.pages import STAFF_PAGE, environment
from nmtkit.results.tables import write_table
from nmtkit.staff.similarity.fingerprints import fingerprints
from nmtkit.staff.similarity.ranking import Pair
from nmtkit.staff.similarity.sources import Source

SIMILAR_TABLE, SIMILAR_PAGE = "similar.csv", "similar.html"
MOST_SHOWN = 100


class _Shown(NamedTuple):
    pair: Pair
    lines: tuple[set[int], set[int]]  # The shared lines of each side.


def similar_csv(pairs: Sequence[Pair]) -> str:
    rows = ((p.a.name, p.b.name, f"{p.similarity:.3f}", p.b.origin) for p in pairs)
    return write_table([("a", "b", "similarity", "b_is_from"), *rows])


def typical_similarity(pairs: Sequence[Pair]) -> float:
    """The median, over the submissions, of the similarity to their closest match."""
    closest: dict[str, float] = {}
    for pair in pairs:
        for source in _classmates(pair):
            closest.setdefault(source.name, pair.similarity)
    return statistics.median(closest.values() or [0.0])


def similar_page(out: Path, title: str, pairs: Sequence[Pair], ignored: frozenset[int]) -> str:
    shown = [
        _Shown(pair, fingerprints(pair.a.code).shared_lines(fingerprints(pair.b.code), ignored))
        for pair, _ in zip(_telling_pairs(pairs), range(MOST_SHOWN), strict=False)
    ]
    template = environment("nmtkit.staff.similarity").get_template("similar.html")
    return template.render(
        title=title,
        shown=shown,
        typical=typical_similarity(pairs),
        has_page=lambda source: (out / source.name / STAFF_PAGE).is_file(),
    )


def _telling_pairs(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Not those whose two sides are both shown above, or many copies would fill the page."""
    seen: set[Source] = set()
    for pair in pairs:
        if not seen.issuperset([pair.a, pair.b]):
            seen.update([pair.a, pair.b])
            yield pair


def _classmates(pair: Pair) -> list[Source]:
    return [source for source in (pair.a, pair.b) if not source.origin]
