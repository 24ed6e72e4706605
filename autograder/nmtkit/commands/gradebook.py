"""`nmtkit gradebook`: one table for the term, from each assignment's results folder."""

import argparse
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.commands.options import add_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR", help="a results folder")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    parser.add_argument(
        "--lms", choices=["canvas", "moodle"], help="write the form that this gradebook imports"
    )
    add_course(parser)


def run(args: argparse.Namespace) -> int:
    from nmtkit.classroom.console import listed, output_console
    from nmtkit.classroom.folder import ResultsFolder, assignment_of
    from nmtkit.classroom.grades import Grades
    from nmtkit.files import write_atomically
    from nmtkit.results.text import counted
    from nmtkit.staff.terminal import say
    from nmtkit.term.gradebook import Gradebook

    folders = list({path.resolve(): path for path in args.folders}.values())
    _check_out(args.out, folders)
    assignments = {path: assignment_of(path, args.course) for path in folders}
    console, book = output_console(), Gradebook()
    for path, assignment in assignments.items():
        grades = Grades(ResultsFolder(path), assignment, split_groups=True)
        rows = [row for row in grades.rows if row.person or not grades.roster]
        book.add(assignment, grades.max_total, rows)
        if strangers := [row.name for row in grades.rows if not row.person and grades.roster]:
            say(console, f"{path}: left out, as they match nobody: {listed(strangers)}.", "yellow")
        if unmarked := sum(row.is_unmarked for row in rows if row.counts):
            say(console, f"{path}: {counted(unmarked, 'student')} with answers to mark.", "yellow")

    forms = {None: book.plain_csv, "canvas": book.canvas_csv, "moodle": book.moodle_csv}
    write_atomically(args.out, forms[args.lms]())
    importable = set(book.importable())
    if args.lms and (others := [one.name for one in book.students if one not in importable]):
        say(
            console,
            f"Left out, with no id or a total that is not final: {listed(others)}.",
            "yellow",
        )
    elif waiting := [one.name for one in book.students if not book.is_final(one)]:
        say(console, f"Not final yet (see `notes`): {listed(waiting)}.", "yellow")
    students = counted(len(importable if args.lms else book.students), "student")
    say(console, f"Gradebook: {args.out} ({students}, {counted(len(book.columns), 'assignment')})")
    return 0


def _check_out(out: Path, folders: list[Path]) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file, such as gradebook.csv.")
    own = ("grades.csv", "adjustments.csv", "canvas.csv", "moodle.csv")
    parent = out.resolve().parent
    for folder in (path.resolve() for path in folders):
        if parent == folder / "marks" or (parent == folder and out.name in own):
            raise InputError(f"{out} belongs to the results folder. Choose another name for --out.")
