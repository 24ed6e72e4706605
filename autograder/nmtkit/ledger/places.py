"""Which course a results folder belongs to, and which folders make a term."""

import os
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.course import ZONES, Assignment, Course
from nmtkit.course.paths import course_root
from nmtkit.ledger.folder import ResultsFolder

RESULTS = "results"


def root_of(course: Course) -> Path:
    return course.assignments_dir.parent


def is_builtin(course: Course) -> bool:
    return course.zones == Course.builtin().zones


def results_dir(named: Path | None) -> Path | None:
    """The `results/` of the course that is named, or that we stand in."""
    root = course_root(named)
    return Path(os.path.relpath(root.resolve() / RESULTS)) if root else None


def course_for(path: Path, named: Path | None) -> Course:
    """The one that is named; else the folder's own; else the one that it lies in, or that we do."""
    label, here = ResultsFolder(path).label(), path.resolve()
    around = _course_around(here)
    if named:
        return Course.at(named)
    if not (label.course or label.current):
        return Course.at(around) if around else Course.find()
    if not label.course:
        return Course.at(around) if around else Course.builtin()
    # The relative path comes first, so that a copy of a course with its results reads the copy.
    nearby = here / label.course_from_here if label.course_from_here else around
    for root in (nearby, Path(label.course), around, _course_around(Path.cwd())):
        if root and _is_course(root) and not is_builtin(course := Course.at(root)):
            return course
    raise InputError(
        f"{path} was graded with the course in {label.course}, which is not there now. "
        "Name the course's folder with --course DIR."
    )


def assignment_of(path: Path, named: Path | None = None) -> Assignment:
    """The assignment whose results a folder holds, in the folder's course."""
    if not (folder := ResultsFolder(path)).exists:
        raise InputError(f"{path} is not a results folder. `nmtkit grade --out {path}` makes one.")
    return course_for(path, named).assignment(folder.label().assignment)


def remember_course(folder: ResultsFolder, course: Course) -> None:
    root = "" if is_builtin(course) else str(root_of(course))
    relative = root and os.path.relpath(root, folder.path.resolve())
    folder.update_label(course=root, course_from_here=relative)


def folders_in(base: Path) -> list[Path]:
    """Sections may have a folder each, with the assignments' folders inside."""
    found = []
    for path in sorted(filter(Path.is_dir, base.glob("[!.]*"))):
        inside = [path] if ResultsFolder(path).exists else sorted(path.glob("[!.]*"))
        found += [one for one in inside if ResultsFolder(one).exists]
    return found


def is_in_the_term(path: Path, course: Course) -> bool:
    return path.resolve().is_relative_to(root_of(course) / RESULTS)


def folders_around(path: Path, assignment: Assignment) -> list[Path]:
    """The rest of the term. Outside `results/`: the other assignments, there and beside it."""
    course, own = assignment.course, path.resolve()
    if is_in_the_term(path, course):
        return [one for one in folders_in(root_of(course) / RESULTS) if one.resolve() != own]
    if not course.settings.late.free_days:
        return []
    paths = [*filter(Path.is_dir, own.parent.glob("[!.]*")), *folders_in(root_of(course) / RESULTS)]
    beside = {one: ResultsFolder(one).label() for one in paths}
    return [
        one
        for one, label in sorted(beside.items())
        if label.course_from_here
        and (one / label.course_from_here).resolve() == root_of(course)
        and label.assignment != assignment.name
    ]


def _is_course(root: Path) -> bool:
    return (root / ZONES[0] / "course.toml").is_file()


def _course_around(path: Path) -> Path | None:
    return next(filter(_is_course, (path, *path.parents)), None)
