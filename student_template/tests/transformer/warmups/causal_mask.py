from otter.test_files import test_case

OK_FORMAT = False

name = "causal_mask"
points = None

@test_case(points=None, hidden=False)
def test_all_tokens_are_new(causal_mask):
    from nmtcourse.checks import require, rule
    require(causal_mask=causal_mask)
    import torch
    from nmtcourse.checks import call, when
    with rule('With no earlier tokens, token t reads tokens 0 to t.'):
        call(causal_mask, 3, 0).returns(torch.tensor([[True, False, False], [True, True, False], [True, True, True]]), hint=[when(lambda got: got.dtype != torch.bool, 'A mask holds True and False.'), when(lambda got: got[0, 2], 'The first token can read the last. True means: may read.'), when(lambda got: not got.diagonal().any(), 'A token also reads itself.')])

@test_case(points=None, hidden=False)
def test_new_tokens_come_last(causal_mask):
    from nmtcourse.checks import require, rule
    require(causal_mask=causal_mask)
    import torch
    from nmtcourse.checks import call, when
    from nmtcourse.devices import second_device
    with rule('The new tokens come after the earlier ones, and read all of those.'):
        call(causal_mask, 2, 2).returns(torch.tensor([[True, True, True, False], [True, True, True, True]]), hint=when([[True, False, False, False], [True, True, False, False]], 'Those are the first two rows of the square mask. The new tokens have its last rows.'))
        with second_device() as gpu:
            call(causal_mask, 1, 1, gpu).returns(torch.tensor([[True, True]], device=gpu))
