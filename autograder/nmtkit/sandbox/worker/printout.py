"""Standard output and standard error for the length of one call."""

import io
from typing import Any

from nmtcourse.checking.values.data import MAX_TEXT

_MAX_BYTES = 4 * MAX_TEXT  # UTF-8 takes up to four for a character.


class Printout(io.BytesIO):
    """Keeps the start of what is printed, and drops the rest."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self.name = "<stdout>" if descriptor == 1 else "<stderr>"

    def as_stream(self) -> io.TextIOWrapper:
        """Of the same class as a real `sys.stdout`, so it has `buffer`, `reconfigure` and so on."""
        stream = io.TextIOWrapper(self, "utf-8", "backslashreplace", write_through=True)
        stream.mode = "w"  # type: ignore[misc]
        return stream

    def text(self) -> str:
        return self.getvalue().decode(errors="replace")

    def write(self, data: Any, /) -> int:
        super().write(data[: max(0, _MAX_BYTES - self.tell())])
        return len(data)

    def fileno(self) -> int:
        """In a worker it leads to /dev/null."""
        return self._descriptor

    def close(self) -> None:
        """Every stream on top of this one closes it when that stream is dropped."""
