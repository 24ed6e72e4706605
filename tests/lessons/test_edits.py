"""What a curious student changes in a solved lesson gives a sensible result or a plain message."""

import contextlib
import io
import shutil
import subprocess
import sys

import matplotlib.pyplot as plt
import pytest
import torch

from handout_support import COURSE, TEMPLATE
from nmtcourse import edits
from nmtcourse.checkpoint import load_checkpoint
from nmtcourse.errors import InputError
from nmtcourse.sampling_results import describe_variety
from nmtcourse.vocab import WordVocabulary
from nmtkit.authoring.handout.filling import solved_notebook

ZOO = """["Where can I buy a ticket for the zoo?", "My sister doesn't like cold soup."]"""
VISIT = '"You are not going to visit my friend tomorrow."'
# By lesson: the text of a cell, what it is changed to, and what the cell then says.
EDITS = {
    "padding": [
        ('"We sing.", ', '"My laptop sings.", ', '<unk> replaces "laptop"'),
        ('("We sing.", "Cantamos."),', '"We sing.",', "A sentence with its translation is needed"),
        ("PAIRS = 256", "PAIRS = 0", "PAIRS must be a whole number"),
    ],
    "training": [
        ("EPOCHS = 1", "EPOCHS = 0.5", "EPOCHS must be a whole number"),
        (VISIT, '"My sister bought a laptop."', '<unk> replaces "laptop"'),
    ],
    "greedy": [
        (ZOO, '"I like tea."', "['Me gusta el té.']"),
        (ZOO, '["My aunt has two black dogs and " * 9]', "[cut off after 40 tokens]"),
        (ZOO, "[]", "A sentence is needed"),
    ],
    "beam_search": [
        ("parent_rows = [2, 0, 0]", "parent_rows = [3, 0, 0]", "There is no row 3"),
        ("beam_size=3, max_len=3", "beam_size=0, max_len=3", "beam_size must be a whole number"),
        ('?", beam_size=5', '?", penalty="linear"', 'penalty must be "gnmt" or "power"'),
    ],
    "bleu": [('"BLEU-1": (1,)', '"BLEU-1": (1)', "The weights of BLEU-1 must add up to 1")],
    "subwords": [("OWN_TEXT = None", 'OWN_TEXT = "Hola, amiga."', "Hola, amiga.\n")],
    "sampling": [
        ('{"top_k": 3}', '{"top_p": 0}', "top_p must be above 0"),
        ('{"temperature": 1.5}', '{"topk": 2}', "There is no setting 'topk'"),
        ('{"top_k": 1},', '{"top_k": 2},', "chrF(method) - chrF(top_k=2)"),
    ],
}


@pytest.fixture(autouse=True)
def off_screen(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))


def lesson_cells(name):
    cells = solved_notebook(COURSE.assignment(name), quick=True).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"][1:]
    return [source for source in code if not source.startswith("grader.")]


def said_by(source, names):
    """What a cell prints, its last value if that is a call on one line, or its plain message."""
    *_, last = source.splitlines()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(f"print({last})" if last.startswith("translate_s") else source, names)
        except InputError as error:
            return str(error)
    return printed.getvalue()


@pytest.mark.parametrize("lesson", EDITS)
def test_an_edited_cell_says_what_happened(lesson):
    left, names = list(EDITS[lesson]), {}
    for source in lesson_cells(lesson):
        for edit in [edit for edit in left if edit[0] in source]:
            old, new, expected = edit
            assert expected in said_by(source.replace(old, new, 1), names)
            left.remove(edit)
        if not left:
            return
        exec(source, names)
    pytest.fail(f"The lesson does not have: {left}")


def test_the_model_that_was_trained_last_is_the_one_that_is_saved():
    cells, names = lesson_cells("training"), {}
    training = next(source for source in cells if "def train_and_watch" in source)
    for source in [*cells, training.replace("dim=96", "dim=16"), cells[-1]]:
        exec(source.replace("PAIRS = 256", "PAIRS = 8").replace("PAIRS = 100", "PAIRS = 8"), names)

    assert load_checkpoint("my-model.safetensors").model.config["dim"] == 16


def test_beam_sizes_may_be_one_number_or_hold_the_baseline():
    assert edits.list_of_beams(4, {"off": {}}) == edits.list_of_beams((1, 4, 4), {"off": {}}) == [4]
    with pytest.raises(InputError, match="Give a beam size above 1"):
        edits.list_of_beams((), {"off": {}})


def test_one_pair_is_not_two_sentences_of_letters():
    assert (
        edits.list_of_pairs(("ab", "cd")) == edits.list_of_pairs([["ab", "cd"]]) == [("ab", "cd")]
    )
    with pytest.raises(InputError, match="not 'ab'"):
        edits.list_of_pairs(["ab", "cd"])


def test_a_row_of_a_tensor_is_marked_as_cut_off_only_without_its_end():
    vocab = WordVocabulary(["a"])
    assert edits.text_with_cut(vocab, torch.tensor([2, 4, 3])) == "a"
    assert edits.text_with_cut(vocab, torch.tensor([2, 4, 4])) == "a a [cut off after 2 tokens]"


def test_a_baseline_that_was_edited_away_is_replaced_by_the_first_setting():
    scores = {"top_k=2": [1.0, 2.0], "plain": [2.0, 4.0]}
    assert "chrF(top_k=2)" in describe_variety(scores, scores, baseline="top_k=1")


def run_python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_a_name_that_a_stopped_cell_never_made_leads_to_that_cell(tmp_path):
    cells = [
        "def build():\n    raise NotImplementedError",
        "SIZE = 2\nmodel = build()",
        "outputs = [model]",
        "print('NEXT', outputs)",
        "print('TYPO'); modle",
    ]
    shown = run_python(
        "from IPython import InteractiveShell\nfrom nmtcourse.checking import kernel\n"
        "shell = InteractiveShell.instance()\nkernel.shorten_errors()\n"
        f"for cell in {cells!r}: shell.run_cell(cell, store_history=True)",
        tmp_path,
    )
    advised, _, misspelt = shown.partition("TYPO")
    assert "NameError" not in advised and "NameError" in misspelt
    assert (
        "This cell needs `outputs`, which is missing because an earlier cell stopped.\n"
        "That cell needs build, which is not written yet.\n"
        "1. Go up to the cell that starts with: SIZE = 2\n"
    ) in advised


def test_a_copy_of_the_template_says_where_the_data_comes_from(tmp_path):
    shutil.copytree(TEMPLATE / "nmtcourse", tmp_path / "copy/nmtcourse")
    shown = run_python(
        "from nmtcourse.translator import *\n"
        "for load in load_translator, load_test_pairs, load_translations:\n"
        "    try: load()\n    except InputError as error: print(error)",
        tmp_path / "copy",
    )
    assert shown.count("come in handout.zip") == 3
