"""A trace shows what a search did, however that search is organised."""

import importlib
import math
import pkgutil
from functools import partial

import pytest
import torch

from nmtcourse import EOS, PAD, SOS, UNK
from nmtcourse.devices import second_device
from nmtcourse.models import Transformer
from nmtcourse.probes import ScriptedModel
from nmtcourse.toys import ADIOS, FAREWELLS, HASTA, LUEGO, NOS, VEMOS, coin_model, farewell_model
from nmtcourse.tracing import Recorder, trace_search
from nmtsolutions.alternatives import beam_search as alternatives
from nmtsolutions.beam_search import beam_search
from nmtsolutions.experiments import batched_beam_search

SRC = torch.tensor([[UNK, EOS]])
WORKED_EXAMPLE = {"beam_size": 3, "max_len": 3, "alpha": 1.0, "penalty": "power"}
ALTERNATIVES = [
    importlib.import_module(f"{alternatives.__name__}.{module.name}").beam_search
    for module in pkgutil.iter_modules(alternatives.__path__)
]


def folded(model, src, **settings):
    return batched_beam_search(model, src, **settings)[0]


@torch.no_grad()
def fixed_rows(model, src, beam_size, max_len, alpha, filler=None, refill=False):
    """Always steps `beam_size` rows; a dead one is fed `filler`, or else its own last token."""
    assert alpha == 0
    state = model.encode(src).select([0] * beam_size)
    rows = [([SOS], 0.0)] + [([SOS], -math.inf)] * (beam_size - 1)
    pool = []
    for _ in range(max_len):
        fed = [t[-1] if value > -math.inf or filler is None else filler for t, value in rows]
        logits, state = model.step(torch.tensor(fed), state)
        ranked = sorted(
            (-(value + gain), [*tokens, token], row)
            for row, (tokens, value) in enumerate(rows)
            for token, gain in enumerate(logits[row].log_softmax(0).tolist())
        )
        kept = ranked[:beam_size]
        pool += [(t, -cost) for cost, t, _ in kept if t[-1] == EOS and cost < math.inf]
        if refill:
            kept = [candidate for candidate in ranked if candidate[1][-1] != EOS][:beam_size]
        rows = [(t, -math.inf if t[-1] == EOS else -cost) for cost, t, _ in kept]
        state = state.select(torch.tensor([row for _, _, row in kept]))
    pool += [row for row in rows if row[1] > -math.inf]
    return sorted(((t, v, v) for t, v in pool), key=lambda h: (-h[2], h[0]))[:beam_size]


def fates(trace):
    return {node.tokens: node.fate for step in trace.steps for node in step}


def test_the_worked_example_as_text():
    trace = trace_search(beam_search, farewell_model(), SRC, **WORKED_EXAMPLE)

    assert trace.text(FAREWELLS.pieces).splitlines() == [
        "Step 1",
        "    -0.92  continued    Hasta",
        "    -1.14  continued    Adiós",
        "    -1.27  continued    Nos",
        "Step 2",
        "    -1.14  returned     Adiós <eos>",
        "    -1.27  continued    Nos vemos",
        "    -1.61  continued    Hasta luego",
        "    -2.12  dropped      Hasta pronto",
        "    -2.53  dropped      Hasta mañana",
        "Step 3",
        "    -1.38  winner       Nos vemos <eos>",
        "    -1.61  returned     Hasta luego <eos>",
        "    -3.58  dropped      Nos vemos pronto",
        "Result",
        "    score  log_prob  divided by",
        "   -0.345    -1.378        4.00  Nos vemos <eos>",
        "   -0.380    -1.139        3.00  Adiós <eos>",
        "   -0.402    -1.609        4.00  Hasta luego <eos>",
    ]
    assert trace.winner_places() == [3, 2, 1]


@pytest.mark.parametrize(
    "search",
    [fixed_rows, *(partial(fixed_rows, filler=token) for token in (PAD, SOS, EOS))],
    ids=["own token", "PAD", "SOS", "EOS"],
)
def test_dead_rows_leave_the_trace_as_it_is(search):
    for seed in range(15):
        settings = {"beam_size": 1 + seed % 3, "max_len": 5, "alpha": 0.0}
        plain = trace_search(beam_search, ScriptedModel(8, seed), SRC, **settings)

        assert fates(trace_search(search, ScriptedModel(8, seed), SRC, **settings)) == fates(plain)


