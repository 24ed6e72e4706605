"""The public checks pass right code, fail wrong code, and say why."""

import numpy as np
import pytest
import torch

from handout_support import COURSE, NAMES, as_notebook, public_results
from nmtcourse.checking.exercise import run_public_checks
from nmtcourse.checking.problems import most_useful_first
from nmtcourse.checks import same
from nmtkit.authoring.handout.filling import answer_cells
from nmtkit.authoring.handout.notebooks import blank_notebook, student_version

RIGHT = [
    pytest.param(assignment, path, id=f"{assignment.name}-{path.stem}")
    for assignment in COURSE.assignments
    for path in (assignment.reference, *assignment.alternatives)
]


def failures(name, source, monkeypatch):
    results = public_results(COURSE.assignment(name), as_notebook(source, monkeypatch))
    return [message for messages in results.values() for message in messages if message]


def changed(name, old, new):
    source = COURSE.assignment(name).reference.read_text(encoding="utf-8")
    assert old in source
    return source.replace(old, new)


@pytest.mark.parametrize(("assignment", "path"), RIGHT)
def test_every_right_solution_passes(assignment, path, monkeypatch):
    assert not failures(assignment.name, path.read_text(encoding="utf-8"), monkeypatch)


@pytest.mark.parametrize("name", NAMES)
def test_every_check_tells_a_stub_that_it_is_not_started(name, monkeypatch):
    """The stubs run after the notebook's own cells, so their signatures' names must be there."""
    assignment = COURSE.assignment(name)
    notebook = blank_notebook(assignment)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    stubs = [cell.source for cell in answer_cells(notebook).values()]
    imports = [
        line
        for source in code[1:3]
        for line in source.split("\n")
        if line.startswith(("import ", "from "))
    ]
    compiled = "\n".join([*imports, *stubs])
    results = public_results(assignment, as_notebook(compiled, monkeypatch))
    assert set(results) == set(assignment.functions)
    assert all("Not started" in (text or "") for texts in results.values() for text in texts)


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        ("padding", "batch != PAD", "batch == PAD", "True means a real token"),
        ("padding", "batch != PAD", "(batch != PAD).long()", "has dtype int64, not bool"),
        ("padding", "return batch != PAD", "batch != PAD", "`return` missing"),
        ("padding", ", device=device).reshape", ").reshape", "device='cuda'"),
        ("padding", "[[*source, EOS] for", "[source.__iadd__([EOS]) for", "changed an argument"),
        (
            "padding",
            "    rows = []",
            "    rows = []\n    torch.nn.utils.rnn.pad_sequence([torch.ones(1)])",
            "pad_sequence, which is ruled out",
        ),
        ("training", "optimizer.zero_grad()", "pass", "gradients of the first batch"),
        ("training", "int((tgt_out != PAD).sum())", "1", "6 and 2 real targets"),
        ("training", "log_softmax(dim=-1)", "softmax(dim=-1).log()", "does not fit in a float"),
        ("training", "batch.to(device)", "batch", "same device"),
        (
            "training",
            "logits, state = model.step",
            "logits, _ = model.step",
            "state from the step before",
        ),
        ("bleu", "(abs(length - hyp_len), length)", "abs(length - hyp_len)", "does not matter"),
        ("bleu", "if hyp_len == 0:", "if False:", "brevity_penalty raised ZeroDivisionError"),
    ],
)
def test_a_slip_is_explained(name, old, new, told, monkeypatch):
    messages = failures(name, changed(name, old, new), monkeypatch)
    assert any(told in message for message in messages), messages


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        ("beam_search", "in finished + live", "in finished", "Only the finished hypothesis"),
        ("experiments", "log_prob in live:", "log_prob in []:", "Only the finished hypothesis"),
    ],
)
def test_the_first_failure_is_about_the_slip(name, old, new, told, monkeypatch):
    names = as_notebook(changed(name, old, new), monkeypatch)
    found = run_public_checks(student_version(COURSE.assignment(name)).tests, names)
    graded = [failure for failure in found if failure.exercise.endswith("beam_search")]
    assert told in str(most_useful_first(graded)[0])


def test_a_name_that_is_missing_or_reused_is_explained(monkeypatch):
    messages = "".join(failures("bleu", "brevity_penalty = 0.5", monkeypatch))
    assert "ngram_counts is not defined yet" in messages
    assert "brevity_penalty is now a value of type float, not a function" in messages


@pytest.mark.parametrize(
    ("got", "expected", "verdict"),
    [
        ((np.int64(1), torch.tensor(2)), [1, 2], True),
        (np.array([[1, 2]]), [[1, 2]], True),
        (1.00019, 1.0, True),
        (1.00021, 1.0, False),
        (float("nan"), 1.0, False),
        ("ab", ["a", "b"], False),
        ([1], [1, 2], False),
        ([[1]], torch.tensor([[1]]), False),
        (torch.ones(1), torch.ones(()), False),
        (torch.ones(1, dtype=torch.float64), torch.ones(1), True),
        (torch.ones(1, dtype=torch.int32), torch.tensor([1]), False),
        (torch.tensor([-torch.inf]), torch.tensor([-torch.inf]), True),
        ({("a",): 1, ("b",): 0}, {("a",): 1}, False),
    ],
)
def test_comparison_keeps_the_notebooks_promises(got, expected, verdict):
    assert same(got, expected) is verdict
