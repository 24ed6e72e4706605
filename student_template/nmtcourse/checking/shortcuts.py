"""Notice a ruled-out shortcut when it is called, under whatever alias.

A dotted name is a function or a module, and a bare name is a whole library.
"""

import functools
import pkgutil
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from nmtcourse.checking.places import is_importing


class RuledOutError(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is ruled out here")
        self.name = name


class ShortcutDetector(MetaPathFinder, Loader):
    """Watches every call, which is slow, unless it could prepare before the student's imports.

    A prepared function is wrapped. A stand-in takes the place of a prepared library: that is quick,
    and the same whether or not the library is installed.
    """

    def __init__(self, prepared: Collection[str] = ()) -> None:
        self.called = ""
        self._prepared = prepared
        self._ruled_out: Collection[str] = ()
        for name in sorted(name for name in prepared if "." in name):
            self._wrap(name)
        if prepared:
            sys.meta_path.insert(0, self)

    @contextmanager
    def ruling_out(self, names: Collection[str]) -> Iterator[None]:
        """In the block, a call of any of these raises RuledOutError, and is noted in `called`."""
        self.called, self._ruled_out, profiler = "", names, sys.getprofile()
        if unprepared := [name for name in names if name not in self._prepared]:
            sys.setprofile(functools.partial(self._see, {n: _code_of(n) for n in unprepared}))
        try:
            yield
        finally:
            self._ruled_out = ()
            if unprepared:
                sys.setprofile(profiler)

    def _note(self, name: str) -> None:
        if name in self._ruled_out:
            self.called = name  # Noted too, because the student may catch the error.
            raise RuledOutError(name)

    def _see(self, codes: dict[str, object], frame: FrameType, event: str, builtin: Any) -> None:
        if event not in ("call", "c_call"):
            return
        module = f"{frame.f_globals.get('__name__')}."
        for name, code in codes.items():
            is_called = code is (builtin or frame.f_code) or module.startswith(f"{name}.")
            if is_called and not is_importing(frame):
                self._note(name)

    def _wrap(self, name: str) -> None:
        owner_name, _, attribute = name.rpartition(".")
        owner = _resolved(owner_name)
        original: Callable[..., Any] = getattr(owner, attribute)

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            self._note(name)
            return original(*args, **kwargs)

        setattr(owner, attribute, wrapper)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname.partition(".")[0] not in self._prepared:
            return None
        return ModuleSpec(fullname, self, is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name, functools.partial(self._note, spec.name.partition(".")[0]))

    def exec_module(self, module: ModuleType) -> None:
        pass


def _resolved(name: str) -> Any:
    """Attributes are tried first, because an import that fails has searched the disk."""
    with suppress(AttributeError):
        return pkgutil.resolve_name(name.replace(".", ":", 1))
    return pkgutil.resolve_name(name)


def _code_of(name: str) -> object:
    """What a profiler is shown when the function of that name is called."""
    with suppress(ImportError, AttributeError):
        if "." in name and name.partition(".")[0] in sys.modules:
            function = pkgutil.resolve_name(name)
            return getattr(function, "__code__", function)
    return None


class _StandIn(ModuleType):
    """Has every attribute and accepts every call, so that set-up code for a comparison runs."""

    def __init__(self, name: str, note_call: Callable[[], None]) -> None:
        super().__init__(name)
        self._note_call = note_call

    def __getattr__(self, name: str) -> "_StandIn":
        if name.startswith("__"):
            raise AttributeError(name)
        return _StandIn(f"{self.__name__}.{name}", self._note_call)

    def __call__(self, *args: Any, **kwargs: Any) -> "_StandIn":
        self._note_call()
        return self
