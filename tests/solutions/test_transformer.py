"""The reference of `transformer` against the library's Llama, and its probes on known values."""

import pytest
import torch

from nmtcourse import EOS, PAD, SOS
from nmtcourse.errors import InputError
from nmtcourse.language_model import sizes_of, weights_of
from nmtcourse.plots.transformer import mean_with_interval
from nmtcourse.transformer_probes import (
    head_weights,
    last_logits,
    transformer_weights,
    work_of,
    work_of_steps,
)
from nmtcourse.weights import with_weights
from nmtsolutions.alternatives.transformer import (
    complex_doubles,
    left_padding_fused,
    token_by_token,
)
from nmtsolutions.beam_search import beam_search
from nmtsolutions.experiments import batched_beam_search
from nmtsolutions.greedy import greedy_decode
from nmtsolutions.sampling import sample_decode
from nmtsolutions.transformer import Transformer

SIZES = (9, 24, 6, 2, 10, 2)
SRC = torch.tensor([[4, EOS, PAD, PAD], [5, 6, 7, EOS]])
TGT_IN = torch.tensor([[SOS, 8, PAD, 4], [SOS, 4, 5, 6]])


def made(kind=Transformer):
    return with_weights(kind(*SIZES), transformer_weights(*SIZES, seed=0))


@pytest.fixture(scope="module")
def llama():
    transformers = pytest.importorskip("transformers")
    config = transformers.LlamaConfig(
        vocab_size=9,
        hidden_size=24,
        num_attention_heads=6,
        num_key_value_heads=2,
        intermediate_size=10,
        num_hidden_layers=3,
        rope_theta=50.0,
        rms_norm_eps=1e-5,
        tie_word_embeddings=True,
        attn_implementation="eager",
    )
    return with_weights(transformers.LlamaForCausalLM(config), 0).eval()


@pytest.fixture
def ours(llama):
    model = Transformer(*sizes_of(llama.config))
    model.load_state_dict(weights_of(llama))
    return model


def test_each_padded_row_gets_llamas_logits_for_that_row_alone(llama, ours):
    at_once, stepped = ours(SRC, TGT_IN), last_logits(ours, ours.encode(SRC), TGT_IN)

    for row, (source, target) in enumerate(zip(SRC, TGT_IN, strict=True)):
        expected = llama(torch.cat([source[source != PAD], target])[None]).logits[0, -4:]
        torch.testing.assert_close(at_once[row], expected, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(stepped[row], expected[-1], atol=1e-4, rtol=1e-4)


def test_the_gradients_are_llamas(llama, ours):
    llama(torch.cat([SRC[1:], TGT_IN[1:]], dim=1)).logits[0, -1, 5].backward()
    last_logits(ours, ours.encode(SRC), TGT_IN)[1, 5].backward()

    theirs = llama.model.layers[0].self_attn.k_proj, llama.model.embed_tokens
    for own, other in zip((ours.blocks[0].attention.key, ours.embedding), theirs, strict=True):
        torch.testing.assert_close(own.weight.grad, other.weight.grad, atol=1e-3, rtol=1e-3)


def test_the_heads_that_the_lesson_draws_are_llamas(llama, ours):
    sequence = torch.cat([SRC[1], TGT_IN[1]])
    expected = torch.cat(llama(sequence[None], output_attentions=True).attentions)

    torch.testing.assert_close(head_weights(ours, sequence), expected, atol=1e-4, rtol=1e-4)


def test_the_courses_decoders_find_the_models_own_probabilities():
    model = made()
    beams = batched_beam_search(model, SRC, beam_size=4, max_len=5)

    for row, beam in zip(SRC, beams, strict=True):
        source = row[row != PAD][None]
        assert [h.tokens for h in beam] == [h.tokens for h in beam_search(model, source, 4, 5)]
        for tokens, log_prob, _ in beam:
            steps = model(source, torch.tensor([tokens[:-1]]))[0].log_softmax(dim=-1)
            total = steps[range(len(steps)), tokens[1:]].sum().item()
            assert total == pytest.approx(log_prob, abs=1e-3)
    only_the_best = sample_decode(model, SRC, torch.full((2, 5), 0.5), top_k=1)
    assert only_the_best == greedy_decode(model, SRC, 5)


def test_work_is_what_the_linear_layers_produce():
    model = made()
    one_position = 2 * (24 + 8 + 8 + 24 + 10 + 10 + 24)

    assert work_of(model, model, SRC, TGT_IN) == 2 * 8 * one_position
    assert work_of(model, model.step, TGT_IN[:, 0], model.encode(SRC)) == 2 * one_position


class WithoutACache(Transformer):
    def encode(self, src):
        return src

    def step(self, tokens, state):
        return self(state, tokens[:, None])[:, 0], torch.cat([state, tokens[:, None]], dim=1)


class CachingOnlyTheSource(Transformer):
    def encode(self, src):
        return super().encode(src), []

    def step(self, tokens, state):
        source, fed = state[0], [*state[1], tokens]
        for column in fed:
            logits, source = super().step(column, source)
        return logits, (state[0], fed)


@pytest.mark.parametrize(
    ("kind", "work"),
    [
        (Transformer, [1, 1]),
        (complex_doubles.Transformer, [1, 1]),
        (left_padding_fused.Transformer, [1, 1]),
        (token_by_token.Transformer, [1, 1]),
        (WithoutACache, [5 / 2, 8 / 2]),
        (CachingOnlyTheSource, [1, 4]),
    ],
)
def test_only_a_step_that_computes_one_position_does_the_same_work_everywhere(kind, work):
    assert work_of_steps(made(kind), SRC[1:], TGT_IN[1:]) == work


def test_the_lessons_interval_on_paper():
    # The standard deviation is 2, so the standard error of four values is 1.
    assert mean_with_interval([4, 4, 4, 8]) == pytest.approx((5, 5 - 1.96, 5 + 1.96))
    with pytest.raises(InputError, match="at least 2"):
        mean_with_interval([4])
