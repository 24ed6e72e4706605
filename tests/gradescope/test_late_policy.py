"""The bundle's late penalty and daily cap, from made-up metadata."""

import json
from dataclasses import replace as with_fields

import pytest

from nmtkit.course.settings import LatePolicy
from nmtkit.feedback.results_json import results_json
from nmtkit.term.gradescope import over_daily_cap, read_metadata, with_late_penalty
from reports_support import GREEDY, mistaken, replace


def assignment(**settings):
    course = with_fields(GREEDY.course, settings=replace(GREEDY.course.settings, **settings))
    return course.assignment("greedy")


def at(day, hour):
    return f"2020-10-{day:02}T{hour:02}:00:00.000000-07:00"


@pytest.fixture
def metadata(tmp_path):
    def read(of, created_at, **fields):
        fields = {"created_at": created_at, "assignment": {"due_date": at(5, 12)}} | fields
        (tmp_path / "metadata.json").write_text(json.dumps(fields))
        return read_metadata(tmp_path / "metadata.json", of)

    return read


@pytest.mark.parametrize(
    ("created_at", "fields", "policy", "score"),
    [
        (at(5, 12), {}, {}, 57.5),
        (at(6, 13), {}, {}, 46),
        (at(5, 13), {}, {"grace_minutes": 60}, 57.5),
        (at(6, 13), {"users": [{}, {"assignment": {"due_date": at(6, 12)}}]}, {}, 51.75),
        (at(6, 13), {}, {"on_gradescope": False}, 57.5),
        ("not a time", {}, {}, 57.5),
    ],
)
def test_the_penalty_keeps_the_tests_adding_up(metadata, created_at, fields, policy, score):
    late = assignment(late=LatePolicy(10, **policy))
    known = metadata(late, created_at, **fields)
    results = with_late_penalty(results_json(mistaken()), known, late)

    assert results["score"] == score
    assert sum(test["score"] for test in results["tests"]) == pytest.approx(score)
    assert ("late" in results["output"]) == (score < 57.5)


@pytest.mark.parametrize(
    ("earlier", "kept"),
    [
        ([(4, 10)], None),
        ([(4, 10), (4, 11)], 11),
        ([(4, 9), (4, 11)], None),
        ([(4, 10), (4, 11), (4, 12)], 11),  # The third was refused, and scores nothing.
        ([(4, 8), (4, 9), (4, 20), (4, 21)], None),  # Refused ones do not use up the next day.
        ([(4, 10), (6, 11), (6, 12)], None),  # In a regrade, later ones do not count.
    ],
)
def test_past_the_cap_the_last_graded_score_is_kept(metadata, earlier, kept):
    capped = assignment(submissions_per_day=2)
    previous = [{"submission_time": at(*time), "score": time[1]} for time in earlier]
    previous.append({"submission_time": at(5, 1), "score": 0, "autograder_error": True})
    results = over_daily_cap(metadata(capped, at(5, 9), previous_submissions=previous), capped)

    assert (results and results["score"]) == kept
    assert not results or "again from 5 October 2020, 10:00 (UTC-07:00)" in results["output"]


def test_a_kept_score_stays_hidden_if_it_was(metadata):
    capped = assignment(submissions_per_day=1, visibility="after_due_date")
    previous = [{"submission_time": at(5, 1), "score": "73.0"}]
    results = over_daily_cap(metadata(capped, at(5, 9), previous_submissions=previous), capped)

    assert [(t["score"], t["visibility"]) for t in results["tests"]] == [(73, "after_due_date")]
    assert "73" not in results["output"]
