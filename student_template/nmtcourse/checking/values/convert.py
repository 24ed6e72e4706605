"""Turn any Python object into plain data of bounded size."""

import array
import math
import numbers
import sys
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from typing import Any

from nmtcourse.checking.values.data import (
    MAX_DEPTH,
    MAX_ITEMS,
    MAX_TEXT,
    Array,
    Items,
    Opaque,
    Pairs,
    Value,
    fits,
)

_MAX_CHARACTERS = 50_000
_SEQUENCES = (list, tuple)


class _TooLargeError(Exception):
    pass


def is_a(value: object, module: str, kind: str) -> bool:
    """`isinstance`, without importing the module: until it is imported, it has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def label(text: str) -> str:
    """Short text that can be encoded, whatever was in it."""
    return str.encode(text[:MAX_TEXT], errors="replace").decode()


def to_plain(value: object) -> Value:
    try:
        return _Converter().convert(value, depth=0)
    except _TooLargeError:
        return Opaque(label(f"a huge or endlessly nested {type(value).__name__}"))
    except Exception:
        # Sparse and complex tensors, and containers whose own methods fail.
        return Opaque(label(f"a {type(value).__name__} that cannot be read"))


class _Converter:
    def __init__(self) -> None:
        self.items_left = MAX_ITEMS
        self.characters_left = _MAX_CHARACTERS

    def convert(self, value: Any, depth: int) -> Value:
        self.items_left -= 1
        if self.items_left < 0 or self.characters_left < 0 or depth > MAX_DEPTH:
            raise _TooLargeError
        if value is None or type(value) is float or type(value) is bool:
            return value
        if isinstance(value, int):
            return int(value) if abs(value) < 2**63 else Opaque("a huge integer")
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, _SEQUENCES):
            items = [self.convert(item, depth + 1) for item in value]
            is_courses = type(value).__module__.startswith("nmtcourse")  # Such as a Hypothesis.
            return Items(
                items, isinstance(value, tuple), getattr(value, "_fields", ()) if is_courses else ()
            )
        return self._convert_rarer(value, depth)

    def _convert_rarer(self, value: Any, depth: int) -> Value:
        if is_a(value, "torch", "Tensor") and not value.is_complex():
            dtype = str(value.dtype).removeprefix("torch.")
            return self._array(value, dtype, value.device.type, value.requires_grad)
        if is_a(value, "numpy", "ndarray") and value.dtype.kind in "biuf":
            return self._array(sys.modules["numpy"].asarray(value), value.dtype.name)
        if is_a(value, "numpy", "ndarray") or is_a(value, "numpy", "generic"):
            self._spend(list(value.shape))
            return self.convert(value.tolist(), depth + 1)
        if isinstance(value, Array):
            return Array(value.data, list(value.shape), value.dtype, value.device)
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, Mapping):
            depth += 1
            return Pairs([(self.convert(k, depth), self.convert(value[k], depth)) for k in value])
        if isinstance(value, Sequence | array.array):
            return Items([self.convert(item, depth + 1) for item in value])
        return Opaque(self._text(_description(value)))

    def _array(self, value: Any, dtype: str, device: str = "", grad: bool = False) -> Array:
        shape = list(value.shape)
        self._spend(shape)
        return Array(value.reshape(-1).tolist(), shape, dtype, device, grad)

    def _spend(self, shape: list[int]) -> None:
        if not fits(shape) or len(shape) > MAX_DEPTH:
            raise _TooLargeError
        self.items_left -= math.prod(max(size, 1) for size in shape)
        if self.items_left < 0:
            raise _TooLargeError

    def _text(self, text: str) -> str:
        short = label(text)
        self.characters_left -= len(short)
        return short


def _description(value: Any) -> str:
    """Objects that compare by value, such as sets and devices, are told apart by it."""
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(map(repr, value)))}}}" if value else "set()"
    by_value = any("__eq__" in vars(kind) for kind in type(value).__mro__[:-1])
    by_value = by_value or is_a(value, "torch", "dtype")
    text = " ".join(repr(value).split()) if by_value else ""
    return text if text and " at 0x" not in text else f"a {type(value).__name__}"
