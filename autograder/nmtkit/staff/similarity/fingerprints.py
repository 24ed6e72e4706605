"""Code as a set of short passages. copydetect makes their fingerprints.

It is given the nodes of Python's syntax tree, not its own tokens. Comments, layout, type hints and
the student's own names are then gone, and reading a program is several times faster.
"""

import ast
import builtins
import warnings
import zlib
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from copydetect.utils import hashed_kgrams

PASSAGE_NODES = 8  # About one short statement.

_NOT_COMPARED = (ast.Import, ast.ImportFrom, ast.Pass, ast.arguments, ast.Assert)
_PASSED_OVER = ("annotation", "returns", "ctx")
_STATEMENTS = (ast.stmt, ast.ExceptHandler)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BUILTINS = frozenset(dir(builtins))


@dataclass(frozen=True)
class Fingerprints:
    places: dict[int, list[int]]  # By fingerprint, the nodes at which that passage starts.
    nodes: list[tuple[ast.AST, ast.AST]]  # In reading order, each with the statement that has it.


def fingerprints(code: str) -> Fingerprints:
    """Each top-level statement by itself, so their order does not matter. Empty if not Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements = [_nodes(statement) for statement in ast.parse(code).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        statements = []
    own = {name for nodes in statements for node, _ in nodes if (name := defined_by(node))}
    found = Fingerprints({}, [])
    for nodes in statements:
        # As numbers, because Python's hash of a text differs from run to run.
        tokens = tuple(_number(_token(node, own)) for node, _ in nodes)
        passages = hashed_kgrams(tokens, PASSAGE_NODES).tolist()
        for start, passage in enumerate(passages, len(found.nodes)):
            found.places.setdefault(passage, []).append(start)
        found.nodes.extend(nodes)
    return found


@lru_cache(maxsize=4096)
def _number(token: str) -> int:
    return zlib.crc32(token.encode())


def _nodes(top: ast.stmt) -> list[tuple[ast.AST, ast.AST]]:
    found: list[tuple[ast.AST, ast.AST]] = []
    waiting: list[tuple[Any, ast.AST]] = [(top, top)]
    while waiting:
        node, statement = waiting.pop()
        fields = _compared_fields(type(node))  # type: ignore[arg-type]
        if fields is None or (type(node) is ast.Expr and _is_remark(node.value)):
            continue
        if isinstance(node, _STATEMENTS):
            statement = node
        found.append((node, statement))
        for name in fields:
            if type(value := getattr(node, name, None)) is list:
                waiting += [(child, statement) for child in reversed(value)]
            elif isinstance(value, ast.AST):
                waiting.append((value, statement))
    return found


@cache
def _compared_fields(kind: type) -> tuple[str, ...] | None:
    """The last first. None for what is not compared at all."""
    if not issubclass(kind, ast.AST) or issubclass(kind, _NOT_COMPARED):
        return None
    return tuple(name for name in reversed(kind._fields) if name not in _PASSED_OVER)


def _is_remark(value: ast.expr) -> bool:
    """A docstring or a `print`, which can be added to a copy without understanding it."""
    called = getattr(value, "func", None)
    return isinstance(value, ast.Constant) or getattr(called, "id", "") == "print"


def defined_by(node: ast.AST) -> str:
    if isinstance(node, _DEFINITIONS):
        return node.name
    if isinstance(node, ast.AnnAssign):  # A field of a dataclass.
        return getattr(node.target, "id", "")
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr
    return ""


def _token(node: ast.AST, own: set[str]) -> str:
    """Names that the student could choose are all alike. Those of Python and torch are kept."""
    if isinstance(node, ast.Name):
        return node.id if node.id in _BUILTINS and node.id not in own else "Name"
    if isinstance(node, ast.Attribute):
        return "Attribute" if node.attr in own else f".{node.attr}"
    if isinstance(node, ast.Constant):
        is_small = isinstance(node.value, float | int) and abs(node.value) < 100
        return repr(node.value) if is_small else type(node.value).__name__
    return "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__
