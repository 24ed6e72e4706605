"""Which names a piece of syntax reads, sets and may change, now and when its functions run."""

import ast
import builtins
import re
import symtable
from collections import abc
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum

BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython"}
ANY_NAME = "*"  # What `from library import *` and `globals()[name] = value` set.
NAMESPACES = frozenset({"globals", "locals", "vars"})
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# What Python's mutable containers can do and its others cannot: append, pop, update and so on.
_CHANGING_METHODS = {*dir(abc.MutableSequence), *dir(abc.MutableMapping), *dir(abc.MutableSet)} - {
    *dir(abc.Sequence), *dir(abc.Mapping), *dir(abc.Set)
}  # fmt: skip


class Effect(IntEnum):
    """How directly a statement acts on the object that a name stands for."""

    ARGUMENT = 1  # `shuffle(x)` or `x()`, with the result unused.
    METHOD = 2  # `x.sort()`, with the result unused; or `y = x.pop()`.
    STORE = 3  # `x[0] = 1`, `x.a = 1` or `del x[0]`.
    PATCH = 4  # A store to an attribute that some function reads.
    NEVER = 5


@dataclass(slots=True)
class Usage:
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)  # `a` for both `a()` and `a.b()`.
    changes: set[tuple[str, Effect]] = field(default_factory=set)
    arguments: set[str] = field(default_factory=set)
    patches: set[tuple[str, str]] = field(default_factory=set)  # (name, attribute)
    imports: set[str] = field(default_factory=set)  # `a.b` for `from a import b`.
    words: set[str] = field(default_factory=set)  # Attributes read, and the words of strings.


def root_of(node: ast.AST | None) -> str:
    """The name that `a.b[0].c()` starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def object_of(node: ast.expr) -> str:
    """The name whose object the expression is, or is a part of: `a` for `a.b[0].get(1)`.

    What any call returns is taken to be a new object, unless it is a method that dicts have.
    """
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred | ast.Call):
        if isinstance(node, ast.Call) and not hasattr(dict, getattr(node.func, "attr", "")):
            return ""
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def imported_by(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The full path of what is imported. A relative one starts with dots."""
    if isinstance(node, ast.Import):
        return alias.name
    return "." * node.level + ".".join(filter(None, (node.module, alias.name)))


