"""A tiny chat model in a folder, loaded into the reference Transformer as the lesson does it."""

import json
import shutil

import pytest
import torch

from nmtcourse import EOS, PAD, SOS
from nmtcourse.errors import InputError
from nmtcourse.language_model import LanguageModel
from nmtcourse.weights import with_weights
from nmtsolutions.greedy import greedy_decode
from nmtsolutions.transformer import Transformer

transformers = pytest.importorskip("transformers")

# An ordinary word has id 0, which is PAD in the course, and the end has id 2, which is SOS.
TOKENS = ["a", "<start>", "<end>", "b", "c", "?", "user", "assistant", ":", "<spare>", "<other>"]
CHAT = (
    "{% for turn in messages %}<start> {{ turn.role }} : {{ turn.content }} <end> {% endfor %}"
    "<start> assistant :"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import tokenizers

    folder = tmp_path_factory.mktemp("llama")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({t: n for n, t in enumerate(TOKENS)}))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    words.add_special_tokens([token for token in TOKENS if token.startswith("<")])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", chat_template=CHAT
    ).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(TOKENS), rms_norm_eps=1e-5, tie_word_embeddings=True, **sizes, **heads
    )
    with_weights(transformers.LlamaForCausalLM(config), 1).save_pretrained(folder)
    return folder


def test_the_courses_decoder_writes_what_the_library_generates(folder):
    chat = LanguageModel(folder, Transformer)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    text = "<start> user : a b <end> <start> assistant : c <end> <start> user : b a <end>"
    theirs = torch.tensor([tokenizer(f"{text} <start> assistant :").input_ids])
    generated = chat.library_model.generate(theirs, max_new_tokens=6, do_sample=False)
    expected = tokenizer.decode(generated[0, theirs.shape[1] :], skip_special_tokens=True)

    prompt = chat.prompt("a b", "c", "b a")
    [written] = greedy_decode(chat.model, torch.tensor([prompt]), max_len=6)

    assert PAD not in prompt
    assert prompt.count(EOS) == 3
    assert chat.answer(written) == expected != ""
    logits = chat.model(torch.tensor([prompt]), torch.tensor([[SOS]]))[0, 0]
    torch.testing.assert_close(logits, chat.library_logits([*prompt, SOS]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"tie_word_embeddings": False}, "tie_word_embeddings is False"),
        ({"rms_norm_eps": 1e-6}, "rms_norm_eps is 1e-06"),
        ({"model_type": "mistral"}, "model_type is 'mistral'"),
        ({"head_dim": 8}, "E is not dim / heads"),
        ({"rope_scaling": {"rope_type": "linear", "factor": 2.0}}, "rope_type is 'linear'"),
    ],
)
def test_a_model_of_another_design_is_refused(folder, tmp_path, setting, said):
    config = json.loads((folder / "config.json").read_text()) | setting
    (tmp_path / "config.json").write_text(json.dumps(config))

    with pytest.raises(InputError, match=said):
        LanguageModel(tmp_path, Transformer)


def test_a_model_that_is_not_for_chat_is_refused(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "plain", ignore=shutil.ignore_patterns("chat_template*"))

    with pytest.raises(InputError, match="Instruct"):
        LanguageModel(tmp_path / "plain", Transformer)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        LanguageModel(tmp_path, Transformer)
