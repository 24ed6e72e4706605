"""Ready-made batches, so that the training lesson does not depend on the padding assignment."""

import random
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nmtcourse.corpora import Pair
from nmtcourse.edits import check_counts, list_of_pairs, list_of_sentences, note_unknown_words
from nmtcourse.interface import Batch
from nmtcourse.tokens import EOS, PAD, SOS
from nmtcourse.vocab import Vocabulary


def source_batch(sentences: list[str], vocab: Vocabulary) -> Tensor:
    """Long[B, S] on the CPU. Each row has EOS and then padding."""
    sentences = list_of_sentences(sentences)
    note_unknown_words(vocab, sentences)
    return _framed(map(vocab.encode, sentences))[:, 1:].contiguous()


def text_batch(pairs: list[Pair], vocab: Vocabulary) -> Batch:
    """These sentence pairs as one batch on the CPU."""
    pairs = list_of_pairs(pairs)
    note_unknown_words(vocab, (text for pair in pairs for text in pair))
    return _batch(pairs, vocab)


def text_batches(pairs: list[Pair], vocab: Vocabulary, size: int) -> list[Batch]:
    """Batches of `size` pairs of like length, in a shuffled order that is always the same."""
    check_counts(size=size)
    ordered = sorted(list_of_pairs(pairs), key=lambda pair: pair[1].count(" "))
    batches = [_batch(ordered[at : at + size], vocab) for at in range(0, len(ordered), size)]
    random.Random(0).shuffle(batches)
    return batches


def _batch(pairs: list[Pair], vocab: Vocabulary) -> Batch:
    sources = _framed(vocab.encode(source) for source, _ in pairs)
    targets = _framed(vocab.encode_target(target) for _, target in pairs)
    inputs = targets.masked_fill(targets == EOS, PAD)
    return Batch(*(ids.contiguous() for ids in (sources[:, 1:], inputs[:, :-1], targets[:, 1:])))


def _framed(sentences: Iterable[list[int]]) -> Tensor:
    rows = [torch.tensor([SOS, *ids, EOS]) for ids in sentences]
    return pad_sequence(rows, batch_first=True, padding_value=PAD)
