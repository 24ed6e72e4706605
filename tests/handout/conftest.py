import os
import zipfile

import pytest
from filelock import FileLock

from handout_support import COURSE
from nmtkit.cli import main


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder that `nmtkit build` wrote, once for all the processes of a run."""
    own = tmp_path_factory.getbasetemp()
    out = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "built"
    with FileLock(out.with_suffix(".lock")):
        if not out.exists():
            course = COURSE.assignments_dir.parent
            assert main(["build", "--out", str(out), "--course", str(course)]) == 0
    return out


@pytest.fixture(scope="session")
def handout(built):
    """The contents of handout.zip, by name. A notebook's name is without its folder."""
    with zipfile.ZipFile(built / "handout.zip") as archive:
        return {name.removeprefix("blank/"): archive.read(name) for name in archive.namelist()}
