"""The checks that students can run on `transformer`."""

import numpy as np
import torch

from nmtcourse import EOS, PAD, SOS, UNK
from nmtcourse.attention_probes import checked_gradients
from nmtcourse.checks import call, expect, ruled_out, same, when
from nmtcourse.devices import second_device
from nmtcourse.probes import gradients
from nmtcourse.transformer_probes import (
    block_weights,
    last_logits,
    self_attention_weights,
    transformer_weights,
    work_of_steps,
)
from nmtcourse.weights import made_up, weight_shapes, with_weights

SHORTCUTS = (
    "torch.nn.functional.rms_norm",
    "torch.rms_norm",
    "torch.nn.functional.multi_head_attention_forward",
    "torch._C._nn.scaled_dot_product_attention",
    "transformers",
)
CUT_OFF = "Look for detach, .data or no_grad, or torch.tensor(...) around a result."
IF_ALONE = f"If only this check fails, a part of the gradient is lost. {CUT_OFF}"
SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]
TARGETS = [[SOS, 5, 4], [SOS, 4, 5]]


def one_head(rows):
    """Float[T, E] or a list like it -> Float[1, 1, T, E]"""
    return torch.as_tensor(rows, dtype=torch.float)[None, None]


def sizes(found):
    """The sum of the absolute values of each gradient."""
    return [gradient.abs().sum().item() for gradient in found]


def expect_gradients(result, inputs, expected):
    assert result.requires_grad, f"The result has no gradient. {CUT_OFF}"
    found = dict(zip(inputs, sizes(gradients(result, *inputs.values())), strict=True))
    expect(f"the sum of each argument's absolute gradients. {IF_ALONE}", found, expected, "", 1e-3)


def expect_weight_gradients(module, weights, result, expected, **inputs):
    found = checked_gradients(module, weights, result, **inputs)
    missing = [name for name, gradient in found.items() if not gradient.any()]
    assert not missing, f"No gradient reaches {', '.join(missing)}. {CUT_OFF}"
    total = sum(sizes(found.values()))
    expect(f"the sum of all absolute gradients. {IF_ALONE}", total, expected, "", 1e-3)


def expect_parts(module, weights):
    shapes = {name: list(weight.shape) for name, weight in weights.items()}
    hints = [
        when(
            lambda found: any(name.endswith(".bias") for name in found),
            "nn.Linear has a bias unless you say bias=False.",
        ),
        when(
            lambda found: any(name.endswith("_scale") for name in shapes.keys() - found.keys()),
            "A tensor counts only in an nn.Parameter, and blocks only in an nn.ModuleList.",
        ),
    ]
    made = f"the weights that {type(module).__name__}.__init__ makes"
    expect(made, weight_shapes(module), shapes, hints)
    hint = when(
        lambda count: count < len(shapes),
        "One parameter or block is stored under several names. Make a new one for each.",
    )
    expect("how many of them are different", len(list(module.parameters())), len(shapes), hint)


def test_attend_worked_example(attend):
    """It gives the result of the worked example, without torch's own attention."""
    queries, mask = one_head([[2, 0, 0, 0]]), torch.tensor([[[True, True, False]]])
    keys = one_head([[0, 1, 0, 0], [1.098612, 0, 0, 0], [5, 0, 0, 0]])
    values = one_head([[4, 0, 8, 0], [0, 4, 8, 0], [9, 9, 9, 9]])
    with ruled_out(*SHORTCUTS):
        call(attend, queries, keys, values, mask).returns(
            one_head([[1, 3, 8, 0]]),
            hint=[
                when(one_head([[0.4, 3.6, 8, 0]]), "Divide the scores by the root of E."),
                when(one_head([[1.4641, 2.5359, 8, 0]]), "Divide by the root of E, not by E."),
                when(one_head([[9, 9, 9, 9]]), "True means that the query may read the position."),
                when(one_head([[2.6, 4.2, 8.2, 1.8]]), "A score of 0 still gets weight."),
                when(
                    one_head([[8.79004, 8.84253, 8.97376, 8.76380]]),
                    "The query reads the hidden position too.",
                ),
            ],
        )
    call(attend, queries.repeat(1, 3, 1, 1), keys, values, mask).returns(
        one_head([[1, 3, 8, 0]]).repeat(1, 3, 1, 1),
        hint="One head is right, and three are not. The scale depends only on E.",
    )


