"""A function is graded as Run All leaves it, or as it stood before a later change."""

import json
from importlib.util import find_spec
from pathlib import Path

import msgspec
import pytest

from extraction_support import answers, lines_run, program_of, read_cases
from nmtcourse.checking.extraction import Program, extract_file
from nmtcourse.checking.extraction.slicing import MOST_READINGS
from nmtcourse.checking.handout import HANDOUT, graded_functions

LATER_CHANGES = read_cases(Path(__file__).with_name("later_changes.txt"))
F = "def f(x): return BASE + x"


@pytest.mark.parametrize("title", LATER_CHANGES)
def test_a_function_that_a_later_cell_spoils_has_a_right_reading(title):
    program = program_of(LATER_CHANGES[title])

    assert 42 in answers(msgspec.json.decode(msgspec.json.encode(program), type=Program), "f", 0.02)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["BASE = 0", F, "BASE = 40\nprint(f(2))"], [42, 2]),
        (["BASE = 40", F, "BASE = 0\nprint(f(2))"], [2, 42]),
        (["BASE = 40", F, "BASE = 0", "print(f(2))\nBASE = 40"], [42, 2]),
        (["BASE = 40", "BASE = 0", F], [2]),
        (["BASE = 40", F, "BASE = 40"], [42]),
        ([F, "BASE = 40"], [42]),
        (["import math", "def f(x): return math.floor(42.5)", "import math"], [42]),
        (["import time", "def f(x): return time() > 0", "from time import time"], [1, "TypeError"]),
        (["def f(x): return 42", "def f(x): return 0"], [0]),
        (["def f(x): return 42", "f = lambda x: 0"], [0]),
        (["def f(x): return 42", "def other(x): return 0\nf = other"], [0]),
        (["def f(x): return 0", "from operator import neg as f"], [0]),
        (["def f(x): return 42", "def f(x): return 0\nprint('unfinished'"], [42]),
        (["BASE = 40", F, "BASE = 0\nprint('unfinished'"], [42]),
        (["def f(x): ...", "def f(x): return 42\nprint('unfinished'"], [42]),
    ],
)
def test_the_readings_and_their_order(cells, expected):
    assert list(answers(program_of(cells))) == expected


@pytest.mark.parametrize("name", ["model", "optimizer", "train", "history", "config"])
def test_what_a_variable_is_called_makes_no_difference(name):
    cells = [f"{name} = dict(a=0)", f"def f(x): return {name}['a']", f"{name}.update(a=42)"]

    assert list(answers(program_of(cells))) == [42, 0]


def test_of_many_changes_the_latest_are_tried_and_the_function_as_it_was_defined():
    cells = ["BASE = 40", F, *(f"BASE = {100 + number}" for number in range(60))]

    found = list(answers(program_of(cells)))

    assert found == [*range(161, 161 - MOST_READINGS, -1), 42]


def test_a_reading_names_the_cell_that_changed_things():
    program = program_of(["BASE = 40", F, "print(1)", "step = 1\nBASE = step"])
    (reading,) = program.readings("f")

    assert "`BASE`" in reading.note
    assert "cell 4, line 2: BASE = step" in reading.note
    assert "cell 4, line 2" in program.remarks["f"][-1]


def test_experiments_that_only_read_what_the_function_needs_are_not_run():
    program = program_of(
        """
        SIZE, CONFIG, history = 40, {"step": 2}, []
        def f(x):
            history.append(x)
            return SIZE + CONFIG["step"]
        ---
        def experiment(model, config):
            return [f(x) for x in range(config["step"])]
        network = build(SIZE, CONFIG)
        experiment(network, CONFIG)
        print(CONFIG, experiment(network, CONFIG), history)
        scores = CONFIG.get("step") * f(network)
        """
    )
    assert [line[:5] for line in lines_run(program)] == ["SIZE,", "def f"]
    assert program.readings("f") == []


def test_using_an_instance_does_not_change_its_class():
    use = "net = Net().to('cpu')\nnet.train()\nnet.a = 1\nNet().to('cpu').train()\nshow(Net)"
    program = program_of(["class Net: pass", use], ["Net"])

    assert lines_run(program) == ["class Net: pass"]


@pytest.mark.parametrize(
    ("cells", "sentence"),
    [
        (["def f(x): return 1", "", "def f(x): return 2"], "is graded, which is in cell 3"),
        (["def f(x): return 1", "def f(x): return 2\n("], "Jupyter runs none of that cell"),
        (["def f(x): return 1", "%%timeit\ndef f(x): return 2"], "cell 2, line 2, but that cell"),
        (["def f(x): return 1", "def f(x):\n raise NotImplementedError\n 2 + x"], "cell 2, line 2"),
    ],
)
def test_another_definition_is_named_even_at_full_marks(cells, sentence):
    (notice,) = program_of(cells).notices["f"]

    assert sentence in notice


@pytest.mark.parametrize(
    ("cell", "sentence"),
    [
        ("%%timeit -n1\ndef f(x): return 1", "Delete the `%%timeit` line"),
        ("def f(x):\n    raise NotImplementedError\n    return 1", "Delete the `raise` above"),
    ],
)
@pytest.mark.parametrize("first", ["", "def f(x): raise NotImplementedError"])
def test_an_answer_that_cannot_run_is_not_called_blank(first, cell, sentence):
    program = program_of([first, cell])

    assert program.stubs == []
    assert sentence in program.missing["f"]
    assert "cell 2, line 2" in program.missing["f"]


def test_the_usual_notebook_has_one_reading_and_nothing_to_say():
    program = program_of(["def f(x): ...", "BASE = 40", F, "print(f(BASE))"])

    assert (program.readings("f"), program.notices, program.remarks) == ([], {}, {})


@pytest.mark.parametrize(
    ("making", "path"),
    [
        ("os.makedirs('saved', exist_ok=True)", "'saved/a.txt'"),
        ("FOLDER = 'saved'\nif not os.path.isdir(FOLDER): os.mkdir(FOLDER)", "f'{FOLDER}/a.txt'"),
        ("FOLDER = Path('saved')\nFOLDER.mkdir()", "FOLDER / 'a.txt'"),
        ("Path('saved').mkdir()", "os.path.join('saved', 'a.txt')"),
        ("!mkdir -p saved", "'saved/a.txt'"),
    ],
)
def test_a_folder_that_the_function_saves_into_is_made(tmp_path, monkeypatch, making, path):
    monkeypatch.chdir(tmp_path)
    setup = "import os\nfrom pathlib import Path\nos.makedirs('plots', exist_ok=True)"
    program = program_of([setup, making, f"def f(x): return Path({path}).write_text('a' * 42)"])

    assert next(answers(program)) == 42
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]


@pytest.mark.parametrize("path", sorted(HANDOUT.glob("*.ipynb")), ids=lambda path: path.stem)
def test_no_experiment_of_a_lesson_is_needed_by_its_solution(path):
    name = path.stem.partition("_")[2]
    cells = json.loads(path.read_bytes())["cells"]
    blank = extract_file(path, graded_functions(name))
    first_stub = min(
        int(source.label.split()[1])
        for source in blank.sources.values()
        if "raise NotImplementedError" in source.text
    )
    cells.insert(first_stub, Path(find_spec(f"nmtsolutions.{name}").origin).read_text("utf-8"))

    program = program_of(cells, graded_functions(name))

    assert (blank.stubs, blank.earlier) == (blank.graded, {})
    assert (program.stubs, program.missing, program.earlier, program.notices) == ([], {}, {}, {})
