"""Give the catalogue a frozen solution to edit, without the instructor having to think of it."""

import sys
from itertools import count

from nmtcourse.errors import InputError
from nmtkit.authoring.upgrade.originals import original_path, read_archive
from nmtkit.course import ZONES, Assignment
from nmtkit.course.catalogue import read_catalogue, read_mistakes, read_solution
from nmtkit.files import write_atomically


def freeze(assignment: Assignment) -> None:
    """Copy the reference, if there is no frozen solution or an entry fits only the reference."""
    frozen, reference = (
        set(map(read_solution, assignment.frozen)),
        read_solution(assignment.reference),
    )
    if not frozen and reference == _original(assignment):
        return  # `recover` will find it when it is needed.
    if not frozen or any(mistake.solution not in frozen for mistake in read_mistakes(assignment)):
        _save(assignment, reference)


def recover(assignment: Assignment) -> None:
    """With no frozen solution, entries that the reference has lost may fit the one from `init`."""
    unfit = not assignment.frozen and read_catalogue(assignment).set_aside
    if not unfit or not (original := _original(assignment)):
        return
    if len(read_catalogue(assignment, more=[original]).set_aside) < len(unfit):
        _save(assignment, original)


def _original(assignment: Assignment) -> str:
    course = assignment.course
    archive = course.assignments_dir.parent / original_path(course.settings.kit)
    try:
        files = read_archive(archive.read_bytes(), archive)
    except (OSError, InputError):  # Only `upgrade` cannot do without it.
        return ""
    content = files.get(f"{ZONES[1]}/{assignment.reference.name}", b"")
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _save(assignment: Assignment, solution: str) -> None:
    paths = (assignment.frozen_dir / f"saved-{number}.txt" for number in count(1))
    path = next(path for path in paths if not path.exists())
    try:
        write_atomically(path, solution)
    except OSError as error:
        print(f"A frozen solution could not be saved as {path}: {error.strerror}", file=sys.stderr)
    else:
        print(f"Saved a frozen solution as {path}. Keep it with the course.", file=sys.stderr)
