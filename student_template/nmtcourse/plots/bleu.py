"""Pictures for the BLEU lesson. Scores come in from 0 to 1, and are drawn times 100."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np

from nmtcourse.plots.style import BLUE, GREY, ORANGE, panels

SCORE = "100 \N{MULTIPLICATION SIGN} BLEU"


def draw_precisions(attempts: Mapping[str, Sequence[tuple[int, int]]]) -> None:
    """A panel for each hypothesis, with its (matches, total) at orders 1, 2, 3..."""
    axes = panels(1, len(attempts), size=(2.9 * len(attempts), 2.6), sharey=True, squeeze=False)
    for panel, (text, counts) in zip(axes.flat, attempts.items(), strict=True):
        orders = [str(order) for order in range(1, len(counts) + 1)]
        bars = panel.bar(orders, [hits / max(total, 1) for hits, total in counts], color=BLUE)
        panel.bar_label(bars, [f"{hits}/{total}" for hits, total in counts], size=9)
        panel.set(xlabel="order", ylim=(0, 1.15))
        panel.set_title(text, size=9, style="italic", parse_math=False)
    axes.flat[0].set_ylabel("clipped precision")
    plt.show()


def draw_brevity(penalties: Mapping[int, float], ref_len: int) -> None:
    """The penalty at each hypothesis length."""
    panel = panels(size=(6, 2.8))
    panel.plot(list(penalties), list(penalties.values()), "o-", color=BLUE, markersize=4)
    panel.axvline(ref_len, color=GREY, linestyle=":")
    panel.text(ref_len, 0.05, " the reference's length", color=GREY)
    panel.set(xlabel="tokens in the hypothesis", ylabel="brevity penalty")
    plt.show()


def draw_scores(scores: Mapping[str, float]) -> None:
    """A labelled bar for each score."""
    panel = panels(size=(7, 0.4 * len(scores) + 0.7))
    bars = panel.barh(list(scores), [100 * score for score in scores.values()], color=BLUE)
    panel.bar_label(bars, fmt="%.1f", padding=3)
    panel.set(xlabel=SCORE, xlim=(0, 100))
    panel.invert_yaxis()
    plt.show()


def draw_spread(scores: Mapping[int, Sequence[float]], whole: float) -> None:
    """For each size of test set, a dot for each draw's score; a line for the `whole` set's."""
    panel = panels(size=(7, 3.4))
    for column, drawn in enumerate(scores.values()):
        across = column + np.linspace(-0.18, 0.18, len(drawn))
        panel.plot(across, [100 * score for score in drawn], "o", color=BLUE, alpha=0.5, ms=4)
    panel.axhline(100 * whole, color=ORANGE, label="on all the test sentences", zorder=0)
    panel.set_xticks(range(len(scores)), [f"{size:,}" for size in scores])
    panel.set(xlabel="sentences in the test set", ylabel=SCORE)
    panel.legend(frameon=False)
    plt.show()
