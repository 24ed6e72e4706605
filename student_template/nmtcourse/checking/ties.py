"""Make `topk` and unstable sorts put equal values in an order of our choosing.

They promise no order among equal values, yet on one machine they keep giving the same one, so code
that depends on it seems to work until it meets a GPU. Every order given here is one that they are
allowed to give: right code never notices.
"""

import ctypes
import gc
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode

from nmtcourse.checking.pasteable import setting

Order = Literal["first", "last", "shuffled"]
ORDERS: tuple[Order, ...] = get_args(Order)

_PARAMETERS = {
    "topk": ("input", "k", "dim", "largest", "sorted"),
    "kthvalue": ("input", "k", "dim", "keepdim"),
    "sort": ("input", "dim", "descending"),
    "argsort": ("input", "dim", "descending"),
}
# Torch also takes NumPy's names for its parameters.
_ALIASES = {"axis": "dim", "keepdims": "keepdim", "a": "input", "x": "input", "self": "input"}
_OPERATORS = {name: getattr(torch.ops.aten, name) for name in _PARAMETERS}
_NAMES = {
    spelling: name
    for name, operator in _OPERATORS.items()
    for spelling in (getattr(torch, name), getattr(Tensor, name), operator, operator.default)
}
_numpy_argsort: Any = np.ndarray.argsort
_numpy_argpartition: Any = np.ndarray.argpartition


@contextmanager
def tie_order(order: str) -> Iterator[None]:
    """Inside, equal values come by rising index ("first"), by falling index ("last") or "shuffled".

    This holds for torch's `topk`, `kthvalue`, `sort` and `argsort`, and for NumPy's `argsort` and
    `argpartition`, unless a stable sort is asked for. Results that promise no order at all, such
    as those of `topk(sorted=False)`, are rearranged too. The orders are the same on any machine.

    >>> with tie_order("last"):
    ...     torch.tensor([5, 7, 7]).topk(1).indices
    tensor([2])
    """
    if order not in ORDERS:
        raise ValueError(f"order is one of {', '.join(map(repr, ORDERS))}, not {order!r}")
    with _TorchTies(order), _array_methods(_numpy_ties(order)), setting(f"tie_order({order!r})"):
        yield


@lru_cache(maxsize=256)
def _precedence(order: str, size: int) -> NDArray[np.int64]:
    """The positions 0 to size - 1, in the order in which they win a tie."""
    positions = list(range(size))
    if order == "last":
        positions.reverse()
    elif order == "shuffled":
        # Of all of `random`, only random() is promised to stay the same between Python versions.
        draw = random.Random(size).random
        positions.sort(key=lambda _: draw())
    return np.array(positions, dtype=np.int64)


