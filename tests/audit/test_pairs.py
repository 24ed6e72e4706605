"""Pairs of mistakes that the search can miss. Each is named in full, and costs its two prices."""

import pytest

from grading_support import COURSE
from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.slips import SLIP
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.authoring.audit.specimens import MISTAKE, PAIR, Specimen
from nmtkit.authoring.audit.verdicts import is_one_mistake
from nmtkit.course.catalogue import combined, read_mistakes
from nmtkit.marking.prices import mistake_price

PAIRS = {
    "both spoil every case": ("training", "skips_the_first_position", 1, "logits_time_major"),
    "the results never vary": ("training", "trains_on_gpu_if_available", 0, "reports_nothing"),
    "others fit by chance": ("padding", "output_with_sos", 0, "one_width_for_all"),
    "a caller suits a slip": ("beam_search", "topk_results_swapped", 0, "topk_needs_enough_scores"),
    "both only crash": ("subwords", "fails_without_pairs", 2, "lists_as_keys"),
}


def graded(name, first, way, second):
    """The cost of each line by its mistake, and the two prices."""
    assignment = COURSE.with_seed(7310526).assignment(name)
    by_id = {mistake.id: mistake for mistake in read_mistakes(assignment)}
    one, other = by_id[first], by_id[second]
    source = combined(one.solution, [one.edits[way], other.edits[0]])
    [result] = grade_sources(assignment, [source])
    prices = {each.id: mistake_price(assignment, each) for each in (one, other)}
    return {line.mistake: line.cost for line in result.rubric}, prices


@pytest.mark.parametrize(("name", "first", "way", "second"), PAIRS.values(), ids=PAIRS)
def test_a_pair_costs_its_two_prices(name, first, way, second):
    costs, prices = graded(name, first, way, second)
    assert costs == prices


def test_of_two_mistakes_that_fit_beside_a_third_neither_is_named_and_the_cheaper_counts():
    # In one sentence, to count each word once is the same as to count it once in each sentence.
    costs, prices = graded(
        "subwords", "counts_words_once_per_sentence", 0, "learns_from_one_sentence"
    )
    assert costs == {"": 6.5, "learns_from_one_sentence": 15.5}
    assert sum(costs.values()) == sum(prices.values())


def test_only_a_pair_with_the_results_of_one_mistake_may_have_its_mark():
    padding = COURSE.assignment("padding")
    by_id = {mistake.id: mistake for mistake in read_mistakes(padding)}
    single = Specimen(MISTAKE, "", by_id["targets_not_shifted"].sources[2], iter)
    same, other = (
        Specimen(PAIR, "", combined(by_id[ids[0]].solution, [by_id[i].edits[0] for i in ids]), iter)
        for ids in (["input_without_sos", "input_with_eos"], ["input_without_sos", "only_one_pair"])
    )
    journal, seed = Journal(padding), COURSE.settings.seed
    [mark] = journal.graded([single.source], seed)
    as_if_so_marked = [(specimen, mark) for specimen in (single, same, other)]
    assert is_one_mistake(same, as_if_so_marked, journal, seed)
    assert not is_one_mistake(other, as_if_so_marked, journal, seed)


def test_a_slip_that_is_never_reached_may_not_add_to_the_cost_of_its_mistake():
    padding = COURSE.assignment("padding")
    by_id = {mistake.id: mistake for mistake in read_mistakes(padding)}
    mistake, dearer = by_id["input_without_sos"], by_id["only_one_pair"]
    single = Specimen(MISTAKE, "", mistake.source, iter, (mistake.id,))
    slip = Specimen(SLIP, "", f"{mistake.source}\n", iter, (mistake.id,))
    journal, seed = Journal(padding), COURSE.settings.seed
    mark, lower = journal.graded([mistake.source, dearer.source], seed)
    assert is_one_mistake(slip, [(single, mark), (slip, mark)], journal, seed)
    assert not is_one_mistake(slip, [(single, mark), (slip, lower)], journal, seed)
