"""A sweep's outcomes as a table, a spreadsheet and a plot."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib.pyplot as plt
from rich import box
from rich.table import Table

from nmtcourse.plots.experiments import SweepPoint, sweep_figure
from nmtkit.files import replacing, write_atomically
from nmttranslator.decoding import Search
from nmttranslator.sweep import Outcome, describe

HEADINGS = "beam", "penalty", "alpha", "BLEU", "gain", "95% interval", "changed", "words", "seconds"


def table(outcomes: Sequence[Outcome]) -> Table:
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in HEADINGS:
        shown.add_column(heading, justify="right")
    for outcome in outcomes:
        shown.add_row(
            str(outcome.search.beam_size),
            outcome.search.penalty,
            f"{outcome.search.alpha:g}",
            f"{outcome.bleu:.2f}",
            f"{outcome.delta:+.2f}",
            f"{outcome.low:+.2f} to {outcome.high:+.2f}",
            str(outcome.changed),
            f"{outcome.mean_length:.2f}",
            f"{outcome.seconds:.1f}",
        )
    return shown


def write_csv(path: Path, outcomes: Sequence[Outcome], signature: str) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*Search._fields, *Outcome._fields[1:], "signature"])
    for search, *figures in outcomes:
        writer.writerow([*search, *(round(figure, 4) for figure in figures), signature])
    write_atomically(path, text.getvalue())


def write_plot(path: Path, outcomes: Sequence[Outcome], reference_length: float) -> None:
    plt.switch_backend("agg")  # A file needs no display.
    points = [
        SweepPoint(
            f"{o.search.penalty}, alpha {o.search.alpha:g}",
            o.search.beam_size,
            o.delta,
            o.low,
            o.high,
            o.mean_length,
        )
        for o in outcomes
    ]
    first = outcomes[0].search
    baseline = describe(first) if first.beam_size == 1 else "the first setting"
    figure = sweep_figure(points, reference_length, baseline)
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=150)
    plt.close(figure)
