"""The machines on which confinement is promised, each staged in a folder of the test's own."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from gradescope_support import submit, unpack
from nmtkit.authoring.bundle import write_bundle
from nmtkit.course import Course
from nmtkit.gradescope.layout import Container
from nmtkit.gradescope.permissions import close_to_workers
from nmtkit.sandbox.confinement import clean_environment, landlock, seccomp

MACHINES = ["root", "ordinary user", "gradescope"]
STAGE = Path(__file__).with_name("confinement_stage.py")
# An unprivileged user who owns the files that the test makes, as an instructor owns theirs.
AS_ORDINARY_USER = ["unshare", "--map-user=1000", "--map-group=1000"]

_WITHOUT_CALLS = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for name in sys.argv[1].split():
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name)
rules.load()
os.execv(sys.argv[2], sys.argv[2:])
"""
WITHOUT_LANDLOCK = [sys.executable, "-c", _WITHOUT_CALLS, "landlock_create_ruleset"]


def launcher(machine):
    """What to put before a command for it to run on that machine. Skips where none can be had."""
    if not seccomp.available():
        pytest.skip("needs Linux with libseccomp")
    if machine != "gradescope" and not landlock.available():
        pytest.skip("needs Landlock")
    if os.geteuid() != 0:
        return [] if machine == "ordinary user" else pytest.skip("needs root")
    if machine == "ordinary user" and subprocess.run([*AS_ORDINARY_USER, "true"]).returncode:
        pytest.skip("root needs user namespaces to play an ordinary user")
    return {"root": [], "ordinary user": AS_ORDINARY_USER, "gradescope": WITHOUT_LANDLOCK}[machine]


@contextmanager
def open_folder():
    """A folder that anyone can reach, unlike pytest's: only the guards will protect it."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name).resolve()


class World:
    """A bundle, a submission, results and secrets. Only Gradescope's has its modes set."""

    def __init__(self, machine, folder):
        self.machine, self.folder, self.launcher = machine, folder, launcher(machine)
        write_bundle(Course.builtin().assignment("padding"), folder / "bundle.zip")
        self.root = unpack(folder / "bundle.zip", folder)
        (folder / "bundle.zip").unlink()
        self.kit = self.root / "source/kit"
        self.packages = Path(sysconfig.get_path("purelib", vars={"base": self.root / "venv"}))
        submit(self.root)
        for name in ("submission/other.py", "results/results.json", "answer_key/key"):
            write(self.root / name, "secret")
        write(self.root / "submission_metadata.json", "secret")
        (folder / "tmp").mkdir()
        (folder / "tmp").chmod(0o1777)
        self.secrets = [self.root / "answer_key/key", *Container(self.root).secrets()]
        if machine == "gradescope":
            close_to_workers(Container(self.root))
        else:
            self._install_secrets()

    def _install_secrets(self):
        for name in ("nmtsolutions", "nmtgraders", "nmtassignments", ".git", "cache"):
            write(self.packages / name / "file", "secret")
        self.secrets.append(self.packages / "cache")
        (self.packages / "link").symlink_to(self.root / "submission")
        for path in (self.kit, *self.kit.rglob("*")):  # As if checked out under umask 077.
            path.chmod(0o700 if path.is_dir() else 0o600)

    @contextmanager
    def stage(self, cpu_seconds=60, environment=None):
        with subprocess.Popen(
            [*self.launcher, self.root / "venv/bin/python", STAGE, *self.secrets],
            env=(environment or clean_environment()) | {"PYTHONPATH": str(self.kit)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            print(cpu_seconds, file=server.stdin)
            yield Stage(self, server)


class Stage:
    def __init__(self, world, server):
        self.world, self.server = world, server

    def run(self, code, off=(), linger=False):
        """{"value": what `code` left in `value`}, or {"error": what stopped it}."""
        places = {name: str(getattr(self.world, name)) for name in ("folder", "root", "packages")}
        code = f"globals().update({places})\n{code}"
        request = {"code": code, "off": list(off), "linger": linger}
        print(json.dumps(request), file=self.server.stdin, flush=True)
        return json.loads(self.server.stdout.readline())


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def soon(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


def remove_sandbox(scratch):
    """For the tests that keep a server from doing so."""
    shutil.rmtree(Path(scratch).parent)
