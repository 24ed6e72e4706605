"""What went wrong in a public check, in words for the student."""

import enum
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from nmtcourse.checking import guards, places
from nmtcourse.checking.extraction import Program
from nmtcourse.checking.shortcuts import RuledOutError
from nmtcourse.checking.time_limit import StoppedError

_LONGEST_ERROR = 600


class Kind(enum.IntEnum):
    """Kinds of failure, from the one that helps most to find the cause."""

    UNDEFINED = enum.auto()
    ENDLESS = enum.auto()
    DIAGNOSED = enum.auto()  # A wrong result whose cause the check has recognised.
    CRASHED = enum.auto()
    HINTED = enum.auto()  # A wrong result with a general hint.
    WRONG = enum.auto()
    NOT_STARTED = enum.auto()  # Last, since in a class the other methods may be written.


@dataclass(frozen=True)
class FailedCheck:
    """One failed check. `check` is its function's name, and `text` says what happened."""

    exercise: str
    check: str
    kind: Kind
    rule: str
    text: str
    printed: str = ""

    def __str__(self) -> str:
        if self.kind in (Kind.UNDEFINED, Kind.NOT_STARTED) or not self.rule:
            return self.text
        return f"Rule:     {self.rule}\n{self.text}"


class UndefinedError(AssertionError):
    """The notebook has no function or class of the name that a check needs."""


def require(**functions: object) -> None:
    """A check gets None for a name that the notebook has not defined."""
    for name, function in functions.items():
        if function is None:
            raise UndefinedError(f"{name} is not defined yet. Run the cell that defines it.")
        if not callable(function):
            raise UndefinedError(
                f"{name} is now a value of type {type(function).__name__}, not a function. "
                "Give that value another name, and run the function's cell again."
            )


@contextmanager
def rule(text: str) -> Iterator[None]:
    """Around one check: whatever is raised inside carries the rule that was being checked."""
    try:
        yield
    except BaseException as error:
        vars(error)["rule"] = vars(error).get("rule") or text
        raise


def most_useful_first(failures: Sequence[FailedCheck]) -> list[FailedCheck]:
    """By kind, then in the author's order. The same text is never given twice."""
    distinct: dict[str, FailedCheck] = {}
    for failure in sorted(failures, key=lambda failure: failure.kind):
        distinct.setdefault(str(failure), failure)
    return list(distinct.values())


def explain(error: BaseException, program: Program | None = None) -> tuple[Kind, str]:
    """The kind of failure that `error` stands for, and its lines."""
    if isinstance(error, UndefinedError):
        return Kind.UNDEFINED, str(error)
    if blank := places.blank_function(error, program):
        return Kind.NOT_STARTED, f"Not started: {blank} still has `raise NotImplementedError`."
    own = places.lines_of(error, program)
    if isinstance(error, AssertionError) and not own:
        return _kind_of_wrong_result(error), _without_indent(str(error)) or "It does not hold."

    lines = [getattr(error, "called", "")]
    who = places.function_name(own[-1][0]) if own else "Your code"
    if isinstance(error, StoppedError):
        lines.append(f"Got:      no result. {who} ran for too long, and was stopped.")
    elif isinstance(error, guards.NotAllowedError):
        lines.append(f"Got:      no result. {error}")
    elif isinstance(error, RuledOutError):
        lines.append(f"Got:      no result. It calls {error.name}, which is ruled out here.")
    else:
        lines.append(f"Got:      an error. {who} raised {_summary(error)}")
    trail = dict.fromkeys(places.place(*line, program) for line in own[-1:] + own[:1])
    lines += [f"{label:<10}{place}" for label, place in zip(("At:", "From:"), trail, strict=False)]
    if isinstance(error, StoppedError):
        lines.append("Hint:     Look for a loop that never ends. What should make it stop?")
    elif isinstance(error, guards.NotAllowedError):
        lines.append(f"Hint:     {guards.RULE}")
    kind = Kind.ENDLESS if isinstance(error, StoppedError) else Kind.CRASHED
    return kind, "\n".join(filter(None, lines))


def _kind_of_wrong_result(error: AssertionError) -> Kind:
    if getattr(error, "diagnosed", False):
        return Kind.DIAGNOSED
    return Kind.HINTED if getattr(error, "hint", "") else Kind.WRONG


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:_LONGEST_ERROR]


def _without_indent(text: str) -> str:
    return textwrap.dedent(text).strip()
