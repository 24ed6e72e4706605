"""Keep what a student's code prints off the screen, and remember how it starts."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

_MAX_BYTES = 4000  # An endless loop may print.


class Printout(io.BytesIO):
    """Keeps the start of what is printed, and drops the rest."""

    def __init__(self, descriptor: int = 1) -> None:
        super().__init__()
        self._descriptor = descriptor
        self.name = "<stdout>" if descriptor == 1 else "<stderr>"

    @contextmanager
    def capturing(self) -> Iterator[None]:
        """Take the block's standard output. Standard error, which has progress bars, is dropped."""
        with (
            redirect_stdout(self._as_stream()),
            redirect_stderr(Printout(2)._as_stream()),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            yield

    def text(self) -> str:
        return self.getvalue().decode(errors="replace")

    def write(self, data: Any, /) -> int:
        super().write(data[: max(0, _MAX_BYTES - self.tell())])
        return len(data)

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Every stream on top of this one closes it when that stream is dropped."""

    def _as_stream(self) -> io.TextIOWrapper:
        """Of the same class as a real `sys.stdout`, so it has `buffer`, `reconfigure` and so on."""
        stream = io.TextIOWrapper(self, "utf-8", "backslashreplace", write_through=True)
        stream.mode = "w"  # type: ignore[misc]
        return stream
