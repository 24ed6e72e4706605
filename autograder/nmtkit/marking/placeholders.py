"""Tell from its code that a function is not started, or not finished."""

import ast
import warnings

from nmtkit.marking.slips import is_blanks_raise, is_inert

# What only asks how large a value is, or where it is.
_SIZES = {"len", "shape", "size", "device", "dtype", "zeros_like", "ones_like", "full_like"}
_SIZES |= {"new_zeros", "new_ones", "new_full", "isinstance", "print", "eval", "train"}
_COPIES = {"list", "tuple", "copy", "deepcopy", "clone", "tolist", "tensor", "float", "int"}


def is_placeholder(code: str, function: str) -> bool:
    """Whether it computes nothing from its arguments.

    It may take their sizes, and hand back one of them, a copy, or an item at a fixed position.
    """
    definition = _definition(code, function)
    if not isinstance(definition, ast.FunctionDef):
        return False
    parents = {child: node for node in ast.walk(definition) for child in ast.iter_child_nodes(node)}
    names = [node for node in parents if isinstance(node, ast.Name)]
    reads = [node for node in names if isinstance(node.ctx, ast.Load)]
    parameters = {node.arg for node in parents if isinstance(node, ast.arg)}
    read = {node.id for node in reads}
    return all(_is_idle(node, parents, read) for node in reads if node.id in parameters)


def is_unfinished(code: str, function: str) -> bool:
    """Whether it still has the blank's `raise`, or returns nothing."""
    definition = _definition(code, function)
    nodes = list(ast.walk(definition)) if definition else []
    returns = any(isinstance(node, ast.Return) and node.value for node in nodes)
    return any(map(is_blanks_raise, nodes)) or bool(nodes and not returns)


def _definition(code: str, function: str) -> ast.stmt | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            body = ast.parse(code).body
        except (SyntaxError, ValueError, RecursionError):
            return None
    named = [node for node in body if getattr(node, "name", "") == function]
    return named[-1] if named else None


def _is_idle(node: ast.AST, parents: dict[ast.AST, ast.AST], read: set[str]) -> bool:
    parent = parents[node]
    match parent:
        case ast.Return() | ast.Assert():
            return True
        case ast.If(test) | ast.IfExp(test) if test is node:
            return True
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)) | ast.Attribute(_, name):
            copies = name in _COPIES and _is_idle(parent, parents, read)
            is_called = isinstance(parent, ast.Call) and parent.func is node
            return (
                _is_idle(parent, parents, read)
                if is_called and name in _COPIES
                else (name in _SIZES or copies)
            )
        case ast.Subscript(value, ast.Constant() | ast.UnaryOp() | ast.Slice(None, None, None)):
            is_returned = not isinstance(parents[parent], ast.Call)
            return value is node and is_returned and _is_idle(parent, parents, read)
        case ast.List() | ast.Tuple() | ast.UnaryOp(ast.Not()):
            return _is_idle(parent, parents, read)
        case ast.comprehension(target) | ast.For(target):
            counters = {one.id for one in ast.walk(target) if isinstance(one, ast.Name)}
            is_empty = isinstance(parent, ast.For) and all(map(is_inert, parent.body))
            return is_empty or (isinstance(parent, ast.comprehension) and not counters & read)
    return False
