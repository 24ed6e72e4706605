"""Hugging Face models behind the course's interface: tiny ones, and T5 if it can be fetched."""

import io
import json
import shutil
import subprocess
import sys

import pytest
import sentencepiece
import torch

from nmtcourse import EOS, PAD, SOS, UNK
from nmtcourse.batching import text_batch
from nmtcourse.errors import InputError
from nmtcourse.pretrained import TokenMap, load_pretrained
from nmtkit.cli import main
from nmtsolutions.beam_search import beam_search
from nmtsolutions.experiments import batched_beam_search
from nmtsolutions.greedy import greedy_decode
from nmtsolutions.padding import pad_sequences
from translation_support import PAIRS, SENTENCES, as_tsv

transformers = pytest.importorskip("transformers")
T5, TASK = "google-t5/t5-small", "translate English to German: "
SOURCES = [PAIRS[0][0], f"{PAIRS[7][0]} {PAIRS[20][0]}"]


SIZES = {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "init_std": 0.5} | {
    f"{side}_{part}": 2 for side in ("encoder", "decoder") for part in ("layers", "attention_heads")
}
# For each model of many languages: its kind of model, and its codes for English and Spanish.
MULTILINGUAL = {
    "MBart": ("MBart", "en_XX", "es_XX"),
    "MBart50": ("MBart", "en_XX", "es_XX"),
    "Nllb": ("M2M100", "eng_Latn", "spa_Latn"),
    "M2M100": ("M2M100", "en", "es"),
}


def learn_pieces(sentences, path):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        vocab_size=40,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    splitter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [splitter.id_to_piece(id) for id in range(3, len(splitter))]


def write_ids(pieces, path):
    path.write_text(json.dumps({piece: id for id, piece in enumerate(dict.fromkeys(pieces))}))
    return str(path)


def with_settings(folder, copy, **settings):
    shutil.copytree(folder, copy, dirs_exist_ok=True)
    path = copy / "generation_config.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"_from_model_config": False} | settings)
    )
    return copy


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    """As in OPUS-MT: each side has its own pieces, the end is token 0, and the last token both
    pads and starts. That token scores highest, and the settings ban it.
    """
    folder = tmp_path_factory.mktemp("marian")
    english, spanish = zip(*PAIRS, strict=True)
    pieces = learn_pieces(english, folder / "en.spm") + learn_pieces(spanish, folder / "es.spm")
    ids = write_ids(["</s>", "<unk>", *pieces, "<pad>"], folder / "ids.json")
    tokenizer = transformers.MarianTokenizer(str(folder / "en.spm"), str(folder / "es.spm"), ids)
    tokenizer.save_pretrained(folder)
    pad = tokenizer.pad_token_id
    special = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    config = transformers.MarianConfig(
        vocab_size=pad + 1, forced_eos_token_id=None, **SIZES, **special
    )
    torch.manual_seed(0)
    model = transformers.MarianMTModel(config)
    model.final_logits_bias[0, pad] = 20
    model.generation_config.update(bad_words_ids=[[pad]], renormalize_logits=True)
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module", params=MULTILINGUAL)
def multilingual(request, tmp_path_factory):
    """Its folder, in which no language is chosen, and its codes."""
    folder, (kind, *codes) = tmp_path_factory.mktemp("many"), MULTILINGUAL[request.param]
    special, letters = ["<s>", "<pad>", "</s>", "<unk>"], sorted({"▁", *"".join(SENTENCES)})
    make = getattr(transformers, f"{request.param}Tokenizer")
    if request.param == "M2M100":
        ids = write_ids(special + learn_pieces(SENTENCES, folder / "both.spm"), folder / "ids.json")
        tokenizer = make(ids, str(folder / "both.spm"))
    elif request.param == "Nllb":
        tokenizer = make(vocab={piece: id for id, piece in enumerate(special + letters)})
    else:
        tokenizer = make(vocab=[(piece, -1.0) for piece in special + letters])
    tokenizer.save_pretrained(folder)
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=len(tokenizer) + 120, decoder_start_token_id=2, forced_eos_token_id=None, **SIZES
    )
    torch.manual_seed(0)
    getattr(transformers, f"{kind}ForConditionalGeneration")(config).save_pretrained(folder)
    return folder, codes


