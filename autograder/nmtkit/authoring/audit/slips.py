"""Right solutions and catalogued mistakes, each with one mechanical slip put in."""

import ast
import random
from collections.abc import Collection, Iterator
from functools import partial

from nmtkit.authoring.audit.specimens import Specimen, right_solutions
from nmtkit.course import Assignment
from nmtkit.course.catalogue import Mistake, read_mistakes
from nmtkit.marking.handin import CellCode
from nmtkit.marking.prices import mistake_price, slip_price
from nmtkit.results.result import Result, Verdict

SLIP = "slip"
_MISTAKES_FOR_EACH_SEED = 4


def sampled_slips(
    assignment: Assignment, seed: int, outdated: Collection[str] = ()
) -> list[Specimen]:
    """Other slips under each seed: one in each right solution, and one in a few mistakes."""
    if not assignment.prices_mistakes:
        return []
    chance = random.Random(seed)
    mistakes = [one for one in read_mistakes(assignment, outdated) if one.severity != "no_attempt"]
    mistakes = chance.sample(mistakes, min(len(mistakes), _MISTAKES_FOR_EACH_SEED))
    programs: list[tuple[str, str, Mistake | None]] = [
        *((name, source, None) for source, name in right_solutions(assignment, outdated).items()),
        *((mistake.id, mistake.source, mistake) for mistake in mistakes),
    ]
    found = []
    for name, source, mistake in programs:
        function = mistake.function if mistake else chance.choice(assignment.functions)
        if slips := list(with_a_slip(source, function)):
            what, slipped = chance.choice(slips)
            misses = partial(_mispriced, assignment, function, mistake)
            title, made = f"{name} with {what} in {function}", (mistake.id,) if mistake else ()
            found.append(Specimen(SLIP, title, slipped, misses, made))
    return found


def with_a_slip(source: str, function: str) -> Iterator[tuple[str, str]]:
    """Each kind of slip that fits, and the module with it. Each stops every ordinary call."""
    code = CellCode(1, source.split("\n"), ast.parse(source))
    for owner in [node for node in code.tree.body if getattr(node, "name", "") == function][-1:]:
        last = [node for node in ast.walk(owner) if isinstance(node, ast.FunctionDef)][:1]
        for what, lines in _slips(code, owner, last[0]) if last else ():
            yield what, "\n".join(lines)


def _slips(
    code: CellCode, owner: ast.stmt, function: ast.FunctionDef
) -> Iterator[tuple[str, list[str]]]:
    """`function` is the graded one, or the first method of a graded class."""

    def edited(line: int, old: str, new: str) -> list[str]:
        before, _, after = code.lines[line - 1].rpartition(old)
        return code.splicing(line, line, [before + new + after])

    name, body = getattr(owner, "name", ""), function.body[bool(ast.get_docstring(function)) :]
    first, last = body[0], body[-1]
    yield "a misspelt name", edited(owner.lineno, name, name + name[-1])
    if "#" not in code.lines[owner.lineno - 1] and code.lines[owner.lineno - 1].endswith(":"):
        yield "no colon", edited(owner.lineno, ":", "")
    if code.text(last).endswith(")") and isinstance(last, ast.Return | ast.Assign | ast.Expr):
        yield "an open bracket", code.replacing((last, code.text(last)[:-1]))
    if last is not first and last.lineno == last.end_lineno:
        yield "a space too many", code.replacing((last, f" {code.text(last)}"))
    left = [f"{code.indent(first)}raise NotImplementedError"]
    top = min(node.lineno for node in (first, *getattr(first, "decorator_list", [])))
    yield "the blank's raise", code.splicing(top, top - 1, left)
    if ast.unparse(first) == "super().__init__()":
        yield "no super().__init__()", code.splicing(first.lineno, first.lineno, [])
    returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
    if returns == [last] and returns[0].value and isinstance(returns[0].value, ast.Call):
        yield "no return", code.replacing((last, code.text(returns[0].value)))
    if returns == [last] and (variable := _always_read(function, last)):
        yield "a misspelt variable", code.replacing((variable, variable.id + variable.id[-1]))


def _always_read(function: ast.FunctionDef, statement: ast.stmt) -> ast.Name | None:
    own = {node.arg for node in function.args.args}
    own |= {
        n.id for n in ast.walk(function) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store
    }
    nodes = list(ast.walk(statement))
    if any(isinstance(n, ast.IfExp | ast.BoolOp | ast.Lambda | ast.comprehension) for n in nodes):
        return None
    return next((n for n in nodes if isinstance(n, ast.Name) and n.id in own and n.id[2:]), None)


def _mispriced(
    assignment: Assignment, function: str, mistake: Mistake | None, result: Result
) -> Iterator[str]:
    price = mistake_price(assignment, mistake) if mistake else 0
    lost = round(result.max_score - (result.score or 0), 2)
    due = round(min(slip_price(assignment) + (price or 0), result.max_score_of(function)), 2)
    if 0 < lost <= due and _is_hidden(mistake, result):
        return
    if price is not None and lost != due:
        yield f"costs {lost:g} points, and its price is {due:g}"
    elif due < result.max_score_of(function) and not any(line.fix for line in result.rubric):
        yield "is not shown its fix"


def _is_hidden(mistake: Mistake | None, result: Result) -> bool:
    """Whether the mistake crashes before the slip is reached, or one fix removes both."""
    lines = [line for line in result.rubric if not line.fix]
    crashes = [line.mistake for line in lines if line.verdict is Verdict.CRASHED]
    return mistake is not None and (not lines or crashes == [mistake.id] * len(lines))
