"""What a student is told about lateness, here and on Gradescope."""

from datetime import datetime

from nmtkit.ledger.lateness import Charge, Rules
from nmtkit.results.text import counted, points


def late_words(rules: Rules, charge: Charge, due: datetime | None, time: datetime | None) -> str:
    said = ["It was handed in late."]
    if due and time:
        said = [
            f"It was due {rules.spoken(due)} and handed in {rules.spoken(time, due)}.",
            f"That counts as {counted(charge.days_late, 'day')} late.",
        ]
    if charge.free_days:
        said.append(f"Free late days cover {counted(charge.free_days, 'day')}.")
    if rules.is_past_last_day(charge.days_late - charge.free_days):
        said.append("That is past the last day for late work, so it earns 0.")
    elif charge.percent:
        said.append(f"It costs {points(charge.percent)}% of the points that you earned.")
    return " ".join(said)


def resubmission_words(rules: Rules) -> str:
    share = points(rules.resubmit.percent if rules.resubmit else 0)
    return f"It earns {share}% of what its code gains over the work that you handed in on time."
