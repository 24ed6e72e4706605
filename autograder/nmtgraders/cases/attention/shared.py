"""Tensors, masks, sources and modules, as source code."""

from collections.abc import Sequence

from msgspec.structs import replace

from nmtcourse.tokens import EOS, PAD
from nmtkit.checks import Case, Draw, call

VOCAB = 7
WORDS = range(4, VOCAB)
TO_GPU = ".to(gpu)"


def probe_imports(*probes: str, weights: str = "with_weights") -> tuple[str, ...]:
    from_probes = [f"from nmtcourse.attention_probes import {', '.join(probes)}"] * bool(probes)
    return (*from_probes, f"from nmtcourse.weights import {weights}")


def numbers(draw: Draw, *shape: int, scale: float = 0.125) -> object:
    """Eighths are exact in float32, even beside 10,000."""
    if not shape:
        return draw.choice([-1, 1]) * draw.randint(1, 8) * scale
    return [numbers(draw, *shape[1:], scale=scale) for _ in range(shape[0])]


def tensor_source(data: object, *options: str) -> str:
    return call("torch.tensor", str(data), *filter(None, options))


def parts_case(kind: str, *sizes: int) -> Case:
    source = f"weight_shapes({call(kind, *map(str, sizes))})"
    return Case(source, imports=probe_imports(weights="weight_shapes"), method=f"{kind}.__init__")


def built_module(
    name: str,
    kind: str,
    maker: str,
    sizes: Sequence[int],
    draw: Draw,
    more: str = "",
    then: str = "",
) -> dict[str, str]:
    """The variables that build a graded class. `more` are further arguments; `then` follows it."""
    arguments = ", ".join(map(str, sizes))
    return {
        "weights": f"{maker}({arguments}, seed={draw.new_seed()})",
        name: f"with_weights({kind}({arguments}{more}), weights){then}",
    }


def with_gradients(case: Case, arguments: str) -> Case:
    imports = (*case.imports, "from nmtcourse.attention_probes import checked_gradients")
    return replace(case, imports=imports, observe={"gradients": f"checked_gradients({arguments})"})


def prefix_mask(lengths: Sequence[int], width: int = 0) -> list[list[bool]]:
    return [[place < length for place in range(width or max(lengths))] for length in lengths]


def mask_with_holes(draw: Draw) -> list[list[bool]]:
    return [
        [False, True, False, True],
        draw.sample([True, True, True, False], 4),
        [False] * 3 + [True],
    ]


def sources(draw: Draw, lengths: Sequence[int], width: int = 0) -> list[list[int]]:
    """Rows with words differ, or it would not show if two of them changed places."""
    rows: list[list[int]] = []
    while len(rows) < len(lengths):
        length = lengths[len(rows)]
        row = [*(draw.sample(WORDS, 3) + draw.ids(length, WORDS))[: length - 1], EOS]
        if length == 1 or row not in rows:
            rows.append(row)
    return padded(rows, width)


def padded(rows: list[list[int]], width: int = 0) -> list[list[int]]:
    return [row + [PAD] * ((width or max(map(len, rows))) - len(row)) for row in rows]


def observing(case: Case, **observations: str) -> Case:
    return replace(case, observe=case.observe | observations)
