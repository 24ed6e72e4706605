"""What `build` and `grade` print about changed rules. Neither is stopped by them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nmtkit.authoring.rules.changes import Change, freeze, has_the_kits_solutions, rule_change
from nmtkit.course import Assignment, Course
from nmtkit.course.catalogue import read_catalogue


@contextmanager
def changed_rules_listed(course: Course) -> Iterator[None]:
    """Around the build's own checks. If those pass, each reference that needs it is frozen."""
    from nmtkit.authoring.rules.report import notice

    settled = []
    for assignment in course.released:
        change = rule_change(assignment)
        if text := notice(assignment, change):
            print(f"{text}\n", file=sys.stderr)
        if not change.outdated:
            settled.append(assignment)
    yield
    for assignment in settled:
        try:
            if path := freeze(assignment):
                print(f"Frozen:         {path}. Keep it with the course.")
        except OSError as error:
            print(f"Warning:        {assignment.name}'s solution was not frozen: {error}")


def print_set_aside(assignment: Assignment) -> None:
    is_known_to_agree = has_the_kits_solutions(assignment)
    change = Change() if is_known_to_agree else rule_change(assignment, in_full=False)
    if change.outdated or read_catalogue(assignment).set_aside:
        from nmtkit.authoring.rules.report import set_aside  # It is slow to import.

        print(set_aside(assignment, change), file=sys.stderr)
    if change.outdated:
        print("A rule has changed. `nmtkit build` lists all that it touches.", file=sys.stderr)
