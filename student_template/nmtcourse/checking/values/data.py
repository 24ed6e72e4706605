"""The plain data that stands for whatever a function returned."""

import math
from collections.abc import Hashable
from itertools import chain
from typing import Annotated, Any, TypeAlias

from msgspec import Meta, Struct

MAX_DEPTH = 12
MAX_ITEMS = 20_000
MAX_TEXT = 1_000

Size = Annotated[int, Meta(ge=0, le=MAX_ITEMS)]
Label = Annotated[str, Meta(max_length=MAX_TEXT)]


class Items(Struct, frozen=True, tag=0, array_like=True, omit_defaults=True):
    """Any sequence. Only feedback cares whether it was a tuple, and what its fields are called."""

    items: "list[Value]"  # Quoted whole: Python 3.10 does not resolve list["Value"].
    is_tuple: bool = False
    fields: Annotated[tuple[Label, ...], Meta(max_length=MAX_DEPTH)] = ()


class Pairs(Struct, frozen=True, tag=1, array_like=True):
    """Any mapping."""

    pairs: "list[tuple[Value, Value]]"


class Array(Struct, frozen=True, tag=2, array_like=True):
    """A tensor, or a NumPy array if `device` is empty. `data` is flat."""

    data: list[bool | int | float]
    shape: Annotated[list[Size], Meta(max_length=MAX_DEPTH)]
    dtype: Label
    device: Label = ""
    requires_grad: bool = False

    def __post_init__(self) -> None:
        if math.prod(self.shape) != len(self.data) or not fits(self.shape):
            raise ValueError("an array's shape does not fit its data")

    def rows(self) -> list["Array"]:
        """The slices along the first axis."""
        count, *rest = self.shape
        size = math.prod(rest)
        slices = (self.data[row * size : (row + 1) * size] for row in range(count))
        return [Array(data, rest, self.dtype, self.device) for data in slices]

    def tolist(self) -> Any:
        return [row.tolist() for row in self.rows()] if self.shape else self.data[0]


class Opaque(Struct, frozen=True, tag=3, array_like=True):
    """Something that is equal to no answer, such as "a generator"."""

    description: Label


Value: TypeAlias = bool | int | float | Label | Items | Pairs | Array | Opaque | None
_CONTAINERS = frozenset({Items, Pairs, Array})


def fits(shape: list[int]) -> bool:
    """Whether an array is small enough to unfold; an empty one can still have very many rows."""
    return _cells(shape) <= MAX_ITEMS


def _cells(shape: list[int]) -> int:
    return math.prod(filter(None, shape))


def unfolded_size(values: list[Value]) -> float:
    """How many things they hold; infinite if one is nested too deeply."""
    size = 0
    for _ in range(MAX_DEPTH + 2):  # A level at a time, since every reply goes through this.
        size += len(values)
        containers, values = [value for value in values if type(value) in _CONTAINERS], []
        for value in containers:
            if isinstance(value, Items):
                values += value.items
            elif isinstance(value, Pairs):
                values += chain.from_iterable(value.pairs)
            elif isinstance(value, Array):
                size += (len(value.data) or _cells(value.shape)) - 1
        if not values:
            return size
    return math.inf


def native(value: Value, text_keys: bool = True) -> Any:
    """Ordinary numbers, lists and dicts. Mappings' keys become text, or else stay as they were."""
    if isinstance(value, Items):
        items = [
            native(item, text_keys) if type(item) in _CONTAINERS else item for item in value.items
        ]
        return tuple(items) if value.is_tuple else items
    if isinstance(value, Pairs):
        keys = (str(native(key)) if text_keys else as_key(key) for key, _ in value.pairs)
        return dict(zip(keys, (native(item, text_keys) for _, item in value.pairs), strict=True))
    return value.tolist() if isinstance(value, Array) else value


def items_of(value: Value) -> list[Value] | None:
    """The items of a sequence, or the rows of an array."""
    if isinstance(value, Array) and value.shape:
        return list(value.rows())
    return value.items if isinstance(value, Items) else None


def as_key(value: Value) -> Hashable:
    """The same for any two sequences of equal values."""
    if (items := items_of(value)) is not None:
        return tuple(map(as_key, items))
    if isinstance(value, Array):
        return value.data[0]
    return repr(value) if isinstance(value, Pairs | Opaque) else value
