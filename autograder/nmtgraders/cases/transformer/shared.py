"""Tensors, masks and modules as source code, and the ways in which a case is varied."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from nmtkit.checks import Case, Draw, call

Mask = list[list[list[bool]]]  # [B][T][S]

_MODULES = {
    "weights": ["made_up", "weight_shapes", "with_weights"],
    "probes": ["gradients"],
    "attention_probes": ["checked_gradients"],
    "transformer_probes": [
        *("block_weights", "self_attention_weights", "transformer_weights"),
        *("last_logits", "work_of_steps"),
    ],
}


def with_imports(case: Case) -> Case:
    """The case, importing just what its source code names."""
    sources = [case.call, *case.variables.values(), *case.observe.values()]
    words = set(re.findall(r"\w+", " ".join(sources)))
    used = {module: sorted(words.intersection(names)) for module, names in _MODULES.items()}
    lines = [f"from nmtcourse.{m} import {', '.join(names)}" for m, names in used.items() if names]
    return replace(case, imports=(*["import numpy as np"] * ("np" in words), *lines))


def floats(draw: Draw, *shape: int) -> str:
    return f"made_up({list(shape)}, {draw.new_seed()})"


def written(data: object) -> str:
    return f"torch.tensor({data})"


def everything(rows: int, new: int, seen: int) -> Mask:
    return [[[True] * seen] * new] * rows


def causal(rows: int, new: int, earlier: int = 0) -> Mask:
    return [[[s <= earlier + t for s in range(earlier + new)] for t in range(new)]] * rows


def with_holes(draw: Draw, rows: int, new: int, seen: int) -> Mask:
    """Each query sees two positions, and not the same two as its neighbours in either direction."""
    order = draw.sample(range(seen), seen)
    return [
        [[(place + t + 2 * b) % seen < 2 for place in order] for t in range(new)]
        for b in range(rows)
    ]


def in_order(rows: int, new: int, earlier: int = 0) -> list[list[int]]:
    return [list(range(earlier, earlier + new))] * rows


def scattered(draw: Draw, rows: int, new: int) -> list[list[int]]:
    """Positions that differ from row to row, with uneven gaps."""
    return [draw.sample([b + 1, b + 3, 2 * b + 8, 3 * b + 19, 40], new) for b in range(rows)]


def module(kind: str, sizes: Sequence[int], weights: str = "weights", base: str = "") -> str:
    return f"with_weights({call(kind, *map(str, sizes), *filter(None, [base]))}, {weights})"


def parts_of(kind: str, *sizes: int) -> Case:
    source = f"weight_shapes({call(kind, *map(str, sizes))})"
    return with_imports(Case(source, method=f"{kind}.__init__"))


def changed(case: Case, **variables: str) -> Case:
    """`{}` in a variable's new source stands for its old source."""
    new = {name: text.replace("{}", case.variables[name]) for name, text in variables.items()}
    return with_imports(replace(case, variables=case.variables | new))


def observing(case: Case, observations: Mapping[str, str]) -> Case:
    return with_imports(replace(case, observe=case.observe | dict(observations)))


def beside_a_gpu(case: Case, *moved: str) -> Case:
    """On a machine with a GPU, to which these variables are moved."""
    return replace(changed(case, **dict.fromkeys(moved, "{}.to(gpu)")), gpu=True)


def with_gradients(case: Case, observation: str, *inputs: str) -> Case:
    """The inputs are copies, so that changing one in place fails only the check of that."""
    tracked = changed(case, **dict.fromkeys(inputs, "{}.requires_grad_().clone()"))
    return observing(tracked, {"gradients": observation})
