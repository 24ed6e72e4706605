"""Turn ordinary Python arguments into the source code of a case."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nmtcourse.checking.values import Array, to_plain
from nmtcourse.checking.values.convert import is_a
from nmtkit.sandbox.worker.wire import Case

_DTYPES = {bool: "bool", int: "int64", float: "float32"}
_WRITTEN_IN_THE_CALL = (type(None), bool, int, float, str)


class Code:
    """An argument that is made in the worker, such as a model or a function.

    Code("TinyModel(7, seed=1)", "from nmtcourse.probes import TinyModel")
    """

    def __init__(self, expression: str, *imports: str) -> None:
        self.expression = expression
        self.imports = imports


def tensor(data: Any, dtype: str = "") -> Array:
    """A tensor argument, for a test file that does without torch. `data` is nested lists."""
    shape, flat = [], [data]
    while flat and isinstance(flat[0], list | tuple):
        shape.append(len(flat[0]))
        if any(len(row) != shape[-1] for row in flat):
            raise ValueError(f"the rows of a tensor must be equally long: {data}")
        flat = [item for row in flat for item in row]
    widest = next((kind for kind in (float, int, bool) if kind in map(type, flat)), float)
    return Array(flat, shape, dtype or _DTYPES[widest], "cpu")


@dataclass(frozen=True)
class Arguments:
    """The arguments of a call, before it is known of which function."""

    positional: tuple[object, ...]
    named: Mapping[str, object]

    def case(self, callee: str, parameters: Sequence[str], taken: Iterable[str] = ()) -> Case:
        """Lists, tensors and the like become variables, named after their `parameters`."""
        names = [*parameters, *(f"argument_{n}" for n in range(len(self.positional)))]
        values = dict(zip(names, self.positional, strict=False)) | dict(self.named)
        writer, variables, written = _Writer(), dict[str, str](), []
        for name, value in values.items():
            source = writer.source(value)
            if not isinstance(value, _WRITTEN_IN_THE_CALL):
                variable = unused_name(name, {*taken, *variables, callee})
                variables[variable], source = source, variable
            written.append(f"{name}={source}" if name in self.named else source)
        given = {name: to_plain(value) for name, value in values.items()}
        imports = tuple(dict.fromkeys(writer.imports))
        return Case(f"{callee}({', '.join(written)})", variables, imports, given=given)


def arguments(*positional: object, **named: object) -> Arguments:
    """A case that calls the checked function with these ordinary values."""
    return Arguments(positional, named)


def unused_name(name: str, taken: set[str]) -> str:
    choices = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(choice for choice in choices if choice not in taken)


class _Writer:
    """Writes values as source code, and gathers the imports which that needs."""

    def __init__(self) -> None:
        self.imports: list[str] = []

    def source(self, value: Any) -> str:
        if isinstance(value, Code):
            self.imports += value.imports
            return value.expression
        if isinstance(value, Array):
            return self._array(value.tolist(), value)
        if is_a(value, "torch", "Tensor") or is_a(value, "numpy", "ndarray"):
            return self._array(value.tolist(), _readable(value))
        if is_a(value, "numpy", "generic"):
            return self.source(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if isinstance(value, (*_WRITTEN_IN_THE_CALL, bytes, range)):
            return repr(value)
        return self._container(value)

    def _container(self, value: Any) -> str:
        if isinstance(value, Mapping):
            pairs = ", ".join(f"{self.source(k)}: {self.source(v)}" for k, v in value.items())
            return self._made(value, f"{{{pairs}}}") if type(value) is Counter else f"{{{pairs}}}"
        if not isinstance(value, list | tuple | set | frozenset):
            raise TypeError(
                f"A {type(value).__name__} cannot be sent to the student's function. "
                "Give the code that makes it: Code('expression', 'import line')."
            )
        items = [self.source(item) for item in value]
        if isinstance(value, set | frozenset):
            return f"{type(value).__name__}([{', '.join(sorted(items))}])"
        if isinstance(value, list):
            return f"[{', '.join(items)}]"
        if hasattr(value, "_fields"):
            return self._made(value, ", ".join(items))
        return f"({', '.join(items)}{',' * (len(items) == 1)})"

    def _made(self, value: object, inside: str) -> str:
        kind = type(value)
        self.imports.append(f"from {kind.__module__} import {kind.__name__}")
        return f"{kind.__name__}({inside})"

    def _array(self, data: Any, array: Array) -> str:
        reshaped = "" if array.data else f".reshape({list(array.shape)})"
        if not array.device:
            self.imports.append("import numpy as np")
            return f"np.array({self.source(data)}, dtype={array.dtype!r}){reshaped}"
        options = [self.source(data)]
        if not array.data or array.dtype != _DTYPES[type(array.data[0])]:
            options.append(f"dtype=torch.{array.dtype}")
        if array.requires_grad:
            options.append("requires_grad=True")
        return f"torch.tensor({', '.join(options)}){reshaped}"


def _readable(value: object) -> Array:
    array = to_plain(value)
    if not isinstance(array, Array):
        raise TypeError("That array is too large, or not of real numbers. Make it with Code(...).")
    return array
