"""Pictures for the padding lesson: batches, masks, and what the filler does and costs."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.patches import Rectangle
from torch import Tensor

from nmtcourse.plots.style import BLUE, GREEN, GREY, LIGHT_GREY, ORANGE, RED, panels
from nmtcourse.tokens import EOS, PAD, SOS
from nmtcourse.vocab import Vocabulary

WORD, MARKER = "#cfe6f5", "#fbe3ae"
_FILLS = {PAD: LIGHT_GREY, SOS: MARKER, EOS: MARKER}

Cell = tuple[str, str]  # A label and its fill.


def draw_tokens(vocab: Vocabulary, tensors: Mapping[str, Tensor] | Tensor) -> None:
    """Each titled Long[B, L] as a grid of words, one under the other."""
    tensors = {"the batch": tensors} if isinstance(tensors, Tensor) else tensors
    labels = dict(enumerate(vocab.pieces))  # Padding may have a value that is no token.
    heights = [len(ids) + 0.4 for ids in tensors.values()]
    width = max(3, *(ids.shape[1] for ids in tensors.values()))
    size = (0.95 * width, 0.27 * sum(heights) + 0.3 * len(heights))
    axes = panels(len(tensors), size=size, squeeze=False, height_ratios=heights)
    for panel, (title, ids) in zip(axes.flat, tensors.items(), strict=True):
        cells = [
            [(labels.get(i, str(i)), _FILLS.get(i, WORD)) for i in row] for row in ids.tolist()
        ]
        _grid(panel, cells, f"{title}: shape {tuple(ids.shape)}", width)
    plt.show()


def draw_mask(batch: Tensor, mask: Tensor) -> None:
    """The ids of `batch`, Long[B, L], beside its `mask`, Bool[B, L]."""
    rows, width = batch.shape
    left, right = panels(1, 2, size=(1.1 * width, 0.3 * rows + 0.4))
    ids = [[(str(i), _FILLS.get(i, WORD)) for i in row] for row in batch.tolist()]
    flags = [[(str(real), WORD if real else LIGHT_GREY) for real in row] for row in mask.tolist()]
    _grid(left, ids, "the batch", width)
    _grid(right, flags, "its mask", width)
    plt.show()


def draw_drift(distances: Mapping[str, Sequence[float]]) -> None:
    """For each way of padding and reading, how far the state moves with 0, 1, 2... pads."""
    panel = panels(size=(8, 3.2))
    for (label, values), colour in zip(distances.items(), (RED, ORANGE, GREEN), strict=False):
        panel.plot(values, "o-", color=colour, label=label, markersize=4)
    panel.set(xlabel="PAD tokens added", ylabel="distance from the unpadded state")
    title = "where the padding is; which state is read"
    panel.legend(title=title, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    plt.show()


def draw_waste(orders: Mapping[str, Sequence[Tensor]]) -> None:
    """For each titled list of masks Bool[B, L], a bar for each row: words, then filler."""
    axes = panels(1, len(orders), size=(8, 4.2), sharex=True, squeeze=False)
    for panel, (title, masks) in zip(axes.flat, orders.items(), strict=True):
        top = 0
        for mask in masks:
            rows = range(top, top + len(mask))
            filler = panel.barh(rows, mask.shape[1], height=1, color="#d0d0d0")
            words = panel.barh(rows, mask.sum(dim=1).tolist(), height=1, color=BLUE)
            top += len(mask) + 2
        real = sum(int(mask.sum()) for mask in masks) / sum(mask.numel() for mask in masks)
        panel.set(title=f"{title}: {1 - real:.0%} padding", xlabel="position", yticks=[])
        panel.set_ylim(top - 1, -2)
    axes.flat[0].set_ylabel("sentences, batch by batch")
    axes.flat[-1].legend([words, filler], ["real tokens", "PAD"], frameon=False)
    plt.show()


def _grid(panel: Any, cells: list[list[Cell]], title: str, width: int) -> None:
    for y, row in enumerate(cells):
        for x, (label, fill) in enumerate(row):
            panel.add_patch(Rectangle((x, y), 1, 1, facecolor=fill, edgecolor="white", lw=2))
            ink = GREY if fill == LIGHT_GREY else "black"
            panel.text(x + 0.5, y + 0.53, label, ha="center", va="center", color=ink, size=9)
    panel.set(xlim=(0, width), ylim=(len(cells) + 0.4, 0))
    panel.set_title(title, loc="left", size=10)
    panel.set_axis_off()
