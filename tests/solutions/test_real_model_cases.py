"""The margins of the decoders' cases on a real Transformer are those of the real model."""

import pytest
import torch

from nmtcourse import EOS, PAD, SOS
from nmtcourse.tiny_transformer import TinyTransformer
from nmtgraders.cases import beam_search, experiments, greedy
from nmtgraders.cases.transformer_script import TransformerScript
from nmtsolutions.beam_search import beam_search as right_beam_search
from nmtsolutions.experiments import batched_beam_search
from nmtsolutions.greedy import greedy_decode


@pytest.mark.parametrize("seed", range(1, 6))
def test_the_script_gives_the_transformers_logits(seed):
    source, prefix = (5, 7, 4, EOS), (SOS, 6, 4, 4)
    model = TinyTransformer(8, seed).eval()
    real = model(torch.tensor([[*source, PAD, PAD]]), torch.tensor([prefix]))[0]
    script = TransformerScript(8, seed)
    scripted = [script.logits(source, prefix[: end + 1]) for end in range(len(prefix))]
    torch.testing.assert_close(real, torch.tensor(scripted), atol=1e-4, rtol=0)


def test_its_dropout_acts_until_it_is_turned_off():
    model, src = TinyTransformer(8, 1), torch.tensor([[5, EOS]])
    assert torch.equal(model.eval()(src, src), model(src, src))
    assert not model.used_dropout()
    assert not torch.equal(model.train()(src, src), model(src, src))
    assert model.used_dropout()


def test_it_steps_a_state_with_no_rows():
    model = TinyTransformer(8, 1).eval()
    state = model.encode(torch.tensor([[5, EOS]])).select([])
    assert model.step(torch.zeros(0, dtype=torch.long), state)[0].shape == (0, 8)


@pytest.mark.parametrize(
    "family", [greedy.real_model, beam_search.searches.real_model, experiments.searches.real_model]
)
@pytest.mark.parametrize("seed", range(3))
def test_precision_does_not_decide_a_case(family, seed):
    [case] = family.draw(seed, "scoring")
    scope = {"torch": torch, "TinyTransformer": TinyTransformer, "beam_search": right_beam_search}
    scope |= {"greedy_decode": greedy_decode, "batched_beam_search": batched_beam_search}
    scope |= {name: eval(source, scope) for name, source in case.variables.items()}
    assert scope["src"][:, -1].eq(PAD).all()
    single = eval(case.call, scope)
    scope["toy"].double()
    torch.testing.assert_close(eval(case.call, scope), single, atol=3e-5, rtol=0)
