"""Whatever a function returns crosses the wire, and whatever crosses it can be judged."""

import collections
import math
import socket

import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nmtcourse.checking.values import Opaque, difference, differs, show, to_plain
from nmtkit.sandbox.worker.wire import MAX_REPLY_BYTES, BadMessageError, Channel, Outcome

scalars = (
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats() | st.text(max_size=5)
)
tensors = st.lists(st.integers(0, 3), max_size=3).map(lambda shape: torch.ones(shape))
values = st.recursive(
    scalars | tensors,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.tuples(st.text(max_size=2)), inner, max_size=3)
    ),
    max_leaves=10,
)
ANSWERS = [to_plain(x) for x in (1.5, [[2, 3]], torch.ones(2, 1), {("a",): 1})]


def received(body):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(len(body).to_bytes(4, "big") + body)
        return Channel(ours, MAX_REPLY_BYTES).receive(Outcome)


def across(value):
    return received(msgspec.msgpack.encode(Outcome(to_plain(value)))).value


@given(values)
def test_a_value_is_still_itself_on_the_other_side(value):
    assert difference(across(value), to_plain(value)) is None


@given(values, st.data())
def test_a_damaged_reply_is_refused_or_can_be_judged_and_shown(value, data):
    body = bytearray(msgspec.msgpack.encode(Outcome(to_plain([value]))))
    for _ in range(data.draw(st.integers(1, 3))):
        body[data.draw(st.integers(0, len(body) - 1))] = data.draw(st.integers(0, 255))
    try:
        got = received(bytes(body)).value
    except BadMessageError:
        return
    assert len(show(got)) < 1000
    assert sum(difference(got, answer) is None for answer in ANSWERS) <= 1


@pytest.mark.parametrize(
    "forged",
    [
        [2, [1, 2, 3], [2, 2], "int64"],
        [2, [], [20_000, 20_000, 0], "int64"],
        [0, [[2, [], [20_000, 0], "int64"]] * 100],
        "x" * 5000,
        b"bytes",
    ],
    ids=["misshapen", "vast and empty", "many vast and empty", "long text", "bytes"],
)
def test_forged_values_are_refused(forged):
    with pytest.raises(BadMessageError):
        received(msgspec.msgpack.encode({"value": forged}))


@pytest.mark.parametrize("depth", [20, 20_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(BadMessageError):
        received(b"\x81\xa5value" + b"\x92\x00\x91" * depth + b"\xc0")


def test_an_oversized_reply_is_refused_before_it_is_read():
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(BadMessageError, match="over the limit"):
        theirs.sendall((MAX_REPLY_BYTES + 1).to_bytes(4, "big"))
        Channel(ours, MAX_REPLY_BYTES).receive(Outcome)


def test_what_is_huge_endless_or_strange_is_equal_to_nothing():
    loop = []
    loop.append(loop)
    strange = [loop, range(10**12), torch.zeros(10**6), 10**30, iter([1]), object(), [0] * 10**6]
    assert all(isinstance(across(value), Opaque) for value in strange)
    assert across("\ud800") == "?"


@pytest.mark.parametrize(
    ("got", "want"),
    [
        ((2, 3), [2, 3]),
        (torch.tensor([[2, 3]]), [[2, 3]]),
        ([np.array([2, 3]), collections.deque([4]), range(2)], [[2, 3], [4], [0, 1]]),
        (np.array([[2], [3, 4]], dtype=object), [[2], [3, 4]]),
        ([np.float32(0.1), torch.tensor(7), np.array(2.5)], [0.1, 7, 2.5]),
        (1, 1.0),
        (1000.05, 1000.0),
        (torch.ones(2, dtype=torch.float64), torch.ones(2)),
        (collections.defaultdict(int, {(np.str_("a"),): np.int64(2)}), {("a",): 2}),
    ],
)
def test_what_serves_as_the_answer(got, want):
    assert difference(across(got), across(want)) is None
    assert not differs(across(got), across(want))


@pytest.mark.parametrize(
    ("got", "want", "says"),
    [
        ([2, 3], torch.tensor([2, 3]), "is a list, not a tensor"),
        (np.array([2, 3]), torch.tensor([2, 3]), "is a NumPy array, not a tensor"),
        (torch.ones(1), torch.ones(()), "has shape [1], not []"),
        (torch.ones(2).int(), torch.ones(2).long(), "has dtype int32"),
        (torch.ones(2).half(), torch.ones(2), "has dtype float16"),
        (
            torch.tensor([[1, 2], [3, 5]]),
            torch.tensor([[1, 2], [3, 4]]),
            "result[1][1] is 5, not 4",
        ),
        (math.nan, 0.0, "is nan"),
        (math.inf, 1e308, "is inf"),
        (-1e308, -math.inf, "not -inf"),
        (0.0003, 0.0, "is 0.0003"),
        (100_001, 100_000, "is 100001"),
        ([0.5], 0.5, "is [0.5]"),
        ([1, 2], [1], "has length 2, not 1"),
        ("ab", ["a", "b"], "not a list"),
        ({"a": 1}, {("a",): 1}, "lacks the key ('a',)"),
        ({("a",): 1, ("b",): 1}, {("a",): 1}, "extra key"),
    ],
)
def test_what_does_not(got, want, says):
    assert says in difference(across(got), across(want))
    assert differs(across(got), across(want))
