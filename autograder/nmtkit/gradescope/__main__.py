"""What the bundle's scripts run: `check ROOT` from setup.sh, `grade ROOT DEADLINE` for a student.

An error here leaves the "not graded" results that `run_autograder` wrote beforehand.
"""

import json
import os
import sys
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.feedback.results_json import results_json
from nmtkit.files import write_atomically
from nmtkit.gradescope.layout import Layout
from nmtkit.gradescope.permissions import close_to_workers
from nmtkit.grading.pool import grade_all, prepare
from nmtkit.intake import single_submission
from nmtkit.results.result import Result, Verdict
from nmtkit.sandbox.confinement import shortfall
from nmtkit.term.gradescope import over_daily_cap, read_metadata, with_late_penalty


def grade_submission(layout: Layout, deadline: float) -> None:
    assignment = layout.assignment()
    metadata = read_metadata(layout.metadata, assignment)
    results = over_daily_cap(metadata, assignment)
    if results is None:
        result = _grade(layout, layout.submission, deadline)
        results = with_late_penalty(results_json(result), metadata, assignment)
    write_atomically(layout.results, json.dumps(results, indent=1, allow_nan=False))


def check_image(layout: Layout) -> None:
    """Fill the answer key, and fail unless the reference solution then gets full marks."""
    assignment = layout.assignment()
    prepare(assignment)
    result = _grade(layout, assignment.reference, deadline=None)
    if result.score != result.max_score:
        lost = [check for check in result.checks if check.verdict is not Verdict.PASSED]
        reasons = [*result.notes, *(f"{check.id}: {check.message}" for check in lost)]
        sys.exit("\n".join(["The reference solution does not get full marks.", *reasons]))
    print(f"Ready to grade {assignment.name}. Set the autograder's points to {result.score:g}.")


def _grade(layout: Layout, path: Path, deadline: float | None) -> Result:
    close_to_workers(layout)
    results: list[Result] = []
    grade_all(
        layout.assignment(),
        [single_submission(path, "submission")],
        results.append,
        deadline=deadline,
        secrets=layout.secrets(),
    )
    _tell_staff(results[0])
    return results[0]


def _tell_staff(result: Result) -> None:
    """Gradescope shows what is printed to staff alone."""
    score = "no score" if result.score is None else f"{result.score:g} of {result.max_score:g}"
    print(f"{result.status.value}: {score}", *result.flags, *result.staff_notes, sep="\n")
    if result.confinement:
        print(shortfall(result.confinement) or f"Confined by: {', '.join(result.confinement)}")


def main(command: str, root: str, deadline: str = "inf") -> None:
    layout = Layout(Path(root).resolve())
    layout.answer_key.mkdir(exist_ok=True)
    os.environ["NMTKIT_CACHE"] = str(layout.answer_key)
    if command == "check":
        check_image(layout)
    else:
        grade_submission(layout, float(deadline))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
