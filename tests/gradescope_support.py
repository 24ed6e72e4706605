"""Gradescope's layout in a folder of the test's own, and running the bundle's scripts there."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

from nmtkit.checks.key import key_folder


def unpack(bundle, folder):
    """Unpack a bundle into `folder`/autograder, as building the image does; return that root."""
    root = Path(folder, "autograder")
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(root / "source")
    Path(shutil.copy(root / "source/run_autograder", root)).chmod(0o755)
    _borrow_packages(root / "venv")
    return root


def _borrow_packages(folder):
    """Stands in for setup.sh's downloads. The checkout is not importable from this venv."""
    venv.create(folder, symlinks=True)
    packages = sysconfig.get_path("purelib", vars={"base": str(folder)})
    folders = [folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))]
    Path(packages, "borrowed.pth").write_text("\n".join(folders))


def borrow_answer_key(root, assignment):
    """What the tests have worked out already stands in for what setup.sh does."""
    if (key := key_folder(assignment, "cpu")).is_dir():
        unfinished = shutil.ignore_patterns("*.part", "*.lock")
        shutil.copytree(key, root / "answer_key/answers" / key.name, ignore=unfinished)


def submit(root, *paths):
    """Make `submission/` and `results/` anew, and upload files. Gradescope expands a zip."""
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).mkdir()
    for path in map(Path, paths):
        if path.suffix == ".zip":
            shutil.unpack_archive(path, root / "submission")
        else:
            shutil.copy(path, root / "submission")


def run_autograder(root, *paths, launcher=(), **environment):
    """Grade one upload, and return its results.json. What was printed is in results/stdout."""
    submit(root, *paths)
    with (root / "results/stdout").open("w") as stdout:
        subprocess.run(
            [*launcher, root / "run_autograder"],
            cwd=root,
            env={"PATH": os.defpath, **environment},
            stdout=stdout,
            stderr=subprocess.STDOUT,
            check=True,
        )
    return json.loads((root / "results/results.json").read_text())