class _TorchTies(TorchFunctionMode):
    def __init__(self, order: str) -> None:
        super().__init__()
        self.order = order

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        name = _NAMES.get(func)
        if name is None or (kwargs and kwargs.get("stable")):
            return func(*args, **kwargs) if kwargs else func(*args)
        return self._reordered(name, func, args, kwargs or {})

    def _reordered(self, name: str, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        given = dict(zip(_PARAMETERS[name], args, strict=False))
        given.update((_ALIASES.get(key, key), value) for key, value in kwargs.items())
        # `out` may be the input itself, which the real call then overwrites.
        scores = given["input"] if given.get("out") is None else given["input"].clone()
        real = func(*args, **kwargs)  # For its errors, its type and its shapes.
        if scores.dim() == 0 or scores.numel() == 0:
            return real

        dim = int(given.get("dim", -1))
        indices = self._indices(name, scores, dim, given)
        if name == "argsort":
            return real.copy_(indices)
        values = scores.gather(dim, indices).reshape(real[0].shape)
        indices = indices.reshape(real[1].shape)
        if given.get("out") is not None:
            values, indices = real[0].copy_(values), real[1].copy_(indices)
        return type(real)((values, indices))

    def _indices(self, name: str, scores: Tensor, dim: int, given: dict[str, Any]) -> Tensor:
        """The indices that the call returns, with `dim` kept."""
        descending = given.get("largest", True) if name == "topk" else given.get("descending")
        ranking = self._ranking(scores.detach(), dim, bool(descending))
        if name == "kthvalue":
            return ranking.narrow(dim, int(given["k"]) - 1, 1).contiguous()
        if name == "topk":
            ranking = ranking.narrow(dim, 0, int(given["k"])).contiguous()
            if not given.get("sorted", True):
                return ranking.index_select(dim, self._precedence_along(ranking, dim))
        return ranking

    def _ranking(self, scores: Tensor, dim: int, descending: bool) -> Tensor:
        if self.order == "first":
            return scores.argsort(dim=dim, descending=descending, stable=True).contiguous()
        precedence = self._precedence_along(scores, dim)
        arranged = scores.index_select(dim, precedence)
        return precedence.take(arranged.argsort(dim=dim, descending=descending, stable=True))

    def _precedence_along(self, tensor: Tensor, dim: int) -> Tensor:
        return torch.tensor(_precedence(self.order, tensor.shape[dim]), device=tensor.device)


@cache
def _numpy_ties(ties: str) -> dict[str, Callable[..., Any]]:
    """Replacements for the array methods, which NumPy's functions of the same names call."""

    def ranking(array: NDArray[Any], axis: int | None, **how: Any) -> NDArray[Any]:
        array, axis = (np.asarray(array).ravel(), 0) if axis is None else (array, axis)
        array = np.atleast_1d(np.asarray(array))
        precedence = _precedence(ties, array.shape[axis])
        # NumPy 1 has only `kind`; NumPy 2.5 refuses it beside its new `descending`.
        how |= {"stable": True} if "descending" in how else {"kind": "stable"}
        return np.asarray(precedence[_numpy_argsort(array.take(precedence, axis), axis, **how)])

    def argsort(
        array: Any, axis: Any = -1, kind: Any = None, order: Any = None, **options: Any
    ) -> Any:
        indices = _numpy_argsort(array, axis, kind, order, **options)
        # The stable kinds are "stable" and "mergesort", and NumPy goes by the first letter.
        if not options.pop("stable", None) and (kind or "quicksort")[0].lower() not in "sm":
            indices[...] = ranking(array, axis, order=order, **options)
        return indices

    def scrambled(size: int, pivots: Any) -> NDArray[Any]:
        """A rearrangement of 0 to size - 1 that moves nothing past a pivot."""
        places = np.arange(size)
        for before, after in pairwise([-1, *sorted(set(np.ravel(pivots) % size)), size]):
            places[before + 1 : after] = before + 1 + _precedence(ties, after - before - 1)
        return places

    def argpartition(
        array: Any,
        kth: Any,
        axis: Any = -1,
        kind: Any = "introselect",
        order: Any = None,
        **options: Any,
    ) -> Any:
        indices = _numpy_argpartition(array, kth, axis, kind, order, **options)
        if indices.size and not any(options.values()):
            places = scrambled(indices.shape[axis or 0], kth)
            indices[...] = ranking(array, axis, order=order).take(places, axis)
        return indices

    return {"argsort": argsort, "argpartition": argpartition}


@contextmanager
def _array_methods(replacements: dict[str, Callable[..., Any]]) -> Iterator[None]:
    """Replace methods of `np.ndarray` for a while.

    Patching `np.argsort` would miss `array.argsort()`, whose order among ties depends on the
    processor. The class refuses `setattr`, so this writes to the dictionary behind it and then
    has Python drop its cached lookups.
    """
    (methods,) = gc.get_referents(vars(np.ndarray))

    def install(chosen: dict[str, Callable[..., Any]]) -> None:
        methods.update(chosen)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(np.ndarray))

    previous = {name: methods[name] for name in replacements}
    install(replacements)
    try:
        yield
    finally:
        install(previous)
