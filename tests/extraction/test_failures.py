"""A fault costs only what depends on it, and the student is told where it is."""

import inspect
import signal
import traceback

import pytest

from extraction_support import answer, lines_run, markdown, program_of
from nmtcourse.checking.extraction import extract_source, load


def loaded_from(cells, graded=("f", "g"), seconds=5):
    with load(program_of(cells, graded), seconds) as loaded:
        return loaded


def test_a_syntax_error_gives_its_cell_and_line_and_spares_the_rest_of_the_cell():
    cell = "%%time\n\ndef f(x):\n    y = 1\n    return x +* y\n\ndef g(x): return 42"
    program = program_of([markdown("# Title"), "def f(x): ...", cell], ["f", "g"])

    assert program.missing == {
        "f": "`f` has a syntax error in cell 3, line 5: return x +* y\nPython says: invalid syntax."
    }
    with load(program, 5) as loaded:
        assert list(loaded.functions) == ["g"]


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("def f(x)\n    return x", 1),
        ("def f(x):\n    return (x\n\nprint(1)", 2),
        ("def f(x):\n    y = 1\n      return y", 3),
        ("def f(x):\n    y = 1\n  return y", 3),
        ("def f(x):\n    y = 1\n\treturn y", 3),
        ("def f(x):\n    y = 1\nreturn y", 3),
        ("def f(x):\n    return “x”", 2),
        ("def f(x):\n    return x\0", 1),
        ("def f(x):\n    # YOUR CODE HERE\n", 1),
        ("def f(x):\n    if x:\n        break", 3),
        ("@staticmethod\ndef f(x):\n    !ls\n    return x x", 4),
        ("f = lambda x x", 1),
    ],
)
def test_kinds_of_syntax_error(cell, line):
    missing = program_of([cell]).missing["f"]

    assert missing.startswith("`f` has a syntax error in cell 1, line ")
    assert int(missing.split("line ")[1].split(":")[0]) in (line, line + ("#" in cell))


def test_a_broken_helper_is_named_to_its_callers_only():
    cells = ["def helper(:\n  pass", "def f(x): return helper()", "def g(x): return 1"]
    program = program_of(cells, ["f", "g"])

    assert list(program.remarks) == ["f"]
    assert program.remarks["f"][0].startswith("`helper` has a syntax error in cell 1, line 1")


def test_a_broken_redefinition_is_mentioned():
    (remark,) = program_of(["def f(x): return 1", "def f(x): return 2 +"]).notices["f"]

    assert "syntax error in cell 2, line 1" in remark
    assert remark.endswith("The grader used the `f` of cell 1, line 1.")


def test_why_a_function_is_missing():
    cells = ["f = 0.6", "def outer():\n    def g(): return 1"]
    missing = program_of(cells, ["f", "g"]).missing

    assert "cell 1, line 1: f = 0.6" in missing["f"]
    assert "top-level function" in missing["g"]


def test_stubs_are_told_from_attempts():
    cells = [
        'def f(x):\n    """Words."""\n    raise NotImplementedError',
        "def g(x):\n    if x: return 1\n    raise NotImplementedError",
        "from sacrebleu import f",
    ]
    assert program_of(cells, ["f", "g"]).stubs == ["f"]


def test_uses_follows_helpers_but_not_shared_decorators_or_locals():
    program = program_of(
        """
        SEEN = []
        def noted(function):
            SEEN.append(function)
            return function
        @noted
        def f(x): return 1
        def helper(): return f(1)
        @noted
        def g(x): return helper()
        @noted
        def h(f): return f
        """,
        ["f", "g", "h"],
    )
    assert program.uses == {"f": [], "g": ["f"], "h": []}


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("BASE = 1 / 0", "failed with ZeroDivisionError: division by zero"),
        ("from absent_package import BASE", "No module named 'absent_package'"),
        ("BASE = __import__('sys').exit(3)", "failed with SystemExit: 3"),
        ("BASE = (lambda f: f(f))(lambda f: f(f))", "RecursionError"),
        ("BASE = sum(1 for _ in iter(int, 1))", "was stopped at its limit of 0.05 s"),
        ("BASE = __import__('threading').Event().wait()", "was stopped at its limit"),
    ],
)
@pytest.mark.parametrize("opening", ["", "if True: "])
def test_a_failed_statement_costs_only_what_needs_it(statement, cause, opening):
    cell = f"{opening}{statement}; OTHER = 42\ndef f(x): return BASE\ndef g(x): return OTHER"
    loaded = loaded_from([cell], seconds=0.05 if "stopped" in cause else 5)

    assert loaded.functions["g"](2) == 42
    assert list(loaded.failures) == ["f"]
    assert loaded.failures["f"][0].startswith(f"cell 1, line 1: {opening}{statement}")
    assert cause in loaded.failures["f"][0]


@pytest.mark.parametrize("on_interrupt", [signal.default_int_handler, signal.SIG_IGN])
def test_a_statement_is_stopped_without_timers_too(on_interrupt, monkeypatch):
    monkeypatch.delattr(signal, "setitimer")
    cells = ["BASE = sum(1 for _ in range(10**9))\ndef f(x): return BASE"]
    handler = signal.signal(signal.SIGINT, on_interrupt)
    try:
        assert "was stopped" in loaded_from(cells, ["f"], seconds=0.05).failures["f"][0]
        assert signal.getsignal(signal.SIGINT) is on_interrupt
    finally:
        signal.signal(signal.SIGINT, handler)


