"""Run an exercise's public checks.

Their files are in Otter's format, and Otter can run them. They are read here without importing it,
because Otter takes seconds to import, has no time limit, and would replace packages on Colab.
"""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from nmtcourse.checking.display import ExerciseResult
from nmtcourse.checking.extraction import Program
from nmtcourse.checking.places import CHECKS_MODULE
from nmtcourse.checking.printout import Printout
from nmtcourse.checking.problems import FailedCheck, Kind, explain
from nmtcourse.checking.time_limit import SHARE_AFTER_A_STOP, run_for_at_most

CHECK_SECONDS = 2  # Of CPU time. The course's right solutions need less than 0.1.

Check = Callable[..., object]


def run_public_checks(
    files: Mapping[str, bytes | str], functions: Mapping[str, Any], seconds: float = CHECK_SECONDS
) -> list[FailedCheck]:
    """The failures of `functions` on the checks in `files`, each named `.../EXERCISE.py`."""
    return [
        failure
        for path, source in files.items()
        for failure in run_exercise(PurePath(path).stem, source, functions, seconds).failures
    ]


def run_exercise(
    name: str,
    source: bytes | str,
    functions: Mapping[str, Any],
    seconds: float = CHECK_SECONDS,
    program: Program | None = None,
) -> ExerciseResult:
    """Run each check in the text of one file, with the `functions` that its parameters name."""
    checks = _read_checks(name, source)
    failures: list[FailedCheck] = []
    with _one_torch_thread():
        for check in checks:
            was_stopped = any(failure.kind is Kind.ENDLESS for failure in failures)
            limit = seconds * SHARE_AFTER_A_STOP if was_stopped else seconds
            if failure := _run_check(name, check, functions, limit, program):
                failures.append(failure)
    return ExerciseResult(name, len(checks), failures)


def _read_checks(name: str, source: bytes | str) -> list[Check]:
    """Each function in the file stands alone. Only its decorator needs Otter."""
    nodes = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    for node in nodes:
        node.decorator_list = []
    namespace: dict[str, Any] = {"__name__": CHECKS_MODULE}
    exec(compile(ast.Module([*nodes], []), f"<checks of {name}>", "exec"), namespace)
    return [namespace[node.name] for node in nodes]


def _run_check(
    name: str, check: Check, functions: Mapping[str, Any], seconds: float, program: Program | None
) -> FailedCheck | None:
    arguments = [functions.get(parameter) for parameter in inspect.signature(check).parameters]
    printout = Printout()
    with printout.capturing():
        try:
            run_for_at_most(seconds, lambda: check(*arguments))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            kind, text = explain(error, program)
            rule = vars(error).get("rule", "")
            return FailedCheck(name, check.__name__, kind, rule, text, printout.text())
    return None


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """The checks' tensors are tiny, and idle threads would use up the CPU time."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
