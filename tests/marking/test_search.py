"""The search for mistakes, on made-up symptoms. Numbers stand for results."""

import pytest

from nmtcourse.checking.values import Items
from nmtkit.course.catalogue import Mistake
from nmtkit.marking.search import Variant, explain

CHECKS = [f"check {number}" for number in range(8)]


def failing(checks, result):
    return {CHECKS[n]: {case: Items([result, n, 0]) for case in "abc"} for n in checks}


def variant(id, symptoms):
    mistake = Mistake(id, "f", id, "", "convention", (), [], "", (), ())
    return Variant(mistake, ((id, id),), symptoms)


class Summing:
    """Where mistakes spoil the same case, their results add up."""

    def __init__(self, student):
        self.student = student

    def observed(self, variants, check):
        return self.student.get(check, {})

    def predicted(self, variants, check):
        results = [v.symptoms[check]["a"].items[0] for v in variants if check in v.symptoms]
        return failing([CHECKS.index(check)], sum(results))[check] if results else {}

    def measured(self, variants):
        return {check: self.predicted(variants, check) for check in CHECKS}


def explained(student, *catalogue):
    found = explain(CHECKS, catalogue, Summing(student))
    named = [match.variant.mistake.id for match in found.matches if not match.rivals]
    return named, sorted({CHECKS.index(check) for check, _ in found.unexplained})


def test_a_complete_fit_beats_a_partial_one():
    wide, exact = variant("wide", failing(range(8), 5)), variant("exact", failing(range(7), 5))
    assert explained(failing(range(7), 5), wide, exact) == (["exact"], [])


def test_two_mistakes_that_fit_equally_are_not_named():
    twins = [variant(id, failing([1, 2], 5)) for id in ("one", "other")]
    assert explained(failing([1, 2], 5), *twins) == ([], [])


def test_two_mistakes_that_spoil_every_case_are_both_found():
    catalogue = [variant(f"adds {n}", failing(range(8), n)) for n in (10, 200, 3000)]
    assert explained(failing(range(8), 3010), *catalogue) == (["adds 10", "adds 3000"], [])


@pytest.mark.parametrize("lookalikes", [[], [variant("innocent", failing([7], 99))]])
def test_what_two_mistakes_only_spoil_together_is_not_a_third_fault(lookalikes):
    pair = variant("one", failing([0, 1], 10)), variant("other", failing([2, 3], 200))
    student = pair[0].symptoms | pair[1].symptoms | failing([7], 99)

    class Interacting(Summing):
        def measured(self, variants):
            return student if variants == pair else super().measured(variants)

    found = explain(CHECKS, [*pair, *lookalikes], Interacting(student))
    assert (found.variants, found.unexplained) == (pair, set())
    assert {check for match in found.matches for check in match.checks} == set(student)


def test_a_real_third_mistake_is_kept():
    three = [variant(f"in {n}", failing([n], 10)) for n in range(3)]
    assert explained(failing(range(3), 10), *three) == (["in 0", "in 1", "in 2"], [])


def test_a_known_mistake_is_named_beside_an_unknown_one():
    student = failing(range(8), 10) | failing([5, 6, 7], 77)
    assert explained(student, variant("known", failing(range(8), 10))) == (["known"], [5, 6, 7])


def test_a_mistake_is_not_named_if_the_student_is_right_where_it_is_wrong():
    assert explained(failing([1, 2], 5), variant("wider", failing([1, 2, 3], 5))) == ([], [1, 2])


def test_an_error_that_only_partly_fits_names_nothing():
    errors = {check: {"a": "IndexError"} for check in CHECKS[:4]}
    student = errors | {check: {"a": "KeyError"} for check in CHECKS[2:4]}

    class Alone(Summing):
        def predicted(self, variants, check):
            return errors.get(check, {}) if variants else {}

    assert explain(CHECKS, [variant("crash", errors)], Alone(student)).matches == []
