"""Call one program's functions in workers, and survive whatever they do."""

import signal
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from nmtcourse.checking.extraction import Program
from nmtcourse.checking.time_limit import WALL_FACTOR
from nmtkit.course.settings import Limits
from nmtkit.sandbox.errors import MachineError, ServerLostError
from nmtkit.sandbox.obstacles import KILLED_BY_A_GUARD, obstacle, obstacle_in
from nmtkit.sandbox.server import Server
from nmtkit.sandbox.timing import CallTimer, TooSlowError, check_deadline
from nmtkit.sandbox.worker.wire import (
    DIED,
    MAX_REPLY_BYTES,
    OUT_OF_MEMORY,
    TIMED_OUT,
    BadMessageError,
    Calls,
    Case,
    Channel,
    Failure,
    Helpers,
    Load,
    LoadReport,
    Outcome,
    Probe,
)

Message = TypeVar("Message")

UNDEFINED = "<undefined>"
FATAL = (TIMED_OUT, OUT_OF_MEMORY, DIED, UNDEFINED)
# One hang has cost the whole limit; later calls, which may well hang the same way, get this share.
_SHARE_AFTER_A_HANG = 0.2
_STARTUP_SECONDS = 300
_SECONDS_TO_SAY_WHERE = 0.3


@dataclass(frozen=True)
class RunContext:
    """What all the runners of one judge share."""

    server: Server
    limits: Limits
    ruled_out: dict[str, list[str]]
    device: str = "cpu"
    deadline: float | None = None


@dataclass(frozen=True)
class _Worker:
    pid: int
    channel: Channel
    on_hardware: bool


