"""What `build` proves before it writes anything: that the course can be solved and graded."""

import hashlib
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import nbformat

from nmtcourse.errors import InputError
from nmtkit.authoring.cached import Cached
from nmtkit.authoring.fresh_python import in_fresh_python
from nmtkit.authoring.handout.filling import solve
from nmtkit.authoring.handout.lesson import ANSWER_TAG
from nmtkit.authoring.handout.links import shipped_folders
from nmtkit.authoring.handout.solved_run import SolvedLesson, solved_faults
from nmtkit.authoring.handout.translator import read_choice
from nmtkit.authoring.rules.passages import examples
from nmtkit.course import Assignment, Course
from nmtkit.course.catalogue import read_mistakes
from nmtkit.grading.fingerprints import checks_fingerprint
from nmtkit.sandbox.course_files import readable_copy
from nmtkit.zips import Files

CAN_GRADE = sys.platform != "win32"


def verify(course: Course, handout: Files, jobs: int) -> None:
    """Raise one InputError that names every fault of the released assignments."""
    for assignment in course.released:
        read_mistakes(assignment)
    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(_public_faults, course, handout)]
        runs += [pool.submit(_hidden_faults, each) for each in course.released if CAN_GRADE]
        try:
            faults = [fault for run in runs for fault in run.result()]
        finally:
            pool.shutdown(cancel_futures=True)
    if faults:
        raise InputError("\n\n".join(["The course has a fault, so nothing was built.", *faults]))


def _solved_lesson(assignment: Assignment, handout: Files) -> SolvedLesson:
    notebook = nbformat.v4.reads(handout[assignment.notebook_name].decode())
    solve(notebook, assignment)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    answers = [cell.source for cell in cells if ANSWER_TAG in cell.metadata.get("tags", [])]
    folder = f"tests/{assignment.name}/"
    checks = {n: text for n, text in handout.items() if n.startswith(folder) and n.endswith(".py")}
    return SolvedLesson(assignment.name, answers, checks, examples(assignment))


def _public_faults(course: Course, handout: Files) -> list[str]:
    """Of the lessons that have not passed before with the same library, files and model."""
    library = {
        path: hashlib.sha256(content).digest()
        for path, content in handout.items()
        if path.startswith(tuple(shipped_folders(course)))
    }
    waiting = {}
    for assignment in course.released:
        lesson = _solved_lesson(assignment, handout)
        passed = Cached(bool, lesson, library, checks_fingerprint(assignment, "cpu"))
        if not passed.read():
            waiting[passed] = lesson
    if waiting and (faults := _run_solved(course, list(waiting.values()))):
        return faults
    for passed in waiting:
        passed.keep(True)
    return []


def _run_solved(course: Course, lessons: list[SolvedLesson]) -> list[str]:
    """Beside only the files that students get."""
    model = read_choice(course).checkpoint
    call = partial(solved_faults, lessons, model and str(course.assignments_dir / model))
    with readable_copy(course) as shipped, tempfile.TemporaryDirectory() as empty:
        try:
            return in_fresh_python(call, shipped or empty)
        except ChildProcessError as error:
            return [f"Python ended while it ran the solutions' public checks.\n{error}"]


def _hidden_faults(assignment: Assignment) -> list[str]:
    """Start as `grade` does, which tries the reference, unless these checks have passed before."""
    from nmtkit.grading.pool import require_gradable

    seed = str(assignment.course.settings.seed)
    passed = Cached(bool, checks_fingerprint(assignment, "cpu"), seed)
    if not passed.read():
        try:
            require_gradable(assignment)
        except InputError as error:
            return [str(error)]
        passed.keep(True)
    return []
