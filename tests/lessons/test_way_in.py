"""Every built-in notebook, as handed out, is quick to start and has help where it is needed."""

import re

import nbformat
import pytest

from handout_support import COURSE, TEMPLATE
from nmtkit.authoring.handout.lesson import ANSWER_TAG

MOST_WORDS = 600


@pytest.fixture(params=COURSE.assignments, ids=lambda assignment: assignment.name)
def cells(request):
    return nbformat.read(TEMPLATE / request.param.notebook_name, 4).cells


def stub_positions(cells):
    """Where the exercises are, warm-ups included."""
    return [
        position
        for position, cell in enumerate(cells)
        if cell.cell_type == "code" and ANSWER_TAG in cell.metadata.get("tags", [])
    ]


def prose(cells):
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_the_first_exercise_comes_within_600_words(cells):
    """Folded text, tables and formulas count too; a table's bars and a list's dashes do not."""
    opening = prose(cells[: stub_positions(cells)[0]])

    assert sum(bool(re.search(r"\w", word)) for word in opening.split()) <= MOST_WORDS
    for said in ("You will build", "Time:", "raise NotImplementedError"):
        assert said in opening


def test_each_exercise_has_three_folded_hints(cells):
    starts = stub_positions(cells)
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        numbers = re.findall(r"<summary>.*?Hint (\d)", prose(cells[start:end]))

        assert numbers == ["1", "2", "3"], cells[start].source


def test_no_lesson_chooses_mps(cells):
    """Students may compute in float64, which MPS does not have."""
    assert not [cell.source for cell in cells if re.search(r"\bmps\b", cell.source)]
