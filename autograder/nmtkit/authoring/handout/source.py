"""Reading an author's files, and cutting Python modules into their top-level statements."""

import ast
import copy
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nmtcourse.errors import InputError

Definition = ast.FunctionDef | ast.ClassDef
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing, and the handout needs it.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


def names_read(nodes: Iterable[ast.AST]) -> set[str]:
    """Every name that the code looks up, local ones included."""
    return {
        node.id
        for root in nodes
        for node in ast.walk(root)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }


def _imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def names_bound(node: ast.AST) -> set[str]:
    """The names that a statement sets in the scope where it stands."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.alias):
        return {_imported_name(node)}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    if isinstance(node, ast.comprehension | ast.Lambda):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in names_bound(child)}


def narrowed(node: ast.stmt, names: set[str]) -> ast.stmt:
    """An import of `names` alone; any other statement stays as it is."""
    if isinstance(node, IMPORTS):
        node = copy.copy(node)
        node.names = [alias for alias in node.names if _imported_name(alias) in names]
    return node


@dataclass(frozen=True)
class AuthoredModule:
    """Python text with its statements, less its docstring."""

    lines: list[str]
    statements: list[ast.stmt]

    @classmethod
    def parse(cls, text: str, origin: object) -> "AuthoredModule":
        try:
            tree = ast.parse(text)
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{origin} is not valid Python: {error}") from error
        has_docstring = ast.get_docstring(tree) is not None
        return cls(text.split("\n"), tree.body[has_docstring:])

    @classmethod
    def read(cls, path: Path) -> "AuthoredModule":
        return cls.parse(read_text(path), path)

    @property
    def functions(self) -> dict[str, ast.FunctionDef]:
        return {node.name: node for node in self.statements if isinstance(node, ast.FunctionDef)}

    @property
    def definitions(self) -> dict[str, Definition]:
        """Its functions and classes."""
        return {node.name: node for node in self.statements if isinstance(node, DEFINITIONS)}

    def text_of(self, statements: Iterable[ast.stmt]) -> str:
        """The statements as their author wrote them, with their decorators."""
        text, after_definition = "", False
        for node in statements:
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            is_definition = isinstance(node, DEFINITIONS)
            text += "\n\n\n" if is_definition or after_definition else "\n"
            text += "\n".join(self.lines[first - 1 : node.end_lineno])
            after_definition = is_definition
        return text.lstrip("\n")

    def needed_by(self, function: ast.FunctionDef) -> list[ast.stmt]:
        """The other statements that a function relies on, however indirectly, in order."""
        others = {node: names_bound(node) for node in self.statements if node is not function}
        wanted, needed = names_read([function]), set[ast.stmt]()
        while more := {node for node in others.keys() - needed if others[node] & wanted}:
            needed |= more
            wanted |= names_read(more)
        return [narrowed(node, wanted) for node in others if node in needed]
