"""Find programs that pass every public check and still lose many points."""

import multiprocessing
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.handout.notebooks import student_version
from nmtkit.course import Assignment
from nmtkit.results.result import Result

LARGEST_SURPRISE = 0.12  # Of the assignment's points.
_SECONDS_FOR_A_CHECK = 1
_SECONDS_FOR_A_PROGRAM = 120
_PRELOADED = ["torch._dynamo", "nmtcourse.checking.exercise", "nmtcourse.checks", __name__]


def surprises(
    assignment: Assignment, graded: Iterable[tuple[str, Result]], journal: Journal
) -> Iterator[tuple[int, str]]:
    """For each (source, result) that is a surprise, its place and a sentence."""
    if not assignment.prices_mistakes:
        return
    files = {
        name: text
        for name, text in student_version(assignment).tests.items()
        if name.removesuffix(".py") in assignment.functions
    }
    for place, (source, result) in enumerate(graded):
        lost = round(result.max_score - (result.score or 0), 2)
        if lost > LARGEST_SURPRISE * result.max_score:
            # The checks of the function that loses most are the likeliest to fail.
            cost = {f: result.score_of(f) - result.max_score_of(f) for f in assignment.functions}
            in_order = dict(sorted(files.items(), key=lambda file: cost[PurePath(file[0]).stem]))
            if (verdict := journal.read(source, files)) is None:
                verdict = bytes([_passes(source, in_order)])
                journal.write(verdict, source, files)
            if any(verdict):
                yield place, f"passes every public check, and then loses {lost:g} points"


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
