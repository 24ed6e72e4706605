"""`nmtkit grade`: one submission or a class, into a results folder."""

import argparse
import sys
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.commands.options import add_grading, add_roster
from nmtkit.course import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT", help="such as beam_search")
    parser.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="a submission (.ipynb, .py, Otter's .zip), or a class: a folder or zip with a file "
        "or folder for each student, or a download from Canvas, Moodle or Gradescope",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the results folder; grading into it again resumes, and grades only what changed",
    )
    parser.add_argument("--regrade", action="store_true", help="grade even what has not changed")
    parser.add_argument(
        "--layout",
        choices=["student", "class", "sections"],
        help="say what each PATH holds: one student's files, a file or folder for each student, "
        "or a folder or zip for each section (default: tell it from the files)",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="list who was found and with which file; grade nothing and write nothing",
    )
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="grade even where student code could read your files or use the network, as on macOS",
    )
    add_roster(parser)
    add_grading(parser)


def run(args: argparse.Namespace) -> int:
    if sys.platform == "win32":
        raise InputError(
            "Grading needs Linux or macOS. On Windows, install WSL (`wsl --install`) and run "
            "nmtkit there. Students' notebooks work on Windows as they are."
        )
    from nmtkit.authoring.rules.console import set_aside_listed
    from nmtkit.authoring.upgrade.conflicts import refuse_conflicts
    from nmtkit.classroom.console import output_console, print_outcome, progress_bar
    from nmtkit.classroom.dry_run import print_found
    from nmtkit.classroom.run import Options, grade_class
    from nmtkit.intake import Layout
    from nmtkit.sandbox.confinement import require_confinement

    assignment = Course.find(args.course).with_seed(args.seed).assignment(args.assignment)
    refuse_conflicts(assignment.course)
    options = Options(
        args.jobs, args.device, args.regrade, args.layout and Layout(args.layout), args.roster
    )
    if args.dry_run:
        print_found(output_console(), assignment, args.paths, args.out, options)
        return 0
    if args.out is None:
        raise InputError("Name a results folder with --out DIR, or add --dry-run.")
    if not args.unconfined:
        require_confinement()
    try:
        with (
            set_aside_listed(assignment),
            progress_bar(f"Grading {assignment.name}") as on_progress,
        ):
            outcome = grade_class(assignment, args.paths, args.out, options, on_progress)
    except KeyboardInterrupt:
        print("What was graded is saved. The same command grades the rest.", file=sys.stderr)
        raise
    print_outcome(outcome, args.out)
    return 0
