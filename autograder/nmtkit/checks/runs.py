"""One case with its outcome, what can be wrong with it, and how a check fails."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct, structs

from nmtcourse.checking.values import TOLERANCE, Items, Value, difference, native, show
from nmtkit.checks.cases import Family
from nmtkit.sandbox.worker.wire import Case, Outcome


@dataclass(frozen=True)
class Run:
    """One case, with what the student's function did and what the reference did.

    The properties and methods give ordinary Python values, with tensors as nested lists.
    """

    case: Case
    got: Outcome
    want: Outcome

    @property
    def result(self) -> Any:
        """What the student's function returned."""
        return native(self.got.value, text_keys=False)

    @property
    def answer(self) -> Any:
        """What the reference returned."""
        return native(self.want.value, text_keys=False)

    def seen(self, name: str) -> Any:
        """An observation of the student's call."""
        return native(self.got.part(name))

    def due(self, name: str) -> Any:
        """The same observation of the reference's call."""
        return native(self.want.part(name))

    def given(self, name: str) -> Any:
        """An argument by its parameter's name, or another entry of the case's `given`."""
        return native(self.case.given[name], text_keys=False)


class Mismatch(Struct, frozen=True):
    """What is wrong with one run. Equal `evidence` means the same mistake."""

    expected: str
    got: str
    detail: str = ""
    parts: tuple[str, ...] = ()  # What a pasted example should print.
    evidence: Value = None


Rule = Callable[[Run], Mismatch | None]
Sign = Callable[[Run], bool]


@dataclass(eq=False)
class CheckFailedError(AssertionError):
    """Carries enough to look for the same fault among the showable cases."""

    find_mismatch: Rule
    families: list[Family]
    failed: list[tuple[str, Run, Mismatch]]  # The first of each is the case's name.
    about_values: bool
    proven: list[str] = field(default_factory=list)  # Ids of mistakes whose signs were seen.
    follows_rule: Sign | None = None  # Whether a wrong run got this check's own rule right.

    def __str__(self) -> str:
        _, run, mismatch = self.failed[0]
        mismatch = self.find_mismatch(run) or mismatch
        return (
            f"{run.case.call}: expected {mismatch.expected}, got {mismatch.got}. {mismatch.detail}"
        )


class NoRightValuesError(AssertionError):
    """How a function behaves counts only once it gives right values."""


def holds(sign: Sign, run: Run) -> bool:
    with suppress(Exception):  # Junk need not have the shape that a sign assumes.
        return bool(sign(run))
    return False


def wrong_value(
    run: Run,
    parts: Sequence[str] = ("result",),
    tolerance: float = TOLERANCE,
    explain: Callable[[Run], str | None] | None = None,
    in_words: bool = True,
) -> Mismatch | None:
    """How the run differs from the reference's, in the error raised or in the named parts.

    Whole values take long to write out, and a scoring case is never shown.
    """
    if run.got.failure or run.want.failure:
        return wrong_error(run, parts[0])
    for part in parts:
        got, want = run.got.part(part), run.want.part(part)
        if detail := difference(got, want, part, tolerance):
            evidence = Items([run.got.part(part) for part in parts])
            if not in_words:
                return Mismatch("", "", evidence=evidence)
            with suppress(Exception):  # Junk need not have the shape that `explain` assumes.
                detail = (explain and explain(run)) or detail
            return Mismatch(show(want), show(got), in_method(run, detail), (part,), evidence)
    return None


def described(rule: Rule, describe: Callable[[Run], Mismatch], run: Run) -> Mismatch | None:
    """What `rule` finds, in the words that `describe` has for it."""
    mismatch = rule(run)
    if mismatch and not run.want.failure:
        with suppress(Exception):  # Junk need not have the shape that `describe` assumes.
            if not run.got.failure:
                return structs.replace(describe(run), evidence=mismatch.evidence)
            right = describe(Run(run.case, run.want, run.want))
            return structs.replace(mismatch, expected=right.expected, parts=right.parts)
    return mismatch


def wrong_error(run: Run, part: str = "result") -> Mismatch | None:
    """For a run in which the student's function or the reference raised an error."""
    failure, due = run.got.failure, run.want.failure
    if due and failure and due.kind in failure.kinds:
        return None
    if due:
        return Mismatch(
            due.kind, f"no error, but {show(run.got.value)}", evidence=run.got.value is None
        )
    assert failure
    method = failure.frames[0].function if run.case.method and failure.frames else ""
    detail = f"The error arose while your `{method}` was running." if method else ""
    return Mismatch(show(run.want.part(part)), failure.kind, detail, (part,))


def in_method(run: Run, detail: str) -> str:
    return f"Look at {run.case.method}. {detail}".strip() if run.case.method else detail


def changed_arguments(run: Run) -> Mismatch | None:
    changed = tuple(name for name in run.case.variables if name in run.got.changed)
    if not changed:
        return None
    names = " and ".join(f"`{name}`" for name in changed)
    expected = f"{names} to be as before the call"
    return Mismatch(expected, f"{names} changed", in_method(run, ""), changed)
