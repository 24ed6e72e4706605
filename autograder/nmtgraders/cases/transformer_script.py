"""The logits of `TinyTransformer`, worked out without torch, which the judge never imports.

They give no answers. They tell whether rounding could decide a case.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from nmtcourse.scripts import Logits, Tokens, noise
from nmtcourse.tokens import PAD, SOS, UNK

Array = np.ndarray[Any, Any]  # A row for each position.
_DIM, _HEADS = 8, 2


class TransformerScript:
    ties = False

    def __init__(self, vocab_size: int, seed: int) -> None:
        self.vocab_size = vocab_size
        self.seed = seed
        self._weight = cache(self._made_up)
        self._memory = cache(self._encode)

    def logits(self, source: Tokens, prefix: Tokens) -> Logits:
        states = self._embed(prefix)
        normed = self._norm("decoder.0.target_norm", states)
        # With one layer, the last position needs nothing else of the earlier ones.
        state = states[-1:] + self._attend("decoder.0.target_attention", normed[-1:], normed)
        normed = self._norm("decoder.0.source_norm", state)
        state += self._attend("decoder.0.source_attention", normed, self._memory(source))
        state += self._feed_forward("decoder.0.feed_forward", state)
        logits = self._embeddings() @ self._norm("decoder_norm", state)[0]
        logits += self._weight("output_bias", self.vocab_size)
        logits[[PAD, UNK, SOS]] -= 30
        return tuple(logits.tolist())

    def _encode(self, source: Tokens) -> Array:
        states = self._embed(source)
        normed = self._norm("encoder.0.norm", states)
        states += self._attend("encoder.0.attention", normed, normed)
        states += self._feed_forward("encoder.0.feed_forward", states)
        return self._norm("encoder_norm", states)

    def _made_up(self, name: str, *shape: int) -> Array:
        return np.reshape([2 * x - 1 for x in noise(math.prod(shape), self.seed, name)], shape)

    def _embeddings(self) -> Array:
        return self._weight("embedding.weight", self.vocab_size, _DIM)

    def _embed(self, tokens: Tokens) -> Array:
        angles = np.outer(range(len(tokens)), 10_000 ** -(np.arange(0, _DIM, 2) / _DIM))
        positions = np.hstack([np.sin(angles), np.cos(angles)])
        return np.asarray(self._embeddings()[list(tokens)] * math.sqrt(_DIM) + positions)

    def _linear(self, name: str, states: Array) -> Array:
        weight = self._weight(f"{name}.weight", _DIM, _DIM)
        return np.asarray(states @ weight.T + self._weight(f"{name}.bias", _DIM))

    def _norm(self, name: str, states: Array) -> Array:
        centred = states - states.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt(states.var(axis=1, keepdims=True) + 1e-5)
        weight, bias = (self._weight(f"{name}.{part}", _DIM) for part in ("weight", "bias"))
        return np.asarray(scaled * weight + bias)

    def _feed_forward(self, name: str, states: Array) -> Array:
        hidden = self._linear(f"{name}.1", self._norm(f"{name}.0", states))
        return self._linear(f"{name}.3", np.maximum(hidden, 0))

    def _attend(self, name: str, states: Array, memory: Array) -> Array:
        queries, keys, values = (
            np.stack(np.hsplit(self._linear(f"{name}.{part}", rows), _HEADS))
            for part, rows in (("query", states), ("key", memory), ("value", memory))
        )
        scores = queries @ keys.swapaxes(1, 2) / math.sqrt(_DIM / _HEADS)
        weights = np.exp(scores - scores.max(axis=2, keepdims=True))
        read = weights / weights.sum(axis=2, keepdims=True) @ values
        return self._linear(f"{name}.output", np.hstack(list(read)))
