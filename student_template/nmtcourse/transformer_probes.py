"""Weights and measurements for `transformer`: its checks, its experiments and your feedback."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from nmtcourse.weights import made_up

Weights = dict[str, Tensor]


def self_attention_weights(dim: int, heads: int, kv_heads: int, seed: int) -> Weights:
    kv_dim = dim // heads * kv_heads
    rows = {"query": dim, "key": kv_dim, "value": kv_dim, "output": dim}
    return {f"{name}.weight": made_up([size, dim], seed, name) for name, size in rows.items()}


def block_weights(dim: int, heads: int, kv_heads: int, hidden: int, seed: int) -> Weights:
    shapes = {
        "attention_scale": [dim],
        "feed_scale": [dim],
        "gate.weight": [hidden, dim],
        "up.weight": [hidden, dim],
        "down.weight": [dim, hidden],
    }
    own = {name: made_up(shape, seed, name) for name, shape in shapes.items()}
    return own | _inside("attention", self_attention_weights(dim, heads, kv_heads, seed))


def transformer_weights(
    vocab_size: int, dim: int, heads: int, kv_heads: int, hidden: int, layers: int, seed: int
) -> Weights:
    weights = {
        "embedding.weight": made_up([vocab_size, dim], seed, "embedding"),
        "final_scale": made_up([dim], seed, "final_scale"),
    }
    for number in range(layers):
        block = block_weights(dim, heads, kv_heads, hidden, seed * layers + number)
        weights |= _inside(f"blocks.{number}", block)
    return weights


def _inside(part: str, weights: Weights) -> Weights:
    return {f"{part}.{name}": weight for name, weight in weights.items()}


def last_logits(model: Any, state: Any, tokens: Tensor) -> Tensor:
    """Make a step for each column of `tokens`, Long[B, T]. Return the last logits, Float[B, V]."""
    logits: Tensor
    for column in tokens.unbind(1):
        logits, state = model.step(column, state)
    return logits


def work_of(model: nn.Module, function: Callable[..., object], *arguments: object) -> int:
    """How many numbers the matrices in `model.blocks` produce during this call.

    Each position that is computed adds the same amount, whatever it attends to.
    """
    named = model.named_parameters()
    matrices = [weight for name, weight in named if name.startswith("blocks.") and weight.dim() > 1]
    with _WorkCounter(matrices) as counter:
        function(*arguments)
    return int(counter.numbers)


def work_of_steps(model: Any, src: Tensor, tokens: Tensor) -> list[float]:
    """The work of the first and of the last of these steps, in positions.

    The unit is the work of a step after a source of one token.
    """
    unit = work_of(model, model.step, tokens[:, 0], model.encode(src[:, :1]))
    state = model.encode(src)
    first = work_of(model, model.step, tokens[:, 0], state)
    for column in tokens.unbind(1)[:-1]:
        _, state = model.step(column, state)
    last = work_of(model, model.step, tokens[:, -1], state)
    return [round(work / max(unit, 1), 1) for work in (first, last)]


class _WorkCounter(TorchFunctionMode):
    """Watches torch's own calls, so it is the same for `layer(x)`, `x @ weight.T` and `einsum`."""

    def __init__(self, matrices: list[nn.Parameter]) -> None:
        super().__init__()
        self.numbers = 0
        # The tensors are kept, so that no other object gets one of their ids.
        self._weights: dict[int, Tensor] = {id(matrix): matrix for matrix in matrices}

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        name = getattr(func, "__name__", "")
        if name.startswith("new_"):  # It takes only the device and the dtype from its tensor.
            return result
        only_converts = name in ("to", "type_as")
        operands = _tensors(args[:1] if only_converts else [args, list((kwargs or {}).values())])
        are_weights = [id(operand) in self._weights for operand in operands]
        if any(are_weights) and all(are_weights):  # Such as a transpose, or two matrices joined.
            self._weights |= {id(tensor): tensor for tensor in _tensors(result)}
        elif any(are_weights):
            self.numbers += sum(tensor.numel() for tensor in _tensors(result))
        return result


def _tensors(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors(item)


@torch.no_grad()
def head_weights(model: Any, sequence: Tensor) -> Tensor:
    """Float[layers, N, L, L]: each head's attention weights for `sequence`, Long[L].

    `attend` does not return its weights. But if the values are 1 at one position and 0 at all the
    others, a head's result is the weight of that position. Row s of the batch does that for s.
    """
    length = len(sequence)
    positions = torch.arange(length, device=sequence.device).repeat(length, 1)
    mask = positions[:, None, :] <= positions[:, :, None]
    only_the_past = torch.cat([mask, torch.zeros_like(mask)], dim=-1)
    x, found = model.embedding(sequence.repeat(length, 1)), []
    for block in model.blocks:
        y, (keys, values) = block(x, positions, mask)
        marks = torch.eye(length).to(values)[:, None, :, None] * torch.ones_like(values)
        read = _showing_its_heads(block)(x, positions, only_the_past, (keys, marks))[0] - x
        found.append(read[:, :, :: values.shape[-1]].permute(2, 1, 0))
        x = y
    return torch.stack(found)


def _showing_its_heads(block: Any) -> Any:
    """A copy of the block that adds nothing to its input but the heads' results."""
    copy = deepcopy(block)
    nn.init.eye_(copy.attention.output.weight)
    nn.init.zeros_(copy.down.weight)
    return copy
