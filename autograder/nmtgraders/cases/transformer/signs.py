"""Signs that prove a mistake from one wrong run, however the student's code is organised."""

import re

from nmtkit.checks import Run, Sign, difference

from .model import OTHER_ROUTE


def _error(run: Run) -> str:
    return run.got.failure.message if run.got.failure else ""


def raises(pattern: str) -> Sign:
    return lambda run: bool(re.search(pattern, _error(run)))


mixes_devices = raises("same device")


def has_right_values(run: Run) -> bool:
    """In a check of gradients, it is then only they that are wrong."""
    return not run.got.failure and difference(run.got.value, run.want.value) is None


def is_right_by_the_other_route(run: Run) -> bool:
    if run.got.failure or OTHER_ROUTE not in run.case.observe:
        return False
    return difference(run.got.part(OTHER_ROUTE), run.want.part(OTHER_ROUTE)) is None


def computes_one_position(run: Run) -> bool:
    """A right step gives exactly 1. The smallest waste, the target alone, gives 4."""
    return all(0 < positions < 2 for positions in run.result)


def computes_earlier_positions(run: Run) -> bool:
    return bool(max(run.result) >= 2)
