"""Take a cell apart into statements that can each be run or left out.

The statements inside a top-level `if`, `try`, `with`, `for`, `while` or `match` count singly, and
so does each name of an import.
"""

import ast
import copy
import functools
import re
import warnings
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from nmtcourse.checking.extraction import magics
from nmtcourse.checking.extraction.parsing import TOO_DEEP, Broken, parse_cell
from nmtcourse.checking.extraction.usage import Names, root_of

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_EVERYTHING_BELOW = 10**9
_LARGEST_SMALL_CELL = 8_000
_BROKEN_NAME = re.compile(r"^(?:(?:async +)?def|class) +(\w+)|^(\w+) *(?::[^=\n]*)?=(?!=)", re.M)


class StatementKind(Enum):
    DEFINITION = auto()  # `def`, `class`, or a name for a lambda.
    IMPORT = auto()
    LITERAL = auto()  # `a = 1`
    ALIAS = auto()  # `a = b`
    ASSIGNMENT = auto()
    JUMP = auto()  # `break` or `continue`.
    LOOP = auto()
    TRY = auto()
    WITH = auto()
    OTHER = auto()


@dataclass(slots=True, eq=False)
class Statement:
    """For a block, `names` is about its first line alone.

    Other statements are given by their distance from this one, since a whole class shares the
    statements of the cells that nobody edited.
    """

    kind: StatementKind
    line: int
    column: int
    names: Names
    lines: tuple[int, int] = (0, 0)  # The first and the last, with its decorators and blocks.
    parent: int = 0  # Back to the block around it.
    top: int = 0  # Back to the top-level statement around it.
    size: int = 0  # On to the last statement inside it.
    first_block: int = 0  # On to the last statement of its first block.
    precedes: int = _EVERYTHING_BELOW  # On to the last statement that never runs without it.
    value: str = ""  # What an import or a literal sets its name to.
    is_stub: bool = False
    leftover_raise: int = 0  # The line of a `raise NotImplementedError` that has code below it.
    runs: str = ""  # The file of a `%run`.
    folder: set[str] | None = None  # If it makes a folder, the words of its strings.
    error: Broken | None = None


@dataclass(frozen=True)
class ParsedCell:
    text: str
    python: str
    magic: str  # Its cell magic, unless that one runs the cell as usual.
    statements: list[Statement]


def read_cell(cell: str) -> ParsedCell:
    """Most cells are the same for a whole class, and marking reads a script again and again."""
    return (_read_small if len(cell) <= _LARGEST_SMALL_CELL else _read_large)(cell)


def _read(cell: str) -> ParsedCell:
    text, magic = magics.plain_cell(cell)
    statements: list[Statement] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The compiler's, about the student's escapes and so on.
        python, broken = parse_cell(text)
        lines = python.split("\n")
        for node in ast.parse(python).body:
            try:
                statements += _statements_of(node, lines)
            except RecursionError:
                broken.append(Broken(node.lineno, TOO_DEEP, text.split("\n")[node.lineno - 1]))
    statements = sorted([*statements, *map(_stand_in, broken)], key=lambda each: each.line)
    return ParsedCell(text, python, magic, statements)


_read_small, _read_large = (functools.lru_cache(count)(_read) for count in (256, 4))


def _stand_in(broken: Broken) -> Statement:
    """A statement that never runs, filed under the name that the broken one begins to define."""
    statement = Statement(StatementKind.OTHER, broken.line, 0, Names(), error=broken)
    if found := _BROKEN_NAME.search(broken.text):
        statement.names.now.binds.add(found[1] or found[2])
    elif broken.text.startswith(("import ", "from ")):
        statement.names.now.binds.update(re.findall(r"\w+", broken.text.partition("import")[2]))
    return statement