def test_the_callers_timer_is_put_back():
    handler = signal.signal(signal.SIGALRM, signal.SIG_IGN)
    signal.setitimer(signal.ITIMER_REAL, 1_000)
    try:
        loaded_from(["def f(x): return 1"])
        assert signal.getsignal(signal.SIGALRM) is signal.SIG_IGN
        assert signal.getitimer(signal.ITIMER_REAL)[0] > 900
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)


def test_a_rebinding_that_fails_or_drags_on_leaves_the_earlier_value():
    cells = [
        "A, B, C = 30, 10, 0\nimport math as m\ndef f(x): return m.floor(A + B + C + x)",
        "A = float(open('absent.txt').read())\nimport absent_package as m",
        "B = sum(1 for _ in iter(int, 1))\nC = sum(1 for _ in iter(int, 1))",
        "@absent_decorator\ndef f(x): return 0",
    ]
    loaded = loaded_from(cells, ["f"], seconds=0.2)

    assert loaded.functions["f"](2) == 42
    assert len(loaded.failures["f"]) == 5
    assert "limit of 0.2 s" in loaded.failures["f"][2]
    assert "limit of 0.02 s" in loaded.failures["f"][3]


def test_a_default_that_an_experiment_was_to_provide():
    loaded = loaded_from(["model = build()", "def f(x, fallback=model): return 42"], ["f"])

    assert loaded.functions["f"](2) == 42


def test_a_name_that_ends_up_no_function_is_a_failure():
    loaded = loaded_from(["import math\nf = math.sqrt(2)"], ["f"])

    assert loaded.functions == {}
    assert "did not make `f` a function" in loaded.failures["f"][0]


def test_a_notebook_wide_model_is_pointed_out():
    cells = [
        "from nmtcourse.translator import load_translator\nmodel = load_translator()",
        "def helper(): return model\ndef f(x): return helper()",
    ]
    program = program_of(cells)

    assert "`helper` (cell 2, line 1) reads the notebook-wide `model`" in program.remarks["f"][0]


@pytest.mark.parametrize(
    "value", ["namedtuple('Item', 'a b')", "float('-inf')", "dict()", "torch.nn.CrossEntropyLoss()"]
)
def test_a_constant_or_a_type_is_not_called_notebook_wide_but_an_input_is(value):
    cells = [f"from collections import namedtuple\nItem = {value}", "def f(x): return Item"]

    assert program_of([*cells, "f(3)"]).remarks == {}
    assert "notebook-wide `Item`" in program_of([*cells, "f(Item)"]).remarks["f"][0]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("torch.set_grad_enabled(False)", "set it inside the function"),
        ("_ = torch.autograd.set_grad_enabled(False)", "set it inside the function"),
        ("if True: torch.no_grad().__enter__()", "set it inside the function"),
        ("sys.setrecursionlimit(10**6)", "set it inside the function"),
        ("%run helpers.py", "Upload the exported zip"),
    ],
)
def test_a_skipped_statement_that_may_matter_is_named(line, advice):
    harmless = "torch.manual_seed(0)\nwith torch.set_grad_enabled(False): f(1)"
    program = program_of([f"import sys, torch\n{line}", "def f(x): return torch.ones(x)", harmless])

    (remark,) = program.remarks["f"]
    assert remark.startswith(f"The grader skipped cell 1, line 2: {line}\n") and advice in remark


@pytest.mark.parametrize("name", ["device", "DEVICE", "where"])
def test_a_notebook_wide_device_is_pointed_out(name):
    line = f"{name} = torch.device('cuda' if torch.cuda.is_available() else 'cpu')"
    cells = [f"import torch\n{line}", f"def f(x): return {name}", f"def g({name}): return {name}"]
    program = program_of(cells, ["f", "g"])

    assert list(program.remarks) == ["f"]
    assert f"reads the notebook-wide `{name}`" in program.remarks["f"][0]
    assert line in lines_run(program)


def test_a_needed_statement_runs_even_if_it_calls_a_graded_function():
    program = program_of(
        ["def f(x): return 42", "TABLE = [f(1)]", "def g(x): return TABLE[0]"], "fg"
    )

    assert answer(program, "g") == 42
    assert program.uses["g"] == ["f"]


def test_frames_and_sources_are_the_students_own():
    program = program_of(["", "\n\n!ls \\\n -l\ndef f(x):\n    # \x0c\u2028\n    return x[0]"])
    with load(program, 5) as loaded, pytest.raises(TypeError) as caught:
        loaded.functions["f"](2)

    ours, theirs = traceback.extract_tb(caught.tb)
    assert program.describe(ours.filename, ours.lineno) is None
    assert program.describe(theirs.filename, theirs.lineno) == "cell 2, line 7: return x[0]"
    assert inspect.getsource(loaded.functions["f"]).endswith("return x[0]\n")


def test_torch_decorators_work_and_its_settings_are_left_alone():
    program = extract_source(
        "import torch\nfrom torch import Tensor\nfrom typing import List\n"
        "torch.set_default_device('meta')\ntorch.set_grad_enabled(False)\ntorch.manual_seed(0)\n"
        "torch.backends.cudnn.benchmark = True\n"
        "@torch.jit.script\ndef total(x: Tensor, more: List[int]) -> Tensor:\n"
        "    return x + more[0]\n"
        "def f(x): return total(torch.tensor(x), [40]).item()\n"
        "f = torch.no_grad()(f)\n",
        ["f"],
    )
    assert [line for line in lines_run(program) if line.startswith("torch.")] == []
    assert answer(program) == 42