def test_each_query_has_its_own_mask(attend):
    """Each row of the batch and each query has its own mask. All heads use it."""
    mask = torch.eye(3, dtype=torch.bool)[torch.tensor([[2, 0], [1, 2]])]  # One True in each.
    queries, keys = made_up([2, 2, 2, 2], "queries"), made_up([2, 2, 3, 2], "keys")
    values = torch.arange(24.0).view(2, 2, 3, 2)
    call(attend, queries, keys, values, mask).returns(
        torch.stack([values[0, :, [2, 0]], values[1, :, [1, 2]]]),
        hint=when(
            torch.stack([values[:, 0, [2, 0]], values[:, 1, [1, 2]]], dim=1),
            "Torch matched the rows of the mask with the heads. Add an axis to the mask.",
        ),
    )


def test_heads_share_keys_and_values(attend):
    """With 6 query heads and 2 key heads, heads 0, 1 and 2 use key and value head 0."""
    keys = torch.tensor([[[[50.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [50.0, 0.0]]]])
    values = torch.tensor([[[[1.0, 1.0], [2.0, 2.0]], [[3.0, 3.0], [4.0, 4.0]]]])
    call(attend, torch.ones(1, 6, 1, 2), keys, values, torch.ones(1, 1, 2).bool()).returns(
        torch.tensor([1.0] * 6 + [4.0] * 6).view(1, 6, 1, 2),
        hint=when(
            lambda got: same(got[0, :, 0, 0], [1.0, 4.0] * 3),
            "Your order is 0, 1, 0, 1, 0, 1. It must be 0, 0, 0, 1, 1, 1.",
        ),
    )


def test_attends_with_extreme_scores(attend):
    """It is right when the scores are very high or very low."""
    queries, keys = one_head([[2, 0, 0, 0], [-2, 0, 0, 0]]), torch.zeros(1, 1, 3, 4)
    keys[..., 0] = torch.tensor([999.0, 999.0, -999.0])
    values, mask = one_head([[1] * 4, [3] * 4, [9] * 4]), torch.tensor([[[True, True, False]] * 2])
    call(attend, queries, keys, values, mask).returns(
        torch.full((1, 1, 2, 4), 2.0),
        hint=[
            when(lambda got: got.isnan().any(), "exp(999) is infinite as a float. Use softmax."),
            when(lambda got: got[0, 0, 1, 0] > 2.01, "A hidden score must be far below -1,000."),
        ],
        tolerance=1e-3,
    )


def attend_inputs():
    shapes = {"queries": [1, 2, 3, 4], "keys": [1, 1, 3, 4], "values": [1, 1, 3, 4]}
    return {name: made_up(shape, name).requires_grad_() for name, shape in shapes.items()}


def test_attend_gradients(attend):
    """Gradients reach the queries, the keys and the values."""
    inputs = attend_inputs()
    result = call(attend, *inputs.values(), torch.ones(1, 3, 3).bool()).result()
    expect_gradients(result, inputs, {"queries": 3.5263, "keys": 1.3756, "values": 26.1587})


def test_attend_on_a_gpu(attend):
    """It works when its arguments are on a GPU (simulated here)."""
    inputs = [*attend_inputs().values(), torch.ones(1, 3, 3).bool().tril()]
    on_the_cpu = attend(*inputs)
    with second_device() as gpu:
        call(attend, *(tensor.to(gpu) for tensor in inputs)).returns(on_the_cpu.to(gpu))


def test_turns_one_pair(rotate):
    """With E = 2, position t turns (1, 0) into (cos t, sin t), and (0, 1) into (-sin t, cos t)."""
    call(rotate, one_head([[1, 0], [1, 0], [0, 1]]), torch.tensor([[0, 1, 2]])).returns(
        one_head([[1, 0], [0.5403, 0.84147], [-0.9093, -0.41615]]),
        hint=[
            when(
                one_head([[1, 0], [0.5403, -0.84147], [0.9093, -0.41615]]),
                "You turn the wrong way. Which term has the minus sign?",
            ),
            when(lambda got: not same(got[0, 0, 0], [1.0, 0.0]), "Position 0 does not turn."),
            when(
                lambda got: same(got[0, 0, :, 0], [1.0, 0.5403, -0.9093]),
                "Every new a is right. Is the new b computed from the old a and the old b?",
            ),
        ],
    )


def test_rotate_worked_example(rotate):
    """It gives the result of the worked example. The default base is 10000."""
    x, positions = one_head([[1, 0, 0, 2]]), torch.tensor([[1]])
    call(rotate, x, positions, 16.0).returns(
        one_head([[0.5403, -0.49481, 0.84147, 1.93782]]),
        hint=[
            when(x, "Nothing has turned. Use the given position, which is 1."),
            when(
                one_head([[0.5403, 0.84147, -0.49481, 1.93782]]),
                "A pair is features i and i + E / 2, in x and also in the result.",
            ),
            when(one_head([[0.5403, -0.02, 0.84147, 1.9999]]), "Use the given base."),
            when(
                lambda got: same(got[0, 0, 0, ::2], [0.5403, 0.84147]),
                "Pair 0 is right. Look at pair 1, which should turn by 16 ** (-2 * 1 / 4).",
            ),
        ],
    )
    call(rotate, x, positions).returns(one_head([[0.5403, -0.02, 0.84147, 1.9999]]))


def test_each_row_has_its_own_positions(rotate):
    """Each row has its own positions, which can be large. All its heads use them."""
    x, positions = torch.tensor([1.0, 0.0]).repeat(2, 2, 1, 1), torch.tensor([[3], [6000]])
    rows = torch.tensor([[-0.98999, 0.14112], [0.90391, -0.42772]])
    call(rotate, x, positions).returns(
        rows.view(2, 1, 1, 2).repeat(1, 2, 1, 1),
        hint=[
            when(
                rows.view(1, 2, 1, 2).repeat(2, 1, 1, 1),
                "Torch matched the rows of positions with the heads. Add an axis for the heads.",
            ),
            when(rows[0].repeat(2, 2, 1, 1), "Both rows have turned by the position of row 0."),
        ],
    )


def test_rotate_gradients(rotate):
    """Gradients reach x."""
    x = made_up([1, 2, 3, 6], "x").requires_grad_()
    expect_gradients(call(rotate, x, torch.tensor([[4, 0, 9]])).result(), {"x": x}, {"x": 34.3452})


def test_rotate_on_a_gpu(rotate):
    """It works when its arguments are on a GPU (simulated here)."""
    x, positions = made_up([1, 2, 3, 4], "x"), torch.tensor([[4, 0, 9]])
    on_the_cpu = rotate(x, positions)
    with second_device() as gpu:
        call(rotate, x.to(gpu), positions.to(gpu)).returns(on_the_cpu.to(gpu))


def small_attention(SelfAttention, *base):
    return with_weights(SelfAttention(8, 2, 1, *base), self_attention_weights(8, 2, 1, seed=1))


def three_tokens():
    """x, positions and a mask, for two rows. The second row does not read its middle token."""
    mask = torch.ones(2, 3, 3).bool().tril()
    mask[1, 2, 1] = False
    return made_up([2, 3, 8], "x"), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask


def expect_the_same_in_two_calls(layer):
    """For a SelfAttention or a Block."""
    x, positions, mask = three_tokens()
    y, present = layer(x, positions, mask)
    first = [part.contiguous() for part in (x[:, :1], positions[:, :1], mask[:, :1, :1])]
    rest = [part.contiguous() for part in (x[:, 1:], positions[:, 1:], mask[:, 1:])]
    past = tuple(call(layer, *first).result()[1])
    later, grown = call(layer, *rest, past).result()
    hint = when([[2, 1, 2, 4]] * 2, "present must hold the past too.")
    shapes = [list(part.shape) for part in grown]
    expect("the shapes in present, after one token and then two", shapes, [[2, 1, 3, 4]] * 2, hint)
    for place, name in enumerate(["keys", "values"]):
        expected = present[place][1, 0, :, 0]
        hints = [
            when(expected.roll(-1), "The past comes first."),
            "Keep the past as it is. Rotate each key once, by its given position.",
        ]
        what = f"{name}[1, 0, :, 0] in that present, against all three tokens at once"
        expect(what, grown[place][1, 0, :, 0], expected, hints)
    expect("y of those two tokens, against all three at once", later, y[:, 1:])


def expect_the_same_on_a_gpu(layer):
    x, positions, _ = three_tokens()
    inputs, past = (x, positions, torch.ones(2, 3, 4).bool()), (made_up([2, 1, 1, 4], "past"),) * 2
    without_past, with_past = layer(*three_tokens())[0], layer(*inputs, past)[0]
    with second_device() as gpu:
        y, _ = call(layer.to(gpu), *(part.to(gpu) for part in three_tokens())).result()
        expect("y", y, without_past.to(gpu))
        moved = tuple(part.to(gpu) for part in past)
        y, _ = call(layer, *(part.to(gpu) for part in inputs), moved).result()
        expect("y, with a past", y, with_past.to(gpu))


def test_attention_parts(SelfAttention):
    """SelfAttention(24, 6, 2) has exactly the weights in the table."""
    expect_parts(call(SelfAttention, 24, 6, 2).result(), self_attention_weights(24, 6, 2, seed=1))


def test_keys_and_values(SelfAttention, rotate):
    """present holds G heads of rotated keys, and G heads of values that are not rotated."""
    attention = with_weights(SelfAttention(16, 4, 2, 50.0), self_attention_weights(16, 4, 2, 1))
    x, positions = made_up([1, 3, 16], "x"), torch.tensor([[2, 3, 7]])
    with ruled_out(*SHORTCUTS):
        _, (keys, values) = call(attention, x, positions, torch.ones(1, 3, 3).bool()).result()
    shapes = [list(keys.shape), list(values.shape)]
    expect("the shapes in present, which are [B, G, T, E]", shapes, [[1, 2, 3, 4]] * 2)
    # Head 1 is features 4 to 7.
    key, value = (
        one_head(layer(x)[0, :, 4:]).clone() for layer in (attention.key, attention.value)
    )
    hints = [
        when(lambda got: same(got, rotate(value, positions, 50.0)), "Do not rotate the values."),
        when(attention.value(x).view(1, 2, 3, 4)[:, 1:], "reshape and view never move an axis."),
    ]
    expect("head 1 of the values, against value(x)[..., 4:]", values[:, 1:], value, hints)
    hints = [
        when(key, "The keys in present are rotated."),
        when(lambda got: same(got, rotate(key, positions)), "Give rotate your base."),
    ]
    expected = rotate(key, positions, 50.0)
    expect(
        "head 1 of the keys, against your rotate of key(x)[..., 4:]", keys[:, 1:], expected, hints
    )


def test_attention_result(SelfAttention):
    """With self_attention_weights(8, 2, 1, seed=1), it gives this y."""
    y, _ = call(small_attention(SelfAttention), *three_tokens()).result()
    expect("the shape of y", list(y.shape), [2, 3, 8])
    hint = "The first token reads only itself. Look at the values, the joining and `output`."
    expect(
        "y[0, 0]",
        y[0, 0],
        [-0.11759, 1.95431, 1.07005, 1.35447, -0.16497, -2.77903, -0.43416, 1.46909],
        hint,
    )
    hint = "The first token is right. Look at the queries, the keys and their rotation."
    expect(
        "y[0, 2]",
        y[0, 2],
        [1.55487, -1.53681, -0.75152, -1.30763, 0.02438, 0.71593, -0.41306, -0.68738],
        hint,
    )
    hint = "Row 0 is right. Row 1 has other positions and another mask."
    expect(
        "y[1, 2]",
        y[1, 2],
        [-1.43662, 0.05649, -1.37427, -1.44215, -0.21908, 1.17957, -0.8494, 0.41173],
        hint,
    )
    y, _ = small_attention(SelfAttention, 50.0)(*three_tokens())
    expect(
        "y[1, 2] with base=50.0",
        y[1, 2],
        [-1.28364, -0.27651, -1.54014, -1.62647, -0.06314, 1.45163, -0.63781, -0.03541],
        "The queries and the keys both need the base.",
    )


def test_attention_takes_any_mask(SelfAttention):
    """The mask need not be causal. With the tokens and the mask in reverse, y is in reverse."""
    attention, (x, positions, mask) = small_attention(SelfAttention), three_tokens()
    y, _ = attention(x, positions, mask)
    backwards, _ = call(attention, x.flip(1), positions.flip(1), mask.flip(1, 2)).result()
    hint = "Use the mask and the positions as they are given. Make none of your own."
    expect("y[0, 0] in reverse, against y[0, 2]", backwards[0, 0], y[0, 2], hint)


def test_attention_continues_the_past(SelfAttention):
    """Two calls, the second with the first one's present as its past, give what one call gives."""
    expect_the_same_in_two_calls(small_attention(SelfAttention))


def test_attention_gradients(SelfAttention):
    """Gradients reach x and all weights. They also flow through present and past."""
    attention, (x, positions, mask) = small_attention(SelfAttention), three_tokens()
    y, _ = call(attention, x.requires_grad_(), positions, mask).result()
    expect_weight_gradients(attention, self_attention_weights(8, 2, 1, seed=1), y, 190.96647, x=x)
    _, past = attention(x, positions, mask)
    y, _ = attention(x.detach(), positions + 3, torch.ones(2, 3, 6).bool(), tuple(past))
    [through_the_past] = gradients(y, x)
    assert through_the_past.any(), f"No gradient flows through present and past. {CUT_OFF}"


def test_attention_on_a_gpu(SelfAttention):
    """It works when the module and its arguments are on a GPU (simulated here)."""
    expect_the_same_on_a_gpu(small_attention(SelfAttention))


def test_norm_worked_example(rms_norm):
    """It gives the result of the worked example, without torch's own RMS norm."""
    with ruled_out(*SHORTCUTS):
        call(rms_norm, torch.tensor([[1.0, 7.0]]), torch.tensor([10.0, 1.0])).returns(
            torch.tensor([[2.0, 1.4]]),
            hint=[
                when([[0.2, 1.4]], "Multiply by the weight."),
                when([[0.4, 0.28]], "Take the root of the mean."),
                when([[1.41421, 0.98995]], "Take the mean of the squares, not their sum."),
                when([[-10.0, 1.0]], "That is a layer norm. Do not subtract the mean."),
                "The divisor should be the root of (1 + 49) / 2, which is 5.",
            ],
        )


def test_norms_the_last_axis(rms_norm):
    """Each vector along the last axis has its own mean, however many axes there are."""
    x = torch.tensor([[[1.0, 7.0], [3.0, 3.0]], [[-2.0, 2.0], [14.0, 2.0]]])
    normed = torch.tensor([[[0.2, 1.4], [1.0, 1.0]], [[-1.0, 1.0], [1.4, 0.2]]])
    call(rms_norm, x, torch.ones(2)).returns(normed, "Take the mean over the last axis alone.")
    call(rms_norm, x[0, 0], torch.ones(2)).returns(normed[0, 0])


def test_eps_is_under_the_root(rms_norm):
    """eps is added to the mean before the root is taken. Its default is 1e-5."""
    call(rms_norm, torch.tensor([3.0, 3.0]), torch.ones(2), eps=16.0).returns(
        torch.tensor([0.6, 0.6]),
        hint=[
            when([0.15789, 0.15789], "Add eps first, and then take the root."),
            when([1.0, 1.0], "Use the given eps."),
        ],
    )
    call(rms_norm, torch.tensor([0.001]), torch.ones(1)).returns(torch.tensor([0.30151]))


def test_norm_gradients(rms_norm):
    """Gradients reach x, also through the mean, and the weight."""
    inputs = {"x": made_up([2, 4], "x").requires_grad_(), "weight": torch.ones(4).requires_grad_()}
    expect_gradients(
        call(rms_norm, *inputs.values()).result(), inputs, {"x": 3.0552, "weight": 0.5769}
    )


def test_norm_on_a_gpu(rms_norm):
    """It works when its arguments are on a GPU (simulated here)."""
    with second_device() as gpu:
        x, weight = torch.tensor([1.0, 7.0], device=gpu), torch.ones(2, device=gpu)
        call(rms_norm, x, weight).returns(torch.tensor([0.2, 1.4], device=gpu))


def small_block(Block, *base, zero=()):
    """The weights named in `zero` are all 0."""
    weights = block_weights(8, 2, 1, 5, seed=1)
    zeros = {name: torch.zeros_like(weights[name]) for name in zero}
    return with_weights(Block(8, 2, 1, 5, *base), weights | zeros)


def test_block_parts(Block):
    """Block(8, 2, 1, 5) has exactly the weights in the table."""
    expect_parts(call(Block, 8, 2, 1, 5).result(), block_weights(8, 2, 1, 5, seed=1))


def test_a_block_only_adds(Block):
    """If the weights of `output` and `down` are 0, both branches add nothing, and y is x."""
    block = small_block(Block, zero=["attention.output.weight", "down.weight"])
    x, positions, mask = three_tokens()
    with ruled_out(*SHORTCUTS):
        y, _ = call(block, x, positions, mask).result()
    expect(
        "y",
        y,
        x,
        "Follow the top line of the picture. x itself goes through no norm, and is never replaced.",
    )


def test_each_half(Block):
    """With block_weights(8, 2, 1, 5, seed=1), each half gives this y, and so do both together."""
    y, _ = small_block(Block, zero=["down.weight"])(*three_tokens())
    expect(
        "y[1, 2] when `down` is 0",
        y[1, 2],
        [0.63413, 1.25051, -0.06268, 0.76521, -0.60962, -2.45083, 0.17084, 1.86007],
        "Only the attention half counts here.",
    )
    y, _ = small_block(Block, zero=["attention.output.weight"])(*three_tokens())
    hint = "Only the feed-forward half counts here. Which layer's result goes through silu?"
    expect(
        "y[1, 2] when `output` is 0",
        y[1, 2],
        [0.185, -0.02785, -0.84546, -0.20194, -0.9517, -0.10076, 0.58847, 0.51247],
        hint,
    )
    y, _ = small_block(Block)(*three_tokens())
    expect(
        "y[1, 2]",
        y[1, 2],
        [0.45719, 1.30816, -0.10895, 0.87418, -0.3839, -2.21422, -0.02528, 2.13387],
        "Each half alone is right. The second starts from h, not x.",
    )
    y, _ = small_block(Block, 50.0)(*three_tokens())
    expect(
        "y[1, 2] with base=50.0",
        y[1, 2],
        [0.53074, 1.15843, 0.09429, 0.99114, -0.36344, -2.17292, 0.20155, 1.82508],
        "Give the base to SelfAttention.",
    )


def test_block_continues_the_past(Block):
    """Two calls, the second with the first one's present as its past, give what one call gives."""
    expect_the_same_in_two_calls(small_block(Block))


def test_block_gradients(Block):
    """Gradients reach x and all weights."""
    block, (x, positions, mask) = small_block(Block), three_tokens()
    y, _ = call(block, x.requires_grad_().clone(), positions, mask).result()
    expect_weight_gradients(block, block_weights(8, 2, 1, 5, seed=1), y, 311.60515, x=x)


def test_block_on_a_gpu(Block):
    """It works when the module and its arguments are on a GPU (simulated here)."""
    expect_the_same_on_a_gpu(small_block(Block))


def small_model(Transformer, *base):
    weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
    return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)


