"""A decoder-only Transformer with rotary positions, grouped-query attention and a key-value cache.

Axes: B rows, T new positions, P earlier positions, S positions that are read, V tokens,
N query heads, G key and value heads, E features of a head.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmtcourse import PAD, State
from nmtcourse.interface import Rows


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """What each query reads, Float[B, N, T, E]: the weighted sum of the values that it may see.

    `queries` is Float[B, N, T, E], `keys` and `values` are Float[B, G, S, E], and `mask` is
    Bool[B, T, S].
    """
    group = queries.shape[1] // keys.shape[1]
    keys = keys.repeat_interleave(group, dim=1)
    values = values.repeat_interleave(group, dim=1)
    scores = queries @ keys.mT / math.sqrt(queries.shape[-1])  # [B, N, T, S]
    weights = scores.masked_fill(~mask[:, None], -math.inf).softmax(dim=-1)
    return weights @ values


def rotate(x: Tensor, positions: Tensor, base: float = 10000.0) -> Tensor:
    """`x` Float[B, N, T, E], with each pair of features turned by `positions`, Long[B, T]."""
    size = x.shape[-1]
    speeds = base ** (-torch.arange(0, size, 2, device=x.device) / size)
    angles = positions[:, None, :, None] * speeds  # [B, 1, T, E / 2]
    cos, sin = angles.cos(), angles.sin()
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def _split(x: Tensor, heads: int) -> Tensor:
    """Float[B, T, heads * E] -> Float[B, heads, T, E]"""
    # Cut first, and then move the axis. A reshape straight to the result would mix positions.
    return torch.unflatten(x, -1, (heads, -1)).transpose(1, 2)


class SelfAttention(nn.Module):
    """Lets each position read other positions of its own sequence, with several heads."""

    def __init__(self, dim: int, heads: int, kv_heads: int, base: float = 10000.0) -> None:
        """Make `query`, `key`, `value` and `output`."""
        super().__init__()
        self.heads, self.kv_heads, self.base = heads, kv_heads, base
        kv_dim = dim // heads * kv_heads
        self.query = nn.Linear(dim, dim, bias=False)
        self.key = nn.Linear(dim, kv_dim, bias=False)
        self.value = nn.Linear(dim, kv_dim, bias=False)
        self.output = nn.Linear(dim, dim, bias=False)

    def forward(
        self, x: Tensor, positions: Tensor, mask: Tensor, past: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return (y Float[B, T, dim], present).

        `x` is Float[B, T, dim], `positions` is Long[B, T], and `mask` is Bool[B, T, P + T].
        `past` is (keys, values), each Float[B, G, P, E]. `present` is that with the new ones added.
        """
        queries = rotate(_split(self.query(x), self.heads), positions, self.base)
        keys = rotate(_split(self.key(x), self.kv_heads), positions, self.base)
        values = _split(self.value(x), self.kv_heads)
        if past is not None:
            past_keys, past_values = past
            keys = torch.cat([past_keys, keys], dim=2)
            values = torch.cat([past_values, values], dim=2)
        read = attend(queries, keys, values, mask)
        side_by_side = read.transpose(1, 2).reshape(x.shape)
        return self.output(side_by_side), (keys, values)


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-5) -> Tensor:
    """`x` Float[..., D] over the root mean square of its last axis, times `weight` Float[D]."""
    mean_square = x.square().mean(dim=-1, keepdim=True)
    return x / torch.sqrt(mean_square + eps) * weight


