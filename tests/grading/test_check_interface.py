"""What an author can write with `nmtkit.checks`, and what a student is then told."""

import math
import textwrap
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from grading_support import copy_course, failures
from nmtcourse import Batch
from nmtcourse.checking.values import Snapshot, difference, to_plain
from nmtcourse.checks import call, when
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.checks import arguments, is_plausible, tensor
from nmtkit.course import Course

REFERENCE = """
import random

def scale(numbers, by=2):
    if by < 0:
        raise ValueError(by)
    return [number * by for number in numbers]

def total(counts, array):
    return sum(counts.values()) + float(array.sum())

def split_heads(states, n_heads):
    batch, length, _ = states.shape
    return states.reshape(batch, length, n_heads, -1).transpose(1, 2)

def shuffled(items):
    return random.sample(items, len(items))

class Tally:
    def __init__(self, start):
        self.count = start

    def add(self, amount):
        self.count += amount
        return self.count
"""

CHECKS = '''
import numpy as np
import pytest
import torch

from nmtkit.checks import arguments, family, points, tolerance

def by(factor):
    @family(2)
    def scaled(draw):
        return arguments([draw.randint(1, 99)], by=factor)
    return scaled

@points("scale")
class TestDoubling:
    @points(1)
    def test_factor(self, student):
        """It doubles."""
        student.agrees_with_reference(by(2))

@points("scale")
class TestTripling:
    @points(1)
    def test_factor(self, student):
        """It triples."""
        student.agrees_with_reference(by(3))

@points("scale", 1)
def test_by_hand(student):
    """A tenth of 5 is a half."""
    assert student.scale([5], by=0.1) == [0.5]

@points("scale", 1)
@tolerance(1e-9)
def test_closely(student):
    """It is accurate."""
    assert student.scale([1.0], by=0.25) == [0.25]

@points("scale", 1)
def test_refusal(student):
    """A negative factor is refused."""
    with pytest.raises(ValueError):
        student.scale([1], by=-1)

@points("scale", 1)
@pytest.mark.parametrize("start", [4])
def test_round_trip(student, start):
    """Halving undoes doubling."""
    assert student.scale(student.scale([start]), by=0.5) == [start]

@points("total", 1)
def test_adds_up(student):
    """It adds everything."""
    assert student.total({"a": 1}, np.array([2.0, 3.0])) == 6

@points("total", 1)
def test_changes_nothing(student):
    """The arguments stay as they are."""
    student.leaves_arguments_unchanged()

@points("split_heads", 1)
def test_every_head_sees_every_token(student):
    """split_heads shares out the features, never the tokens."""
    states = torch.tensor([[[10], [20], [30]]]) + torch.arange(4)
    heads = student.split_heads(states, n_heads=2)
    assert heads.shape == (1, 2, 3, 2)
    assert heads[0, 0].tolist() == [[10, 11], [20, 21], [30, 31]]

@family(2)
def lists(draw):
    return arguments(draw.sample(range(99), 5))

@points("shuffled", 1)
def test_keeps_the_items(student):
    """No item is lost."""
    student.satisfies(lambda run: sorted(run.result) == sorted(run.given("items")), lists)

@points("shuffled", 1)
def test_keeps_the_length(student):
    """It is as long as before."""
    assert len(student.shuffled([1, 2, 3])) == 3, "Count the items."

@points("shuffled", 1)
def test_varies(student):
    """It does not always give the same order."""
    assert len({tuple(student.shuffled([1, 2, 3, 4])) for _ in range(8)}) > 1

@points("Tally", 1)
def test_remembers(student):
    """add carries on from the last call."""
    tally = student.Tally(10)
    assert tally.add(1) == 11
    assert tally.add(2) == 13
'''

