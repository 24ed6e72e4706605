"""The mends that an error itself suggests: syntax, a misspelt name, a missing import or `return`.

An error's text only points at names. What a mend writes, and what it says, comes from the student's
own code and from the tables here, so it repeats nothing of a scoring case.
"""

import ast
import builtins
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from nmtcourse.checking.extraction.parsing import Broken
from nmtkit.marking.handin import CellCode, Handin, Located, Mend
from nmtkit.marking.syntax import syntax_mends

Node = TypeVar("Node", bound=ast.AST)

_NEAR, _VERY_NEAR = 0.7, 0.85  # Of two names, as difflib measures it.
_IMPORTS = {
    "import torch": "torch",
    "import numpy": "numpy",
    "import numpy as np": "np",
    "import torch.nn.functional as F": "F",
    "from torch import {}": "nn Tensor optim",
    "from torch.nn.utils import {}": "clip_grad_norm_",
    "from nmtcourse import {}": "PAD UNK SOS EOS Batch Hypothesis",
    "from collections import {}": "Counter defaultdict deque namedtuple OrderedDict",
    "from math import {}": "log exp sqrt inf floor ceil",
    "from itertools import {}": "chain groupby pairwise accumulate product combinations",
    "from functools import {}": "cache lru_cache partial reduce",
    "from heapq import {}": "heappush heappop nlargest nsmallest",
    "from dataclasses import {}": "dataclass",
    "from typing import {}": "NamedTuple",
    "from copy import {}": "deepcopy",
    "from operator import {}": "itemgetter",
    "from tqdm.auto import {}": "tqdm",
}
_UNKNOWN_NAME = re.compile(r"(?:name|variable) '(\w+)'")
_UNKNOWN_ATTRIBUTE = re.compile(r"no attribute '(\w+)'|cannot import name '(\w+)'")
_UNKNOWN_KEYWORD = re.compile(r"unexpected keyword argument '(\w+)'|'(\w+)' is an invalid keyword")
_DIGITS = {"O": "0", "o": "0", "l": "1", "I": "1"}
_METHODS = ("__init__", "forward")


class Slip(NamedTuple):
    mend: Mend
    is_sure: bool = True  # If not, it counts only if it makes most wrong results right.


@dataclass(frozen=True)
class Symptom:
    """How a function fails."""

    error: str  # Its type and message; "NoneType" if it returns nothing; empty if it is not there.
    lines: Collection[tuple[int, int]] = ()  # The cells and lines that the error passed through.


