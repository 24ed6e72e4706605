"""What `build` proves before it writes anything: that the course can be solved and graded."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec
import nbformat

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.filling import solve
from nmtkit.authoring.handout.lesson import ANSWER_TAG
from nmtkit.authoring.handout.solved_run import SolvedCourse, SolvedLesson
from nmtkit.authoring.handout.translator import read_choice
from nmtkit.authoring.rules.passages import examples
from nmtkit.course import Assignment, Course
from nmtkit.course.catalogue import read_mistakes
from nmtkit.files import cache_dir, write_atomically
from nmtkit.sandbox.course_files import readable_copy
from nmtkit.sandbox.processes import python_command
from nmtkit.zips import Files

CAN_GRADE = sys.platform != "win32"


def verify(course: Course, handout: Files, jobs: int) -> None:
    """Raise one InputError that names every fault of the released assignments."""
    for assignment in course.released:
        read_mistakes(assignment)
    solved = _solved_course(course, handout)
    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(_public_faults, course, solved)]
        runs += [pool.submit(_hidden_faults, each) for each in course.released if CAN_GRADE]
        try:
            faults = [fault for run in runs for fault in run.result()]
        finally:
            pool.shutdown(cancel_futures=True)
    if faults:
        raise InputError("\n\n".join(["The course has a fault, so nothing was built.", *faults]))


def _solved_course(course: Course, handout: Files) -> SolvedCourse:
    lessons = [_solved_lesson(assignment, handout) for assignment in course.released]
    checkpoint = read_choice(course).checkpoint
    return SolvedCourse(lessons, checkpoint and str(course.assignments_dir / checkpoint))


def _solved_lesson(assignment: Assignment, handout: Files) -> SolvedLesson:
    notebook = nbformat.v4.reads(handout[assignment.notebook_name].decode())
    solve(notebook, assignment)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    answers = [cell.source for cell in cells if ANSWER_TAG in cell.metadata.get("tags", [])]
    folder = f"tests/{assignment.name}/"
    checks = {n: text for n, text in handout.items() if n.startswith(folder) and n.endswith(".py")}
    return SolvedLesson(assignment.name, answers, checks, examples(assignment))


def _public_faults(course: Course, solved: SolvedCourse) -> list[str]:
    """The solutions run in a Python of their own, beside only the files that students get."""
    with readable_copy(course) as shipped, tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "faults.json")
        run = subprocess.run(
            python_command("nmtkit.authoring.handout.solved_run", report),
            input=msgspec.json.encode(solved),
            cwd=shipped or scratch,
            capture_output=True,
        )
        if run.returncode or not report.is_file():
            last_words = run.stderr.decode(errors="replace")[-2000:]
            return [f"Python ended while it ran the solutions' public checks.\n{last_words}"]
        return msgspec.json.decode(report.read_bytes(), type=list[str])


def _hidden_faults(assignment: Assignment) -> list[str]:
    """Start as `grade` does, which tries the reference, unless these checks have passed before."""
    from nmtkit.checks.fingerprints import digest
    from nmtkit.grading.fingerprints import checks_fingerprint
    from nmtkit.grading.pool import require_gradable

    seed = str(assignment.course.settings.seed)
    passed = cache_dir() / "verified" / digest(checks_fingerprint(assignment, "cpu"), seed)
    if passed.exists():
        return []
    try:
        require_gradable(assignment)
    except InputError as error:
        return [str(error)]
    with suppress(OSError):  # It only saves time.
        write_atomically(passed, "")
    return []
