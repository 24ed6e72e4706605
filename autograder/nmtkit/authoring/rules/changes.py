"""Whether a reference still does what its frozen solutions do, and what no longer fits if not."""

import sys
from functools import partial
from pathlib import Path

from nmtkit.authoring.cached import Cached
from nmtkit.authoring.fresh_python import in_fresh_python
from nmtkit.authoring.rules.trial import RuleChange, tried
from nmtkit.course import Assignment, Course
from nmtkit.course.catalogue import read_solution
from nmtkit.course.dependencies import meaning
from nmtkit.grading.fingerprints import checks_fingerprint


def rule_change(assignment: Assignment, in_full: bool = True) -> RuleChange:
    """in_full: also try the alternatives and the catalogue, which takes longer."""
    if sys.platform == "win32" or not assignment.reference.is_file():
        return RuleChange()
    if set(map(meaning, assignment.frozen)) <= {meaning(assignment.reference)}:
        return RuleChange()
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