@dataclass(frozen=True)
class Slips:
    handin: Handin
    function: str
    parameters: list[str]  # Those of the blank function.
    library_names: Callable[[], list[str]]  # The attributes of torch, of lists and so on.

    def suggested_by(self, symptom: Symptom) -> Iterator[Slip]:
        error = symptom.error
        yield from self._syntax()
        if not error:
            yield from self._own_name()
        if not error or error.startswith("NotImplementedError"):
            yield from self._leftover_raises()
        if re.search("NameError|UnboundLocalError", error) and (
            found := _UNKNOWN_NAME.search(error)
        ):
            yield from self._unknown_name(found[1], symptom)
        if found := _UNKNOWN_ATTRIBUTE.search(error):
            yield from self._unknown_attribute(found[1] or found[2])
        if found := _UNKNOWN_KEYWORD.search(error):
            yield from self._unknown_keyword(found[1] or found[2])
        if re.search("__init__|forward|argument|no attribute", error):
            yield from self._class_rituals(error)
        if re.search("method|function|not callable|not subscriptable", error):
            yield from self._brackets(symptom)
        if "NoneType" in error:
            yield from self._returns()

    def _nodes(self, kind: type[Node]) -> Iterator[tuple[CellCode, Node]]:
        for code, statement in self.handin.parts_of(self.function):
            yield from ((code, node) for node in _within(statement, kind))

    def _syntax(self) -> Iterator[Slip]:
        graded, parts = self.handin.program.graded, list(self.handin.parts_of(self.function))
        needed = {node.id for _, node in self._nodes(ast.Name)} - {*graded} | {self.function}
        for code in reversed(self.handin.codes.values()):

            def matters(broken: Broken, first: int, code: CellCode = code) -> bool:
                named = re.search(r"(?m)^(?:from .* import|\w+ )?\s*(\w+)", broken.text)
                above = [node for node in code.tree.body if node.lineno < first][-1:]
                is_its_tail = any(node in above for _, node in parts) and "indent" in broken.message
                return is_its_tail or bool(named and (named[1] in needed or self._is_own(named[1])))

            yield from map(Slip, syntax_mends(code, matters))

    def _is_own(self, name: str) -> bool:
        is_taken = name in self.handin.program.graded
        return not is_taken and _likeness(name, self.function) >= _VERY_NEAR

    def _own_name(self) -> Iterator[Slip]:
        """Beside a stub, only a very near name counts: the notebook may define look-alikes."""
        program = self.handin.program
        defined = {
            node.name: (code, node)
            for code in self.handin.codes.values()
            for node in code.tree.body
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name not in program.graded
        }
        is_stub = self.function in program.stubs
        if not is_stub and re.search(rf"(def|class) +{self.function}\b", self.handin.document.code):
            return
        for name in _nearest(self.function, defined, _VERY_NEAR if is_stub else 0)[:3]:
            code, node = defined[name]
            own = [one.arg for one in node.args.args] if isinstance(node, ast.FunctionDef) else []
            is_near = _likeness(name, self.function) >= _NEAR
            if is_near or own == self.parameters:
                cells = {
                    other.cell: [re.sub(rf"\b{name}\b", self.function, one) for one in other.lines]
                    for other in self.handin.codes.values()
                    if any(name in line for line in other.lines)
                }
                words = f"`{name}` has to be called `{self.function}`."
                yield Slip(Mend(code.cell, node.lineno, words, cells), is_near and not is_stub)

    def _leftover_raises(self) -> Iterator[Slip]:
        own = [
            (code, node)
            for code in self.handin.codes.values()
            for node in code.tree.body
            if getattr(node, "name", "") == self.function
        ]
        for code, statement in [*own[-1:], *self.handin.parts_of(self.function)]:
            for function in _within(statement, ast.FunctionDef):
                work = [one for one in function.body if not is_inert(one)]
                raises = [one for one in work if is_blanks_raise(one)]
                if raises and len(work) > len(raises):
                    lines = code.splicing(raises[0].lineno, raises[0].end_lineno or 0, [])
                    words = "The `raise NotImplementedError` of the blank function is still there."
                    yield Slip(code.mend(raises[0].lineno, words, lines))

    def _unknown_name(self, name: str, symptom: Symptom) -> Iterator[Slip]:
        """Where the name also has a right use, only the line of the error is changed."""
        for code, statement in self.handin.parts_of(self.function):
            for scope in (*_within(statement, ast.FunctionDef), statement):
                uses = [node for node in _names(scope, name) if isinstance(node.ctx, ast.Load)]
                if name in _bound_in(scope):
                    uses = [
                        n for n in _names(scope, name) if (code.cell, n.lineno) in symptom.lines
                    ]
                if uses:
                    is_unset = symptom.error.startswith("UnboundLocalError")
                    yield from self._other_names(code, statement, scope, uses, is_unset)
                    break

    def _other_names(
        self,
        code: CellCode,
        statement: ast.stmt,
        scope: ast.stmt,
        uses: list[ast.Name],
        is_unset: bool,
    ) -> Iterator[Slip]:
        """A variable that `is_unset` has no value yet, and may well be spelt rightly."""
        name, line = uses[0].id, min(use.lineno for use in uses)
        local = [one for one in _bound_in(scope) if one != name]
        wide = [one for other in self.handin.codes.values() for one in _bound_at_top(other.tree)]
        if _usual_import(name):
            yield _with_imports(code, statement, name, line, {*_bound_in(statement), *wide})
        for use in uses:
            text = code.lines[use.lineno - 1]
            if f",{name}(" in text and name in self.library_names():
                lines = code.splicing(
                    use.lineno, use.lineno, [text.replace(f",{name}(", f".{name}(")]
                )
                yield Slip(code.mend(use.lineno, "This line has a comma in place of a dot.", lines))
        if any(node.attr == name for node in _within(statement, ast.Attribute)) or any(
            node.name == name and node is not statement
            for node in _within(statement, ast.FunctionDef)
        ):
            lines = code.replacing(*((use, f"self.{name}") for use in uses))
            yield Slip(code.mend(line, f"`{name}` needs `self.` before it.", lines))
        near = _nearest(name, [*local, *wide], _NEAR)[:3] + _nearest(name, dir(builtins), _NEAR)[:1]
        near += [_DIGITS[name]] if name in _DIGITS else []
        for other in dict.fromkeys([*near, *_nearest(name, local, 0)]):
            is_far_fetched = other in dir(builtins) and _likeness(name, other) < _VERY_NEAR
            is_sure = other in near and not (is_unset or is_far_fetched)
            places = _names(scope, other)
            is_stray = len(places) == 1 and len(_names(scope, name)) > 1
            if other in near and is_stray and other in _assigned_in(scope):
                lines = code.replacing(*((place, name) for place in places))
                yield Slip(code.mend(places[0].lineno, _misspelt(other, name), lines))
            if other != name and (other in near or not is_unset):
                lines = code.replacing(*((use, other) for use in uses))
                yield Slip(code.mend(line, _misspelt(name, other), lines), is_sure)

    def _unknown_attribute(self, name: str) -> Iterator[Slip]:
        attributes = list(self._nodes(ast.Attribute))
        uses = [(code, node) for code, node in attributes if node.attr == name]
        methods = [(code, node) for code, node in self._nodes(ast.FunctionDef)]
        own = [node.attr for _, node in attributes] + [node.name for _, node in methods]
        for other in _nearest(name, [*own, *self.library_names()], _NEAR)[:4] if uses else ():
            code, first = min(uses, key=lambda use: (use[0].cell, use[1].lineno))
            changes = [
                (n, f"{code.text(n).removesuffix(name)}{other}") for c, n in uses if c is code
            ]
            lines = code.replacing(*changes)
            # `model.translate` is no misspelling of `transpose`, unless that makes it work.
            is_sure = _likeness(name, other) >= _VERY_NEAR or sorted(name) == sorted(other)
            yield Slip(code.mend(first.end_lineno or 0, _misspelt(name, other), lines), is_sure)

    def _unknown_keyword(self, name: str) -> Iterator[Slip]:
        for code, node in self._nodes(ast.keyword):
            known = [*(one.arg for _, one in self._nodes(ast.arg)), *self.library_names()]
            for other in _nearest(name, known, _NEAR)[:3] if node.arg == name else ():
                lines = code.replacing((node, other + code.text(node).removeprefix(name)))
                yield Slip(code.mend(node.lineno, _misspelt(name, other), lines))
        for code, function in self._nodes(ast.FunctionDef):
            own = {one.arg: one for one in function.args.args if one.arg not in self.parameters}
            for other in _nearest(name, own, 0)[:1] if name in self.parameters else ():
                renamed = (own[other], name + code.text(own[other]).removeprefix(other))
                lines = code.replacing(renamed, *((n, name) for n in _names(function, other)))
                words = f"The parameter `{other}` has to be called `{name}`."
                yield Slip(code.mend(own[other].lineno, words, lines))

    def _class_rituals(self, error: str) -> Iterator[Slip]:
        for code, owner in self._nodes(ast.ClassDef):
            methods = {one.name: one for one in owner.body if isinstance(one, ast.FunctionDef)}
            asked = [one for one in self.library_names() if f"attribute '{one}'" in error]
            for name in (one for one in (*_METHODS, *asked) if one not in methods):
                for other in _nearest(name, methods, _NEAR)[:1]:
                    line = methods[other].lineno
                    renamed = code.lines[line - 1].replace(other, name, 1)
                    lines = code.splicing(line, line, [renamed])
                    yield Slip(code.mend(line, _misspelt(other, name), lines))
            for method in methods.values():
                yield from _in_method(code, owner, method)

    def _brackets(self, symptom: Symptom) -> Iterator[Slip]:
        called = {id(node.func) for _, node in self._nodes(ast.Call)}
        found: list[tuple[CellCode, Located, str, str]] = []
        for code, node in self._nodes(ast.expr):
            is_there = (code.cell, node.lineno) in symptom.lines
            if isinstance(node, ast.Attribute) and id(node) not in called:
                if node.attr in self.library_names() and re.search(
                    "method|function", symptom.error
                ):
                    words = f"`{node.attr}` is not called: it needs `()`."
                    found.append((code, node, f"{code.text(node)}()", words))
            elif is_there and isinstance(node, ast.Subscript) and "subscriptable" in symptom.error:
                text = f"{code.text(node.value)}({code.text(node.slice)})"
                found.append((code, node, text, "A call needs round brackets."))
            elif is_there and isinstance(node, ast.Call) and "not callable" in symptom.error:
                inside = ", ".join(map(code.text, node.args))
                text = code.text(node.func) + (f"[{inside}]" if inside else "")
                found.append((code, node, text, "This is no function, so it cannot be called."))
        found.sort(key=lambda one: (one[0].cell, one[1].lineno) not in symptom.lines)
        for code, place, text, words in found:
            is_sure = bool(
                re.search("(method|function)' object is not subscriptable", symptom.error)
            )
            is_sure &= isinstance(place, ast.Subscript)
            yield Slip(code.mend(place.lineno, words, code.replacing((place, text))), is_sure)

    def _returns(self) -> Iterator[Slip]:
        for code, function in self._nodes(ast.FunctionDef):
            if function.name != "__init__":
                words = f"`{function.name}` has no `return` here, so its result is None."
                is_sure = not any(node.value for node in _within(function, ast.Return))
                for line, lines in _with_a_return(code, function, is_sure):
                    yield Slip(replace(code.mend(line, words, lines), is_a_guess=True), is_sure)


