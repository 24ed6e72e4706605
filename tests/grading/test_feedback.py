"""Feedback teaches, is never a guess, and gives nothing away."""

import contextlib
import io
import re

import pytest

from grading_support import COURSE, edited, failures
from nmtgraders.cases import bleu as bleu_cases
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.checks.cases import Family, pasteable
from nmtkit.results.result import Verdict

# A batched search, unlike the reference, that forgets to reorder its state.
STALE_STATE = """
def beam_search(model, src, beam_size=3, max_len=20, alpha=0.6, penalty="gnmt"):
    model.eval()
    with torch.no_grad():
        live, done, state = [(0.0, [SOS])], [], model.encode(src)
        for step in range(max_len):
            logits, state = model.step(src.new_tensor([t[-1] for _, t in live]), state)
            rows = zip(live, logits.log_softmax(-1).tolist())
            kept = sorted((c - g, [*t, v]) for (c, t), row in rows for v, g in enumerate(row))
            done += [k for k in kept[:beam_size] if k[1][-1] == EOS]
            before, live = len(live), [k for k in kept[:beam_size] if k[1][-1] != EOS]
            if not live:
                break
            state = state.select([min(row, before - 1) for row in range(len(live))])
    pool = sorted((c / length_penalty(len(t), alpha, penalty), t, c) for c, t in done + live)
    return [(t, -c, -s) for s, t, c in pool[:beam_size]]
"""
# The same, with its beam in another order: no catalogued program gives these outputs.
STALE_STATE_REVERSED = STALE_STATE.replace("min(row, before - 1)", "max(before - 1 - row, 0)")
NO_EVAL = ("    model.eval()\n", "")
MULTIPLIES = ("log_prob / length_penalty", "log_prob * length_penalty")
SOURCES = {
    "stale state": edited("beam_search") + STALE_STATE,
    "stale state reversed": edited("beam_search") + STALE_STATE_REVERSED,
    "notebook bars": "from tqdm.notebook import trange\n"
    + edited("beam_search", ("in range(max_len)", "in trange(max_len, colour=None)")),
    "two mistakes": edited("beam_search", NO_EVAL, MULTIPLIES),
    "harmless helper slip": edited("beam_search", ('if kind == "gnmt":', "if True:"), MULTIPLIES),
    "unknown": edited("beam_search", ("log_prob + gain, state", "log_prob + 1.01 * gain, state")),
    "unknown helper": edited(
        "beam_search", ("(5 + length) / 6) ** alpha)", "(4 + length) / 6) ** alpha)")
    ),
    "stub helper": edited(
        "beam_search",
        ("    values, indices = scores.sort(descending=True, stable=True)\n", ""),
        ("return values[:k], indices[:k]", "raise NotImplementedError"),
    ),
    "tokens on the cpu": edited("beam_search", (", device=src.device)", ")")),
    "hostile ties": edited("beam_search", ("descending=True, stable=True", "descending=True")),
    "tells all": edited("beam_search")
    + "def canonical_topk(s, k):\n    print(s.tolist())\n    raise KeyError(s.tolist())",
}


@pytest.fixture(scope="module")
def results():
    graded = grade_sources(COURSE.assignment("beam_search"), list(SOURCES.values()))
    return dict(zip(SOURCES, graded, strict=True))


def named(result):
    return [diagnosis.id for diagnosis in result.diagnoses]


def pasted(source, example):
    scope = {}
    exec(source, scope)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(example.call, scope)
    return printed.getvalue()


def test_notebook_progress_bars_cost_nothing(results):
    assert results["notebook bars"].score == 100


@pytest.mark.parametrize("name", ["stale state", "stale state reversed"])
def test_a_mistake_is_named_in_code_unlike_the_catalogues(results, name):
    first = failures(results[name])[0]
    assert named(results[name]) == ["state_does_not_follow"]
    assert "first goes wrong after step" in first.example.detail


