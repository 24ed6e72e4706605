"""Collect an assignment's hidden tests once, and have pytest run them for many submissions."""

import contextlib
import inspect
import io
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

import pytest

from nmtkit import __version__
from nmtkit.checks import plugin
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.key import BrokenCourseError
from nmtkit.checks.plugin import STUDENT, Check, checks_of
from nmtkit.checks.runs import CheckFailedError, NoRightValuesError
from nmtkit.checks.student import Student
from nmtkit.course import Assignment
from nmtkit.sandbox.timing import OutOfTimeError

# Nothing outside the hidden tests may change a grade, and unused plugins cost time on every test.
_UNUSED_PLUGINS = (
    "cacheprovider capture doctest faulthandler junitxml legacypath logging pastebin setuponly "
    "setupplan stepwise terminal terminalprogress threadexception unittest unraisableexception "
    "warnings subtests"
)


class Suite:
    """The checks, in order, for as long as pytest's session lasts."""

    def __init__(self, assignment: Assignment, use: Callable[["Suite"], None]) -> None:
        self.checks: list[Check] = []
        self.working_folder = Path.cwd()
        self._assignment = assignment
        self._use = use
        self._problems: list[str] = []
        self._error: BaseException | None = None
        self._escaped: BaseException | None = None

    def run(self, check: Check, attempt: Attempt) -> BaseException | None:
        """What the test raised; None if it passed."""
        student = check.student(attempt)
        if (error := self._call(check.item, student)) is not None:
            is_settled = isinstance(error, CheckFailedError | NoRightValuesError | OutOfTimeError)
            return error if is_settled else student.direct_calls.failure(error) or error
        if student.direct_calls.made:
            attempt.gave_right_values.add(check.function)
        return None

    def _call(self, item: pytest.Item, student: Student) -> BaseException | None:
        if isinstance(item, pytest.Function) and _needs_only_student(item):
            try:  # With nothing else to set up, pytest would take longer than most checks do.
                item.obj(student=student)
            except (Exception, pytest.fail.Exception) as error:
                return error
            return None
        item.config.stash[STUDENT] = student
        self._error = None
        # Naming the module as what comes next spares setting it up again for every check.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.getparent(pytest.Module))
        return self._error

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        # Pytest's own report would quote the hidden test's source, and take long to do it.
        if call.excinfo and self._error is None:
            self._error = call.excinfo.value
        assert call.when != "collect"
        outcome: Literal["passed", "failed"] = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)

    def pytest_sessionstart(self) -> None:
        os.chdir(self.working_folder)  # Submissions may be named relative to it.

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._problems.append(str(report.longrepr))
            if (kit := self._assignment.course.settings.kit) != __version__:
                self._problems.append(f"The course is from nmtkit {kit}. Try `nmtkit upgrade`.")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            self.checks = self._in_order(checks_of(session.items))
            self._use(self)
        except BaseException as error:  # Pytest would only print it.
            self._escaped = error
        return True

    def _in_order(self, checks: list[Check]) -> list[Check]:
        functions = self._assignment.functions
        checked = {check.function for check in checks}
        if not self._problems and checked != set(functions):
            self._problems.append(
                f"course.toml gives points to {functions}, but the checks cover {sorted(checked)}."
            )
        known = checked | {check.id for check in checks}
        if not self._problems and (unknown := set(self._assignment.settings.show) - known):
            self._problems.append(f"`show` in course.toml names no function or check: {unknown}")
        if self._problems:
            raise BrokenCourseError("\n".join(self._problems))
        return sorted(checks, key=lambda check: functions.index(check.function))


@cache
def _needs_only_student(test: pytest.Function) -> bool:
    parameters = list(inspect.signature(test.obj).parameters)
    return parameters == ["student"] and set(test.fixturenames) <= {"student", "request"}


def with_suite(assignment: Assignment, use: Callable[[Suite], None]) -> None:
    """Call `use` inside a pytest session. This takes over the process's import path."""
    tests = assignment.hidden_tests
    if not tests.is_file():
        raise BrokenCourseError(f"The hidden tests are missing: {tests}")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
    sys.path.insert(0, str(tests.parent.parent))  # This course's graders, not the built-in ones.

    suite = Suite(assignment, use)
    options = ["-c", os.devnull, "--rootdir=.", "--noconftest", "--assert=plain"]
    options += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
    os.chdir(tests.parent)  # In a path that it is given, pytest reads [ ], :: and $ as syntax.
    with contextlib.redirect_stdout(io.StringIO()):
        code = pytest.main([tests.name, *options], plugins=[plugin, suite])
    os.chdir(suite.working_folder)
    if suite._escaped is not None:
        raise suite._escaped
    if not suite.checks:
        raise BrokenCourseError(f"pytest could not run {tests}: {code!r}")
