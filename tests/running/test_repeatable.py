"""The same file gives the same values in every run, and right code does not notice how."""

import pytest

from grading_support import COURSE
from nmtcourse.checking.extraction import extract_source
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.server import Server, fork_server
from nmtkit.sandbox.worker.wire import Case

PREAMBLE = """
import copy, dataclasses, datetime, enum, os, pickle, random, secrets, time, timeit, uuid
import numpy as np, torch
from time import perf_counter

class Node:
    def __init__(self, n): self.n = n
    def __deepcopy__(self, memo):
        memo[id(self)] = made = Node(self.n)
        return made
class Old(object):
    clock = time.time
class Pair(Node, tuple):
    pass
class Side(Old, enum.Enum):
    LEFT = 1
@dataclasses.dataclass(frozen=True)
class Key:
    n: int
EARLY = random.random(), np.random.default_rng().random(), torch.rand(1).item(), time.time()
MARK = object()
MARK_ID = id(MARK)

def waits():
    start = time.time()
    time.sleep(0.01)
    while time.time() - start < 0.02:
        pass
    return True
"""
CHANCY = [
    "EARLY",
    "[id([n]) for n in range(3)], hash(object()), hash(Node(1)), repr(Old())",
    "[node.n for node in set(map(Node, range(20)))]",
    "[x.item() for x in set(torch.arange(20))]",
    "torch.empty(50), torch.ones(2).long().new_empty(50), torch.Tensor(9)",
    "np.empty(50), np.empty_like(np.arange(50))",
    "time.time(), perf_counter(), time.time_ns(), timeit.default_timer()",
    "str(datetime.datetime.now())",
    "np.random.default_rng().random(), np.random.RandomState().rand(), random.Random().random()",
    "random.seed(), random.random(), np.random.seed(), np.random.rand()",
    "torch.seed(), torch.rand(2)",
    "os.urandom(4).hex(), secrets.token_hex(), str(uuid.uuid4())",
]
TRUE = [
    "id(MARK) == MARK_ID and len({id(node) for node in [*map(Node, range(999))]}) == 999",
    "Key(1) in {Key(1)} and Node(1) not in {Node(1)} and repr(Key(1)) == 'Key(n=1)'",
    "hash(Pair([1])) == hash((1,)) and hash(7) == 7 and Side(1) in {Side.LEFT}",
    "copy.deepcopy([Node(3)])[0].n == pickle.loads(pickle.dumps(Node(3))).n == 3",
    "time.time() < Old().clock() and waits()",
    "(datetime.datetime.now() - datetime.datetime(2020, 1, 1)).days > 0",
    "torch.empty(3).fill_(1).sum() == np.empty((0, 2)).sum() + 3",
    "np.empty(1, object)[0] is None and np.percentile([1, 3], 50) == 2",
    "random.Random(5).random() == random.Random(5).random() != random.Random().random()",
    "np.random.default_rng().random() != np.random.default_rng().random()",
]


def values(server, expressions):
    listed = ", ".join(f"lambda: ({expression})" for expression in expressions)
    source = f"{PREAMBLE}def f(n):\n    return [{listed}][n]()"
    runner = Runner(RunContext(server, COURSE.settings.limits, {}), extract_source(source, ["f"]))
    outcomes = runner.run("f", [Case(f"f({n})") for n in range(len(expressions))])
    assert [outcome.failure for outcome in outcomes] == [None] * len(expressions)
    return [outcome.value for outcome in outcomes]


def test_what_is_left_to_chance_repeats_under_another_server(server):
    with fork_server(COURSE.assignment("bleu"), judges=1, device="cpu") as [connection]:
        other = values(Server(connection), CHANCY)
    assert [*map(repr, values(server, CHANCY))] == [*map(repr, other)]


@pytest.mark.parametrize("expression", TRUE)
def test_right_code_keeps_working(server, expression):
    assert values(server, [f"bool({expression})"]) == [True]
