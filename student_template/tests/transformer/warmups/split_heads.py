from otter.test_files import test_case

OK_FORMAT = False

name = "split_heads"
points = None

@test_case(points=None, hidden=False)
def test_every_head_has_every_token(split_heads):
    from nmtcourse.checks import require, rule
    require(split_heads=split_heads)
    import torch
    from nmtcourse.checks import call, when
    with rule('Each head gets its own features of every token. Here the tens say which token it is.'):
        x = torch.tensor([[[10.0, 11.0, 12.0, 13.0], [20.0, 21.0, 22.0, 23.0]]])
        call(split_heads, x, 2).returns(torch.tensor([[[[10.0, 11.0], [20.0, 21.0]], [[12.0, 13.0], [22.0, 23.0]]]]), hint=when(x.view(1, 2, 2, 2), 'Head 0 has only token 1. reshape and view never move an axis.'))
