"""A lesson has many names. Code that may look one up by its text must not take them all in."""

import random

import pytest

from grading_support import COURSE
from nmtcourse.checking.extraction import extract
from nmtcourse.checking.extraction.documents import read_document
from nmtsamples.workshop import Workshop

ATTENTION = COURSE.assignment("attention")
LAST_LINE_OF_STEP = "        return logits, _Dec"


def program_with(line):
    source = ATTENTION.reference.read_text("utf-8")
    assert source.count(LAST_LINE_OF_STEP) == 1
    source = source.replace(LAST_LINE_OF_STEP, f"        {line}\n{LAST_LINE_OF_STEP}")
    saved = Workshop(ATTENTION, random.Random(0)).draft(source).saved()
    return extract(read_document("attention.ipynb", saved), ATTENTION.functions)


def test_the_attributes_of_an_object_are_not_the_names_of_the_notebook():
    line = 'old = vars(state)["h"]'
    assert program_with(line).code().replace(line, "pass") == program_with("pass").code()


@pytest.mark.parametrize("line", ['old = globals().get("h")', 'old = locals()["h"]'])
def test_the_search_for_earlier_readings_never_makes_a_notebook_unreadable(line):
    program = program_with(line)
    assert line in program.code() and not program.missing
