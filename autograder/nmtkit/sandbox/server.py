"""Start the fork server, and ask it for workers."""

import errno
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import psutil

from nmtcourse.errors import InputError
from nmtkit.course import Assignment, Course
from nmtkit.files import cache_dir
from nmtkit.sandbox.confinement import Policy, clean_environment
from nmtkit.sandbox.confinement.limits import disk_full_message, is_disk_full
from nmtkit.sandbox.course_files import readable_copy
from nmtkit.sandbox.errors import MachineError, ServerLostError
from nmtkit.sandbox.processes import python_command
from nmtkit.sandbox.worker.server_messages import (
    END,
    MAX_ANSWER_BYTES,
    START,
    START_ON_HARDWARE,
    Ended,
    ServerSettings,
    Started,
)

_DISK_FULL_ERRORS = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))
_POLLS_FOR_AN_EXIT, _POLL_SECONDS = 400, 0.005


def require_device(device: str) -> None:
    if device == "cpu":
        return
    probe = f"import torch; raise SystemExit(not torch.{device}.is_available())"
    if subprocess.run([sys.executable, "-c", probe], cwd="/", check=False).returncode:
        raise InputError(
            f"--device {device} was asked for, but torch finds no {device} device on this machine. "
            "Leave the option out: the device checks then run on a simulated GPU."
        )


@contextmanager
def fork_server(
    assignment: Assignment, judges: int, device: str, secrets: Sequence[Path] = ()
) -> Iterator[list[socket.socket]]:
    """Yield a socket for each judge. The server ends when all of them are closed."""
    ours, theirs = zip(*(socket.socketpair() for _ in range(judges)), strict=True)
    descriptors = [end.fileno() for end in theirs]
    hidden_gpus = {"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}
    with (
        readable_copy(assignment.course) as shipped,
        subprocess.Popen(
            python_command("nmtkit.sandbox.worker.forkserver", *descriptors),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=descriptors,
            env=clean_environment() | hidden_gpus,
            cwd="/",
            start_new_session=True,  # Ctrl-C is for us; the server tidies up when we hang up.
        ) as process,
    ):
        assert process.stdin is not None
        settings = _settings(assignment, device, secrets, shipped)
        with suppress(BrokenPipeError), process.stdin:  # If it is dead, the judges will say so.
            # The standard library's JSON, since msgspec's refuses a path that is not UTF-8.
            process.stdin.write(json.dumps(msgspec.to_builtins(settings)).encode())
        for end in theirs:
            end.close()
        try:
            yield list(ours)
        finally:
            for end in ours:
                end.close()


def _settings(
    assignment: Assignment, device: str, secrets: Sequence[Path], shipped: str
) -> ServerSettings:
    course = assignment.course
    hidden = {*course.zones, *Course.builtin().zones, cache_dir(), *secrets}
    limits = course.settings.limits
    paths = sorted(str(path.absolute()) for path in hidden)
    # A backstop behind the judge's own timer: loading, and then every function.
    cpu_seconds = limits.function_seconds * (1 + len(assignment.functions))
    policy = Policy(paths, limits.memory_mb, cpu_seconds, course_files=shipped)
    return ServerSettings(policy, assignment.settings.preload, device)


class Server:
    """One judge's connection to the fork server. It has one worker at a time."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._worker: socket.socket | None = None
        self._started = Started()

    def start_worker(self, on_hardware: bool) -> tuple[int, socket.socket]:
        """End the present worker; return a fresh one's process id and socket."""
        self.end_worker()
        answer, descriptors = self._ask(START_ON_HARDWARE if on_hardware else START)
        self._started = msgspec.msgpack.decode(answer, type=Started)
        if self._started.problem:
            raise MachineError(self._started.problem)
        self._worker = socket.socket(fileno=descriptors[0])
        return self._started.pid, self._worker

    def is_current(self, worker: socket.socket) -> bool:
        return worker is self._worker

    def interrupt_worker(self) -> None:
        """Ask the worker where it is. It is not reaped until we say, so the id is still its own."""
        with suppress(ProcessLookupError):
            os.kill(self._started.pid, signal.SIGUSR1)

    def wait_for_exit(self) -> bool:
        """After its socket has closed: whether the worker is really ending."""
        with suppress(psutil.NoSuchProcess):
            for _ in range(_POLLS_FOR_AN_EXIT):
                if psutil.Process(self._started.pid).status() == psutil.STATUS_ZOMBIE:
                    return True
                time.sleep(_POLL_SECONDS)
            return False
        return True

    def require_disk_space(self, error: str) -> None:
        """Call this when the worker has failed. torch's errors do not say that a disk is full."""
        folder = self._started.temporary_folder
        if any(words in error for words in _DISK_FULL_ERRORS) or is_disk_full(folder):
            raise MachineError(disk_full_message(folder))

    def end_worker(self) -> Ended:
        """Kill the worker, if there is one."""
        if self._worker is None:
            return Ended()
        worker, self._worker = self._worker, None
        with worker:
            return msgspec.msgpack.decode(self._ask(END)[0], type=Ended)

    def _ask(self, request: bytes) -> tuple[bytes, list[int]]:
        with suppress(OSError):
            self._connection.sendall(request)
            answer, descriptors, _, _ = socket.recv_fds(self._connection, MAX_ANSWER_BYTES, 1)
            if answer:
                return answer, descriptors
        raise ServerLostError
