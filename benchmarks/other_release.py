"""Another checkout of the kit, with its own `.venv`, to grade the same class with."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path

from measuring import Time, VoidRunError, measure, timed

from nmtsamples.expected import Expected

# Its benchmark knows where that release keeps these names.
_PREPARE = """import sys; sys.path.insert(0, "benchmarks")
from grading import Course, prepare
prepare(Course.find().assignment(sys.argv[1]), jobs=int(sys.argv[2]))"""


class OtherRelease:
    def __init__(self, checkout: Path, scratch: Path, jobs: int) -> None:
        self.checkout = checkout.resolve()
        self._scratch, self._jobs = scratch, str(jobs)

    def has(self, assignment: str) -> bool:
        return (self.checkout / "assignments" / assignment).is_dir()

    def grade(self, assignment: str, submissions: Path, due: Mapping[str, Expected]) -> Time:
        """With its answer key made. It has its own catalogue, so only its statuses are checked."""
        out = self._scratch / assignment
        self._run("python", "-c", _PREPARE, assignment, self._jobs)
        options = submissions, "--jobs", self._jobs, "--out", out
        time = timed(lambda: self._run("nmtkit", "grade", assignment, *options))
        with (out / "grades.csv").open(encoding="utf-8", newline="") as table:
            statuses = {row["submission"]: row["status"] for row in csv.DictReader(table)}
        if statuses != {name: expected.status for name, expected in due.items()}:
            raise VoidRunError(f"{self.checkout} did not grade every {assignment} notebook.")
        return time

    def _run(self, program: str, *arguments: str | Path) -> None:
        environment = os.environ | {"NMTKIT_CACHE": str(self._scratch / "cache")}
        command = [self.checkout / ".venv/bin" / program, *arguments]
        measure(command, environment=environment, folder=self.checkout)