class Block(nn.Module):
    """One layer: each position first reads the others, and then works on what it has."""

    def __init__(
        self, dim: int, heads: int, kv_heads: int, hidden: int, base: float = 10000.0
    ) -> None:
        """Make `attention_scale`, `attention`, `feed_scale`, `gate`, `up` and `down`."""
        super().__init__()
        self.attention_scale = nn.Parameter(torch.ones(dim))
        self.attention = SelfAttention(dim, heads, kv_heads, base)
        self.feed_scale = nn.Parameter(torch.ones(dim))
        self.gate = nn.Linear(dim, hidden, bias=False)
        self.up = nn.Linear(dim, hidden, bias=False)
        self.down = nn.Linear(hidden, dim, bias=False)

    def forward(
        self, x: Tensor, positions: Tensor, mask: Tensor, past: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return (y Float[B, T, dim], present). The arguments are those of SelfAttention."""
        normed = rms_norm(x, self.attention_scale)
        heard, present = self.attention(normed, positions, mask, past)
        h = x + heard
        z = rms_norm(h, self.feed_scale)
        fed = self.down(F.silu(self.gate(z)) * self.up(z))
        return h + fed, present


@dataclass(frozen=True)
class _Cache:
    pasts: list[tuple[Tensor, Tensor]]  # Each block's keys and values, Float[B, G, P, E].
    is_real: Tensor  # Bool[B, P], False at the source's padding.

    def select(self, rows: Rows) -> "_Cache":
        index = torch.as_tensor(rows, dtype=torch.long, device=self.is_real.device)
        pasts = [(keys[index], values[index]) for keys, values in self.pasts]
        return _Cache(pasts, self.is_real[index])


def _positions(is_real: Tensor) -> Tensor:
    """Bool[B, L] -> Long[B, L]. At a real token, how many real tokens come before it."""
    return is_real.cumsum(dim=1) - 1


def _causal_mask(is_real: Tensor) -> Tensor:
    """Bool[B, L] -> Bool[B, L, L]. Each column reads the real ones up to itself."""
    columns = torch.arange(is_real.shape[1], device=is_real.device)
    return (columns <= columns[:, None]) & is_real[:, None]


class Transformer(nn.Module):
    """Reads the source and then the translation as one sequence, and predicts each next token."""

    def __init__(
        self,
        vocab_size: int,
        dim: int,
        heads: int,
        kv_heads: int,
        hidden: int,
        layers: int,
        base: float = 10000.0,
    ) -> None:
        """Make `embedding`, `blocks` and `final_scale`."""
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, dim)
        blocks = [Block(dim, heads, kv_heads, hidden, base) for _ in range(layers)]
        self.blocks = nn.ModuleList(blocks)
        self.final_scale = nn.Parameter(torch.ones(dim))

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        """`src` Long[B, S], `tgt_in` Long[B, T] -> Float[B, T, V]: the logits of T steps."""
        sequence = torch.cat([src, tgt_in], dim=1)
        counts = torch.cat([src != PAD, torch.ones_like(tgt_in, dtype=torch.bool)], dim=1)
        x, _ = self._run(sequence, _positions(counts), _causal_mask(counts))
        return self._logits(x[:, src.shape[1] :])

    def encode(self, src: Tensor) -> State:
        """`src` Long[B, S] -> the first state, which has a method `select(rows)`."""
        in_source = src != PAD
        _, cached = self._run(src, _positions(in_source), _causal_mask(in_source))
        return _Cache(cached, in_source)

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, State]:
        """`tokens` Long[B] -> (logits Float[B, V], a new state). `state` stays as it is."""
        position = state.is_real.sum(dim=1, keepdim=True)
        visible = F.pad(state.is_real, (0, 1), value=True)
        x, grown = self._run(tokens[:, None], position, visible[:, None], state.pasts)
        return self._logits(x[:, 0]), _Cache(grown, visible)

    def _run(
        self,
        ids: Tensor,
        positions: Tensor,
        mask: Tensor,
        pasts: Sequence[tuple[Tensor, Tensor]] = (),
    ) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        """The last block's result for `ids`, Long[B, T], and each block's keys and values."""
        x, presents = self.embedding(ids), []
        for number, block in enumerate(self.blocks):
            x, present = block(x, positions, mask, pasts[number] if pasts else None)
            presents.append(present)
        return x, presents

    def _logits(self, x: Tensor) -> Tensor:
        return rms_norm(x, self.final_scale) @ self.embedding.weight.T
