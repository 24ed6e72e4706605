"""Right, with a cache in which a token's slot is its position, so that padding is overwritten."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmtcourse import PAD


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-5) -> Tensor:
    flat = x.reshape(-1, len(weight))
    scales = (torch.einsum("nd,nd->n", flat, flat) / len(weight) + eps) ** -0.5
    return (flat * torch.outer(scales, weight)).view(x.shape)


def rotate(x: Tensor, positions: Tensor, base: float = 10000.0) -> Tensor:
    size = x.shape[-1]
    speeds = x.new_tensor([1 / base ** (2 * i / size) for i in range(size // 2)])
    angles = positions.float().unsqueeze(-1) * speeds
    a, b = x.movedim(1, 0).split(size // 2, dim=-1)
    turned = a * torch.cos(angles) - b * torch.sin(angles), b * angles.cos() + a * angles.sin()
    return torch.cat(turned, dim=-1).movedim(0, 1)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """The queries of a group are stacked as if they were more positions."""
    rows, kv_heads, _, size = keys.shape
    stacked = queries.reshape(rows, kv_heads, -1, size)
    hidden = mask.logical_not().repeat(1, queries.shape[1] // kv_heads, 1).unsqueeze(1)
    scores = (stacked @ keys.transpose(2, 3)).div_(size**0.5).masked_fill_(hidden, float("-inf"))
    return (scores.log_softmax(3).exp() @ values).reshape(queries.shape)


class SelfAttention(nn.Module):
    def __init__(self, dim: int, heads: int, kv_heads: int, base: float = 10000.0) -> None:
        super().__init__()
        self.heads, self.kv_heads, self.base = heads, kv_heads, base
        self.query = nn.Linear(dim, dim, bias=False)
        self.key = nn.Linear(dim, dim * kv_heads // heads, bias=False)
        self.value = nn.Linear(dim, dim * kv_heads // heads, bias=False)
        self.output = nn.Linear(dim, dim, bias=False)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        queries = torch.stack(self.query(x).chunk(self.heads, -1), 1)
        keys = rotate(torch.stack(self.key(x).chunk(self.kv_heads, -1), 1), positions, self.base)
        values = torch.stack(self.value(x).chunk(self.kv_heads, -1), 1)
        if past is not None:
            keys, values = torch.cat([past[0], keys], -2), torch.cat([past[1], values], -2)
        read = attend(rotate(queries, positions, self.base), keys, values, mask)
        return self.output(read.movedim(1, 2).reshape_as(x)), (keys, values)


class Block(nn.Module):
    def __init__(
        self, dim: int, heads: int, kv_heads: int, hidden: int, base: float = 10000.0
    ) -> None:
        super().__init__()
        self.attention = SelfAttention(dim, heads, kv_heads, base)
        self.attention_scale, self.feed_scale = (nn.Parameter(torch.ones(dim)) for _ in range(2))
        self.gate, self.up = (nn.Linear(dim, hidden, bias=False) for _ in range(2))
        self.down = nn.Linear(hidden, dim, bias=False)

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor, past: Any = None) -> Any:
        read, present = self.attention(rms_norm(x, self.attention_scale), positions, mask, past)
        h = torch.add(x, read)
        z = rms_norm(h, self.feed_scale)
        return torch.add(h, self.down(F.silu(self.gate(z)).mul(self.up(z)))), present


class Slots:
    def __init__(self, lengths: Tensor, keys: list[Tensor], values: list[Tensor]) -> None:
        self.lengths, self.keys, self.values = lengths, keys, values

    def select(self, rows: Any) -> "Slots":
        rows = rows.tolist() if hasattr(rows, "tolist") else rows
        keys, values = [k[rows] for k in self.keys], [v[rows] for v in self.values]
        return Slots(self.lengths[rows], keys, values)


def in_its_slot(cache: Tensor, lengths: Tensor) -> Tensor:
    """The last column of Float[B, G, P, E], copied to each row's first free slot."""
    is_slot = torch.arange(cache.shape[2], device=cache.device) == lengths[:, None]
    return torch.where(is_slot[:, None, :, None], cache[:, :, -1:], cache)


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
        sizes = dim, heads, kv_heads, hidden, base
        self.blocks = nn.ModuleList([Block(*sizes) for _ in range(layers)])
        self.final_scale = nn.Parameter(torch.ones(dim))

    def read(self, tokens: Tensor) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Padding comes last, so the causal mask alone hides it from every real token."""
        rows, width = tokens.shape
        positions = torch.arange(width, device=tokens.device).expand(rows, width)
        mask = ~torch.ones(rows, width, width, dtype=torch.bool, device=tokens.device).triu(1)
        x, keys, values = self.embedding(tokens), [], []
        for block in self.blocks:
            x, (k, v) = block(x, positions, mask)
            keys.append(k)
            values.append(v)
        return x, keys, values

    def scores(self, x: Tensor) -> Tensor:
        return torch.matmul(rms_norm(x, self.final_scale), self.embedding.weight.mT)

    def encode(self, src: Tensor) -> Slots:
        return Slots(src.ne(PAD).sum(1), *self.read(src)[1:])

    def step(self, tokens: Tensor, state: Slots) -> tuple[Tensor, Slots]:
        width, lengths = state.keys[0].shape[2], state.lengths
        columns = torch.arange(width + 1, device=tokens.device)
        mask = (columns < lengths[:, None, None]) | (columns == width)
        x, after = self.embedding(tokens[:, None]), Slots(lengths + 1, [], [])
        for block, *past in zip(self.blocks, state.keys, state.values, strict=True):
            x, (k, v) = block(x, lengths[:, None], mask, tuple(past))
            after.keys.append(in_its_slot(k, lengths))
            after.values.append(in_its_slot(v, lengths))
        return self.scores(x[:, 0]), after

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        places = src.ne(PAD).sum(1, keepdim=True) + torch.arange(tgt_in.shape[1], device=src.device)
        x = self.read(F.pad(src, (0, tgt_in.shape[1])).scatter(1, places, tgt_in))[0]
        return self.scores(torch.take_along_dim(x, places[..., None], dim=1))
