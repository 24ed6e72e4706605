"""File modes: the one way of hiding files that every Gradescope container has.

They are set on every run, because Gradescope makes `submission/` and `results/` anew.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from nmtkit.gradescope.layout import Container
from nmtkit.sandbox.confinement.user import GROUP_ID

# Beside /autograder. Through these, code that has seen the scoring cases could leave them for the
# code whose prints the student is shown.
_WRITABLE_BY_ALL = ("tmp", "var/tmp", "var/crash", "run/lock", "dev/shm", "dev/mqueue")


def close_to_workers(layout: Container) -> None:
    secrets = layout.secrets()
    for path in secrets:
        path.chmod(0o700 if path.is_dir() else 0o600)
    for path in {layout.source, layout.kit, *layout.kit.rglob("*")}.difference(secrets):
        path.chmod(0o755 if path.is_dir() else 0o644)
    if os.geteuid() == 0:
        for name in _WRITABLE_BY_ALL:
            with suppress(OSError):  # It is absent, or read-only already.
                _deny_workers_group(layout.root.parent / name)


def _deny_workers_group(folder: Path) -> None:
    """A group's bits win over everyone's, so the folder stays as it was for all other users."""
    mode = folder.stat().st_mode
    if mode & stat.S_IWOTH:
        os.chown(folder, -1, GROUP_ID)
        folder.chmod(mode & ~(stat.S_IRGRP | stat.S_IWGRP))
