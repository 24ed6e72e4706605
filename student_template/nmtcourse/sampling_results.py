"""Means with intervals, and what they show in words, for the lesson on sampling."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

# For each method or setting, one number for each sentence. The sentences are the same for all.
Scores = Mapping[str, Sequence[float]]

_FEWEST_SENTENCES = 30  # With fewer, the normal approximation gives intervals that are too narrow.


class Estimate(NamedTuple):
    """A mean, and half the width of its 95% interval."""

    mean: float
    error: float


def estimate(values: Sequence[float]) -> Estimate:
    """By the normal approximation. One value alone gives an endless interval."""
    spread = np.std(values, ddof=1) if len(values) > 1 else np.inf
    return Estimate(float(np.mean(values)), float(1.96 * spread / np.sqrt(len(values))))


def differences(scores: Scores, baseline: str) -> dict[str, Estimate]:
    """score(method) - score(baseline), sentence by sentence, for each other method."""
    return {
        method: estimate(np.subtract(values, scores[baseline]).tolist())
        for method, values in scores.items()
        if method != baseline
    }


def describe_differences(metric: str, scores: Scores, baseline: str) -> str:
    """One line for each method: its difference from the baseline, and what that shows."""
    count = len(scores[baseline])
    lines = [f"{metric}(method) - {metric}({baseline}), on {count} sentences:"]
    for method, (mean, error) in differences(scores, baseline).items():
        interval = f"({mean - error:+.1f} to {mean + error:+.1f})"
        lines.append(f"  {method:<17}{mean:+6.1f}  {interval:<18}{_verdict(mean, error, count)}")
    return "\n".join(lines)


def describe_variety(variety: Scores, quality: Scores, baseline: str) -> str:
    """Each setting's means, from the least variety to the most, and then its change in chrF.

    If `baseline` is not one of the settings, the first is used.
    """
    baseline = baseline if baseline in quality else next(iter(quality))
    names = sorted(variety, key=lambda name: estimate(variety[name]).mean)
    lines = [f"  {'':<17}variety   chrF"]
    lines += [f"  {n:<17}{np.mean(variety[n]):6.0f}% {np.mean(quality[n]):6.1f}" for n in names]
    changes = describe_differences("chrF", {name: quality[name] for name in names}, baseline)
    return "\n".join([*lines, "", changes] if len(names) > 1 else lines)


def _verdict(mean: float, error: float, count: int) -> str:
    if count < _FEWEST_SENTENCES:
        return "too few sentences to tell"
    if abs(mean) <= error:
        return "no difference is shown"
    return "better" if mean > 0 else "worse"
