"""Draw this lesson's pictures again: `python assignments/transformer/draw_pictures.py`."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Patch, Rectangle
from PIL import Image

from nmtcourse.plots.style import BLUE, GREY, LIGHT_GREY, ORANGE

FILES = Path(__file__).parents[1] / "files"
PALE_BLUE, PALE_ORANGE, INK = "#cfe5f3", "#fbe3b0", "#444444"
SEQUENCE = ["We", "sing", "EOS", "SOS", "Cantamos", "."]
SOURCE_LENGTH = 3


def canvas(columns: int, size: tuple[float, float], **options: object) -> list[Axes]:
    _, axes = plt.subplots(1, columns, figsize=size, layout="constrained", squeeze=False, **options)
    for panel in axes.flat:
        panel.set_aspect("equal")
        panel.axis("off")
    return list(axes.flat)


def box(panel: Axes, x: float, y: float, text: str, colour: str, width: float = 1) -> None:
    """A box of height 1, with its middle at (x, y)."""
    panel.add_patch(Rectangle((x - width / 2, y - 0.5), width, 1, facecolor=colour, edgecolor=GREY))
    panel.text(x, y, text, ha="center", va="center", color="white" if colour == BLUE else "black")


def arrow(panel: Axes, *points: tuple[float, float], colour: str = INK) -> None:
    panel.plot(*zip(*points[:-1], strict=True), color=colour, linewidth=1.2)
    style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "linewidth": 1.2}
    panel.annotate("", points[-1], points[-2], arrowprops=style)


def key(panel: Axes, entries: dict[str, str]) -> None:
    patches = [Patch(facecolor=fill, edgecolor=GREY, label=text) for text, fill in entries.items()]
    panel.figure.legend(handles=patches, loc="outside lower center", ncols=4, frameon=False)


def grid(
    panel: Axes,
    title: str,
    rows: Sequence[int],
    fill: Callable[[int, int], str],
    tokens: Sequence[str] = SEQUENCE,
) -> None:
    """A mask of six tokens, with these of its rows."""
    for t in rows:
        panel.text(-0.7, -t, tokens[t], ha="right", va="center")
        for s in range(len(tokens)):
            box(panel, s, -t, "", fill(t, s))
    for s, token in enumerate(tokens):
        panel.text(s + 0.2, -5.65, token, ha="right", va="top", rotation=40)
    panel.text(-3.3, -2.5, "the token that reads", rotation=90, va="center", style="italic")
    panel.text(2.5, -7.6, "the token that is read", ha="center", style="italic")
    panel.text(2.5, 0.9, title, ha="center", weight="bold", size=11)
    panel.set(xlim=(-3.5, 6.5), ylim=(-7.9, 1.6))


def causal(t: int, s: int) -> str:
    return BLUE if s <= t else "white"


def draw_mask() -> None:
    whole, last = canvas(2, (8.6, 4.3))
    grid(whole, "All six tokens are new", range(6), causal)
    grid(last, "Four earlier tokens, two new ones", range(4, 6), causal)
    last.add_patch(Rectangle((-0.5, -3.5), 6, 4, fill=False, edgecolor=GREY, linestyle=":"))
    last.text(2.5, -1.5, "these rows were\ncomputed earlier", ha="center", va="center", color=GREY)
    key(whole, {"True: may read": BLUE, "False: hidden": "white"})


def draw_padding() -> None:
    [panel] = canvas(1, (5.4, 4.3))
    tokens = ["Sing", "EOS", "PAD", "PAD", "SOS", "Canta"]

    def fill(t: int, s: int) -> str:
        return "white" if tokens[s] == "PAD" else causal(t, s)

    grid(panel, "The mask of a padded row", range(6), fill, tokens)
    for t, position in enumerate([0, 1, None, None, 2, 3]):
        text = "no position" if position is None else f"position {position}"
        panel.text(5.8, -t, text, va="center", color=GREY if position is None else "black")
    panel.set_xlim(-3.5, 8.3)
    key(panel, {"True: may read": BLUE, "False: hidden": "white"})


def draw_rotation() -> None:
    features, *dials = canvas(3, (9.6, 3.6), width_ratios=[1.15, 1, 1])
    for place in range(4):
        box(features, place, 0, f"x[{place}]", (PALE_BLUE, PALE_ORANGE)[place % 2])
    for pair, (side, colour) in enumerate([(1, BLUE), (-1, ORANGE)]):
        ends = [pair, pair, pair + 2, pair + 2]
        features.plot(ends, [side * y for y in (0.5, 0.9, 0.9, 0.5)], color=colour)
        features.text(pair + 1, side * 1.2, f"pair {pair}: (a, b)", ha="center", va="center")
        _dial(dials[pair], pair, colour)
    features.set(xlim=(-0.7, 3.7), ylim=(-1.9, 1.9))
    features.set_title("One head, with E = 4 and base 16", weight="bold", size=11)


def _dial(panel: Axes, pair: int, colour: str) -> None:
    speed = 16 ** (-2 * pair / 4)
    panel.add_patch(Circle((0, 0), 1, fill=False, edgecolor=LIGHT_GREY, linewidth=1.5))
    panel.plot([-1, 1, math.nan, 0, 0], [0, 0, math.nan, -1, 1], color=LIGHT_GREY, zorder=0)
    for position in range(5):
        a, b = math.cos(position * speed), math.sin(position * speed)
        arrow(panel, (0, 0), (a, b), colour=colour)
        panel.text(1.17 * a, 1.17 * b, str(position), ha="center", va="center")
    panel.text(0.8, -0.17, "a", style="italic")
    panel.text(0.05, 0.85, "b", style="italic")
    panel.text(0, -1.35, "(1, 0) at positions 0 to 4", ha="center", style="italic")
    panel.set(xlim=(-1.4, 1.4), ylim=(-1.45, 1.35))
    panel.set_title(f"Pair {pair}: t = position * {speed:g}", weight="bold", size=11)


def draw_block() -> None:
    [panel] = canvas(1, (10, 2.7))
    for x, text in [(3, "rms_norm"), (6, "attention"), (11.4, "rms_norm"), (19, "down")]:
        box(panel, x, 0, text, PALE_BLUE, 2.2)
    box(panel, 14.6, 0.7, "silu(gate)", PALE_BLUE, 2.2)
    box(panel, 14.6, -0.7, "up", PALE_BLUE, 2.2)
    for x, y, sign in [(8.2, 2.2, "+"), (21, 2.2, "+"), (16.8, 0, "*")]:
        panel.add_patch(Circle((x, y), 0.35, facecolor="white", edgecolor=GREY))
        panel.text(x, y - 0.1 * (sign == "*"), sign, ha="center", va="center", size=13)
    for start, end in [(0.5, 7.85), (8.55, 20.65), (21.35, 22.3)]:
        arrow(panel, (start, 2.2), (end, 2.2))
    for path in [
        [(1.1, 2.2), (1.1, 0), (1.9, 0)],
        [(4.1, 0), (4.9, 0)],
        [(7.1, 0), (8.2, 0), (8.2, 1.85)],
        [(9.5, 2.2), (9.5, 0), (10.3, 0)],
        *([(12.5, 0), (12.9, 0), (12.9, y), (13.5, y)] for y in (0.7, -0.7)),
        *([(15.7, y), (16.8, y), (16.8, y / 2)] for y in (0.7, -0.7)),
        [(17.15, 0), (17.9, 0)],
        [(20.1, 0), (21, 0), (21, 1.85)],
        [(5.3, -1.4), (5.3, -0.5)],
        [(6.7, -0.5), (6.7, -1.4)],
    ]:
        arrow(panel, *path)
    labels = {"x": (0.2, 2.2), "h": (9.5, 2.6), "y": (22.6, 2.2), "z": (12.7, 1)}
    for text, place in (labels | {"past": (5.1, -1.8), "present": (6.9, -1.8)}).items():
        panel.text(*place, text, ha="center", va="center", size=11, style="italic")
    panel.set(xlim=(-0.2, 23), ylim=(-2.3, 3.1))


def draw_cache() -> None:
    [panel] = canvas(1, (9.6, 5.2))
    long, short = ["We", "sing", "well", "EOS"], ["Sing", "EOS", "PAD", "PAD"]
    long, short = [*long, "SOS", "Cantamos"], [*short, "SOS", "Canta"]
    stages = {
        "encode(src)": ([long, short], 0, 4),
        "step, fed SOS and SOS": ([long, short], 4, 5),
        "step, fed Cantamos and Canta": ([long, short], 5, 6),
        "state.select([1, 1])": ([short, short], 6, 6),
    }
    tops = [-2.7 * number for number in range(len(stages))]
    for top, (title, (rows, kept, length)) in zip(tops, stages.items(), strict=True):
        panel.text(-4.8, top - 0.5, title, ha="center", va="center", family="monospace")
        for row, tokens in enumerate(rows):
            _cached_row(panel, top - row, tokens[:length], kept)
    for top, below in pairwise(tops):
        arrow(panel, (-4.8, top - 1), (-4.8, below), colour=GREY)
    panel.text(-1.25, 0.9, "The numbers are positions.", style="italic")
    panel.set(xlim=(-8.4, 14), ylim=(-9.8, 1.5))
    fills = {"computed by this call": BLUE, "taken from the state": PALE_BLUE}
    key(panel, fills | {"padding: never read": "white"})


def _cached_row(panel: Axes, y: float, tokens: list[str], kept: int) -> None:
    for column, token in enumerate(tokens):
        position = sum(earlier != "PAD" for earlier in tokens[:column])
        fill = "white" if token == "PAD" else PALE_BLUE if column < kept else BLUE
        box(panel, 2.5 * column, y, token if token == "PAD" else f"{position} {token}", fill, 2.5)


def draw_designs() -> None:
    def in_two_parts(t: int, s: int) -> str:
        if s >= SOURCE_LENGTH:
            return causal(t, s)
        return ORANGE if t < SOURCE_LENGTH else PALE_BLUE

    two, one = canvas(2, (8.6, 4.3))
    grid(two, "Encoder-decoder", range(6), in_two_parts)
    grid(one, "Decoder-only", range(6), causal)
    fills = {"the encoder's self-attention": ORANGE, "cross-attention": PALE_BLUE}
    key(two, fills | {"the decoder's self-attention": BLUE})


def main() -> None:
    plt.switch_backend("agg")
    for draw in (draw_mask, draw_rotation, draw_block, draw_padding, draw_cache, draw_designs):
        path = FILES / f"transformer_{draw.__name__.removeprefix('draw_')}.png"
        draw()
        plt.savefig(path, dpi=90)
        Image.open(path).convert("RGB").quantize(48).save(path)  # Every notebook embeds it.
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
