"""Pictures for the Transformer lesson: rotated scores, two models, the cache, and the heads."""

from collections.abc import Mapping, Sequence
from statistics import mean, stdev

import matplotlib.pyplot as plt
from torch import Tensor

from nmtcourse.errors import InputError
from nmtcourse.plots.style import BLUE, GREY, SERIES, panels

_STANDARD_ERRORS = 1.96  # In a 95% interval.


def mean_with_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """(mean, low, high). The interval is a 95% one if there are many values."""
    if len(values) < 2:
        raise InputError("An interval needs at least 2 sentences.")
    middle, margin = mean(values), _STANDARD_ERRORS * stdev(values) / len(values) ** 0.5
    return middle, middle - margin, middle + margin


def plot_scores(scores: Tensor) -> None:
    """`scores` Float[L, L] has a row for each position of the query."""
    panel = panels(size=(4.8, 3.8))
    image = panel.imshow(scores.tolist(), cmap="Blues")
    panel.set(xlabel="the position of the key", ylabel="the position of the query")
    panel.locator_params(integer=True)
    panel.figure.colorbar(image, label="dot product")
    plt.show()


def plot_differences(differences: Mapping[str, Sequence[float]], label: str) -> None:
    """A row for each named (difference, low, high), beside a line at 0."""
    panel = panels(size=(7.5, 1.2 + 0.45 * len(differences)))
    middles, lows, highs = zip(*differences.values(), strict=True)
    places = range(len(differences))
    panel.hlines(places, lows, highs, color=BLUE)
    panel.plot(middles, places, "o", color=BLUE)
    panel.axvline(0, color=GREY, linestyle="--", linewidth=1)
    panel.set_yticks(places, differences)
    panel.set(xlabel=f"{label}, with 95% intervals", ylim=(len(places) - 0.5, -0.5))
    plt.show()


def plot_costs(costs: Mapping[str, Mapping[int, tuple[float, float]]]) -> None:
    """For each way of decoding and each length, its (positions computed, seconds)."""
    axes = panels(1, 2, size=(9.5, 3.4))
    for part, (panel, label) in enumerate(
        zip(axes, ("positions computed", "seconds"), strict=True)
    ):
        for (name, by_length), colour in zip(costs.items(), SERIES, strict=False):
            amounts = [cost[part] for cost in by_length.values()]
            panel.plot(list(by_length), amounts, "o-", color=colour, label=name)
        panel.set(xlabel="tokens written", ylabel=label, xlim=(0, None))
    axes[0].set(yscale="log", ylabel="positions computed (log scale)")
    axes[1].set_ylim(bottom=0)
    axes[0].legend(frameon=False)
    plt.show()


def plot_heads(weights: Tensor, source: Sequence[str], target: Sequence[str]) -> None:
    """`weights` Float[layers, N, T, S] as a map for each head, with a row for each target token."""
    layers, heads = weights.shape[:2]
    size = (2 + heads * (0.3 + 0.2 * len(source)), 1 + layers * (0.4 + 0.19 * len(target)))
    axes = panels(layers, heads, size=size, sharex=True, sharey=True, squeeze=False)
    for number, panel in enumerate(axes.flat):
        layer, head = divmod(number, heads)
        shares = weights[layer, head].tolist()
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        panel.set_title(f"block {layer}, head {head}", size=10)
        panel.set_xticks(range(len(source)), source, rotation=90, size=9, parse_math=False)
        panel.set_yticks(range(len(target)), target, size=9, parse_math=False)
    figure = axes[0, 0].figure
    figure.supxlabel("the source token that is read", size=10)
    figure.supylabel("the token being written", size=10)
    figure.colorbar(image, ax=axes, label="attention", shrink=0.5)
    plt.show()
