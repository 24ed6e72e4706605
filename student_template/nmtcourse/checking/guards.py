"""What the grader does not allow, refused in the self-check too, so that it is no surprise.

On the grader the operating system enforces this. Here it is only Python's own audit events.
"""

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nmtcourse.checking.places import is_importing

RULE = (
    "During grading, code cannot use the network, start a process, use files outside its own "
    "folder, or pass the limits on files and threads."
)
_EVENTS = {
    "starts a process": "os.fork os.forkpty os.exec os.posix_spawn os.spawn os.system "
    "subprocess.Popen _winapi.CreateProcess",
    "uses the network": "socket.bind socket.connect socket.getaddrinfo socket.gethostbyname",
}
_ACTIONS = {event: action for action, events in _EVENTS.items() for event in events.split()}
_SYSTEM = ("/dev", "/proc", "/sys", "/etc", "/usr", os.devnull, sys.prefix, sys.base_prefix)

_usable: list[Path] = []  # The folders that may be used. Empty while nothing is guarded.


class NotAllowedError(PermissionError):
    """The grader gives a PermissionError too, so code that catches one passes in both."""

    def __str__(self) -> str:
        return f"It {self.args[0]}, which the grader does not allow."


@contextmanager
def guarded(*folders: Path) -> Iterator[None]:
    """In the block, only these folders and Python's own can be used."""
    _install()
    _usable[:] = [Path(folder).resolve() for folder in [*map(str, folders), *_SYSTEM]]
    try:
        yield
    finally:
        _usable.clear()


@functools.cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _usable or (event not in _ACTIONS and event not in ("open", "os.mkdir")):
        return
    caller = sys._getframe(1)
    module = str(caller.f_globals.get("__name__"))
    action = _ACTIONS.get(event) or _about_a_file(arguments[0], module)
    if action and not is_importing(caller):
        raise NotAllowedError(action)


def _about_a_file(name: object, module: str) -> str:
    if module.startswith("multiprocessing."):  # No event tells of a process that is spawned.
        return "starts a process"
    if not isinstance(name, str | os.PathLike) or module in ("tokenize", "linecache"):
        return ""
    path = Path(name).resolve()
    is_library = "site-packages" in path.parts or "__pycache__" in path.parts
    return "" if is_library or any(map(path.is_relative_to, _usable)) else f"uses the file {name}"
