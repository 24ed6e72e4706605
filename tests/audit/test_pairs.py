"""Pairs of mistakes that the search can miss. Each is named in full, and costs its two prices."""

import pytest

from grading_support import COURSE
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.course.catalogue import combined, read_mistakes
from nmtkit.marking.prices import mistake_price

PAIRS = {
    "both spoil every case": ("training", "skips_the_first_position", 1, "logits_time_major"),
    "the results never vary": ("training", "trains_on_gpu_if_available", 0, "reports_nothing"),
    "others fit by chance": ("padding", "output_with_sos", 0, "one_width_for_all"),
    "a caller suits a slip": ("beam_search", "topk_results_swapped", 0, "topk_needs_enough_scores"),
}


@pytest.mark.parametrize(("name", "first", "way", "second"), PAIRS.values(), ids=PAIRS)
def test_a_pair_costs_its_two_prices(name, first, way, second):
    assignment = COURSE.with_seed(7310526).assignment(name)
    by_id = {mistake.id: mistake for mistake in read_mistakes(assignment)}
    one, other = by_id[first], by_id[second]
    source = combined(one.solution, [one.edits[way], other.edits[0]])
    [result] = grade_sources(assignment, [source])
    prices = {each.id: mistake_price(assignment, each) for each in (one, other)}
    assert {line.mistake: line.cost for line in result.rubric} == prices
