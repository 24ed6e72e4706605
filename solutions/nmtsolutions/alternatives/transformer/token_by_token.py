"""Right, with no causal mask: the source and the target both go through one token at a time."""

import copy
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmtcourse import PAD


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-5) -> Tensor:
    variance, mean = torch.var_mean(x, dim=-1, correction=0, keepdim=True)
    return x.div((variance + mean**2 + eps).sqrt()).mul(weight)


def rotate(x: Tensor, positions: Tensor, base: float = 10000.0) -> Tensor:
    size = x.shape[-1]
    angles = positions.cpu().numpy()[..., None] / base ** (np.arange(0, size, 2) / size)
    cos, sin = np.cos(angles), np.sin(angles)
    matrices = torch.from_numpy(np.array([[cos, -sin], [sin, cos]])).to(x)
    pairs = x.reshape(*x.shape[:-1], 2, -1)
    return torch.einsum("ocbti,bntci->bntoi", matrices, pairs).reshape(x.shape)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    heads = queries.shape[1]
    owners = [n // (heads // keys.shape[1]) for n in range(heads)]
    products = queries.unsqueeze(3) * keys[:, owners].unsqueeze(2)
    scores: Tensor = products.sum(-1) / np.sqrt(queries.shape[-1]) - 1e4 * (~mask).unsqueeze(1)
    powers = (scores - scores.max(-1, keepdim=True).values).exp()
    return (powers @ values[:, owners]) / powers.sum(-1, keepdim=True)


class SelfAttention(nn.Module):
    def __init__(self, dim: int, heads: int, kv_heads: int, base: float = 10000.0) -> None:
        super().__init__()
        self.size, self.base = dim // heads, base
        self.query = nn.Linear(dim, dim, bias=False)
        self.key = nn.Linear(dim, kv_heads * self.size, bias=False)
        self.value = nn.Linear(dim, kv_heads * self.size, bias=False)
        self.output = nn.Linear(dim, dim, bias=False)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        shape = (*x.shape[:2], -1, self.size)
        q = rotate(self.query(x).view(shape).swapaxes(1, 2), positions, base=self.base)
        k = rotate(self.key(x).view(shape).swapaxes(1, 2), positions, base=self.base)
        v = self.value(x).view(shape).swapaxes(1, 2)
        if past is not None:
            k, v = torch.concatenate([past[0], k], 2), torch.concatenate([past[1], v], 2)
        return self.output(attend(q, k, v, mask).swapaxes(1, 2).flatten(-2)), (k, v)


class Block(nn.Module):
    def __init__(
        self, dim: int, heads: int, kv_heads: int, hidden: int, base: float = 10000.0
    ) -> None:
        super().__init__()
        self.attention_scale = nn.Parameter(torch.ones(dim))
        self.attention = SelfAttention(dim, heads, kv_heads, base)
        self.feed_scale = nn.Parameter(torch.ones(dim))
        self.gate = nn.Linear(dim, hidden, bias=False)
        self.up = nn.Linear(dim, hidden, bias=False)
        self.down = nn.Linear(hidden, dim, bias=False)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        result = self.attention(rms_norm(x, self.attention_scale), positions, mask, past)
        z = rms_norm(x + result[0], self.feed_scale)
        return x + result[0] + self.down(self.up(z) * F.silu(self.gate(z))), result[1]


class History:
    def __init__(self, src: Tensor) -> None:
        self.seen = src.new_zeros(len(src), 0, dtype=torch.bool)
        self.pasts: dict[int, Any] = {}

    def select(self, rows: Any) -> "History":
        numbers = [int(row) for row in rows]
        picked = copy.copy(self)
        picked.seen = self.seen[numbers]
        picked.pasts = {n: (k[numbers], v[numbers]) for n, (k, v) in self.pasts.items()}
        return picked


class Transformer(nn.Module):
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
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, dim)
        first = Block(dim, heads, kv_heads, hidden, base)
        self.blocks = nn.ModuleList(copy.deepcopy(first) for _ in range(layers))
        self.final_scale = nn.Parameter(torch.ones(dim))

    def step(self, tokens: Tensor, state: History, real: Any = None) -> tuple[Tensor, History]:
        real = tokens >= 0 if real is None else real
        after = copy.copy(state)
        after.seen, after.pasts = torch.column_stack([state.seen, real]), {}
        x, positions = self.embedding(tokens).unsqueeze(1), state.seen.long().sum(1).unsqueeze(1)
        for n, block in enumerate(self.blocks):
            x, after.pasts[n] = block(x, positions, after.seen.unsqueeze(1), state.pasts.get(n))
        return (rms_norm(x, self.final_scale) * self.embedding.weight).sum(-1), after

    def encode(self, src: Tensor) -> History:
        state = History(src)
        for column in src.T:
            _, state = self.step(column, state, column != PAD)
        return state

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        state, steps = self.encode(src), []
        for t in range(tgt_in.shape[1]):
            logits, state = self.step(tgt_in[:, t], state)
            steps.append(logits)
        return torch.stack(steps).transpose(0, 1)
