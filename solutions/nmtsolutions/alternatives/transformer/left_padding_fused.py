"""Right, in the manner of the large libraries: fused matrices, and padding moved to the left.

A score depends only on distance, so each column's number can then serve as its position.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmtcourse import PAD


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-5) -> Tensor:
    length: Tensor = torch.linalg.vector_norm(x, dim=-1, keepdim=True)
    return x * (length**2 / x.shape[-1] + eps).rsqrt() * weight


def rotate(x: Tensor, positions: Tensor, base: float = 10000.0) -> Tensor:
    size = x.shape[-1]
    speeds = torch.exp(torch.arange(0, size, 2).float() * (-math.log(base) / size)).to(x.device)
    table = torch.outer(torch.arange(int(positions.max()) + 1, device=x.device), speeds)
    angles = table.repeat(1, 2)[positions].unsqueeze(1)
    signs = x.new_tensor([-1.0] * (size // 2) + [1.0] * (size // 2))
    return x * angles.cos() + x.roll(size // 2, dims=-1) * signs * angles.sin()


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    rows, heads, _, size = queries.shape

    def shared(x: Tensor) -> Tensor:
        copies = x.unsqueeze(2).expand(-1, -1, heads // x.shape[1], -1, -1)
        return copies.reshape(rows, heads, -1, size)

    scores = torch.matmul(queries / math.sqrt(size), shared(keys).transpose(-1, -2))
    scores = torch.where(mask.unsqueeze(1), scores, torch.finfo(scores.dtype).min)
    return torch.matmul(F.softmax(scores, dim=-1), shared(values))


class SelfAttention(nn.Module):
    def __init__(self, dim: int, heads: int, kv_heads: int, base: float = 10000.0) -> None:
        super().__init__()
        self.counts, self.base = [heads, kv_heads, kv_heads], base
        self.query, self.key, self.value = (
            nn.Linear(dim, count * dim // heads, bias=False) for count in self.counts
        )
        self.output = nn.Linear(dim, dim, bias=False)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        rows, new, dim = x.shape
        fused = torch.cat([self.query.weight, self.key.weight, self.value.weight])
        heads = (x @ fused.T).view(rows, new, sum(self.counts), -1).transpose(1, 2)
        q, k, v = heads.split(self.counts, dim=1)
        old_k, old_v = past or (k[:, :, :0], v[:, :, :0])
        k, v = torch.cat([old_k, rotate(k, positions, self.base)], 2), torch.cat([old_v, v], 2)
        read = attend(rotate(q, positions, self.base), k, v, mask)
        return self.output(read.transpose(1, 2).contiguous().view(rows, new, dim)), (k, v)


class Block(nn.Module):
    def __init__(
        self, dim: int, heads: int, kv_heads: int, hidden: int, base: float = 10000.0
    ) -> None:
        super().__init__()
        self.attention_scale = nn.Parameter(torch.empty(dim).fill_(1))
        self.feed_scale = nn.Parameter(torch.empty(dim).fill_(1))
        self.attention = SelfAttention(dim, heads, kv_heads, base)
        self.gate = nn.Linear(dim, hidden, bias=False)
        self.up = nn.Linear(dim, hidden, bias=False)
        self.down = nn.Linear(hidden, dim, bias=False)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        read, present = self.attention(rms_norm(x, self.attention_scale), positions, mask, past)
        x = x + read
        fused = torch.vstack([self.gate.weight, self.up.weight])
        gate, up = F.linear(rms_norm(x, self.feed_scale), weight=fused).chunk(2, dim=-1)
        return x + self.down(F.silu(gate) * up), present


@dataclass
class Cache:
    starts: Tensor  # Long[B]: each row's first real column.
    stacked: Tensor  # Float[layers, 2, B, G, P, E]

    def select(self, rows: Any) -> "Cache":
        picks = torch.as_tensor(rows, device=self.starts.device)
        return Cache(self.starts[picks], self.stacked[:, :, picks])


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
        self.blocks = nn.ModuleList(
            [Block(dim, heads, kv_heads, hidden, base) for _ in range(layers)]
        )
        self.final_scale = nn.Parameter(torch.ones(dim))

    def run(self, tokens: Tensor, starts: Tensor, stacked: Any = None) -> tuple[Tensor, Cache]:
        done = 0 if stacked is None else stacked.shape[4]
        columns = torch.arange(done + tokens.shape[1], device=tokens.device)
        own = columns[done:, None]
        mask = (columns <= own) & (columns >= starts[:, None, None]) | (columns == own)
        x, presents = self.embedding(tokens), []
        for number, block in enumerate(self.blocks):
            past = tuple(stacked[number]) if done else None
            x, present = block(x, columns[done:].expand_as(tokens), mask, past)
            presents.append(torch.stack(present))
        logits = F.linear(rms_norm(x, self.final_scale), self.embedding.weight)
        return logits, Cache(starts, torch.stack(presents))

    def encode(self, src: Tensor) -> Cache:
        starts, width = (src == PAD).sum(1), src.shape[1]
        origins = (torch.arange(width, device=src.device) - starts[:, None]) % width
        return self.run(src.gather(1, origins), starts)[1]

    def step(self, tokens: Tensor, state: Cache) -> tuple[Tensor, Cache]:
        logits, state = self.run(tokens.view(-1, 1), state.starts, state.stacked)
        return logits[:, -1], state

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        state = self.encode(src)
        return self.run(tgt_in, state.starts, state.stacked)[0]
