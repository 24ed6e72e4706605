"""How fast grading is, as ratios measured in one run. Give it a quiet Linux machine.

Every class is new, with no two notebooks alike, and goes into an empty results folder, confined.
Its rows are then checked, so that a fast wrong run counts for nothing.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from measuring import Cost, Time, VoidRunError, measure, timed
from other_release import OtherRelease
from otter_baseline import OtterBaseline

from nmtkit.authoring.bundle import write_bundle
from nmtkit.course import Assignment, Course
from nmtkit.grading.pool import prepare
from nmtkit.ledger.folder import ResultsFolder
from nmtkit.sandbox.confinement.policy import shortfall
from nmtsamples import mixed, write_class
from nmtsamples.expected import Expected, disagreements

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import gradescope_support

JOBS = 2
NMTKIT = str(Path(sys.executable).with_name("nmtkit"))
CHEAP = "bleu"  # It uses no tensors.
TIMES_OTTER, USUAL_TIMES_OTTER = {"beam_search": 25, "transformer": 15}, 20
TIMES_ANOTHER_RELEASE = {"beam_search": 2}

# Per hundred submissions. A mistake is any of the catalogue; a right one is any right solution.
MIX = {
    "right": 30,
    "otter_export": 12,
    "magics": 4,
    "wild_cells": 4,
    "missing_package": 2,
    "fixed_further_down": 2,
    "nested_in_a_zip": 1,
    "mistake": 35,
    "unfinished": 3,
    "syntax_error": 2,
    "blank": 2,
    "returns_none": 1,
    "never_ends": 1,
    "pdf": 1,
}


class Figure(NamedTuple):
    measure: str
    measured: str
    target: str
    met: bool


def _ratio(title: str, ours: Time, theirs: Time, target: float) -> Figure:
    by_clock, by_cpu = theirs.seconds / ours.seconds, theirs.cpu_seconds / ours.cpu_seconds
    return Figure(
        title,
        f"{by_clock:.2f} times ({ours.seconds:.1f} s against {theirs.seconds:.1f} s); by CPU time "
        f"{by_cpu:.2f} ({ours.cpu_seconds:.1f} s against {theirs.cpu_seconds:.1f} s)",
        f"at least {target} times",
        by_clock >= target,
    )


class Benchmarks:
    def __init__(
        self, folder: Path, mix: dict[str, int], size: int, repeats: int, against: Path | None
    ) -> None:
        self.other = against and OtherRelease(against, folder / "other", JOBS)
        self.folder, self.mix, self.size, self.repeats = folder, mix, size, repeats
        self.course = Course.find()
        self.key_seconds: dict[str, float] = {}

    @cached_property
    def otter(self) -> OtterBaseline:
        return OtterBaseline(self.folder / "otter")

    @cached_property
    def otter_time(self) -> Time:
        return self.otter.time_for_each(JOBS, self.repeats)

    def prepared(self, name: str) -> Assignment:
        """The answer key is made once for a seed, not for each class, so it is timed apart."""
        assignment = self.course.assignment(name)
        if name not in self.key_seconds:
            started = time.perf_counter()
            prepare(assignment, jobs=JOBS)
            self.key_seconds[name] = time.perf_counter() - started
        return assignment

    @contextmanager
    def new_class(self, name: str, kinds: list[str]) -> Iterator[tuple[Path, dict[str, Expected]]]:
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            submissions = Path(scratch, "class")
            yield submissions, write_class(self.prepared(name), submissions, kinds)

    def grade(
        self, name: str, submissions: Path, due: dict[str, Expected], sample_every: float | None
    ) -> tuple[Time, float]:
        """The time, and the peak of memory in MB."""
        out, costs = submissions.with_name("results"), []
        command = [NMTKIT, "grade", name, "--jobs", str(JOBS), submissions, "--out", out]
        time = timed(lambda: costs.append(measure(command, sample_every)))
        problems = list(disagreements(self.course.assignment(name), out, due))
        right = next(result for result in ResultsFolder(out).results() if result.score)
        if problems := [*problems, *filter(None, [shortfall(right.confinement)])]:
            raise VoidRunError("\n".join([f"This run of {name} does not count:", *problems]))
        return time, costs[0].peak_mb

    def throughput(self, name: str) -> Iterator[Figure]:
        title = f"{self.size} `{name}` notebooks, against"
        with self.new_class(name, mixed(self.mix, self.size)) as (submissions, due):
            ours, _ = self.grade(name, submissions, due, None)
            target = TIMES_OTTER.get(name, USUAL_TIMES_OTTER)
            yield _ratio(f"{title} `otter run`", ours, self.otter_time.times(self.size), target)
            if self.other and self.other.has(name):
                theirs = self.other.grade(name, submissions, due)
                target = TIMES_ANOTHER_RELEASE.get(name, 1)
                yield _ratio(f"{title} {self.other.checkout.name}", ours, theirs, target)
        yield Figure("Its answer key, made once", f"{self.key_seconds[name]:.1f} s", "none", True)

    def gradescope(self) -> Iterator[Figure]:
        assignment = self.prepared("beam_search")
        write_bundle(assignment, self.folder / "bundle.zip")
        root = gradescope_support.unpack(self.folder / "bundle.zip", self.folder)
        shutil.copytree(os.environ["NMTKIT_CACHE"], root / "answer_key")
        (expected,) = write_class(assignment, self.folder / "upload", ["common_mistake"]).values()
        upload = next((self.folder / "upload").iterdir())

        def cold(sample_every: float | None = None) -> Cost:
            gradescope_support.submit(root, upload)
            cost = measure([root / "run_autograder"], sample_every, {"PATH": os.defpath})
            tests = json.loads((root / "results/results.json").read_text())["tests"]
            if expected.mistake not in [test["extra_data"]["mistake"] for test in tests]:
                raise VoidRunError("run_autograder did not grade the submission rightly.")
            return cost

        megabytes = cold(sample_every=0.02).peak_mb  # Also compiles the kit, as setup.sh does.
        ours = statistics.median(cold().seconds for _ in range(self.repeats))
        theirs = statistics.median(self.otter.seconds_for_one() for _ in range(self.repeats))
        yield Figure(
            "One partly right `beam_search` through `run_autograder`, against `otter run`",
            f"{ours / theirs:.2f} times the time ({ours:.1f} s against {theirs:.1f} s)",
            "at most 1",
            ours <= theirs,
        )
        yield Figure("Its peak PSS", f"{megabytes:.0f} MB", "under 500 MB", megabytes < 500)

    def scale(self) -> Iterator[Figure]:
        shares = self.mix | {"never_ends": 0}  # They would only add the same wait to both.

        def cost(size: int) -> Cost:
            with self.new_class(CHEAP, mixed(shares, size)) as (submissions, due):
                time, peak_mb = self.grade(CHEAP, submissions, due, sample_every=0.5)
            return Cost(time.seconds, peak_mb)

        small, large = cost(self.size), cost(10 * self.size)
        time_ratio, memory_ratio = large.seconds / small.seconds, large.peak_mb / small.peak_mb
        yield Figure(
            f"{10 * self.size:,} against {self.size} (`{CHEAP}`, which is cheap; none hangs)",
            f"{time_ratio:.1f} times as long ({large.seconds:.0f} s against {small.seconds:.1f} s)",
            "at most 11",
            time_ratio <= 11,
        )
        yield Figure(
            "Their peak PSS",
            f"{memory_ratio:.2f} times ({large.peak_mb:.0f} MB against {small.peak_mb:.0f} MB)",
            "at most 1.3",
            memory_ratio <= 1.3,
        )

    def help(self) -> Iterator[Figure]:
        commands = [NMTKIT, "--help"], [sys.executable, "-c", "pass"]
        pairs = [[measure(command).seconds for command in commands] for _ in range(21)]
        ours, bare = map(statistics.median, zip(*pairs, strict=True))
        yield Figure(
            "`nmtkit --help`, against a bare Python",
            f"{ours / bare:.1f} times ({1000 * ours:.0f} ms against {1000 * bare:.0f} ms)",
            "at most 5",
            ours <= 5 * bare,
        )

    def figures(self, row: str) -> Iterator[Figure]:
        others = {"gradescope": self.gradescope, "scale": self.scale, "help": self.help}
        try:
            yield from others[row]() if row in others else self.throughput(row)
        except VoidRunError as error:
            print(error, file=sys.stderr)
            yield Figure(row, "void: see standard error", "", met=False)


def main() -> int:
    rows = [*Course.find().settings.assignments, "gradescope", "scale", "help"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=rows, default=rows, metavar="ROW")
    parser.add_argument("--size", type=int, default=300, help="of a class (default: 300)")
    parser.add_argument("--repeats", type=int, default=3, help="of each single run (default: 3)")
    parser.add_argument(
        "--against",
        type=Path,
        metavar="CHECKOUT",
        help="also grade each class with this checkout of another release, which has a .venv",
    )
    parser.add_argument(
        "--without", nargs="+", choices=MIX, default=[], metavar="KIND", help="such as never_ends"
    )
    args = parser.parse_args()
    mix = {kind: share for kind, share in MIX.items() if kind not in args.without}

    print(f"Per hundred: {', '.join(f'{share} {kind}' for kind, share in mix.items())}.")
    print(f"{JOBS} jobs for both graders; load {os.getloadavg()[0]:.1f} at the start.\n")
    print("| measure | measured | target | |\n| --- | --- | --- | --- |", flush=True)
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"NMTKIT_CACHE": str(Path(scratch, "cache")), "OMP_NUM_THREADS": "1"}
        benchmarks = Benchmarks(Path(scratch), mix, args.size, args.repeats, args.against)
        for row in args.only:
            for *cells, met in benchmarks.figures(row):
                print(
                    f"| {' | '.join(map(str, cells))} | {'met' if met else 'MISSED'} |", flush=True
                )
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
