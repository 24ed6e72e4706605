"""Results made by hand, so that reports are tested without grading anything."""

import tempfile
from pathlib import Path

import msgspec

from nmtkit.course import Course
from nmtkit.ledger.opening import open_ledger
from nmtkit.results.result import (
    CheckResult,
    Diagnosis,
    Example,
    Identity,
    Provenance,
    Result,
    Status,
    Verdict,
)
from nmtkit.staff.summary import ClassSummary
from nmtsamples.records import save_results

GREEDY = Course.builtin().assignment("greedy")
PROVENANCE = Provenance("sample", "seed-print", "checks-print", "0123456789abcdef")
CONFINED = ("landlock", "seccomp")
HOSTILE = "=SUM(A1) <script>window.ran = 1</script><img src=x> [/bold] \x1b[2J \x00 \ud800 \u202e"

EXAMPLE = Example("model = make()\ngreedy_decode(model, src)", "[[2, 3]]", "[[2, 3, 3]]", "Row 0.")
GOES_ON = Diagnosis("goes_on", "greedy_decode", "Ended rows go on growing.", "When is a row done?")
_SCRATCH = tempfile.TemporaryDirectory(prefix="nmtkit-test-results-")
replace = msgspec.structs.replace


def passed(function, name, points, **fields):
    points = float(points)
    return CheckResult(name, function, f"Rule {name}.", Verdict.PASSED, points, points, **fields)


def failed(function, name, points, verdict=Verdict.WRONG, **fields):
    return CheckResult(name, function, f"Rule {name}.", verdict, 0.0, float(points), **fields)


def result(name="right", checks=None, status=Status.GRADED, **fields):
    if checks is None:
        checks = [
            passed("trim_at_eos", "trims", 15),
            passed("greedy_decode", "stops", 42.5),
            passed("greedy_decode", "ties", 42.5),
        ]
    fields = {"provenance": PROVENANCE, "confinement": CONFINED} | fields
    return Result(name, "greedy", status, 100.0, checks=tuple(checks), **fields)


def mistaken(name="goes_on", visibility="visible", **fields):
    wrong = failed(
        "greedy_decode", "stops", 42.5, example=EXAMPLE, diagnosis=GOES_ON, visibility=visibility
    )
    first, _, last = result().checks
    return result(name, [first, wrong, last], **fields)


def hostile(name="hostile"):
    example = Example("f()", HOSTILE, HOSTILE, HOSTILE, HOSTILE * 100_000)
    wrong = failed("greedy_decode", "stops", 85, Verdict.MISSING, message=HOSTILE, example=example)
    return result(
        name,
        [passed("trim_at_eos", "trims", 15), wrong],
        identity=Identity(HOSTILE, "canvas", "66", "+1", "@at"),
        notes=(HOSTILE,) * 500,
        answers={"greedy_regret": HOSTILE},
    )


def fault(name="fault", **fields):
    """It has checks that passed before the fault; they must not pass for a score."""
    return result(name, status=Status.GRADER_FAULT, staff_notes=("Traceback: secret",), **fields)


def unreadable(name="pdf", **fields):
    return result(name, [], Status.UNREADABLE, notes=("It is a PDF.",), confinement=(), **fields)


def summary(*results, out=None):
    """The class of a results folder that holds these."""
    out = out or Path(tempfile.mkdtemp(dir=_SCRATCH.name))
    save_results(GREEDY, out, results)
    with open_ledger({out: GREEDY}) as ledger:
        return ClassSummary(*next(iter(ledger.rows.items())))