@pytest.mark.parametrize("search", [folded, *ALTERNATIVES], ids=lambda search: search.__module__)
def test_no_right_solution_is_shown_doing_what_the_reference_does_not(search):
    for seed in range(6):
        plain = trace_search(beam_search, ScriptedModel(8, seed), SRC, max_len=5)

        trace = trace_search(search, ScriptedModel(8, seed), SRC, max_len=5)

        # One that stops early, where that changes nothing, continues fewer.
        used = {item for item in fates(trace).items() if item[1] != "dropped"}
        assert used <= fates(plain).items()
        assert trace.winner_places() == plain.winner_places()
        assert "Look again" not in trace.text("01234567")


def test_a_dummy_row_fed_a_real_word_is_named_and_not_drawn():
    settings = {"beam_size": 3, "max_len": 3, "alpha": 0.0}
    plain = trace_search(beam_search, farewell_model(), SRC, **settings)

    trace = trace_search(fixed_rows, farewell_model(), SRC, filler=VEMOS, **settings)

    assert (SOS, ADIOS, VEMOS) not in fates(trace)
    assert fates(trace) == fates(plain)
    assert (len(plain.extra_rows), len(trace.extra_rows)) == (0, 2)
    assert '"Adiós vemos"' in trace.text(FAREWELLS.pieces)


def test_a_search_that_rereads_its_prefixes_is_traced_too():
    def rereading(model, src):
        logits = model(src, torch.tensor([[SOS, NOS, VEMOS]]))[0].log_softmax(dim=-1)
        total = logits[range(3), [NOS, VEMOS, EOS]].sum()
        return [(torch.tensor([SOS, NOS, VEMOS, EOS]), total, total)]

    trace = trace_search(rereading, farewell_model(), SRC)

    path = trace.path([SOS, NOS, VEMOS, EOS])
    assert [node.fate for node in path] == ["continued", "continued", "winner"]
    assert path[-1].log_prob == pytest.approx(math.log(0.252))
    assert fates(trace)[SOS, HASTA] == "dropped"


def test_it_shows_a_wrong_search_as_it_was():
    settings = {"beam_size": 3, "max_len": 3, "alpha": 0.0}

    trace = trace_search(fixed_rows, farewell_model(), SRC, refill=True, **settings)

    assert [node.fate for node in trace.steps[1]].count("continued") == 3


def test_the_winner_is_whatever_came_first():
    def backwards(*args, **settings):
        return beam_search(*args, **settings)[::-1]

    trace = trace_search(backwards, farewell_model(), SRC, **WORKED_EXAMPLE)

    assert fates(trace)[SOS, HASTA, LUEGO, EOS] == "winner"


def with_slip(slip):
    """A search that steps its live hypotheses together, and notes each one that it continues."""

    def search(model, src, beam_size, max_len):
        state = first = model.encode(src)
        live, pool, parents = [([SOS], 0.0)], [], [0]
        for _ in range(max_len):
            search.continued += [tuple(tokens) for tokens, _ in live]
            rows = {"first": [0] * len(live), "unordered": sorted(parents)}.get(slip, parents)
            state = first.select([0] * len(live)) if slip == "old" else state.select(rows)
            logits, state = model.step(torch.tensor([tokens[-1] for tokens, _ in live]), state)
            kept = sorted(
                (-(value + gain), [*tokens, token], row)
                for row, (tokens, value) in enumerate(live)
                for token, gain in enumerate(logits[row].log_softmax(0).tolist())
            )[:beam_size]
            pool += [(tokens, -cost) for cost, tokens, _ in kept if tokens[-1] == EOS]
            live = [(tokens, -cost) for cost, tokens, _ in kept if tokens[-1] != EOS]
            if not (parents := [row for _, tokens, row in kept if tokens[-1] != EOS]):
                break
        return sorted(((t, v, v) for t, v in pool + live), key=lambda h: -h[2])[:beam_size]

    search.continued = []
    return search


