"""A clean process that imports torch once and forks a worker whenever a judge asks.

It never reads a solution, a hidden test or the seed, so no worker inherits one.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import msgspec

from nmtcourse.checking.conditions import set_conditions
from nmtkit.sandbox.confinement import Sandbox, SandboxFactory
from nmtkit.sandbox.processes import python_command, use_batch_scheduling
from nmtkit.sandbox.worker.serve import serve
from nmtkit.sandbox.worker.server_messages import (
    START,
    START_ON_HARDWARE,
    Ended,
    ServerSettings,
    Started,
)
from nmtkit.sandbox.worker.warm_up import warm_up

# Students use these, and an import in each worker would cost more than their own computing.
_COMMON_IMPORTS = ["heapq", "numpy.ma", "statistics", "tqdm.auto"]


def main() -> None:
    """Arguments: the descriptor of one socket for each judge. Standard input: the settings."""
    settings = msgspec.convert(json.load(sys.stdin.buffer), ServerSettings)
    judges = [socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:]]
    use_batch_scheduling()
    set_conditions()
    if settings.policy.course_files:
        sys.path.append(settings.policy.course_files)
    if problem := _import_all([*_COMMON_IMPORTS, *settings.preload]):
        _then_exit(lambda: _refuse(judges, problem))
    warm_up()
    factories = {START: SandboxFactory(settings.policy)}
    if settings.device != "cpu":
        factories[START_ON_HARDWARE] = SandboxFactory(
            msgspec.structs.replace(settings.policy, accelerator=True)
        )
    gc.freeze()  # Or each worker's first collection would copy every page of ours.

    # A server for each judge, so that none waits while another's worker is reaped.
    own = judges.pop()
    while judges and os.fork() == 0:
        own.close()
        own = judges.pop()
    for other in judges:
        other.close()
    _then_exit(lambda: _serve_judge(own, factories, settings.device))


def _import_all(modules: list[str]) -> str:
    """What went wrong, if anything."""
    for module in modules:
        try:
            import_module(module)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            return f"`preload` in course.toml names {module!r}, which cannot be imported. {reason}"
    return ""


def _refuse(judges: list[socket.socket], problem: str) -> None:
    while judges:
        for judge in select.select(judges, [], [])[0]:
            if judge.recv(1):
                _send_problem(judge, problem)
            else:
                judges.remove(judge)


def _send_problem(judge: socket.socket, problem: str) -> None:
    judge.sendall(msgspec.msgpack.encode(Started(problem=problem[:1000])))


def _serve_judge(judge: socket.socket, factories: dict[bytes, SandboxFactory], device: str) -> None:
    while (request := judge.recv(1)) in factories:
        try:
            ended = _run_worker(judge, factories[request], device)
        except ConnectionError:
            raise
        except OSError as error:  # No room on the disk, or no memory for a fork.
            _send_problem(judge, f"No worker can be started. {error}")
        else:
            judge.sendall(msgspec.msgpack.encode(ended))


def _run_worker(judge: socket.socket, factory: SandboxFactory, device: str) -> Ended:
    """The worker lives until the judge says anything more, or goes away."""
    judges_end, workers_end = socket.socketpair()
    # The judge's end stays open here: macOS drops a socket that is closed while it is being passed.
    with judges_end, workers_end, factory.create() as sandbox:
        pid = os.fork()
        if pid == 0:
            _then_exit(partial(_work, workers_end, sandbox, device))
        try:
            workers_end.close()
            started = Started(pid, str(Path(sandbox.folder).parent))
            socket.send_fds(judge, [msgspec.msgpack.encode(started)], [judges_end.fileno()])
            judge.recv(1)
        finally:
            os.kill(pid, signal.SIGKILL)
            exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return Ended(exit_code, factory.limit_passed(sandbox))


def _work(connection: socket.socket, sandbox: Sandbox, device: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # KeyboardInterrupt would count as the student's.
    if not sandbox.policy.accelerator:
        serve(connection, sandbox.enter(connection.fileno()))
        return
    # GPU drivers do not survive a fork, so this worker starts afresh.
    connection.set_inheritable(True)
    encoded = msgspec.json.encode(sandbox).decode()
    command = python_command("nmtkit.sandbox.worker.hardware", connection.fileno(), device, encoded)
    os.execv(command[0], command)


def _then_exit(work: Callable[[], None]) -> NoReturn:
    """A forked process must never unwind into its parent's code, and torch is slow to tear down."""
    try:
        work()
    except (EOFError, ConnectionError):
        pass  # The judge has gone.
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
