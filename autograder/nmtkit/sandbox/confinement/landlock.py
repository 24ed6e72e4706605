"""The Landlock layer: the kernel refuses every file that is not listed, whoever owns it."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from nmtkit.sandbox.confinement.paths import Access
from nmtkit.sandbox.confinement.process import succeeds_in_a_child

if sys.platform == "linux":
    from landlockpy import AccessFS, RestrictFlag, Ruleset, Scope, supported


@cache
def available() -> bool:
    """Some containers refuse even the question, so a child process asks, and tries it out.

    Then we ask too: the first question runs `ldconfig`, which no worker should wait for.
    """
    return sys.platform == "linux" and succeeds_in_a_child(_try_out) and supported()


def _try_out() -> None:
    if not supported():
        raise OSError("no Landlock")
    restrict(Access([], [], []), Path("/"))


def restrict(access: Access, scratch: Path) -> None:
    """From now on, read only what `access` lists and write only under `scratch`."""
    read = AccessFS.READ_FILE | AccessFS.READ_DIR
    write = AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    create = AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REFER
    remove = AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for path in [*access.readable, "/proc/self"]:
            with suppress(FileNotFoundError, PermissionError):  # Out of reach in any case.
                rules.allow_path(path, read if Path(path).is_dir() else AccessFS.READ_FILE)
        for path in access.listable:
            rules.allow_path(path, AccessFS.READ_DIR)
        for path in access.devices:
            rules.allow_path(path, AccessFS.READ_FILE | write | AccessFS.IOCTL_DEV)
        rules.allow_path(scratch, read | write | create | remove)
        rules.restrict(RestrictFlag.TSYNC)
