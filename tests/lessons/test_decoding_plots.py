"""The decoding lessons' pictures hold what they were given."""

import matplotlib.pyplot as plt
import pytest
import torch

from nmtcourse import EOS, UNK
from nmtcourse.plots.beam_search import plot_penalties, plot_tree
from nmtcourse.plots.experiments import SweepPoint, sweep_figure
from nmtcourse.plots.greedy import plot_attention, plot_running_totals
from nmtcourse.toys import FAREWELLS, farewell_model
from nmtcourse.tracing import Trace, trace_search
from nmtsolutions.beam_search import beam_search, length_penalty

NOT_MATHS = r"$\oops$"  # Matplotlib would try to typeset this, and fail.


@pytest.fixture(autouse=True)
def off_screen(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.gcf().canvas.draw())
    yield
    plt.close("all")


def test_the_tree_has_a_box_for_each_node_and_a_thick_line_to_the_winner():
    src = torch.tensor([[UNK, EOS]])
    trace = trace_search(beam_search, farewell_model(), src, max_len=3, alpha=1, penalty="power")

    plot_tree(trace, [NOT_MATHS if piece == "Nos" else piece for piece in FAREWELLS.pieces])

    (panel,) = plt.gcf().axes
    boxes = {text.get_position(): text.get_text() for text in panel.texts}
    assert len(boxes) == 1 + 3 + 5 + 3
    assert (boxes[1, 2], boxes[3, 0]) == (f"{NOT_MATHS}\n-1.27", "<eos>\n-1.38\nscore -0.345")
    thick = [tuple(line.get_xydata()[-1]) for line in panel.lines if line.get_linewidth() > 1]
    assert thick == [(1, 2), (2, 1), (3, 0)]


def test_steps_from_which_nothing_was_returned_are_only_counted():
    trace = trace_search(beam_search, farewell_model(), torch.tensor([[UNK, EOS]]), max_len=5)

    plot_tree(trace, FAREWELLS.pieces)

    assert plt.gca().get_xticks().tolist() == [1, 2, 3]
    assert plt.gca().get_xlabel() == "step (the first 3 of 5)"


def test_an_empty_search_is_drawn_as_its_root():
    plot_tree(Trace([], []), FAREWELLS.pieces)

    assert [text.get_text() for text in plt.gca().texts] == ["<sos>\n0.00"]


def test_the_penalty_curves_come_from_the_function_given():
    plot_penalties(length_penalty, alphas=[1.0])

    at_seven = [dict(panel.lines[0].get_xydata())[7] for panel in plt.gcf().axes]
    assert at_seven == [7, 2]


def test_attention_has_the_source_across_and_the_target_down():
    plot_attention(torch.eye(2, 3, requires_grad=True), ["a", NOT_MATHS, "c"], ["x", "y"])

    panel = plt.gcf().axes[0]
    assert [label.get_text() for label in panel.get_xticklabels()] == ["a", NOT_MATHS, "c"]
    assert panel.images[0].get_array().tolist() == [[1, 0, 0], [0, 1, 0]]


def test_running_totals_start_at_zero_and_add_up():
    plot_running_totals({"a": (["x", NOT_MATHS], [-1, -2]), "b": (["z"], [-1.5])}, NOT_MATHS)

    assert [list(line.get_ydata()) for line in plt.gca().lines] == [[0, -1, -3], [0, -1.5]]


def test_the_sweep_draws_each_interval_even_if_it_misses_its_estimate():
    points = [SweepPoint("on", 8, 1.0, 1.2, 2.0, 6.5), SweepPoint("on", 2, 0.5, -0.1, 0.9, 7.0)]

    gain, length = sweep_figure(points, reference_length=7.5).axes

    assert [bar[:, 1].tolist() for bar in gain.collections[0].get_segments()] == [
        [-0.1, 0.9],
        [1.2, 2.0],
    ]
    assert [label.get_text() for label in length.get_xticklabels()] == ["2", "8"]
    assert [list(line.get_ydata()) for line in length.lines] == [[7.0, 6.5], [7.5, 7.5]]
