from otter.test_files import test_case

OK_FORMAT = False

name = "SelfAttention"
points = None

@test_case(points=None, hidden=False)
def test_attention_parts(SelfAttention):
    from nmtcourse.checks import require, rule
    require(SelfAttention=SelfAttention)
    from nmtcourse.checks import call, expect, when
    from nmtcourse.transformer_probes import self_attention_weights
    from nmtcourse.weights import weight_shapes

    def expect_parts(module, weights):
        shapes = {name: list(weight.shape) for name, weight in weights.items()}
        hints = [when(lambda found: any((name.endswith('.bias') for name in found)), 'nn.Linear has a bias unless you say bias=False.'), when(lambda found: any((name.endswith('_scale') for name in shapes.keys() - found.keys())), 'A tensor counts only in an nn.Parameter, and blocks only in an nn.ModuleList.')]
        made = f'the weights that {type(module).__name__}.__init__ makes'
        expect(made, weight_shapes(module), shapes, hints)
        hint = when(lambda count: count < len(shapes), 'One parameter or block is stored under several names. Make a new one for each.')
        expect('how many of them are different', len(list(module.parameters())), len(shapes), hint)
    with rule('SelfAttention(24, 6, 2) has exactly the weights in the table.'):
        expect_parts(call(SelfAttention, 24, 6, 2).result(), self_attention_weights(24, 6, 2, seed=1))

@test_case(points=None, hidden=False)
def test_keys_and_values(SelfAttention, rotate):
    from nmtcourse.checks import require, rule
    require(SelfAttention=SelfAttention, rotate=rotate)
    import torch
    from nmtcourse.checks import call, expect, ruled_out, same, when
    from nmtcourse.transformer_probes import self_attention_weights
    from nmtcourse.weights import made_up, with_weights
    SHORTCUTS = ('torch.nn.functional.rms_norm', 'torch.rms_norm', 'torch.nn.functional.multi_head_attention_forward', 'torch._C._nn.scaled_dot_product_attention', 'transformers')

    def one_head(rows):
        """Float[T, E] or a list like it -> Float[1, 1, T, E]"""
        return torch.as_tensor(rows, dtype=torch.float)[None, None]
    with rule('present holds G heads of rotated keys, and G heads of values that are not rotated.'):
        attention = with_weights(SelfAttention(16, 4, 2, 50.0), self_attention_weights(16, 4, 2, 1))
        x, positions = (made_up([1, 3, 16], 'x'), torch.tensor([[2, 3, 7]]))
        with ruled_out(*SHORTCUTS):
            _, (keys, values) = call(attention, x, positions, torch.ones(1, 3, 3).bool()).result()
        shapes = [list(keys.shape), list(values.shape)]
        expect('the shapes in present, which are [B, G, T, E]', shapes, [[1, 2, 3, 4]] * 2)
        key, value = (one_head(layer(x)[0, :, 4:]).clone() for layer in (attention.key, attention.value))
        hints = [when(lambda got: same(got, rotate(value, positions, 50.0)), 'Do not rotate the values.'), when(attention.value(x).view(1, 2, 3, 4)[:, 1:], 'reshape and view never move an axis.')]
        expect('head 1 of the values, against value(x)[..., 4:]', values[:, 1:], value, hints)
        hints = [when(key, 'The keys in present are rotated.'), when(lambda got: same(got, rotate(key, positions)), 'Give rotate your base.')]
        expected = rotate(key, positions, 50.0)
        expect('head 1 of the keys, against your rotate of key(x)[..., 4:]', keys[:, 1:], expected, hints)

