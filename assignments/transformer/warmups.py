"""Solutions of the warm-ups in `transformer`."""

import torch
from torch import Tensor


def causal_mask(new: int, earlier: int, device: torch.device | None = None) -> Tensor:
    """Bool[new, earlier + new]: each new token reads itself and all the tokens before it."""
    return torch.ones(new, earlier + new, dtype=torch.bool, device=device).tril(earlier)


def share_heads(keys: Tensor, heads: int) -> Tensor:
    """`keys` Float[B, G, S, E] -> Float[B, heads, S, E]: the keys that each query head uses."""
    return keys.repeat_interleave(heads // keys.shape[1], dim=1)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """Float[B, T, heads * E] -> Float[B, heads, T, E]. A head is E neighbouring features."""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    """Float[B, N, T, E] -> Float[B, T, N * E]: at each position, the heads side by side."""
    return x.transpose(1, 2).flatten(2)


def token_positions(is_real: Tensor) -> Tensor:
    """Bool[B, L] -> Long[B, L]. At a real token: how many real tokens come before it in its row."""
    return is_real.cumsum(dim=1) - 1
