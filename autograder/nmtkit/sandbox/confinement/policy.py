"""What a worker is kept from, and the names of the layers that keep it."""

from collections.abc import Collection

from msgspec import Struct

USER = "user"
FILE_MODES = "file modes"
LANDLOCK = "landlock"
SECCOMP = "seccomp"
NO_IO_COUNTERS = "no I/O counters"  # Listed with the layers, when a part of the limits is missing.


class Policy(Struct, frozen=True):
    secrets: list[str]  # Files and folders that must be unreadable.
    memory_mb: int  # Growth over the size at which the worker enters its sandbox.
    cpu_seconds: float
    accelerator: bool = False  # The worker may use a real GPU.
    course_files: str = ""  # A folder with the course's own library and data, which it may read.


def shortfall(layers: Collection[str]) -> str:
    """Tell an instructor what these layers leave open; empty if student code was confined."""
    gaps = []
    if LANDLOCK not in layers and FILE_MODES not in layers:
        gaps.append("read the solutions and your other files (no Landlock)")
    if SECCOMP not in layers:
        gaps.append("use the network and start processes (no seccomp)")
    if NO_IO_COUNTERS in layers:
        gaps.append("fill the disk with deleted files (no I/O counters)")
    if not gaps:
        return ""
    extent = "only partly" if set(layers) - {NO_IO_COUNTERS} else "not"
    return f"Student code was {extent} confined on this machine: it could {', and '.join(gaps)}."
