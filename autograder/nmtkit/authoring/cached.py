"""What an earlier build worked out, so that the next one repeats only what has changed."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from nmtkit.course.fingerprints import digest
from nmtkit.files import cache_dir, write_atomically

Value = TypeVar("Value")


class Cached(Generic[Value]):
    """A value under a hash of its `inputs`. It only saves time, so a failing cache is no error."""

    def __init__(self, kind: type[Value], *inputs: object) -> None:
        self._kind = kind
        self._path = cache_dir() / "builds" / digest(_own_code(), kind.__name__, inputs)

    def read(self) -> Value | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(self._path.read_bytes(), type=self._kind)
        return None

    def keep(self, value: Value) -> Value:
        with suppress(OSError):
            write_atomically(self._path, msgspec.msgpack.encode(value))
        return value


@cache
def _own_code() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest(sources, sys.version)
