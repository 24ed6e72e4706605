"""What the bundle's scripts run: `check ROOT` from setup.sh, `grade ROOT DEADLINE` for a student.

An error here leaves the "not graded" results that `run_autograder` wrote beforehand.
"""

import json
import os
import sys
from datetime import datetime, timezone
from pathlib import Path

import msgspec

from nmtcourse.errors import InputError
from nmtkit.files import write_atomically
from nmtkit.gradescope.layout import Container
from nmtkit.gradescope.permissions import close_to_workers
from nmtkit.gradescope.standing import Standing
from nmtkit.gradescope.written import rubrics
from nmtkit.grading.pool import grade_all, prepare
from nmtkit.intake import single_submission
from nmtkit.ledger.prices import Decision, Prices
from nmtkit.platforms.gradescope_run import Metadata
from nmtkit.results.result import Result, Verdict
from nmtkit.sandbox.confinement import shortfall


def grade_submission(layout: Container, deadline: float) -> None:
    assignment = layout.assignment()
    prices = Prices(msgspec.json.decode(layout.prices.read_bytes(), type=list[Decision]))
    standing = Standing.of(assignment, prices, read_metadata(layout.metadata))
    results = standing.results(lambda: _grade(layout, layout.submission, deadline))
    if for_the_staff := rubrics(assignment):
        results["extra_data"]["rubrics"] = for_the_staff
        print(f"\nThe rubrics:\n\n{for_the_staff}")
    write_atomically(layout.results, json.dumps(results, indent=1, allow_nan=False))


def read_metadata(path: Path) -> Metadata:
    """If it cannot be read, the student gets the benefit: a first upload, long before any date."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Metadata)
    except (OSError, msgspec.DecodeError) as error:
        print(f"No late penalty or daily cap is applied, since {path.name} is unusable: {error}")
        return Metadata(datetime.fromtimestamp(0, timezone.utc))


def check_image(layout: Container) -> None:
    """Fill the answer key, and fail unless the reference solution then gets full marks."""
    assignment = layout.assignment()
    prepare(assignment)
    result = _grade(layout, assignment.reference, deadline=None)
    if result.score != result.max_score:
        lost = [check for check in result.checks if check.verdict is not Verdict.PASSED]
        reasons = [*result.notes, *(f"{check.id}: {check.message}" for check in lost)]
        sys.exit("\n".join(["The reference solution does not get full marks.", *reasons]))
    print(f"Ready to grade {assignment.name}. Set the autograder's points to {result.score:g}.")


def _grade(layout: Container, path: Path, deadline: float | None) -> Result:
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
    print(
        f"{result.status.value}: {score}",
        *result.flags,
        *result.doubts,
        *result.staff_notes,
        sep="\n",
    )
    for line in (line for line in result.deductions if line.basis == "estimate"):
        print(f"{line.function}: fault {line.group} has an estimate, unless the bundle prices it.")
    if result.confinement:
        print(shortfall(result.confinement) or f"Confined by: {', '.join(result.confinement)}")


def main(command: str, root: str, deadline: str = "inf") -> None:
    layout = Container(Path(root).resolve())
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