@test_case(points=None, hidden=False)
def test_attention_result(SelfAttention):
    from nmtcourse.checks import require, rule
    require(SelfAttention=SelfAttention)
    import torch
    from nmtcourse.checks import call, expect
    from nmtcourse.transformer_probes import self_attention_weights
    from nmtcourse.weights import made_up, with_weights

    def small_attention(SelfAttention, *base):
        return with_weights(SelfAttention(8, 2, 1, *base), self_attention_weights(8, 2, 1, seed=1))

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)
    with rule('With self_attention_weights(8, 2, 1, seed=1), it gives this y.'):
        y, _ = call(small_attention(SelfAttention), *three_tokens()).result()
        expect('the shape of y', list(y.shape), [2, 3, 8])
        hint = 'The first token reads only itself. Look at the values, the joining and `output`.'
        expect('y[0, 0]', y[0, 0], [-0.11759, 1.95431, 1.07005, 1.35447, -0.16497, -2.77903, -0.43416, 1.46909], hint)
        hint = 'The first token is right. Look at the queries, the keys and their rotation.'
        expect('y[0, 2]', y[0, 2], [1.55487, -1.53681, -0.75152, -1.30763, 0.02438, 0.71593, -0.41306, -0.68738], hint)
        hint = 'Row 0 is right. Row 1 has other positions and another mask.'
        expect('y[1, 2]', y[1, 2], [-1.43662, 0.05649, -1.37427, -1.44215, -0.21908, 1.17957, -0.8494, 0.41173], hint)
        y, _ = small_attention(SelfAttention, 50.0)(*three_tokens())
        expect('y[1, 2] with base=50.0', y[1, 2], [-1.28364, -0.27651, -1.54014, -1.62647, -0.06314, 1.45163, -0.63781, -0.03541], 'The queries and the keys both need the base.')

@test_case(points=None, hidden=False)
def test_attention_takes_any_mask(SelfAttention):
    from nmtcourse.checks import require, rule
    require(SelfAttention=SelfAttention)
    import torch
    from nmtcourse.checks import call, expect
    from nmtcourse.transformer_probes import self_attention_weights
    from nmtcourse.weights import made_up, with_weights

    def small_attention(SelfAttention, *base):
        return with_weights(SelfAttention(8, 2, 1, *base), self_attention_weights(8, 2, 1, seed=1))

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)
    with rule('The mask need not be causal. With the tokens and the mask in reverse, y is in reverse.'):
        attention, (x, positions, mask) = (small_attention(SelfAttention), three_tokens())
        y, _ = attention(x, positions, mask)
        backwards, _ = call(attention, x.flip(1), positions.flip(1), mask.flip(1, 2)).result()
        hint = 'Use the mask and the positions as they are given. Make none of your own.'
        expect('y[0, 0] in reverse, against y[0, 2]', backwards[0, 0], y[0, 2], hint)

@test_case(points=None, hidden=False)
def test_attention_continues_the_past(SelfAttention):
    from nmtcourse.checks import require, rule
    require(SelfAttention=SelfAttention)
    import torch
    from nmtcourse.checks import call, expect, when
    from nmtcourse.transformer_probes import self_attention_weights
    from nmtcourse.weights import made_up, with_weights

    def small_attention(SelfAttention, *base):
        return with_weights(SelfAttention(8, 2, 1, *base), self_attention_weights(8, 2, 1, seed=1))

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)

    def expect_the_same_in_two_calls(layer):
        """For a SelfAttention or a Block."""
        x, positions, mask = three_tokens()
        y, present = layer(x, positions, mask)
        first = [part.contiguous() for part in (x[:, :1], positions[:, :1], mask[:, :1, :1])]
        rest = [part.contiguous() for part in (x[:, 1:], positions[:, 1:], mask[:, 1:])]
        past = tuple(call(layer, *first).result()[1])
        later, grown = call(layer, *rest, past).result()
        hint = when([[2, 1, 2, 4]] * 2, 'present must hold the past too.')
        shapes = [list(part.shape) for part in grown]
        expect('the shapes in present, after one token and then two', shapes, [[2, 1, 3, 4]] * 2, hint)
        for place, name in enumerate(['keys', 'values']):
            expected = present[place][1, 0, :, 0]
            hints = [when(expected.roll(-1), 'The past comes first.'), 'Keep the past as it is. Rotate each key once, by its given position.']
            what = f'{name}[1, 0, :, 0] in that present, against all three tokens at once'
            expect(what, grown[place][1, 0, :, 0], expected, hints)
        expect('y of those two tokens, against all three at once', later, y[:, 1:])
    with rule("Two calls, the second with the first one's present as its past, give what one call gives."):
        expect_the_same_in_two_calls(small_attention(SelfAttention))

