"""Cases for SelfAttention and Block, which are called in the same way."""

from typing import NamedTuple

from msgspec.structs import replace

from nmtkit.checks import Case, Draw, call, family

from .shared import (
    Mask,
    beside_a_gpu,
    causal,
    changed,
    everything,
    floats,
    in_order,
    module,
    observing,
    parts_of,
    scattered,
    with_gradients,
    with_holes,
    with_imports,
    written,
)


class Layer(NamedTuple):
    """`sizes` are the arguments of the class: dim, heads, kv_heads and, for a block, hidden."""

    kind: str
    maker: str
    sizes: tuple[int, ...]

    def sized(self, *sizes: int) -> "Layer":
        return self._replace(sizes=sizes)


ATTENTION = Layer("SelfAttention", "self_attention_weights", (16, 4, 2))
BLOCK = Layer("Block", "block_weights", (8, 2, 1, 5))


def _calling(
    draw: Draw, layer: Layer, mask: Mask, positions: list[list[int]] | None = None, base: str = ""
) -> Case:
    """The mask's shape says how many rows, new positions and earlier positions there are."""
    (dim, heads, kv_heads, *_), rows, new = layer.sizes, len(mask), len(mask[0])
    earlier = len(mask[0][0]) - new
    variables = {
        "weights": call(layer.maker, *map(str, layer.sizes), seed=draw.new_seed()),
        "layer": module(layer.kind, layer.sizes, base=base),
        "x": floats(draw, rows, new, dim),
        "positions": written(positions or in_order(rows, new, earlier)),
        "mask": written(mask),
    }
    arguments = ["x", "positions", "mask"]
    if earlier:
        for name in ("keys", "values"):
            variables[name] = floats(draw, rows, kv_heads, earlier, dim // heads)
        arguments.append(f"{draw.in_turn('', 'past=')}(keys, values)")
    source = call("layer", *arguments)
    method = f"{layer.kind}.forward"
    may_change = ("weights",) if earlier else ("weights", "layer")  # Watching weights is slow.
    return with_imports(Case(source, variables, may_change=may_change, method=method))


def _in_parts(case: Case) -> Case:
    return observing(case, {"y": "result[0]", "present": "result[1]"})


def _with_the_default_base(draw: Draw, layer: Layer) -> Case:
    """Only far positions tell close bases apart, and there each solution rounds in its own way."""
    case = _calling(draw, layer, everything(1, 3, 3), [[0, 3000, draw.randint(4000, 4090)]])
    stated = module(layer.kind, layer.sizes, base="10000.0")
    source = "layer(x, positions, mask)[1][0] - stated(x, positions, mask)[1][0]"
    return replace(case, call=source, variables=case.variables | {"stated": stated})


def _with_gradients(draw: Draw, layer: Layer) -> Case:
    inputs = "x=x, past_keys=keys, past_values=values"
    observation = f"checked_gradients(layer, weights, result[0], *result[1], {inputs})"
    case = _calling(draw, layer, causal(1, 2, 1))
    return with_gradients(case, observation, "x", "keys", "values")


def _on_a_device(draw: Draw, layer: Layer) -> Case:
    case = _calling(draw, layer, causal(1, 2, draw.in_turn(1, 0, 0)))
    moved = [name for name in case.variables if name != "weights"]
    return beside_a_gpu(case, *draw.in_turn(moved, moved, ()))


@family(1)
def attention_parts(draw: Draw) -> Case:
    return parts_of("SelfAttention", 12 * draw.randint(2, 4), 6, 2)


@family(2)
def open_sequences(draw: Draw) -> Case:
    layer = draw.in_turn(ATTENTION.sized(8, 2, 2), ATTENTION)
    case = _calling(draw, layer, everything(draw.in_turn(1, 2), 3, 3))
    return observing(case, {"y": "result[0]", "keys": "result[1][0]", "values": "result[1][1]"})


@family(1)
def masked_sequences(draw: Draw) -> Case:
    return _calling(
        draw, ATTENTION.sized(8, 2, 1), with_holes(draw, 2, 3, 3), scattered(draw, 2, 3)
    )


@family(2)
def continued_sequences(draw: Draw) -> Case:
    """Once the past has as many positions as there are heads and features in a head."""
    mask = draw.in_turn(everything(2, 1, 4), causal(1, 2, 2))
    return _in_parts(_calling(draw, draw.in_turn(ATTENTION, ATTENTION.sized(4, 2, 2)), mask))


@family(1)
def masked_pasts(draw: Draw) -> Case:
    case = _calling(
        draw, ATTENTION.sized(8, 2, 1), with_holes(draw, 2, 2, 5), scattered(draw, 2, 2)
    )
    return _in_parts(case)


@family(2)
def attention_of_other_sizes(draw: Draw) -> Case:
    layer, new = draw.in_turn((ATTENTION.sized(2, 1, 1), 1), (ATTENTION.sized(12, 6, 2), 2))
    return _calling(draw, layer, causal(1, new))


@family(1)
def attention_with_a_base(draw: Draw) -> Case:
    base = f"base={draw.randint(20, 90)}.0"
    return _calling(draw, ATTENTION.sized(8, 2, 1), causal(1, 3), base=base)


@family(1)
def attention_with_the_default_base(draw: Draw) -> Case:
    return _with_the_default_base(draw, ATTENTION.sized(4, 1, 1))


@family(1)
def attention_with_gradients(draw: Draw) -> Case:
    return _with_gradients(draw, ATTENTION.sized(4, 2, 1))


@family(3)
def attention_on_a_device(draw: Draw) -> Case:
    return _on_a_device(draw, ATTENTION.sized(4, 2, 1))


def _without(case: Case, weight: str) -> Case:
    """A weight of zeros switches one half of a block off."""
    shape = [BLOCK.sizes[0], BLOCK.sizes[-1 if weight == "down.weight" else 0]]
    return changed(case, weights=f"{{}} | {{{weight!r}: torch.zeros({shape})}}")


@family(1)
def block_parts(draw: Draw) -> Case:
    return parts_of("Block", 12, 6, 2, draw.randint(13, 23))


@family(1)
def attention_halves(draw: Draw) -> Case:
    return _in_parts(_without(_calling(draw, BLOCK, causal(2, 3)), "down.weight"))


@family(1)
def feed_forward_halves(draw: Draw) -> Case:
    return _in_parts(_without(_calling(draw, BLOCK, causal(2, 3)), "attention.output.weight"))


@family(2)
def whole_blocks(draw: Draw) -> Case:
    if draw.number:
        return _calling(draw, BLOCK.sized(8, 4, 2, 1), causal(1, 1))
    return _calling(draw, BLOCK, with_holes(draw, 2, 3, 3), scattered(draw, 2, 3))


@family(1)
def continued_blocks(draw: Draw) -> Case:
    return _calling(draw, BLOCK, with_holes(draw, 2, 2, 5), scattered(draw, 2, 2))


@family(1)
def small_inputs(draw: Draw) -> Case:
    """So small that eps matters in both norms."""
    case = _without(_calling(draw, BLOCK, causal(1, 2)), "attention.output.weight")
    return changed(case, x="{} / 200")


@family(1)
def blocks_with_a_base(draw: Draw) -> Case:
    return _calling(draw, BLOCK, causal(1, 3), base=f"base={draw.randint(20, 90)}.0")


@family(1)
def blocks_with_the_default_base(draw: Draw) -> Case:
    return _with_the_default_base(draw, BLOCK)


@family(1)
def blocks_with_gradients(draw: Draw) -> Case:
    return _with_gradients(draw, BLOCK.sized(4, 2, 1, 3))


@family(1)
def blocks_on_a_device(draw: Draw) -> Case:
    return _on_a_device(draw, BLOCK.sized(4, 2, 1, 3))
