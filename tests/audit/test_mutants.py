"""The mutation audit, on a course small enough to know every mutant of."""

import sys
from textwrap import dedent

import pytest

from nmtcourse.errors import InputError
from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.mutants import UNEXPLAINED, audit_mutants, read_reasons
from nmtkit.authoring.audit.mutation import Mutant, mutants_of
from nmtkit.course import Course
from nmtkit.course.catalogue import solutions_to_edit

SOLUTION = '''
def is_empty(length: int | None) -> bool:
    """True if length == 0."""
    return length == 0  # A comment.
'''
CHECKS = """
import pytest
from nmtkit.checks.cases import Case, family

@family(2)
def lengths(draw):
    return Case(f"is_empty({draw.in_turn(0, 2)})")

@pytest.mark.points("is_empty", 1)
def test_emptiness(student):
    "Only 0 is empty."
    student.agrees_with_reference(lengths)
"""
SETTINGS = """
format = 1
kit = "0.3.0"
seed = 1
marking = { method = "checks" }
[assignments.sizes]
title = "Sizes"
points = { is_empty = 100 }
"""


def mutant(comparison):
    return Mutant("is_empty", "return length == 0", f"return length {comparison}")


def reason(comparison, extra=""):
    return dedent(f"""
        [[survivor]]
        function = "is_empty"
        before = "return length == 0"
        after = ["return length {comparison}"]
        reason = "Looked at."
        {extra}
    """)


@pytest.fixture
def assignment(tmp_path, monkeypatch):
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path / "cache"))
    conftest = Course.builtin().graders_dir / "conftest.py"
    files = {
        "assignments/course.toml": SETTINGS,
        "solutions/nmtsolutions/sizes.py": SOLUTION,
        "solutions/nmtsolutions/survivors/sizes.toml": "format = 1",
        "autograder/nmtgraders/__init__.py": "",
        "autograder/nmtgraders/conftest.py": conftest.read_text(encoding="utf-8"),
        "autograder/nmtgraders/test_sizes.py": CHECKS,
    }
    for name, text in files.items():
        path = tmp_path / "course" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return Course.at(tmp_path / "course").assignment("sizes")


def file_reasons(assignment, text):
    (assignment.course.solutions_dir / "survivors" / "sizes.toml").write_text(text, "utf-8-sig")


def test_mutants_leave_annotations_docstrings_and_comments_alone():
    changes = ["!= 0", "< 0", "<= 0", "== -1", "== 1", "> 0", ">= 0"]
    assert mutants_of(SOLUTION) == [mutant(change) for change in changes]


def test_a_mutant_is_the_same_after_its_line_has_moved():
    moved = mutants_of("import math\n\n" + SOLUTION.replace("A comment", "Another"))
    assert moved == mutants_of(SOLUTION)
    assert {each.line_number for each in moved} == {6}


def test_a_removed_decorator_is_described():
    (removal,) = mutants_of("@cache\ndef answer():\n    return None\n")
    assert removal == Mutant("answer", "@cache", "")


def test_only_a_reason_excuses_a_survivor(assignment):
    unexplained = audit_mutants(assignment, Journal(assignment))
    assert [(s.mutant, s.reason) for s in unexplained.survivors] == [(mutant("<= 0"), UNEXPLAINED)]
    assert (unexplained.caught, unexplained.rate, unexplained.ok) == (6, 6 / 7, False)

    file_reasons(assignment, "format = 1" + reason("<= 0"))
    explained = audit_mutants(assignment, Journal(assignment))
    assert (explained.total, explained.missed, explained.rate, explained.ok) == (7, 0, 1, True)


def test_reasons_that_do_not_fit_fail_the_audit(assignment):
    admitted = reason("<= 0", "changes_behaviour = true")
    file_reasons(assignment, "format = 1" + admitted + reason("> 0") + reason("== 99"))
    report = audit_mutants(assignment, Journal(assignment))
    assert [(s.reason, s.missed) for s in report.survivors] == [("Looked at.", True)]
    assert report.problems == (
        f"A reason is on file for no mutant: {mutant('== 99')}",
        f"Said to be still right, yet it loses points: {mutant('> 0')}",
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [("format = 2", "format 2"), ("format = 1\n[[survivor]]", "missing required"), ("=", "line 1")],
)
def test_an_unusable_file_of_reasons_is_named(assignment, text, cause):
    file_reasons(assignment, text)
    with pytest.raises(InputError, match=rf"sizes\.toml.*{cause}"):
        read_reasons(assignment)


def test_a_missing_cosmic_ray_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cosmic_ray", None)
    with pytest.raises(InputError, match="pip install"):
        mutants_of(SOLUTION)


@pytest.mark.parametrize("built_in", Course.builtin().assignments, ids=lambda each: each.name)
def test_every_reason_on_file_is_for_a_line_of_the_frozen_solution(built_in):
    solution = " ".join(solutions_to_edit(built_in)[0].split())
    assert [each for each in read_reasons(built_in) if each.before not in solution] == []