def test_model_parts(Transformer):
    """Transformer(6, 8, 2, 1, 5, 3) has exactly the weights in the table."""
    model = call(Transformer, 6, 8, 2, 1, 5, 3).result()
    expect_parts(model, transformer_weights(6, 8, 2, 1, 5, 3, seed=1))


def test_forward_on_one_row(Transformer):
    """With transformer_weights(6, 8, 2, 1, 5, 2, seed=1), forward gives these logits."""
    model, src, tgt_in = (
        small_model(Transformer),
        torch.tensor(SOURCES[1:]),
        torch.tensor([[SOS, 4]]),
    )
    with ruled_out(*SHORTCUTS):
        logits = call(model, src, tgt_in).result()
    hint = when([1, 6, 6], "Return only the logits at the tokens of tgt_in.")
    expect("the shape that Transformer.forward returns", list(logits.shape), [1, 2, 6], hint)
    expected = torch.tensor(
        [
            [-1.1946, -1.17245, 1.02597, 1.59327, -0.79825, 2.89918],
            [1.40625, 1.30331, -1.66391, 0.40175, 0.45137, -2.77278],
        ]
    )
    hints = [
        when(expected.softmax(-1), "Those are probabilities. Return the logits."),
        when(expected.log_softmax(-1), "Those are log-probabilities. Return the logits."),
        when(lambda got: same(got[1], expected[0]), "Your logits are one position too early."),
        when(
            lambda got: not same(got[0], model(src, tgt_in[:, :1])[0, 0]),
            "The logits at SOS change when a token follows it. Is the mask causal?",
        ),
    ]
    expect(f"Transformer.forward({SOURCES[1:]}, [[2, 4]])[0]", logits[0], expected, hints)
    logits = small_model(Transformer, 50.0)(src, tgt_in)
    expect(
        "its last logits with base=50.0",
        logits[0, 1],
        [1.38823, 1.18551, -1.39113, 1.35217, 0.14795, -1.15863],
        "Give the base to every block.",
    )


