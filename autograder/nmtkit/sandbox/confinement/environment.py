"""The environment variables of the fork server, and so of every worker."""

import os
import site
import sys
import tempfile
from pathlib import Path

# Without these, some installations cannot start Python, load torch or find their GPU.
_INHERITED = ("PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES")

_FIXED = {
    "PATH": os.defpath,
    "LOGNAME": "student",  # torch asks for a user name, and a worker's user id has none.
    "PYTHONHASHSEED": "0",  # The order of a set must not change a grade.
    "PYTHONSAFEPATH": "1",
    "PYTHONUTF8": "1",
    "PYTORCH_JIT": "0",  # Scripted functions run as the Python that they were written in.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",  # Otherwise each thread reserves 64 MB of the memory limit.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # With large pages, a fork has less to copy.
}


def clean_environment() -> dict[str, str]:
    """What Python and torch need in order to start, and nothing else of the instructor's."""
    environment = _FIXED | {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if search_path := os.environ.get("PYTHONPATH"):
        folders = (str(Path(folder).resolve()) for folder in search_path.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(folders)
    if site.ENABLE_USER_SITE:
        environment["PYTHONUSERBASE"] = site.getuserbase()
    return environment


def use_scratch_folder(scratch: Path) -> None:
    """Make `scratch` this process's working, home and temporary folder."""
    os.chdir(scratch)
    os.environ.update(
        HOME=str(scratch),
        TMPDIR=str(scratch),
        TORCHINDUCTOR_CACHE_DIR=str(scratch / "torch"),
    )
    tempfile.tempdir = str(scratch)
    sys.dont_write_bytecode = True
