"""What students see of a solution: its signatures and docstrings, and no body."""

import ast
import copy
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.source import AuthoredModule, Definition

# These change how a method is called. Any other decorator is part of the solution.
_SHOWN_DECORATORS = ("property", "staticmethod", "classmethod")


def stub_text(definition: Definition, module: AuthoredModule, path: Path) -> str:
    """A class keeps its methods, except those with a private name such as `_helper`."""
    docstring, *body = definition.body
    if not ast.get_docstring(definition) or not body or body[0].lineno == docstring.end_lineno:
        raise InputError(
            f"{definition.name} in {path} needs a docstring, which students will see, and a body "
            "on the lines below it."
        )
    if isinstance(definition, ast.FunctionDef):
        return _function_stub(definition, module)
    methods = [node for node in body if isinstance(node, ast.FunctionDef) and _is_public(node.name)]
    if not methods:
        raise InputError(f"{definition.name} in {path} has no method for students to write.")
    stubs = [_function_stub(method, module) for method in methods]
    return "\n\n".join([_head(definition, module), *stubs])


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def _function_stub(function: ast.FunctionDef, module: AuthoredModule) -> str:
    indent = _indent(function, module)
    decorators = [ast.unparse(node) for node in function.decorator_list]
    shown = [f"{indent}@{name}" for name in decorators if name in _SHOWN_DECORATORS]
    has_docstring = ast.get_docstring(function) is not None
    inner = _indent(function.body[0], module) if has_docstring else f"{indent}    "
    return "\n".join([*shown, _head(function, module), f"{inner}raise NotImplementedError"])


def _head(definition: Definition, module: AuthoredModule) -> str:
    """The signature and the docstring, as their author wrote them."""
    if ast.get_docstring(definition) is not None:
        return "\n".join(module.lines[definition.lineno - 1 : definition.body[0].end_lineno])
    # The lines after a bare signature may be comments on the solution, so it is printed afresh.
    bare = copy.copy(definition)
    bare.decorator_list, bare.body = [], []
    return _indent(definition, module) + ast.unparse(bare)


def _indent(node: ast.stmt, module: AuthoredModule) -> str:
    return module.lines[node.lineno - 1][: node.col_offset]
