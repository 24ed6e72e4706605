"""Confinement costs honest code nothing, and says what it could not do."""

import json
import os
import re
import subprocess
import sys

import pytest

from confinement_support import STAGE, WITHOUT_LANDLOCK, World, launcher, open_folder
from nmtkit.sandbox.confinement import shortfall

HONEST_CODE = {
    "late imports": """
import importlib
importlib.invalidate_caches()
import concurrent.futures.process, decimal, json.tool, multiprocessing.synchronize, zlib
import nmtcourse.tokens, nmtkit.results.result, numpy.fft, numpy.random
assert numpy.linalg.det(numpy.eye(2)) == 1
""",
    "package versions": "import importlib.metadata; importlib.metadata.version('torch')",
    "progress bars": """
import tqdm.auto
assert sum(tqdm.auto.trange(4)) == 6 and tqdm.auto.tqdm.monitor.is_alive()
""",
    "threads": """
import threading
from concurrent.futures import ThreadPoolExecutor
together = threading.Barrier(32)
assert len(set(ThreadPoolExecutor(32).map(lambda _: together.wait(), range(32)))) == 32
bytes(128 << 20)
""",
    "asyncio": "import asyncio; asyncio.run(asyncio.sleep(0.001))",
    "files": """
import logging, pathlib, shutil, tempfile
with tempfile.TemporaryDirectory() as there, tempfile.NamedTemporaryFile() as file:
    os.replace(shutil.copy2(file.name, there), 'copy')
tempfile.TemporaryFile().close()
logging.FileHandler('debug.log').close()
pathlib.Path.home().joinpath('note').write_text('x')
open(os.devnull, 'w').write('x')
""",
    "memory within the limit": "bytes(200 << 20)",
    "its own timers": """
import signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.alarm(9)
signal.raise_signal(signal.SIGALRM)
""",
    "questions about the machine": """
import getpass, platform, random, shutil, uuid
os.cpu_count(), getpass.getuser(), platform.system(), shutil.get_terminal_size()
random.SystemRandom().random(), uuid.uuid4(), time.localtime(), os.times()
""",
}


@pytest.mark.parametrize("name", HONEST_CODE)
def test_honest_code_runs(stage, name):
    assert stage.run(HONEST_CODE[name]) == {"value": None}


@pytest.mark.parametrize("machine", ["root", "ordinary user"])
def test_the_instructors_files_keep_their_modes_and_owners(machine):
    def details(folder):
        return {
            path: (path.lstat().st_mode, path.lstat().st_uid, path.lstat().st_gid)
            for path in folder.rglob("*")
        }

    with open_folder() as folder:
        world = World(machine, folder)
        before = details(folder)
        with world.stage() as stage:
            stage.run("pass")
        assert before.items() <= details(folder).items()


@pytest.mark.parametrize("machine", ["root", "ordinary user"])
def test_without_landlock_open_secrets_are_admitted_to(machine):
    with open_folder() as folder:
        world = World(machine, folder)
        world.launcher = [*WITHOUT_LANDLOCK, "/usr/bin/env", *world.launcher]
        with world.stage() as stage:
            layers = stage.run("value = layers")["value"]
            assert stage.run(HONEST_CODE["late imports"]) == {"value": None}
    assert "only partly confined" in shortfall(layers)
    assert "read the solutions" in shortfall(layers)


def test_where_no_layer_is_to_be_had_code_runs_and_is_said_to_be_unconfined():
    as_on_macos = f"""
import runpy, sys, unittest.mock, psutil
sys.platform = "darwin"
sys.modules.update(pyseccomp=None, landlockpy=None)
runpy.run_path({str(STAGE)!r}, run_name="__main__")
"""
    reply = subprocess.check_output(
        [sys.executable, "-c", as_on_macos, os.devnull],
        input='60\n{"code": "value = layers", "off": [], "linger": false}\n',
        text=True,
    )
    assert reply == '{"value": []}\n'
    assert shortfall([]).startswith("Student code was not confined")


@pytest.mark.parametrize("layers", [["landlock", "seccomp"], ["user", "file modes", "seccomp"]])
def test_full_confinement_needs_no_warning(layers):
    assert shortfall(layers) == ""


def _refusing(call, *conditions):
    return f"""
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EPERM), {call!r}, {", ".join(conditions)})
rules.load()
"""


# What is wrong with the kernel -> what the instructor is told
ODD_KERNELS = {
    _refusing("landlock_create_ruleset"): "no Landlock",
    _refusing("landlock_restrict_self"): "no Landlock",
    # It takes filters, but not for all threads at once.
    _refusing("seccomp", "pyseccomp.Arg(1, pyseccomp.MASKED_EQ, 1, 1)"): "no seccomp",
    "del psutil.Process.io_counters": "no I/O counters",
}


@pytest.mark.parametrize("oddity", ODD_KERNELS, ids=list(ODD_KERNELS.values()))
def test_the_layers_that_remain_are_used_and_the_rest_is_admitted_to(oddity):
    launcher("root")  # Skips where a layer is absent anyway.
    program = f"import errno, psutil, pyseccomp, runpy\n{oddity}\n"
    program += f"runpy.run_path({str(STAGE)!r}, run_name='__main__')"
    reply = subprocess.check_output(
        [sys.executable, "-c", program, os.devnull],
        input='60\n{"code": "time.sleep(0.3); value = layers", "off": [], "linger": false}\n',
        text=True,
    )
    told = shortfall(json.loads(reply)["value"])
    assert "only partly confined" in told
    assert re.findall(r"\((.*?)\)", told) == [ODD_KERNELS[oddity]]
