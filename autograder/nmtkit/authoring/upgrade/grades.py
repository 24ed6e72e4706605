"""Which assignments an upgrade can give other grades."""

import tempfile
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.checks.dependencies import used_files
from nmtkit.checks.fingerprints import catalogue_fingerprint
from nmtkit.course import Assignment, Course
from nmtkit.course.questions import read_questions
from nmtkit.files import write_atomically
from nmtkit.zips import Files


def grade_changes(course: Course, upgraded: Files) -> dict[str, list[str]]:
    """For each such assignment, what would change. Comments, lessons and rubrics do not count."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in upgraded.items():
            write_atomically(Path(scratch, name), content)
        after = Course.at(Path(scratch))
        changes = {}
        for assignment in course.assignments:
            old, new = _grading_parts(assignment), _grading_parts(after.assignment(assignment.name))
            if changed := [part for part in old if old[part] != new[part]]:
                changes[assignment.name] = changed
        return changes


def _grading_parts(assignment: Assignment) -> dict[str, object]:
    used = used_files(assignment)
    is_priced = assignment.course.settings.marking.method == "mistakes"  # Else it only gives hints.
    return {
        "reference solution": used.pop(assignment.reference, None),
        "hidden checks": list(used.values()),
        "catalogue of mistakes": is_priced and catalogue_fingerprint(assignment),
        "written questions' points": _question_points(assignment),
    }


def _question_points(assignment: Assignment) -> object:
    try:
        return {question.id: question.max_points for question in read_questions(assignment)}
    except InputError:  # It has a conflict.
        return None
