"""An assignment's public checks, as the test cells that `otter assign` reads."""

import ast
from collections.abc import Sequence
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.source import AuthoredModule
from nmtkit.course import Assignment

_CHECK = """\
def {name}({parameters}):
    from nmtcourse.checks import require, rule
    require({keywords})
    with rule({rule!r}):
        pass"""

WARMUP_CHECKS_FILE = "warmup_checks.py"


def public_check_cells(assignment: Assignment, warmups: list[str]) -> dict[str, list[str]]:
    """The cells of each graded function or class, and of each warm-up."""
    checks: dict[str, list[str]] = {name: [] for name in [*assignment.functions, *warmups]}
    optional = assignment.lesson_dir / WARMUP_CHECKS_FILE
    for path in [assignment.public_checks, *filter(Path.exists, [optional])]:
        module = AuthoredModule.read(path)
        for test in module.functions.values():
            if test.name.startswith("test_"):
                parameters = _parameters(test, path, assignment.functions, warmups)
                checks[parameters[0]].append(_standalone(test, parameters, module))
    for name, cells in checks.items():
        if not cells:
            raise InputError(
                f"{assignment.public_checks} has no check whose first parameter is {name}."
            )
    return checks


def _parameters(
    test: ast.FunctionDef, path: Path, graded: Sequence[str], warmups: list[str]
) -> list[str]:
    """The exercises that a check is given, the one that it checks first."""
    parameters = [parameter.arg for parameter in test.args.args]
    names = [*graded, *warmups]
    if not parameters or not set(parameters) <= set(names) or not ast.get_docstring(test):
        raise InputError(
            f"{test.name} in {path} needs a docstring that states its rule, and parameters that "
            f"are graded functions or warm-ups ({', '.join(names)}), the one that it checks first."
        )
    if parameters[0] in graded and (needed := set(parameters) & set(warmups)):
        raise InputError(
            f"{test.name} in {path} checks {parameters[0]}, so it cannot use the warm-up "
            f"{min(needed)}: students may skip a warm-up."
        )
    return parameters


def _standalone(test: ast.FunctionDef, parameters: list[str], module: AuthoredModule) -> str:
    """The check with its imports and helpers inside it, as Otter keeps nothing around it."""
    frame = _CHECK.format(
        name=test.name,
        parameters=", ".join(parameters),
        keywords=", ".join(f"{name}={name}" for name in parameters),
        rule=" ".join((ast.get_docstring(test) or "").split()),
    )
    function = AuthoredModule.parse(frame, test.name).functions[test.name]
    guard = function.body.pop()
    assert isinstance(guard, ast.With)
    guard.body = test.body[1:]
    function.body += [*module.needed_by(test), guard]
    return ast.unparse(function)
