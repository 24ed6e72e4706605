"""`similar.csv`, and `similar.html` with the highest pairs side by side."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from nmtkit.feedback.pages import STAFF_PAGE
from nmtkit.ledger.facts import Facts
from nmtkit.results.tables import write_table
from nmtkit.staff.similarity.ranking import Pair
from nmtkit.staff.similarity.shading import shared_lines
from nmtkit.staff.similarity.sources import Compared, SharedMistake
from nmtkit.staff.staff_pages import environment

MOST_SHOWN = 100
FEWEST_FOR_USUAL = 10
HIGH = 0.7
SHORT_PROGRAM = 100  # Passages: about ten statements.
BY_CHANCE = "short or common code: may be alike by chance"


class _Shown(NamedTuple):
    pair: Pair
    lines: tuple[set[int], set[int]]  # The shared lines of each side.
    mistakes: list[tuple[SharedMistake, int]]  # Of both, with how many submissions have each.


def similar_csv(pairs: Sequence[Pair]) -> str:
    rows = (
        (
            *(pair.a.name, pair.b.name, f"{pair.similarity:.3f}", pair.b.origin),
            " ".join(mistake.title for mistake in shared_mistakes(pair)),
            BY_CHANCE if pair.may_be_chance else "",
            *(pair.a.who, pair.b.who),
        )
        for pair in pairs
    )
    columns = ("a", "b", "similarity", "b_is_from", "shared_mistakes", "remark", "a_who", "b_who")
    return write_table([columns, *rows])


def shared_mistakes(pair: Pair) -> list[SharedMistake]:
    theirs = {mistake[:2] for mistake in pair.b.mistakes}
    return [mistake for mistake in dict.fromkeys(pair.a.mistakes) if mistake[:2] in theirs]


def what_is_usual(pairs: Sequence[Pair]) -> str:
    """How to read the numbers in this class, from each submission's closest match."""
    closest: dict[str, Pair] = {}
    for pair in pairs:
        for source in _classmates(pair):
            closest.setdefault(source.name, pair)
    if len(closest) < FEWEST_FOR_USUAL:
        return "There are too few programs to tell what similarity is usual."
    typical = statistics.median(pair.similarity for pair in closest.values())
    if statistics.median(pair.passages for pair in closest.values()) < SHORT_PROGRAM:
        advice = "These programs are short, so independent work can be alike, or even equal."
    elif typical < HIGH:
        advice = "Look for pairs far above that."
    else:
        advice = "That is high. The exercise may have few solutions, or many may have one source."
    return f"A submission's closest match typically has a similarity of {typical:.2f}. {advice}"


def similar_page(
    facts: Facts,
    compared: str,
    students: Sequence[Compared],
    pairs: Sequence[Pair],
    ignored: frozenset[int],
) -> str:
    makers = Counter(key for one in students for key in {mistake[:2] for mistake in one.mistakes})
    shown = [
        _Shown(
            pair,
            shared_lines(pair.a.code, pair.b.code, ignored),
            [(mistake, makers[mistake[:2]]) for mistake in shared_mistakes(pair)],
        )
        for pair in islice(_telling_pairs(pairs), MOST_SHOWN)
    ]
    template = environment("nmtkit.staff.similarity").get_template("similar.html")
    return template.render(
        title=facts.assignment.settings.title,
        compared=compared,
        shown=shown,
        usual=what_is_usual(pairs),
        by_chance=BY_CHANCE,
        class_size=len(students),
        has_page=lambda source: (facts.folder.path / source.name / STAFF_PAGE).is_file(),
    )


def _telling_pairs(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Not those whose two sides are both shown above, or many copies would fill the page."""
    seen: set[Compared] = set()
    for pair in pairs:
        if not seen.issuperset([pair.a, pair.b]):
            seen.update([pair.a, pair.b])
            yield pair


def _classmates(pair: Pair) -> list[Compared]:
    return [source for source in (pair.a, pair.b) if not source.origin]
