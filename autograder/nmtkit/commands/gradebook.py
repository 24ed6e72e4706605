"""`nmtkit gradebook`: one table and one page for the term."""

import argparse
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from rich.console import Console

from nmtcourse.errors import InputError
from nmtkit.commands.options import add_course
from nmtkit.course import Assignment
from nmtkit.files import write_atomically
from nmtkit.ledger import folder as files
from nmtkit.ledger.adjustments import ADJUSTMENTS
from nmtkit.ledger.marker_files import MARKS_FOLDER
from nmtkit.ledger.opening import open_ledger, save_memories
from nmtkit.ledger.places import assignment_of, folders_in, results_dir
from nmtkit.results.text import counted
from nmtkit.staff.console import (
    listed,
    output_console,
    print_changes,
    print_course,
    print_holds,
    print_warnings,
    typed_path,
)
from nmtkit.staff.gradebook import Gradebook, TermExport, is_gradebook
from nmtkit.staff.staff_pages import write_page
from nmtkit.staff.term_links import point_links_at
from nmtkit.staff.term_page import is_term_page, term_page
from nmtkit.staff.terminal import say
from nmtkit.staff.views import write_views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        type=Path,
        nargs="*",
        metavar="DIR",
        help="a results folder (default: all in the course's results/)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE.csv",
        help="the table; the term's page goes beside it (default: gradebook.csv or, with --lms, "
        "gradebook-canvas.csv or gradebook-moodle.csv, and gradebook.html)",
    )
    parser.add_argument(
        "--lms", choices=["canvas", "moodle"], help="write the form that this gradebook imports"
    )
    add_course(parser)


def run(args: argparse.Namespace) -> int:
    out: Path = args.out or Path(f"gradebook-{args.lms}.csv" if args.lms else "gradebook.csv")
    page = out.with_suffix(".html") if args.out else Path("gradebook.html")
    folders = _folders(args.folders, args.course)
    assignments = {path: assignment_of(path, args.course) for path in folders}
    _check_out(out, page, assignments)
    console = output_console()
    for course in {one.course.zones: one.course for one in assignments.values()}.values():
        print_course(console, course)
    with open_ledger(assignments) as ledger:
        book = Gradebook(ledger, [f for f in ledger.term.folders if f.folder.path in folders])
        export = (
            {"canvas": book.for_canvas, "moodle": book.for_moodle}[args.lms]() if args.lms else None
        )
        save_memories(ledger)  # The log of exports comes before the file.
        write_atomically(out, export.text if export else book.plain_csv())
        write_page(page, term_page(book, page))
        for facts in book.folders:
            point_links_at(page, facts)
        written = write_views(ledger)
    print_changes(console, written)
    if copies := [str(one.folder.path) for one in ledger.term.around if one.folder.path in folders]:
        say(console, f"Left out, as a copy of another folder: {listed(copies)}.", "yellow")
    for summary, _, _ in written[: len(book.folders)]:
        print_warnings(console, summary, f"{typed_path(summary)}: ")
    if left := [student.person.name for student in book.everyone if student.has_left]:
        say(console, f"Left out, as they have left the course: {listed(left)}.")
    if export:
        _print_export(console, export)
    students, columns = (
        (export.sent, export.assignments) if export else (book.students, book.assignments)
    )
    size = f"{counted(len(students), 'student')}, {counted(len(columns), 'assignment')}"
    say(console, f"Gradebook: {out} ({size})")
    say(console, f"Page:      {page}\n")
    for summary, _, _ in written[: len(book.folders)]:
        print_holds(console, summary, f"{typed_path(summary)}: ")
    return 0


def _folders(named: list[Path], course: Path | None) -> list[Path]:
    """`results/*` may also list a gradebook that was written there, or a section's folder."""
    base, found = results_dir(course), []
    if not (named or (base and folders_in(base))):
        raise InputError("Name the results folders, or run this in a course that has results/.")
    for path in named or filter(None, [base]):
        is_table = path.suffix in (".csv", ".html") and path.is_file() and len(named) > 1
        inside = [] if files.ResultsFolder(path).exists else folders_in(path)
        found += [] if is_table else inside or [path]
    return list({path.resolve(): path for path in found}.values())


def _check_out(out: Path, page: Path, folders: Mapping[Path, Assignment]) -> None:
    if out.is_dir() or out == page:
        raise InputError(f"{out} cannot be the table. Give --out a file such as gradebook.csv.")
    own = {files.GRADES, ADJUSTMENTS, files.CANVAS, files.MOODLE, files.REPORT, "similar.html"}
    parent = out.resolve().parent
    for folder in (path.resolve() for path in folders):
        if parent == folder / MARKS_FOLDER or (parent == folder and own & {out.name, page.name}):
            raise InputError(f"{out} belongs to the results folder. Choose another name for --out.")
    titles = {one.settings.title for own in folders.values() for one in own.course.assignments}
    for path, is_ours in ((out, partial(is_gradebook, titles)), (page, is_term_page)):
        text = path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
        if text and not is_ours(text):
            raise InputError(
                f"{path} exists, and is not what `nmtkit gradebook` writes for this course. "
                "Move it, or choose another name for --out."
            )


def _print_export(console: Console, export: TermExport) -> None:
    if export.not_due:
        names = [assignment.name for assignment in export.not_due]
        say(console, f"Left out, as they are not due yet: {listed(names)}.", "yellow")
    for why, students in export.left_out.items():
        names = [student.person.name or student.person.label for student in students]
        say(console, f"Left out, with {why}: {listed(names)}.", "yellow")
    if not export.sent:
        say(console, "The file is empty: no student's totals can be sent yet.", "bold red")