def test_steps_agree_with_forward(Transformer):
    """encode and then a step for each token give the logits of forward."""
    model, src, tgt_in = (
        small_model(Transformer),
        torch.tensor(SOURCES[1:]),
        torch.tensor(TARGETS[1:]),
    )
    logits = model(src, tgt_in)
    with ruled_out(*SHORTCUTS):
        first, state = model.step(tgt_in[:, 0], call(model.encode, src).result())
    hint = when([6], "The axis of the rows is gone. Tell squeeze which axis to remove.")
    expect("the shape of the logits of a step, for one row", list(first.shape), [1, 6], hint)
    hint = "SOS comes just after the source, and reads all of it. The source's own mask is causal."
    expect("the first Transformer.step, against your forward", first, logits[:, 0], hint)
    hint = "The first step is right. Does its state have the new keys, values and position?"
    third = last_logits(model, state, tgt_in[:, 1:])
    expect("the third Transformer.step, against your forward", third, logits[:, 2], hint)


def test_padding_changes_nothing(Transformer):
    """A row of a padded batch gets what it gets alone, from forward and from steps."""
    model, src, tgt_in = small_model(Transformer), torch.tensor(SOURCES), torch.tensor(TARGETS)
    alone = torch.stack([model(src[:1, :2], tgt_in[:1])[0, -1], model(src[1:], tgt_in[1:])[0, -1]])
    hints = [
        when(lambda got: got.isnan().any(), "A row of the mask has no True. Hide only columns."),
        "No token may read the padding, and the positions must not count it.",
    ]
    against = f"for src={SOURCES}, against each row alone"
    expect(
        f"the last logits of forward {against}",
        call(model, src, tgt_in).result()[:, -1],
        alone,
        hints,
    )
    expect(f"the third step {against}", last_logits(model, model.encode(src), tgt_in), alone, hints)


