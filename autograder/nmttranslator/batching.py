"""Make an epoch's batches: varied a little as people vary their typing, and grouped by length."""

import random
from collections.abc import Iterator, Sequence

from nmtcourse import Batch
from nmtcourse.corpora import Pair
from nmtcourse.vocab import Vocabulary
from nmtsolutions.padding import make_batch

Encoded = tuple[list[int], list[int]]

MAX_TOKENS = 200  # A longer pair is left out of training: it is seldom one sentence.

# Corpora hold tidy single sentences. These shares of the pairs are changed, anew in each epoch.
JOINED = 0.03
NO_FULL_STOP = 0.04
NO_CAPITALS = 0.03


def short_pairs(pairs: Sequence[Pair], vocab: Vocabulary) -> list[Pair]:
    """Those with at most MAX_TOKENS on each side."""
    return [pair for pair in pairs if max(len(vocab.encode(side)) for side in pair) <= MAX_TOKENS]


def vary(pairs: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """Each pair once; a few with a second sentence, no final full stop or a lower-case source."""
    for source, target in pairs:
        if rng.random() < JOINED:
            more_source, more_target = rng.choice(pairs)
            source, target = f"{source} {more_source}", f"{target} {more_target}"
        if rng.random() < NO_FULL_STOP:
            source, target = source.rstrip(".?!"), target.removesuffix(".")
        if rng.random() < NO_CAPITALS:
            source = source.lower()
        yield source, target


def make_batches(
    pairs: Sequence[Pair], vocab: Vocabulary, batch_tokens: int, rng: random.Random
) -> list[Batch]:
    """Batches in random order, each of similar lengths and at most `batch_tokens` a side."""
    encoded = [(vocab.encode(source), vocab.encode(target)) for source, target in pairs]
    rng.shuffle(encoded)
    encoded.sort(key=lambda pair: (_width(pair), len(pair[1]), len(pair[0])))
    groups: list[list[Encoded]] = []
    for pair in encoded:
        if not groups or (len(groups[-1]) + 1) * _width(pair) > batch_tokens:
            groups.append([])
        groups[-1].append(pair)
    rng.shuffle(groups)
    return [make_batch(group) for group in groups]


def _width(pair: Encoded) -> int:
    return max(map(len, pair)) + 1
