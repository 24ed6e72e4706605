"""Run one case on a student's function, and watch what it does."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from types import CodeType
from typing import Any

import torch

from nmtcourse.checking.conditions import start_afresh
from nmtcourse.checking.places import Line, blank_function, own_lines
from nmtcourse.checking.printout import Printout
from nmtcourse.checking.shortcuts import ShortcutDetector
from nmtcourse.checking.values import Opaque, Snapshot, Value, label, to_plain
from nmtcourse.devices import no_accelerator, second_device
from nmtcourse.ties import tie_order
from nmtkit.sandbox.worker.wire import OUT_OF_MEMORY, Calls, Case, Failure, Frame, Load, Outcome

_FRAMES_KEPT = 8
_BUILT_FOR_ACCELERATORS = torch.backends.cuda.is_built() or torch.backends.mps.is_built()


class Caller:
    def __init__(
        self,
        request: Load,
        functions: dict[str, Callable[..., Any]],
        shortcuts: ShortcutDetector,
        real_device: torch.device | None,
    ) -> None:
        self._program, self._ruled_out = request.program, request.ruled_out
        self._functions = functions
        self._shortcuts = shortcuts
        self._real_device = real_device
        self._patched: dict[tuple[str, str], dict[str, Any]] = {}

    def run(self, request: Calls, case: Case) -> Outcome:
        printout = Printout()
        scope: dict[str, Any] = {"torch": torch}
        value, failure, changed = None, None, []
        observed: dict[str, Value] = {}
        try:
            graded = self._graded(request)
            start_afresh(case.seed, every_device=self._real_device is not None)
            with self._setting(case, scope), printout.capturing():
                before = _set_up(request, case, graded, scope)
                ties = tie_order(case.ties) if case.ties else nullcontext()
                with self._shortcuts.ruling_out(self._ruled_out.get(request.function, ())), ties:
                    scope["result"] = request.evaluate(case.call, scope)
                value = to_plain(scope["result"])
                changed = [name for name in before if before[name].changed()]
                wanted = case.observe | case.clues if request.for_feedback else case.observe
                observed = {name: _observe(request, wanted[name], scope) for name in wanted}
        except BaseException as error:  # exit() in a function is that function's failure.
            failure = self._failure(error)
        printed = label(printout.text()) if request.for_feedback else ""
        return Outcome(value, failure, observed, changed, self._shortcuts.called, printed)

    def student_frames(self, stack: Iterable[Line]) -> list[Frame]:
        """The innermost frames of `stack` that are in the student's own code."""
        return [
            Frame(label(frame.f_code.co_filename), line, label(frame.f_code.co_name))
            for frame, line in own_lines(stack, self._program)[-_FRAMES_KEPT:]
        ]

    def _graded(self, request: Calls) -> dict[str, Any]:
        """The graded functions and classes by name, as the request's patch leaves them."""
        if not request.patch:
            return self._functions
        key = request.function, request.patch
        if key not in self._patched:
            # Dataclasses look their module up by its name, so it must be one that exists.
            namespace = {"__name__": "__main__", "original": self._functions.get(request.function)}
            exec(compile(request.patch, "<patch>", "exec"), namespace)
            defined = {name: namespace[name] for name in self._program.graded if name in namespace}
            self._patched = {key: self._functions | defined}
        return self._patched[key]

    @contextmanager
    def _setting(self, case: Case, scope: dict[str, Any]) -> Iterator[None]:
        with ExitStack() as stack:
            if case.gpu:
                scope["gpu"] = self._real_device or stack.enter_context(second_device())
            elif _BUILT_FOR_ACCELERATORS:  # Pretending is slow, and a CPU build need not.
                stack.enter_context(no_accelerator())
            yield

    def _failure(self, error: BaseException) -> Failure:
        frames = self.student_frames(traceback.walk_tb(error.__traceback__))
        traceback.clear_frames(error.__traceback__)  # They may be what holds all the memory.
        message = label(str(error))
        if isinstance(error, MemoryError) or "can't allocate memory" in message:
            return Failure([OUT_OF_MEMORY], frames=frames)
        kinds = [label(kind.__name__) for kind in type(error).__mro__[:20]]
        if type(error) is NotImplementedError and not blank_function(error, self._program):
            # torch raises it too, and that does not mean that the student has not started.
            return Failure(kinds[1:], label(f"not implemented: {error}"), frames)
        return Failure(kinds, message, frames)


@cache
def _compiled_import(line: str) -> CodeType:
    return compile(line, "<case>", "exec")


def _set_up(
    request: Calls, case: Case, graded: dict[str, Any], scope: dict[str, Any]
) -> dict[str, Snapshot]:
    """Make the case's variables; return snapshots of those that must stay as they are."""
    scope |= graded
    for line in case.imports:
        exec(_compiled_import(line), scope)
    for name, source in case.variables.items():
        scope[name] = request.evaluate(source, scope)
    return {name: Snapshot(scope[name]) for name in case.variables if name not in case.may_change}


def _observe(request: Calls, source: str, scope: dict[str, Any]) -> Value:
    try:
        with torch.enable_grad():
            return to_plain(request.evaluate(source, scope))
    except Exception as error:
        return Opaque(label(f"{type(error).__name__}: {error}"))
