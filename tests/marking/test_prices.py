"""The instructor owns the prices, and an older course keeps its sums."""

import pytest
from msgspec.structs import replace

from grading_support import COURSE, copy_course, edited, rewrite
from nmtcourse.errors import InputError
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.course import Course
from nmtkit.course.settings import Marking
from nmtkit.marking.prices import severity_price

PERCENT = edited("bleu", ("return brevity_penalty(", "return 100 * brevity_penalty("))
LAST_NGRAM = edited("bleu", ("- n + 1", "- n"))
UNKNOWN_TIE = edited("bleu", ("hyp_len), length))", "hyp_len), length % 3))"))


def bleu(marking=COURSE.settings.marking, **changes):
    own = replace(COURSE.settings.assignments["bleu"], **changes)
    settings = replace(COURSE.settings, marking=marking, assignments={"bleu": own})
    return Course(*COURSE.zones, settings).assignment("bleu")


@pytest.mark.parametrize(
    ("function", "severity", "price"),
    [
        ("corpus_bleu", "convention", 6.5),  # 15% of 44, to half a point
        ("ngram_counts", "convention", 3.5),  # twice 15% of 12
        ("ngram_counts", "other_algorithm", 11),  # 90% at most
        ("ngram_counts", "no_attempt", 12),
    ],
)
def test_default_prices(function, severity, price):
    assert severity_price(bleu(), function, severity) == price


def test_a_severity_and_one_price_can_be_changed():
    assignment = bleu(Marking(convention=50), prices={"misses_the_last_ngram": 1.25})
    scores = [result.score for result in grade_sources(assignment, [PERCENT, LAST_NGRAM])]
    assert scores == [78, 98.75]


def test_under_the_sum_of_checks_each_failed_check_costs_its_points():
    [result] = grade_sources(bleu(Marking(method="checks")), [LAST_NGRAM])

    assert result.score == sum(check.score for check in result.checks) < 50
    lines = [(line.function, line.mistake, line.verdict.value) for line in result.rubric]
    assert lines[0] == ("ngram_counts", "misses_the_last_ngram", "wrong")
    assert {line[1:] for line in lines[1:]} == {("", "waiting")}


def test_a_checks_weight_can_be_changed():
    [usual] = grade_sources(bleu(), [UNKNOWN_TIE])
    [line] = usual.rubric
    [light] = grade_sources(bleu(weights=dict.fromkeys(line.checks, 0.1)), [UNKNOWN_TIE])
    assert usual.score < 99 < light.score < 100


@pytest.mark.parametrize("setting", ["prices", "weights"])
def test_a_misspelt_name_is_refused(setting):
    with pytest.raises(InputError, match=f"`{setting}`.*misspelt"):
        grade_sources(bleu(**{setting: {"misspelt": 1}}), [PERCENT])


def test_a_misspelt_severity_is_refused_with_the_choices(tmp_path):
    settings = copy_course(tmp_path) / "assignments/course.toml"
    rewrite(settings, "[assignments.bleu]", '[assignments.bleu]\nprices = { smooths = "small" }')
    with pytest.raises(InputError, match="edge_case, convention"):
        Course.at(tmp_path)
