"""From the handout, through a real kernel and Otter's export, to a Gradescope result."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from gradescope_support import borrow_answer_key, run_autograder, unpack
from handout_support import COURSE, NAMES, TEMPLATE
from nmtcourse.checking.selfcheck import PASSED
from nmtkit.authoring.handout.filling import answer_cells, solve
from nmtkit.authoring.handout.notebooks import blank_notebook
from nmtkit.authoring.handout.preview import (
    check_reports,
    execute,
    self_check_report,
    solved_earlier_notebooks,
)
from slow_support import slow_except

STANDS_ALONE = """\
import os, sys, nmtcourse
assert os.path.samefile(os.path.dirname(nmtcourse.__file__), "nmtcourse")
assert not {"nmtkit", "nmtsolutions", "nmtgraders"} & set(sys.modules)
"""


def made_small(notebook, assignment):
    """The handed-out notebook with its long cells made small, and no other change."""
    for cell, small in zip(notebook.cells, blank_notebook(assignment, True).cells, strict=True):
        for line, other in zip(cell.source.split("\n"), small.source.split("\n"), strict=True):
            assert line.partition("=")[0] == other.partition("=")[0]
        cell.source = small.source
    return notebook


@pytest.mark.parametrize("name", slow_except({"greedy"}, NAMES))
def test_a_solved_notebook_runs_and_earns_everything(name, built, handout, tmp_path, monkeypatch):
    """It starts renamed, in a folder that holds only itself and the zip, as on Colab."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assignment, folder = COURSE.assignment(name), tmp_path / "mis deberes"
    notebook = made_small(nbformat.reads(handout[assignment.notebook_name], 4), assignment)
    warmups = answer_cells(notebook, warmups=True)
    solve(notebook, assignment)
    folder.mkdir()
    earlier = [item for item in solved_earlier_notebooks(assignment).items() if ".ipynb" in item[0]]
    for file, text in earlier:
        (folder / file).write_bytes(text)
    nbformat.write(notebook, folder / "práctica (1).ipynb")
    shutil.copy(built / "handout.zip", folder)

    notebook.cells.append(new_code_cell(STANDS_ALONE))
    execute(notebook, folder)

    reports = check_reports(notebook)
    assert len(reports) == len(assignment.functions) + len(warmups)
    assert all("All test cases passed" in report for report in reports), reports
    assert PASSED in self_check_report(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert {path.name for path in folder.glob("*.ipynb")} == {"práctica (1).ipynb", *dict(earlier)}

    (export,) = folder.glob("práctica*.zip")
    root = unpack(built / "gradescope" / f"{name}.zip", tmp_path)
    borrow_answer_key(root, assignment)
    assert run_autograder(root, export)["score"] == 100
    blank = run_autograder(root, TEMPLATE / assignment.notebook_name)
    assert blank["score"] == 0
    assert sum(test.get("max_score", 0) for test in blank["tests"]) == pytest.approx(100)
