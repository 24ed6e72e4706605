import zipfile

import pytest

from handout_support import COURSE
from nmtkit.cli import main


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder that `nmtkit build` wrote."""
    out = tmp_path_factory.mktemp("built")
    assert main(["build", "--out", str(out), "--course", str(COURSE.assignments_dir.parent)]) == 0
    return out


@pytest.fixture(scope="session")
def handout(built):
    """The contents of handout.zip, by name. A notebook's name is without its folder."""
    with zipfile.ZipFile(built / "handout.zip") as archive:
        return {name.removeprefix("blank/"): archive.read(name) for name in archive.namelist()}