class Runner:
    """Keeps a worker for as long as it behaves.

    A function that hangs, runs out of memory or kills the interpreter is not called again: its
    later cases get that same outcome at once. The other functions get a fresh worker.

    Cases whose worker died, or met trouble on the machine, are run once more. If the student's
    code is still not shown to be the cause, MachineError rises.
    """

    def __init__(
        self,
        context: RunContext,
        program: Program,
        for_feedback: bool = False,
        helpers: Helpers | None = None,
    ) -> None:
        self.program = program
        self.helpers = helpers or Helpers()
        self.loaded = LoadReport([], {})
        self.confinement: tuple[str, ...] | None = None
        self.given_up: dict[str, Outcome] = {}
        self.obstacles: dict[str, str] = {}  # By function: how the grader itself stopped it.
        self.call_seconds = context.limits.call_seconds
        self.probe: Probe | None = None  # Once set, it must stay set.
        self._context = context
        self._for_feedback = for_feedback
        self._worker: _Worker | None = None
        self._load_failure: Failure | None = None
        self._is_second_try = False
        self._used: defaultdict[str, float] = defaultdict(float)  # Seconds, by function.

    def run(self, function: str, cases: list[Case], patch: str = "") -> list[Outcome]:
        """`Calls` explains `patch`. A patched function has limits of its own."""
        name = _patched_name(function, patch)
        self.check_deadline()
        outcomes: list[Outcome] = []
        real = self._context.device != "cpu"
        for on_hardware, group in groupby(cases, key=lambda case: case.gpu and real):
            if name not in self.given_up:
                outcomes += self._try_twice(function, list(group), on_hardware, patch)
        outcomes += [self.given_up[name] for _ in cases[len(outcomes) :]]
        if not patch:
            self._note_obstacles(function, outcomes)
        return outcomes

    def check_deadline(self) -> None:
        check_deadline(self._context.deadline)

    def ruled_out(self, function: str) -> list[str]:
        return self._context.ruled_out.get(function, [])

    def _note_obstacles(self, function: str, outcomes: list[Outcome]) -> None:
        if failures := [outcome.failure for outcome in outcomes if outcome.failure]:
            code = "\n".join(source.text for source in self.program.sources.values())
            found = [obstacle_in(error, code) for error in self.loaded.failures.get(function, [])]
            found += [obstacle(failure, code) for failure in failures]
            if sentence := next(filter(None, found), ""):
                self.obstacles.setdefault(function, sentence)

    def _try_twice(
        self, function: str, cases: list[Case], on_hardware: bool, patch: str
    ) -> list[Outcome]:
        self._is_second_try, used = False, self._used.copy()
        try:
            return list(self._run(function, cases, on_hardware, patch))
        except ServerLostError:
            raise
        except MachineError:
            self._context.server.end_worker()
        self._is_second_try, self._used = True, used
        return list(self._run(function, cases, on_hardware, patch))

    def _run(
        self, function: str, cases: list[Case], on_hardware: bool, patch: str
    ) -> Iterator[Outcome]:
        name = _patched_name(function, patch)
        if function in self.program.missing and not patch:
            self.given_up[name] = Outcome(failure=Failure([UNDEFINED]))
            return
        worker = self._ready_worker(on_hardware)
        if worker is None or not (patch or function in self.loaded.defined):
            self.given_up[name] = Outcome(failure=self._load_failure or Failure([UNDEFINED]))
            return
        self._send(worker, Calls.of(function, cases, self._for_feedback, patch, self.probe))
        for _ in cases:
            outcome = self._next_outcome(worker, name)
            if outcome.failure and outcome.failure.kind in FATAL:
                self._give_up(name, outcome)
                return
            if outcome.failure and {"OSError", "RuntimeError"} & {*outcome.failure.kinds}:
                self._context.server.require_disk_space(outcome.failure.message)
            yield outcome

    def _next_outcome(self, worker: _Worker, function: str) -> Outcome:
        timer = self._timer(worker, self.call_seconds)
        reply = self._receive(worker, Outcome, timer)
        self._used[function] += timer.used
        if self._used[function] > self._context.limits.function_seconds:
            reply = Failure([TIMED_OUT])
        return Outcome(failure=reply) if isinstance(reply, Failure) else reply

    def _give_up(self, function: str, outcome: Outcome) -> None:
        self.given_up[function] = outcome
        self._context.server.end_worker()
        if outcome.failure and outcome.failure.kind == TIMED_OUT:
            share = self._context.limits.call_seconds * _SHARE_AFTER_A_HANG
            self.call_seconds = min(self.call_seconds, share)

    def _ready_worker(self, on_hardware: bool) -> _Worker | None:
        """A worker with the definitions loaded; None if loading them kills it."""
        worker, server = self._worker, self._context.server
        alive = worker and server.is_current(worker.channel.socket)
        # One on real hardware takes seconds to start, so it runs the other cases too.
        if not self._load_failure and not (alive and worker and worker.on_hardware >= on_hardware):
            self._worker = self._start(on_hardware)
        return None if self._load_failure else self._worker

    def _start(self, on_hardware: bool) -> _Worker:
        pid, connection = self._context.server.start_worker(on_hardware)
        worker = _Worker(pid, Channel(connection, MAX_REPLY_BYTES), on_hardware)
        connection.settimeout(_STARTUP_SECONDS)
        try:
            layers = worker.channel.receive(tuple[str, ...])
        except (EOFError, OSError) as error:  # No student code has run yet.
            raise MachineError("A worker ended before it was given any code.") from error
        if self.confinement is None or len(layers) < len(self.confinement):
            self.confinement = layers
        connection.settimeout(self._context.limits.function_seconds)
        self._load(worker)
        return worker

    def _load(self, worker: _Worker) -> None:
        limits = self._context.limits
        ruled_out = self._context.ruled_out
        self._send(worker, Load(self.program, limits.statement_seconds, ruled_out, self.helpers))
        timer = self._timer(worker, limits.function_seconds)
        reply = self._receive(worker, LoadReport, timer)
        if isinstance(reply, Failure):
            self._load_failure = reply
            self._context.server.end_worker()
            return
        if errors := [error for errors in reply.failures.values() for error in errors]:
            self._context.server.require_disk_space(" ".join(errors))
            # The worker limits each statement by the clock too, and that runs on during a pause.
            if timer.delayed > (WALL_FACTOR - 1) * limits.statement_seconds:
                raise MachineError("The machine was paused or too busy while the code was loading.")
        self.loaded = reply

    def _send(self, worker: _Worker, request: Load | Calls) -> None:
        try:
            worker.channel.send(request)
        except TimeoutError as error:
            raise MachineError("A worker did not read its request.") from error
        except OSError:
            pass  # It is dead, and the read that follows will find out why.

    def _receive(self, worker: _Worker, kind: type[Message], timer: CallTimer) -> Message | Failure:
        try:
            return worker.channel.receive(kind, timer.wait)
        except TooSlowError:
            return self._where_it_hangs(worker)
        except BadMessageError:
            return Failure([DIED], "it wrote to the grader's own connection")
        except (EOFError, OSError):
            return self._cause_of_death()

    def _cause_of_death(self) -> Failure:
        """Only a limit, or dying a second time, shows that the student's code is the cause."""
        server = self._context.server
        exited = server.wait_for_exit()  # Otherwise the signal below would be the server's own.
        ended = server.end_worker()
        if ended.limit_passed:
            return Failure([DIED], f"{KILLED_BY_A_GUARD}, because {ended.limit_passed}")
        if ended.exit_code == -signal.SIGXCPU:
            return Failure([TIMED_OUT])
        if not self._is_second_try or (exited and ended.exit_code == -signal.SIGKILL):
            raise MachineError(
                "The process that ran the code was killed from outside, also on a second try. "
                "The machine may be out of memory: use fewer --jobs."
            )
        if not exited:
            return Failure([DIED], "it closed the grader's own connection")
        if ended.exit_code < 0:
            return Failure([DIED], str(signal.strsignal(-ended.exit_code)).lower())
        return Failure([DIED], "it made Python exit")

    def _where_it_hangs(self, worker: _Worker) -> Failure:
        self._context.server.interrupt_worker()
        with suppress(TooSlowError, MachineError, BadMessageError, EOFError, OSError):
            wait = self._timer(worker, _SECONDS_TO_SAY_WHERE).wait
            if failure := worker.channel.receive(Outcome, wait).failure:
                return Failure([TIMED_OUT], frames=failure.frames)
        return Failure([TIMED_OUT])

    def _timer(self, worker: _Worker, seconds: float) -> CallTimer:
        return CallTimer(worker.pid, worker.channel.socket, seconds, self._context.deadline)


def _patched_name(function: str, patch: str) -> str:
    return f"{function}\n{patch}" if patch else function
