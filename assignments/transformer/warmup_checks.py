"""The checks of the warm-ups in `transformer`."""

import torch

from nmtcourse.checks import call, expect, when
from nmtcourse.devices import second_device


def test_all_tokens_are_new(causal_mask):
    """With no earlier tokens, token t reads tokens 0 to t."""
    call(causal_mask, 3, 0).returns(
        torch.tensor([[True, False, False], [True, True, False], [True, True, True]]),
        hint=[
            when(lambda got: got.dtype != torch.bool, "A mask holds True and False."),
            when(lambda got: got[0, 2], "The first token can read the last. True means: may read."),
            when(lambda got: not got.diagonal().any(), "A token also reads itself."),
        ],
    )


def test_new_tokens_come_last(causal_mask):
    """The new tokens come after the earlier ones, and read all of those."""
    call(causal_mask, 2, 2).returns(
        torch.tensor([[True, True, True, False], [True, True, True, True]]),
        hint=when(
            [[True, False, False, False], [True, True, False, False]],
            "Those are the first two rows of the square mask. The new tokens have its last rows.",
        ),
    )
    with second_device() as gpu:
        call(causal_mask, 1, 1, gpu).returns(torch.tensor([[True, True]], device=gpu))


def test_neighbours_share(share_heads):
    """With 2 key heads for 6 query heads, the first three query heads get key head 0."""
    call(share_heads, torch.tensor([5.0, 7.0]).view(1, 2, 1, 1), 6).returns(
        torch.tensor([5.0, 5.0, 5.0, 7.0, 7.0, 7.0]).view(1, 6, 1, 1),
        hint=when(
            lambda got: got.flatten().tolist() == [5.0, 7.0] * 3,
            "Your order is 0, 1, 0, 1, 0, 1. It must be 0, 0, 0, 1, 1, 1.",
        ),
    )


def test_every_head_has_every_token(split_heads):
    """Each head gets its own features of every token. Here the tens say which token it is."""
    x = torch.tensor([[[10.0, 11.0, 12.0, 13.0], [20.0, 21.0, 22.0, 23.0]]])
    call(split_heads, x, 2).returns(
        torch.tensor([[[[10.0, 11.0], [20.0, 21.0]], [[12.0, 13.0], [22.0, 23.0]]]]),
        hint=when(
            x.view(1, 2, 2, 2), "Head 0 has only token 1. reshape and view never move an axis."
        ),
    )


def test_heads_side_by_side(join_heads):
    """Each token gets its own features back from every head."""
    x = torch.tensor([[[[10.0, 11.0], [20.0, 21.0]], [[12.0, 13.0], [22.0, 23.0]]]])
    call(join_heads, x).returns(
        torch.tensor([[[10.0, 11.0, 12.0, 13.0], [20.0, 21.0, 22.0, 23.0]]]),
        hint=when(x.view(1, 2, 4), "Two tokens are mixed. reshape and view never move an axis."),
    )


def test_padding_has_no_position(token_positions):
    """Each row counts its own real tokens, from 0. The numbers at padding do not matter."""
    is_real = torch.tensor([[True, True, False, False, True], [True] * 5])
    positions = call(token_positions, is_real).result()
    expect(
        "the positions of the real tokens, row after row",
        positions[is_real],
        torch.tensor([0, 1, 2, 0, 1, 2, 3, 4]),
        hint=[
            when([0, 1, 4, 0, 1, 2, 3, 4], "Those are the columns. Do not count the padding."),
            when([1, 2, 3, 1, 2, 3, 4, 5], "The first token is at position 0."),
        ],
    )
