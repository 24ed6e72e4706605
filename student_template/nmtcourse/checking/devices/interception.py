"""Hand every torch call to a rule, for the length of a block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device as default_device

_ACCESS = {"__get__": "get", "__set__": "set", "__delete__": "delete"}
_FIRST_PARAMETERS = ("input", "data", "obj", "sequences")


class TorchCall(NamedTuple):
    """One use of a torch function, method or attribute."""

    name: str
    func: Any
    args: Sequence[Any]
    kwargs: dict[str, Any]

    def run(self, **changes: Any) -> Any:
        """Really make the call, with `changes` to its keywords."""
        return self.func(*self.args, **{**self.kwargs, **changes})

    @property
    def subject(self) -> Any:
        """The first argument, however it was passed."""
        if self.args:
            return self.args[0]
        return next((self.kwargs[key] for key in _FIRST_PARAMETERS if key in self.kwargs), None)


Rule = Callable[[TorchCall], Any]


@lru_cache(maxsize=4096)
def _name_of(func: Any) -> str:
    """The name that rules go by: "add" for any form of add, "get shape" for an attribute."""
    name: str = getattr(func, "__name__", "")
    if name in _ACCESS:
        return f"{_ACCESS[name]} {getattr(func.__self__, '__name__', '')}"
    return name.partition(".")[0]


class _Interceptor(TorchFunctionMode):
    def __init__(self, rule: Rule) -> None:
        super().__init__()
        self.rule = rule

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        # An outer block sees only the CPU calls that an inner one makes, and must not judge them.
        if self is not _interceptors[-1]:
            return func(*args, **(kwargs or {}))
        return self.rule(TorchCall(_name_of(func), func, args, kwargs or {}))


_interceptors: list[_Interceptor] = []


@contextmanager
def intercepting(rule: Rule) -> Iterator[None]:
    """Inside, `rule` makes every torch call. Where blocks are nested, the innermost decides."""
    default = default_device.CURRENT_DEVICE
    _interceptors.append(_Interceptor(rule))
    try:
        with _interceptors[-1]:
            yield
    finally:
        _interceptors.pop()
        # A default that was set inside may name a device that is now gone.
        if default != default_device.CURRENT_DEVICE:
            torch.set_default_device(default)
