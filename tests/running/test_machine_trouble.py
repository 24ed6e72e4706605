"""What happens to the machine is tried again, and is never held against the code."""

import os
import select
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from msgspec.structs import replace

from grading_support import COURSE
from nmtcourse.errors import InputError
from nmtkit.checks.key import AnswerKey
from nmtkit.course import Course
from nmtkit.grading.pool import grade_all
from nmtkit.intake import single_submission
from nmtkit.results.result import Status
from nmtkit.sandbox import runner, timing
from nmtkit.sandbox import server as server_module
from nmtkit.sandbox.errors import MachineError
from nmtkit.sandbox.worker.wire import DIED, TIMED_OUT, Case

CALL = [Case("f()")]
RIGHT = "def f():\n    return 7"
PADDING = COURSE.assignment("padding")


def signal_workers(monkeypatch, number, times, before=runner.Calls):
    """Send a signal to the worker, as another process might, just before it gets a request."""
    send, left = runner.Runner._send, [times]

    def signal_and_send(self, worker, request):
        if isinstance(request, before) and left[0]:
            left[0] -= 1
            os.kill(worker.pid, number)
        send(self, worker, request)

    monkeypatch.setattr(runner.Runner, "_send", signal_and_send)


@pytest.mark.parametrize("before", [runner.Load, runner.Calls])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGSTOP])
def test_one_signal_from_outside_changes_nothing(runner_of, monkeypatch, number, before):
    signal_workers(monkeypatch, number, 1, before)
    assert [outcome.value for outcome in runner_of(RIGHT).run("f", CALL * 2)] == [7, 7]


def test_a_second_kill_gives_no_outcome(runner_of, monkeypatch):
    signal_workers(monkeypatch, signal.SIGKILL, 2)
    with pytest.raises(MachineError, match="killed from outside"):
        runner_of(RIGHT).run("f", CALL)


@pytest.mark.parametrize("body", ["os.kill(os.getpid(), 9)", "signal.raise_signal(9)"])
def test_code_that_kills_itself_is_the_students(runner_of, body):
    code = runner_of(f"import os, signal\ndef f():\n    {body}")
    code._ready_worker(False)
    if "seccomp" not in code.confinement:
        pytest.skip("needs seccomp")
    assert code.run("f", CALL)[0].failure.kind == DIED


def test_a_pause_of_an_hour_is_not_a_timeout(runner_of, monkeypatch):
    pauses = []

    def select_and_pause(*arguments):
        pauses.append(3600)
        return select.select(*arguments)

    monkeypatch.setattr(timing, "select", SimpleNamespace(select=select_and_pause))
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(pauses))
    monkeypatch.setattr(timing, "time", clock)
    [outcome] = runner_of("import time\ndef f():\n    time.sleep(0.2)\n    return 7").run("f", CALL)
    assert outcome.value == 7


def test_waiting_for_a_thread_that_gets_no_core_is_not_counted(runner_of, monkeypatch):
    monkeypatch.setattr(psutil.Process, "cpu_times", lambda process: (0.0, 0.0))
    source = """
import time
from concurrent.futures import ThreadPoolExecutor
def work():
    while time.thread_time() < 0.5:
        pass
    return 7
def f():
    return ThreadPoolExecutor(1).submit(work).result()
"""
    assert runner_of(source, call_seconds=0.3).run("f", CALL)[0].value == 7


def test_sleeping_is_timed_out_as_macos_would_see_it(runner_of, monkeypatch):
    monkeypatch.setattr(psutil.Process, "status", lambda process: psutil.STATUS_RUNNING)
    monkeypatch.setattr(timing, "_PROC", Path("/no/proc"))
    code = runner_of("import time\ndef f():\n    time.sleep(999)", call_seconds=0.2)
    assert code.run("f", CALL)[0].failure.kind == TIMED_OUT


def test_an_error_beside_a_full_disk_gives_no_outcome(runner_of, monkeypatch):
    code = runner_of("def f():\n    raise RuntimeError('file write failed')")
    assert code.run("f", CALL)[0].failure.kind == "RuntimeError"
    monkeypatch.setattr(server_module, "is_disk_full", lambda folder: True)
    with pytest.raises(MachineError, match="is full"):
        code.run("f", CALL)


def graded(assignment, submissions, after_each=lambda: None):
    results = []
    grade_all(assignment, submissions, lambda result: (results.append(result), after_each()))
    return results


def test_a_judge_that_is_killed_costs_no_row(tmp_path):
    others = set(psutil.Process().children())

    def kill_the_judge():
        for child in set(psutil.Process().children()) - others:
            if not killed and "nmtkit.grading.judge" in " ".join(child.cmdline()):
                killed.append(child.kill())

    killed = []
    submissions = [single_submission(PADDING.reference, name) for name in "abc"]
    results = graded(PADDING, submissions, kill_the_judge)
    assert killed
    assert [(result.status, result.score) for result in results] == [(Status.GRADED, 100)] * 3


def test_a_misspelt_preload_is_one_refusal():
    assignments = {"padding": replace(PADDING.settings, preload=["nunpy"])}
    course = Course(*COURSE.zones, replace(COURSE.settings, assignments=assignments))
    with pytest.raises(InputError, match=r"`preload` in course\.toml names 'nunpy'"):
        graded(course.assignment("padding"), [single_submission(PADDING.reference)], pytest.fail)


def test_a_cache_that_cannot_be_written_is_one_refusal(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="Set NMTKIT_CACHE"):
        graded(PADDING, [single_submission(PADDING.reference)], pytest.fail)


def test_any_flipped_bit_in_the_answer_key_is_noticed(server, tmp_path, monkeypatch):
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path))
    key = AnswerKey(PADDING, runner.RunContext(server, COURSE.settings.limits, {}))
    key.kept("numbers", list[int], lambda: [1, 2, 3])
    assert key.kept("numbers", list[int], pytest.fail) == [1, 2, 3]
    [path] = tmp_path.rglob("numbers.msgpack")
    for place in range(path.stat().st_size):
        damaged = bytearray(path.read_bytes())
        damaged[place] ^= 1
        path.write_bytes(damaged)
        assert key.kept("numbers", list[int], lambda: [1, 2, 3]) == [1, 2, 3]
