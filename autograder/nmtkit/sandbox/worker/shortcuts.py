"""Notice a ruled-out shortcut when it is called, under whatever alias."""

import functools
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class RuledOutError(Exception):
    pass


class ShortcutDetector(MetaPathFinder, Loader):
    """Installed before the student's definitions run, so that their imports pick them up.

    A dotted name is one function, and is wrapped. A bare name is a whole library, and a stand-in
    takes its place: that is quick, and the same whether or not the library is installed.
    """

    def __init__(self, ruled_out: dict[str, list[str]]) -> None:
        self.called = ""
        self._ruled_out = ruled_out
        self._current: list[str] = []
        names = {name for names in ruled_out.values() for name in names}
        self._libraries = {name for name in names if "." not in name}
        for name in names - self._libraries:
            self._wrap(name)
        sys.meta_path.insert(0, self)

    @contextmanager
    def ruled_out_for(self, function: str) -> Iterator[None]:
        self.called, self._current = "", self._ruled_out.get(function, [])
        try:
            yield
        finally:
            self._current = []

    def record_use(self, name: str) -> None:
        if name in self._current:
            self.called = name  # Recorded too, because the student may catch the error.
            raise RuledOutError(f"{name} is ruled out here")

    def _wrap(self, name: str) -> None:
        owner_name, _, attribute = name.rpartition(".")
        owner = pkgutil.resolve_name(owner_name)
        original: Callable[..., Any] = getattr(owner, attribute)

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            self.record_use(name)
            return original(*args, **kwargs)

        setattr(owner, attribute, wrapper)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname.partition(".")[0] not in self._libraries:
            return None
        return ModuleSpec(fullname, self, is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name, functools.partial(self.record_use, spec.name.partition(".")[0]))

    def exec_module(self, module: ModuleType) -> None:
        pass


class _StandIn(ModuleType):
    """Has every attribute and accepts every call, so that set-up code for a comparison runs."""

    def __init__(self, name: str, record_use: Callable[[], None]) -> None:
        super().__init__(name)
        self._record_use = record_use

    def __getattr__(self, name: str) -> "_StandIn":
        if name.startswith("__"):
            raise AttributeError(name)
        return _StandIn(f"{self.__name__}.{name}", self._record_use)

    def __call__(self, *args: Any, **kwargs: Any) -> "_StandIn":
        self._record_use()
        return self
