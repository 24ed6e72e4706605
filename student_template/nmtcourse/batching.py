"""Ready-made batches, so that the training lesson does not depend on the padding assignment."""

import random
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nmtcourse.corpora import Pair
from nmtcourse.interface import Batch
from nmtcourse.tokens import EOS, PAD, SOS
from nmtcourse.vocab import Vocabulary


def text_batch(pairs: list[Pair], vocab: Vocabulary) -> Batch:
    """These sentence pairs as one batch on the CPU."""

    def framed(sentences: Iterable[list[int]]) -> Tensor:
        rows = [torch.tensor([SOS, *ids, EOS]) for ids in sentences]
        return pad_sequence(rows, batch_first=True, padding_value=PAD)

    sources = framed(vocab.encode(source) for source, _ in pairs)
    targets = framed(vocab.encode_target(target) for _, target in pairs)
    inputs = targets.masked_fill(targets == EOS, PAD)
    return Batch(*(ids.contiguous() for ids in (sources[:, 1:], inputs[:, :-1], targets[:, 1:])))


def text_batches(pairs: list[Pair], vocab: Vocabulary, size: int) -> list[Batch]:
    """Batches of `size` pairs of like length, in a shuffled order that is always the same."""
    ordered = sorted(pairs, key=lambda pair: pair[1].count(" "))
    batches = [text_batch(ordered[at : at + size], vocab) for at in range(0, len(ordered), size)]
    random.Random(0).shuffle(batches)
    return batches
