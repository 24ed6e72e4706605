"""`nmtkit report`: write a results folder's grades and feedback again, without grading."""

import argparse
from pathlib import Path

from nmtkit.commands.options import add_course, add_roster


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a results folder")
    add_roster(parser)
    add_course(parser)


def run(args: argparse.Namespace) -> int:
    from nmtkit.ledger.places import assignment_of
    from nmtkit.staff.console import output_console, print_course, print_summary
    from nmtkit.staff.views import update_views

    console, assignment = output_console(), assignment_of(args.folder, args.course)
    print_course(console, assignment.course)
    print_summary(console, update_views(args.folder, assignment, args.roster))
    return 0