def _global_names(function: Function) -> set[str]:
    """The names that the function, or any scope inside it, looks up or sets in its module."""
    try:
        tables = symtable.symtable(ast.unparse(function), "<cell>", "exec").get_children()
    except (ValueError, SyntaxError):  # Before 3.12, some f-strings cannot be written out again.
        return {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    for table in tables:
        tables += table.get_children()
    symbols = (symbol for table in tables for symbol in table.get_symbols() if symbol.is_global())
    # In a function called `top`, `is_global` is true of its local names too.
    return {each.get_name() for each in symbols if each.is_declared_global() or not each.is_local()}


class Names(ast.NodeVisitor):
    """The usage of some syntax: `now` as it runs, and `later` as the functions in it are called."""

    def __init__(self, *nodes: ast.AST | None) -> None:
        self.now, self.later = Usage(), Usage()
        self.aliases: set[tuple[str, str]] = set()  # (a, b) for `a = b[0]` and `for a in b`.
        self._usage = self.now
        self._globals: set[str] = set()
        self._parameters: set[str] = set()
        self._visit(*nodes)
        later, known = self.later, self._globals
        later.changes |= {(b, how) for a, b in self.aliases for n, how in later.changes if n == a}
        self.changes_a_parameter = any(n in self._parameters - {"self"} for n, _ in later.changes)
        later.changes = {change for change in later.changes if change[0] in known}
        later.patches = {patch for patch in later.patches if patch[0] in known}
        for names in (later.reads, later.binds, later.calls):
            names &= known

    def _visit(self, *nodes: ast.AST | None) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def _visit_hiding(self, local: set[str], *nodes: ast.AST) -> None:
        """For a comprehension or a class that runs now. Functions are left to `symtable`."""
        unread, unbound = local - self.now.reads, local - self.now.binds
        self._visit(*nodes)
        self.now.reads -= unread
        self.now.binds -= unbound

    def visit(self, node: ast.AST) -> None:
        usage = self._usage
        match node:
            case ast.Name(ctx=ast.Load()):
                usage.reads.add(node.id)
                return
            case ast.expr_context() | ast.operator() | ast.cmpop() | ast.Constant(value=int()):
                return  # Nearly half of all nodes.
            case ast.Name(id=name) | ast.AugAssign(target=ast.Name(id=name)):
                usage.binds.add(name)
                if not isinstance(getattr(node, "ctx", None), ast.Store):  # `+=` or `del`
                    usage.reads.add(name)
            case ast.Constant(value=str(text)):
                usage.words.update(re.findall(r"\w+", text))
            case ast.Attribute(ctx=ast.Load()):
                usage.words.add(node.attr)
            case ast.Attribute() | ast.Subscript(ctx=ast.Store() | ast.Del()):
                self._store(node)
            case ast.Call(
                func=ast.Name(id="vars"), args=[ast.Name() | ast.Attribute() as owner]
            ) if root_of(owner) != "__main__":
                self._call(node)
                self.visit(owner)  # These are its attributes, and not the notebook's names.
                return
            case ast.Call():
                self._call(node)
            case ast.Expr(value=ast.Constant()):
                return  # A docstring.
            case ast.Expr(value=value) | ast.Assign(targets=[ast.Name(id="_")], value=value):
                self._result_unused(getattr(value, "elt", value))
            case ast.Assign(targets=[target, *_], value=value) | ast.For(target=target, iter=value):
                self._note_aliases(target, value)
            case ast.AnnAssign():
                self._visit(node.value and node.target, node.value)
                return
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    usage.imports.add(imported_by(node, alias))
                    usage.binds.add(alias.asname or alias.name.partition(".")[0])
                    if isinstance(node, ast.Import) and not alias.asname and "." in alias.name:
                        usage.patches.add((alias.name.split(".")[0], alias.name.split(".")[1]))
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                usage.binds.add(name)
            case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                usage.binds.add(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node)
                return
            case ast.ClassDef():
                self._class(node)
                return
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                own = Names(*(loop.target for loop in node.generators)).now.binds
                self._visit_hiding(own, *ast.iter_child_nodes(node))
                self.visit(node.generators[0].iter)
                return
        self.generic_visit(node)

    def _note_aliases(self, target: ast.expr, value: ast.expr) -> None:
        names = {node.id for node in getattr(target, "elts", [target]) if type(node) is ast.Name}
        parts = value.elts if isinstance(value, ast.Tuple | ast.List) else [value]
        held = set(map(object_of, parts))
        shared = names if isinstance(value, ast.Call) else set()
        self.aliases |= {(name, other) for name in names for other in held | shared}

    def _store(self, target: ast.Attribute | ast.Subscript) -> None:
        name = object_of(target)
        self._usage.changes.add((name, Effect.STORE))
        match target:
            case ast.Attribute():
                self._usage.patches.add((name, target.attr))
            case ast.Subscript(value=ast.Call(args=[]), slice=key) if root_of(target) in NAMESPACES:
                self._globals.add(name := str(key.value) if type(key) is ast.Constant else ANY_NAME)
                self._usage.binds.add(name)

    def _call(self, call: ast.Call) -> None:
        self._usage.calls.add(root_of(call))
        for given in (*call.args, *(keyword.value for keyword in call.keywords)):
            self._usage.arguments.add(object_of(given))
        match call.func, call.args:
            case ast.Attribute(attr=method), _ if method in _CHANGING_METHODS:
                self._usage.changes.add((object_of(call.func), Effect.METHOD))
            case ast.Name(id="setattr" | "delattr"), [target, key, *_]:
                self._store(ast.Attribute(target, str(getattr(key, "value", ""))))
            case ast.Name(id="exec"), [ast.Constant(value=str(code)), *_]:
                with suppress(SyntaxError, ValueError):
                    self.visit(ast.parse(code))
                    self._globals.update(re.findall(r"\w+", code))

    def _result_unused(self, call: ast.expr) -> None:
        """A call whose result is not kept is there for what it does to its object or argument."""
        if isinstance(call, ast.Call) and root_of(call) not in BUILTINS:
            self._usage.changes |= {(object_of(x), Effect.ARGUMENT) for x in call.args[:1]}
            while isinstance(inner := getattr(call.func, "value", None), ast.Call):
                call = inner  # `x.a().b()` acts on x, as `x.a()` does.
            how = Effect.METHOD if isinstance(call.func, ast.Attribute) else Effect.ARGUMENT
            self._usage.changes.add((object_of(call.func), how))

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        self._usage.binds.add(node.name)
        for decorator in node.decorator_list:
            self.visit(ast.Expr(ast.Call(getattr(decorator, "func", decorator), [], [])))
            self.visit(decorator)
        if node.decorator_list or isinstance(node, ast.ClassDef):  # These may read annotations.
            parts = ast.walk(node)
            hints = [getattr(part, "annotation", getattr(part, "returns", None)) for part in parts]
            self._usage.reads |= Names(*hints).now.reads - {node.name}

    def _class(self, node: ast.ClassDef) -> None:
        self._define(node)
        for base in map(root_of, [*node.bases, *(keyword.value for keyword in node.keywords)]):
            self._usage.calls.add(base)  # Its `__init_subclass__` runs.
            self._usage.patches.add((base, "__subclasses__"))
        outside = set(self._usage.binds)
        self._visit(*node.bases, *node.keywords)
        self._usage.binds = set()
        for inner in node.body:
            self._visit_hiding(set(self._usage.binds), inner)
        self._usage.binds = outside

    def _function(self, node: Function) -> None:
        self._visit(*node.args.defaults, *node.args.kw_defaults)
        if not isinstance(node, ast.Lambda):
            self._define(node)
        outside, self._usage = self._usage, self.later
        self._globals |= _global_names(node) if outside is self.now else set()
        self._parameters |= {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
        self._visit(*node.body if isinstance(node.body, list) else [node.body])
        self._usage = outside
