"""Right, with no padding at all: each row has a cache of its own length, and heads are a loop."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmtcourse import PAD


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-5) -> Tensor:
    return weight * x / ((x * x).sum(-1).unsqueeze(-1) / len(weight) + eps) ** 0.5


def rotate(x: Tensor, positions: Tensor, base: float = 10000.0) -> Tensor:
    half = x.size(3) // 2
    turned = torch.empty_like(x)
    for i in range(half):
        t = positions.unsqueeze(1) * base ** (-i / half)
        turned[..., i] = x[..., i] * t.cos() - x[..., i + half] * t.sin()
        turned[..., i + half] = x[..., i] * t.sin() + x[..., i + half] * t.cos()
    return turned


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    heads, results = queries.size(1), []
    for n in range(heads):
        g = n * keys.size(1) // heads
        scores = torch.bmm(queries[:, n], keys[:, g].transpose(1, 2)) / keys.size(3) ** 0.5
        scores[~mask] = -1e9
        results.append(torch.bmm(F.softmax(scores, dim=2), values[:, g]))
    return torch.stack(results, dim=1)


class SelfAttention(nn.Module):
    def __init__(self, dim: int, heads: int, kv_heads: int, base: float = 10000.0) -> None:
        super().__init__()
        self.size, self.base = dim // heads, base
        self.output = nn.Linear(dim, dim, False)
        self.value = nn.Linear(dim, kv_heads * self.size, False)
        self.key = nn.Linear(dim, kv_heads * self.size, False)
        self.query = nn.Linear(dim, dim, False)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        layers = self.query, self.key, self.value
        q, k, v = (torch.stack(layer(x).split(self.size, dim=2), dim=1) for layer in layers)
        present = [rotate(k, positions, self.base), v]
        if past:
            present = [torch.cat(parts, dim=-2) for parts in zip(past, present, strict=True)]
        heads = attend(rotate(q, positions, self.base), present[0], present[1], mask)
        return [self.output(torch.cat(heads.unbind(1), dim=2)), present]


class Block(nn.Module):
    def __init__(
        self, dim: int, heads: int, kv_heads: int, hidden: int, base: float = 10000.0
    ) -> None:
        super().__init__()
        self.attention = SelfAttention(dim, heads, kv_heads, base=base)
        self.gate, self.up = nn.Linear(dim, hidden, False), nn.Linear(dim, hidden, False)
        self.down = nn.Linear(hidden, dim, False)
        self.attention_scale = nn.Parameter(torch.ones(dim))
        self.feed_scale = nn.Parameter(torch.ones(dim))

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        y, present = self.attention(rms_norm(x, self.attention_scale), positions, mask, past=past)
        y += x
        z = rms_norm(y, self.feed_scale)
        gate = self.gate(z)
        return y + self.down(gate * gate.sigmoid() * self.up(z)), present


class Caches:
    def __init__(self, rows: list[Any]) -> None:
        self.rows = rows

    def select(self, rows: Any) -> "Caches":
        return Caches([self.rows[int(row)] for row in rows])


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
        self.final_scale = nn.Parameter(torch.ones(dim))
        self.embedding = nn.Embedding(vocab_size, dim, padding_idx=PAD)
        self.blocks = nn.ModuleList()
        for _ in range(layers):
            self.blocks.append(Block(dim, heads, kv_heads, hidden, base))

    def one_row(self, tokens: Tensor, pasts: Any = None) -> tuple[Tensor, list[Any]]:
        done = pasts[0][0].size(2) if pasts else 0
        total, presents = done + len(tokens), []
        positions = torch.arange(done, total, device=tokens.device).unsqueeze(0)
        square = torch.tril(torch.ones(total, total, device=tokens.device)) == 1
        x = self.embedding(tokens.unsqueeze(0))
        for i, block in enumerate(self.blocks):
            x, present = block.forward(x, positions, square[None, done:], pasts and pasts[i])
            presents.append(present)
        return F.linear(rms_norm(x[0], self.final_scale), self.embedding.weight), presents

    def encode(self, src: Tensor) -> Caches:
        return Caches([self.one_row(row[row != PAD])[1] for row in src])

    def step(self, tokens: Tensor, state: Caches) -> tuple[Tensor, Caches]:
        found = [self.one_row(tokens[b : b + 1], pasts) for b, pasts in enumerate(state.rows)]
        return torch.cat([logits for logits, _ in found]), Caches([pasts for _, pasts in found])

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        rows = [torch.cat([s[s != PAD], t]) for s, t in zip(src, tgt_in, strict=True)]
        return torch.stack([self.one_row(row)[0][-tgt_in.size(1) :] for row in rows])
