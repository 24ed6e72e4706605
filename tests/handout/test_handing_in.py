"""The self-check and the export, on a student's saved file."""

import os
import re
import shutil
import subprocess
import sys
import types
import zipfile
from functools import partial

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from gradescope_support import run_autograder, unpack
from handout_support import COURSE, NAMES, TEMPLATE
from nmtcourse.checking import frontends, grader, handout, selfcheck
from nmtcourse.checking.saved import SavedFile
from nmtkit.authoring.handout.filling import filled_notebook
from nmtkit.authoring.handout.lesson import UNANSWERED

PADDING = COURSE.assignment("padding")
REFERENCE = PADDING.reference.read_text(encoding="utf-8")


def save(path, source, *more_cells):
    notebook = filled_notebook(PADDING, source)
    notebook.cells += map(new_code_cell, more_cells)
    nbformat.write(notebook, path)
    return path


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The student's folder, which `nmtcourse` takes for the unpacked handout."""
    folder = tmp_path / "handout"
    shutil.copytree(TEMPLATE / "tests", folder / "tests")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(handout, "HANDOUT", folder)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Loading replaces it.
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_told_by_its_contents(name):
    assert handout.assignment_of(TEMPLATE / COURSE.assignment(name).notebook_name) == name


def test_from_a_terminal_in_the_unpacked_handout(built, tmp_path):
    shutil.unpack_archive(built / "handout.zip", tmp_path)
    shutil.copy(tmp_path / "blank/01_padding.ipynb", tmp_path)
    command = [sys.executable, "-m", "nmtcourse.selfcheck", "01_padding.ipynb"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout.count("Not started"), run.stderr) == (1, 3, "")


def test_it_finds_what_only_the_kernel_remembered(folder, capsys):
    source = REFERENCE.replace("batch != PAD", "deleted_helper(batch)")
    path = save(folder / "work.ipynb", source, "while True: pass")
    assert selfcheck.main([str(path)]) == 1
    report = capsys.readouterr().out
    assert report.index("passed  pad_sequences") < report.index("FAILED  padding_mask")
    assert "Rule:     " in report
    assert ": return deleted_helper(batch)" in report


def test_it_gives_the_cell_of_a_syntax_error(folder, capsys):
    path = save(folder / "work.ipynb", REFERENCE)
    path.write_bytes(path.read_bytes().replace(b"return batch != PAD", b"return batch != != PAD"))
    assert selfcheck.main([str(path)]) == 1
    report = capsys.readouterr().out
    assert report.count("FAILED") == 1 and "cell " in report


@pytest.mark.parametrize("content", [None, b"", b"%PDF-1.7", b'{"cells": [{"def make_batch('])
def test_a_file_that_cannot_be_used_is_named(content, folder, capsys):
    if content is not None:
        (folder / "work.ipynb").write_bytes(content)
    assert selfcheck.main(["work.ipynb"]) == 2
    assert "work.ipynb" in capsys.readouterr().err


def test_an_export_is_not_called_ungradable(folder, capsys):
    assert selfcheck.main(["work.zip"]) == 2
    assert "Check the notebook itself" in capsys.readouterr().err


def test_export_takes_the_latest_save_with_its_modules(folder, built, tmp_path, capsys):
    """Only padding_mask is done, by a helper in a file; the student has wandered off, too."""
    os.utime(shutil.copy(TEMPLATE / PADDING.notebook_name, folder), (0, 0))
    (folder / "masks.py").write_text("def real(batch):\n    return batch != 0\n")
    source = "from masks import real\ndef padding_mask(batch):\n    return real(batch)"
    save(folder / "copy.ipynb", source)
    shutil.copy(TEMPLATE / "05_bleu.ipynb", folder)
    os.chdir(folder / "tests")

    grader.Grader("padding").export()

    assert "Unfinished in the saved file: pad_sequences, make_batch" in capsys.readouterr().out
    (export,) = folder.glob("copy_*.zip")
    assert {"copy.ipynb", "masks.py"} <= set(zipfile.ZipFile(export).namelist())
    root = unpack(built / "gradescope/padding.zip", tmp_path)
    assert run_autograder(root, export)["score"] == PADDING.settings.points["padding_mask"]


def test_with_nothing_saved_both_say_so(folder, capsys):
    (folder / "damaged.ipynb").write_text("{")
    in_notebook = grader.Grader("padding")
    in_notebook.self_check()
    in_notebook.export()
    assert capsys.readouterr().out.count("There is no saved padding notebook") == 2


def test_an_endless_loop_is_named_and_the_rest_is_still_checked(folder, capsys, monkeypatch):
    monkeypatch.setattr(selfcheck, "run_exercise", partial(selfcheck.run_exercise, seconds=1))
    source = REFERENCE.replace("return batch != PAD", "while True: print(1)")
    assert selfcheck.main([str(save(folder / "work.ipynb", source))]) == 1
    report = capsys.readouterr().out
    assert "padding_mask ran for too long" in report
    assert re.search(r"cell \d+, line \d+: while True", report)
    assert "passed  make_batch" in report and len(report.splitlines()) < 40


NOT_ALLOWED = {
    "__import__('concurrent.futures').futures.ProcessPoolExecutor(1).submit(abs, 1)": "a process",
    "__import__('multiprocessing').get_context('spawn').Process(target=int).start()": "a process",
    "__import__('subprocess').run([__import__('sys').executable, '-V'])": "a process",
    "__import__('socket').socket().bind(('127.0.0.1', 0))": "uses the network",
    "open(OUTSIDE, 'w').close()": "uses the file",
}


