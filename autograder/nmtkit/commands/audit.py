"""`nmtkit audit`: is the course still sound?"""

import argparse
import time
from collections.abc import Sequence

from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.report import Audit, mutant_lines, table
from nmtkit.authoring.rules.changes import rule_change
from nmtkit.authoring.rules.freezing import recover
from nmtkit.authoring.rules.report import notice
from nmtkit.commands.options import NEAREST_COURSE, add_grading, positive_int
from nmtkit.course import Course
from nmtkit.results.text import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignments", nargs="*", metavar="ASSIGNMENT", help="default: all")
    parser.add_argument(
        "--seeds", type=positive_int, default=20, metavar="N", help="how many (default: 20)"
    )
    parser.add_argument("--no-mutants", action="store_true", help="leave out mechanical mutants")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="one seed, no mutants, and a quarter of the wrong programs",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="NAME",
        help="only these mistakes or right solutions, under one seed",
    )
    parser.add_argument(
        "--regrade", action="store_true", help="do not go on from an earlier audit; start again"
    )
    add_grading(parser, NEAREST_COURSE)


def run(args: argparse.Namespace) -> int:
    course = Course.find(args.course).with_seed(args.seed)
    assignments = [course.assignment(name) for name in args.assignments] or course.assignments
    seeds = 1 if args.quick or args.only else args.seeds
    started = time.monotonic()
    audits, everything_fits = [], True
    for assignment in assignments:
        recover(assignment)
        change = rule_change(assignment)
        if text := notice(assignment, change):
            print(f"{text}\n", flush=True)
            everything_fits = False
        journal = Journal(assignment, args.jobs, args.device, args.regrade)
        audits.append(Audit(assignment, journal, args.quick, args.only, change.outdated_texts))

    print("You can stop the audit at any time. The same command goes on from there.")
    _try_seeds(audits, seeds)
    for report in audits if not (args.quick or args.only or args.no_mutants) else ():
        print(f"Mutants of {report.assignment.name}", flush=True)
        print("".join(f"  {line}\n" for line in mutant_lines(report.try_mutants())), end="")

    passed = everything_fits and all(report.ok for report in audits)
    print(f"\n{table(audits)}\n")
    if not everything_fits:
        print("Something is set aside, so it was not audited. The list is at the top.")
    reused = sum(report.journal.reused for report in audits)
    earlier = f" {counted(reused, 'result')} came from an earlier audit." if reused else ""
    print(f"It took {_duration(time.monotonic() - started)}.{earlier}")
    print(f"The audit {'passed' if passed else 'FAILED'}, under {seeds} seed{'s' * (seeds > 1)}.")
    return 0 if passed else 1


def _try_seeds(audits: Sequence[Audit], seeds: int) -> None:
    """Every assignment under one seed, then under the next, so that the time left is soon known."""
    for number in range(seeds):
        for report in audits:
            print(f"Seed {number + 1} of {seeds}: {report.assignment.name}", flush=True)
            print("".join(f"  MISS {miss}\n" for miss in report.try_seed(number)), end="")
        if left := seeds - number - 1:
            each = sum(report.journal.seconds for report in audits) / (number + 1)
            print(f"The remaining seeds take about {_duration(each * left)}.", flush=True)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
