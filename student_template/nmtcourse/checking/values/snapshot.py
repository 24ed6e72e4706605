"""Notice when a call changes one of its arguments."""

import dataclasses
from collections import deque
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from nmtcourse.checking.values.convert import is_a

_SCALARS = frozenset({int, float, bool, str, type(None)})
_SEQUENCES = (list, tuple, deque, bytearray)


class Snapshot:
    """What a value holds now: its items, numbers, fields or weights, at any depth."""

    def __init__(self, value: object) -> None:
        self._value = value
        self._contents = _contents(value)

    def changed(self) -> bool:
        now = _contents(self._value)
        # NaN is unequal to itself, but looks the same.
        return now != self._contents and repr(now) != repr(self._contents)


def _contents(value: Any) -> object:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, _SEQUENCES):
        return [item if type(item) in _SCALARS else _contents(item) for item in value]
    if is_a(value, "torch", "Tensor"):
        return value.tolist(), value.shape, value.dtype, value.device, value.requires_grad
    if is_a(value, "torch.nn", "Module"):
        return [_contents(weight) for weight in value.parameters()]
    if is_a(value, "numpy", "ndarray"):
        return _contents(value.tolist()), value.shape, value.dtype
    if isinstance(value, Mapping):
        return {key: _contents(item) for key, item in value.items()}
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, SimpleNamespace):
        return _contents(vars(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [_contents(getattr(value, field.name, None)) for field in dataclasses.fields(value)]
    return value  # Optimizers, and functions that count their calls, are meant to change.
