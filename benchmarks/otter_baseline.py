"""The yardstick: `otter run` on a notebook that only imports torch and passes one trivial test."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from measuring import Time, VoidRunError, measure, timed
from nbformat.v4 import new_code_cell, new_notebook, new_raw_cell

OTTER = [sys.executable, "-m", "otter"]
CONFIG = "# ASSIGNMENT CONFIG\nrun_tests: false\nexport_cell: false\ntests:\n  ok_format: false"


class OtterBaseline:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()
        cells = [
            new_raw_cell(CONFIG),
            new_code_cell("import torch"),
            new_raw_cell("# BEGIN QUESTION\nname: trivial"),
            new_raw_cell("# BEGIN SOLUTION"),
            new_code_cell("one = 1  # SOLUTION"),
            new_raw_cell("# END SOLUTION"),
            new_raw_cell("# BEGIN TESTS"),
            new_code_cell("def test_one(one):\n    assert one == 1\n\ntest_one(one)"),
            new_raw_cell("# END TESTS"),
            new_raw_cell("# END QUESTION"),
        ]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        master = folder / "trivial.ipynb"
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), master)
        measure([*OTTER, "assign", master, folder / "built"])
        self.autograder = next(folder.glob("built/autograder/*.zip"))
        self.notebook = folder / "built/autograder/trivial.ipynb"

    def seconds_for_one(self) -> float:
        out = Path(tempfile.mkdtemp(dir=self.folder))
        cost = measure([*OTTER, "run", "-a", self.autograder, "-o", out, self.notebook])
        tests = json.loads((out / "results.json").read_text())["tests"]
        if sum(test.get("score", 0) for test in tests) != 1:
            raise VoidRunError("Otter did not give its trivial notebook full marks.")
        return cost.seconds

    def time_for_each(self, jobs: int, rounds: int) -> Time:
        """For each submission of a class that is graded `jobs` at a time."""

        def grade() -> None:
            with ThreadPoolExecutor(jobs) as pool:
                list(pool.map(lambda _: self.seconds_for_one(), range(jobs * rounds)))

        return timed(grade).times(1 / (jobs * rounds))
