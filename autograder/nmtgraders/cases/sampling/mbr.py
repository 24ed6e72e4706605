"""Each case is drawn until breaking its rule gives another winner."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from nmtcourse.tokens import EOS, PAD, SOS
from nmtkit.checks import Case, Draw, family

from .settings import MARGIN

Table = list[list[float]]


class _Pool(NamedTuple):
    """`entries` are the candidates, as places in `options`, the different token lists."""

    options: list[list[int]]
    entries: list[int]
    table: Table

    def means(self) -> list[float]:
        return [sum(row[j] for j in self.entries) / len(self.entries) for row in self.table]

    def best(self, margin: float = 0.0) -> list[int]:
        """The options within `margin` of the highest mean, in the order of the tie rule."""
        means = self.means()
        places = [place for place, mean in enumerate(means) if mean >= max(means) - margin]
        return sorted(places, key=self.options.__getitem__)

    def changed(self, value: Callable[[int, int], float]) -> "_Pool":
        places = range(len(self.options))
        return self._replace(table=[[value(i, j) for j in places] for i in places])

    def is_guessable(self) -> bool:
        """Whether the winner can be found without the utility."""
        candidates = [self.options[place] for place in self.entries]
        keys = (len, candidates.count, list)
        guesses = [choose(candidates, key=key) for choose in (min, max) for key in keys]
        return self.options[self.best()[0]] in (candidates[0], candidates[-1], *guesses)


def _pool(
    draw: Draw, size: int, repeats: int = 0, options: list[list[int]] | None = None, top: int = 90
) -> _Pool:
    """Whole numbers. The table is symmetric, and each option has the same utility with itself."""
    starts = draw.sample(range(4, 99), size)
    options = options or [[SOS, start, *draw.ids(draw.randint(0, 3)), EOS] for start in starts]
    entries = [*range(size), *draw.choices(range(size), k=repeats)]
    draw.shuffle(entries)
    upper = [[draw.randint(1, top) for _ in options] for _ in options]
    pool = _Pool(options, entries, [])
    return pool.changed(lambda i, j: top + 10 if i == j else upper[min(i, j)][max(i, j)])


def _utility(pool: _Pool) -> str:
    return f"TableUtility({pool.options}, {pool.table})"


def _case(draw: Draw, pool: _Pool, *rivals: _Pool, ties: str = "") -> Case | None:
    """Each rival is the pool as a mistake sees it, and must have another winner."""
    winner = pool.best()[0]
    is_clear = ties or all(len(one.best(MARGIN)) == 1 for one in (pool, *rivals))
    if not is_clear or any(winner in rival.best() for rival in rivals):
        return None
    if draw.number == 0 and pool.is_guessable():
        return None
    candidates = [pool.options[place] for place in pool.entries]
    return Case(
        "mbr_choice(candidates, utility)",
        {"candidates": str(candidates), "utility": _utility(pool)},
        imports=("from nmtcourse.sampling_probes import TableUtility",),
        observe={"repeated": "utility.repeated_calls()", "other types": "utility.other_types()"},
        ties=ties,
    )


@family(5)
def different_candidates(draw: Draw) -> Case | None:
    pool = _pool(draw, draw.in_turn(6, 3, 5, 4, 6))
    case = _case(draw, pool.changed(lambda i, j: pool.table[i][j] / 100))
    # In one case, the winner is not in the most similar pair.
    closest = max(max(row[:i] + row[i + 1 :]) for i, row in enumerate(pool.table))
    return None if draw.number == 2 and closest in pool.table[pool.best()[0]] else case


@family(4)
def repeats(draw: Draw) -> Case | None:
    pool = _pool(draw, draw.in_turn(6, 3, 4, 3), draw.in_turn(4, 2, 3, 3))
    once_each = pool._replace(entries=sorted(set(pool.entries)))
    without_equals = pool.changed(lambda i, j: pool.table[i][j] * (i != j))
    weighted = pool.changed(lambda i, j: pool.table[i][j] * pool.entries.count(i))
    only_weighted = once_each._replace(table=weighted.table)
    rivals = [without_equals] if draw.number else [weighted, only_weighted]
    return _case(draw, pool, once_each, *rivals)


@family(4)
def uneven_diagonal(draw: Draw) -> Case | None:
    even = _pool(draw, draw.in_turn(6, 3, 2, 4))
    pool = even.changed(lambda i, j: draw.randint(1, 99) if i == j else even.table[i][j])
    without = pool.changed(lambda i, j: pool.table[i][j] * (i != j))
    return _case(draw, pool, *[without] * (len(pool.options) > 2))


@family(4)
def not_symmetric(draw: Draw) -> Case | None:
    pool = _pool(draw, draw.in_turn(6, 3, 4, 4))
    pool = pool.changed(lambda i, j: 100 if i == j else draw.randint(1, 90))
    table, place, options = pool.table, pool.entries.index, pool.options
    swapped, both, by_place, by_tokens = (
        pool.changed(lambda i, j: table[j][i]),
        pool.changed(lambda i, j: table[i][j] + table[j][i]),
        pool.changed(lambda i, j: table[i][j] if place(i) < place(j) else table[j][i]),
        pool.changed(lambda i, j: table[i][j] if options[i] < options[j] else table[j][i]),
    )
    # The first case also tells these mistakes apart.
    winners = [rival.best()[0] for rival in (swapped, both, by_place, by_tokens)]
    if draw.number == 0 and (winners[0] in winners[1:] or winners[1] in winners[2:]):
        return None
    return _case(draw, pool, swapped, both, by_place)


@family(4)
def any_numbers(draw: Draw) -> Case | None:
    """Far below 0, just below 0, on both sides of 0, and with a mean of exactly 0."""
    pool = _pool(draw, draw.in_turn(6, 4, 5, 4))
    shift, scale = draw.in_turn((-2000, 1), (-101, 0.01), (-70, 1), (-max(pool.means()), 4))
    pool = pool.changed(lambda i, j: round((pool.table[i][j] + shift) * scale, 2))
    is_first = pool.best()[0] == pool.entries[0]
    return None if is_first else _case(draw, pool)


def _tied(draw: Draw, order: str, options: list[list[int]] | None = None) -> Case | None:
    size, repeats = (len(options), 0) if options else draw.in_turn((8, 0), (2, 0), (4, 0), (6, 2))
    pool = _pool(draw, size, repeats, options, top=3)
    tied = pool.best()
    in_list_order = [place for place in pool.entries if place in tied]
    # The winner is not the first of them in the list. In every third case it is not the last.
    wrong_choice = in_list_order[-1 if draw.number % 3 == 2 else 0]
    if len(tied) < 2 or tied[0] == wrong_choice or (options and tied[:2] != [0, 1]):
        return None
    return _case(draw, pool, ties=order)


@family(4)
def ties(draw: Draw) -> Case | None:
    return _tied(draw, "first")


@family(4)
def ties_between_similar_lists(draw: Draw) -> Case | None:
    """The lower list is the longer one, the later one as a text, a prefix, or has a higher sum."""
    low, high, word = draw.randint(4, 9), draw.randint(10, 29), draw.randint(30, 99)
    rivals = draw.in_turn(
        [[SOS, high, word, EOS], [SOS, word, EOS], [SOS, 4, EOS], [SOS, 100, 4, 4, 4, EOS]],
        [[SOS, word, low, EOS], [SOS, word, high, EOS]],
        [[SOS, word], [SOS, word, PAD]],
        [[SOS, high, word, EOS], [SOS, high + 1, low, EOS]],
    )
    more = [[SOS, 5, word], [SOS, 6], [SOS, 101, low, EOS], [SOS, 7, high, EOS]]
    return _tied(draw, "first", rivals + more * (draw.number == 0))


@family(4)
def hostile_ties(draw: Draw) -> Case | None:
    return _tied(draw, draw.in_turn("last", "last", "shuffled", "shuffled"))


@family(3)
def close_means(draw: Draw) -> Case | None:
    """The second best is the lower list, so a tolerance or rounding makes it win."""
    pool = _pool(draw, 6, top=9)
    pool = pool.changed(lambda i, j: round(0.5 + pool.table[i][j] / 250, 3))
    close = pool.best(0.003)
    rounded = {round(pool.means()[place], 2) for place in close}
    return _case(draw, pool) if len(rounded) == 1 and close[0] != pool.best()[0] else None


@family(4)
def similar_lists(draw: Draw) -> Case | None:
    """They are equal as sets, as joined digits, without reserved tokens, or in their first ids."""
    a, b, c = draw.sample(range(4, 10), 3)
    options = draw.in_turn(
        [[a, b, c], [a, c, b], [b, a, c], [b, c, a], [c, a, b], [a, a, b, c]],
        [[a, b, c], [10 * a + b, c], [a, 10 * b + c]],
        [[SOS, a, EOS], [SOS, a], [SOS, a, PAD, EOS], [a], []],
        [[SOS, *[a] * 12, last, EOS] for last in (a, b, c)],
    )
    pool = _pool(draw, len(options), options=options)
    is_first = pool.best()[0] == pool.entries[0]
    return None if is_first else _case(draw, pool)


@family(3)
def other_sizes(draw: Draw) -> Case | None:
    size, repeats = draw.in_turn((12, 58), (1, 0), (1, 2))
    pool = _pool(draw, size, repeats)
    if size == 1:
        return _case(draw, pool)
    return _case(draw, pool, pool._replace(entries=pool.entries[:32]))


@family(2)
def two_utilities(draw: Draw) -> Case | None:
    first = _pool(draw, 6)
    second = _pool(draw, 6, options=first.options)
    if case := _case(draw, first, second):
        source = f"[{case.call}, mbr_choice(candidates, another)]"
        return replace(case, call=source, variables=case.variables | {"another": _utility(second)})
    return None
