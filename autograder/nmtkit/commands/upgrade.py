"""`nmtkit upgrade`: bring this release's lessons and checks into a course, keeping every edit."""

import argparse
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.authoring.upgrade import originals
from nmtkit.authoring.upgrade.conflicts import refuse_conflicts_in
from nmtkit.authoring.upgrade.grades import grade_changes
from nmtkit.authoring.upgrade.migrating import migrated
from nmtkit.authoring.upgrade.originals import SETTINGS
from nmtkit.authoring.upgrade.plan import Plan, plan_upgrade
from nmtkit.authoring.upgrade.settings import release_of
from nmtkit.authoring.upgrade.writing import files_before_upgrade, write_upgrade
from nmtkit.commands.options import add_course
from nmtkit.course import ZONES, Course
from nmtkit.course.migrations import release_numbers
from nmtkit.course.paths import course_root, settings_path
from nmtkit.zips import Files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would change, and change nothing"
    )
    add_course(parser, "the one you are in")


def run(args: argparse.Namespace) -> int:
    root = _own_course(args.course)
    before, new = files_before_upgrade(root), originals.current_files()
    release = _upgradable_release(before, root)
    as_they_are = originals.without_originals(before)
    yours = migrated(as_they_are, release)
    plan = plan_upgrade(migrated(originals.original_files(before, release), release), yours, new)
    if plan.files == as_they_are:
        print(f"{root} is up to date with nmtkit {__version__}.")
        return 0

    changes = grade_changes(yours | {SETTINGS: plan.files[SETTINGS]}, plan.files)
    print(f"Upgrading {root} from nmtkit {release} to {__version__}.")
    _print_plan(plan, as_they_are)
    _print_grade_warning({name: changes[name] for name in changes if name not in plan.added})
    if yours[SETTINGS] != as_they_are[SETTINGS]:
        print('Scores stay sums of checks: course.toml now says method = "checks" under [marking].')
    if args.dry_run:
        print("\nThis was a dry run: nothing was changed.")
        return 0
    archives = {path: before[path] for path in before.keys() - as_they_are.keys()}
    archives[originals.original_path(__version__)] = originals.archive(new)
    backup = write_upgrade(root, before, plan.files | archives)
    print(f"\nThe files as they were are in {backup}.")
    if plan.conflicts:
        print("Settle the conflicts. Until then, `nmtkit build` and `nmtkit grade` refuse.")
        return 1
    print("Run `nmtkit build` to check the course, and upload the new handout and bundles.")
    return 0


def _own_course(given: Path | None) -> Path:
    root = course_root(given)
    if root is None or root.resolve() / ZONES[0] == Course.builtin().assignments_dir:
        raise InputError(
            "This is the kit's built-in course, which is always up to date. Run the command inside "
            "your own course, or name it with --course."
        )
    return settings_path(root).parents[1]


def _upgradable_release(files: Files, root: Path) -> str:
    refuse_conflicts_in(files)
    release = release_of(files, root)
    if release_numbers(release) > release_numbers(__version__):
        raise InputError(
            f"The course is from nmtkit {release}, and this is the older {__version__}. Install "
            "the newer nmtkit. Nothing was changed."
        )
    return release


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


def _print_grade_warning(changes: dict[str, list[str]]) -> None:
    if changes:
        print("\nWARNING: this can change grades. Work that is graded again may get another score:")
        for name, parts in changes.items():
            print(f"  {name}: changes to its {', '.join(parts)}")
        print("If a class is partly graded, grade all of it again afterwards, or upgrade later.")
    else:
        print("\nNo check, solution or price changes.")
