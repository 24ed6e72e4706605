from otter.test_files import test_case

OK_FORMAT = False

name = "rotate"
points = None

@test_case(points=None, hidden=False)
def test_turns_one_pair(rotate):
    from nmtcourse.checks import require, rule
    require(rotate=rotate)
    import torch
    from nmtcourse.checks import call, same, when

    def one_head(rows):
        """Float[T, E] or a list like it -> Float[1, 1, T, E]"""
        return torch.as_tensor(rows, dtype=torch.float)[None, None]
    with rule('With E = 2, position t turns (1, 0) into (cos t, sin t), and (0, 1) into (-sin t, cos t).'):
        call(rotate, one_head([[1, 0], [1, 0], [0, 1]]), torch.tensor([[0, 1, 2]])).returns(one_head([[1, 0], [0.5403, 0.84147], [-0.9093, -0.41615]]), hint=[when(one_head([[1, 0], [0.5403, -0.84147], [0.9093, -0.41615]]), 'You turn the wrong way. Which term has the minus sign?'), when(lambda got: not same(got[0, 0, 0], [1.0, 0.0]), 'Position 0 does not turn.'), when(lambda got: same(got[0, 0, :, 0], [1.0, 0.5403, -0.9093]), 'Every new a is right. Is the new b computed from the old a and the old b?')])

@test_case(points=None, hidden=False)
def test_rotate_worked_example(rotate):
    from nmtcourse.checks import require, rule
    require(rotate=rotate)
    import torch
    from nmtcourse.checks import call, same, when

    def one_head(rows):
        """Float[T, E] or a list like it -> Float[1, 1, T, E]"""
        return torch.as_tensor(rows, dtype=torch.float)[None, None]
    with rule('It gives the result of the worked example. The default base is 10000.'):
        x, positions = (one_head([[1, 0, 0, 2]]), torch.tensor([[1]]))
        call(rotate, x, positions, 16.0).returns(one_head([[0.5403, -0.49481, 0.84147, 1.93782]]), hint=[when(x, 'Nothing has turned. Use the given position, which is 1.'), when(one_head([[0.5403, 0.84147, -0.49481, 1.93782]]), 'A pair is features i and i + E / 2, in x and also in the result.'), when(one_head([[0.5403, -0.02, 0.84147, 1.9999]]), 'Use the given base.'), when(lambda got: same(got[0, 0, 0, ::2], [0.5403, 0.84147]), 'Pair 0 is right. Look at pair 1, which should turn by 16 ** (-2 * 1 / 4).')])
        call(rotate, x, positions).returns(one_head([[0.5403, -0.02, 0.84147, 1.9999]]))

@test_case(points=None, hidden=False)
def test_each_row_has_its_own_positions(rotate):
    from nmtcourse.checks import require, rule
    require(rotate=rotate)
    import torch
    from nmtcourse.checks import call, when
    with rule('Each row has its own positions, which can be large. All its heads use them.'):
        x, positions = (torch.tensor([1.0, 0.0]).repeat(2, 2, 1, 1), torch.tensor([[3], [6000]]))
        rows = torch.tensor([[-0.98999, 0.14112], [0.90391, -0.42772]])
        call(rotate, x, positions).returns(rows.view(2, 1, 1, 2).repeat(1, 2, 1, 1), hint=[when(rows.view(1, 2, 1, 2).repeat(2, 1, 1, 1), 'Torch matched the rows of positions with the heads. Add an axis for the heads.'), when(rows[0].repeat(2, 2, 1, 1), 'Both rows have turned by the position of row 0.')])

@test_case(points=None, hidden=False)
def test_rotate_gradients(rotate):
    from nmtcourse.checks import require, rule
    require(rotate=rotate)
    import torch
    from nmtcourse.checks import call, expect
    from nmtcourse.probes import gradients
    from nmtcourse.weights import made_up
    CUT_OFF = 'Look for detach, .data or no_grad, or torch.tensor(...) around a result.'
    IF_ALONE = f'If only this check fails, a part of the gradient is lost. {CUT_OFF}'

    def sizes(found):
        """The sum of the absolute values of each gradient."""
        return [gradient.abs().sum().item() for gradient in found]

    def expect_gradients(result, inputs, expected):
        assert result.requires_grad, f'The result has no gradient. {CUT_OFF}'
        found = dict(zip(inputs, sizes(gradients(result, *inputs.values())), strict=True))
        expect(f"the sum of each argument's absolute gradients. {IF_ALONE}", found, expected, '', 0.001)
    with rule('Gradients reach x.'):
        x = made_up([1, 2, 3, 6], 'x').requires_grad_()
        expect_gradients(call(rotate, x, torch.tensor([[4, 0, 9]])).result(), {'x': x}, {'x': 34.3452})

@test_case(points=None, hidden=False)
def test_rotate_on_a_gpu(rotate):
    from nmtcourse.checks import require, rule
    require(rotate=rotate)
    import torch
    from nmtcourse.checks import call
    from nmtcourse.devices import second_device
    from nmtcourse.weights import made_up
    with rule('It works when its arguments are on a GPU (simulated here).'):
        x, positions = (made_up([1, 2, 3, 4], 'x'), torch.tensor([[4, 0, 9]]))
        on_the_cpu = rotate(x, positions)
        with second_device() as gpu:
            call(rotate, x.to(gpu), positions.to(gpu)).returns(on_the_cpu.to(gpu))
