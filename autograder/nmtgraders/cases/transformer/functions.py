"""Cases for attend, rotate and rms_norm."""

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
    scattered,
    with_gradients,
    with_holes,
    with_imports,
    written,
)

_OF_ATTEND = ("queries", "keys", "values")


def _attending(draw: Draw, mask: Mask, heads: int = 1, kv_heads: int = 1, size: int = 6) -> Case:
    rows, new, seen = len(mask), len(mask[0]), len(mask[0][0])
    variables = {
        "queries": f"{floats(draw, rows, heads, new, size)}.mul(3)",
        "keys": floats(draw, rows, kv_heads, seen, size),
        "values": floats(draw, rows, kv_heads, seen, size),
        "mask": written(mask),
    }
    return with_imports(Case(call("attend", *variables), variables))


@family(2)
def open_heads(draw: Draw) -> Case:
    mask, heads = draw.in_turn((everything(1, 3, 3), 1), (everything(2, 4, 5), 3))
    return _attending(draw, mask, heads, heads)


@family(3)
def masked_heads(draw: Draw) -> Case:
    """With as many rows as heads, a mask that meets the wrong axis gives no error."""
    mask = draw.in_turn(causal(1, 3), with_holes(draw, 2, 4, 4), with_holes(draw, 3, 1, 5))
    return _attending(draw, mask, 2, 2)


@family(2)
def grouped_heads(draw: Draw) -> Case:
    heads, kv_heads = draw.in_turn((6, 2), (3, 1))
    return _attending(draw, everything(1, 2, 3), heads, kv_heads, size=4)


@family(2)
def heads_of_other_sizes(draw: Draw) -> Case:
    mask, heads, size = draw.in_turn((everything(1, 1, 1), 1, 2), (causal(2, 2, 3), 4, 8))
    return _attending(draw, mask, heads, draw.in_turn(1, 2), size)


@family(1)
def extreme_scores(draw: Draw) -> Case:
    """One query's real scores are near 998, the other's near -998. They are exact in float32."""
    near = [[998 + step / 4, 0.0, 0.0, 0.0] for step in draw.sample(range(-6, 7), 3)]
    queries = [[2.0, 0.0, 0.0, 0.0], [-2.0, 0.0, 0.0, 0.0]]
    case = _attending(draw, [[[True, True, True, False]] * 2], size=4)
    keys = [*near, [-995.0, 0.0, 0.0, 0.0]]
    return changed(case, queries=written([[queries]]), keys=written([[keys]]))


@family(1)
def scores_of_zero(draw: Draw) -> Case:
    return changed(_attending(draw, causal(1, 3), size=4), queries="torch.zeros(1, 1, 3, 4)")


@family(1)
def heads_with_gradients(draw: Draw) -> Case:
    case = _attending(draw, causal(1, 3), 2, 1, size=4)
    return with_gradients(case, call("gradients", "result", *_OF_ATTEND), *_OF_ATTEND)


@family(2)
def heads_on_a_device(draw: Draw) -> Case:
    case = _attending(draw, causal(1, 3), 2, 1, size=4)
    return beside_a_gpu(case, *draw.in_turn(case.variables, ()))


def _rotating(
    draw: Draw, positions: list[list[int]], heads: int = 1, size: int = 6, *base: str
) -> Case:
    x = floats(draw, len(positions), heads, len(positions[0]), size)
    variables = {"x": x, "positions": written(positions)}
    return with_imports(Case(call("rotate", *variables, *base), variables))


@family(2)
def single_pairs(draw: Draw) -> Case:
    return _rotating(draw, in_order(1, draw.in_turn(3, 5)), size=2)


@family(2)
def several_pairs(draw: Draw) -> Case:
    return _rotating(draw, in_order(1, 5), draw.in_turn(1, 2), draw.in_turn(6, 8))


@family(3)
def given_positions(draw: Draw) -> Case:
    rows, heads, new = draw.in_turn((2, 2, 3), (3, 2, 1), (1, 1, 1))
    return _rotating(draw, scattered(draw, rows, new), heads, size=4)


@family(2)
def other_bases(draw: Draw) -> Case:
    base = f"{draw.in_turn('base=', '')}{draw.randint(20, 400)}.0"
    return _rotating(draw, in_order(1, 3), 1, 4, base)


@family(1)
def far_positions(draw: Draw) -> Case:
    """A single pair turns by its position exactly, so rounding does not grow with the distance."""
    return _rotating(draw, [[draw.randint(600, 999), draw.randint(5000, 9000)]], size=2)


@family(1)
def pairs_with_the_default_base(draw: Draw) -> Case:
    """Only far positions tell close bases apart, and there each solution rounds in its own way."""
    case = _rotating(draw, [[3000, draw.randint(4000, 4090)]], size=4)
    return replace(case, call="rotate(x, positions) - rotate(x, positions, 10000.0)")


@family(1)
def pairs_with_gradients(draw: Draw) -> Case:
    return with_gradients(_rotating(draw, in_order(1, 3), size=4), "gradients(result, x)", "x")


@family(2)
def pairs_on_a_device(draw: Draw) -> Case:
    case = _rotating(draw, in_order(1, 3), size=4)
    return beside_a_gpu(case, *draw.in_turn(case.variables, ()))


def _norming(draw: Draw, shape: list[int], *eps: str) -> Case:
    variables = {"x": f"{floats(draw, *shape)}.mul(4)", "weight": floats(draw, shape[-1])}
    return with_imports(Case(call("rms_norm", *variables, *eps), variables))


@family(2)
def unweighted_rows(draw: Draw) -> Case:
    return changed(_norming(draw, draw.in_turn([2, 5], [5, 5])), weight="torch.ones(5)")


@family(2)
def weighted_rows(draw: Draw) -> Case:
    return _norming(draw, draw.in_turn([3, 4], [1, 6]))


@family(3)
def rows_of_any_shape(draw: Draw) -> Case:
    return _norming(draw, draw.in_turn([2, 3, 4], [5], [2, 1, 3, 1]))


@family(3)
def small_rows(draw: Draw) -> Case:
    case = _norming(draw, [2, 4], *draw.in_turn([], ["eps=0.5"], ["2.0"]))
    return changed(case, x=draw.in_turn("{} * torch.tensor([[0.001], [0.0]])", "{}", "{}"))


@family(1)
def rows_with_gradients(draw: Draw) -> Case:
    return with_gradients(_norming(draw, [2, 4]), "gradients(result, x, weight)", "x", "weight")


@family(2)
def rows_on_a_device(draw: Draw) -> Case:
    case = _norming(draw, [2, 4])
    return beside_a_gpu(case, *draw.in_turn(case.variables, ()))
