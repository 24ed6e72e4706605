"""`nmtkit upgrade`: bring this release's lessons and checks into a course, keeping every edit."""

import argparse
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.authoring.upgrade import originals
from nmtkit.authoring.upgrade.conflicts import refuse_conflicts
from nmtkit.authoring.upgrade.grades import grade_changes
from nmtkit.authoring.upgrade.originals import README, SETTINGS
from nmtkit.authoring.upgrade.plan import Plan, plan_upgrade
from nmtkit.commands.options import add_course
from nmtkit.course import Course
from nmtkit.files import write_atomically
from nmtkit.zips import Files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would change, and change nothing"
    )
    add_course(parser)


def run(args: argparse.Namespace) -> int:
    course = Course.find(args.course)
    _require_upgradable(course)
    root = course.assignments_dir.parent
    yours, new = originals.course_files(course), originals.current_files()
    if (root / README).is_file():
        yours[README] = (root / README).read_bytes()
    plan = plan_upgrade(originals.original_files(course), yours, new)
    if plan.files == yours:
        print(f"{root} is up to date with nmtkit {__version__}.")
        return 0

    print(f"Upgrading {root} from nmtkit {course.settings.kit} to {__version__}.")
    _print_plan(plan, yours)
    _print_grade_warning(course, grade_changes(course, plan.files))
    if args.dry_run:
        print("\nThis was a dry run: nothing was changed.")
        return 0
    backup = _apply(plan, course, yours, new)
    print(f"\nThe files as they were are in {backup}.")
    if plan.conflicts:
        print("Settle the conflicts, then run `nmtkit build`. It refuses until they are settled.")
        return 1
    print("Run `nmtkit build` to check the course, and upload the new handout and bundles.")
    return 0


def _require_upgradable(course: Course) -> None:
    if course.zones == Course.builtin().zones:
        raise InputError(
            "This is the kit's built-in course, which is always up to date. Run the command inside "
            "your own course, or name it with --course."
        )
    if _numbers(course.settings.kit) > _numbers(__version__):
        raise InputError(
            f"The course is from nmtkit {course.settings.kit}, and this is the older "
            f"{__version__}. Install the newer nmtkit. Nothing was changed."
        )
    refuse_conflicts(course)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _print_plan(plan: Plan, yours: Files) -> None:
    changed = [name for name in yours if plan.files.get(name, yours[name]) != yours[name]]
    added, removed = plan.files.keys() - yours.keys(), yours.keys() - plan.files.keys()
    print(f"Files: {len(changed)} changed, {len(added)} added, {len(removed)} removed.")
    if plan.added:
        print(f"New assignments, not released: {', '.join(plan.added)}. See course.toml.")
    for name in plan.merged:
        print(f"Merged with your edits: {name}")
    for note in plan.notes:
        print(note)
    if plan.conflicts:
        print("\nCONFLICTS: you and the kit changed the same lines. Both versions are in the file.")
    for name, lines in plan.conflicts.items():
        print(f"  {name}, line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}")


def _print_grade_warning(course: Course, changes: dict[str, list[str]]) -> None:
    if changes:
        print("\nWARNING: this can change grades. Work that is graded again may get another score:")
        for name, parts in changes.items():
            print(f"  {name}: changes to its {', '.join(parts)}")
        print("If a class is partly graded, grade all of it again afterwards, or upgrade later.")
    else:
        print("\nNo check, solution or price changes.")
    if course.settings.marking.method == "checks":
        print(
            "Scores stay sums of checks. To charge each mistake once instead, put "
            'method = "mistakes" in a [marking] table in course.toml.'
        )


def _apply(plan: Plan, course: Course, yours: Files, new: Files) -> Path:
    """course.toml comes last, so that an interrupted upgrade can be run again."""
    root = course.assignments_dir.parent
    names = (f"before-upgrade-{number}" for number in count(1))
    backup = next(p for name in names if not (p := originals.original_path(course, name)).exists())
    touched = {name: old for name, old in yours.items() if plan.files.get(name) != old}
    originals.write_archive(touched, backup)
    for name, content in plan.files.items():
        if name != SETTINGS and content != yours.get(name):
            write_atomically(root / name, content)
    for name in yours.keys() - plan.files.keys():
        (root / name).unlink()
        with suppress(OSError):  # The folder holds other files.
            (root / name).parent.rmdir()
    originals.write_archive(new, originals.original_path(course, __version__))
    write_atomically(root / SETTINGS, plan.files[SETTINGS])
    return backup
