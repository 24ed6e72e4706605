"""Families of cases, as hidden tests write them."""

import hashlib
import random
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec

from nmtkit.checks.arguments import Arguments
from nmtkit.sandbox.worker.wire import Case

__all__ = ["Case", "Draw", "Family", "call", "family", "pasteable", "written_out"]

_MOST_TRIES = 200_000
_SEEDERS = ("random.seed", "numpy.random.seed", "torch.manual_seed")


class Draw(random.Random):
    """Randomness for one family. `number` counts its cases, from 0."""

    number = 0

    def in_turn(self, *options: Any) -> Any:
        """Each option in turn, case by case, so that no seed leaves one out."""
        return options[self.number % len(options)]

    def ids(self, length: int, among: Sequence[int] = range(4, 30)) -> list[int]:
        """Ordinary token ids."""
        return self.choices(among, k=length)

    def new_seed(self) -> int:
        """For a case's `seed`, or for made-up weights."""
        return self.randrange(1, 10**6)


Make = Callable[[Draw], Case | Arguments | None]


@dataclass(frozen=True)
class Family:
    """`make` draws one case, or returns None to reject the draw and be asked again."""

    name: str
    make: Make
    count: int
    times: int = 0  # If set, each case makes its call so many times, and gives a list of results.
    is_written_out: bool = False  # Its one case stands in a test, and both scores and is shown.

    def draw(
        self, seed: int, purpose: str, function: str = "", parameters: Sequence[str] = ()
    ) -> list[Case]:
        """`function` and its `parameters` are needed where `make` gives only arguments."""
        # Hashed, or the shown cases would give away the generator's state, and that the seed.
        draw = Draw(hashlib.sha256(f"{seed} {self.name} {purpose}".encode()).digest())
        cases = []
        for number in range(self.count):
            case = self._next(draw, number)
            if isinstance(case, Arguments):
                case = case.case(function, parameters)
            if self.times:
                repeated = f"[{case.call} for _ in range({self.times})]"
                case = msgspec.structs.replace(case, call=repeated, seed=draw.new_seed())
            cases.append(case)
        return cases

    def _next(self, draw: Draw, number: int) -> Case | Arguments:
        draw.number = number
        for _ in range(_MOST_TRIES):
            if (case := self.make(draw)) is not None:
                return case
        raise RuntimeError(f"{self.name} rejected {_MOST_TRIES} draws of its case {number}")


def family(count: int) -> Callable[[Make], Family]:
    """Make a family of `count` scoring cases, and as many that feedback may show."""
    return lambda make: Family(make.__name__, make, count)


def written_out(case: Case) -> Family:
    """A family of just this case, named for its contents. Equal cases give the same family."""
    return _written_out(msgspec.msgpack.encode(case))


@lru_cache(maxsize=4096)
def _written_out(encoded: bytes) -> Family:
    case = msgspec.msgpack.decode(encoded, type=Case)
    name = f"call-{hashlib.sha256(encoded).hexdigest()[:20]}"
    return Family(name, lambda _: case, 1, is_written_out=True)


def call(function: str, *arguments: str, **options: object) -> str:
    """Source code for a call. Arguments are source code already; options are literal values."""
    named = (f"{name}={value!r}" for name, value in options.items())
    return f"{function}({', '.join([*arguments, *named])})"


def pasteable(case: Case, parts: Sequence[str] = ()) -> str:
    """The case as a notebook cell, which prints the result or else the observations in `parts`."""
    imports, settings = list(case.imports), []
    if case.gpu:
        imports.append("from nmtcourse.devices import second_device")
        settings.append("second_device() as gpu")
    if case.ties:
        imports.append("from nmtcourse.ties import tie_order")
        settings.append(f"tie_order({case.ties!r})")

    lines = []
    if case.seed:
        imports += ["import random", "import numpy"]
        lines += [f"{seed}({case.seed})" for seed in _SEEDERS]
    lines += [f"{name} = {source}" for name, source in case.variables.items()]
    shown = [case.observe.get(part, part) for part in parts]
    if set(shown) <= {"result"}:
        lines.append(f"print({case.call})")
    else:
        lines += [f"result = {case.call}", *(f"print({source})" for source in shown)]
    body = "\n".join(lines)
    if settings:
        body = f"with {', '.join(settings)}:\n{textwrap.indent(body, '    ')}"
    if "torch." in body:
        imports.insert(0, "import torch")
    return "\n".join([*dict.fromkeys(imports), body])
