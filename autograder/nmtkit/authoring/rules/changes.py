"""Whether a reference still does what its frozen solutions do, and what no longer fits if not."""

import sys
from functools import partial
from pathlib import Path

import msgspec

from nmtkit.authoring.cached import Cached
from nmtkit.authoring.fresh_python import in_fresh_python
from nmtkit.course import Assignment, Course
from nmtkit.course.catalogue import read_solution
from nmtkit.course.dependencies import meaning
from nmtkit.grading.fingerprints import checks_fingerprint


class HiddenCheck(msgspec.Struct, frozen=True):
    id: str
    function: str
    rule: str
    path: str
    line: int


class RuleChange(msgspec.Struct):
    """It is empty while no rule has changed."""

    checks: list[HiddenCheck] = []  # Those that tell a frozen solution from the reference.
    failed_by_the_reference: list[HiddenCheck] = []
    outdated: list[str] = []  # The paths of frozen solutions and alternatives with an old rule.
    now_right: list[str] = []  # Entries of the catalogue that pass every check.
    about_the_rule: list[str] = []  # Entries that fail only checks of `checks`.

    @property
    def functions(self) -> list[str]:
        return list(dict.fromkeys(check.function for check in self.checks))

    @property
    def outdated_texts(self) -> list[str]:
        return [read_solution(Path(path)) for path in self.outdated]


def rule_change(assignment: Assignment, in_full: bool = True) -> RuleChange:
    """in_full: also try the alternatives and the catalogue, which takes longer."""
    if sys.platform == "win32" or not assignment.reference.is_file():
        return RuleChange()
    if set(map(meaning, assignment.frozen)) <= {meaning(assignment.reference)}:
        return RuleChange()
    from nmtkit.authoring.rules.trial import tried  # It imports pytest, which `grade` avoids.

    others = *assignment.frozen, *assignment.alternatives
    solutions = [(str(path), read_solution(path)) for path in others]
    seed = str(assignment.course.settings.seed)
    cached = Cached(RuleChange, checks_fingerprint(assignment, "cpu"), seed, solutions, in_full)
    try:
        return cached.read() or cached.keep(in_fresh_python(partial(tried, assignment, in_full)))
    except ChildProcessError:
        return RuleChange()  # The checks cannot run at all, and grading will say why.


def has_the_kits_solutions(assignment: Assignment) -> bool:
    """The kit's own tests prove that these agree with each other."""
    kits = Assignment(Course.builtin(), assignment.name)
    own, shipped = ([each.reference, *each.frozen] for each in (assignment, kits))
    there = all(map(Path.is_file, own + shipped))
    return there and list(map(meaning, own)) == list(map(meaning, shipped))