@pytest.mark.parametrize("line", NOT_ALLOWED)
def test_it_refuses_what_the_grader_does_not_allow(line, folder, capsys):
    source = REFERENCE.replace("return batch != PAD", f"{line}; return batch != PAD")
    path = save(folder / "work.ipynb", f"OUTSIDE = {str(folder / 'log.txt')!r}\n{source}")
    assert selfcheck.main([str(path)]) == 1
    report = capsys.readouterr().out
    assert re.search(rf"{NOT_ALLOWED[line]}.*does not allow.\n +At: +cell \d+, line", report)
    assert report.count("FAILED") == 1


def test_it_allows_what_the_grader_allows_and_warns_of_other_packages(folder):
    lines = [
        "import concurrent.futures, tempfile, packaging",
        "concurrent.futures.ThreadPoolExecutor(1).submit(abs, 1).result()",
        "tempfile.TemporaryFile().close(); torch.save(batch, 'batch.pt')",
        "list(torch.utils.data.DataLoader([1], num_workers=2))",
        "return batch != PAD",
    ]
    save(folder / "work.ipynb", REFERENCE.replace(lines[-1], "; ".join(lines)))
    command = [sys.executable, "-m", "nmtcourse.selfcheck", "work.ipynb"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert re.findall(r"Your functions import (\w+)", run.stdout) == ["packaging"]


def test_a_later_change_is_read_as_the_grader_reads_it(folder, capsys):
    source = "FILLER = 0\n" + REFERENCE.replace("batch != PAD", "batch != FILLER")
    assert selfcheck.main([str(save(folder / "work.ipynb", source, "FILLER = 7"))]) == 0
    assert re.search(r"passed  padding_mask\n .*[Cc]ell \d+", capsys.readouterr().out)


SAVED = [
    "LIMIT = 3",
    "class Box:\n    def size(self):\n        return LIMIT",
    "def padding_mask(batch):\n    return Box().size()",
]


@pytest.mark.parametrize(
    ("run_later", "different"),
    [
        ([], []),
        (["trial = 5", "def plot(): pass", "def padding_mask(:", "!ls"], []),
        ([SAVED[2].replace("return ", "# A comment.\n    return  ")], []),
        (["LIMIT = 4", SAVED[0]], []),
        (["LIMIT = 4"], ["LIMIT"]),
        ([SAVED[1].replace("LIMIT", "LIMIT + 1")], ["Box"]),
        (["%%time\ndef padding_mask(batch):\n    return batch"], ["padding_mask"]),
    ],
)
def test_the_saved_code_is_compared_with_what_was_run(run_later, different, folder):
    nbformat.write(new_notebook(cells=[*map(new_code_cell, SAVED)]), folder / "work.ipynb")
    saved = SavedFile.read(folder / "work.ipynb", "padding")
    assert saved.differences([*SAVED, *run_later]) == different
    assert saved.differences([]) == []


def test_unanswered_questions_are_listed(folder):
    notebook = filled_notebook(PADDING, REFERENCE)
    first, second, *others = [cell for cell in notebook.cells if cell.source == UNANSWERED]
    first.source, second.source = f"{UNANSWERED}\nMy answer.", " "
    nbformat.write(notebook, folder / "work.ipynb")
    unanswered = SavedFile.read(folder / "work.ipynb", "padding").unanswered()
    assert unanswered == [str(number) for number in range(2, len(others) + 3)]


def test_unless_it_saved_first_the_export_shows_how_each_answer_ends(folder, capsys):
    notebook = filled_notebook(PADDING, REFERENCE)
    for cell in notebook.cells:
        if "<!-- question:" in cell.source:
            cell.source += "\n\nIn the question's own cell, one two three four five, I tried"
    nbformat.write(notebook, folder / "work.ipynb")
    grader.Grader("padding").export()
    said = capsys.readouterr().out
    assert 'question 2 ends: "... cell, one two three four five, I tried"' in said
    assert "Check below" in said and "WARNING" not in said and "holds your work" not in said


def test_if_nothing_tells_the_open_notebook_it_is_the_one_that_was_run(folder, monkeypatch, capsys):
    os.utime(save(folder / "work.ipynb", REFERENCE), (0, 0))
    shutil.copy(TEMPLATE / PADDING.notebook_name, folder)
    monkeypatch.setattr(frontends, "cells_run", lambda: [REFERENCE])
    grader.Grader("padding").export()
    assert "not clear which notebook is open" in capsys.readouterr().out
    assert [path.name for path in folder.glob("*.zip")] == ["work_export.zip"]


def test_on_colab_the_page_supplies_the_notebook(folder, monkeypatch, capsys):
    (folder / "masks.py").write_text("import warnings\nwarnings.warn('stray')\nFILLER = 0\n")
    source = REFERENCE.replace("return batch != PAD", "import masks; return batch != masks.FILLER")
    reply, downloads = {"ipynb": filled_notebook(PADDING, source)}, []
    page = types.SimpleNamespace(blocking_request=lambda *_, **__: reply)
    files = types.SimpleNamespace(download=downloads.append)
    monkeypatch.setitem(sys.modules, "google.colab", types.ModuleType("google.colab"))
    monkeypatch.setitem(sys.modules, "google.colab._message", page)
    monkeypatch.setitem(sys.modules, "google.colab.files", files)
    in_notebook = grader.Grader("padding")

    in_notebook.self_check()
    report = capsys.readouterr().out
    assert selfcheck.PASSED in report and "Hand in the zip" in report and "stray" not in report
    in_notebook.export()
    assert "masks.py" in zipfile.ZipFile(downloads.pop()).namelist()

    reply["ipynb"] = filled_notebook(PADDING, REFERENCE)
    in_notebook.export()
    assert "Download .ipynb" in capsys.readouterr().out and not downloads
    reply.clear()
    in_notebook.self_check()
    assert "Download it" in capsys.readouterr().out
    assert not list(folder.glob("*.ipynb"))
