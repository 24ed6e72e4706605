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
        help="the results folder (default: results/ASSIGNMENT in the course); grading into it "
        "again resumes, and grades only what changed",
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
    parser.add_argument(
        "--from-gradescope",
        action="store_true",
        help="take the results that Gradescope's export holds, and run no student code",
    )
    add_roster(parser)
    add_grading(parser)


def run(args: argparse.Namespace) -> int:
    if sys.platform == "win32" and not args.from_gradescope:
        raise InputError(
            "Grading needs Linux or macOS. On Windows, install WSL (`wsl --install`) and run "
            "nmtkit there. Students' notebooks work on Windows as they are."
        )
    from nmtkit.authoring.rules.console import set_aside_listed
    from nmtkit.authoring.upgrade.conflicts import refuse_conflicts
    from nmtkit.intake import Layout
    from nmtkit.ledger.places import course_for, results_dir
    from nmtkit.ledger.run import Options
    from nmtkit.sandbox.confinement import require_confinement
    from nmtkit.staff.console import output_console, print_course
    from nmtkit.staff.dry_run import print_found
    from nmtkit.staff.grade_class import grade_class

    term = results_dir(args.course)
    out = args.out or (term and term / args.assignment)
    course = course_for(out, args.course) if out else Course.find(args.course)
    console, assignment = output_console(), course.assignment(args.assignment)
    refuse_conflicts(course)
    layout = args.layout and Layout(args.layout)
    options = Options(
        args.jobs, args.device, args.seed, args.regrade, layout, args.roster, args.from_gradescope
    )
    print_course(console, course)
    if args.dry_run:
        print_found(console, assignment, args.paths, out, options)
        return 0
    if out is None:
        raise InputError("Name a results folder with --out DIR, or run this inside your course.")
    if not (args.unconfined or args.from_gradescope):
        require_confinement()
    with set_aside_listed(assignment):
        grade_class(console, assignment, args.paths, out, options)
    return 0
