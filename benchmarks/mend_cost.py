"""The CPU time that the search for mends adds to a submission, on the attempts of `attempts/`.

    python benchmarks/mend_cost.py [ASSIGNMENT...]

It counts this process and its workers while they look for a mend, confirm one or make an estimate.
Only the submissions that pay for one of those are counted.
"""

import argparse
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from unittest.mock import patch

import msgspec
import psutil

from marking import Attempts
from nmtcourse.checking.extraction import extract
from nmtcourse.checking.extraction.documents import Document
from nmtkit.checks.plugin import ruled_out
from nmtkit.checks.suite import Suite, with_suite
from nmtkit.course import Course
from nmtkit.marking import costs
from nmtkit.marking.examiner import Examiner
from nmtkit.marking.handin import Handin
from nmtkit.marking.marks import FunctionMarking
from nmtkit.sandbox.runner import RunContext
from nmtkit.sandbox.server import Server, fork_server

ATTEMPTS = Path(__file__).with_name("attempts")
SEARCHES = (
    (FunctionMarking, "_without_a_slip"),
    (FunctionMarking, "_with_mends"),
    (costs, "share_for_method"),
)


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0
        self._is_running = False

    def timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            if self._is_running:
                return function(*arguments)
            self._is_running, started = True, cpu_seconds()
            try:
                return function(*arguments)
            finally:
                self._is_running = False
                self.seconds += cpu_seconds() - started

        return wrapper


def cpu_seconds() -> float:
    """Of this process and all below it, living or ended."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def seconds_of_searches(name: str) -> list[float]:
    assignment, found = Course.builtin().assignment(name), []
    files = sorted(ATTEMPTS.glob(f"{name}-*.toml"))
    listed = (msgspec.toml.decode(path.read_bytes(), type=Attempts) for path in files)
    reference = assignment.reference.read_text(encoding="utf-8")
    sources = [attempt.source(reference) for each in listed for attempt in each.attempt]

    def measure(suite: Suite) -> None:
        with fork_server(assignment, 1, "cpu") as [connection], ExitStack() as patches:
            limits, watch = assignment.course.settings.limits, Stopwatch()
            context = RunContext(Server(connection), limits, ruled_out(suite.checks))
            examiner = Examiner(assignment, suite, context)
            examiner.learn_mistakes()
            for owner, method in SEARCHES:
                patches.enter_context(
                    patch.object(owner, method, watch.timed(getattr(owner, method)))
                )
            for source in sources:
                document, watch.seconds = Document.script("attempt.py", source), 0
                graded = examiner.grade(
                    Handin(document, {}, extract(document, assignment.functions))
                )
                if any(line.basis in ("mend", "estimate") for line in graded.deductions):
                    found.append(watch.seconds)

    with_suite(assignment, measure)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*")
    every = sorted({path.stem.partition("-")[0] for path in ATTEMPTS.glob("*.toml")})
    names = parser.parse_args().assignments or every
    seconds: list[float] = []
    for name in names:  # A suite takes over its process.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds += pool.submit(seconds_of_searches, name).result()
    print("| Submissions searched | Median, CPU s | 95th percentile | Most |")
    print("| --- | --- | --- | --- |")
    high = quantiles(seconds, n=20, method="inclusive")[-1]
    print(f"| {len(seconds)} | {median(seconds):.1f} | {high:.1f} | {max(seconds):.1f} |")


if __name__ == "__main__":
    main()