def _statements_of(node: ast.stmt, code: list[str]) -> list[Statement]:
    """The node's statement, followed by all that are inside it."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [_import(single) for single in _single_imports(node)]
    found = [head := _statement(node, code)]
    for number, block in enumerate(blocks_of(node)):
        start = len(found)
        found += [statement for inner in block for statement in _statements_of(inner, code)]
        for index, statement in enumerate(found[start:], start):
            statement.top = index
            statement.parent = statement.parent or index
            statement.precedes = min(statement.precedes, len(found) - 1 - index)
        if number == 0:
            head.first_block = len(found) - 1
    head.size = len(found) - 1
    if head.size and head.kind is not StatementKind.WITH:  # A loop may never set its variable.
        head.precedes = head.first_block
    return found


@dataclass(frozen=True)
class _Written:
    """A definition, known by its lines."""

    lines: tuple[str, ...]
    node: Definition = field(compare=False)


@functools.lru_cache(maxsize=256)
def _names_in(definition: _Written) -> Names:
    """A mended or edited file keeps most of its definitions."""
    return Names(definition.node)


def _statement(node: ast.stmt, code: list[str]) -> Statement:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", [])))
    lines = (first, node.end_lineno or first)
    if isinstance(node, Definition):
        names = _names_in(_Written(tuple(code[first - 1 : lines[1]]), node))
    else:
        names = Names(_head(node))
    statement = Statement(_kind(node), node.lineno, node.col_offset, names, lines)
    if statement.kind is StatementKind.LITERAL:
        statement.value = ast.dump(node)
    elif isinstance(node, Definition):
        parts = node.body if isinstance(node, ast.ClassDef) else [node]
        bodies = [_code_in(part) for part in parts if isinstance(part, ast.FunctionDef)]
        statement.is_stub = bool(bodies) and all(not code or _is_raise(code[0]) for code in bodies)
        raises = (code[0].lineno for code in bodies if len(code) > 1 and _is_raise(code[0]))
        statement.leftover_raise = next(raises, 0)
    elif isinstance(node, ast.Expr) and statement.names.now.calls & {"exec", "get_ipython"}:
        statement.runs = _file_run_by(ast.unparse(node))
    elif {"mkdir", "makedirs"} & (statement.names.now.words | statement.names.now.calls):
        constants = (part for part in ast.walk(_head(node)) if isinstance(part, ast.Constant))
        statement.folder = Names(*constants).now.words
    return statement


def _file_run_by(code: str) -> str:
    """The file of `%run helpers.py`, as IPython translates it, or of `exec(open(...).read())`."""
    if magic := re.match(r"get_ipython\(\).run_line_magic\('run', .(.*).\)", code):
        file = re.search(r"""["'](.+?)["']|(?<!\S)([^-\s]\S*)""", magic[1])
    else:
        file = re.match(r"exec\(.*?'(.+?\.py)'", code)
    return file[file.lastindex or 0] if file else ""


def _import(node: ast.Import | ast.ImportFrom) -> Statement:
    names = Names(None if getattr(node, "module", "") == "__future__" else node)
    value = "".join(names.now.binds if names.now.patches else names.now.imports)
    lines = (node.lineno, node.end_lineno or node.lineno)
    alias = node.names[0]
    return Statement(
        StatementKind.IMPORT, alias.lineno, alias.col_offset, names, lines, value=value
    )


def _kind(node: ast.stmt) -> StatementKind:
    match node:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            kinds = {
                ast.Lambda: StatementKind.DEFINITION,
                ast.Constant: StatementKind.LITERAL,
                ast.Name: StatementKind.ALIAS,
            }
            return kinds.get(type(value), StatementKind.ASSIGNMENT)
        case ast.Break() | ast.Continue():
            return StatementKind.JUMP
        case ast.For() | ast.AsyncFor() | ast.While():
            return StatementKind.LOOP
        case ast.With() | ast.AsyncWith():
            return StatementKind.WITH
    if hasattr(node, "handlers"):
        return StatementKind.TRY
    return StatementKind.DEFINITION if isinstance(node, Definition) else StatementKind.OTHER


def _code_in(function: ast.FunctionDef) -> list[ast.stmt]:
    """Its body, less what a blank one has too: a docstring, `...`, `pass`, `super().__init__()`."""
    return [
        node
        for node in function.body
        if not isinstance(node, ast.Pass)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        and not (isinstance(node, ast.Expr) and ast.unparse(node) == "super().__init__()")
    ]


def _is_raise(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and root_of(node.exc) == "NotImplementedError"


def blocks_of(node: ast.stmt) -> list[list[ast.stmt]]:
    """The lists of statements that run as part of `node`, in the order written."""
    if isinstance(node, Definition) or (not hasattr(node, "body") and not hasattr(node, "cases")):
        return []
    clauses = [*getattr(node, "handlers", []), *getattr(node, "cases", [])]
    bodies = [getattr(part, "body", []) for part in (node, *clauses)]
    return list(
        filter(None, [*bodies, getattr(node, "orelse", []), getattr(node, "finalbody", [])])
    )


def _head(node: ast.stmt) -> ast.stmt:
    """The statement without the statements inside it."""
    return next(pruned([node], {(node.lineno, node.col_offset)}))


def pruned(block: list[ast.stmt], kept: Container[tuple[int, int]]) -> Iterator[ast.stmt]:
    """Copies of the statements at the `kept` lines and columns, with only such statements in."""
    for node in block:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (single for single in _single_imports(node) if position(single) in kept)
        elif position(node) in kept:
            yield _with_only(node, kept) if blocks_of(node) else node


def position(node: ast.stmt) -> tuple[int, int]:
    """Its line and column; for an import, those of its first name."""
    part = node.names[0] if isinstance(node, ast.Import | ast.ImportFrom) else node
    return part.lineno, part.col_offset


def _with_only(node: ast.AST, kept: Container[tuple[int, int]]) -> ast.stmt:
    node = copy.copy(node)
    for name, block in ast.iter_fields(node):
        if name in ("handlers", "cases"):
            setattr(node, name, [_with_only(clause, kept) for clause in block])
        elif name in ("body", "orelse", "finalbody") and block:
            setattr(node, name, [*pruned(block, kept)] or [ast.copy_location(ast.Pass(), block[0])])
    return node  # type: ignore[return-value]  # A clause goes back among clauses.


def _single_imports(node: ast.Import | ast.ImportFrom) -> Iterator[ast.Import | ast.ImportFrom]:
    for alias in node.names:
        single = copy.copy(node)
        single.names = [alias]
        yield single
