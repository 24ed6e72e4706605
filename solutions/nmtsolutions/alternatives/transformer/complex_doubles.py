"""Right, in float64, with rotations as complex products and groups as an axis of `einsum`."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nmtcourse import PAD


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-5) -> Tensor:
    x = x.double()
    return x * torch.rsqrt(x.pow(2).mean(-1, True) + eps) * weight


def rotate(x: Tensor, positions: Tensor, base: float = 10000.0) -> Tensor:
    half = x.shape[-1] // 2
    speeds = torch.logspace(0, -1, half + 1, base=base, dtype=torch.double, device=x.device)[:-1]
    angles = torch.einsum("bt,i->bti", positions.double(), speeds).unsqueeze(1)
    pairs = torch.complex(x[..., :half].double(), x[..., half:].double())
    turned = pairs * torch.polar(torch.ones_like(angles), angles)
    return torch.cat([turned.real, turned.imag], dim=-1)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    rows, heads, new, size = queries.shape
    grouped = queries.double().reshape(rows, keys.shape[1], -1, new, size)
    scores = torch.einsum("bgrte,bgse->bgrts", grouped, keys.double()) * size**-0.5
    scores = scores + mask.double().log()[:, None, None]
    weights = (scores - scores.logsumexp(-1, keepdim=True)).exp()
    read = torch.einsum("bgrts,bgse->bgrte", weights, values.double())
    return read.reshape(rows, heads, new, size)


def through(layer: nn.Linear, x: Tensor) -> Tensor:
    return torch.einsum("...i,oi->...o", x.double(), layer.weight.double())


class SelfAttention(nn.Module):
    def __init__(self, dim: int, heads: int, kv_heads: int, base: float = 10000.0) -> None:
        super().__init__()
        self.size, self.base = dim // heads, base
        self.query = nn.Linear(dim, dim, bias=False)
        self.key = nn.Linear(dim, self.size * kv_heads, bias=False)
        self.value = nn.Linear(dim, self.size * kv_heads, bias=False)
        self.output = nn.Linear(dim, dim, bias=False)

    def heads_of(self, layer: nn.Linear, x: Tensor) -> Tensor:
        return torch.einsum("btd,ned->bnte", x, layer.weight.to(x).view(-1, self.size, x.shape[2]))

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        q, k, v = (self.heads_of(layer, x.double()) for layer in (self.query, self.key, self.value))
        q, k = rotate(q, positions, self.base), rotate(k, positions, self.base)
        if past is not None:
            k, v = torch.cat((past[0].double(), k), 2), torch.cat((past[1].double(), v), 2)
        return through(self.output, attend(q, k, v, mask).permute(0, 2, 1, 3).flatten(2)), (k, v)


class Block(nn.Module):
    def __init__(
        self, dim: int, heads: int, kv_heads: int, hidden: int, base: float = 10000.0
    ) -> None:
        super().__init__()
        self.attention_scale = nn.Parameter(torch.ones(dim))
        self.feed_scale = nn.Parameter(torch.ones(dim))
        self.attention = SelfAttention(dim, heads, kv_heads, base)
        self.gate = nn.Linear(dim, hidden, bias=False)
        self.up = nn.Linear(dim, hidden, bias=False)
        self.down = nn.Linear(hidden, dim, bias=False)
        self.silu = nn.SiLU()

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        change, present = self.attention(rms_norm(x, self.attention_scale), positions, mask, past)
        x = x + change
        z = rms_norm(x, self.feed_scale)
        gated = self.silu(through(self.gate, z)) * through(self.up, z)
        return x + through(self.down, gated), present


class Memory(NamedTuple):
    """Padding has position -1."""

    positions: Tensor
    layers: tuple[Any, ...]

    def select(self, rows: Any) -> "Memory":
        picks = torch.as_tensor(rows).to(self.positions.device)
        layers = tuple(tuple(part.index_select(0, picks) for part in pair) for pair in self.layers)
        return Memory(self.positions.index_select(0, picks), layers)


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
            Block(dim, heads, kv_heads, hidden, base) for _ in range(layers)
        )
        self.final_scale = nn.Parameter(torch.ones(dim))

    def extend(self, memory: Memory, tokens: Tensor, places: Tensor) -> tuple[Tensor, Memory]:
        every = torch.cat([memory.positions, places], 1)
        positions = places.clamp(min=0)
        mask = (every[:, None] >= 0) & (every[:, None] <= positions[:, :, None])
        x, layers = self.embedding.weight[tokens], []
        for block, past in zip(self.blocks, memory.layers, strict=True):
            x, present = block(x, positions, mask, past)
            layers.append(present)
        normed = rms_norm(x, self.final_scale).double()
        return normed @ self.embedding.weight.double().t(), Memory(every, tuple(layers))

    def feed(self, tokens: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        places = memory.positions.amax(1, keepdim=True) + torch.ones_like(tokens).cumsum(1)
        return self.extend(memory, tokens, places)

    def encode(self, src: Tensor) -> Memory:
        places = torch.where(src == PAD, -1, torch.arange(src.shape[1]).to(src.device))
        return self.extend(Memory(src[:, :0], (None,) * len(self.blocks)), src, places)[1]

    def step(self, tokens: Tensor, state: Memory) -> tuple[Tensor, Memory]:
        logits, state = self.feed(tokens.unsqueeze(1), state)
        return logits.squeeze(1), state

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        return self.feed(tgt_in, self.encode(src))[0]
