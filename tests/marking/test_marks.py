"""Each mistake is charged once, whatever else is wrong."""

import json

import msgspec
import pytest

from grading_support import COURSE, edited
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.feedback.results_json import results_json
from nmtkit.results.result import Verdict

LAST_NGRAM = ("- n + 1", "- n")
PERCENT = ("return brevity_penalty(", "return 100 * brevity_penalty(")
NO_BREVITY = ("brevity_penalty(hyp_len, ref_len) * math", "math")
NO_CLIPPING = ("min(count, allowed)", "count * (allowed > 0)")
UNKNOWN = (
    "closest_ref_length(len(hypothesis), refs)",
    "sum(map(len, refs)) / len(refs) + (len(refs) > 1) * 2",
)
UNKNOWN_TOO = (
    "closest_ref_length(len(hypothesis), refs)",
    "len(sum(refs, [])) / len(refs) + (2 if refs[1:] else 0)",
)
LOPSIDED = ("closest_ref_length(len(hypothesis), refs)", "len(str(refs)) / 7")
ANOTHER_UNKNOWN = ("closest_ref_length(len(hypothesis), refs)", "max(map(len, refs)) + 3")
CRASH_ON_EMPTY = ("    log_precision = 0.0\n", "    log_precision = 0.0 * len(corpus[0])\n")
CRASH_ON_TWO = ("    log_precision = 0.0\n", "    log_precision = 0.0 / (len(corpus) != 2)\n")
SOMETIMES_FEEDS_ITS_GUESS = """
import random
def teacher_forced_logits(model, src, tgt_in):
    state, found = model.encode(src), []
    for position in range(tgt_in.size(1)):
        is_forced = position == 0 or random.random() < 0.5
        tokens = tgt_in[:, position] if is_forced else found[-1].argmax(1)
        logits, state = model.step(tokens, state)
        found.append(logits)
    return torch.stack(found, dim=1)
"""
SORTS_ITS_ROWS = """
def greedy_decode(model, src, max_len=20):
    return sorted(decode(model, src, max_len), key={})
"""
# It finds out all that it can about the right helper, and tries every way to say it.
TELLS_ALL = """
import inspect
def closest_ref_length(hyp_len, references): return 0
def ngram_counts(tokens, n): return {}
def modified_precision(hypothesis, references, n):
    code = ngram_counts.__code__
    seen = repr([code.co_names, code.co_varnames, sorted(ngram_counts.__globals__)])
    seen += repr([c.co_varnames for c in code.co_consts if inspect.iscode(c)])
    try: seen += open("note").read()
    except OSError: pass
    open("note", "w").write(seen[:500])
    print(seen)
    if n == 1: return seen, seen
    raise type("start" if "start" in seen else "Own", (Exception,), {})(seen)
"""
LOOKS_FOR_ITSELF = """
def ngram_counts(tokens, n): return {}
def modified_precision(*args):
    right = ngram_counts.__globals__.get("modified_precision")
    return right(*args) if right not in (None, modified_precision) else None
"""
SOURCES = {
    "helper": edited("bleu", LAST_NGRAM),
    "helper and caller": edited("bleu", LAST_NGRAM, NO_CLIPPING, PERCENT),
    "two in one function": edited(
        "bleu", PERCENT, ("(hyp_len, ref_len) *", "(ref_len, hyp_len) *")
    ),
    "suits its helper": edited(
        "bleu",
        ("return matches, sum(counts.values())", "return sum(counts.values()), matches"),
        ("for matched, _ in", "for _, matched in"),
        ("for _, counted in", "for counted, _ in"),
    ),
    "blank helper": edited("bleu", ("return Counter(", "raise NotImplementedError  # ")),
    "unknown": edited("bleu", UNKNOWN),
    "unknown too": edited("bleu", UNKNOWN_TOO),
    "lopsided": edited("bleu", LOPSIDED),
    "another unknown": edited("bleu", ANOTHER_UNKNOWN),
    "scale and unknown": edited("bleu", PERCENT, UNKNOWN),
    "unknown and a crash": edited("bleu", UNKNOWN, CRASH_ON_EMPTY),
    "rare crash": edited("bleu", CRASH_ON_TWO),
    "typing slip": edited("bleu", ("corpus = list(zip(hypotheses", "corpus = list(zip(hypothesis")),
    "small typing slip": edited(
        "bleu",
        ("math.exp(1 -", "math.exq(1 -"),
        (
            "== 0:\n        return 0.0\n    if hyp_len >=",
            "== O:\n        return 0.0\n    if hyp_len >=",
        ),
    ),
    "gives up": edited("bleu", ("    log_precision = 0.0\n", "    raise ValueError('to do')\n")),
    "table": edited("bleu")
    + "def corpus_bleu(h, r, weights=()):\n    return {'[]': 0.0, '[[]]': 0.0}[str(h)]",
    "tells all": edited("bleu") + TELLS_ALL,
    "looks for itself": edited("bleu") + LOOKS_FOR_ITSELF,
}


