"""Cuts a worker's ties to the process that it was forked from."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG = 1


def checked(result: int) -> None:
    """Raise the error that a call of `libc` reported, if any."""
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def prctl(option: int, value: int) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def die_with_parent(parent: int) -> None:
    """On Linux, be killed as soon as the thread of `parent` that started this process ends."""
    if sys.platform == "linux":
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def succeeds_in_a_child(action: Callable[[], object]) -> bool:
    """Try something that could not be undone in this process."""
    if (child := os.fork()) == 0:
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def blank_descriptors(descriptors: set[int]) -> None:
    """Point them at /dev/null: if closed, their old owners might later close a new file."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors - {null}:
        os.dup2(null, descriptor)


def open_descriptors() -> set[int]:
    listing = Path("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")
    return {int(entry.name) for entry in listing.iterdir()}
