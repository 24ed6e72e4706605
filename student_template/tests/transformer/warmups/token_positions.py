from otter.test_files import test_case

OK_FORMAT = False

name = "token_positions"
points = None

@test_case(points=None, hidden=False)
def test_padding_has_no_position(token_positions):
    from nmtcourse.checks import require, rule
    require(token_positions=token_positions)
    import torch
    from nmtcourse.checks import call, expect, when
    with rule('Each row counts its own real tokens, from 0. The numbers at padding do not matter.'):
        is_real = torch.tensor([[True, True, False, False, True], [True] * 5])
        positions = call(token_positions, is_real).result()
        expect('the positions of the real tokens, row after row', positions[is_real], torch.tensor([0, 1, 2, 0, 1, 2, 3, 4]), hint=[when([0, 1, 4, 0, 1, 2, 3, 4], 'Those are the columns. Do not count the padding.'), when([1, 2, 3, 1, 2, 3, 4, 5], 'The first token is at position 0.')])
