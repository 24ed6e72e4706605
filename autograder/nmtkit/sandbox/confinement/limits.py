"""Limits on what a worker uses up: memory, CPU time, threads, descriptors and disk."""

import math
import os
import resource
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from nmtkit.sandbox.confinement.policy import Policy

MB = 1 << 20
FILE_BYTES = 32 * MB
SCRATCH_BYTES = 128 * MB
SCRATCH_ENTRIES = 2000
THREADS = 128
DESCRIPTORS = 256

_NEARLY_FULL_BYTES = MB // 4
_THREAD_STACK_BYTES = 2 * MB  # At the usual 8 MB, one thread pool would fill the memory limit.


def give_way_to_the_machine() -> None:
    """The limits that need files which a confined process cannot open."""
    if sys.platform == "linux":
        # This counts all of a user's threads, so it is only a backstop for `exceeded`.
        _lower(resource.RLIMIT_NPROC, _threads_on_the_machine() + 8 * THREADS)
        with suppress(OSError):  # If the machine runs out of memory, the worker goes first.
            Path("/proc/self/oom_score_adj").write_text("1000")


def impose(policy: Policy) -> None:
    """Lower this process's hard limits, which nothing without privileges can raise again."""
    threading.stack_size(_THREAD_STACK_BYTES)
    seconds = math.ceil(time.process_time() + policy.cpu_seconds)
    _lower(resource.RLIMIT_CPU, seconds + 1, soft=seconds)  # SIGXCPU, then SIGKILL.
    _lower(resource.RLIMIT_FSIZE, FILE_BYTES)
    _lower(resource.RLIMIT_NOFILE, DESCRIPTORS)
    _lower(resource.RLIMIT_CORE, 0)
    if sys.platform == "linux":
        _limit_memory(policy)


def exceeded(worker: psutil.Process, scratch: Path) -> str:
    """Which limit a worker is past, of those that the kernel cannot keep for one process alone."""
    if worker.num_threads() > THREADS:
        return f"it started more than {THREADS} threads"
    # A file that is deleted but still open takes up room, and is in no listing.
    if _overfull(scratch) or _bytes_written(worker) > SCRATCH_BYTES:
        return f"it wrote more than {SCRATCH_BYTES // MB} MB or {SCRATCH_ENTRIES} files"
    return ""


def lacks_io_counters() -> bool:
    """Some Linux kernels, such as WSL's, do not count what a process writes."""
    return sys.platform == "linux" and not hasattr(psutil.Process, "io_counters")


def is_disk_full(folder: str) -> bool:
    try:
        # The trial finds a quota, or a lack of inodes. The figure leaves out root's reserve.
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"?")
        return shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES
    except OSError:
        return True


def disk_full_message(folder: str) -> str:
    return f"The temporary folder {folder} is full. Free some space there."


def _bytes_written(worker: psutil.Process) -> int:
    try:
        return worker.io_counters().write_bytes
    except (AttributeError, OSError, ValueError, RuntimeError, psutil.Error):  # Not counted here.
        return 0


def _lower(limit: int, hard: int, soft: int | None = None) -> None:
    ceiling = resource.getrlimit(limit)[1]
    if ceiling != resource.RLIM_INFINITY:
        hard = min(hard, ceiling)
    resource.setrlimit(limit, (min(soft or hard, hard), hard))


def _limit_memory(policy: Policy) -> None:
    size = psutil.Process().memory_info()
    if policy.accelerator:
        # CUDA reserves address space by the gigabyte, and loads its libraries as they are needed.
        _lower(resource.RLIMIT_DATA, size.data + (policy.memory_mb + 4096) * MB)
    else:
        _lower(resource.RLIMIT_AS, size.vms + policy.memory_mb * MB)


def _threads_on_the_machine() -> int:
    running_and_all = Path("/proc/loadavg").read_text().split()[3]
    return int(running_and_all.partition("/")[2])


def _overfull(scratch: Path) -> bool:
    entries = size = 0
    folders = [str(scratch)]
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                for entry in listing:
                    entries += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if entries > SCRATCH_ENTRIES or size > SCRATCH_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):  # The worker is tidying up.
            continue
        except OSError:  # It has made a folder that cannot be measured.
            return True
    return False
