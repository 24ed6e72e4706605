"""What `build` and `grade` do about edited references. Neither is stopped by them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nmtkit.authoring.rules.changes import RuleChange, has_the_kits_solutions, rule_change
from nmtkit.authoring.rules.freezing import freeze, recover
from nmtkit.course import Assignment, Course
from nmtkit.course.catalogue import read_catalogue


@contextmanager
def changed_rules_listed(course: Course) -> Iterator[None]:
    """Around the build's own checks. If those pass, each reference that needs it is frozen."""
    from nmtkit.authoring.rules.report import notice  # It is too slow to import for `grade`.

    settled = []
    for assignment in course.released:
        recover(assignment)
        change = rule_change(assignment)
        if text := notice(assignment, change):
            print(f"{text}\n", file=sys.stderr)
        if not change.outdated:
            settled.append(assignment)
    yield
    for assignment in settled:
        freeze(assignment)


@contextmanager
def set_aside_listed(assignment: Assignment) -> Iterator[None]:
    """Around grading."""
    recover(assignment)
    yield
    is_known_to_agree = has_the_kits_solutions(assignment)
    change = RuleChange() if is_known_to_agree else rule_change(assignment, in_full=False)
    if change.outdated or read_catalogue(assignment).set_aside:
        from nmtkit.authoring.rules.report import set_aside

        print(set_aside(assignment, change), file=sys.stderr)
    if change.outdated:
        print("A rule has changed. `nmtkit build` lists all that it touches.", file=sys.stderr)
    else:
        freeze(assignment)
