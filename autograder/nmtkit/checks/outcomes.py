"""Put one program through the hidden tests, and keep how each of them ended."""

from collections.abc import Collection
from dataclasses import dataclass

from nmtkit.checks.attempt import Attempt
from nmtkit.checks.plugin import Check
from nmtkit.checks.runs import CheckFailedError
from nmtkit.checks.suite import Suite
from nmtkit.sandbox.timing import OutOfTimeError


@dataclass(frozen=True)
class CheckOutcome:
    """`error` is None for a pass. `shortcut` is a ruled-out name that the function called."""

    check: Check
    error: AssertionError | OutOfTimeError | None
    shortcut: str = ""

    @property
    def passed(self) -> bool:
        return self.error is None and not self.shortcut

    @property
    def failure(self) -> CheckFailedError | None:
        """The failed cases, unless a shortcut makes them beside the point."""
        usable = isinstance(self.error, CheckFailedError) and not self.shortcut
        return self.error if usable else None  # type: ignore[return-value]


def run_checks(suite: Suite, attempt: Attempt, functions: Collection[str]) -> list[CheckOutcome]:
    """Anything but a pass, a failed assertion or the deadline is the grader's fault, and rises."""
    checks = [check for check in suite.checks if check.function in functions]
    errors = [_error(suite, attempt, check) for check in checks]
    shortcuts = {function: _shortcut(attempt, function) for function in functions}
    return [
        CheckOutcome(check, error, shortcuts[check.function])
        for check, error in zip(checks, errors, strict=True)
    ]


def run_check(suite: Suite, attempt: Attempt, check: Check) -> CheckOutcome:
    """One check alone. An `always` check sees only the calls that the attempt has made so far."""
    error = _error(suite, attempt, check)
    return CheckOutcome(check, error, _shortcut(attempt, check.function))


def _error(suite: Suite, attempt: Attempt, check: Check) -> AssertionError | OutOfTimeError | None:
    error = suite.run(check, attempt)
    if not isinstance(error, AssertionError | OutOfTimeError | None):
        raise RuntimeError(f"the hidden test {check.id} broke") from error
    return error


def _shortcut(attempt: Attempt, function: str) -> str:
    runs = (run for runs in attempt.runs.get(function, {}).values() for run in runs)
    called = next((run.got.shortcut for run in runs if run.got.shortcut), "")
    # The worker's word is not repeated to the student unless it is one of our own names.
    forbidden = attempt.runner.ruled_out(function)
    return called if called in forbidden or not called else "a shortcut"
