"""Record which line of a program first computes each value, in a form that programs can share.

A value's *parts* are its fractional numbers, its words and its innermost rows. They are the same
whether the program keeps them in a list or in a tensor, one row at a time or in a batch.
"""

import ast
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy
import torch

from nmtkit.sandbox.worker.wire import MOST_TRACED_VALUES, Trace, TracedValue, ValueKind

RECORDER = "__recorder__"
_LEVELS = 2**14  # Of a number's mantissa: far coarser than float32's rounding.
_MOST_LEAVES = 600
_DEEPEST = 6
_MODEL_CALLS = ("encode", "step", "forward")
# Named here, because a union in `isinstance` is built anew each time.
_LEAVES = (int, float, str)
_SEQUENCES = (list, tuple, range, set)
_ARRAYS = (torch.Tensor, numpy.ndarray, numpy.generic)
_SCALARS = (torch.Tensor, numpy.generic)
_COMPUTING = (
    *(ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.List, ast.Tuple),
    *(ast.ListComp, ast.DictComp, ast.SetComp),
)

Site = tuple[str, int]  # A file's name and a line.


class Recorder:
    """Instrumented code calls these methods. None of them changes what it does."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self._sites: dict[Site, int] = {}
        self._values: dict[int, TracedValue | None] = {}  # None for what the arguments hold.
        self._arguments: dict[int, tuple[object, int]] = {}  # By id, each with its first hash.

    def trace(self) -> Trace | None:
        values = [value for value in self._values.values() if value]
        return Trace(list(self._sites), values[:MOST_TRACED_VALUES]) if self._sites else None

    def given(self, *arguments: object) -> None:
        with suppress(Exception):
            for argument in arguments:
                for part in _parts(_rows(argument)):
                    self._values.setdefault(part, None)
            for argument in () if self._sites else _with_contents(arguments):
                self._arguments[id(argument)] = argument, _whole(_rows(argument))

    def callee(self, function: Any, site: Site) -> Any:
        """How a model is called is a value too: its mode, autograd, and a second `encode`."""
        with suppress(Exception):
            name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
            if isinstance(function, torch.nn.Module):
                name, owner = "forward", function
            if isinstance(owner, torch.nn.Module) and name in _MODEL_CALLS:
                call = hash(name == "step")  # `forward` encodes too.
                if name != "step" and call in self._values:  # Any mistake may lead to more steps.
                    self._note(hash((call, "again")), site, "conduct")
                self._note(call, site, "call")
                self._note(hash(("training", owner.training)), site, "conduct")
                self._note(hash(("autograd", torch.is_grad_enabled())), site, "conduct")
        return function

    def seen(self, value: Any, site: Site) -> Any:
        with suppress(Exception):
            if len(self._values) < MOST_TRACED_VALUES and (rows := _rows(value)):
                parts, whole = list(_parts(rows)), _whole(rows)
                for part in parts:
                    self._note(part, site, "part")
                self._note(whole, site, "whole" if parts else "number")
                if isinstance(value, torch.Tensor):
                    form = hash((whole, *value.shape, str(value.dtype), value.device.type))
                    self._note(form, site, "whole" if value.dim() else "number")
        return self.grown(value, site)

    def grown(self, value: Any, site: Site) -> Any:
        """For a list that gets one more item. That item's own line is where it was computed."""
        self._sites.setdefault(site, len(self._sites))
        with suppress(Exception):
            if id(value) in self._arguments and self._arguments[id(value)][1] != _whole(
                _rows(value)
            ):
                self._note(hash("changes an argument"), site, "conduct")
        return value

    def _note(self, value: int, site: Site, kind: ValueKind) -> None:
        if value not in self._values:
            place = self._sites.setdefault(site, len(self._sites))
            self._values[value] = TracedValue(value, place, kind)


Row = tuple[object, ...]


