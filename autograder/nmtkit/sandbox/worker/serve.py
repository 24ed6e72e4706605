"""A worker's life: be confined, load one student's definitions, answer calls until it is ended."""

import os
import signal
import socket
import traceback
from types import FrameType

import torch

from nmtcourse.checking.conditions import seed_the_unseeded, start_afresh
from nmtcourse.checking.extraction import load
from nmtcourse.checking.shortcuts import ShortcutDetector
from nmtcourse.checking.values import label
from nmtcourse.devices import no_accelerator
from nmtkit.sandbox.worker.calls import Caller
from nmtkit.sandbox.worker.probing import Prober
from nmtkit.sandbox.worker.wire import (
    MAX_REQUEST_BYTES,
    TIMED_OUT,
    Calls,
    Channel,
    Failure,
    Helpers,
    Load,
    LoadReport,
    Outcome,
)


def serve(
    connection: socket.socket, layers: tuple[str, ...], real_device: torch.device | None = None
) -> None:
    """`layers` is what `Sandbox.enter` gave."""
    channel = Channel(connection, MAX_REQUEST_BYTES)
    # Sent before any student code has run, so the judge can believe it.
    channel.send(layers)

    request = channel.receive(Load)
    shortcuts = ShortcutDetector({name for names in request.ruled_out.values() for name in names})
    seed_the_unseeded()
    start_afresh()
    with no_accelerator():  # A notebook-wide `device` is then the CPU on every grading machine.
        loaded = load(request.program, request.statement_seconds, _defined(request.helpers))
    failures = {name: list(map(label, lines[:10])) for name, lines in loaded.failures.items()}
    channel.send(LoadReport(list(loaded.functions), failures))
    caller = Caller(request, loaded.functions, shortcuts, real_device)
    prober = Prober(request.program, caller.run)

    def say_where_and_exit(number: int, frame: FrameType | None) -> None:
        # Raising would not do: a bare `except` in the student's loop would swallow it.
        frames = caller.student_frames(reversed(list(traceback.walk_stack(frame))))
        channel.send(Outcome(failure=Failure([TIMED_OUT], frames=frames)))
        os._exit(0)

    signal.signal(signal.SIGUSR1, say_where_and_exit)
    while True:
        calls = channel.receive(Calls)
        for case in calls.cases:
            channel.send((prober if calls.probe else caller).run(calls, case))


def _defined(helpers: Helpers) -> dict[str, object]:
    names: dict[str, object] = {}
    exec(compile(helpers.source, "<helpers>", "exec", dont_inherit=True), names)
    return {name: names[name] for name in helpers.names}
