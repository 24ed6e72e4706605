"""More cases like those that a test writes out, so that a mend cannot fit just those by accident.

What the given arguments have in common is kept: a list is shuffled only if some are unordered, an
item is repeated only if some are, and a number stays within the range that it has.
"""

import ast
import random
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from nmtkit.sandbox.worker.wire import Case

_COUNT = 60
_FRACTION = re.compile(r"(?<![\w.])\d+\.\d+(?![\w.])")

Arguments = dict[str | int, Any]  # The literal ones: by variable, or by position in the call.


def varied(cases: Sequence[Case]) -> list[Case]:
    """The same for the same cases."""
    draw = random.Random(0)
    given = [_arguments(case) for case in cases]
    found: dict[str, Case] = {}
    for turn in range(4 * _COUNT if cases else 0):
        case, own = cases[turn % len(cases)], dict(given[turn % len(cases)])
        for slot in sorted(own, key=lambda slot: not isinstance(own[slot], list | tuple)):
            own[slot] = _other(draw, own[slot], [one[slot] for one in given if slot in one], own)
        new = _with_arguments(draw, case, own)
        if new not in cases:
            found[repr(new)] = new
    return list(found.values())[:_COUNT]


def _arguments(case: Case) -> Arguments:
    call = ast.parse(case.call, mode="eval").body
    positional = enumerate(call.args) if isinstance(call, ast.Call) else ()
    found: Arguments = {}
    for slot, source in (*case.variables.items(), *positional):
        with suppress(ValueError, SyntaxError):
            found[slot] = ast.literal_eval(source)
    return found


def _with_arguments(draw: random.Random, case: Case, arguments: Arguments) -> Case:
    def jittered(number: re.Match[str]) -> str:
        return f"{float(number[0]) * draw.uniform(0.5, 1):.3f}"

    call = ast.parse(case.call, mode="eval").body
    for slot, value in arguments.items():
        if isinstance(slot, int) and isinstance(call, ast.Call):
            call.args[slot] = ast.Constant(value)
    variables = {
        name: repr(arguments[name]) if name in arguments else _FRACTION.sub(jittered, source)
        for name, source in case.variables.items()
    }
    return replace(case, call=ast.unparse(call), variables=variables)


def _other(draw: random.Random, value: Any, seen: list[Any], beside: Arguments) -> Any:
    if isinstance(value, list | tuple):
        return _other_sequence(draw, [one for one in seen if isinstance(one, list | tuple)])
    if isinstance(value, bool) or not isinstance(value, int | float):
        return draw.choice(seen)
    numbers = [one for one in seen if type(one) is type(value)]
    lists = [one for one in beside.values() if isinstance(one, list | tuple)]
    items = [item for one in lists for item in one if type(item) is type(value)]
    near = [one + step for one in (*numbers, *items, *items) for step in (-1, 0, 0, 1)]
    return draw.choice([one for one in near if min(numbers) <= one <= max(numbers)])


def _other_sequence(draw: random.Random, seen: list[Any]) -> Any:
    items = list(draw.choice([*seen, max(seen, key=len)]))
    size = draw.randint(min(map(len, seen)), len(items))
    items = [items[place] for place in sorted(draw.sample(range(len(items)), size))]
    if items and any(len(set(map(repr, one))) < len(one) for one in seen):
        place = draw.randrange(len(items))
        items[place:place] = [items[place]] * draw.randint(0, 1)
    if not all(map(_is_ordered, seen)):
        draw.shuffle(items)
    return type(draw.choice(seen))(items)


def _is_ordered(items: Sequence[Any]) -> bool:
    with suppress(TypeError):
        return list(items) in (sorted(items), sorted(items, reverse=True))
    return False