@test_case(points=None, hidden=False)
def test_attention_gradients(SelfAttention):
    from nmtcourse.checks import require, rule
    require(SelfAttention=SelfAttention)
    import torch
    from nmtcourse.attention_probes import checked_gradients
    from nmtcourse.checks import call, expect
    from nmtcourse.probes import gradients
    from nmtcourse.transformer_probes import self_attention_weights
    from nmtcourse.weights import made_up, with_weights
    CUT_OFF = 'Look for detach, .data or no_grad, or torch.tensor(...) around a result.'
    IF_ALONE = f'If only this check fails, a part of the gradient is lost. {CUT_OFF}'

    def sizes(found):
        """The sum of the absolute values of each gradient."""
        return [gradient.abs().sum().item() for gradient in found]

    def expect_weight_gradients(module, weights, result, expected, **inputs):
        found = checked_gradients(module, weights, result, **inputs)
        missing = [name for name, gradient in found.items() if not gradient.any()]
        assert not missing, f"No gradient reaches {', '.join(missing)}. {CUT_OFF}"
        total = sum(sizes(found.values()))
        expect(f'the sum of all absolute gradients. {IF_ALONE}', total, expected, '', 0.001)

    def small_attention(SelfAttention, *base):
        return with_weights(SelfAttention(8, 2, 1, *base), self_attention_weights(8, 2, 1, seed=1))

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)
    with rule('Gradients reach x and all weights. They also flow through present and past.'):
        attention, (x, positions, mask) = (small_attention(SelfAttention), three_tokens())
        y, _ = call(attention, x.requires_grad_(), positions, mask).result()
        expect_weight_gradients(attention, self_attention_weights(8, 2, 1, seed=1), y, 190.96647, x=x)
        _, past = attention(x, positions, mask)
        y, _ = attention(x.detach(), positions + 3, torch.ones(2, 3, 6).bool(), tuple(past))
        [through_the_past] = gradients(y, x)
        assert through_the_past.any(), f'No gradient flows through present and past. {CUT_OFF}'

@test_case(points=None, hidden=False)
def test_attention_on_a_gpu(SelfAttention):
    from nmtcourse.checks import require, rule
    require(SelfAttention=SelfAttention)
    import torch
    from nmtcourse.checks import call, expect
    from nmtcourse.devices import second_device
    from nmtcourse.transformer_probes import self_attention_weights
    from nmtcourse.weights import made_up, with_weights

    def small_attention(SelfAttention, *base):
        return with_weights(SelfAttention(8, 2, 1, *base), self_attention_weights(8, 2, 1, seed=1))

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)

    def expect_the_same_on_a_gpu(layer):
        x, positions, _ = three_tokens()
        inputs, past = ((x, positions, torch.ones(2, 3, 4).bool()), (made_up([2, 1, 1, 4], 'past'),) * 2)
        without_past, with_past = (layer(*three_tokens())[0], layer(*inputs, past)[0])
        with second_device() as gpu:
            y, _ = call(layer.to(gpu), *(part.to(gpu) for part in three_tokens())).result()
            expect('y', y, without_past.to(gpu))
            moved = tuple((part.to(gpu) for part in past))
            y, _ = call(layer, *(part.to(gpu) for part in inputs), moved).result()
            expect('y, with a past', y, with_past.to(gpu))
    with rule('It works when the module and its arguments are on a GPU (simulated here).'):
        expect_the_same_on_a_gpu(small_attention(SelfAttention))