def _with_imports(
    code: CellCode, statement: ast.stmt, name: str, line: int, bound: set[str]
) -> Slip:
    """All that the statement lacks, since forgetting to import is one slip."""
    lacking = [node.id for node in _within(statement, ast.Name) if node.id not in bound]
    added = [*filter(None, map(_usual_import, dict.fromkeys([name, *lacking])))]
    first = min([statement.lineno, *(node.lineno for node in _within(statement, ast.expr))])
    return Slip(
        code.mend(line, f"`{name}` is not imported.", code.splicing(first, first - 1, added))
    )


def _in_method(code: CellCode, owner: ast.ClassDef, method: ast.FunctionDef) -> Iterator[Slip]:
    line, names = method.lineno, [one.arg for one in method.args.args]
    if "self" not in names and _names(method, "self"):
        header = code.lines[line - 1].replace("(", "(self, " if names else "(self", 1)
        words = f"`{method.name}` needs `self` as its first parameter."
        yield Slip(code.mend(line, words, code.splicing(line, line, [header])))
    calls = [ast.unparse(node.func) for node in _within(method, ast.Call)]
    if method.name == "__init__" and owner.bases and not any("__init__" in one for one in calls):
        first = next((one for one in method.body if not is_inert(one)), method.body[-1])
        added = [f"{code.indent(first)}super().__init__()"]
        lines = code.splicing(first.lineno, first.lineno - 1, added)
        yield Slip(
            code.mend(first.lineno, "`__init__` must first call `super().__init__()`.", lines)
        )


