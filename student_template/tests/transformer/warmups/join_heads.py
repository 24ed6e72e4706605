from otter.test_files import test_case

OK_FORMAT = False

name = "join_heads"
points = None

@test_case(points=None, hidden=False)
def test_heads_side_by_side(join_heads):
    from nmtcourse.checks import require, rule
    require(join_heads=join_heads)
    import torch
    from nmtcourse.checks import call, when
    with rule('Each token gets its own features back from every head.'):
        x = torch.tensor([[[[10.0, 11.0], [20.0, 21.0]], [[12.0, 13.0], [22.0, 23.0]]]])
        call(join_heads, x).returns(torch.tensor([[[10.0, 11.0, 12.0, 13.0], [20.0, 21.0, 22.0, 23.0]]]), hint=when(x.view(1, 2, 4), 'Two tokens are mixed. reshape and view never move an axis.'))