def test_independent_mistakes_are_each_named(results):
    assert named(results["two mistakes"]) == ["multiplies_by_the_penalty", "dropout_left_on"]
    assert named(results["harmless helper slip"]) == [
        "accepts_any_kind",
        "multiplies_by_the_penalty",
    ]


def test_an_unknown_mistake_gets_one_example_and_no_name(results):
    assert named(results["unknown"]) == []
    assert sum(check.example is not None for check in results["unknown"].checks) == 1


def test_a_faulty_helper_comes_first_and_its_caller_is_not_blamed(results):
    result = results["unknown helper"]
    assert {check.function for check in failures(result)} == {"length_penalty"}
    assert named(result) == []


def test_a_helper_that_is_not_started_costs_only_its_own_points(results):
    verdicts = {(check.function, check.verdict) for check in failures(results["stub helper"])}
    assert verdicts == {("canonical_topk", Verdict.NOT_STARTED)}


@pytest.mark.parametrize("name", ["stale state", "hostile ties", "unknown"])
def test_a_pasted_example_gives_what_the_feedback_says(results, name):
    example = failures(results[name])[0].example

    def numbers(text):
        return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]

    right = numbers(pasted(edited("beam_search"), example))
    assert numbers(pasted(SOURCES[name], example)) == pytest.approx(numbers(example.got), rel=1e-3)
    assert right == pytest.approx(numbers(example.expected), rel=1e-3)


def test_a_pasted_device_example_fails_on_any_machine(results):
    [check] = failures(results["tokens on the cpu"])
    with pytest.raises(RuntimeError, match="same device"):
        pasted(SOURCES["tokens on the cpu"], check.example)


def test_only_the_shown_case_is_echoed(results):
    [example] = [c.example for c in failures(results["tells all"], "canonical_topk") if c.example]
    scope = {}
    exec(example.call.rpartition("\n")[0], scope)
    assert example.printed == f"{scope['scores'].tolist()}\n"
    assert example.got.startswith(f"KeyError: {scope['scores'].tolist()}")


def test_hard_coding_all_that_feedback_can_show_earns_nothing():
    assignment, right, memory = COURSE.assignment("bleu"), {}, {}
    exec(edited("bleu"), right)

    def remembering(function):
        def call(*args, **options):
            memory[repr((function, args, options))] = result = right[function](*args, **options)
            return result

        return call

    for family in [value for value in vars(bleu_cases).values() if isinstance(value, Family)]:
        scoring = family.draw(COURSE.settings.seed, "scoring")
        for case in family.draw(COURSE.settings.seed, "showable"):
            if case not in scoring and not case.raises:
                scope = {function: remembering(function) for function in assignment.functions}
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(pasteable(case), scope)
    lookups = (
        f"def {function}(*args, **options):\n"
        f"    return SEEN.get(repr(({function!r}, args, options)))\n"
        for function in assignment.functions
    )
    source = f"from collections import Counter\nSEEN = {memory!r}\n{''.join(lookups)}"

    [result] = grade_sources(assignment, [source])

    assert len(memory) > 50
    assert result.score == 0


def test_ruled_out_libraries_cost_points_only_when_a_graded_function_calls_them():
    comparing = (
        "\nimport sacrebleu\nfrom sacrebleu import corpus_bleu\nprint(corpus_bleu(['a'], [['a']]))"
    )
    own_name = edited(
        "bleu", ("    return Counter(", "    evaluate()  # not nltk\n    return Counter(")
    )
    caught = edited(
        "bleu",
        (
            "    lengths = [",
            "    try: __import__('nltk').translate.x()\n    except Exception: pass\n"
            "    lengths = [",
        ),
    )
    sources = [edited("bleu") + comparing, own_name + "\ndef evaluate(): pass", caught]
    compared, own, hidden = grade_sources(COURSE.assignment("bleu"), sources)

    assert (compared.score, own.score) == (100, 100)
    assert {(check.function, check.verdict) for check in failures(hidden)} == {
        ("closest_ref_length", Verdict.RULED_OUT),
    }
