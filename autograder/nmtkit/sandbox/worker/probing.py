"""Run cases with the student's functions changed in place: one is edited, and all count steps.

Only a function's code is swapped, so its decorators, its aliases and its class stay as they were.
"""

import ast
import gc
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from types import CodeType, FunctionType

from msgspec.structs import replace

from nmtcourse.checking.extraction import Program
from nmtcourse.checking.extraction.parsing import FLAGS
from nmtkit.sandbox.worker.definitions import definitions_in
from nmtkit.sandbox.worker.tracing import RECORDER, Recorder, with_recording
from nmtkit.sandbox.worker.wire import OUT_OF_STEPS, Calls, Case, Definition, Failure, Outcome

_STEP = "__step__"


class _OutOfSteps(BaseException):
    """Not an Exception, so that the student's `except Exception` lets it through."""


class Prober:
    """Once it has run a case, the worker serves for nothing else."""

    def __init__(self, program: Program, run: Callable[[Calls, Case], Outcome]) -> None:
        self._program = program
        self._run = run
        self._steps_left = 0
        self._recorder = Recorder()
        self._installed: Calls | None = None

    def run(self, request: Calls, case: Case) -> Outcome:
        assert request.probe
        try:
            if request is not self._installed:
                self._install(request)
        except (SyntaxError, ValueError, RecursionError) as error:
            return Outcome(failure=Failure([type(error).__name__]))
        self._steps_left = request.probe.most_steps
        self._recorder.start()
        outcome = self._run(request, case)
        if self._steps_left < 0:
            frames = outcome.failure.frames if outcome.failure else []
            outcome = Outcome(failure=Failure([OUT_OF_STEPS], frames=frames))
        steps = request.probe.most_steps - self._steps_left
        return replace(outcome, steps=steps, trace=self._recorder.trace())

    def _step(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise _OutOfSteps

    def _install(self, request: Calls) -> None:
        assert request.probe
        edited = request.probe.edited
        traced = self._definitions(request.function) if request.probe.traces else []
        for definition in self._definitions(None):
            start = definition.filename, definition.line
            wanted = edited if edited and (edited.filename, edited.line) == start else definition
            for function in self._live.get(start, []):
                function.__code__ = _compiled(wanted, definition in traced)
                function.__globals__.update({_STEP: self._step, RECORDER: self._recorder})
        self._installed = request

    @cache  # noqa: B019  (A worker has one Prober, for all its life.)
    def _definitions(self, function: str | None) -> list[Definition]:
        return definitions_in(self._program, function)

    @cached_property
    def _live(self) -> dict[tuple[str, int], list[FunctionType]]:
        """The student's functions, by where they start. The fork server's objects are frozen."""
        found = defaultdict(list)
        for thing in gc.get_objects():
            if type(thing) is FunctionType and not thing.__code__.co_name.startswith("<"):
                found[thing.__code__.co_filename, thing.__code__.co_firstlineno].append(thing)
        return found


@lru_cache(maxsize=256)
def _compiled(definition: Definition, traces: bool) -> CodeType:
    module, function = definition.parse()
    if traces:
        with_recording(function, definition.filename)
    _count_steps(function)
    code = compile(module, definition.filename, "exec", FLAGS, dont_inherit=True)
    return _find(code, function.name)[-1]


def _count_steps(node: ast.AST) -> None:
    """A step is a call of one of the student's functions, or a turn of a loop."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, field, []):
            _count_steps(inner)
    if isinstance(node, ast.For | ast.While | ast.FunctionDef):
        name = ast.copy_location(ast.Name(_STEP, ast.Load()), node)
        call = ast.copy_location(ast.Call(name, [], []), node)
        node.body.insert(0, ast.copy_location(ast.Expr(call), node))


def _find(code: CodeType, name: str) -> list[CodeType]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    named = [one for one in inner if one.co_name == name]
    return named or [found for one in inner for found in _find(one, name)]
