"""Give a module known weights, and read its gradients. The checks of a class use these."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

AnyModule = TypeVar("AnyModule", bound=nn.Module)


def made_up(shape: Sequence[int], *key: object) -> Tensor:
    """Numbers between -1 and 1 that look random, but depend only on `key`."""
    digest = hashlib.shake_128(repr(key).encode()).digest(2 * math.prod(shape))
    draws = np.frombuffer(digest, dtype=">u2").astype(np.float32)
    return torch.from_numpy((draws / 2**15 - 1).reshape(shape))


def weight_shapes(module: nn.Module) -> dict[str, list[int]]:
    """The name and shape of each parameter and saved buffer."""
    return {name: list(weight.shape) for name, weight in sorted(module.state_dict().items())}


def with_weights(module: AnyModule, weights: Mapping[str, object] | int) -> AnyModule:
    """The module, holding `weights`. A number is a seed, from which they are made up by name.

    A weight that is missing or has another shape is an error. But a missing bias is passed over,
    and a weight too many is set to zero, so that such a slip does not hide all the other results.
    """
    own = module.state_dict(keep_vars=True)
    if isinstance(weights, int):
        floats = {name: weight for name, weight in own.items() if weight.is_floating_point()}
        weights = {name: made_up(weight.shape, weights, name) for name, weight in floats.items()}
    wanted = (name for name in weights if name in own or not name.endswith(".bias"))
    given = {name: torch.as_tensor(weights[name]) for name in wanted}
    kind = type(module).__name__
    for name, weight in given.items():
        if name not in own:
            raise ValueError(f"{kind}.__init__ makes no weight `{name}`. It makes {list(own)}.")
        if not nn.parameter.is_lazy(own[name]) and own[name].shape != weight.shape:
            shapes = f"{list(own[name].shape)}, not {list(weight.shape)}"
            raise ValueError(f"{kind}.__init__ gives `{name}` the shape {shapes}.")
    given |= {name: torch.zeros_like(own[name]) for name in own.keys() - given}
    if all(type(weight) is nn.Parameter for weight in own.values()):
        with torch.no_grad():  # This does what `load_state_dict` would, in a fifth of the time.
            for name, weight in own.items():
                weight.copy_(given[name])
    else:
        module.load_state_dict(given)
    return module


def weight_gradients(module: nn.Module, *outputs: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
    """By name, for each weight and input, the gradient of a fixed uneven sum of the outputs.

    It is zero where no gradient arrives.
    """
    sources = dict(module.named_parameters()) | inputs
    gradients = {name: torch.zeros_like(source) for name, source in sorted(sources.items())}
    total = sum(
        (output * made_up(output.shape, "mix", number).to(output)).sum()
        for number, output in enumerate(outputs)
    )
    learning = {name: source for name, source in sources.items() if source.requires_grad}
    if isinstance(total, Tensor) and total.requires_grad and learning:
        found = torch.autograd.grad(total, list(learning.values()), materialize_grads=True)
        gradients |= dict(zip(learning, found, strict=True))
    return gradients
