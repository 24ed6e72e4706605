"""The process that holds the answers. It takes submissions from the pool and returns results."""

import gc
import socket
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from msgspec.structs import replace

from nmtcourse.errors import InputError
from nmtkit.checks.key import BrokenCourseError
from nmtkit.checks.plugin import ruled_out
from nmtkit.checks.suite import Suite, with_suite
from nmtkit.files import cache_dir
from nmtkit.grading.tasks import LEARN_MISTAKES, READY, GraderFault, JudgeSettings, blank_result
from nmtkit.intake import NotReadableHere, Submission, passed_over_in, read_work
from nmtkit.marking.examiner import Examiner, HardwareExaminer
from nmtkit.marking.handin import Handin
from nmtkit.results.result import Result, Status
from nmtkit.sandbox.confinement import die_with_parent
from nmtkit.sandbox.errors import ServerLostError, machine_error_in
from nmtkit.sandbox.processes import use_batch_scheduling
from nmtkit.sandbox.runner import RunContext
from nmtkit.sandbox.server import Server
from nmtkit.sandbox.timing import OutOfTimeError

_FRAMES_SHOWN = 3
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # At Python's 700, every submission sets off dozens.


def main() -> None:
    """Arguments: the pool's process id, and the descriptors that lead to it and to the server."""
    parent, pool_end, server_end = map(int, sys.argv[1:])
    die_with_parent(parent)
    use_batch_scheduling()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    pool, server = Connection(pool_end), Server(socket.socket(fileno=server_end))
    # The pool has gone, or it will start another judge with a server of its own.
    with suppress(EOFError, ConnectionError, KeyboardInterrupt, ServerLostError):
        settings: JudgeSettings = pool.recv()
        sys.path.append(str(settings.assignment.course.library_dir.parent))
        try:
            with_suite(settings.assignment, partial(_serve, pool, server, settings))
        except (BrokenCourseError, InputError) as error:
            pool.send(InputError(f"The checks of {settings.assignment.name} cannot run. {error}"))


def _serve(pool: Connection, server: Server, settings: JudgeSettings, suite: Suite) -> None:
    examiner = _ready_examiner(server, settings, suite)
    gc.freeze()  # What there is by now stays for good, so no collection need look at it.
    pool.send(READY)
    while True:
        task = pool.recv()
        reply: Result | GraderFault | None = None
        try:
            if task == LEARN_MISTAKES:
                examiner.learn_mistakes()
            else:
                reply = _grade(examiner, settings, task)
        except Exception as error:
            reply = _as_fault(error)
            server.end_worker()
        pool.send(reply)


def _ready_examiner(server: Server, settings: JudgeSettings, suite: Suite) -> Examiner:
    """Meet now whatever would go wrong for every submission, and raise it as an InputError."""
    assignment = settings.assignment
    limits = assignment.course.settings.limits
    context = RunContext(
        server, limits, ruled_out(suite.checks), settings.device, settings.deadline
    )
    _require_writable_cache()
    try:
        kind = Examiner if settings.device == "cpu" else HardwareExaminer
        examiner = kind(assignment, suite, context, settings.scope.depth)
        with suppress(OutOfTimeError):  # Each check will then be reported as not graded.
            examiner.complete_key()
        server.start_worker(on_hardware=False)
        server.end_worker()
    except (BrokenCourseError, InputError):
        raise
    except Exception as error:
        raise InputError(_as_fault(error).cause) from error
    return examiner


def _require_writable_cache() -> None:
    answers = cache_dir() / "answers"
    try:
        answers.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=answers, buffering=0) as file:
            file.write(b"?")
    except OSError as error:
        raise InputError(
            f"The answer key cannot be saved in {answers}: {error.strerror}. "
            "Set NMTKIT_CACHE to a folder that you can write to."
        ) from error


def _as_fault(error: Exception) -> GraderFault:
    trouble = machine_error_in(error)
    if isinstance(trouble, ServerLostError):
        raise trouble
    if trouble:
        return GraderFault(str(trouble), is_machine_trouble=True)
    return GraderFault("".join(traceback.format_exception(error, limit=-_FRAMES_SHOWN)))


def _grade(examiner: Examiner, settings: JudgeSettings, submission: Submission) -> Result:
    started, assignment = time.monotonic(), settings.assignment
    result = blank_result(settings, submission)
    try:
        work = read_work(submission, assignment)
    except NotReadableHere as error:
        return replace(result, flags=(str(error),))
    except InputError as error:
        result = replace(result, passed_over=passed_over_in(submission, assignment, str(error)))
        return replace(result, status=Status.UNREADABLE, notes=(str(error),))
    handin = Handin(work.document, work.beside, work.program)
    graded = examiner.grade(handin, settings.scope.right.get(submission.name, ()))
    return replace(
        result,
        status=Status.INCOMPLETE if graded.cut_short else Status.GRADED,
        checks=graded.checks,
        deductions=graded.deductions,
        notes=(*work.notes, *graded.notes),
        flags=tuple(graded.flags),
        doubts=work.doubts,
        code=work.program.code(),
        cells=handin.cells(graded.deductions),
        answers=work.answers,
        saved_outputs=work.saved_outputs,
        lost_questions=work.lost_questions,
        passed_over=work.passed_over,
        confinement=graded.confinement,
        seconds=round(time.monotonic() - started, 3),
    )
