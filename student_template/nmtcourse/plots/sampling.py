"""What the sampling settings do to a distribution, to variety and to quality."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt

from nmtcourse.plots.style import BLUE, GREY, RED, SERIES, panels
from nmtcourse.sampling_results import Scores, differences, estimate

_MARKERS = "osD^vPX"


def plot_distributions(
    results: Mapping[str, Sequence[Sequence[float]]], row_names: Sequence[str]
) -> None:
    """A column for each setting, and a row for each row of its probabilities."""
    count = len(next(iter(results.values())))
    size = (2.1 * len(results), 2 * count)
    axes = panels(count, len(results), size=size, sharex=True, sharey=True, squeeze=False)
    for column, (setting, rows) in zip(axes.T, results.items(), strict=True):
        column[0].set_title(setting, fontsize="medium")
        column[-1].set_xlabel("token id")
        for panel, row in zip(column, rows, strict=True):
            removed = [token for token, probability in enumerate(row) if probability == 0]
            panel.bar(range(len(row)), row, color=BLUE)
            panel.plot(removed, [0.04] * len(removed), "x", color=RED, label="removed")
            panel.set(xticks=range(len(row)), ylim=(0, 1.02))
    for panel, name in zip(axes[:, 0], row_names, strict=False):
        panel.set_ylabel(f"{name}\nprobability")
    axes[0, -1].legend(frameon=False)
    plt.show()


def plot_variety(variety: Scores, quality: Scores) -> None:
    """One point for each setting, with 95% intervals in both directions."""
    panel = panels(size=(8, 4.2))
    for number, name in enumerate(variety):
        x, y = estimate(variety[name]), estimate(quality[name])
        style = {"color": SERIES[number % len(SERIES)], "marker": _MARKERS[number % len(_MARKERS)]}
        panel.errorbar(x.mean, y.mean, y.error, x.error, label=name, linewidth=1, ls="", **style)
    panel.set(
        title="Variety against quality, with 95% intervals",
        xlabel="variety: how often two samples differ (%)",
        ylabel="quality: mean chrF of a sample",
    )
    panel.figure.legend(loc="outside right center", frameon=False)
    plt.show()


def plot_differences(scores: Mapping[str, Scores], baseline: str) -> None:
    """A panel for each metric: each method's difference from the baseline, with its interval."""
    axes = panels(1, len(scores), size=(4.5 * len(scores), 3), sharey=True, squeeze=False)[0]
    for panel, (metric, by_method) in zip(axes, scores.items(), strict=True):
        found = differences(by_method, baseline)
        means, errors = zip(*found.values(), strict=True)
        panel.errorbar(means, list(found), xerr=errors, fmt="o", color=BLUE, capsize=3)
        panel.axvline(0, color=GREY, linestyle="--", linewidth=1)
        panel.set_xlabel(f"{metric}(method) - {metric}({baseline})")
        panel.margins(y=0.15)
    axes[0].invert_yaxis()
    axes[0].figure.suptitle(f"Each method against {baseline}, with 95% intervals")
    plt.show()
