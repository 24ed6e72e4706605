"""The pytest plugin behind the hidden tests: their markers, and the `student` fixture."""

import inspect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from nmtcourse.checking.extraction import extract_file
from nmtcourse.checking.values import TOLERANCE
from nmtcourse.errors import InputError
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.key import AnswerKey, BrokenCourseError
from nmtkit.checks.student import Student
from nmtkit.course import Course
from nmtkit.sandbox.confinement import require_confinement
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.server import Server, fork_server

STUDENT = pytest.StashKey[Student]()


@dataclass(frozen=True)
class Check:
    """A hidden test. Its docstring's first paragraph is the rule that students read."""

    item: pytest.Item
    id: str
    function: str
    weight: float
    rule: str
    tolerance: float

    def student(self, attempt: Attempt) -> Student:
        return Student(attempt, self.function, self.id, self.tolerance)


def checks_of(items: Sequence[pytest.Item]) -> list[Check]:
    """A check's id is its test's name, with its class before it if another test has that name."""
    names = Counter(item.name for item in items)
    in_full = (item.nodeid.partition("::")[2].replace("::", ".") for item in items)
    return [
        _check(item, item.name if names[item.name] == 1 else full_name)
        for item, full_name in zip(items, in_full, strict=True)
    ]


def _check(item: pytest.Item, id: str) -> Check:
    docstring = inspect.getdoc(getattr(item, "obj", None))
    function, weight = _marked(item, str), _marked(item, int | float)
    if not (function and docstring and weight and weight > 0):
        raise BrokenCourseError(f"{item.nodeid} needs a docstring, and @points(function, points).")
    rule = " ".join(docstring.split("\n\n")[0].split())
    marker = item.get_closest_marker("tolerance")
    return Check(item, id, function, weight, rule, marker.args[0] if marker else TOLERANCE)


def _marked(item: pytest.Item, kind: Any) -> Any:
    """A class may name the function once for all its tests, which then give only their points."""
    arguments = (argument for marker in item.iter_markers("points") for argument in marker.args)
    return next((argument for argument in arguments if isinstance(argument, kind)), None)


def ruled_out(checks: list[Check]) -> dict[str, list[str]]:
    """For each function, the dotted names that the `ruled_out` markers on its checks forbid."""
    names: dict[str, set[str]] = {}
    for check in checks:
        for marker in check.item.iter_markers("ruled_out"):
            names.setdefault(check.function, set()).update(marker.args)
    return {function: sorted(forbidden) for function, forbidden in names.items()}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--submission", type=Path, help="a notebook or module; default: the reference")
    parser.addoption("--unconfined", action="store_true", help="as for `nmtkit grade`")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(function, points): what a hidden test is worth")
    config.addinivalue_line("markers", "ruled_out(*names): what its function may not call")
    config.addinivalue_line("markers", "tolerance(allowed): how far a float may be off")


@pytest.fixture
def student(request: pytest.FixtureRequest) -> Student:
    if (supplied := request.config.stash.get(STUDENT, None)) is not None:
        return supplied
    check = _check(request.node, request.node.nodeid.partition("::")[2])
    return check.student(request.getfixturevalue("own_attempt"))


@pytest.fixture(scope="module")
def own_attempt(request: pytest.FixtureRequest) -> Iterator[Attempt]:
    """When pytest is run by hand, there is no grader to supply the attempt."""
    course = Course.find(
        next((p for p in request.path.parents if (p / "assignments").is_dir()), None)
    )
    assignment = course.assignment(request.path.stem.removeprefix("test_"))
    path = request.config.getoption("--submission") or assignment.reference
    try:
        if path != assignment.reference and not request.config.getoption("--unconfined"):
            require_confinement()
        if not path.is_file() or path.suffix.lower() not in (".ipynb", ".py"):
            raise InputError(f"--submission needs a notebook or a Python file, not {path}.")
        program = extract_file(path, assignment.functions)
    except InputError as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
    checks = checks_of([item for item in request.session.items if item.path == request.path])
    with fork_server(assignment, judges=1, device="cpu", secrets=[path]) as [connection]:
        context = RunContext(Server(connection), course.settings.limits, ruled_out(checks))
        yield Attempt(Runner(context, program), AnswerKey(assignment, context))
