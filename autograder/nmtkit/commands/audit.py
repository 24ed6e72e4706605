"""`nmtkit audit`: is the course still sound?"""

import argparse

from nmtkit.authoring.audit.report import audit, mutant_lines, table
from nmtkit.authoring.audit.verdicts import Miss
from nmtkit.commands.options import add_grading, positive_int
from nmtkit.course import Course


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
    add_grading(parser)


def run(args: argparse.Namespace) -> int:
    course = Course.find(args.course).with_seed(args.seed)
    assignments = [course.assignment(name) for name in args.assignments] or course.assignments
    seeds = 1 if args.quick or args.only else args.seeds
    mutants = not (args.quick or args.only or args.no_mutants)
    audits = []
    for assignment in assignments:
        print(f"Auditing {assignment.name} ", end="", flush=True)
        report = audit(
            assignment,
            seeds=seeds,
            mutants=mutants,
            quick=args.quick,
            jobs=args.jobs,
            device=args.device,
            only=args.only,
            after_each_seed=_show_progress,
        )
        print()
        for line in mutant_lines(report.mutants) if report.mutants else ():
            print(f"  {line}", flush=True)
        audits.append(report)

    passed = all(report.ok for report in audits)
    under = f"under {seeds} seed{'s' * (seeds > 1)}"
    print(f"\n{table(audits)}\n\nThe audit {'passed' if passed else 'FAILED'}, {under}.")
    return 0 if passed else 1


def _show_progress(misses: list[Miss]) -> None:
    """A dot for each seed, and its misses at once."""
    print(".", *(f"\n  MISS {miss}\n" for miss in misses), sep="", end="", flush=True)
