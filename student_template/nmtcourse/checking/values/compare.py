"""Whether what came back is the answer, and if not, where it first differs.

The answer's type sets how strict this is. Where it is a tensor, only a tensor of that shape, kind
and device will do. Where it is a list or a number, so will any sequence or scalar of equal values.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import repeat

from nmtcourse.checking.values.data import Array, Items, Pairs, Value, as_key, items_of
from nmtcourse.checking.values.display import kind_of, show

# Relative plus absolute. Far above float32's rounding, far below the effect of any slip.
TOLERANCE = 1e-4
_NUMBERS = (int, float)
_DTYPES = {"int64": "Long", "bool": "Bool", "float32": "Float", "float64": "Float"}


# Given a value's name, it says what is wrong there. Most differences are never put into words.
_Sentence = Callable[[str], str]


def difference(
    got: Value, want: Value, where: str = "result", tolerance: float = TOLERANCE
) -> str | None:
    """None if `got` is right; else a sentence about the first thing that is not."""
    sentence = _difference(got, want, tolerance)
    return sentence(where) if sentence else None


def differs(got: Value, want: Value, tolerance: float = TOLERANCE) -> bool:
    """Whether there is a `difference`."""
    return _difference(got, want, tolerance) is not None


def _difference(got: Value, want: Value, tolerance: float) -> _Sentence | None:
    if got == want:
        return None
    if isinstance(want, Items):
        return _sequence_difference(got, want, tolerance)
    if isinstance(want, Array):
        return _tensor_difference(got, want, tolerance)
    if isinstance(want, Pairs):
        return _mapping_difference(got, want, tolerance)
    if _same_scalar(_scalar(got), want, tolerance):
        return None
    return partial(_other_scalar, got, want)


def _other_scalar(got: Value, want: Value, where: str) -> str:
    if show(got) == show(want) and isinstance(want, float):  # They differ in the later digits.
        return f"{where} is {got!r}, not {want!r}."
    return f"{where} is {show(_scalar(got))}, not {show(want)}."


def _other_kind(got: Value, want: Value, where: str) -> str:
    return f"{where} is {kind_of(got)}, not {kind_of(want)}."


def _scalar(value: Value) -> Value:
    return value.data[0] if isinstance(value, Array) and not value.shape else value


def _same_scalar(got: Value, want: Value, tolerance: float) -> bool:
    if isinstance(want, float) and isinstance(got, _NUMBERS):
        near = abs(want) != math.inf and abs(got - want) <= tolerance * (1 + abs(want))
        return near or got == want or (got != got and want != want)
    return got == want


def _tensor_difference(got: Value, want: Array, tolerance: float) -> _Sentence | None:
    if not isinstance(got, Array) or bool(got.device) != bool(want.device):
        return partial(_other_kind, got, want)
    if got.shape != want.shape:
        return lambda where: f"{where} has shape {got.shape}, not {want.shape}."
    if _DTYPES.get(got.dtype, got.dtype) != _DTYPES.get(want.dtype, want.dtype):
        return lambda where: f"{where} has dtype {got.dtype}, not {want.dtype}."
    if got.device != want.device:
        return lambda where: f"{where} is on {got.device}, not on {want.device}."
    if got.data == want.data or all(map(_same_scalar, got.data, want.data, repeat(tolerance))):
        return None
    if not want.shape:
        return partial(_other_scalar, got.data[0], want.data[0])
    return lambda where: difference(got, Items(list(want.rows())), where, tolerance) or ""


def _sequence_difference(got: Value, want: Items, tolerance: float) -> _Sentence | None:
    items = items_of(got)
    if items is None:
        return partial(_other_kind, got, want)
    for index, (got_item, want_item) in enumerate(zip(items, want.items, strict=False)):
        if got_item != want_item and (found := _difference(got_item, want_item, tolerance)):
            fields = (got.fields if isinstance(got, Items) else ()) or want.fields
            part = f".{fields[index]}" if index < len(fields) else f"[{index}]"
            return partial(_inside, part, found)
    if len(items) != len(want.items):
        return lambda where: f"{where} has length {len(items)}, not {len(want.items)}."
    return None


def _mapping_difference(got: Value, want: Pairs, tolerance: float) -> _Sentence | None:
    if not isinstance(got, Pairs):
        return lambda where: f"{where} is {kind_of(got)}, not a mapping."
    left = {as_key(key): (key, value) for key, value in got.pairs}
    for key, value in want.pairs:
        if (pair := left.pop(as_key(key), None)) is None:
            return partial(_about_a_key, "lacks the key", key)
        if found := _difference(pair[1], value, tolerance):
            return partial(_inside, f"[{show(key)}]", found)
    for key, _ in left.values():
        return partial(_about_a_key, "has an extra key,", key)
    return None


def _inside(part: str, sentence: _Sentence, where: str) -> str:
    return sentence(where + part)


def _about_a_key(words: str, key: Value, where: str) -> str:
    return f"{where} {words} {show(key)}."
