"""Timing a command, and the CPU time and the memory of all its processes together."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from nmtkit.sandbox.confinement.process import prctl

_PR_SET_CHILD_SUBREAPER = 36


class VoidRunError(Exception):
    """The command failed or gave wrong results, so its time means nothing."""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # 0 if it was not sampled.


class Time(NamedTuple):
    seconds: float
    cpu_seconds: float  # Unlike the clock, it hardly depends on what else the machine is doing.

    def times(self, factor: float) -> "Time":
        return Time(self.seconds * factor, self.cpu_seconds * factor)


def timed(run_commands: Callable[[], object]) -> Time:
    """A process counts even if it outlives its parent: it is then ours to wait for."""
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    before = os.times()
    run_commands()
    seconds = os.times().elapsed - before.elapsed
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return Time(seconds, sum(os.times()[2:4]) - sum(before[2:4]))


def measure(
    command: Sequence[str | Path],
    sample_every: float | None = None,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> Cost:
    """Sampling memory takes CPU time from the command, so it is done only on request."""
    peak = 0
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=environment, cwd=folder
        )
        while process.returncode is None:
            try:
                process.wait(sample_every)
            except subprocess.TimeoutExpired:
                peak = max(peak, proportional_size(psutil.Process(process.pid)))
        seconds = time.perf_counter() - started
        if process.returncode:
            output.seek(0)
            raise VoidRunError(f"{' '.join(map(str, command))} failed:\n{output.read()}")
    return Cost(seconds, peak / 1e6)


def proportional_size(root: psutil.Process) -> int:
    """PSS in bytes: a page that forks share is counted once among them."""
    total = 0
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            try:
                total += process.memory_full_info().pss
            except psutil.AccessDenied:  # A confined worker, seen by an ordinary user.
                total += process.memory_info().rss  # Never less than its PSS.
    return total
