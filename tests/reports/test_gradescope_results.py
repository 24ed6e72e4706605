import json
import subprocess
import sys

import pytest

from nmtkit.feedback.results_json import results_json
from nmtkit.results.result import Deduction, Status, Verdict
from reports_support import failed, fault, hostile, mistaken, passed, result, unreadable


def test_scores_add_up_and_names_start_with_their_function():
    results = results_json(mistaken())
    assert (results["score"], results["max_score"]) == (57.5, 100)
    assert [(test["name"], test["score"], test["status"]) for test in results["tests"]] == [
        ("trim_at_eos: all checks pass", 15, "passed"),
        ("greedy_decode: Ended rows go on growing.", 0, "failed"),
        ("greedy_decode: everything else", 42.5, "passed"),
    ]


def test_a_failure_gives_a_call_to_paste_and_the_mistake():
    results = results_json(mistaken())
    assert results["output"] == "Start here. greedy_decode: Ended rows go on growing."
    assert results["tests"][1]["output"] == (
        "WRONG  -42.5 points\n"
        "Hint:     When is a row done?\n"
        "Call:\n"
        "model = make()\n"
        "greedy_decode(model, src)\n"
        "\n"
        "Expected: [[2, 3]]\n"
        "Got:      [[2, 3, 3]]\n"
        "Where:    Row 0."
    )


def priced(visibility="visible"):
    line = Deduction("greedy_decode", 12.5, Verdict.WRONG, "Too long.", ("stops",), visibility)
    return mistaken(visibility=visibility, deductions=(line,))


def test_the_lines_of_a_rubric_add_up_to_the_score():
    results = results_json(priced())
    assert results["score"] == 87.5
    assert [(test["name"], test["score"], test["max_score"]) for test in results["tests"]] == [
        ("trim_at_eos: all checks pass", 15, 15),
        ("greedy_decode: Too long.", 0, 12.5),
        ("greedy_decode: everything else", 72.5, 72.5),
    ]


def test_no_visible_line_of_a_rubric_tells_the_price_of_a_withheld_mistake():
    wrong = priced("hidden")
    first, _, last = wrong.checks
    checks = [first, passed("greedy_decode", "stops", 42.5, visibility="hidden"), last]
    assert seen(results_json(wrong)) == seen(results_json(result(checks=checks)))


def seen(results):
    return results["output"], [t for t in results["tests"] if t["visibility"] == "visible"]


def test_start_here_passes_over_a_check_that_only_waits():
    checks = [
        failed("a", "x", 1, Verdict.WAITING),
        failed("b", "y", 1, Verdict.NOT_STARTED, message="b is not started."),
    ]
    assert results_json(result(checks=checks))["output"] == "Start here. b is not started."


@pytest.mark.parametrize("visibility", ["hidden", "after_due_date", "after_published"])
def test_nothing_visible_tells_whether_a_withheld_check_passed(visibility):
    wrong = mistaken(visibility=visibility)
    first, _, last = wrong.checks
    right = result(
        checks=[first, passed("greedy_decode", "stops", 42.5, visibility=visibility), last]
    )

    assert seen(results_json(wrong)) == seen(results_json(right))
    assert results_json(wrong)["tests"][1]["visibility"] == visibility
    assert "1 check not shown" in results_json(right)["output"]


def test_whatever_was_printed_it_is_small_valid_and_text():
    results = results_json(hostile())
    encoded = json.dumps(results, allow_nan=False, ensure_ascii=False).encode()
    assert len(encoded) < 10_000
    assert not any(control in encoded for control in (b"\\u001b", b"\\u0000", "\u202e".encode()))
    assert "\\x1b[2J \\x00 \\ud800" in results["tests"][1]["output"]
    parts = [results, *results["tests"]]
    formats = [value for part in parts for key, value in part.items() if key.endswith("_format")]
    assert formats == ["text"] * 7


def test_a_fault_is_no_grade_and_shows_no_traceback():
    results = results_json(fault())
    assert (results["score"], results["tests"]) == (0, [])
    assert "not graded: tell the staff" in results["output"]
    assert "secret" not in json.dumps(results)


def test_running_out_of_time_keeps_what_was_graded():
    checks = [passed("a", "x", 15), failed("b", "y", 85, Verdict.NOT_GRADED)]
    results = results_json(result(checks=checks, status=Status.INCOMPLETE))
    assert results["score"] == 15
    assert "not graded: tell the staff" in results["output"]
    assert results["tests"][1]["output"].startswith("NOT GRADED")
    assert "Full marks" not in results["output"]


def test_an_unreadable_file_gives_its_cause():
    assert results_json(unreadable())["output"] == "Nothing could be graded.\n\nIt is a PDF."


def test_it_records_what_it_was_made_from():
    recorded = results_json(result())["extra_data"]
    assert (recorded["format"], recorded["kit_version"]) == (1, "sample")
    assert recorded["seed_fingerprint"] == "seed-print"
    assert recorded["submission_hash"] == "0123456789abcdef"


def test_it_needs_none_of_the_packages_that_the_bundle_leaves_out():
    probe = "import sys, nmtkit.feedback.results_json; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"torch", "rich", "jinja2", "yaml"} & set(loaded)
