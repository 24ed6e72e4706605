"""Write a public check's call as a line that runs in the student's notebook."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from nmtcourse.checking import values
from nmtcourse.checking.values.convert import is_a

_LONGEST = 400  # Characters of one argument.
_USUAL_DTYPES = ("torch.int64", "torch.bool", "torch.float32")

_settings: list[str] = []
_kept: list[SimpleNamespace] | None = None


def start_keeping() -> list[SimpleNamespace]:
    """The list that is `grader.kept`, for the arguments that cannot be typed, such as models."""
    global _kept
    _kept = _kept or []
    return _kept


@contextmanager
def setting(call: str) -> Iterator[None]:
    """A call that is made in the block is written inside `with grader.CALL:`."""
    _settings.append(f"grader.{call}")
    try:
        yield
    finally:
        _settings.pop()


def call_text(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
    """The call, and then a line for each list or tensor in it that has only a name."""
    writer = _Writer()
    callee = writer.argument(function)
    shown = [*map(writer.argument, args), *(f"{k}={writer.argument(v)}" for k, v in kwargs.items())]
    text = f"{callee}({', '.join(shown)})"
    if _kept is not None and writer.named:
        _kept.append(SimpleNamespace(**writer.named))
    if _kept is not None and _settings:
        text = f"with {', '.join(_settings)}: print({text})"
    return "\n".join([text, *writer.explained])


class _Writer:
    def __init__(self) -> None:
        self.named: dict[str, object] = {}
        self.explained: list[str] = []

    def argument(self, value: Any) -> str:
        if hasattr(value, "__func__") and not isinstance(value, type):  # A method.
            return f"{self.argument(value.__self__)}.{value.__name__}"
        name = getattr(value, "__name__", "")
        if name and (_kept is None or vars(sys.modules["__main__"]).get(name) is value):
            return str(name)
        try:
            if len(text := _typed(value)) <= _LONGEST:
                return text
        except TypeError:
            pass
        return self._name(value)

    def _name(self, value: Any) -> str:
        name = _kind_of(value)
        name += str(len(self.named) + 1) * (name in self.named)
        self.named[name] = value
        if not isinstance(plain := values.to_plain(value), values.Opaque):
            self.explained.append(f"With:     {name} = {values.show(plain)}")
        return name if _kept is None else f"grader.kept[{len(_kept)}].{name}"


def _kind_of(value: object) -> str:
    if is_a(value, "torch.optim", "Optimizer"):
        return "optimizer"
    if is_a(value, "torch.nn", "Module"):
        return "model" if hasattr(value, "step") else type(value).__name__.lower()
    return "function" if callable(value) else type(value).__name__.lower().replace("list", "items")


def _typed(value: Any) -> str:
    """Source code for an equal value. Raises TypeError if there is none."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or kind in (bool, int, float, str):
        return repr(value)
    if kind is list:
        return f"[{', '.join(map(_typed, value))}]"
    if kind is tuple:
        return f"({', '.join(map(_typed, value))}{',' * (len(value) == 1)})"
    if kind is dict:
        return "{" + ", ".join(f"{_typed(k)}: {_typed(v)}" for k, v in value.items()) + "}"
    if is_a(value, "torch", "device"):
        return f"torch.device({str(value)!r})"
    if is_a(value, "torch", "Tensor") and value.numel() and value.is_contiguous():
        return _typed_tensor(value)
    raise TypeError


def _typed_tensor(tensor: Any) -> str:
    details = [_typed(_shortest(tensor.detach().cpu().numpy()))]
    details += [f"dtype={tensor.dtype}"] * (str(tensor.dtype) not in _USUAL_DTYPES)
    details += [f"device={str(tensor.device)!r}"] * (tensor.device.type != "cpu")
    details += ["requires_grad=True"] * tensor.requires_grad
    return f"torch.tensor({', '.join(details)})"


def _shortest(array: Any) -> Any:
    """As lists, with no more digits than tell each number from its neighbours in its own dtype."""
    return array.astype(str).astype(float).tolist() if array.dtype.kind == "f" else array.tolist()
