"""Does each Gradescope bundle fit the default container, half a CPU and 768 MB?

Grades a partly right submission, and one that allocates without end, through `run_autograder`.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import measure

from nmtkit.authoring.bundle import write_bundle
from nmtkit.course import Assignment, Course

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import gradescope_support

# Bodies for an assignment's last function, which no other function uses.
FAULTS = {
    "wrong": "return None",
    "runaway": "hoard = []\n    while True:\n        hoard.append(b'x' * 100_000)",
}


def cells(assignment: Assignment, folder: Path, launcher: list[str]) -> Iterator[str]:
    write_bundle(assignment, folder / "bundle.zip")
    root = gradescope_support.unpack(folder / "bundle.zip", folder)
    environment = {"PATH": os.defpath, "PYTHONPATH": str(root / "source/kit")}
    check: list[str | Path] = [root / "venv/bin/python", "-m", "nmtkit.gradescope", "check", root]
    measure(check, environment=environment)  # The last step of setup.sh.

    function, points = list(assignment.settings.points.items())[-1]
    for body in FAULTS.values():
        upload = folder / "solution.py"
        faulty = f"def {function}(*args, **kwargs):\n    {body}\n"
        upload.write_text(f"{assignment.reference.read_text()}\n{faulty}")
        gradescope_support.submit(root, upload)
        cost = measure([*launcher, root / "run_autograder"], 0.05, {"PATH": os.defpath})
        results = json.loads((root / "results/results.json").read_text())
        if results["score"] != assignment.max_score - points:
            raise SystemExit(f"{assignment.name} was not graded rightly: {results['output']}")
        yield f"{cost.peak_mb:.0f} MB, {cost.seconds:.0f} s"


def main() -> None:
    course = Course.find()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(course.settings.assignments))
    parser.add_argument(
        "--within",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="sets the limits, as 'systemd-run --scope -p MemoryMax=768M -p CPUQuota=50%%' does",
    )
    args = parser.parse_args()
    print("| assignment | one function wrong | one allocates without end |\n| --- | --- | --- |")
    for name in args.names:
        with tempfile.TemporaryDirectory() as folder:
            row = " | ".join(cells(course.assignment(name), Path(folder), args.within))
        print(f"| `{name}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
