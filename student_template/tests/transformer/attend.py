from otter.test_files import test_case

OK_FORMAT = False

name = "attend"
points = None

@test_case(points=None, hidden=False)
def test_attend_worked_example(attend):
    from nmtcourse.checks import require, rule
    require(attend=attend)
    import torch
    from nmtcourse.checks import call, ruled_out, when
    SHORTCUTS = ('torch.nn.functional.rms_norm', 'torch.rms_norm', 'torch.nn.functional.multi_head_attention_forward', 'torch._C._nn.scaled_dot_product_attention', 'transformers')

    def one_head(rows):
        """Float[T, E] or a list like it -> Float[1, 1, T, E]"""
        return torch.as_tensor(rows, dtype=torch.float)[None, None]
    with rule("It gives the result of the worked example, without torch's own attention."):
        queries, mask = (one_head([[2, 0, 0, 0]]), torch.tensor([[[True, True, False]]]))
        keys = one_head([[0, 1, 0, 0], [1.098612, 0, 0, 0], [5, 0, 0, 0]])
        values = one_head([[4, 0, 8, 0], [0, 4, 8, 0], [9, 9, 9, 9]])
        with ruled_out(*SHORTCUTS):
            call(attend, queries, keys, values, mask).returns(one_head([[1, 3, 8, 0]]), hint=[when(one_head([[0.4, 3.6, 8, 0]]), 'Divide the scores by the root of E.'), when(one_head([[1.4641, 2.5359, 8, 0]]), 'Divide by the root of E, not by E.'), when(one_head([[9, 9, 9, 9]]), 'True means that the query may read the position.'), when(one_head([[2.6, 4.2, 8.2, 1.8]]), 'A score of 0 still gets weight.'), when(one_head([[8.79004, 8.84253, 8.97376, 8.7638]]), 'The query reads the hidden position too.')])
        call(attend, queries.repeat(1, 3, 1, 1), keys, values, mask).returns(one_head([[1, 3, 8, 0]]).repeat(1, 3, 1, 1), hint='One head is right, and three are not. The scale depends only on E.')

@test_case(points=None, hidden=False)
def test_each_query_has_its_own_mask(attend):
    from nmtcourse.checks import require, rule
    require(attend=attend)
    import torch
    from nmtcourse.checks import call, when
    from nmtcourse.weights import made_up
    with rule('Each row of the batch and each query has its own mask. All heads use it.'):
        mask = torch.eye(3, dtype=torch.bool)[torch.tensor([[2, 0], [1, 2]])]
        queries, keys = (made_up([2, 2, 2, 2], 'queries'), made_up([2, 2, 3, 2], 'keys'))
        values = torch.arange(24.0).view(2, 2, 3, 2)
        call(attend, queries, keys, values, mask).returns(torch.stack([values[0, :, [2, 0]], values[1, :, [1, 2]]]), hint=when(torch.stack([values[:, 0, [2, 0]], values[:, 1, [1, 2]]], dim=1), 'Torch matched the rows of the mask with the heads. Add an axis to the mask.'))

@test_case(points=None, hidden=False)
def test_heads_share_keys_and_values(attend):
    from nmtcourse.checks import require, rule
    require(attend=attend)
    import torch
    from nmtcourse.checks import call, same, when
    with rule('With 6 query heads and 2 key heads, heads 0, 1 and 2 use key and value head 0.'):
        keys = torch.tensor([[[[50.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [50.0, 0.0]]]])
        values = torch.tensor([[[[1.0, 1.0], [2.0, 2.0]], [[3.0, 3.0], [4.0, 4.0]]]])
        call(attend, torch.ones(1, 6, 1, 2), keys, values, torch.ones(1, 1, 2).bool()).returns(torch.tensor([1.0] * 6 + [4.0] * 6).view(1, 6, 1, 2), hint=when(lambda got: same(got[0, :, 0, 0], [1.0, 4.0] * 3), 'Your order is 0, 1, 0, 1, 0, 1. It must be 0, 0, 0, 1, 1, 1.'))

@test_case(points=None, hidden=False)
def test_attends_with_extreme_scores(attend):
    from nmtcourse.checks import require, rule
    require(attend=attend)
    import torch
    from nmtcourse.checks import call, when

    def one_head(rows):
        """Float[T, E] or a list like it -> Float[1, 1, T, E]"""
        return torch.as_tensor(rows, dtype=torch.float)[None, None]
    with rule('It is right when the scores are very high or very low.'):
        queries, keys = (one_head([[2, 0, 0, 0], [-2, 0, 0, 0]]), torch.zeros(1, 1, 3, 4))
        keys[..., 0] = torch.tensor([999.0, 999.0, -999.0])
        values, mask = (one_head([[1] * 4, [3] * 4, [9] * 4]), torch.tensor([[[True, True, False]] * 2]))
        call(attend, queries, keys, values, mask).returns(torch.full((1, 1, 2, 4), 2.0), hint=[when(lambda got: got.isnan().any(), 'exp(999) is infinite as a float. Use softmax.'), when(lambda got: got[0, 0, 1, 0] > 2.01, 'A hidden score must be far below -1,000.')], tolerance=0.001)

@test_case(points=None, hidden=False)
def test_attend_gradients(attend):
    from nmtcourse.checks import require, rule
    require(attend=attend)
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

    def attend_inputs():
        shapes = {'queries': [1, 2, 3, 4], 'keys': [1, 1, 3, 4], 'values': [1, 1, 3, 4]}
        return {name: made_up(shape, name).requires_grad_() for name, shape in shapes.items()}
    with rule('Gradients reach the queries, the keys and the values.'):
        inputs = attend_inputs()
        result = call(attend, *inputs.values(), torch.ones(1, 3, 3).bool()).result()
        expect_gradients(result, inputs, {'queries': 3.5263, 'keys': 1.3756, 'values': 26.1587})

@test_case(points=None, hidden=False)
def test_attend_on_a_gpu(attend):
    from nmtcourse.checks import require, rule
    require(attend=attend)
    import torch
    from nmtcourse.checks import call
    from nmtcourse.devices import second_device
    from nmtcourse.weights import made_up

    def attend_inputs():
        shapes = {'queries': [1, 2, 3, 4], 'keys': [1, 1, 3, 4], 'values': [1, 1, 3, 4]}
        return {name: made_up(shape, name).requires_grad_() for name, shape in shapes.items()}
    with rule('It works when its arguments are on a GPU (simulated here).'):
        inputs = [*attend_inputs().values(), torch.ones(1, 3, 3).bool().tril()]
        on_the_cpu = attend(*inputs)
        with second_device() as gpu:
            call(attend, *(tensor.to(gpu) for tensor in inputs)).returns(on_the_cpu.to(gpu))
