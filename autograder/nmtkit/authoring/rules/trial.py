"""Put the frozen solutions through the hidden checks, beside the reference."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from nmtkit.authoring.rules.changes import HiddenCheck, RuleChange
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.key import AnswerKey
from nmtkit.checks.plugin import Check, ruled_out
from nmtkit.checks.suite import Suite, with_suite
from nmtkit.course import Assignment
from nmtkit.course.catalogue import read_mistakes, read_solution
from nmtkit.sandbox.runner import RunContext
from nmtkit.sandbox.server import Server, fork_server


def tried(assignment: Assignment, in_full: bool) -> RuleChange:
    """Call it in a Python of its own, since the hidden tests take over the import path."""
    sys.path.append(str(assignment.course.library_dir.parent))
    found: list[RuleChange] = []

    def find(suite: Suite) -> None:
        limits = assignment.course.settings.limits
        with fork_server(assignment, judges=1, device="cpu") as [connection]:
            context = RunContext(Server(connection), limits, ruled_out(suite.checks))
            found.append(_Trial(assignment, suite, AnswerKey(assignment, context)).change(in_full))

    with_suite(assignment, find)
    return found[0]


class _Trial:
    def __init__(self, assignment: Assignment, suite: Suite, key: AnswerKey) -> None:
        self._assignment = assignment
        self._suite = suite
        self._key = key
        self._by_reference = list(self._failed("", suite.checks))
        # A check that the reference fails says nothing about another program.
        self._sound = [check for check in suite.checks if check not in self._by_reference]

    def change(self, in_full: bool) -> RuleChange:
        checks, differences = self._suite.checks, {}
        for path in self._assignment.frozen:
            failed = list(self._failed(read_solution(path), checks))
            if failed != self._by_reference:
                differences[str(path)] = failed + self._by_reference
        if not differences:
            return RuleChange()
        changed = [check for check in checks if any(check in one for one in differences.values())]
        change = RuleChange(
            checks=list(map(_described, changed)),
            failed_by_the_reference=list(map(_described, self._by_reference)),
            outdated=list(differences),
        )
        if in_full:
            self._sort_the_catalogue(change, changed)
            change.outdated += map(str, filter(self._is_wrong, self._assignment.alternatives))
        return change

    def _is_wrong(self, solution: Path) -> bool:
        return any(self._failed(read_solution(solution), self._sound))

    def _sort_the_catalogue(self, change: RuleChange, changed: list[Check]) -> None:
        for mistake in read_mistakes(self._assignment, change.outdated_texts):
            if mistake.function in change.functions:
                own = [check for check in self._sound if check.function == mistake.function]
                failed = self._failed(mistake.source, own)
                if not (first := next(failed, None)):
                    change.now_right.append(mistake.id)
                elif first in changed and all(check in changed for check in failed):
                    change.about_the_rule.append(mistake.id)

    def _failed(self, source: str, checks: Sequence[Check]) -> Iterator[Check]:
        """An empty source is the reference."""
        attempt = Attempt(self._key.reference, self._key, source, needs_right_values=False)
        return (check for check in checks if self._suite.run(check, attempt))


def _described(check: Check) -> HiddenCheck:
    path, lines_above, _ = check.item.reportinfo()
    return HiddenCheck(check.id, check.function, check.rule, str(path), (lines_above or 0) + 1)