def test_pad_can_be_fed(Transformer):
    """A PAD that is fed is a token like any other, in forward and in step."""
    model, src, tgt_in = (
        small_model(Transformer),
        torch.tensor([[4, EOS]]),
        torch.tensor([[SOS, PAD, 5]]),
    )
    expected = [0.58034, -0.70795, 0.68339, -1.24181, 0.50445, 1.4482]
    hint = "Only src has padding. A fed PAD has a position, and later tokens read it."
    expect("the last logits of forward, fed [2, 0, 5]", model(src, tgt_in)[0, -1], expected, hint)
    stepped = last_logits(model, model.encode(src), tgt_in)
    expect("the last logits of steps, fed [2, 0, 5]", stepped[0], expected, hint)


def test_select(Transformer):
    """state.select(rows) gives those rows. rows may be a list, an array or a tensor."""
    model, src, tgt_in = small_model(Transformer), torch.tensor(SOURCES), torch.tensor(TARGETS)
    expected = last_logits(model, model.encode(src), tgt_in)
    for rows in ([1, 0], np.array([1, 1, 0]), torch.tensor([1])):
        _, state = model.step(tgt_in[:, 0], model.encode(src))
        found = last_logits(model, call(state.select, rows).result(), tgt_in[rows, 1:])
        hint = "Pick the rows of every block's keys and values, and of all else in the state."
        expect(f"two steps after state.select({rows!r})", found, expected[rows], hint)


