"""Which files a worker needs: Python, its libraries and a little of the system, less secrets."""

import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from nmtkit.course import WHEEL_ZONES
from nmtkit.sandbox.confinement.policy import Policy

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/usr/share/zoneinfo"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"),
    *("/dev/random", "/dev/urandom", "/dev/zero"),
)
_GPU_DRIVER = (
    *("/proc/driver", "/proc/devices", "/proc/modules", "/proc/sys/vm/mmap_min_addr"),
    *("/sys/bus/pci", "/sys/devices", "/sys/module", "/usr/local/cuda", "/usr/local/nvidia"),
)
# CUDA does not start unless it can write the names of its threads.
_OWN_THREADS = "/proc/self/task"
# The kit's own packages may lie in a checkout, whose other folders are none of a worker's business.
_OWN_PACKAGES = ("nmtcourse", "nmtkit")
# These may be linked into site-packages from elsewhere. torch imports the last two late.
_PROMISED_PACKAGES = ("numpy", "torch", "tqdm", "mpmath", "sympy")


class Access(Struct, frozen=True):
    """Rights reach down into folders, so a folder that holds a secret is granted piece by piece."""

    readable: list[str]
    listable: list[str]  # An import lists the folder that it searches.
    devices: list[str]  # These can be written to.


def needed_access(policy: Policy) -> Access:
    libraries = library_folders()
    if policy.course_files:
        libraries.append(Path(policy.course_files))
    wanted = [*libraries, *map(Path, _SYSTEM), *map(Path, _GPU_DRIVER * policy.accelerator)]
    roots = _outermost(path.resolve() for path in wanted if path.exists())
    secrets = {Path(secret).resolve() for secret in policy.secrets}
    secrets |= _installed_secrets([*roots, *libraries])
    gpu = [*Path("/dev").glob("nvidia*"), *Path("/dev").glob("dxg"), _OWN_THREADS]
    return Access(
        readable=[str(part) for root in roots for part in _without(root, secrets)],
        listable=[str(folder) for folder in import_roots() if folder.resolve() in libraries],
        devices=["/dev/null", *map(str, gpu * policy.accelerator)],
    )


def library_folders() -> list[Path]:
    """Where a late import may have to look."""
    folders = [Path(prefix, "lib") for prefix in (sys.base_prefix, sys.prefix)]
    folders += [Path(sysconfig.get_path("stdlib")), *map(Path, site.getsitepackages())]
    if site.ENABLE_USER_SITE:
        folders.append(Path(site.getusersitepackages()))
    folders += _package_folders(_OWN_PACKAGES)
    folders += [folder.parent for folder in _package_folders(_PROMISED_PACKAGES)]
    return sorted({folder.resolve() for folder in folders if folder.is_dir()})


def import_roots() -> list[Path]:
    """The folders of `sys.path` through which those are found."""
    libraries = library_folders()
    own = {folder.parent for folder in _package_folders(_OWN_PACKAGES)}
    return [
        folder
        for folder in filter(Path.is_dir, map(Path, sys.path))
        if folder.resolve() in own or any(map(folder.resolve().is_relative_to, libraries))
    ]


def _package_folders(names: Iterable[str]) -> list[Path]:
    specs = filter(None, map(find_spec, names))
    return [Path(spec.origin).resolve().parent for spec in specs if spec.origin]


def _outermost(paths: Iterable[Path]) -> list[Path]:
    distinct = set(paths)
    return sorted(path for path in distinct if distinct.isdisjoint(path.parents))


def _installed_secrets(roots: Iterable[Path]) -> set[Path]:
    """Any installed copy of a course, though it be another than the one that is being graded."""
    folders = {folder for root in roots for folder in (root, *root.glob("python3*/*-packages"))}
    candidates = (folder / name for folder in folders for name in (*WHEEL_ZONES, ".git"))
    return {path.resolve() for path in candidates if path.exists()}


def _without(path: Path, secrets: set[Path]) -> Iterator[Path]:
    """The largest pieces of `path` that hold no secret."""
    inside = {secret for secret in secrets if secret.is_relative_to(path)}
    if not inside:
        yield path
    elif path not in inside and path.is_dir():
        for child in path.iterdir():
            if not child.is_symlink():  # A rule for a link would grant whatever it leads to.
                yield from _without(child, inside)
