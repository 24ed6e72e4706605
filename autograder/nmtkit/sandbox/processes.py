"""Starting another part of the kit in a Python of its own."""

import os
import sys
from contextlib import suppress


def python_command(module: str, *arguments: object) -> list[str]:
    """A command that runs `module.main()` with this process's import path.

    `python -m` would put the working folder on the path, and that may hold students' files.
    What is imported stays for good, so the garbage collector is kept from looking through it.
    """
    path = [folder for folder in sys.path if folder]
    imports = f"gc.disable(); from {module} import main; gc.freeze(); gc.enable()"
    program = f"import gc, sys; sys.path[:] = {path!r}; {imports}; main()"
    return [sys.executable, "-c", program, *map(str, arguments)]


def use_batch_scheduling() -> None:
    """Stop a judge and its worker from pushing each other off their core with every message."""
    if sys.platform == "linux":
        with suppress(OSError):  # Some sandboxes refuse, which costs only speed.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
