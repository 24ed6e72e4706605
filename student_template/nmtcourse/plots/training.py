"""Pictures for the training lesson: losses by token, over time, and by sentence length."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from nmtcourse.plots.style import BLUE, SERIES, panels

LOSS = "loss per token"


def draw_token_losses(
    sentences: Sequence[Sequence[tuple[str, float]]], sources: Sequence[str] = ()
) -> None:
    """A panel for each sentence, with a bar for each (token, loss), and its source below."""
    widths = [len(sentence) for sentence in sentences]
    size = (min(0.75 * sum(widths) + 1, 12), 2.8)
    axes = panels(1, len(sentences), size=size, sharey=True, squeeze=False, width_ratios=widths)
    for panel, sentence in zip(axes.flat, sentences, strict=True):
        tokens, losses = zip(*sentence, strict=True)
        bars = panel.bar(range(len(tokens)), losses, color=BLUE)
        panel.bar_label(bars, fmt="%.2f", size=8)
        panel.set_xticks(range(len(tokens)), tokens, size=8, rotation=90 if sum(widths) > 20 else 0)
        panel.set_title(f"sum {sum(losses):.2f}, mean {sum(losses) / len(losses):.2f}", size=10)
        panel.margins(y=0.12)
    for panel, source in zip(
        axes.flat, [sources] if isinstance(sources, str) else sources, strict=False
    ):
        panel.set_xlabel(source, style="italic", parse_math=False)
    axes.flat[0].set_ylabel("loss")
    plt.show()


def draw_loss_curves(histories: Mapping[str, Sequence[tuple[float, float, float]]]) -> None:
    """For each model, its (epochs done, training loss, validation loss) over time."""
    panel = panels(size=(9, 3.6))
    for (name, history), colour in zip(histories.items(), SERIES, strict=False):
        epochs, training, validation = zip(*history, strict=True)
        panel.plot(epochs, training, "--", color=colour, label=f"{name}, training")
        panel.plot(epochs, validation, color=colour, label=f"{name}, validation")
    panel.set(xlabel="epochs", ylabel=f"{LOSS} (log scale)", yscale="log", xlim=(0, None))
    panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    panel.yaxis.set_minor_formatter(NullFormatter())
    panel.figure.legend(loc="outside right center", frameon=False)
    plt.show()


def draw_loss_by_length(losses: Mapping[str, Mapping[str, float]]) -> None:
    """For each model, its loss in each named group of lengths."""
    panel = panels(size=(7, 3.4))
    for (name, groups), colour in zip(losses.items(), SERIES, strict=False):
        panel.plot(list(groups), list(groups.values()), "o-", color=colour, label=name)
        for label, loss in groups.items():
            is_highest = loss == max(others[label] for others in losses.values())
            offset = {"xytext": (0, 6 if is_highest else -11), "textcoords": "offset points"}
            panel.annotate(f"{loss:.2f}", (label, loss), color=colour, ha="center", **offset)
    panel.margins(y=0.12)
    panel.set(xlabel="tokens in the source", ylabel=f"{LOSS} on test sentences")
    panel.legend(frameon=False)
    plt.show()
