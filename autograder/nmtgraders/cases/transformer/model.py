"""Cases for Transformer.

Many also observe the same logits by another route, such as one row alone. If those are right, the
fault lies in what the two routes do not share.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from nmtcourse.tokens import EOS, PAD, SOS, UNK
from nmtkit.checks import Case, Draw, call, family

from .shared import (
    beside_a_gpu,
    changed,
    module,
    observing,
    parts_of,
    with_gradients,
    with_imports,
    written,
)

Rows = list[list[int]]

OTHER_ROUTE = "the same by another route"
# vocab_size, dim, heads, kv_heads, hidden, layers. Each block adds to the time of grading.
_ONE_BLOCK = (9, 8, 2, 1, 5, 1)
_TWO_BLOCKS = (9, 8, 2, 1, 5, 2)
_TWO_SMALL_BLOCKS = (9, 4, 1, 1, 3, 2)
_WORDS = range(4, 9)
_FORWARD = "model(src, tgt_in)"
_STEPS = "last_logits(model, model.encode(src), tgt_in)"
_BOTH = f"[{_FORWARD}, {_STEPS}]"
_METHODS = {_FORWARD: "Transformer.forward", _STEPS: "Transformer.encode and Transformer.step"}


def _sources(draw: Draw, lengths: Sequence[int], width: int = 0) -> Rows:
    """No two rows start alike, and no row repeats a word among its first five."""
    words = draw.sample(_WORDS, len(_WORDS))
    rows = [
        [*(words[b:] + words[:b] + draw.ids(length, _WORDS))[: length - 1], EOS]
        for b, length in enumerate(lengths)
    ]
    return [row + [PAD] * ((width or max(lengths)) - len(row)) for row in rows]


def _targets(draw: Draw, rows: int, length: int) -> Rows:
    words = draw.sample(_WORDS, len(_WORDS))
    return [[SOS, *(words[b:] + words[:b])[: length - 1]] for b in range(rows)]


def _running(
    draw: Draw,
    source: str,
    src: Rows,
    tgt_in: Rows,
    sizes: Sequence[int] = _ONE_BLOCK,
    base: str = "",
) -> Case:
    variables = {
        "weights": call("transformer_weights", *map(str, sizes), seed=draw.new_seed()),
        "model": module("Transformer", sizes, base=base),
        "src": written(src),
        "tgt_in": written(tgt_in),
    }
    method = _METHODS.get(source, "Transformer.forward, encode and step")
    return with_imports(Case(source, variables, may_change=("weights", "model"), method=method))


def _with_states(case: Case, **variables: str) -> Case:
    """A state may keep things for later, so a variable named `state...` may change."""
    states = [name for name in variables if name.startswith("state")]
    every = case.variables | variables
    return with_imports(replace(case, variables=every, may_change=(*case.may_change, *states)))


def _watching_the_weights(case: Case) -> Case:
    """That is slow, so only a few cases do it."""
    return replace(case, may_change=("weights",))


@family(1)
def transformer_parts(draw: Draw) -> Case:
    return parts_of("Transformer", draw.randint(20, 99), 12, 6, 2, 5, 2)


@family(1)
def whole_targets(draw: Draw) -> Case:
    case = _running(draw, _FORWARD, _sources(draw, [4, 4]), _targets(draw, 2, 3), _TWO_BLOCKS)
    return observing(_watching_the_weights(case), {OTHER_ROUTE: _STEPS})


@family(1)
def first_steps(draw: Draw) -> Case:
    case = _running(draw, _STEPS, _sources(draw, [4, 4]), _targets(draw, 2, 1), _TWO_BLOCKS)
    return observing(_watching_the_weights(case), {OTHER_ROUTE: f"{_FORWARD}[:, -1]"})


@family(1)
def later_steps(draw: Draw) -> Case:
    case = _running(draw, _STEPS, _sources(draw, [3]), _targets(draw, 1, 3), _TWO_BLOCKS)
    return observing(case, {OTHER_ROUTE: f"{_FORWARD}[:, -1]"})


@family(1)
def padded_sources(draw: Draw) -> Case:
    """The longest row is not the first, and the last column is nothing but padding."""
    src = _sources(draw, [2, 4, 1], width=5)
    case = _running(draw, _BOTH, src, _targets(draw, 3, 2), _TWO_BLOCKS)
    alone = _BOTH.replace("src", "src[:1, :2]").replace("tgt_in", "tgt_in[:1]")
    return observing(case, {OTHER_ROUTE: alone})


@family(1)
def reserved_tokens_in_sources(draw: Draw) -> Case:
    return _running(draw, _BOTH, [[UNK, EOS, SOS, draw.choice(_WORDS)]], [[SOS]])


@family(1)
def padding_fed(draw: Draw) -> Case:
    tgt_in = [[EOS, PAD, UNK], [PAD, draw.choice(_WORDS), PAD]]
    return _running(draw, _BOTH, _sources(draw, [2, 2]), tgt_in)


@family(2)
def selected_rows(draw: Draw) -> Case:
    """As in a beam search: rows change places, or they are copied and then dropped."""
    source, sizes, rows = draw.in_turn(
        ("tgt_in[rows, 1], state.select(rows)", _TWO_BLOCKS, {"rows": "[2, 0, 1]"}),
        (
            "tgt_in[:2, 1], state.select(rows).select(kept)",
            _ONE_BLOCK,
            {"rows": "np.array([1, 2, 0, 1])", "kept": "torch.tensor([3, 1])"},
        ),
    )
    src, tgt_in = _sources(draw, [2, 4, 3]), _targets(draw, 3, 2)
    case = _running(draw, f"model.step({source})[0]", src, tgt_in, sizes)
    case = _with_states(case, state="model.step(tgt_in[:, 0], model.encode(src))[1]", **rows)
    if not draw.number:
        case = observing(case, {OTHER_ROUTE: f"{_STEPS}[rows]"})
    return replace(case, method="the state's select")


@family(2)
def reused_states(draw: Draw) -> Case:
    """After steps from it and from its parent, or after a select and the encoding of other rows."""
    between = draw.in_turn(
        "[model.step(tgt_in[:, 2], state), model.step(tgt_in[:, 2], state_before)]",
        "[state.select([1, 0]), model.encode(src.flip(0))]",
    )
    source = "model.step(tgt_in[:, 1], state)[0]"
    case = _running(draw, source, _sources(draw, [3, 3]), _targets(draw, 2, 3))
    states = {
        "state_before": "model.encode(src)",
        "state": "model.step(tgt_in[:, 0], state_before)[1]",
        "state_unused": between,
    }
    fresh = "last_logits(model, model.encode(src), tgt_in[:, :2])"
    case = replace(_with_states(case, **states), method="Transformer.step and the state's select")
    return observing(case, {OTHER_ROUTE: fresh})


@family(1)
def counted_steps(draw: Draw) -> Case:
    source = "work_of_steps(model, src, tgt_in)"
    return _running(draw, source, _sources(draw, [9]), _targets(draw, 1, 4), _TWO_SMALL_BLOCKS)


@family(2)
def models_of_other_sizes(draw: Draw) -> Case:
    """A long source; then a single token whose embedding is so small that eps matters."""
    if not draw.number:
        return _running(draw, _BOTH, _sources(draw, [40]), [[SOS]], (10, 8, 4, 2, 3, 1))
    scaled = "{name: w * (200 if name == 'final_scale' else 0.005) for name, w in {}.items()}"
    return changed(_running(draw, _FORWARD, [[EOS]], [[SOS]]), weights=scaled)


@family(1)
def models_with_a_base(draw: Draw) -> Case:
    base, sizes = f"base={draw.randint(5, 30)}.0", (9, 4, 1, 1, 1, 3)
    return _running(draw, _FORWARD, _sources(draw, [4]), _targets(draw, 1, 2), sizes, base)


@family(1)
def targets_with_gradients(draw: Draw) -> Case:
    """With padding, where a NaN can hide in the gradients of right logits."""
    case = _running(draw, _BOTH, _sources(draw, [3], 4), _targets(draw, 1, 2), _TWO_SMALL_BLOCKS)
    return with_gradients(case, "checked_gradients(model, weights, *result)")


@family(2)
def models_on_a_device(draw: Draw) -> Case:
    """On the GPU, where rows come from both devices, and on the CPU of a machine with a GPU."""
    rows = ["[1, 0]", "torch.tensor([1, 0])", "torch.tensor([1, 0], device=src.device)"]
    state = ".".join(["model.encode(src)", *(f"select({each})" for each in rows)])
    source = f"[{_FORWARD}, model.step(tgt_in[:, 0], {state})[0]]"
    case = _running(draw, source, _sources(draw, [2, 2]), _targets(draw, 2, 1))
    return beside_a_gpu(case, *draw.in_turn(("model", "src", "tgt_in"), ()))
