"""Code as a set of short passages. copydetect makes their fingerprints.

It is given the nodes of Python's syntax tree, not its own tokens. Comments, layout, type hints and
the student's own names are then gone, and reading a program is several times faster.
"""

import ast
import builtins
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from copydetect.utils import get_document_fingerprints

PASSAGE_NODES = 8  # About one short statement.

_NOT_COMPARED = (ast.expr_context, ast.Import, ast.ImportFrom, ast.Pass, ast.arguments, ast.Assert)
_TYPE_HINTS = ("annotation", "returns")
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
            statements = [list(_nodes(statement)) for statement in ast.parse(code).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        statements = []
    own = {name for nodes in statements for node, _ in nodes if (name := defined_by(node))}
    found = Fingerprints({}, [])
    for nodes in statements:
        # As numbers, because Python's hash of a text differs from run to run.
        tokens = tuple(zlib.crc32(_token(node, own).encode()) for node, _ in nodes)
        _, places = get_document_fingerprints(tokens, PASSAGE_NODES, window_size=1)
        offset = len(found.nodes)
        for passage, starts in places.items():
            found.places.setdefault(int(passage), []).extend(offset + int(at) for at in starts)
        found.nodes.extend(nodes)
    return found


def _nodes(top: ast.stmt) -> Iterator[tuple[ast.AST, ast.AST]]:
    waiting: list[tuple[object, ast.AST]] = [(top, top)]
    while waiting:
        node, statement = waiting.pop()
        if not isinstance(node, ast.AST) or isinstance(node, _NOT_COMPARED) or _is_remark(node):
            continue
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            statement = node
        yield node, statement
        for name in reversed(node._fields):
            value = None if name in _TYPE_HINTS else getattr(node, name, None)
            if isinstance(value, list):
                waiting += [(child, statement) for child in reversed(value)]
            elif isinstance(value, ast.AST):
                waiting.append((value, statement))


def _is_remark(node: ast.AST) -> bool:
    """A docstring or a `print`, which can be added to a copy without understanding it."""
    if not isinstance(node, ast.Expr):
        return False
    called = getattr(node.value, "func", None)
    return isinstance(node.value, ast.Constant) or getattr(called, "id", "") == "print"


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
