"""Write one assignment's Gradescope zip."""

from pathlib import Path

import msgspec

import nmtcourse
import nmtkit
from nmtkit.course import WHEEL_ZONES, Assignment
from nmtkit.gradescope.layout import ASSIGNMENT, KIT, PRICES
from nmtkit.ledger.opening import decisions_in_the_term
from nmtkit.sandbox.course_files import worker_files
from nmtkit.zips import Files, folder_files, visible_files, write_zip

_SCRIPTS = Path(nmtkit.__file__).parent / "gradescope" / "scripts"
# The instructor's tools, which grading one submission does not use.
_TOOLS = ("authoring", "commands", "gradescope/scripts", "staff")
_LEFT_OUT = tuple(f"{KIT}/nmtkit/{name}/" for name in _TOOLS)


def write_bundle(assignment: Assignment, path: Path) -> None:
    """The kit's code and this assignment's secrets; no model, corpus or other assignment."""
    write_zip(_script_files() | _kit_files() | _course_files(assignment), path)


def _script_files() -> Files:
    # Read as text, since a checkout on Windows has line ends that Bash chokes on.
    scripts = filter(Path.is_file, _SCRIPTS.iterdir())
    return {path.name: path.read_text(encoding="utf-8").encode() for path in scripts}


def _kit_files() -> Files:
    files: Files = {}
    for package in (nmtcourse, nmtkit):
        files |= folder_files(Path(package.__path__[0]), f"{KIT}/{package.__name__}", "*.py")
    return {name: content for name, content in files.items() if not name.startswith(_LEFT_OUT)}


def _course_files(assignment: Assignment) -> Files:
    course = assignment.course
    files = {ASSIGNMENT: f"{assignment.name}\n".encode()}
    files[PRICES] = msgspec.json.encode(decisions_in_the_term(assignment))
    for path in _needed_files(assignment):
        for zone, folder in zip(WHEEL_ZONES, course.zones, strict=True):
            if path.is_relative_to(folder):
                files[f"{KIT}/{zone}/{path.relative_to(folder).as_posix()}"] = path.read_bytes()
    return files


def _needed_files(assignment: Assignment) -> set[Path]:
    """What all the assignments share, and what is this one's own."""
    course = assignment.course
    shared = {*visible_files(course.graders_dir), *course.solutions_dir.glob("[!.]*")}
    shared -= {path for each in course.assignments for path in (each.hidden_tests, each.reference)}
    own = assignment.hidden_tests, assignment.reference, assignment.mistakes, *assignment.frozen
    settings = course.assignments_dir / "course.toml", assignment.lesson_dir / "questions.toml"
    return set(filter(Path.is_file, [*shared, *own, *settings, *worker_files(course)]))