def test_a_state_can_be_used_again(Transformer):
    """A state stays as it is when you step from it, select from it, or encode another source."""
    model, tokens = small_model(Transformer), torch.tensor([4, 5])
    parent = model.encode(torch.tensor(SOURCES))
    _, state = model.step(torch.tensor([SOS, SOS]), parent)
    first = model.step(tokens, state)[0]
    hint = "step changed the state, or a list inside it. Build a new one."
    expect("a second step from the same state", model.step(tokens, state)[0], first, hint)
    model.step(tokens, parent)
    hint = "Two steps from one state write into the same tensor. Each needs its own."
    expect("that step after another one from its parent", model.step(tokens, state)[0], first, hint)
    state.select([1, 0])
    hint = "select changed the state, or a list inside it. Build a new one."
    expect("that step after a select", model.step(tokens, state)[0], first, hint)
    model.encode(torch.tensor(SOURCES[::-1]))
    hint = "Keep the cache in the state, not in the model."
    expect("that step after another encode", model.step(tokens, state)[0], first, hint)


def test_a_step_computes_one_position(Transformer):
    """A step computes only its new position, however many tokens come before it."""
    src, tgt_in = torch.tensor([[4, 5, 4, 5, 4, 5, EOS]]), torch.tensor([[SOS, 4, 5, 4, 5]])
    work = work_of_steps(small_model(Transformer), src, tgt_in)
    hint = when(
        lambda got: max(got) > 1, "Give the blocks only the new token. The rest is in their pasts."
    )
    what = "the work of steps 1 and 5 after a long source, over that of a step after a short one"
    expect(what, work, [1.0, 1.0], hint, tolerance=0.45)


def test_model_gradients(Transformer):
    """Gradients reach all weights, from forward, and through encode and step."""
    model, src, tgt_in = small_model(Transformer), torch.tensor(SOURCES), torch.tensor(TARGETS)
    weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
    for logits in (model(src, tgt_in)[:, -1], last_logits(model, model.encode(src), tgt_in)):
        expect_weight_gradients(model, weights, logits, 230.07785)


def test_model_on_a_gpu(Transformer):
    """It works on a GPU (simulated here). select also takes rows that are on the CPU."""
    src, tgt_in = torch.tensor(SOURCES), torch.tensor(TARGETS)
    on_the_cpu = small_model(Transformer)(src, tgt_in)
    with second_device() as gpu:
        model = small_model(Transformer).to(gpu)
        call(model, src.to(gpu), tgt_in.to(gpu)).returns(on_the_cpu.to(gpu))
        for rows in ([0, 1], torch.tensor([0, 1]), torch.tensor([0, 1], device=gpu)):
            selected = call(model.encode(src.to(gpu)).select, rows).result()
            logits, _ = model.step(torch.tensor([SOS, SOS], device=gpu), selected)
            expect("a step after select([0, 1])", logits, on_the_cpu[:, 0].to(gpu))
