"""The marks stay near the markers', and places are at the fault. The benchmark has all attempts."""

import runpy
from pathlib import Path
from statistics import mean

import pytest

from grading_support import COURSE, edited
from nmtkit.authoring.audit.sources import grade_sources

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
benchmark = runpy.run_path(str(BENCHMARKS / "marking.py"))

ROWS_NEVER_GROW = edited(
    "greedy",
    ("            columns.append(tokens)\n", ""),
    ("            if ended.all():\n                break\n", ""),
)


@pytest.fixture(scope="module")
def attempts():
    paths = [BENCHMARKS / f"attempts/{name}.toml" for name in ("bleu-first", "bleu-beginners")]
    return {
        one.name: (one, result) for path in paths for one, result in benchmark["graded"](path, 1)
    }


def test_the_marks_do_not_drift_from_the_markers(attempts):
    distances = [abs(benchmark["distance"](*pair)) for pair in attempts.values()]
    assert len(distances) == 16
    assert mean(distances) <= 3.5
    assert max(distances) <= 10


@pytest.mark.parametrize(
    ("name", "mistake", "text"),
    [
        ("lower case, and references pooled", "lowercases", ".lower()"),
        ("sorts the caller's list, and the paper's penalty", "sorts_the_references", ".sort("),
        ("sorts the caller's list, and the paper's penalty", "divides_by_no_length", "r / c"),
        ("running length and a percentage", "percent_scale", "100 *"),
    ],
)
def test_a_named_mistake_is_shown_at_its_line(attempts, name, mistake, text):
    _, result = attempts[name]
    [[place]] = [line.places for line in result.rubric if line.mistake == mistake]
    assert text in result.cells[0].text.split("\n")[place.line - 1]


def test_unfinished_code_is_not_explained_by_a_stack_of_mistakes():
    [result] = grade_sources(COURSE.assignment("greedy"), [ROWS_NEVER_GROW])
    assert {diagnosis.id for diagnosis in result.diagnoses} <= {"steps_after_all_have_ended"}
    assert "estimate" in [line.basis for line in result.rubric]
    assert 30 < result.score < 65
