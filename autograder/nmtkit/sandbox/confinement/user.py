"""The user layer: when the grader is root, a worker is a user that owns nothing.

Such a user cannot reach a Python that is installed under a private home. `LibraryAccess` names
the ways round that, none of which changes a file of the instructor's.
"""

import ctypes
import os
import stat
import sys
from enum import Enum
from pathlib import Path

from nmtkit.sandbox.confinement.paths import import_roots, library_folders
from nmtkit.sandbox.confinement.process import checked, libc, prctl

# Distributions and systemd hand out none of these ids, yet a rootless container maps them.
USER_IDS = range(60578, 61184)
GROUP_ID = USER_IDS[0]

_PR_SET_KEEPCAPS = 8
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1
_CAP_DAC_READ_SEARCH = 1 << 2


class LibraryAccess(Enum):
    """How the worker's user gets at Python's libraries."""

    DIRECT = "anyone may read them"
    CAPABILITY = "it may pass over file modes, and Landlock alone says what it reads"
    DESCRIPTORS = "they are opened beforehand, which gets past a private folder above them"


def plan_library_access(landlocked: bool) -> LibraryAccess | None:
    """None if the worker has to stay the user that it is."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return None
    libraries = library_folders()
    contents = [path for folder in libraries for path in (folder, *folder.glob("[!_.]*"))]
    public = all(_others_may(stat.S_IROTH, path) for path in contents)
    if public and all(map(_reachable, libraries)):
        return LibraryAccess.DIRECT
    if landlocked:
        return LibraryAccess.CAPABILITY
    return LibraryAccess.DESCRIPTORS if public else None


def switch_user(scratch: Path, library_access: LibraryAccess) -> bool:
    """Give up root for a user who owns only `scratch`; False where root may not do that."""
    user_id = USER_IDS[os.getpid() % len(USER_IDS)]
    held = _capabilities()
    # Containers are given the wider of the two, but not the narrower.
    to_read = held & _CAP_DAC_READ_SEARCH or held & _CAP_DAC_OVERRIDE
    if library_access is LibraryAccess.CAPABILITY and not to_read:
        return False
    try:
        os.setgroups([])
        os.setresgid(GROUP_ID, GROUP_ID, GROUP_ID)
        os.chown(scratch, user_id, GROUP_ID)
    except OSError:
        return False
    if library_access is LibraryAccess.DESCRIPTORS:
        _import_through_descriptors()
    prctl(_PR_SET_KEEPCAPS, 1)
    os.setresuid(user_id, user_id, user_id)
    drop_privileges(keep=to_read if library_access is LibraryAccess.CAPABILITY else 0)
    return True


def drop_privileges(keep: int = 0) -> None:
    """Give up every capability but those in the mask `keep`, and any way of gaining one."""
    if sys.platform == "linux":
        prctl(_PR_SET_NO_NEW_PRIVS, 1)
        checked(libc.capset(_capability_header(), (ctypes.c_uint32 * 6)(keep, keep)))


def modes_protect(secrets: list[str], library_access: LibraryAccess | None) -> bool:
    """Whether file modes alone keep the worker's user from every one of the secrets."""
    if library_access in (None, LibraryAccess.CAPABILITY):
        return False
    # An open descriptor leads past whatever is above it, so those folders shut nothing.
    bypassed = {above for folder in _hidden_libraries() for above in Path(folder).resolve().parents}

    def shut(secret: Path) -> bool:
        doors = {secret, *secret.parents} - bypassed
        return any(not _others_may(stat.S_IROTH | stat.S_IXOTH, door) for door in doors)

    return all(shut(path.resolve()) for path in map(Path, secrets) if path.exists())


def _others_may(permission: int, path: Path) -> bool:
    return bool(path.lstat().st_mode & permission)


def _reachable(folder: Path) -> bool:
    return all(_others_may(stat.S_IXOTH, above) for above in folder.resolve().parents)


def _capability_header() -> "ctypes.Array[ctypes.c_uint32]":
    return (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)


def _capabilities() -> int:
    masks = (ctypes.c_uint32 * 6)()  # Effective, permitted, inheritable; then their high words.
    checked(libc.capget(_capability_header(), masks))
    return int(masks[0])


def _hidden_libraries() -> list[str]:
    return [str(folder) for folder in import_roots() if not _reachable(folder)]


def _import_through_descriptors() -> None:
    """Respell the folders that imports search as /proc/self/fd/N, which skips those above."""
    aliases = {
        folder: f"/proc/self/fd/{os.open(folder, os.O_PATH)}" for folder in _hidden_libraries()
    }
    innermost_first = sorted(aliases, key=len, reverse=True)

    def respell(path: str) -> str:
        for folder in innermost_first:
            if f"{path}/".startswith(f"{folder}/"):
                return aliases[folder] + path.removeprefix(folder)
        return path

    sys.path[:] = map(respell, sys.path)
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if isinstance(names.get("__path__"), list):
            names["__path__"][:] = map(respell, names["__path__"])
        if isinstance(names.get("__file__"), str):
            names["__file__"] = respell(names["__file__"])
