"""Gradescope's `results.json`."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from nmtkit.course.settings import Visibility
from nmtkit.feedback import sections as feedback
from nmtkit.feedback.sections import Section
from nmtkit.results.result import Deduction, Result, Verdict

FORMAT = 1  # Of `extra_data`; the rest is Gradescope's.


def results_json(result: Result, is_full: bool = False) -> dict[str, Any]:
    """Plain data that any JSON writer can encode, with no staff notes in it.

    Gradescope needs a number, so a fault of the grader's is a 0 whose text says that it is no
    grade. Every format is named, since the default for `output` renders HTML.
    """
    return {
        "score": result.score or 0.0,
        "max_score": result.max_score,
        "output": "\n\n".join(feedback.opening(result, ["visible"], is_full)),
        "output_format": "text",
        "test_name_format": "text",
        "test_output_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "execution_time": round(result.seconds, 2),
        "tests": [test for part in feedback.sections(result) for test in _tests(result, part)],
        "extra_data": {
            "format": FORMAT,
            "assignment": result.assignment,
            "status": result.status.value,
            **msgspec.structs.asdict(result.provenance),
            "confinement": list(result.confinement),
        },
    }


def _tests(result: Result, section: Section) -> Iterator[dict[str, Any]]:
    """One test for each mistake, worth what it costs, and one for the points that are left."""
    function = section.function
    for deduction in section.deductions:
        name = feedback.titled(function, deduction.title)
        lines = feedback.as_text(feedback.explain(deduction, result.cells))
        output = f"{deduction.verdict.value.upper()}  {feedback.cost(deduction)}\n{lines}".rstrip()
        test = _test(function, name, 0.0, deduction.cost, deduction.visibility, output)
        yield test | _extra(deduction.checks, deduction.verdict, deduction)
    # What is left tells the function's score, so it waits for the last of its checks.
    last = max((check.visibility for check in section.checks), key=feedback.EVERYTHING.index)
    if (left := result.score_of(function)) or section.passed:
        words = "everything else" if section.deductions else "all checks pass"
        output = "\n".join(f"PASSED  {check.rule}" for check in section.passed)
        output = output or "No check passes yet. These points are for the work that you wrote."
        test = _test(function, f"{function}: {words}", left, left, last, output)
        yield test | _extra([check.id for check in section.passed], Verdict.PASSED)
    for check in section.passed:
        if check.visibility != last:
            name = feedback.titled(function, check.rule)
            yield _test(function, name, 0.0, 0.0, check.visibility) | _extra(
                [check.id], check.verdict
            )


def _test(
    function: str, name: str, score: float, most: float, visibility: Visibility, output: str = ""
) -> dict[str, Any]:
    return {
        "name": name,
        "name_format": "text",
        "score": score,
        "max_score": most,
        "output": output,
        "output_format": "text",
        "visibility": visibility,
        "tags": [function],
    }


def _extra(
    checks: Sequence[str], verdict: Verdict, cause: Deduction | None = None
) -> dict[str, Any]:
    why = {"basis": cause.basis, "places": msgspec.to_builtins(cause.places)} if cause else {}
    return {
        "status": "passed" if verdict is Verdict.PASSED else "failed",
        "extra_data": {
            "check": checks[0] if checks else None,
            "checks": list(checks),
            "verdict": verdict.value,
            "mistake": (cause and cause.mistake) or None,
            **why,
        },
    }
