"""Cases for split_into_pieces and join_pieces. Every list of merges is really learned."""

from nmtkit.checks import Case, Draw, arguments, family
from nmtkit.checks.arguments import Arguments

from .text import (
    MARKER,
    UNUSUAL,
    WHITESPACE,
    Pair,
    any_words,
    learned,
    letters,
    oddly_spaced,
    pieces_of,
    plain_words,
    prefixes,
    unusual_word,
)


def _longest_first(word: str, merges: list[Pair]) -> list[str]:
    """The pieces if the longest known piece is taken each time, as WordPiece does."""
    known, rest, pieces = {"".join(pair) for pair in merges}, MARKER + word, []
    while rest:
        pieces.append(max([rest[0], *filter(rest.startswith, known)], key=len))
        rest = rest.removeprefix(pieces[-1])
    return pieces


def _plain_split(draw: Draw, count: int) -> tuple[list[str], list[Pair]] | None:
    """Words and merges that test no special rule: no rivals, unknown letters or lone markers."""
    alphabet = letters(draw, 4)
    merges = learned(plain_words(draw, alphabet, 8))[:5]
    words, mentioned = plain_words(draw, alphabet, count), "".join(map("".join, merges))
    for word in words:
        pieces = pieces_of(word, merges)
        if pieces[0] == MARKER or pieces != _longest_first(word, merges):
            return None
    return (words, merges) if set(alphabet) <= set(mentioned) else None


@family(4)
def one_word(draw: Draw) -> Arguments | None:
    if (found := _plain_split(draw, 1)) is None:
        return None
    (word,), merges = found
    pieces = pieces_of(word, merges)
    is_wanted = len(pieces) > 1 and max(map(len, pieces)) == draw.in_turn(2, 3)
    return arguments(word, merges) if is_wanted else None


@family(3)
def several_words(draw: Draw) -> Arguments | None:
    if (found := _plain_split(draw, 2)) is None or len(set(found[0])) < 2:
        return None
    (low, high), merges = sorted(found[0]), found[1]
    words = draw.in_turn([high, low], [low, high, low], [high, high, low])
    return arguments(" ".join(words), merges)


@family(4)
def competing_merges(draw: Draw) -> Arguments | None:
    alphabet = letters(draw, 4)
    merges = learned(plain_words(draw, alphabet, 10))[:6]
    (word,) = plain_words(draw, alphabet, 1)
    differs = pieces_of(word, merges) != _longest_first(word, merges)
    return arguments(word, merges) if differs else None


@family(4)
def many_merges(draw: Draw) -> Arguments:
    kinds, count = draw.in_turn((2, 8), (3, 14), (2, 14), (4, 40))
    alphabet = letters(draw, kinds)
    words = any_words(draw, alphabet, count, 8)
    run, seesaw = alphabet[0] * 7, alphabet[:2] * 4
    sentence = " ".join([*any_words(draw, alphabet, 4, 12), run, seesaw, max(words, key=len)])
    return arguments(sentence, learned(words * draw.in_turn(1, 1, 2, 1)))


@family(4)
def unknown_characters(draw: Draw) -> Arguments:
    a, b, c, d = list(letters(draw, 4))
    sentence = draw.in_turn(a + b + c, c + d, f"{a}{c}{b} {d}", f"{c}{c} {a}{b}")
    return arguments(sentence, learned(prefixes(a + b)))


@family(len(UNUSUAL))
def unusual_characters(draw: Draw) -> Arguments:
    word = unusual_word(draw)
    return arguments(f"{word} {word[:2]}{word}", learned(prefixes(word)))


@family(len(WHITESPACE))
def unusual_whitespace(draw: Draw) -> Arguments:
    a, b = list(letters(draw, 2))
    return arguments(oddly_spaced(draw, [a + b, a + b + a]), learned(prefixes(a + b)))


@family(6)
def empty_arguments(draw: Draw) -> Arguments:
    a, b, c = list(letters(draw, 3))
    merges = learned(prefixes(a + b))
    empty: list[tuple[str, list[Pair]]]
    empty = [("", merges), (f"{a}{b} {c}", []), ("", []), (" ", merges)]
    return arguments(*draw.in_turn(*empty, (a + b, merges), (a + b, merges[:1])))


@family(2)
def second_calls(draw: Draw) -> Case:
    a, b, c = list(letters(draw, 3))
    word = a + b + c + a
    earlier = draw.in_turn(learned(prefixes(a)), learned(prefixes(b + c + a)))
    variables = {
        "merges": repr(learned(prefixes(a + b + c))),
        "earlier_pieces": f"split_into_pieces({word!r}, {earlier})",
    }
    return Case(f"split_into_pieces({word!r}, merges)", variables, may_change=("earlier_pieces",))


def _cut(draw: Draw, word: str, is_marker_alone: bool = False) -> list[str]:
    """Two pieces or more. With distinct letters, some list of merges gives any such cut."""
    cuts = sorted(draw.sample(range(1, len(word)), draw.randint(1, 2)))
    parts = [word[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return [MARKER, *parts] if is_marker_alone else [MARKER + parts[0], *parts[1:]]


@family(4)
def marked_pieces(draw: Draw) -> Arguments:
    text = letters(draw, 10)
    first, second, whole = _cut(draw, text[:4]), _cut(draw, text[4:8]), [MARKER + text[8:]]
    pieces = draw.in_turn(first + second, whole + first, first + whole * 2 + first + whole, first)
    return arguments(pieces)


@family(3)
def lone_markers(draw: Draw) -> Arguments:
    text = letters(draw, 8)
    alone, joined = _cut(draw, text[:4], is_marker_alone=True), _cut(draw, text[4:])
    return arguments(draw.in_turn(alone + joined, joined + alone, [MARKER, text[0]] * 3))


@family(len(UNUSUAL))
def unusual_pieces(draw: Draw) -> Arguments:
    word = unusual_word(draw)
    words = [word, word[-1] + word, word[:4], word]
    merges = learned([*prefixes(word[:3]), *prefixes(word[-1])])
    return arguments([piece for one in words for piece in pieces_of(one, merges)])


@family(3)
def few_pieces(draw: Draw) -> Arguments:
    return arguments(draw.in_turn([], [MARKER + letters(draw, 1)], [MARKER + letters(draw, 3)]))
