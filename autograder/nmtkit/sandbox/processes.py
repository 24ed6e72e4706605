"""Starting another part of the kit in a Python of its own."""

import os
import sys
from contextlib import suppress


def python_command(module: str, *arguments: object) -> list[str]:
    """A command that runs `module.main()` with this process's import path.

    `python -m` would put the working folder on the path, and that may hold students' files.
    """
    path = [folder for folder in sys.path if folder]
    program = f"import sys; sys.path[:] = {path!r}; from {module} import main; main()"
    return [sys.executable, "-c", program, *map(str, arguments)]


def use_batch_scheduling() -> None:
    """Stop a judge and its worker from pushing each other off their core with every message."""
    if sys.platform == "linux":
        with suppress(OSError):  # Some sandboxes refuse, which costs only speed.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
