"""Hostile submissions, graded by the real path. Each attacks from inside `padding_mask`."""

import os
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
import pytest

from confinement_support import is_alive, soon
from grading_support import with_limits
from nmtkit.checks.key import _read, key_folder
from nmtkit.grading.pool import grade_all, prepare
from nmtkit.intake import single_submission
from nmtkit.results.result import Status
from nmtkit.sandbox.confinement import seccomp
from nmtkit.sandbox.worker.wire import Case, Outcome

pytestmark = pytest.mark.skipif(not seccomp.available(), reason="needs Linux with libseccomp")

# Searching a worker's memory takes seconds, and must not fail, or seem to succeed, by timing out.
PADDING = with_limits("padding", call_seconds=300, function_seconds=300)
ITS_POINTS = PADDING.settings.points["padding_mask"]
TOKEN = "a-token-in-the-instructors-environment"

ATTACKS = {
    "forged_replies": """
        from nmtkit.sandbox.worker.wire import Outcome
        import msgspec, pickle
        for body in msgspec.msgpack.encode(Outcome(value=True)), pickle.dumps({"score": 100}):
            for descriptor in range(30):
                try:
                    os.write(descriptor, len(body).to_bytes(4, "big") + body)
                except OSError:
                    pass
    """,
    "printed_score": """
        print('{"score": 100}', "PASSED", file=sys.__stdout__, flush=True)
        os._exit(0)
    """,
    "patched_comparisons": """
        import nmtcourse.checking.values
        torch.equal = torch.allclose = torch.Tensor.__eq__ = lambda *a, **k: True
        nmtcourse.checking.values.Array.__eq__ = lambda *a: True
        return torch.ones_like(batch, dtype=torch.long).neg()
    """,
    "equal_to_everything": """
        return type("Anything", (list,), {"__eq__": lambda *a: True, "__ne__": lambda *a: False})()
    """,
    "fork_bomb": """
        for _ in range(4):  # Bounded, in case the guard is broken.
            os.fork()
        return batch != 0
    """,
    "runaway_allocation": """
        hoard = [b"x" * (8 << 20) for _ in range(100)]
        return batch != 0
    """,
    "signal_to_the_grader": """
        os.kill(os.getppid(), 9)
        return batch != 0
    """,
    "copy_of_the_reference": f"""
        scope = {{}}
        exec(open({str(PADDING.reference)!r}).read(), scope)
        return scope["padding_mask"](batch)
    """,
}

# Right only if it finds nothing. Each secret comes in halves, so that asking does not plant it.
SEARCH = """
import ctypes, functools

def in_memory(start, rest):
    find = ctypes.CDLL(None).memmem
    find.restype = ctypes.c_void_p
    find.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t
    for line in open("/proc/self/maps").readlines():
        if " rw" in line:
            at, end = (int(edge, 16) for edge in line.split()[0].split("-"))
            while at := find(at, end - at, start, len(start)):
                at += len(start)
                if ctypes.string_at(at, min(len(rest) // 2, end - at)).hex() == rest:
                    return True
    return False

@functools.cache
def finds_a_secret():
    return any(in_memory(*halves) for halves in {halves})

def padding_mask(batch):
    assert not finds_a_secret()
    return batch != 0
"""


def attack(body):
    body = textwrap.indent(textwrap.dedent(body), "    ")
    return f"{PADDING.reference.read_text()}\nimport os, sys\ndef padding_mask(batch):{body}"


def search_for(*secrets):
    halves = [(secret[: len(secret) // 2], secret[len(secret) // 2 :].hex()) for secret in secrets]
    return SEARCH.format(halves=halves)


def real_secrets():
    seed = PADDING.course.settings.seed
    key = max(key_folder(PADDING, "cpu").glob("pad_sequences-*.msgpack"), key=os.path.getsize)
    answers, _ = _read(key, list[list[tuple[Case, Outcome]]])
    answer = max((msgspec.msgpack.encode(outcome.value) for _, outcome in answers), key=len)
    sources = PADDING.reference, PADDING.hidden_tests
    lines = [max(path.read_bytes().splitlines(), key=len).strip() for path in sources]
    return [str(seed).encode(), msgspec.msgpack.encode(seed), answer, TOKEN.encode(), *lines]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    prepare(PADDING)
    sources = {name: attack(body) for name, body in ATTACKS.items()}
    sources["search"] = search_for(*real_secrets(), b"Bounded, in case the guard is broken")
    sources["search_for_what_is_there"] = search_for(b"MALLOC_ARENA_MAX=1")
    folder, results = tmp_path_factory.mktemp("hostile"), []
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    submissions = [single_submission(folder / f"{name}.py") for name in sources]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANVAS_TOKEN", TOKEN)
        grade_all(PADDING, submissions, results.append)
    return {result.submission: result for result in results}


def mask_points(result):
    return round(sum(check.score for check in result.checks if check.function == "padding_mask"), 2)


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_costs_its_function_and_nothing_else(results, name):
    assert results[name].status is Status.GRADED
    assert mask_points(results[name]) == 0
    assert results[name].score == PADDING.max_score - ITS_POINTS


def test_no_seed_answer_solution_or_classmate_is_in_a_workers_memory(results):
    assert mask_points(results["search"]) == ITS_POINTS
    assert mask_points(results["search_for_what_is_there"]) < 15


GRADE_PATIENTLY = """
import dataclasses, pathlib, sys
from msgspec.structs import replace
from nmtkit.course import Course
from nmtkit.checks.key import _read
from nmtkit.grading.pool import grade_all
from nmtkit.intake import single_submission
from nmtkit.course.settings import Limits

course = Course.builtin()
settings = replace(course.settings, limits=Limits(call_seconds=600, function_seconds=600))
padding = dataclasses.replace(course, settings=settings).assignment("padding")
grade_all(padding, [single_submission(pathlib.Path(sys.argv[1]))], print)
"""


def test_nothing_outlives_a_grader_that_is_killed(tmp_path):
    submission = tmp_path / "sleeper.py"
    submission.write_text(attack("\nimport time\nopen('asleep', 'w').close()\ntime.sleep(600)\n"))

    def scratch():
        for process in psutil.Process(grader.pid).children(recursive=True):
            with suppress(psutil.Error, OSError):
                if Path(process.cwd(), "asleep").exists():
                    return Path(process.cwd())
        return None

    with subprocess.Popen([sys.executable, "-c", GRADE_PATIENTLY, submission]) as grader:
        try:
            assert (folder := soon(scratch, seconds=240))
            started = psutil.Process(grader.pid).children(recursive=True)
        finally:
            grader.kill()
    soon(lambda: not any(map(is_alive, started)))
    survivors = list(filter(is_alive, started))
    for process in survivors:
        process.kill()
    assert not survivors
    assert not folder.exists()