def _with_a_return(
    code: CellCode, function: ast.FunctionDef, has_none: bool
) -> Iterator[tuple[int, list[str]]]:
    """A value that is dropped or printed is returned; or else, at the end, a variable."""
    for node in sorted(_within(function, ast.Expr), key=lambda node: -node.lineno):
        call = node.value if isinstance(node.value, ast.Call) else None
        if call and ast.unparse(call.func) == "print" and call.args:
            yield node.lineno, code.replacing((node, f"return {code.text(call.args[-1])}"))
        elif not is_inert(node) and not (call and _works_in_place(call)):
            yield node.lineno, code.replacing((node, f"return {code.text(node)}"))
    if not has_none:
        return
    last = function.end_lineno or 0
    variables = _last_changed(function)
    pairs = [", ".join(variables[1::-1]), ", ".join(variables[:2])] if variables[1:] else []
    for value in [*variables[:2], *pairs, *variables[2:]]:
        ending = f"{code.indent(function.body[-1])}return {value}"
        is_bare = isinstance(function.body[-1], ast.Return | ast.Pass)
        yield last, code.splicing(last + (not is_bare), last, [ending])


def _works_in_place(call: ast.Call) -> bool:
    in_place = "append extend insert remove sort reverse add update eval train step backward"
    return isinstance(call.func, ast.Attribute) and call.func.attr in in_place.split()