@pytest.fixture(scope="module", params=["marian", "t5"])
def loaded(request):
    if request.param == "marian":
        return *load_pretrained(request.getfixturevalue("marian")), ""
    try:
        transformers.AutoConfig.from_pretrained(T5)
    except OSError:
        pytest.skip(f"needs {T5} from Hugging Face")
    return *load_pretrained(T5, prefix=TASK), TASK


def generated(folder, tokenizer, **settings):
    """What the library alone writes for each source."""
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    inputs = (tokenizer([source], return_tensors="pt") for source in SOURCES)
    return [model.generate(**one, max_new_tokens=12, **settings)[0].tolist() for one in inputs]


def decoded(model, vocab):
    return [model.their_ids[row].tolist() for row in greedy_decode(model, sources(vocab), 12)]


def sources(vocab):
    return pad_sequences([[*vocab.encode(source), EOS] for source in SOURCES])


def test_greedy_decoding_gives_what_generate_gives(loaded):
    model, vocab, prefix = loaded
    for source, tokens in zip(SOURCES, greedy_decode(model, sources(vocab), 16), strict=True):
        inputs = vocab.tokenizer([prefix + source], return_tensors="pt")
        [theirs] = model.inner.generate(**inputs, max_new_tokens=16, num_beams=1, do_sample=False)
        assert model.their_ids[tokens].tolist() == theirs.tolist()
        assert vocab.decode(tokens) == vocab.tokenizer.decode(theirs, skip_special_tokens=True)
        assert len(tokens) > 3 and vocab.decode(tokens)


def test_beam_search_gives_the_models_own_log_probabilities(loaded):
    model, vocab, prefix = loaded
    batched = batched_beam_search(model, sources(vocab), beam_size=3, max_len=8)
    alone = beam_search(model, torch.tensor([[*vocab.encode(SOURCES[0]), EOS]]), 3, max_len=8)
    assert [found.tokens for found in alone] == [found.tokens for found in batched[0]]
    for source, ranking in zip(SOURCES, batched, strict=True):
        inputs = vocab.tokenizer([prefix + source], return_tensors="pt")
        for found in ranking:
            labels = model.their_ids[found.tokens[1:]][None]
            logits = model.inner(**inputs, labels=labels).logits.detach()
            for (banned,) in model.inner.generation_config.bad_words_ids or []:
                logits[..., banned] = -torch.inf
            own = logits.log_softmax(dim=-1).gather(-1, labels[..., None]).sum().item()
            assert found.log_prob == pytest.approx(own, abs=1e-3)


def test_targets_are_cut_as_the_library_cuts_them(loaded):
    model, vocab, _ = loaded
    theirs = vocab.tokenizer(text_target=PAIRS[0][1]).input_ids
    assert model.their_ids[text_batch(PAIRS[:1], vocab).tgt_out[0]].tolist() == theirs
    assert vocab.encode_target(PAIRS[0][1]) != vocab.encode(PAIRS[0][1])


def test_each_rule_in_the_settings_is_applied_as_generate_applies_it(marian, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(marian)
    pad, first, second = (plain := generated(marian, tokenizer))[0][:3]
    soon = {"sequence_bias": [[[0], 15.0]]}
    for settings in [
        {"bad_words_ids": [[pad], [first, second]]},
        {"suppress_tokens": [second]},
        {"begin_suppress_tokens": [first]},
        {"forced_bos_token_id": 7},
        {"no_repeat_ngram_size": 1},
        {"repetition_penalty": 5.0},
        soon,
        soon | {"min_length": 4},
        soon | {"min_new_tokens": 4},
    ]:
        model, vocab = load_pretrained(with_settings(marian, tmp_path, **settings))
        assert decoded(model, vocab) == generated(tmp_path, tokenizer) != plain, settings
        (row,) = greedy_decode(model, sources(vocab)[1:], 12)
        assert model(sources(vocab)[1:], torch.tensor([row[:-1]])).argmax(-1).tolist() == [row[1:]]


def test_a_model_of_many_languages_writes_the_chosen_one(multilingual, tmp_path):
    folder, (source, target) = multilingual
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, src_lang=source, tgt_lang=target)
    frame = tokenizer(text_target="").input_ids
    setting = (
        {"forced_bos_token_id": frame[0]} if frame[1] == 2 else {"decoder_start_token_id": frame[1]}
    )
    expected = generated(folder, tokenizer, **setting)

    model, vocab = load_pretrained(folder, languages=(source, target))
    assert decoded(model, vocab) == expected
    for part in (model.inner, vocab.tokenizer):
        part.save_pretrained(tmp_path / "chosen")
    assert decoded(*load_pretrained(tmp_path / "chosen")) == expected
    model, vocab = load_pretrained(with_settings(folder, tmp_path, **setting))
    assert decoded(model, vocab) == expected
    batch = text_batch(PAIRS[:1], vocab)
    labels = tokenizer(text_target=PAIRS[0][1]).input_ids
    assert model.their_ids[batch.tgt_out[0]].tolist() == labels[: labels.index(2) + 1]


