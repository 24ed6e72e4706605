"""Messy copies of a real handout notebook, through the whole grader."""

import json
from pathlib import Path

import pytest

from extraction_support import markdown
from intake_support import GREEDY, PDF, found, write, zipped
from nmtkit.grading.pool import grade_all
from nmtkit.results.result import Status

HANDOUT = Path(__file__).parents[2] / "student_template" / GREEDY.notebook_name
SOLUTION = GREEDY.reference.read_text(encoding="utf-8")
IMPORTS, TRIM, DECODE = SOLUTION.replace("\ndef ", "\n\0def ").split("\0")
EXPERIMENTS = [
    "%matplotlib inline\n!pip install absent",
    "from google.colab import drive\nimport torch, absent_package",
    "import os, time\nos.chdir('/absent')\nname = input()\nexit()",
    "for epoch in range(1000):\n    time.sleep(3600)\n    EOS = epoch",
    "trim_at_eos = trim_at_eos([1, 3])\nfrom sacrebleu import corpus_bleu as greedy_decode",
    "print(greedy_decode(model, src)",
]
WITH_A_PROGRESS_BAR = """
from tqdm.notebook import tqdm
plain_trim = trim_at_eos
def trim_at_eos(tokens):
    return plain_trim(list(tqdm(tokens)))
"""


def handout_with(*cells):
    """The blank notebook, lesson and stubs included, with more cells at its end."""
    stored = json.loads(HANDOUT.read_bytes())
    stored["cells"] += [markdown("Mine"), *({"cell_type": "code", "source": c} for c in cells)]
    return json.dumps(stored).encode()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    files = {
        "experiments.ipynb": handout_with(f"%%time\n{DECODE}", TRIM, IMPORTS, *EXPERIMENTS),
        "progress_bar.ipynb": handout_with(SOLUTION, WITH_A_PROGRESS_BAR),
        "side_module.zip": zipped(
            {
                "work/hw (1).IPYNB": handout_with("from evaluate import *"),
                "work/evaluate.py": f"{SOLUTION}\ninput()",
            }
        ),
        "syntax_error.ipynb": handout_with(IMPORTS, f"{TRIM}{DECODE}    give it all back\n"),
        "printed.pdf": PDF,
    }
    graded = []
    grade_all(GREEDY, list(found(folder, write(folder / "class", files)).values()), graded.append)
    return {result.submission: result for result in graded}


@pytest.mark.parametrize("name", ["experiments", "progress_bar", "side_module"])
def test_right_functions_in_a_messy_notebook_get_full_marks(results, name):
    assert results[name].score == GREEDY.max_score


def test_a_syntax_error_costs_its_own_function_and_is_placed(results):
    result = results["syntax_error"]

    assert result.score == GREEDY.settings.points["trim_at_eos"]
    [line] = result.rubric
    assert (line.verdict, line.basis) == ("syntax error", "estimate")
    assert line.places[0].cell


def test_a_pdf_gets_a_row_and_a_reason(results):
    assert (results["printed"].status, results["printed"].score) == (Status.UNREADABLE, 0)
    assert "is a PDF" in results["printed"].notes[0]
