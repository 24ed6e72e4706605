from otter.test_files import test_case

OK_FORMAT = False

name = "rms_norm"
points = None

@test_case(points=None, hidden=False)
def test_norm_worked_example(rms_norm):
    from nmtcourse.checks import require, rule
    require(rms_norm=rms_norm)
    import torch
    from nmtcourse.checks import call, ruled_out, when
    SHORTCUTS = ('torch.nn.functional.rms_norm', 'torch.rms_norm', 'torch.nn.functional.multi_head_attention_forward', 'torch._C._nn.scaled_dot_product_attention', 'transformers')
    with rule("It gives the result of the worked example, without torch's own RMS norm."):
        with ruled_out(*SHORTCUTS):
            call(rms_norm, torch.tensor([[1.0, 7.0]]), torch.tensor([10.0, 1.0])).returns(torch.tensor([[2.0, 1.4]]), hint=[when([[0.2, 1.4]], 'Multiply by the weight.'), when([[0.4, 0.28]], 'Take the root of the mean.'), when([[1.41421, 0.98995]], 'Take the mean of the squares, not their sum.'), when([[-10.0, 1.0]], 'That is a layer norm. Do not subtract the mean.'), 'The divisor should be the root of (1 + 49) / 2, which is 5.'])

@test_case(points=None, hidden=False)
def test_norms_the_last_axis(rms_norm):
    from nmtcourse.checks import require, rule
    require(rms_norm=rms_norm)
    import torch
    from nmtcourse.checks import call
    with rule('Each vector along the last axis has its own mean, however many axes there are.'):
        x = torch.tensor([[[1.0, 7.0], [3.0, 3.0]], [[-2.0, 2.0], [14.0, 2.0]]])
        normed = torch.tensor([[[0.2, 1.4], [1.0, 1.0]], [[-1.0, 1.0], [1.4, 0.2]]])
        call(rms_norm, x, torch.ones(2)).returns(normed, 'Take the mean over the last axis alone.')
        call(rms_norm, x[0, 0], torch.ones(2)).returns(normed[0, 0])

@test_case(points=None, hidden=False)
def test_eps_is_under_the_root(rms_norm):
    from nmtcourse.checks import require, rule
    require(rms_norm=rms_norm)
    import torch
    from nmtcourse.checks import call, when
    with rule('eps is added to the mean before the root is taken. Its default is 1e-5.'):
        call(rms_norm, torch.tensor([3.0, 3.0]), torch.ones(2), eps=16.0).returns(torch.tensor([0.6, 0.6]), hint=[when([0.15789, 0.15789], 'Add eps first, and then take the root.'), when([1.0, 1.0], 'Use the given eps.')])
        call(rms_norm, torch.tensor([0.001]), torch.ones(1)).returns(torch.tensor([0.30151]))

@test_case(points=None, hidden=False)
def test_norm_gradients(rms_norm):
    from nmtcourse.checks import require, rule
    require(rms_norm=rms_norm)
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
    with rule('Gradients reach x, also through the mean, and the weight.'):
        inputs = {'x': made_up([2, 4], 'x').requires_grad_(), 'weight': torch.ones(4).requires_grad_()}
        expect_gradients(call(rms_norm, *inputs.values()).result(), inputs, {'x': 3.0552, 'weight': 0.5769})

@test_case(points=None, hidden=False)
def test_norm_on_a_gpu(rms_norm):
    from nmtcourse.checks import require, rule
    require(rms_norm=rms_norm)
    import torch
    from nmtcourse.checks import call
    from nmtcourse.devices import second_device
    with rule('It works when its arguments are on a GPU (simulated here).'):
        with second_device() as gpu:
            x, weight = (torch.tensor([1.0, 7.0], device=gpu), torch.ones(2, device=gpu))
            call(rms_norm, x, weight).returns(torch.tensor([0.2, 1.4], device=gpu))
