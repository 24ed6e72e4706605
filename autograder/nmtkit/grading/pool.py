"""Hand submissions to judges, one process for each job, and see that each gets a result."""

import os
import socket
import subprocess
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.grading.tasks import LEARN_MISTAKES, GraderFault, JudgeSettings, result_without_score
from nmtkit.intake import Submission
from nmtkit.marking.scope import WHOLE, Scope
from nmtkit.results.result import Result
from nmtkit.sandbox.processes import python_command
from nmtkit.sandbox.server import fork_server, require_device

Task = TypeVar("Task")
_LOST = GraderFault(
    "The grader's own process ended unexpectedly, also on a second try. "
    "Its error, if it had one, is on standard error.",
    is_machine_trouble=True,
)


@dataclass(frozen=True)
class _Job(Generic[Task]):
    task: Task
    is_second_try: bool = False


def grade_all(
    assignment: Assignment,
    submissions: Sequence[Submission],
    on_result: Callable[[Result], None],
    *,
    jobs: int = 1,
    device: str = "cpu",
    deadline: float | None = None,
    secrets: Sequence[Path] = (),
    servers: Sequence[socket.socket] = (),
    scope: Scope = WHOLE,
) -> None:
    """Call `on_result` once for each submission, as it finishes, whatever becomes of it.

    deadline: a `time.time()` after which the remaining checks are reported as not graded.
    secrets: more files and folders that student code must not read.
    servers: of a `fork_server` that was started ahead for these jobs, device and secrets.

    Raises InputError, before any result, for a fault that would hit every submission.
    """
    require_device(device)
    settings = JudgeSettings(assignment, device, deadline, scope)
    for submission, reply in _dispatch(settings, submissions, jobs, secrets, servers):
        is_fault = isinstance(reply, GraderFault)
        on_result(result_without_score(settings, submission, reply) if is_fault else reply)


def require_gradable(assignment: Assignment) -> None:
    """Raise the InputError with which `grade_all` would refuse, if it would."""
    with _judges(JudgeSettings(assignment), 1, ()) as [judge]:
        if not _is_ready(judge):
            raise InputError(f"The checks of {assignment.name} ended the grader's own process.")


def prepare(assignment: Assignment, jobs: int = 1) -> None:
    """Fill the answer key's cache, so that the first submission does not wait for it."""
    for _, fault in _dispatch(JudgeSettings(assignment), [LEARN_MISTAKES] * jobs, jobs, ()):
        if fault:
            raise InputError(f"The checks of {assignment.name} do not work:\n{fault.cause}")


def _dispatch(
    settings: JudgeSettings,
    tasks: Sequence[Task],
    jobs: int,
    secrets: Sequence[Path],
    servers: Sequence[socket.socket] = (),
) -> Iterator[tuple[Task, Any]]:
    """Each task with its reply. The task of a judge that dies is given to one more judge."""
    waiting = deque(map(_Job, tasks))
    failed_starts = 0
    while waiting:
        with _judges(settings, min(jobs, len(waiting)), secrets, servers) as judges:
            servers = ()
            failed_starts = 0 if all(map(_is_ready, judges)) else failed_starts + 1
            if failed_starts == 0:
                yield from _until_done_or_lost(judges, waiting)
            elif failed_starts > 1:
                raise InputError(f"Grading cannot start. {_LOST.cause}")


def _is_ready(judge: Connection) -> bool:
    return _reply_of(judge) is not _LOST


def _reply_of(judge: Connection) -> Any:
    try:
        reply = judge.recv()
    except (EOFError, OSError):
        return _LOST
    if isinstance(reply, InputError):
        raise reply
    return reply


def _until_done_or_lost(
    idle: list[Connection], waiting: deque[_Job[Task]]
) -> Iterator[tuple[Task, Any]]:
    busy: dict[Connection, _Job[Task]] = {}
    finished: list[tuple[Task, Any]] = []
    while True:
        while idle and waiting:
            judge = idle.pop()
            busy[judge] = waiting.popleft()
            with suppress(OSError):  # If it is dead, the read will say so.
                judge.send(busy[judge].task)
        yield from finished  # Only now, so that the judges work while the caller writes.
        if not busy:
            return
        finished = []
        ready = wait(list(busy))
        for judge in [judge for judge in busy if judge in ready]:
            job, reply = busy.pop(judge), _reply_of(judge)
            if reply is not _LOST:
                idle.append(judge)
            if reply is _LOST and not job.is_second_try:
                waiting.append(_Job(job.task, is_second_try=True))
            else:
                finished.append((job.task, reply))


@contextmanager
def _judges(
    settings: JudgeSettings,
    count: int,
    secrets: Sequence[Path],
    servers: Sequence[socket.socket] = (),
) -> Iterator[list[Connection]]:
    with ExitStack() as stack:
        servers = servers or stack.enter_context(
            fork_server(settings.assignment, count, settings.device, secrets)
        )
        for spare in servers[count:]:
            spare.close()
        yield [stack.enter_context(_judge(settings, server)) for server in servers[:count]]


@contextmanager
def _judge(settings: JudgeSettings, server: socket.socket) -> Iterator[Connection]:
    ours, theirs = Pipe()
    descriptors = [theirs.fileno(), server.fileno()]
    with theirs, server:
        command = python_command("nmtkit.grading.judge", os.getpid(), *descriptors)
        process = subprocess.Popen(command, pass_fds=descriptors, stdin=subprocess.DEVNULL)
    with process, ours:
        try:
            with suppress(OSError):  # If it is dead, the first read will say so.
                ours.send(settings)
            yield ours
        finally:
            process.kill()  # It has nothing to save, and its server tidies up after its worker.
