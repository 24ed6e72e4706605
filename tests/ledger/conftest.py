"""A stand-in grades, so that these tests take no time."""

from functools import partial
from unittest.mock import MagicMock

import pytest

from ledger_support import StandIn, command, hand_in, write_course
from nmtkit.ledger import run


@pytest.fixture
def grader(monkeypatch):
    stand_in = StandIn()
    monkeypatch.setattr(run, "grade_all", stand_in.grade_all)
    monkeypatch.setattr(run, "fork_server", MagicMock())
    return stand_in


@pytest.fixture
def grade(grader, tmp_path, monkeypatch):
    """Run the command beside a class of two."""
    monkeypatch.chdir(tmp_path)
    for name in ("first", "second"):
        hand_in(tmp_path / "class" / f"{name}.py")

    def grade_(*arguments, assignment="greedy", out="out"):
        grader.graded.clear()
        return command("grade", assignment, *(arguments or ["class"]), *["--out", out] * bool(out))

    return grade_


@pytest.fixture
def settings(tmp_path):
    """Make the working folder a course, with these lines added to its course.toml."""
    return partial(write_course, tmp_path)