def _last_changed(function: ast.FunctionDef) -> list[str]:
    """Its variables, from the one that is set or changed last."""
    changed = [node for node in _within(function, ast.Name) if isinstance(node.ctx, ast.Store)]
    for node in ast.walk(function):
        if isinstance(node, ast.Call) and _works_in_place(node):
            changed += _within(node.func, ast.Name)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            changed += _within(node.value, ast.Name)
    loops = [node for node in ast.walk(function) if isinstance(node, ast.For | ast.comprehension)]
    counters = {name.id for loop in loops for name in _within(loop.target, ast.Name)}
    changed.sort(key=lambda node: (node.id in counters, -node.lineno, -node.col_offset))
    return list(dict.fromkeys(node.id for node in changed))


def is_inert(node: ast.stmt) -> bool:
    """A docstring, `...` or `pass`."""
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def is_blanks_raise(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) and "NotImplementedError" in ast.unparse(node)


def _within(tree: ast.AST, kind: type[Node]) -> list[Node]:
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def _names(scope: ast.AST, name: str) -> list[ast.Name]:
    return [node for node in _within(scope, ast.Name) if node.id == name]


def _assigned_in(scope: ast.AST) -> list[str]:
    return [node.id for node in _within(scope, ast.Name) if isinstance(node.ctx, ast.Store)]


def _bound_in(scope: ast.AST) -> list[str]:
    return list(
        dict.fromkeys([*(node.arg for node in _within(scope, ast.arg)), *_assigned_in(scope)])
    )


def _bound_at_top(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        else:
            yield from (alias.asname or alias.name for alias in _within(node, ast.alias))
            yield from _assigned_in(node)


def _usual_import(name: str) -> str:
    usual = (line.format(name) for line, names in _IMPORTS.items() if name in names.split())
    return next(usual, f"import {name}" * (name in sys.stdlib_module_names))


def _likeness(one: str, other: str) -> float:
    if sorted(one) == sorted(other):  # Two letters have changed places.
        return _VERY_NEAR
    is_a_key_off = len(one) == len(other) > 2 and sum(map(str.__ne__, one, other)) == 1
    return max(SequenceMatcher(a=one.lower(), b=other.lower()).ratio(), _NEAR * is_a_key_off)


def _nearest(name: str, names: Iterable[str], least: float) -> list[str]:
    others = (other for other in dict.fromkeys(names) if other != name)
    fitting = (one for one in others if min(len(one), len(name)) >= least / 2 * len(one + name))
    likeness = {other: _likeness(name, other) for other in fitting}
    return sorted(
        (one for one in likeness if likeness[one] >= least), key=lambda one: -likeness[one]
    )


def _misspelt(written: str, meant: str) -> str:
    return f"`{written}` should be `{meant}`."