@pytest.fixture(scope="module")
def results():
    graded = grade_sources(COURSE.assignment("bleu"), list(SOURCES.values()))
    return dict(zip(SOURCES, graded, strict=True))


def lines(result):
    return [(line.function, line.mistake or line.verdict.value) for line in result.rubric]


@pytest.mark.parametrize("name", SOURCES)
def test_the_lines_add_up_to_the_score_on_gradescope_too(results, name):
    result = results[name]
    tests = results_json(result)["tests"]
    assert 100 - sum(line.cost for line in result.rubric) == pytest.approx(result.score)
    assert sum(test["score"] for test in tests) == pytest.approx(result.score)
    assert sum(test["max_score"] for test in tests) == pytest.approx(100)
    assert result.score < 100


def test_a_wrong_helper_costs_its_callers_nothing(results):
    assert lines(results["helper"]) == [("ngram_counts", "misses_the_last_ngram")]
    assert lines(results["blank helper"]) == [("ngram_counts", "not started")]
    assert results["blank helper"].score == 88


def test_the_callers_own_mistakes_are_still_named(results):
    assert lines(results["helper and caller"]) == [
        ("ngram_counts", "misses_the_last_ngram"),
        ("modified_precision", "no_clipping"),
        ("corpus_bleu", "percent_scale"),
    ]


def test_a_caller_that_suits_its_wrong_helper_keeps_its_points(results):
    assert {function for function, _ in lines(results["suits its helper"])} == {
        "modified_precision"
    }


def test_two_mistakes_in_one_function_each_have_a_name_and_a_call(results):
    rubric = results["two in one function"].rubric
    assert {line.mistake for line in rubric} == {"percent_scale", "brevity_arguments_swapped"}
    assert all(line.example for line in rubric)


def test_a_slip_of_form_is_named_beside_an_unknown_mistake(results):
    both = results["scale and unknown"]
    assert lines(both) == [("corpus_bleu", "percent_scale"), ("corpus_bleu", "wrong")]
    assert both.score == results["unknown"].score - both.rubric[0].cost


def test_submissions_with_one_unknown_mistake_are_one_group(results):
    one, same, other = (results[n].rubric[0].group for n in ("unknown", "unknown too", "lopsided"))
    assert one == same != other
    assert one and other


def test_a_crash_is_not_hidden_behind_another_fault(results):
    result = results["unknown and a crash"]
    assert {line.verdict for line in result.rubric} == {Verdict.WRONG, Verdict.CRASHED}
    [place] = [place for line in result.rubric for place in line.places]
    assert "len(corpus[0])" in SOURCES["unknown and a crash"].split("\n")[place.line - 1]


def test_a_rare_crash_is_charged_once_however_many_checks_meet_it(results):
    [crash] = results["rare crash"].rubric
    assert len(crash.checks) > 4
    assert crash.cost < 44 / 3


@pytest.mark.slow
def test_another_form_of_a_serious_mistake_is_not_charged_in_full_again():
    source = edited("training") + SOMETIMES_FEEDS_ITS_GUESS
    [result] = grade_sources(COURSE.assignment("training"), [source])
    assert [diagnosis.id for diagnosis in result.diagnoses] == ["feeds_its_own_predictions"]
    assert 81 <= result.score <= 84.5


@pytest.mark.parametrize("key", ["sum", "len", "lambda row: -len(row)"])
def test_any_wrong_order_of_right_rows_is_one_mistake(key):
    source = edited("greedy", ("def greedy_decode(", "def decode(")) + SORTS_ITS_ROWS.format(key)
    [result] = grade_sources(COURSE.assignment("greedy"), [source])
    assert lines(result) == [("greedy_decode", "rows_out_of_order")]


def test_marking_goes_on_after_a_mend_and_names_what_it_hid(results):
    mend, named = results["another unknown"].rubric
    assert (mend.basis, mend.fix) == ("mend", None)
    assert 0 < mend.cost <= 9
    assert named.mistake == "length_of_the_longest_reference"


def test_each_typing_slip_costs_at_most_the_price_of_a_slip(results):
    assert results["typing slip"].score == 94
    fixes = [line.fix.after.strip() for line in results["small typing slip"].rubric]
    assert fixes == ["if hyp_len == 0:", "return math.exp(1 - ref_len / hyp_len)"]


@pytest.mark.parametrize("name", ["gives up", "table"])
def test_what_is_no_attempt_earns_nothing(results, name):
    assert results[name].score_of("corpus_bleu") == 0
    assert not results[name].diagnoses


def test_nothing_from_the_worker_with_the_right_helper_is_kept(results):
    result = results["tells all"]
    kept = json.dumps(msgspec.to_builtins(msgspec.structs.replace(result, code="", cells=())))
    assert "with a right ngram_counts" in kept  # That worker did run, and its result was used.
    for secret in ("Counter", "'start'", "start:"):
        assert secret not in kept


def test_that_worker_does_not_hold_the_function_that_it_scores(results):
    assert results["looks for itself"].score_of("modified_precision") == 0
