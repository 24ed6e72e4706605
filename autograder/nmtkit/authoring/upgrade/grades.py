"""Which assignments an upgrade can give other grades."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.course import Assignment, Course
from nmtkit.course.dependencies import used_files
from nmtkit.course.fingerprints import catalogue_fingerprint
from nmtkit.course.questions import read_questions
from nmtkit.files import write_atomically
from nmtkit.zips import Files


def grade_changes(before: Files, after: Files) -> dict[str, list[str]]:
    """For each such assignment, what would change. Comments, lessons and rubrics do not count."""
    with _as_course(before) as old_course, _as_course(after) as new_course:
        changes = {}
        for assignment in old_course.assignments:
            old, new = map(_grading_parts, (assignment, new_course.assignment(assignment.name)))
            if changed := [part for part in old if old[part] != new[part]]:
                changes[assignment.name] = changed
        return changes


@contextmanager
def _as_course(files: Files) -> Iterator[Course]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            write_atomically(Path(scratch, name), content)
        try:
            course = Course.at(Path(scratch))
        except InputError as error:
            raise InputError(str(error).replace(f"{Path(scratch).resolve()}/", "")) from error
        yield course


def _grading_parts(assignment: Assignment) -> dict[str, object]:
    used = used_files(assignment)
    return {
        "reference solution": used.pop(assignment.reference, None),
        "hidden checks": list(used.values()),
        "catalogue of mistakes": catalogue_fingerprint(assignment, wording=False),
        "written questions' points": _question_points(assignment),
    }


def _question_points(assignment: Assignment) -> object:
    try:
        return {question.id: question.points for question in read_questions(assignment)}
    except InputError:  # It has a conflict.
        return None
