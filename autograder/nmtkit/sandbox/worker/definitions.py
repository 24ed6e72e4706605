"""The functions and methods of a program, each as a text that can be edited by itself."""

import ast
import warnings
from collections.abc import Iterator
from functools import lru_cache

from nmtcourse.checking.extraction import Program
from nmtkit.sandbox.worker.wire import Definition


def definitions_in(program: Program, function: str | None = None) -> list[Definition]:
    """All of them; or those that are part of this graded function, and of no other that it uses."""
    found = []
    for block in (block for blocks in program.modules.values() for block in blocks):
        if function is None or function in block.part_of:
            first, last = block.lines
            every = _in_source(block.filename, program.sources[block.filename].python)
            found += [definition for definition in every if first <= definition.line <= last]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=64)
def _in_source(filename: str, python: str) -> list[Definition]:
    lines = python.split("\n")

    def outermost(node: ast.AST, owner: str) -> Iterator[Definition]:
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(one.lineno for one in node.decorator_list)])
            yield Definition(filename, first, "\n".join(lines[first - 1 : node.end_lineno]), owner)
        elif not isinstance(node, ast.expr):
            for inner in ast.iter_child_nodes(node):
                yield from outermost(inner, node.name if isinstance(node, ast.ClassDef) else owner)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The compiler's, about the student's escapes and so on.
        return list(outermost(ast.parse(python), ""))
