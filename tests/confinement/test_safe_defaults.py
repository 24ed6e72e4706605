"""No student's code runs with the files or the network open, unless the instructor says so."""

import subprocess
import sys

import pytest

from confinement_support import launcher
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.sandbox.confinement import landlock, seccomp

BLEU = Course.builtin().assignment("bleu")


@pytest.mark.parametrize(
    ("absent", "told"),
    [
        ([landlock, seccomp], ["your files", "the network", "virtual machine"]),
        ([landlock], ["your files", "virtual machine"]),
        ([seccomp], ["the network", "libseccomp2"]),
    ],
)
def test_grade_refuses_and_names_the_ways_forward(absent, told, monkeypatch, tmp_path, capsys):
    for layer in (landlock, seccomp):
        monkeypatch.setattr(layer, "available", lambda has=layer not in absent: has)
    command = ["grade", "bleu", str(BLEU.reference), "--out", str(tmp_path / "results")]

    assert main(command) == 2
    refusal = capsys.readouterr().err
    assert all(words in refusal for words in [*told, "Gradescope", "--unconfined"])
    assert not any(tmp_path.iterdir())
    assert main([*command, "--dry-run"]) == 0


def test_grade_runs_there_when_it_is_told_to(monkeypatch, tmp_path):
    monkeypatch.setattr(landlock, "available", lambda: False)
    assert main(["grade", "bleu", str(BLEU.reference), "--out", str(tmp_path), "--unconfined"]) == 0
    assert (tmp_path / "bleu/results.json").is_file()


def test_pytest_refuses_a_submission_too(tmp_path):
    (tmp_path / "work.py").write_text(BLEU.reference.read_text())
    without_seccomp = "import sys, pytest; sys.modules['pyseccomp'] = None; sys.exit(pytest.main())"
    options = ["-pno:cacheprovider", BLEU.hidden_tests, f"--submission={tmp_path / 'work.py'}"]
    run = subprocess.run([sys.executable, "-c", without_seccomp, *options], capture_output=True)
    assert run.returncode == pytest.ExitCode.USAGE_ERROR
    assert b"--unconfined" in run.stdout


# A thread stands in for those of a GPU's driver. It names itself, as they do.
WITH_A_DRIVER = """
import os, socket, sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from nmtkit.sandbox.confinement import Policy, SandboxFactory, landlock

landlock.RestrictFlag = type("OnlyThisThread", (), {"TSYNC": landlock.RestrictFlag(0)})
secret, when = sys.argv[1:]
driver = ThreadPoolExecutor(1)

def start():
    own_name = lambda: Path(f"/proc/self/task/{threading.get_native_id()}/comm").write_text("gpu")
    driver.submit(own_name).result()

with SandboxFactory(Policy([secret], 256, 60, accelerator=True)).create() as sandbox:
    if os.fork() == 0:
        out = os.dup(1)
        try:
            if when == "too early":
                start()
            sandbox.enter(out, start)
            tries = driver.submit(open, secret), driver.submit(socket.socket)
            os.write(out, repr([type(each.exception()).__name__ for each in tries]).encode())
        except Exception as error:
            os.write(out, str(error).encode())
        os._exit(0)
    os.wait()
"""


@pytest.mark.parametrize("machine", ["root", "ordinary user"])
@pytest.mark.parametrize(
    ("when", "outcome"),
    [("in time", "['PermissionError', 'PermissionError']"), ("too early", "A thread has started")],
)
def test_a_drivers_threads_are_confined_too(machine, when, outcome, tmp_path):
    (tmp_path / "secret").write_text("secret")
    command = [*launcher(machine), sys.executable, "-c", WITH_A_DRIVER, tmp_path / "secret", when]
    assert subprocess.check_output(command, text=True).startswith(outcome)
