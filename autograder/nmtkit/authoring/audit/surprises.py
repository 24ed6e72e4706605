"""Find programs that pass every public check and still lose many points."""

import multiprocessing
import os
import sys
from functools import cached_property
from pathlib import PurePath

from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.handout.notebooks import student_version
from nmtkit.course import Assignment
from nmtkit.results.result import Result

LARGEST_SURPRISE = 0.12  # Of the assignment's points.
_SECONDS_FOR_A_CHECK = 1
_SECONDS_FOR_A_PROGRAM = 120
_PRELOADED = ["torch._dynamo", "nmtcourse.checking.exercise", "nmtcourse.checks", __name__]


class PublicChecks:
    def __init__(self, assignment: Assignment, journal: Journal) -> None:
        self._assignment = assignment
        self._journal = journal

    @cached_property
    def _files(self) -> dict[str, bytes]:
        tests = student_version(self._assignment).tests.items()
        return {n: text for n, text in tests if PurePath(n).stem in self._assignment.functions}

    def surprise(self, source: str, result: Result) -> str:
        """A sentence, if it passes them all and still loses much."""
        lost = round(result.max_score - (result.score or 0), 2)
        is_large = self._assignment.prices_mistakes and lost > LARGEST_SURPRISE * result.max_score
        if is_large and self.are_passed(source, result):
            return f"passes every public check, and then loses {lost:g} points"
        return ""

    def are_passed(self, source: str, result: Result) -> bool:
        """The checks of the function that loses most come first, as the likeliest to fail."""

        def score(name: str) -> float:
            function = PurePath(name).stem
            return result.score_of(function) - result.max_score_of(function)

        if (verdict := self._journal.read(source, self._files)) is None:
            in_order = {name: self._files[name] for name in sorted(self._files, key=score)}
            verdict = bytes([_passes(source, in_order)])
            self._journal.write(verdict, source, self._files)
        return any(verdict)


def _passes(source: str, files: dict[str, bytes]) -> bool:
    """In a process of its own, since a wrong program may do anything to it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    process = context.Process(target=_exit_with_verdict, args=(source, files))
    process.start()
    process.join(_SECONDS_FOR_A_PROGRAM)
    process.kill()
    process.join()
    return process.exitcode == 0


def _exit_with_verdict(source: str, files: dict[str, bytes]) -> None:
    import torch

    from nmtcourse.checking.exercise import run_public_checks

    torch.set_num_threads(1)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    names: dict[str, object] = {"__name__": "__main__"}
    exec(source, names)
    failures = (run_public_checks({n: files[n]}, names, _SECONDS_FOR_A_CHECK) for n in files)
    os._exit(any(failures))
