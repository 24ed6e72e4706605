"""The general mends: one name, constant, operator, argument or indent; a call added or removed.

None draws on the reference. Each has a rank, from 1 for the slips that people make most often.
"""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import pairwise, permutations
from typing import NamedTuple

from nmtkit.marking.handin import CellCode, Located, Mend
from nmtkit.marking.slips import is_inert

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Lt: "<= > >=", ast.LtE: "< >= >", ast.Gt: ">= < <=", ast.GtE: "> <= <",
    ast.Eq: "!= <= >=", ast.NotEq: "== < >", ast.In: "not_in", ast.NotIn: "in",
    ast.Is: "is_not ==", ast.IsNot: "is !=", ast.And: "or", ast.Or: "and",
    ast.Add: "- *", ast.Sub: "+", ast.Mult: "/ + ** @", ast.Div: "// *", ast.FloorDiv: "/ %",
    ast.Mod: "//", ast.Pow: "*", ast.MatMult: "*", ast.BitAnd: "|", ast.BitOr: "&",
    ast.BitXor: "**",
}  # fmt: skip
_LOOK_ALIKES = """min max, sum mean, sum len, sum cumsum, any all, append extend, remove pop,
    sort reverse, sorted reversed, argmax argmin, softmax log_softmax, cat stack, floor ceil,
    exp log, log log2 log10, sigmoid tanh relu, zeros ones, zeros_like ones_like, train eval,
    view reshape, squeeze unsqueeze, sin cos, keys values items, values indices, list tuple,
    int float, long float, range enumerate, index count, item tolist, repeat repeat_interleave,
    sqrt rsqrt, tril triu, PAD UNK SOS EOS"""
_KEYWORDS = {
    "sort sorted": ["reverse=True", "descending=True", "stable=True"],
    "argsort": ["descending=True", "stable=True"],
    "sum mean max min argmax argmin any all cat stack softmax log_softmax logsumexp squeeze": [
        *("dim=-1", "dim=1", "dim=0", "keepdim=True")
    ],
    "tensor zeros ones full empty": ["dtype=torch.long", "dtype=torch.bool"],
    "Linear": ["bias=False"],
    "enumerate": ["start=1"],
}
_WRAPPINGS = [
    "len({})",
    "list({})",
    "{}[0]",
    "{}[1]",
    "{}[-1]",
    "[{}]",
    "{}[::-1]",
    "tuple({})",
    "-{}",
]
_TENSOR_WRAPPINGS = [
    *("{}.item()", "{}.tolist()", "{}.unsqueeze(-1)", "{}.unsqueeze(0)", "{}.unsqueeze(1)"),
    *("{}.squeeze(-1)", "{}.squeeze(0)", "{}.squeeze(1)", "{}.float()", "{}.long()", "~{}"),
    *("{}.clone()", "{}.T", "{}.transpose(1, 2)", "{}.flatten()", "torch.tensor({})"),
]
_ATOMS = (ast.Name, ast.Call, ast.Subscript, ast.Attribute, ast.Constant, ast.List, ast.ListComp)

_OPERATOR, _NUMBER, _NAME, _CALL = (
    f"Look at {what} in this line." for what in ("an operator", "a value", "a name", "a call")
)
_CONDITION = "Look at the condition in this line."
_FORM = "Look at the type or the shape of a value in this line."
_POSITION = "Look at when this line runs: its indentation, and the lines around it."
_ENDING = "What does the function return when it gets to its end?"
_EMPTY = "What happens here when an argument is empty?"


class Change(NamedTuple):
    rank: int
    line: int
    words: str
    lines: Callable[[], list[str]]  # Most changes are never tried, so these are made late.


