"""Stop a statement or a public check that runs for too long, in any thread and on any system."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TypeVar

WALL_FACTOR = 4  # Waiting uses no CPU time, so the clock on the wall has a limit too.
SHARE_AFTER_A_STOP = 0.1  # Of the limit. What runs next is likely to meet the same endless loop.
_TICK_SECONDS = 0.05
# Right code can spend a long time in these once, and stopping them leaves a library broken.
_NOT_COUNTED = ("importlib.", "_frozen_importlib", "torch._dynamo.convert_frame", "torch._inductor")

Result = TypeVar("Result")


class StoppedError(BaseException):
    """Not an Exception, so that the student's `except Exception` lets it through."""


class _StoppedAgainError(StoppedError):
    """For a loop with a bare `except:`. The next line that the notebook runs raises as well."""

    def __init__(self) -> None:
        for frame in _watched_frames(sys._getframe()):
            if "get_ipython" in frame.f_globals or frame.f_globals.get("__name__") == "__main__":
                frame.f_trace = _stop_at_next_line
        sys.settrace(lambda *_: None)


def _stop_at_next_line(frame: FrameType, event: str, argument: object) -> None:
    if event == "line":
        raise StoppedError


def run_for_at_most(seconds: float, function: Callable[[], Result]) -> Result:
    """Call `function`, and raise StoppedError inside it once it has used that much CPU time."""
    is_main = threading.current_thread() is threading.main_thread()
    # Only a signal interrupts code that waits, but Windows and other threads get none.
    ticking = _by_signal if is_main and hasattr(signal, "setitimer") else _by_thread
    tracer = sys.gettrace()
    try:
        with ticking(_Clock(seconds)):
            return _watched(function)
    finally:
        sys.settrace(tracer)


def _watched(function: Callable[[], Result]) -> Result:
    """Nothing outside this frame is interrupted."""
    return function()


def _watched_frames(innermost: FrameType | None) -> list[FrameType]:
    """The frames inside `_watched`; none if it is not running."""
    frames, frame = [], innermost
    while frame and frame.f_code is not _watched.__code__:
        frames.append(frame)
        frame = frame.f_back
    return frames if frame else []


class _Clock:
    """Waiting is counted in ticks and not read from a clock, since a laptop may sleep."""

    def __init__(self, seconds: float) -> None:
        self._left, self._cpu, self._stops = seconds, time.process_time(), 0

    def tick(self, innermost: FrameType | None) -> type[StoppedError] | None:
        """The error to raise now, if any."""
        before, self._cpu = self._cpu, time.process_time()
        modules = [str(frame.f_globals.get("__name__")) for frame in _watched_frames(innermost)]
        if not modules or any(module.startswith(_NOT_COUNTED) for module in modules):
            return None
        self._left -= max(self._cpu - before, _TICK_SECONDS / WALL_FACTOR)
        if self._left >= 0:
            return None
        self._stops += 1
        return StoppedError if self._stops == 1 else _StoppedAgainError


@contextmanager
def _by_signal(clock: _Clock) -> Iterator[None]:
    def tick(_number: int, frame: FrameType | None) -> None:
        if error := clock.tick(frame):
            raise error

    handler = signal.signal(signal.SIGALRM, tick)
    outer = signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *outer)


@contextmanager
def _by_thread(clock: _Clock) -> Iterator[None]:
    watched, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        while not done.wait(_TICK_SECONDS):
            if error := clock.tick(sys._current_frames()[watched]):
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(watched), ctypes.py_object(error))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
