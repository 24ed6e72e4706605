"""Settings for a student's kernel: torch's threads and compilers, and how errors are shown."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

from nmtcourse.checking import frontends
from nmtcourse.checking.places import blank_function
from nmtcourse.errors import InputError
from nmtcourse.stopped_cells import StoppedCells

MOST_THREADS = 4  # The course's models are too small to gain from more.
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def limit_threads() -> None:
    """Use only idle cores. Threads that wait for a busy core can be slower than one alone."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # In case the machine gets busy later.
    if "OMP_NUM_THREADS" not in os.environ:
        threads = max(1, min(int(_idle_cores()), MOST_THREADS))
        os.environ["OMP_NUM_THREADS"] = str(threads)
        if torch := sys.modules.get("torch"):  # It reads that variable only when it is imported.
            torch.set_num_threads(threads)


def _idle_cores() -> float:
    cores = os.cpu_count() or 1
    idle = cores - os.getloadavg()[0] if hasattr(os, "getloadavg") else cores / 2
    allowed: float = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores
    with suppress(OSError, ValueError):  # A container may have a quota, or else "max".
        quota, period = _CPU_QUOTA.read_text().split()
        allowed = min(allowed, int(quota) / int(period))
    return min(idle, allowed)


def turn_off_compilers() -> None:
    """Compiled functions run as plain Python, as on the grader: the simulated GPU needs that."""
    os.environ.setdefault("PYTORCH_JIT", "0")
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")


def shorten_errors() -> None:
    """An unwritten function, or an error of the course's own, gives advice and no traceback."""
    if shell := frontends.shell():
        shell.stopped_cells = getattr(shell, "stopped_cells", None) or StoppedCells(shell)
        shell.set_custom_exc((NotImplementedError, InputError, NameError), _show_error)


def _show_error(
    shell: Any,
    kind: type[BaseException],
    error: BaseException,
    trace: TracebackType,
    tb_offset: int | None = None,
) -> None:
    if advice := _advice(error) or shell.stopped_cells.advice(error):
        frontends.scroll_to_this_cell()
        vars(error)["_render_traceback_"] = lambda: advice  # IPython's hook for this.
    shell.showtraceback((kind, error, trace), tb_offset=tb_offset)


def _advice(error: BaseException) -> list[str]:
    if name := blank_function(error):
        return [
            f"This cell needs {name}, which is not written yet. That is normal at the start.",
            f"1. Go up to the cell that defines {name}.",
            "2. Replace its `raise NotImplementedError` with your code, and run that cell.",
            "3. Run the grader.check cell below it. When that passes, run this cell again.",
        ]
    return str(error).splitlines() if isinstance(error, InputError) else []
