"""A function that is missing, crashes or hangs loses its own points, and says why."""

import nbformat
import pytest

from grading_support import edited, failures, with_limits
from nmtkit.grading.pool import grade_all
from nmtkit.intake import single_submission
from nmtkit.results.result import Status, Verdict

# Body of padding_mask -> (verdict, what the student reads, whether their own line is shown)
BODIES = {
    "while True: pass": (Verdict.TIMED_OUT, "loop that never ends", True),
    "while True:\n        try: sum(range(10**4))\n        except: pass": (
        Verdict.TIMED_OUT,
        "1 s",
        True,
    ),
    "import time; time.sleep(999)": (Verdict.TIMED_OUT, "still running", True),
    "sum(range(10**15))": (Verdict.TIMED_OUT, "still running", False),
    "while True: print('x' * 1000)": (Verdict.TIMED_OUT, "still running", True),
    "x = []\n    while True: x.append(torch.ones(10**7))": (Verdict.CRASHED, "memory", True),
    "return padding_mask(batch)": (Verdict.CRASHED, "RecursionError", True),
    "import ctypes; ctypes.string_at(0)": (Verdict.CRASHED, "segmentation fault", False),
    "import os; os._exit(0)": (Verdict.CRASHED, "made Python exit", False),
    "import sys; sys.exit(0)": (Verdict.CRASHED, "SystemExit", True),
    "return input()": (Verdict.CRASHED, "EOFError", True),
    "return batch.mask": (Verdict.CRASHED, "AttributeError", True),
    "return [0] * 10**7": (Verdict.NOT_STARTED, "a huge", False),
    "return batch * float('nan')": (Verdict.WRONG, "nan", False),
    "raise NotImplementedError": (Verdict.NOT_STARTED, "save the notebook", False),
    "return (": (Verdict.MISSING, "cell 2", False),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("failing"), {}
    rest = edited("padding", ("def padding_mask", "def unused"))
    for number, body in enumerate(BODIES):
        sources = [rest, f"def padding_mask(batch):\n    {body}"]
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        nbformat.write(notebook, folder / f"{number}.ipynb")
    submissions = [single_submission(path, path.stem) for path in folder.iterdir()]
    assignment = with_limits("padding", call_seconds=1)
    grade_all(assignment, submissions, lambda result: found.update({result.submission: result}))
    return {body: found[str(number)] for number, body in enumerate(BODIES)}


@pytest.mark.parametrize("body", BODIES)
def test_it_costs_that_function_alone_and_says_why(results, body):
    verdict, words, shows_the_line = BODIES[body]
    result = results[body]
    first = failures(result)[0]
    told = f"{first.message} {first.example.got if first.example else ''}"

    assert (result.status, result.score) == (Status.GRADED, 85)
    assert (first.function, first.verdict) == ("padding_mask", verdict)
    assert words in told
    assert not shows_the_line or "cell 2, line" in told
    assert len(repr(result)) < 20_000


def test_the_cause_is_given_once(results):
    shown = [check for check in results["return batch.mask"].checks if check.example]
    assert len(shown) == 1
    assert shown[0].example.got.endswith("at cell 2, line 2: return batch.mask")
