"""`nmtkit build`: the handout for students, and a Gradescope bundle for each assignment."""

import argparse
import sys
import zipfile
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.commands.options import NEAREST_COURSE, add_course, available_cores
from nmtkit.course import Assignment, Course

_MOST_JOBS = 4  # Each holds a copy of torch in memory.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument(
        "--out", type=Path, metavar="DIR", help="where handout.zip and gradescope/ go"
    )
    target.add_argument(
        "--template",
        type=Path,
        metavar="DIR",
        help="only refresh the blank notebooks, public checks, README and requirements in DIR",
    )
    parser.add_argument(
        "--preview",
        metavar="ASSIGNMENT",
        help="only run this lesson with the reference solutions, into preview/ under --out",
    )
    parser.add_argument("--quick", action="store_true", help="preview with the long cells small")
    add_course(parser, NEAREST_COURSE)


def run(args: argparse.Namespace) -> int:
    if (args.preview and not args.out) or (args.quick and not args.preview):
        raise InputError("--quick goes with --preview, and --preview with --out.")
    from nmtkit.authoring.handout.secrets import refuse_output_in_course
    from nmtkit.authoring.upgrade.conflicts import refuse_conflicts

    course = Course.find(args.course)
    refuse_conflicts(course)
    refuse_output_in_course(course, args.out or args.template)
    if not args.preview and not course.released:
        raise InputError("No assignment is released. Set `released = true` for one in course.toml.")
    if args.template:
        _refresh_template(course, args.template)
    elif args.preview:
        _preview(course.assignment(args.preview), args.out / "preview", args.quick)
    else:
        _build(course, args.out)
    return 0


def _build(course: Course, out: Path) -> None:
    from nmtkit.authoring.bundle import write_bundle
    from nmtkit.authoring.handout.contents import as_zipped, generated_files, library_files
    from nmtkit.authoring.handout.secrets import refuse_secrets
    from nmtkit.authoring.handout.verification import CAN_GRADE, verify
    from nmtkit.authoring.rules.console import changed_rules_listed
    from nmtkit.files import write_atomically
    from nmtkit.gradescope.written import outline
    from nmtkit.zips import write_zip

    handout = generated_files(course) | library_files(course)
    refuse_secrets(course, handout)
    with changed_rules_listed(course):
        verify(course, handout, jobs=min(available_cores(), _MOST_JOBS))

    write_zip(as_zipped(handout), out / "handout.zip")
    print(f"The course:     {course.assignments_dir.parent}")
    print(f"For students:   {out / 'handout.zip'}")
    for assignment in course.released:
        path = out / "gradescope" / f"{assignment.name}.zip"
        write_bundle(assignment, path)
        write_atomically(path.with_name(f"{assignment.name}-outline.md"), outline(assignment))
        print(f"For Gradescope: {path}, with its outline beside it")
    _remove_stale_bundles(course, out / "gradescope")
    _print_what_is_left_out(course)
    if not CAN_GRADE:
        print("The hidden checks were not tried, because grading needs Linux, macOS or WSL.")
    print("The Gradescope bundles hold the solutions and the seed: keep them from students.")
    if course.has_public_seed:
        print(
            "WARNING: these bundles have the kit's public seed, so anyone can work out the hidden"
            " cases. For a real class, make a course with `nmtkit init DIR`, and build that one.",
            file=sys.stderr,
        )


def _print_what_is_left_out(course: Course) -> None:
    from nmtkit.authoring.handout.contents import files_left_out
    from nmtkit.authoring.handout.markup import notebooks_used

    if waiting := [each.name for each in course.assignments if not each.settings.released]:
        print(f"Not released:   {', '.join(waiting)}")
    for path in files_left_out(course):
        print(f"Left out:       {path}. To give it to students, move it to {course.files_dir}.")
    for place, assignment in enumerate(course.released):
        before = [each.name for each in course.released[:place]]
        if absent := [name for name in notebooks_used(assignment) if name not in before]:
            print(
                f"Warning:        some ungraded cells of {assignment.notebook_name} run the "
                f"student's own code from {', '.join(absent)}, which students do not get before it."
            )


def _remove_stale_bundles(course: Course, folder: Path) -> None:
    """Those that an earlier build wrote for an assignment that is now dropped or not released."""
    from nmtkit.gradescope.layout import ASSIGNMENT

    released = [assignment.name for assignment in course.released]
    for path in sorted(folder.glob("*.zip")):
        if path.stem not in released and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as bundle:
                name = bundle.read(ASSIGNMENT) if ASSIGNMENT in bundle.namelist() else b""
            if name.strip() == path.stem.encode():  # A renamed copy is the instructor's own.
                path.unlink()
                path.with_name(f"{path.stem}-outline.md").unlink(missing_ok=True)
                print(f"Removed:        {path}")


def _refresh_template(course: Course, folder: Path) -> None:
    from nmtkit.authoring.handout.contents import generated_files, write_folder

    write_folder(generated_files(course), folder)
    print(f"Refreshed {folder}")


def _preview(assignment: Assignment, folder: Path, quick: bool) -> None:
    from nmtkit.authoring.handout.preview import cell_seconds, write_preview

    timed = cell_seconds(write_preview(assignment, folder, quick))
    print(f"It ran in {sum(seconds for seconds, _ in timed):.0f} s. The slowest cells:")
    for seconds, label in timed[:5]:
        print(f"{seconds:6.1f} s  {label}")
    page = (folder / assignment.notebook_name).with_suffix(".html")
    print(f"With the solutions in it, so not for students: {page}")
