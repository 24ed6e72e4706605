"""The real command on a class with every kind of submission, killed halfway and resumed."""

import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from nmtkit.course import ZONES, Course
from nmtsamples import KINDS, mixed, write_class
from nmtsamples.expected import Expected, disagreements
from nmtsamples.interruption import kill_once_graded, record_dates


@pytest.fixture(scope="module")
def impatient_course(tmp_path_factory):
    """The built-in course, but a hang costs one second."""
    root = tmp_path_factory.mktemp("course")
    for source, zone in zip(Course.builtin().zones, ZONES, strict=True):
        shutil.copytree(source, root / zone)
    settings = root / "assignments/course.toml"
    settings.write_text(re.sub(r"call_seconds = \d+", "call_seconds = 1", settings.read_text()))
    return root


@pytest.mark.slow
def test_a_killed_run_resumes_and_every_row_is_right(impatient_course, tmp_path):
    assignment = Course.at(impatient_course).assignment("bleu")
    submissions, out = tmp_path / "class", tmp_path / "class/results"
    kinds = mixed(dict.fromkeys(KINDS, 1) | {"several_files": 2}, len(KINDS) + 1)
    expectations = write_class(assignment, submissions, kinds)
    command = [sys.executable, "-m", "nmtkit", "grade", "bleu", submissions, "--out", out]
    command += ["--course", impatient_course, "--jobs", "2"]

    before = kill_once_graded(command, out, len(kinds) // 2)
    assert "not_graded" in (out / "grades.csv").read_text(encoding="utf-8")
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert list(disagreements(assignment, out, expectations)) == []
    assert before.items() < record_dates(out).items()
    assert f"{len(before)} unchanged since the last run" in printed
    assert "Confinement in force" in printed
    assert "&lt;script&gt;alert" in (out / "report.html").read_text(encoding="utf-8")

    # The comparison itself can fail: held to the wrong expectation, each row disagrees.
    nothing_fits = Expected(full=assignment.functions, says="words that no feedback has")
    found = disagreements(assignment, out, dict.fromkeys([*expectations, "absent"], nothing_fits))
    assert {problem.partition(":")[0] for problem in found} == {*expectations, "absent"}


def test_a_mix_keeps_its_proportions_and_its_size():
    assert Counter(mixed({"a": 6, "b": 3, "c": 1}, 21)) == {"a": 13, "b": 6, "c": 2}
