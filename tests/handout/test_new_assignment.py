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


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """In a new course, writes the files that a section gives, and runs its commands."""
    assert main(["init", str(tmp_path / "course")]) == 0
    monkeypatch.chdir(tmp_path / "course")
    settings = Path("assignments/course.toml")
    # Building the built-in assignments too would only take time.
    settings.write_text(settings.read_text("utf-8").partition("\n[assignments.")[0] + "\n", "utf-8")

    def follow(heading, files):
        page = section("new-assignment.md", heading)
        steps = re.findall(r"^(?:Create|Append to) `(.+?)`.*?```\w+\n(.*?)```", page, re.M | re.S)
        assert len(steps) == files
        for name, text in steps:
            Path(name).parent.mkdir(exist_ok=True)
            with Path(name).open("a", encoding="utf-8") as file:
                file.write(text)
        for command in re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines():
            assert main(shlex.split(command)[1:]) == 0, command

    return follow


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


def test_a_new_assignment_is_built_and_graded(follow):
    follow("A first assignment", files=7)

    blank = blank_notebook("repeats")
    assert "groupby" not in blank
    assert Path("build/gradescope/repeats.zip").is_file()
    Path("blank.ipynb").write_text(blank, encoding="utf-8")
    wrong = blank.replace("raise NotImplementedError", "return list(dict.fromkeys(tokens)) #")
    Path("wrong.ipynb").write_text(wrong, encoding="utf-8")

    assert main(["grade", "repeats", "blank.ipynb", "wrong.ipynb"]) == 0

    assert (scores()["repeats"], scores()["blank"]) == (100, 0)
    assert 50 <= scores()["wrong"] <= 70
    assert "not only next door" in feedback("wrong")


@pytest.mark.slow
def test_a_class_and_a_random_function_are_graded(follow):
    follow("Classes and chance", files=5)

    blank = blank_notebook("noise")
    assert "def forward" in blank
    assert "nn.Linear" not in blank
    right = Path("solutions/nmtsolutions/noise.py").read_text(encoding="utf-8")
    choice = "random.choices(range(len(weights)), weights)"
    sources = {
        "by_torch": right.replace(choice, "Tensor(weights).multinomial(1)"),
        "squared": right.replace(choice, "random.choices(range(4), [w * w for w in weights])"),
        "tanh": right.replace(".sigmoid()", ".tanh()"),
        "misnamed": right.replace("self.linear", "self.layer"),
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
