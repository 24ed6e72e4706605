"""A search as a tree, and the curves of the length penalties."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from nmtcourse.plots.style import BLUE, GREEN, GREY, LIGHT_GREY, ORANGE, RED, SERIES, panels
from nmtcourse.tokens import SOS
from nmtcourse.tracing import Fate, Node, Trace

_BOXES: dict[Fate, dict[str, Any]] = {
    "continued": {"facecolor": "#dcecf7", "edgecolor": BLUE},
    "dropped": {"facecolor": "white", "edgecolor": "#b5b5b5", "linestyle": "--"},
    "returned": {"facecolor": "#d6f2e9", "edgecolor": GREEN, "linewidth": 2},
    "winner": {"facecolor": "#ffe3a3", "edgecolor": ORANGE, "linewidth": 3},
    "wrong state": {"facecolor": "#fbdcc8", "edgecolor": RED, "linewidth": 2, "linestyle": ":"},
}
_STEPS_THAT_FIT = 8
_HALF_BOX = 0.2  # In steps: lines meet a box at its sides, so that they do not cross other boxes.


def plot_tree(trace: Trace, pieces: Sequence[str]) -> None:
    """A column for each step, likeliest at the top; `pieces[i]` is how token `i` is written.

    It stops after the longest returned hypothesis, or sooner for room, but never before the winner.
    """
    ends = [len(found.tokens) - 1 for found in trace.result] or [len(trace.steps)]
    drawn = max(ends[0], min(max(ends), _STEPS_THAT_FIT))
    columns = [[Node((SOS,), 0.0, "continued")], *trace.steps[:drawn]]
    places = {
        node.tokens: (x, y) for x, nodes in enumerate(columns) for y, node in enumerate(nodes)
    }
    winning = trace.path(trace.result[0].tokens) if trace.result else []
    height = max(map(len, columns))
    extra_lines = max(pieces[tokens[-1]].count("\n") for tokens in places)
    scores = {tuple(found.tokens): f"\nscore {found.score:.3f}" for found in trace.result}
    row_inches = 0.74 + 0.16 * extra_lines
    panel = panels(size=(max(6.5, 0.6 + 1.1 * len(columns)), 1.3 + row_inches * height))
    for node in (node for nodes in columns for node in nodes):
        panel.text(
            *places[node.tokens],
            f"{pieces[node.tokens[-1]]}\n{node.log_prob:.2f}{scores.get(node.tokens, '')}",
            color=GREY if node.fate == "dropped" else "black",
            bbox={"boxstyle": "round", **_BOXES[node.fate]},
            ha="center",
            va="center",
            fontsize=9,
            parse_math=False,
        )
        if parent := places.get(node.tokens[:-1]):
            _branch(panel, parent, places[node.tokens], node.fate, node in winning)

    panel.set(xlim=(-0.5, len(columns) - 0.5), ylim=(height - 0.4, -0.6), yticks=[])
    rest = f" (the first {drawn} of {len(trace.steps)})" if trace.steps[drawn:] else ""
    panel.set(xticks=range(1, len(columns)), xlabel=f"step{rest}")
    panel.spines[["left", "bottom"]].set_visible(False)
    fates = [fate for fate in _BOXES if fate != "wrong state" or trace.mixed_up]
    keys = [Patch(label=fate, **_BOXES[fate]) for fate in fates]
    panel.figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    plt.show()


def _branch(
    panel: Axes, parent: tuple[int, int], child: tuple[int, int], fate: Fate, wins: bool
) -> None:
    colour = ORANGE if wins else "#c9c9c9" if fate == "dropped" else BLUE
    xs = [parent[0], parent[0] + _HALF_BOX, child[0] - _HALF_BOX, child[0]]
    ys = [parent[1], parent[1], child[1], child[1]]
    panel.plot(xs, ys, color=colour, linewidth=3 if wins else 1, zorder=2 if wins else 1)


def plot_penalties(
    penalty: Callable[[int, float, str], float], alphas: Sequence[float] = (0.0, 0.6, 1.0)
) -> None:
    """`penalty(length, alpha, kind)` against the length, for both kinds, on one scale."""
    lengths = range(1, 31)
    both = panels(1, 2, size=(9, 3.4), sharey=True)
    for panel, kind in zip(both, ("power", "gnmt"), strict=True):
        for alpha, colour in zip(alphas, cycle(SERIES)):
            values = [float(penalty(length, alpha, kind)) for length in lengths]
            panel.plot(lengths, values, color=colour, label=f"alpha = {alpha:g}")
        panel.set(title=f'"{kind}"', xlabel="length in tokens")
        panel.grid(color=LIGHT_GREY)
    both[0].set_ylabel("what the log-probability is divided by")
    both[0].legend(frameon=False)
    plt.show()
