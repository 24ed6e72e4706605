"""Time limits, kept from outside the worker, that a busy or paused machine cannot use up."""

import os
import select
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from nmtkit.sandbox.errors import MachineError

_POLL_SECONDS = 0.05
# If we were paused ourselves, as by Ctrl-Z, the worker may have finished many calls meanwhile.
_MOST_PER_POLL = 0.5
# We give up on a worker that has waited for a core or the disk for this many times its limit.
_WAITING_FACTOR = 60
_PROC = Path("/proc")


class TooSlowError(Exception):
    """Student code has used up its time."""


class OutOfTimeError(Exception):
    """The platform's deadline for the whole run has come."""


def check_deadline(deadline: float | None) -> None:
    if deadline is not None and time.time() > deadline:
        raise OutOfTimeError


class CallTimer:
    """Counts the time that a worker spends computing or sleeping, but not waiting for a core."""

    def __init__(
        self, pid: int, connection: socket.socket, seconds: float, deadline: float | None
    ) -> None:
        self.used = 0.0
        self._pid = pid
        self._connection = connection
        self._seconds = seconds
        self._deadline = deadline
        self._started = self._last_poll = time.monotonic()
        self._polls = 0
        self._cpu: float | None = None

    @property
    def delayed(self) -> float:
        """The seconds for which the machine kept the worker from running."""
        return time.monotonic() - self._started - self.used

    def wait(self) -> None:
        """Return once there is something to read."""
        while True:
            ready = select.select([self._connection], [], [], _POLL_SECONDS)[0]
            # A worker that keeps talking is timed too.
            if time.monotonic() - self._last_poll >= _POLL_SECONDS:
                self._poll()
            if ready:
                return

    def _poll(self) -> None:
        check_deadline(self._deadline)
        self._last_poll = time.monotonic()
        self._polls += 1
        self.used += self._used_since_last_poll()
        if self.used > self._seconds:
            raise TooSlowError
        if self._polls * _POLL_SECONDS > _WAITING_FACTOR * self._seconds:
            raise MachineError("The machine was too busy to run the code.")

    def _used_since_last_poll(self) -> float:
        try:
            cpu = sum(psutil.Process(self._pid).cpu_times()[:2])
        except psutil.NoSuchProcess:
            return 0.0  # The read that follows will find that out.
        computed, self._cpu = (0.0 if self._cpu is None else cpu - self._cpu), cpu
        if computed >= _POLL_SECONDS:
            return min(computed, _MOST_PER_POLL)
        states = _thread_states(self._pid)
        if "T" in states:  # Stopped by a signal.
            os.kill(self._pid, signal.SIGCONT)
        wants_to_run = not states.isdisjoint("RDU")  # For a core or, on Linux and macOS, the disk.
        return computed if wants_to_run else _POLL_SECONDS


def _thread_states(pid: int) -> set[str]:
    """The letters of `ps`. psutil knows only the main thread's, and on macOS not even that."""
    if not _PROC.is_dir():  # macOS gives the state of the most active thread.
        listing = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True)
        return set(listing.stdout.decode().strip()[:1])
    states = set()
    with suppress(OSError):
        for thread in (_PROC / str(pid) / "task").iterdir():
            with suppress(OSError, IndexError):  # The thread has ended.
                states.add((thread / "stat").read_bytes().rpartition(b")")[2].split()[0].decode())
    return states
