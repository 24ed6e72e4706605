"""The lines that two programs both have, apart from layout and the students' own names."""

import ast
from collections import Counter
from typing import NamedTuple

from nmtkit.staff.similarity.fingerprints import (
    PASSAGE_NODES,
    Fingerprints,
    defined_by,
    fingerprints,
)


class _Statement(NamedTuple):
    """Of one with a body, such as `if`, only the part before the body."""

    spelling: tuple[object, ...]
    lines: range
    is_in_shared_passages: bool


def shared_lines(a: str, b: str, ignored: frozenset[int]) -> tuple[set[int], set[int]]:
    """A statement counts if the passages around it are shared, and it has a twin of its own."""
    prints = fingerprints(a), fingerprints(b)
    passages = (prints[0].places.keys() & prints[1].places.keys()) - ignored
    ours, theirs = (_statements(one, passages) for one in prints)
    return _lines_with_twins(ours, theirs), _lines_with_twins(theirs, ours)


def _lines_with_twins(ours: list[_Statement], theirs: list[_Statement]) -> set[int]:
    twins = Counter(one.spelling for one in theirs if one.is_in_shared_passages)
    shared: set[int] = set()
    own: set[int] = set()
    for statement in ours:
        has_twin = statement.is_in_shared_passages and twins[statement.spelling] > 0
        twins[statement.spelling] -= has_twin
        (shared if has_twin else own).update(statement.lines)
    return shared - own  # A line may hold several statements.


def _statements(program: Fingerprints, passages: set[int]) -> list[_Statement]:
    starts = (start for passage in passages for start in program.places[passage])
    covered = {start + step for start in starts for step in range(PASSAGE_NODES)}
    own = _own_names(program)
    members: dict[ast.AST, dict[int, ast.AST]] = {}
    for position, (node, statement) in enumerate(program.nodes):
        members.setdefault(statement, {})[position] = node
    return [
        _Statement(_spelling([*nodes.values()], own), _lines(statement), covered.issuperset(nodes))
        for statement, nodes in members.items()
        if not isinstance(statement, ast.FunctionDef | ast.ClassDef)  # Signatures are not compared.
    ]


def _own_names(program: Fingerprints) -> set[str]:
    names = set()
    for node, _ in program.nodes:
        names.add(defined_by(node))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            names.update(one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg))
    return names


def _spelling(nodes: list[ast.AST], own: set[str]) -> tuple[object, ...]:
    """Stricter than a fingerprint: constants count, and so does where a name is repeated."""
    numbers: dict[str, int] = {}

    def spelt(node: ast.AST) -> object:
        if isinstance(node, ast.Constant):
            return type(node.value), node.value
        name = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", "")
        kind = ast.Assign if isinstance(node, ast.AnnAssign) else type(node)
        return kind, numbers.setdefault(name, len(numbers)) if name and name in own else name

    return tuple(map(spelt, nodes))


def _lines(statement: ast.AST) -> range:
    first, last = getattr(statement, "lineno", 0), getattr(statement, "end_lineno", 0)
    if hasattr(statement, "body") or hasattr(statement, "cases"):
        heads = [child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.expr)]
        last = max([first, *(head.end_lineno or 0 for head in heads)])
    return range(first, last + 1)
