"""Python's built-in names as a student's code sees them, with no addresses and no real clock.

Those differ from run to run, and the same file must always get the same score. Libraries keep the
real ones. Nothing here imports torch; `conditions` has the part that needs it.
"""

import builtins
import datetime
import itertools
import sys
import time
import timeit
from types import ModuleType
from typing import Any

_START = 1_700_000_000  # Seconds since 1970.
_NANOSECONDS_A_LOOK = 10_000
_SCATTER = 0x9E3779B97F5  # Odd, so that no two objects get one number.


class _Identities:
    """Numbers objects in the order asked, but scattered: a later one is not always higher."""

    def __init__(self) -> None:
        self._count = itertools.count(1)
        self._known: dict[int, tuple[int, object]] = {}  # Kept alive, so no address is reused.

    def id(self, thing: object, /) -> int:
        if id(thing) not in self._known:
            self._known[id(thing)] = (next(self._count) * _SCATTER % 2**44 * 16, thing)
        return self._known[id(thing)][0]

    def hash(self, thing: object, /) -> int:
        real = hash(thing)
        return self.id(thing) // 16 if real == object.__hash__(thing) else real

    def forget_unused(self) -> None:
        self._known = {
            address: entry
            for address, entry in self._known.items()
            if sys.getrefcount(entry[1]) > 2  # The entry's own, and this call's.
        }


IDENTITIES = _Identities()


class _Object:
    """The base of each class of a student's that names none."""

    __slots__ = ()

    def __hash__(self) -> int:
        real = super().__hash__()
        return IDENTITIES.id(self) // 16 if real == object.__hash__(self) else real

    def __repr__(self) -> str:
        return super().__repr__().replace(hex(id(self)), hex(IDENTITIES.id(self)))


def _build_class(body: Any, name: str, /, *bases: type, **keywords: Any) -> Any:
    has_none = bases in ((), (object,)) and "metaclass" not in keywords
    return builtins.__build_class__(body, name, *((_Object,) if has_none else bases), **keywords)


class _Clock:
    """Moves a little at each look, and by the length of each sleep."""

    def __init__(self) -> None:
        self._now = _START * 10**9

    def nanoseconds(self, *which: int) -> int:
        self._now += _NANOSECONDS_A_LOOK
        return self._now

    def seconds(self, *which: int) -> float:
        return self.nanoseconds() / 10**9

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
        self._now += int(seconds * 10**9)


_CLOCK = _Clock()
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")


class _Datetime(datetime.datetime):
    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> "_Datetime":
        return cls.fromtimestamp(_CLOCK.seconds(), tz)

    today = utcnow = now


def _copy_of(module: ModuleType, **changes: object) -> ModuleType:
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), **changes)
    return copy


_COPIES = {
    datetime: _copy_of(datetime, datetime=_Datetime),
    timeit: _copy_of(timeit, default_timer=_CLOCK.seconds),
    time: _copy_of(
        time,
        sleep=_CLOCK.sleep,
        **dict.fromkeys(_CLOCKS, _CLOCK.seconds),
        **{f"{name}_ns": _CLOCK.nanoseconds for name in _CLOCKS},
    ),
}


IMPORTED: set[str] = set()  # The top-level packages that the student's own code has asked for.


def _import(*arguments: Any, **keywords: Any) -> ModuleType:
    module = __import__(*arguments, **keywords)
    IMPORTED.add(module.__name__.partition(".")[0])
    return next((copy for real, copy in _COPIES.items() if real is module), module)


def repeatable_builtins() -> dict[str, Any]:
    own = {"id": IDENTITIES.id, "hash": IDENTITIES.hash}
    return vars(builtins) | own | {"__build_class__": _build_class, "__import__": _import}
