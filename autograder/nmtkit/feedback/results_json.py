"""Gradescope's `results.json`."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from nmtkit.course.settings import Visibility
from nmtkit.feedback import sections as feedback
from nmtkit.feedback.sections import Section
from nmtkit.results.result import Deduction, Result, Verdict
from nmtkit.results.text import one_line

FORMAT = 1  # Of `extra_data`; the rest is Gradescope's.


def results_json(result: Result, is_full: bool = False) -> dict[str, Any]:
    """Plain data that any JSON writer can encode, with no staff notes in it.

    Gradescope needs a number, so a fault of the grader's is a 0 whose text says that it is no
    grade. Every format is named, since the default for `output` renders HTML.
    """
    tests_of = _rubric_tests if result.priced else _check_tests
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
        "tests": [test for part in feedback.sections(result) for test in tests_of(result, part)],
        "extra_data": {
            "format": FORMAT,
            "assignment": result.assignment,
            "status": result.status.value,
            **msgspec.structs.asdict(result.provenance),
            "confinement": list(result.confinement),
        },
    }


def _rubric_tests(result: Result, section: Section) -> Iterator[dict[str, Any]]:
    """One test for each mistake, worth what it costs, and one for the points that are left."""
    function = section.function
    for deduction in section.deductions:
        name = feedback.titled(function, deduction.title)
        output = _explained(result, deduction, feedback.cost(deduction))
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


def _check_tests(result: Result, section: Section) -> Iterator[dict[str, Any]]:
    """One test for each check. A mistake is explained at the first check that it fails."""
    # The staff may have given a group of failures another price than their checks' points.
    change = round(result.score_of(section.function) - sum(c.score for c in section.checks), 2)
    for check in section.checks:
        causes = [one for one in section.deductions if check.id in one.checks]
        here = [one for one in causes if one.checks[0] == check.id]
        output = "\n\n".join(_explained(result, one, one.title) for one in here)
        if causes and not here:
            output = f"{check.verdict.value.upper()}  Explained above: {one_line(causes[0].title)}"
        name = feedback.titled(check.function, check.rule)
        test = _test(check.function, name, check.score, check.max_score, check.visibility, output)
        yield test | _extra([check.id], check.verdict, next(iter(here + causes), None))
    if change:
        last = max((check.visibility for check in section.checks), key=feedback.EVERYTHING.index)
        name = f"{section.function}: changed by the staff"
        yield _test(section.function, name, change, 0.0, last) | _extra([], Verdict.PASSED)


def _explained(result: Result, deduction: Deduction, heading: str) -> str:
    lines = feedback.as_text(feedback.explain(deduction, result.cells))
    return f"{deduction.verdict.value.upper()}  {one_line(heading)}\n{lines}".rstrip()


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
            "mistake": cause.mistake or None
            if cause and cause.checks[:1] == (*checks[:1],)
            else None,
            **why,
        },
    }