PRODUCT = "[number * by for number in numbers]"
EDITS = {
    "reference": ("", ""),
    "other forms": (PRODUCT, f"__import__('numpy').array({PRODUCT})"),
    "other chances": (
        "random.sample(items, len(items))",
        "sorted(items, key=lambda _: random.random())",
    ),
    "never triples": ("number * by", "number * (2 if by == 3 else by)"),
    "rounds": ("number * by", "number * by + (1e-6 if by == 0.25 else 0)"),
    "accepts anything": ("raise ValueError(by)", "pass"),
    "no list": (PRODUCT, "None"),
    "tells tales": (PRODUCT, "scale.__dict__.setdefault('first', numbers)"),
    "empties the dict": ("sum(counts.values())", "counts.pop('a')"),
    "fills the array": ("float(array.sum())", "(float(array.sum()), array.fill(0))[0]"),
    "only reshapes": ("length, n_heads, -1).transpose(1, 2)", "n_heads, length, -1)"),
    "gives a list": ("transpose(1, 2)", "transpose(1, 2).tolist()"),
    "drops an item": ("len(items))", "len(items) - 1)"),
    "forgets": ("self.count += amount\n        return self.count", "return self.count + amount"),
    "cannot start": ("self.count = start", "self.count = begin"),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = copy_course(tmp_path_factory.mktemp("course"))
    with (root / "assignments/course.toml").open("a") as settings:
        points = "scale = 60, total = 10, split_heads = 10, shuffled = 10, Tally = 10"
        settings.write(f'\n[assignments.various]\ntitle = "Various"\npoints = {{ {points} }}\n')
    (root / "assignments/various").mkdir()
    (root / "solutions/nmtsolutions/various.py").write_text(REFERENCE)
    (root / "autograder/nmtgraders/test_various.py").write_text(textwrap.dedent(CHECKS))
    assert all(old in REFERENCE for old, _ in EDITS.values())
    sources = [REFERENCE.replace(old, new) for old, new in EDITS.values()]
    graded = grade_sources(Course.at(root).assignment("various"), sources)
    return dict(zip(EDITS, graded, strict=True))


@pytest.mark.parametrize("name", ["reference", "other forms", "other chances"])
def test_right_code_gets_full_marks(results, name):
    assert results[name].score == 100, (results[name].staff_notes, failures(results[name]))


@pytest.mark.parametrize(
    ("name", "check", "shown"),
    [
        ("never triples", "TestTripling.test_factor", "scale(numbers, by=3)"),
        ("rounds", "test_closely", "is 0.250001, not 0.25"),
        ("accepts anything", "test_refusal", "no error, but [-1]"),
        ("empties the dict", "test_changes_nothing", "`counts` changed"),
        ("fills the array", "test_changes_nothing", "`array` changed"),
        ("only reshapes", "test_every_head_sees_every_token", "result[0][0][1][0] is 12, not 20"),
        ("gives a list", "test_every_head_sees_every_token", "is a list, not a tensor"),
        ("forgets", "test_remembers", "Look at Tally.add. result is 12, not 13"),
        ("cannot start", "test_remembers", "your `__init__`"),
    ],
)
def test_a_slip_fails_its_own_check_with_an_example(results, name, check, shown):
    [failed] = failures(results[name])
    assert failed.id == check
    assert shown in repr(failed.example)


def test_a_predicate_is_explained_by_its_own_words(results):
    first, second = failures(results["drops an item"])
    assert first.example.expected == "a result that follows this rule"
    assert second.id == "test_keeps_the_length"


def test_a_result_that_breaks_the_test_is_the_students_failure(results):
    assert "test_round_trip[4]" in [check.id for check in failures(results["no list"])]


def test_a_written_out_call_shows_nothing_of_the_scoring_cases(results):
    examples = [check.example for check in failures(results["tells tales"]) if check.example]
    assert examples
    assert all(example.got in example.call for example in examples if "[" in example.got[:1])


@pytest.mark.parametrize(
    "value",
    [
        [(1,), (), {"a": {2: None}}, "it's", -math.inf, range(2)],
        Counter("aab"),
        Batch(torch.ones(1, 2), torch.tensor([True]), torch.zeros(0, 3, dtype=torch.long)),
        torch.tensor(0.1, dtype=torch.float64),
        np.arange(4, dtype=np.int32).reshape(2, 2),
        tensor([[1, 2.5]]),
    ],
)
def test_an_argument_is_the_same_in_the_worker(value):
    case = arguments(value).case("f", ["x"])
    scope = {"torch": torch}
    exec("\n".join(case.imports), scope)
    made = eval(case.variables["x"], scope)
    assert difference(to_plain(made), case.given["x"], tolerance=0) is None


@dataclass
class Holder:
    items: list


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ({"a": [1]}, lambda value: value["a"].append(2)),
        (np.array([math.nan, 1]), lambda value: value.fill(0)),
        (torch.tensor([math.nan]), lambda value: value.unsqueeze_(0)),
        ([{1}], lambda value: value[0].add(2)),
        (deque([1]), deque.pop),
        (Holder([1]), lambda value: value.items.clear()),
    ],
)
def test_a_change_is_seen_and_nothing_else(value, change):
    snapshot = Snapshot(value)
    assert not snapshot.changed()
    change(value)
    assert snapshot.changed()


@pytest.mark.parametrize("probability", [0.0, 0.01, 0.5, 0.9, 1.0])
@pytest.mark.parametrize("risk", [0.1, 1e-3, 1e-9])
def test_the_stated_risk_is_never_exceeded(probability, risk):
    refused = [count for count in range(201) if not is_plausible(count, 200, probability, risk)]
    chances = (math.comb(200, k) * probability**k * (1 - probability) ** (200 - k) for k in refused)
    assert refused
    assert sum(chances) <= risk


@pytest.mark.parametrize(("result", "hint"), [([1], "short"), ([2, 1], "reversed"), (7, "")])
def test_a_public_hint_is_shown_only_when_it_fits(result, hint):
    hints = [when((2, 1), "reversed"), when(lambda got: len(got) < 2, "short")]
    with pytest.raises(AssertionError) as failure:
        call(lambda items: result, [1, 2]).returns([1, 2], hint=hints)
    found = failure.value
    assert (found.call, found.expected, found.got) == ("<lambda>([1, 2])", "[1, 2]", str(result))
    assert (found.hint, found.diagnosed) == (hint, bool(hint))