def test_a_hypothesis_with_anothers_state_is_shown_as_that():
    trace = trace_search(with_slip("first"), farewell_model(), SRC, beam_size=3, max_len=3)

    assert fates(trace)[SOS, NOS, VEMOS] == "wrong state"
    assert fates(trace)[SOS, HASTA, LUEGO] == "continued"
    assert trace.text(FAREWELLS.pieces).splitlines()[-2] == (
        'Look again: "Nos vemos" got the wrong state. Its last token needs the state '
        'after "Nos", but it got the state after "Hasta".'
    )


@pytest.mark.parametrize("slip", ["first", "unordered", "old"])
def test_no_slip_in_the_state_makes_a_continued_hypothesis_look_dropped(slip):
    for seed in range(30):
        search = with_slip(slip)
        trace = trace_search(search, ScriptedModel(12, seed), SRC, beam_size=3, max_len=4)

        assert "dropped" not in [fates(trace).get(tokens) for tokens in search.continued], seed
        assert not trace.extra_rows, seed


def test_it_points_out_tokens_that_were_never_fed():
    trace = trace_search(lambda *_: [([NOS, EOS], -1, -1), ([EOS], -1, 0)], farewell_model(), SRC)

    assert "no row was fed those tokens in turn" in trace.text(FAREWELLS.pieces)
    assert "does not have the highest score first" in trace.text(FAREWELLS.pieces)


def test_it_points_out_a_log_probability_that_is_not_the_models():
    def in_probabilities(*args):
        return [(tokens, math.exp(value), 0) for tokens, value, _ in beam_search(*args, max_len=3)]

    text = trace_search(in_probabilities, farewell_model(), SRC).text(FAREWELLS.pieces)

    assert '"Adiós <eos>" has log_prob 0.32; the model gave -1.14' in text


def test_tied_nodes_share_a_place():
    trace = trace_search(beam_search, coin_model(), SRC, beam_size=2, alpha=0.0)

    assert trace.winner_places() == [1, 2, 1, 1]


def test_it_changes_no_result_of_a_real_model():
    torch.manual_seed(0)
    model = Transformer(12, dim=16, encoder_layers=1, decoder_layers=1, hidden=16, dropout=0.5)

    traced = trace_search(beam_search, model.train(), SRC, max_len=4).result

    assert traced == beam_search(model, SRC, max_len=4)


def test_the_model_sees_the_same_calls():
    watched, alone = ScriptedModel(8, seed=3), ScriptedModel(8, seed=3)

    trace_search(folded, watched, SRC, max_len=4)
    folded(alone, SRC, max_len=4)

    assert watched.calls == alone.calls


def test_its_notes_survive_a_search_that_overwrites_the_logits():
    recorder = Recorder(farewell_model().double())
    logits, _ = recorder.step(torch.tensor([SOS]), recorder.encode(SRC))

    logits.zero_()

    assert recorder.answers[SOS,][HASTA] == pytest.approx(math.log(0.4))


def test_it_works_on_another_device():
    with second_device() as device:
        model = farewell_model().to(device)
        trace = trace_search(folded, model, SRC.to(device), **WORKED_EXAMPLE)

    assert trace.winner_places() == [3, 2, 1]


def test_a_search_that_did_nothing_has_an_empty_trace():
    trace = trace_search(lambda model, src: [], farewell_model(), SRC)

    assert (trace.steps, trace.winner_places(), trace.text(FAREWELLS.pieces)) == ([], [], "")


def test_it_refuses_several_sentences():
    with pytest.raises(ValueError, match="src has 2 rows"):
        trace_search(beam_search, farewell_model(), SRC.repeat(2, 1))


def test_a_search_that_keeps_too_few_is_not_told_that_its_states_are_wrong():
    def narrow(model, src, beam_size):
        return beam_search(model, src, beam_size - 1, max_len=4)

    for seed in range(20):
        assert not trace_search(narrow, ScriptedModel(8, seed), SRC, beam_size=3).mixed_up