def _rows(value: object) -> list[Row]:
    """The runs of numbers and words in a value, with each fractional number rounded."""
    rows: list[Row] = []
    room = _MOST_LEAVES

    def add(value: Any, depth: int) -> None:
        nonlocal room
        if isinstance(value, _ARRAYS):
            value = value.tolist() if math.prod(value.shape) <= room else None
        if isinstance(value, _LEAVES):
            value = [value]
        elif not isinstance(value, _SEQUENCES):
            if not isinstance(value, Mapping):
                return
            value = value.items()
        row = []
        for item in islice(value, max(room, 0)):
            room -= 1
            if type(item) not in _LEAVES and isinstance(item, _SCALARS) and not item.shape:
                item = item.item()
            if isinstance(item, _LEAVES):
                row.append(_rounded(item) if isinstance(item, float) else item)
            elif depth < _DEEPEST:
                add(item, depth + 1)
        rows.extend([tuple(row)] * bool(row))

    add(value, 0)
    return rows


def _rounded(number: float) -> object:
    if not math.isfinite(number):
        return repr(number)
    mantissa, exponent = math.frexp(number)
    rounded = math.ldexp(round(mantissa * _LEVELS) / _LEVELS, exponent)
    return int(rounded) if rounded.is_integer() else rounded


def _parts(rows: list[Row]) -> Iterator[int]:
    """Any program might come upon a single whole number, or count from 0, so those are no parts."""
    for row in rows:
        if fractions := [leaf for leaf in row if isinstance(leaf, float)]:
            yield from (hash(("part", abs(leaf))) for leaf in fractions)
        elif row == tuple(range(len(row))):
            continue
        elif len(set(row)) > 1 or (isinstance(row[0], str) and len(row[0]) > 1):
            yield hash(("part", row))


def _whole(rows: list[Row]) -> int:
    return hash(repr([leaf for row in rows for leaf in row]))  # As numbers, -1 and -2 hash alike.


def _with_contents(arguments: tuple[object, ...]) -> list[object]:
    inner = [one for outer in arguments if isinstance(outer, list | tuple) for one in outer]
    return [*arguments, *(_with_contents(tuple(inner[:_MOST_LEAVES])) if inner else [])]


def with_recording(function: ast.FunctionDef, filename: str) -> None:
    """Make the function tell the recorder of its arguments and of all that it computes."""
    instrumenter = _Instrumenter(filename)
    holder = instrumenter.generic_visit(ast.Module(function.body, []))
    assert isinstance(holder, ast.Module)
    parameters = [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]
    given = _recording("given", *(ast.Name(one.arg, ast.Load()) for one in parameters))
    function.body = [ast.Expr(given), *holder.body]
    ast.fix_missing_locations(function)


def _recording(method: str, *arguments: ast.expr) -> ast.Call:
    recorder = ast.Name(RECORDER, ast.Load())
    return ast.Call(ast.Attribute(recorder, method, ast.Load()), list(arguments), [])


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, filename: str) -> None:
        self._filename = filename

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern | ast.arguments) or _has_a_slice(node):
            return node
        changed = _changed_by(node)
        grows = bool(changed) and ".append(" in ast.unparse(node)
        self.generic_visit(node)
        if isinstance(node, ast.Call):
            node.func = self._passed("callee", node.func, node)
        if isinstance(node, _COMPUTING) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return self._passed("seen", node, node)
        if changed and isinstance(node, ast.stmt):
            return [
                node,
                ast.Expr(
                    self._passed("grown" if grows else "seen", ast.Name(changed, ast.Load()), node)
                ),
            ]
        return node

    def _passed(self, method: str, value: ast.expr, at: ast.expr | ast.stmt) -> ast.Call:
        site = ast.Constant((self._filename, at.lineno))  # type: ignore[arg-type]
        return ast.copy_location(_recording(method, value, site), at)


def _has_a_slice(node: ast.AST) -> bool:
    return isinstance(node, ast.Tuple) and any(isinstance(one, ast.Slice) for one in node.elts)


def _changed_by(node: ast.AST) -> str:
    """The variable that a statement may change in place, as `x.sort()` and `x[i] += 1` do."""
    match node:
        case (
            ast.Expr(ast.Call(ast.Attribute(target)))
            | ast.AugAssign(target)
            | ast.Assign([ast.Subscript(target)])
            | ast.Delete([ast.Subscript(target)])
        ):
            while isinstance(target, ast.Subscript):
                target = target.value
            return target.id if isinstance(target, ast.Name) else ""
    return ""
