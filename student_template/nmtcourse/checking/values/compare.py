"""Whether what came back is the answer, and if not, where it first differs.

The answer's type sets how strict this is. Where it is a tensor, only a tensor of that shape, kind
and device will do. Where it is a list or a number, so will any sequence or scalar of equal values.
"""

from itertools import repeat

from nmtcourse.checking.values.data import Array, Items, Pairs, Value, as_key, items_of
from nmtcourse.checking.values.display import kind_of, show

# Relative plus absolute. Far above float32's rounding, far below the effect of any slip.
TOLERANCE = 1e-4
_DTYPES = {"int64": "Long", "bool": "Bool", "float32": "Float", "float64": "Float"}


def difference(
    got: Value, want: Value, where: str = "result", tolerance: float = TOLERANCE
) -> str | None:
    """None if `got` is right; else a sentence about the first thing that is not."""
    if got == want:
        return None
    if isinstance(want, Array):
        return _tensor_difference(got, want, where, tolerance)
    if isinstance(want, Items):
        return _sequence_difference(got, want, where, tolerance)
    if isinstance(want, Pairs):
        return _mapping_difference(got, want, where, tolerance)
    if _same_scalar(_scalar(got), want, tolerance):
        return None
    if show(got) == show(want) and isinstance(want, float):  # They differ in the later digits.
        return f"{where} is {got!r}, not {want!r}."
    return f"{where} is {show(_scalar(got))}, not {show(want)}."


def _scalar(value: Value) -> Value:
    return value.data[0] if isinstance(value, Array) and not value.shape else value


def _same_scalar(got: Value, want: Value, tolerance: float) -> bool:
    if isinstance(want, float) and isinstance(got, int | float):
        near = abs(want) != float("inf") and abs(got - want) <= tolerance * (1 + abs(want))
        return near or got == want or (got != got and want != want)
    return got == want


def _tensor_difference(got: Value, want: Array, where: str, tolerance: float) -> str | None:
    if not isinstance(got, Array) or bool(got.device) != bool(want.device):
        return f"{where} is {kind_of(got)}, not {kind_of(want)}."
    if got.shape != want.shape:
        return f"{where} has shape {got.shape}, not {want.shape}."
    if _DTYPES.get(got.dtype, got.dtype) != _DTYPES.get(want.dtype, want.dtype):
        return f"{where} has dtype {got.dtype}, not {want.dtype}."
    if got.device != want.device:
        return f"{where} is on {got.device}, not on {want.device}."
    if got.data == want.data or all(map(_same_scalar, got.data, want.data, repeat(tolerance))):
        return None
    if not want.shape:
        return difference(got.data[0], want.data[0], where, tolerance)
    return _sequence_difference(got, Items(list(want.rows())), where, tolerance)


def _sequence_difference(got: Value, want: Items, where: str, tolerance: float) -> str | None:
    items = items_of(got)
    if items is None:
        return f"{where} is {kind_of(got)}, not {kind_of(want)}."
    fields = (got.fields if isinstance(got, Items) else ()) or want.fields
    for index, (got_item, want_item) in enumerate(zip(items, want.items, strict=False)):
        part = f"{where}.{fields[index]}" if index < len(fields) else f"{where}[{index}]"
        if found := difference(got_item, want_item, part, tolerance):
            return found
    if len(items) != len(want.items):
        return f"{where} has length {len(items)}, not {len(want.items)}."
    return None


def _mapping_difference(got: Value, want: Pairs, where: str, tolerance: float) -> str | None:
    if not isinstance(got, Pairs):
        return f"{where} is {kind_of(got)}, not a mapping."
    left = {as_key(key): (key, value) for key, value in got.pairs}
    for key, value in want.pairs:
        if as_key(key) not in left:
            return f"{where} lacks the key {show(key)}."
        if found := difference(left.pop(as_key(key))[1], value, f"{where}[{show(key)}]", tolerance):
            return found
    for key, _ in left.values():
        return f"{where} has an extra key, {show(key)}."
    return None
