"""Killing a run of `nmtkit grade` halfway, with no chance to tidy up."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from nmtkit.ledger.hand_ins import RECORD


def kill_once_graded(command: Sequence[str | Path], out: Path, count: int) -> dict[Path, int]:
    """Send SIGKILL when `out` has `count` records; return the records then, with their dates."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        while len(record_dates(out)) < count:
            if run.poll() is not None:
                raise RuntimeError(f"The run ended by itself, with status {run.returncode}.")
            time.sleep(0.05)
        run.kill()
    return record_dates(out)


def record_dates(out: Path) -> dict[Path, int]:
    return {record: record.stat().st_mtime_ns for record in out.glob(f"*/{RECORD}")}
