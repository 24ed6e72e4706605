"""Spread work that only writes files over several cores."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from nmtkit.sandbox.confinement import die_with_parent

Item = TypeVar("Item")
FEWEST_EACH = 25  # Fewer are done before a process has started.


def for_each(work: Callable[[Item], None], items: Sequence[Item], jobs: int) -> None:
    """The share of a process that fails is done again here, so that its error is raised."""
    count = max(1, min(jobs, len(items) // FEWEST_EACH)) if sys.platform == "linux" else 1
    own, *shares = (items[number::count] for number in range(count))
    forks = [
        multiprocessing.get_context("fork").Process(target=_do, args=(work, share, os.getpid()))
        for share in shares
    ]
    for fork in forks:
        fork.start()
    try:
        for item in own:
            work(item)
    finally:
        for fork in forks:
            fork.join()
    for fork, share in zip(forks, shares, strict=True):
        for item in share if fork.exitcode else ():
            work(item)


def _do(work: Callable[[Item], None], share: Sequence[Item], parent: int) -> None:
    die_with_parent(parent)
    try:
        for item in share:
            work(item)
    except (Exception, KeyboardInterrupt):
        sys.exit(1)