def test_a_model_of_many_languages_is_not_left_to_choose(multilingual):
    folder, (source, _) = multilingual
    with pytest.raises(InputError, match="its settings choose none"):
        load_pretrained(folder)
    with pytest.raises(InputError, match="has no language 'Spanish'"):
        load_pretrained(folder, languages=(source, "Spanish"))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"encoder_no_repeat_ngram_size": 2}, "encoder_no_repeat"),
        ({"eos_token_id": [0, 5]}, "one token each"),
    ],
)
def test_a_rule_that_is_not_applied_is_refused(marian, tmp_path, settings, reason):
    with pytest.raises(InputError, match=reason):
        load_pretrained(with_settings(marian, tmp_path, **settings))


def test_two_vocabularies_of_one_size_are_refused(marian, tmp_path):
    backwards = write_ids(reversed(json.loads((marian / "ids.json").read_text())), tmp_path / "es")
    files = [str(marian / name) for name in ("en.spm", "es.spm", "ids.json")]
    tokenizer = transformers.MarianTokenizer(*files, backwards, separate_vocabs=True)
    tokenizer.save_pretrained(with_settings(marian, tmp_path))
    with pytest.raises(InputError, match="one vocabulary for each language"):
        load_pretrained(tmp_path)


def test_steps_agree_with_forward_and_leave_the_state_usable(marian):
    model, vocab = load_pretrained(marian)
    src, tgt_in = sources(vocab), torch.tensor([[SOS, 9, PAD, 5], [SOS, UNK, 7, 7]])
    state, steps = model.encode(src), []
    for tokens in tgt_in.T:
        model.step(torch.tensor([4, 4]), state)
        logits, state = model.step(tokens.flip(0), state.select([1, 0]))
        steps, state = [*steps, logits.flip(0)], state.select([1, 0])
    torch.testing.assert_close(torch.stack(steps, dim=1), model(src, tgt_in), atol=1e-4, rtol=1e-4)
    assert logits.isfinite().all() and logits.shape[1] == len(vocab)
    assert vocab.decode([SOS, *vocab.encode(SOURCES[0]), EOS, PAD]) == SOURCES[0]


@pytest.mark.parametrize(("start", "never"), [(9, [SOS]), (0, [SOS]), (5, [])])
def test_each_of_the_models_tokens_can_be_produced_exactly_once(start, never):
    tokens = TokenMap(10, pad=9, unknown=1, start=start, end=0)
    produced = [theirs for ours, theirs in enumerate(tokens.theirs) if ours not in never]
    assert (tokens.never_produced, sorted(produced)) == (never, list(range(10)))
    assert [tokens.theirs[token] for token in (PAD, UNK, SOS, EOS)] == [9, 1, start, 0]


def test_the_commands_take_such_a_model(marian, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"The cat.\n\nThe dog.\n")))
    assert main(["translate", "--model", str(marian), "--beam-size", "2"]) == 0
    assert [bool(line) for line in capsys.readouterr().out.splitlines()] == [True, False, True]

    (tmp_path / "pairs.tsv").write_text(as_tsv(PAIRS[:6]), encoding="utf-8")
    options = f"--model {marian} --beam-sizes 1 2 --alphas 0 --penalties gnmt --out {tmp_path}"
    assert main(["sweep", str(tmp_path / "pairs.tsv"), *options.split()]) == 0
    assert len((tmp_path / "sweep.csv").read_text(encoding="utf-8-sig").splitlines()) == 3


def test_what_cannot_be_loaded_is_explained(tmp_path, monkeypatch):
    transformers.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="encoder-decoder"):
        load_pretrained(tmp_path)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match="pip install"):
        load_pretrained(T5)


def test_the_library_is_imported_only_when_a_model_is_loaded():
    probe = "import sys, nmtcourse.translator; sys.exit('transformers' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe], check=False).returncode == 0