@dataclass(frozen=True)
class Changes:
    """Those of one function or method."""

    code: CellCode
    function: ast.FunctionDef
    has_tensors: bool
    crashes_in: Collection[int] = ()  # Lines.

    def ranked(self) -> Iterator[tuple[int, Callable[[], Mend]]]:
        """A line that crashes comes sooner, and so do those that set what it uses."""
        used = {node.id for node in self._names if node.lineno in self.crashes_in}
        sources = {n.lineno for n in self._names if n.id in used and isinstance(n.ctx, ast.Store)}
        for change in self._all():
            nearness = 3 if change.line in self.crashes_in else 2 * (change.line in sources)
            yield change.rank - nearness, partial(self._mend, change)

    def _mend(self, change: Change) -> Mend:
        return self.code.mend(change.line, change.words, change.lines())

    def _all(self) -> Iterator[Change]:
        for parent, node in self._expressions:
            yield from self._operators(node)
            yield from self._constants(parent, node)
            yield from self._other_names(node)
            yield from self._calls(node)
            yield from self._wrapped(parent, node)
        for owner in ast.walk(self.function):
            for field in ("body", "orelse"):
                if isinstance(block := getattr(owner, field, None), list):
                    yield from self._moved(owner, [one for one in block if not is_inert(one)])
            if isinstance(owner, ast.stmt) and owner is not self.function:
                yield from self._statements(owner)
        yield from self._ends()

    @cached_property
    def _expressions(self) -> list[tuple[ast.AST, ast.expr]]:
        """Each with its parent. Messages, annotations and what is printed decide no result."""
        found: list[tuple[ast.AST, ast.expr]] = []
        waiting: list[tuple[ast.AST, ast.AST]] = [
            (self.function, n) for n in self.function.body[::-1]
        ]
        while waiting:
            parent, node = waiting.pop()
            is_print = isinstance(node, ast.Call) and _called(node) == "print"
            if isinstance(parent, ast.Raise) and isinstance(node, ast.Call):
                continue
            if not (is_print or isinstance(node, ast.JoinedStr | ast.arguments)):
                found += [(parent, node)] if isinstance(node, ast.expr) else []
                waiting += [(node, child) for child in ast.iter_child_nodes(node)][::-1]
        return found

    @cached_property
    def _names(self) -> list[ast.Name]:
        return [node for _, node in self._expressions if isinstance(node, ast.Name)]

    @cached_property
    def _parameters(self) -> list[str]:
        return [one.arg for one in self.function.args.args if one.arg != "self"]

    @cached_property
    def _variables(self) -> list[str]:
        stored = [node.id for node in self._names if isinstance(node.ctx, ast.Store)]
        return [name for name in dict.fromkeys(self._parameters + stored) if name != "_"]

    @cached_property
    def _reads(self) -> Counter[str]:
        return Counter(node.id for node in self._names if isinstance(node.ctx, ast.Load))

    def _to(self, rank: int, node: Located, text: str, words: str) -> Change:
        return Change(rank, node.lineno, words, partial(self.code.replacing, (node, text)))

    def _atom(self, node: ast.expr) -> str:
        text = self.code.text(node)
        return text if isinstance(node, _ATOMS) else f"({text})"

    def _operators(self, node: ast.expr) -> Iterator[Change]:
        atom, to = self._atom, self._to
        if isinstance(node, ast.UnaryOp):
            yield to(2, node, atom(node.operand), _OPERATOR)
        elif isinstance(node, ast.BinOp):
            left, right = atom(node.left), atom(node.right)
            for rank, other in enumerate(_OPERATORS.get(type(node.op), "").split()):
                yield to(2 + rank, node, f"({left} {other} {right})", _OPERATOR)
            yield to(1 if right == "1" else 3, node, left, _OPERATOR)
            yield to(3, node, right, _OPERATOR)
            yield to(3, node, ast.unparse(ast.BinOp(node.right, node.op, node.left)), _OPERATOR)
            if isinstance(inner := node.left, ast.BinOp):  # Brackets in the other place.
                regrouped = ast.BinOp(
                    inner.left, inner.op, ast.BinOp(inner.right, node.op, node.right)
                )
                yield to(3, node, f"({ast.unparse(regrouped)})", _OPERATOR)
            if isinstance(inner := node.right, ast.BinOp):
                regrouped = ast.BinOp(
                    ast.BinOp(node.left, node.op, inner.left), inner.op, inner.right
                )
                yield to(3, node, f"({ast.unparse(regrouped)})", _OPERATOR)
        elif isinstance(node, ast.BoolOp):
            yield to(
                2, node, f" {_OPERATORS[type(node.op)]} ".join(map(atom, node.values)), _CONDITION
            )
            for value in node.values:
                rest = ast.BoolOp(node.op, [one for one in node.values if one is not value])
                yield to(3, node, ast.unparse(rest), _CONDITION)
        elif isinstance(node, ast.Compare):
            yield from self._comparisons(node)

    def _comparisons(self, node: ast.Compare) -> Iterator[Change]:
        sides = [node.left, *node.comparators]
        for place, op in enumerate(node.ops):
            head = ast.Compare(node.left, node.ops[:place], node.comparators[:place])
            tail = ast.Compare(sides[place + 1], node.ops[place + 1 :], sides[place + 2 :])
            for other in _OPERATORS[type(op)].split():
                text = f"{ast.unparse(head)} {other.replace('_', ' ')} {ast.unparse(tail)}"
                yield self._to(1, node, text, _CONDITION)
        if len(sides) == 2:
            for index in ("[1]", "[0]"):
                both = ((side, self._atom(side) + index) for side in sides)
                yield Change(4, node.lineno, _FORM, partial(self.code.replacing, *both))
            if self.code.text(sides[1]) in ("[]", "()", "None", "0", "False", "''", '""'):
                sign = "==" if isinstance(node.ops[0], ast.Eq | ast.Is) else "!="
                yield self._to(2, node, f"len({self.code.text(node.left)}) {sign} 0", _CONDITION)

    def _constants(self, parent: ast.AST, node: ast.expr) -> Iterator[Change]:
        if not isinstance(node, ast.Constant) or isinstance(parent, ast.Expr):
            return
        value, others = node.value, list[object]()
        if isinstance(value, bool):
            others = [not value]
        elif isinstance(value, int | float):
            others = [value + 1, value - 1, *[0] * (abs(value) > 1), *[-1] * (value == 1)]
        if isinstance(parent, ast.Return):
            others += [0, []]
        for other in others:
            yield self._to(
                2, node, f"({other!r})" if f"{other}"[0] == "-" else repr(other), _NUMBER
            )
        if not isinstance(value, str):
            for name in self._variables:
                yield self._to(3 if not self._reads[name] else 7, node, name, _NUMBER)
            for name in self._parameters if not isinstance(parent, ast.keyword) else ():
                yield self._to(
                    4 if isinstance(parent, ast.Return) else 7, node, f"len({name})", _NUMBER
                )

    def _other_names(self, node: ast.expr) -> Iterator[Change]:
        if isinstance(node, ast.Name):
            yield from (self._to(2, node, other, _NAME) for other in _look_alikes(node.id))
            for other in self._variables if node.id in (*self._variables, "_") else ():
                is_likely = not self._reads[other] or len(other + node.id) == 2
                is_likely = is_likely or SequenceMatcher(a=other, b=node.id).ratio() > 0.55
                if other != node.id:
                    rank = 3 if is_likely else 5
                    yield self._to(rank + isinstance(node.ctx, ast.Store), node, other, _NAME)
        elif isinstance(node, ast.Attribute):
            owner = self.code.text(node.value)
            siblings = [
                one.attr
                for _, one in self._expressions
                if isinstance(one, ast.Attribute) and self.code.text(one.value) == owner != "torch"
            ]
            for rank, others in (2, _look_alikes(node.attr)), (4, dict.fromkeys(siblings)):
                for other in (one for one in others if one != node.attr):
                    yield self._to(rank, node, f"{self._atom(node.value)}.{other}", _NAME)

    def _calls(self, node: ast.expr) -> Iterator[Change]:
        text, to = self.code.text, self._to
        if isinstance(node, ast.Subscript):
            yield to(3, node, self._atom(node.value), _FORM)
        if not isinstance(node, ast.Call):
            return
        arguments = [*map(text, node.args), *map(text, node.keywords)]

        def call(rank: int, arguments: list[str]) -> Change:
            return to(rank, node, f"{self._atom(node.func)}({', '.join(arguments)})", _CALL)

        if isinstance(node.func, ast.Attribute):
            yield to(2, node, self._atom(node.func.value), _CALL)
        if node.args and not isinstance(node.args[0], ast.Starred | ast.GeneratorExp):
            yield to(3, node, self._atom(node.args[0]), _CALL)
        for place in range(len(arguments)):
            yield call(3, arguments[:place] + arguments[place + 1 :])
        for one, other in permutations(range(len(node.args)), 2):
            swapped = list(arguments)
            swapped[one], swapped[other] = swapped[other], swapped[one]
            yield from [call(2, swapped)] * (one < other)
        for names, keywords in _KEYWORDS.items():
            for keyword in keywords if _called(node) in names.split() else ():
                yield call(2, [*arguments, keyword])
        for name in (one for one in self._parameters if not self._reads[one]):
            yield from (call(3, [*arguments, more]) for more in (name, f"{name}={name}"))
        if node.args and isinstance(inner := node.args[0], ast.Call) and len(arguments) == 1:
            inside = ", ".join(map(text, inner.args))
            yield to(3, node, f"{text(inner.func)}({text(node.func)}({inside}))", _CALL)
            yield from [to(4, node, inside, _CALL)] * (len(inner.args) == 1)  # range(len(x))

    def _wrapped(self, parent: ast.AST, node: ast.expr) -> Iterator[Change]:
        """One more or one less, a negation, or another type or shape."""
        is_callee = isinstance(parent, ast.Call) and node is parent.func
        is_module = isinstance(node, ast.Name) and node.id not in self._variables
        is_stored = not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_callee or is_module or is_stored or isinstance(parent, ast.Expr | ast.withitem):
            return
        if isinstance(node, ast.Constant | ast.Slice | ast.Starred | ast.Lambda | ast.Tuple):
            return
        atom = self._atom(node)
        if node is getattr(parent, "test", None):
            yield self._to(3, node, f"not {atom}", _CONDITION)
            return
        is_bound = isinstance(parent, ast.Slice) or node is getattr(parent, "slice", None)
        is_bound = is_bound or (isinstance(parent, ast.Call) and _called(parent) == "range")
        is_whole = isinstance(parent, ast.Return | ast.Assign | ast.AugAssign | ast.For)
        rank = 2 if is_bound else 4 if is_whole or isinstance(parent, ast.Compare) else 6
        yield from (self._to(rank, node, f"({atom} {one})", _NUMBER) for one in ("+ 1", "- 1"))
        forms = _TENSOR_WRAPPINGS * self.has_tensors + _WRAPPINGS
        if node is getattr(parent, "iter", None):
            forms = ["range({})", "range(len({}))", "enumerate({})", *forms]
        for form in forms:
            yield self._to(5 if is_whole else 6, node, form.format(atom), _FORM)
        if isinstance(parent, ast.Return) and isinstance(node, ast.Call | ast.Name):  # A mean.
            for name in self._variables:
                for count in (name, f"len({name})", *[f"{name}.sum()"] * self.has_tensors):
                    yield self._to(3 if "sum" in atom else 5, node, f"{atom} / {count}", _NUMBER)

    def _statements(self, node: ast.stmt) -> Iterator[Change]:
        text, to = self.code.text, self._to
        if not is_inert(node) and not isinstance(node, ast.For | ast.While | ast.With | ast.Try):
            is_elif = text(node).startswith("elif")
            yield from [to(4 if isinstance(node, ast.If) else 3, node, "pass", _POSITION)] * (
                not is_elif
            )
        match node:
            case ast.Break() | ast.Continue():
                yield to(2, node, "continue" if isinstance(node, ast.Break) else "break", _POSITION)
            case ast.AugAssign(target, op, value):
                for other in ("", *_OPERATORS.get(type(op), "").split()[:1]):
                    yield to(2, node, f"{text(target)} {other}= {text(value)}", _OPERATOR)
                yield to(
                    3,
                    node,
                    f"{text(target)} = {ast.unparse(ast.BinOp(target, op, value))}",
                    _OPERATOR,
                )
            case ast.Assign([ast.Tuple([one, other]) as target], value):
                yield to(2, target, f"{text(other)}, {text(one)}", _NAME)
            case ast.Assign([target], value):
                yield to(3, node, f"{text(target)} += {text(value)}", _OPERATOR)
                yield from [to(3, node, text(value), _CALL)] * isinstance(value, ast.Call)
                for pair in ("{}, _", "_, {}") if isinstance(value, ast.Call) else ():
                    yield to(4, target, pair.format(text(target)), _FORM)
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name))) | ast.Call(_, [ast.Name(name), *_])
            ):
                yield to(2, node, f"{name} = {text(node)}", _CALL)  # The result was dropped.
            case ast.Expr(ast.Attribute()):
                yield to(1, node, f"{text(node)}()", _CALL)
            case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
                yield to(1, node, f"{text(left)} = {text(right)}", _OPERATOR)
            case ast.Return(ast.Call(ast.Attribute(ast.Name(name))) as call):  # It gives None.
                yield to(2, node, f"{text(call)}; return {name}", _CALL)
            case ast.Return(ast.Tuple([one, other]) as pair):
                yield to(2, pair, f"{text(other)}, {text(one)}", _NAME)
            case ast.Return(None):
                for result in (
                    "0",
                    "[]",
                    *self._variables,
                    *(f"len({p})" for p in self._parameters),
                ):
                    yield to(3, node, f"return {result}", _ENDING)
            case ast.While(test, body):  # Nothing moves it on.
                end, indent = body[-1].end_lineno or 0, self.code.indent(body[-1])
                for counter in (one for one in ast.walk(test) if isinstance(one, ast.Name)):
                    for step in ("+= 1", "-= 1") if counter.id in self._variables else ():
                        added = [f"{indent}{counter.id} {step}"]
                        lines = partial(self.code.splicing, end + 1, end, added)
                        yield Change(3, node.lineno, "What makes this loop end?", lines)
            case ast.If():
                line = self.code.lines[node.lineno - 1]
                for old, new in ("elif", "if"), ("if", "elif"), ("if", "while"):
                    if line.lstrip().startswith(old):
                        yield self._lines(4, node.lineno, node.lineno, [line.replace(old, new, 1)])

    def _lines(self, rank: int, first: int, last: int, new: list[str], line: int = 0) -> Change:
        return Change(rank, line or first, _POSITION, partial(self.code.splicing, first, last, new))

    def _moved(self, owner: ast.AST, block: list[ast.stmt]) -> Iterator[Change]:
        """A statement goes one level in or out, or changes places with the next."""

        def shifted(first: ast.stmt, last: ast.stmt, indent: str) -> list[str]:
            own = self.code.lines[first.lineno - 1 : last.end_lineno]
            return [indent + line.removeprefix(self.code.indent(first)) for line in own]

        for one, other in pairwise(block):
            yield from self._together(one, other)
            end, indent = other.end_lineno or 0, self.code.indent(one)
            swapped = shifted(other, other, indent) + shifted(one, one, indent)
            yield self._lines(4, one.lineno, end, swapped)
            if inner := getattr(one, "orelse", None) or getattr(one, "body", None):
                deeper = shifted(other, other, self.code.indent(inner[-1]))
                yield self._lines(2, other.lineno, end, deeper)
        if isinstance(owner, ast.stmt) and owner is not self.function and block:
            outer, end = self.code.indent(owner), block[-1].end_lineno or 0
            for count, first in enumerate(block[:0:-1][:3]):
                yield self._lines(
                    1 + 2 * count, first.lineno, end, shifted(first, block[-1], outer)
                )
            if isinstance(owner, ast.For | ast.While):  # It starts afresh in every turn.
                yield from self._else_of_the_loop(owner)
                first, header = block[0], self.code.lines[owner.lineno - 1 : block[0].lineno - 1]
                hoisted = shifted(first, first, outer) + header
                yield self._lines(3, owner.lineno, first.end_lineno or 0, hoisted, first.lineno)

    def _else_of_the_loop(self, loop: ast.For | ast.While) -> Iterator[Change]:
        """An `else` that gives up in the first turn was meant for after the last."""
        last = loop.body[-1]
        while (
            isinstance(last, ast.If)
            and last.orelse
            and self.code.text(last.orelse[0])[:4] == "elif"
        ):
            last = last.orelse[0]
        if isinstance(last, ast.If) and last.orelse and not loop.orelse:
            first, end = last.orelse[0].lineno - 1, last.end_lineno or 0
            own = (
                line.removeprefix(self.code.indent(last))
                for line in self.code.lines[first - 1 : end]
            )
            yield self._lines(2, first, end, [self.code.indent(loop) + line for line in own])

    def _together(self, one: ast.stmt, other: ast.stmt) -> Iterator[Change]:
        """One slip over two lines: a swap that overwrites, or the same wrong name in both."""
        text = self.code.text
        match one, other:
            case ast.Assign([a], b), ast.Assign([c], d) if (text(a), text(b)) == (text(d), text(c)):
                swap = f"{self.code.indent(one)}{text(a)}, {text(b)} = {text(b)}, {text(a)}"
                yield self._lines(2, one.lineno, other.end_lineno or 0, [swap])
            case (
                ast.Expr() | ast.Assign() | ast.AugAssign(),
                ast.Expr() | ast.Assign() | ast.AugAssign(),
            ):
                reads = [
                    n for n in self._names if type(n.ctx) is ast.Load and n.id in self._variables
                ]
                above, below = ([n for n in reads if n.lineno == s.lineno] for s in (one, other))
                for first, second in ((m, n) for m in above for n in below if m.id == n.id):
                    for name in self._variables:
                        lines = partial(self.code.replacing, (first, name), (second, name))
                        yield Change(5, one.lineno, _NAME, lines)

    def _ends(self) -> Iterator[Change]:
        """A last `return` or a first value is missing, or an empty argument is not thought of."""
        body = [one for one in self.function.body if not is_inert(one)] or self.function.body
        indent, first, last = self.code.indent(body[0]), body[0].lineno, body[-1].end_lineno or 0

        def added(rank: int, after: int, line: int, text: str, words: str) -> Change:
            lines = partial(self.code.splicing, after + 1, after, [indent + text])
            return Change(rank, line, words, lines)

        lengths = [f"len({name})" for name in self._parameters]
        if not isinstance(body[-1], ast.Return):
            for value in (*lengths, *self._variables, "0", "[]", "True", "False"):
                yield added(2, last, last, f"return {value}", _ENDING)
        crash = next(iter(self.crashes_in), 0)
        for name in self._parameters:
            for value in ("0", "[]", "False", name) if crash else ():
                yield added(6, first - 1, crash, f"if len({name}) == 0: return {value}", _EMPTY)
        for node in self._names:
            if node.lineno == crash and node.id not in self._parameters and self._is_variable(node):
                for value in ("0", "[]"):
                    words = "What does this line find when it first runs?"
                    yield added(5, first - 1, crash, f"{node.id} = {value}", words)

    def _is_variable(self, node: ast.Name) -> bool:
        calls = (one for _, one in self._expressions if isinstance(one, ast.Call))
        return all(call.func is not node for call in calls)


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def _look_alikes(name: str) -> list[str]:
    groups = (group.split() for group in _LOOK_ALIKES.split(","))
    return [other for group in groups if name in group for other in group if other != name]
