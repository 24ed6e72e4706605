from otter.test_files import test_case

OK_FORMAT = False

name = "share_heads"
points = None

@test_case(points=None, hidden=False)
def test_neighbours_share(share_heads):
    from nmtcourse.checks import require, rule
    require(share_heads=share_heads)
    import torch
    from nmtcourse.checks import call, when
    with rule('With 2 key heads for 6 query heads, the first three query heads get key head 0.'):
        call(share_heads, torch.tensor([5.0, 7.0]).view(1, 2, 1, 1), 6).returns(torch.tensor([5.0, 5.0, 5.0, 7.0, 7.0, 7.0]).view(1, 6, 1, 1), hint=when(lambda got: got.flatten().tolist() == [5.0, 7.0] * 3, 'Your order is 0, 1, 0, 1, 0, 1. It must be 0, 0, 0, 1, 1, 1.'))
