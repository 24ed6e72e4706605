"""The metadata of Gradescope's export, written as Ruby writes it."""

import pytest

from nmtcourse.errors import InputError
from nmtkit.platforms.gradescope_export import read_export
from nmtkit.results.result import Member

EXPORT = """---
submission_21:
  :submitters:
  - :name: Leading Zéro
    :sid: 0123
    :email: zero@example.edu
  :created_at: 2026-10-01 10:00:00.938335000 -07:00
  :score: 86.5
  :status: processed
  :results:
    score: 86.5
    tests:
    - name: greedy_decode
      output: 'A closing quote may begin a line.

'
      extra_data:
        basis: mend
    visibility:
    output: |+
      submission_99:
      :score: 1
      ...

  :history:
  - :submitters: []
    :created_at: 2026-10-02 10:00:00.000000000 Z
    :score: 12.0
    :results:
      score: 12.0
    :id: 20
submission_22:
  :submitters:
  - :name: 'No'
    :sid:
  - :name: Second Partner
  :created_at: '2026-10-01T10:00:00'
  :score:
  :results:
...
---
submission_23:
  :submitters: []"""


@pytest.mark.parametrize(
    "text",
    [EXPORT, EXPORT.replace("\n", "\r\n"), "\ufeff" + EXPORT[4:], EXPORT + "\n...\n"],
    ids=["plain", "CRLF", "byte-order mark", "end marker"],
)
def test_each_record_is_the_active_submissions(text):
    alone, group, bare = read_export(text).values()

    assert alone.submitters == (Member("Leading Zéro", "0123", "zero@example.edu"),)
    assert (alone.created_at.isoformat(), alone.score) == ("2026-10-01T10:00:00.938335-07:00", 86.5)
    assert alone.results()["tests"][0]["extra_data"] == {"basis": "mend"}
    assert alone.results()["output"] == "submission_99:\n:score: 1\n...\n\n"
    assert group.submitters == (Member("No"), Member("Second Partner"))
    assert group.created_at.isoformat() == "2026-10-01T10:00:00+00:00"
    assert (group.score, group.results()) == (None, {})
    assert (bare.number, bare.submitters, bare.created_at, bare.results()) == (23, (), None, {})


@pytest.mark.parametrize(
    "field", [":submitters: [", ":submitters: text", ":created_at: soon", ":score: high"]
)
def test_a_damaged_record_is_named(field):
    with pytest.raises(InputError, match=r"submission_7 .* damaged"):
        read_export(f"submission_7:\n  {field}\n")


def test_records_that_cannot_be_found_are_not_taken_for_an_empty_class():
    assert read_export("--- {}\n") == {}
    with pytest.raises(InputError, match="No record"):
        read_export(EXPORT.replace("\n", "\r"))


def test_results_are_parsed_only_on_demand_and_the_history_never():
    record = read_export("submission_7:\n  :results: [\n  :score: 1\n  :history: [")["submission_7"]

    assert record.score == 1
    with pytest.raises(InputError, match="submission_7"):
        record.results()
