from otter.test_files import test_case

OK_FORMAT = False

name = "Block"
points = None

@test_case(points=None, hidden=False)
def test_block_parts(Block):
    from nmtcourse.checks import require, rule
    require(Block=Block)
    from nmtcourse.checks import call, expect, when
    from nmtcourse.transformer_probes import block_weights
    from nmtcourse.weights import weight_shapes

    def expect_parts(module, weights):
        shapes = {name: list(weight.shape) for name, weight in weights.items()}
        hints = [when(lambda found: any((name.endswith('.bias') for name in found)), 'nn.Linear has a bias unless you say bias=False.'), when(lambda found: any((name.endswith('_scale') for name in shapes.keys() - found.keys())), 'A tensor counts only in an nn.Parameter, and blocks only in an nn.ModuleList.')]
        made = f'the weights that {type(module).__name__}.__init__ makes'
        expect(made, weight_shapes(module), shapes, hints)
        hint = when(lambda count: count < len(shapes), 'One parameter or block is stored under several names. Make a new one for each.')
        expect('how many of them are different', len(list(module.parameters())), len(shapes), hint)
    with rule('Block(8, 2, 1, 5) has exactly the weights in the table.'):
        expect_parts(call(Block, 8, 2, 1, 5).result(), block_weights(8, 2, 1, 5, seed=1))

@test_case(points=None, hidden=False)
def test_a_block_only_adds(Block):
    from nmtcourse.checks import require, rule
    require(Block=Block)
    import torch
    from nmtcourse.checks import call, expect, ruled_out
    from nmtcourse.transformer_probes import block_weights
    from nmtcourse.weights import made_up, with_weights
    SHORTCUTS = ('torch.nn.functional.rms_norm', 'torch.rms_norm', 'torch.nn.functional.multi_head_attention_forward', 'torch._C._nn.scaled_dot_product_attention', 'transformers')

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)

    def small_block(Block, *base, zero=()):
        """The weights named in `zero` are all 0."""
        weights = block_weights(8, 2, 1, 5, seed=1)
        zeros = {name: torch.zeros_like(weights[name]) for name in zero}
        return with_weights(Block(8, 2, 1, 5, *base), weights | zeros)
    with rule('If the weights of `output` and `down` are 0, both branches add nothing, and y is x.'):
        block = small_block(Block, zero=['attention.output.weight', 'down.weight'])
        x, positions, mask = three_tokens()
        with ruled_out(*SHORTCUTS):
            y, _ = call(block, x, positions, mask).result()
        expect('y', y, x, 'Follow the top line of the picture. x itself goes through no norm, and is never replaced.')

@test_case(points=None, hidden=False)
def test_each_half(Block):
    from nmtcourse.checks import require, rule
    require(Block=Block)
    import torch
    from nmtcourse.checks import expect
    from nmtcourse.transformer_probes import block_weights
    from nmtcourse.weights import made_up, with_weights

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)

    def small_block(Block, *base, zero=()):
        """The weights named in `zero` are all 0."""
        weights = block_weights(8, 2, 1, 5, seed=1)
        zeros = {name: torch.zeros_like(weights[name]) for name in zero}
        return with_weights(Block(8, 2, 1, 5, *base), weights | zeros)
    with rule('With block_weights(8, 2, 1, 5, seed=1), each half gives this y, and so do both together.'):
        y, _ = small_block(Block, zero=['down.weight'])(*three_tokens())
        expect('y[1, 2] when `down` is 0', y[1, 2], [0.63413, 1.25051, -0.06268, 0.76521, -0.60962, -2.45083, 0.17084, 1.86007], 'Only the attention half counts here.')
        y, _ = small_block(Block, zero=['attention.output.weight'])(*three_tokens())
        hint = "Only the feed-forward half counts here. Which layer's result goes through silu?"
        expect('y[1, 2] when `output` is 0', y[1, 2], [0.185, -0.02785, -0.84546, -0.20194, -0.9517, -0.10076, 0.58847, 0.51247], hint)
        y, _ = small_block(Block)(*three_tokens())
        expect('y[1, 2]', y[1, 2], [0.45719, 1.30816, -0.10895, 0.87418, -0.3839, -2.21422, -0.02528, 2.13387], 'Each half alone is right. The second starts from h, not x.')
        y, _ = small_block(Block, 50.0)(*three_tokens())
        expect('y[1, 2] with base=50.0', y[1, 2], [0.53074, 1.15843, 0.09429, 0.99114, -0.36344, -2.17292, 0.20155, 1.82508], 'Give the base to SelfAttention.')

@test_case(points=None, hidden=False)
def test_block_continues_the_past(Block):
    from nmtcourse.checks import require, rule
    require(Block=Block)
    import torch
    from nmtcourse.checks import call, expect, when
    from nmtcourse.transformer_probes import block_weights
    from nmtcourse.weights import made_up, with_weights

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

    def small_block(Block, *base, zero=()):
        """The weights named in `zero` are all 0."""
        weights = block_weights(8, 2, 1, 5, seed=1)
        zeros = {name: torch.zeros_like(weights[name]) for name in zero}
        return with_weights(Block(8, 2, 1, 5, *base), weights | zeros)
    with rule("Two calls, the second with the first one's present as its past, give what one call gives."):
        expect_the_same_in_two_calls(small_block(Block))

@test_case(points=None, hidden=False)
def test_block_gradients(Block):
    from nmtcourse.checks import require, rule
    require(Block=Block)
    import torch
    from nmtcourse.attention_probes import checked_gradients
    from nmtcourse.checks import call, expect
    from nmtcourse.transformer_probes import block_weights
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

    def three_tokens():
        """x, positions and a mask, for two rows. The second row does not read its middle token."""
        mask = torch.ones(2, 3, 3).bool().tril()
        mask[1, 2, 1] = False
        return (made_up([2, 3, 8], 'x'), torch.tensor([[0, 1, 2], [4, 9, 30]]), mask)

    def small_block(Block, *base, zero=()):
        """The weights named in `zero` are all 0."""
        weights = block_weights(8, 2, 1, 5, seed=1)
        zeros = {name: torch.zeros_like(weights[name]) for name in zero}
        return with_weights(Block(8, 2, 1, 5, *base), weights | zeros)
    with rule('Gradients reach x and all weights.'):
        block, (x, positions, mask) = (small_block(Block), three_tokens())
        y, _ = call(block, x.requires_grad_().clone(), positions, mask).result()
        expect_weight_gradients(block, block_weights(8, 2, 1, 5, seed=1), y, 311.60515, x=x)

@test_case(points=None, hidden=False)
def test_block_on_a_gpu(Block):
    from nmtcourse.checks import require, rule
    require(Block=Block)
    import torch
    from nmtcourse.checks import call, expect
    from nmtcourse.devices import second_device
    from nmtcourse.transformer_probes import block_weights
    from nmtcourse.weights import made_up, with_weights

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

    def small_block(Block, *base, zero=()):
        """The weights named in `zero` are all 0."""
        weights = block_weights(8, 2, 1, 5, seed=1)
        zeros = {name: torch.zeros_like(weights[name]) for name in zero}
        return with_weights(Block(8, 2, 1, 5, *base), weights | zeros)
    with rule('It works when the module and its arguments are on a GPU (simulated here).'):
        expect_the_same_on_a_gpu(small_block(Block))
