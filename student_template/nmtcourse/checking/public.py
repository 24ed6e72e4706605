"""What the public checks are written with: comparisons, and failures that say what went wrong."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from nmtcourse.checking import values
from nmtcourse.checking.pasteable import call_text
from nmtcourse.checking.shortcuts import RuledOutError, ShortcutDetector
from nmtcourse.checking.values import TOLERANCE, Array, Opaque, Snapshot, to_plain
from nmtcourse.checking.values.convert import is_a

_LONG = 40  # Characters. In a longer value, say where the difference is.


@dataclass(eq=False)
class WrongResultError(AssertionError):
    """A failed public check. `diagnosed` says that the hint was chosen by the result."""

    call: str = ""
    checked: str = ""  # What was compared, if it is not the call's result.
    expected: str = ""
    got: str = ""
    detail: str = ""
    hint: str = ""
    diagnosed: bool = False
    rule: str = ""  # Set by `with rule(...)`.

    def __str__(self) -> str:
        lines = {
            "Called:": self.call,
            "Checked:": self.checked,
            "Expected:": self.expected,
            "Got:": self.got,
            "Where:": self.detail,
            "Hint:": self.hint,
        }
        return "\n".join(f"{label:<10}{text}" for label, text in lines.items() if text)


@dataclass(frozen=True)
class Hint:
    condition: object
    text: str

    def fits(self, got: object, tolerance: float) -> bool:
        if not callable(self.condition):
            return same(got, self.condition, tolerance)
        with suppress(Exception):  # A wrong result need not have the shape that it assumes.
            return bool(self.condition(got))
        return False


def when(wrong: object, hint: str) -> Hint:
    """A hint that is shown only if the result is `wrong`, or if `wrong(result)` is true."""
    return Hint(wrong, hint)


# A plain text is shown for every wrong result, so it must be true of them all. Of several hints,
# the first that fits is shown.
Hints = str | Hint | Sequence[str | Hint]


@dataclass
class Call:
    """One call of a student's function, class or method, not yet made."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __post_init__(self) -> None:
        """A copy is kept for the report, since the call may train a model or change a list."""
        memo: dict[int, Any] = {}
        self._before = _copy(self.function, memo), [_copy(value, memo) for value in self.args]
        self._keywords_before = {name: _copy(value, memo) for name, value in self.kwargs.items()}

    def __str__(self) -> str:
        return call_text(*self._before, self._keywords_before)

    def result(self) -> Any:
        """What it returns, provided that it leaves its arguments alone. A model may learn."""
        arguments = [a for a in (*self.args, *self.kwargs.values()) if not _is_module(a)]
        snapshots = list(map(Snapshot, arguments))
        try:
            result = self.function(*self.args, **self.kwargs)
        except BaseException as error:
            vars(error).setdefault("called", f"Called:   {self}")
            raise
        for argument, snapshot in zip(arguments, snapshots, strict=True):
            if snapshot.changed():
                got = f"it changed an argument, which is now {show(argument)}"
                raise WrongResultError(
                    str(self), expected="its arguments to stay as they are", got=got
                )
        return result

    def returns(self, expected: object, hint: Hints = "", tolerance: float = TOLERANCE) -> None:
        got = self.result()
        if not same(got, expected, tolerance):
            raise _wrong_value(got, expected, hint, tolerance, call=str(self))

    def satisfies(
        self, predicate: Callable[[Any], object], expected: str, hint: Hints = ""
    ) -> None:
        """`predicate(result)` is true. `expected` says the same in words."""
        got = self.result()
        if not Hint(predicate, "").fits(got, TOLERANCE):
            raise _with_hint(WrongResultError(str(self), "", expected, show(got)), hint, got)

    def raises(self, kind: type[Exception], hint: Hints = "") -> None:
        try:
            got = self.result()
        except kind:
            return
        error = WrongResultError(str(self), "", f"it to raise {kind.__name__}", show(got))
        raise _with_hint(error, hint, got)


def _copy(value: Any, memo: dict[int, Any]) -> Any:
    with suppress(Exception):  # A tensor that is part of a graph has no copy.
        return copy.deepcopy(value, memo)
    return value


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Call:
    return Call(function, args, kwargs)


def expect(
    what: str, got: object, expected: object, hint: Hints = "", tolerance: float = TOLERANCE
) -> None:
    """Fail unless `got` serves for `expected`. `what` says in words what they are."""
    if not same(got, expected, tolerance):
        raise _wrong_value(got, expected, hint, tolerance, checked=what)


@contextmanager
def ruled_out(*shortcuts: str) -> Iterator[None]:
    """Fail if the block calls any of these functions or packages, under whatever name."""
    detector = ShortcutDetector()
    with detector.ruling_out(shortcuts):
        yield
    if detector.called:  # The student's code caught the error.
        raise RuledOutError(detector.called)


def same(got: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Whether `got` serves for `expected`, exactly as the hidden checks would decide."""
    want = to_plain(expected)
    if not isinstance(want, Opaque):
        return values.difference(to_plain(got), want, tolerance=tolerance) is None
    if not (isinstance(expected, list | tuple) or is_a(expected, "torch", "Tensor")):
        return bool(got == expected)
    with suppress(TypeError, ValueError):  # It is too large to compare at once.
        return all(same(g, e, tolerance) for g, e in zip(got, expected, strict=True))
    return False


def show(value: object) -> str:
    """A value on one line, as it would be typed."""
    if _is_module(value):
        return "model" if hasattr(value, "step") else type(value).__name__.lower()
    return _name_of(value) if callable(value) else values.show(to_plain(value))


def _is_module(value: object) -> bool:
    return is_a(value, "torch.nn", "Module")


def _name_of(function: object) -> str:
    """`f`, `Encoder`, `Encoder.forward` or `Translator.step`."""
    if _is_module(function):
        return f"{type(function).__name__}.forward"
    name: str = getattr(function, "__name__", type(function).__name__)
    is_method = hasattr(function, "__func__")
    return f"{type(getattr(function, '__self__', None)).__name__}.{name}" if is_method else name


def _wrong_value(
    got: object, expected: object, hints: Hints, tolerance: float, call: str = "", checked: str = ""
) -> WrongResultError:
    error = WrongResultError(call, checked, show(expected), show(got))
    found, want = to_plain(got), to_plain(expected)
    if isinstance(want, Array) or len(error.expected) > _LONG or error.expected == error.got:
        error.detail = (
            values.difference(found, want, "result" if call else "value", tolerance) or ""
        )
    if got is None:
        hints = when(None, "Is a `return` missing?")
    return _with_hint(error, hints, got, tolerance)


def _with_hint(
    error: WrongResultError, hints: Hints, got: object, tolerance: float = TOLERANCE
) -> WrongResultError:
    for hint in [hints] if isinstance(hints, str | Hint) else hints:
        if isinstance(hint, str) or hint.fits(got, tolerance):
            error.hint, error.diagnosed = (
                (hint, False) if isinstance(hint, str) else (hint.text, True)
            )
            break
    return error
