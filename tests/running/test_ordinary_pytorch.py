"""What runs in a notebook runs in a worker. If the grader does stop it, the grader says so."""

import pytest

from nmtkit.sandbox.obstacles import obstacle
from nmtkit.sandbox.worker.wire import Case, Failure

IMPORTS = """
import copy, io, logging, os, sys, torch
from torch import nn
from torch.utils.data import DataLoader
"""
# Each defines f(x), which doubles a tensor.
ORDINARY = {
    "compile": "@torch.compile\ndef f(x):\n    return 2 * x",
    "compile with options": "@torch.compile(mode='max-autotune')\ndef f(x):\n    return 2 * x",
    "a compiled module": "def f(x):\n    m = nn.ReLU()\n    m.compile()\n    return 2 * m(x)",
    "script": "@torch.jit.script\ndef f(x):\n    return x + x * torch.ones(2, device=x.device)",
    "a scripted module": "def f(x):\n    return 2 * torch.jit.script(nn.ReLU())(x)",
    "trace": "def f(x):\n    return torch.jit.trace(lambda y: 2 * y, x)(x)",
    "loader workers": """
def f(x):
    options = dict(pin_memory=True, persistent_workers=True, prefetch_factor=4, timeout=9)
    return 2 * next(iter(DataLoader(x, 2, num_workers=2, **options)))""",
    "save and load": """
os.makedirs("checkpoints", exist_ok=True)
def f(x):
    torch.save(x, "checkpoints/x.pt")
    return x + torch.load("checkpoints/x.pt", map_location=x.device)""",
    "a notebook's bar": """
from tqdm.notebook import tqdm, trange
def f(x):
    return sum(x for _ in tqdm(trange(2, leave=False), display=False, colour="red"))""",
    "standard output": """
def f(x):
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(line_buffering=True)
        stream.buffer.write("✓".encode(stream.encoding))
        os.write(stream.fileno(), repr((stream.isatty(), stream.name, stream.mode)).encode())
    sys.stdout = io.TextIOWrapper(sys.stdout.buffer, "utf-8")
    logging.basicConfig(stream=sys.stdout)
    logging.warning("doubling")
    return 2 * x""",
    "threads": "def f(x):\n    torch.set_num_threads(4)\n    return 2 * x",
}
CASES = [
    Case("f(x).sum().item()", {"x": "torch.ones(2)"}),
    Case("(f(x) + 0 * x).sum().item()", {"x": "torch.ones(2, device=gpu)"}, gpu=True),
]


@pytest.mark.parametrize("name", ORDINARY)
def test_it_runs_on_the_cpu_and_the_simulated_gpu(runner_of, name):
    outcomes = runner_of(IMPORTS + ORDINARY[name]).run("f", CASES)
    assert [outcome.failure or outcome.value for outcome in outcomes] == [4, 4]


def test_a_copy_of_the_model_adds_to_the_originals_record(runner_of):
    runner = runner_of(
        IMPORTS + "def f(model):\n    copy.deepcopy(model).encode(torch.tensor([[4]]))"
    )
    imports = ("from nmtcourse.probes import ScriptedModel",)
    case = Case("f(m)", {"m": "ScriptedModel(6, 0)"}, imports, observe={"n": "m.count('encode')"})
    assert runner.run("f", [case])[0].observed == {"n": 1}


def test_bytes_and_text_are_printed_in_order(runner_of):
    runner = runner_of(
        IMPORTS + "def f(x):\n    print('é')\n    sys.stdout.buffer.write(b'b')\n    return x"
    )
    assert runner.run("f", CASES[:1])[0].printed == "é\nb"


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("if len(x): raise NotImplementedError", "NotImplementedError"),
        ("return nn.Module()(x)", "RuntimeError"),
        ("return x.long().softmax(0)", "RuntimeError"),
    ],
)
def test_only_the_students_own_raise_means_not_started(runner_of, line, kind):
    outcomes = runner_of(f"{IMPORTS}def f(x):\n    {line}").run("f", CASES)
    assert [outcome.failure.kind for outcome in outcomes] == [kind, kind]


STOPPED = {
    "def f(x):\n    torch.save(x, '/no/such/folder/x.pt')": "A guard",
    "def f(x):\n    import no_such_package": "imports `no_such_package`",
    "from helpers import cut\ndef f(x):\n    return cut(x)": "upload the exported zip",
    "def f(x):\n    __import__('hidden' + str(len(x)))": "needs a package,",
    "def f(x):\n    open('big', 'wb').truncate(2**30)": "A guard",
    "import threading, time\ndef f(x):\n    while True:\n        time.sleep(0.001)\n"
    "        threading.Thread(target=time.sleep, args=[9]).start()": "A guard",
    "def f(x):\n    x.is_cuda and torch.cuda.mem_get_info()\n    return x": "simulated GPU",
}


@pytest.mark.parametrize("source", STOPPED)
def test_the_grader_says_when_it_stopped_the_code(runner_of, source):
    runner = runner_of(IMPORTS + source)
    runner.run("f", CASES)
    assert STOPPED[source] in runner.obstacles["f"]


@pytest.mark.parametrize(
    "failure",
    [
        Failure(["ModuleNotFoundError"], "No module named 'torch.nn.functionnal'"),
        Failure(["RuntimeError"], "Expected all tensors to be on the same device"),
        Failure(["<died>"], "segmentation fault"),
    ],
)
def test_the_students_own_errors_are_no_obstacle(failure):
    assert obstacle(failure) == ""
