"""Follow the manual's examples for authors to the letter."""

import csv
import json
import re
import shlex
import zipfile
from pathlib import Path

import pytest

from manual_support import section
from nmtkit.cli import main

NOISE = '''\
import random

from torch import Tensor, nn


class Gate(nn.Module):
    """Lets a learnt share of each feature through."""

    def __init__(self, size: int) -> None:
        """Make `linear`, a Linear(size, size)."""
        super().__init__()
        self.linear = nn.Linear(size, size)

    def forward(self, x: Tensor) -> Tensor:
        """Float[B, size]: x times sigmoid(linear(x))."""
        return x * self.linear(x).sigmoid()


def pick_token(weights: list[float]) -> int:
    """A random index, with a chance in proportion to its weight."""
    [token] = random.choices(range(len(weights)), weights)
    return token
'''
NOISE_PUBLIC_CHECKS = '''\
import torch

from nmtcourse.checks import call
from nmtcourse.weights import with_weights


def test_half_open(Gate):
    """With all weights 0, the gate lets half through."""
    gate = with_weights(Gate(1), {"linear.weight": [[0.0]], "linear.bias": [0.0]})
    call(gate, torch.tensor([[6.0]])).returns(torch.tensor([[3.0]]))


def test_certain_token(pick_token):
    """A token of weight 0 is never picked."""
    call(pick_token, [0.0, 2.0, 0.0]).returns(1)
'''
# The manual describes these in words.
GATE_IN_A_CASE = '''
from nmtkit.checks import Case


@family(3)
def gates(draw):
    size = draw.randint(2, 4)
    rows = [[draw.randint(-9, 9) / 4 for _ in range(size)]]
    return Case(
        "gate(x)",
        variables={
            "gate": f"with_weights(Gate({size}), {draw.new_seed()})",
            "x": f"torch.tensor({rows}, requires_grad=True)",
        },
        imports=("from nmtcourse.weights import weight_gradients, weight_shapes, with_weights",),
        observe={"shapes": "weight_shapes(gate)", "slopes": "weight_gradients(gate, result, x=x)"},
        method="Gate.forward",
    )


@points("Gate", 2)
def test_shapes_and_gradients(student):
    """Gradients reach x and both weights."""
    student.agrees_with_reference(gates, on=["result", "shapes", "slopes"])
'''


@pytest.fixture(autouse=True)
def empty_course(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path / "course")]) == 0
    monkeypatch.chdir(tmp_path / "course")
    settings = Path("assignments/course.toml")
    # Building the built-in assignments too would only take time.
    settings.write_text(settings.read_text("utf-8").partition("\n[assignments.")[0] + "\n", "utf-8")


def follow(files, commands):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        with Path(name).open("a", encoding="utf-8") as file:
            file.write(text)
    for command in commands:
        assert main(shlex.split(command)[1:]) == 0, command


def blank_notebook(assignment):
    with zipfile.ZipFile("build/handout.zip") as handout:
        [name] = [name for name in handout.namelist() if name.endswith(f"_{assignment}.ipynb")]
        return handout.read(name).decode()


def scores():
    [path] = Path("results").glob("*/grades.csv")
    with path.open(encoding="utf-8-sig") as file:
        return {row["submission"]: float(row["score"]) for row in csv.DictReader(file)}


def feedback(submission):
    [path] = Path("results").glob(f"*/{submission}/results.json")
    results = json.loads(path.read_text(encoding="utf-8"))
    return "\n".join(f"{test['name']}\n{test['output']}" for test in results["tests"])


def test_a_new_assignment_is_built_and_graded():
    page = section("new-assignment.md", "A first assignment")
    steps = re.findall(r"^(?:Create|Append to) `(.+?)`.*?```\w+\n(.*?)```", page, re.M | re.S)
    assert len(steps) == 7
    follow(dict(steps), re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines())

    blank = blank_notebook("repeats")
    assert "groupby" not in blank
    assert Path("build/gradescope/repeats.zip").is_file()
    Path("blank.ipynb").write_text(blank, encoding="utf-8")
    wrong = blank.replace("raise NotImplementedError", "return list(dict.fromkeys(tokens)) #")
    Path("wrong.ipynb").write_text(wrong, encoding="utf-8")

    assert main(["grade", "repeats", "blank.ipynb", "wrong.ipynb"]) == 0

    assert (scores()["repeats"], scores()["blank"]) == (100, 0)
    assert 50 <= scores()["wrong"] <= 70
    assert "not only a neighbour" in feedback("wrong")


@pytest.mark.slow
def test_a_class_and_a_random_function_are_graded():
    page = section("new-assignment.md", "Classes and chance")
    [checks] = re.findall(r"```python\n(.*?)```", page, re.S)
    files = {
        "assignments/course.toml": (
            '[assignments.noise]\ntitle = "Noise"\npoints = { Gate = 60, pick_token = 40 }\n'
        ),
        "assignments/noise/lesson.md": (
            "# Noise\n\n<!-- setup -->\n\n<!-- exercise: Gate -->\n\n<!-- exercise: pick_token -->"
        ),
        "assignments/noise/public_checks.py": NOISE_PUBLIC_CHECKS,
        "solutions/nmtsolutions/noise.py": NOISE,
        "autograder/nmtgraders/test_noise.py": checks + GATE_IN_A_CASE,
    }
    follow(files, ["nmtkit audit noise --seeds 1", "nmtkit build --out build"])

    blank = blank_notebook("noise")
    assert "def forward" in blank
    assert "nn.Linear" not in blank
    choice = "random.choices(range(len(weights)), weights)"
    sources = {
        "by_torch": NOISE.replace(choice, "Tensor(weights).multinomial(1)"),
        "squared": NOISE.replace(choice, "random.choices(range(4), [w * w for w in weights])"),
        "tanh": NOISE.replace(".sigmoid()", ".tanh()"),
        "misnamed": NOISE.replace("self.linear", "self.layer"),
    }
    for name, source in sources.items():
        Path(f"{name}.py").write_text(source, encoding="utf-8")
    Path("blank.ipynb").write_text(blank, encoding="utf-8")

    files = ["blank.ipynb", *(f"{name}.py" for name in sources)]
    assert main(["grade", "noise", *files, "--jobs=1"]) == 0

    assert (scores()["by_torch"], scores()["blank"]) == (100, 0)
    assert max(scores()[name] for name in ("squared", "tanh", "misnamed")) < 100
    assert "of 2000 calls" in feedback("squared")
    assert "Look at Gate.forward" in feedback("tanh")
    assert "Gate.__init__ makes no weight `linear.weight`" in feedback("misnamed")
