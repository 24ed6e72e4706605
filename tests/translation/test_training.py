import errno
import itertools
import os
import random
import re

import pytest
import torch

from nmtcourse import PAD
from nmtcourse.checkpoint import load_checkpoint
from nmtcourse.corpora import split_by_source
from nmtcourse.errors import InputError
from nmtcourse.models import ARCHITECTURES
from nmtcourse.vocab import WordVocabulary
from nmtkit.cli import main
from nmtsolutions.padding import make_batch
from nmtsolutions.training import sequence_loss
from nmttranslator.aids import Aided, rate_factor
from nmttranslator.batching import make_batches, vary
from nmttranslator.decoding import Search
from nmttranslator.lines import LineTranslator
from nmttranslator.training import Recipe, Trainer, reserved
from translation_support import PAIRS, SENTENCES, SIZES, as_tsv, small_model

CORPUS = split_by_source(PAIRS)


def trainer(out, corpus=CORPUS, **changes):
    settings = {"sizes": SIZES["transformer"], "epochs": 3, "batch_tokens": 120} | changes
    return Trainer(corpus, Recipe(**settings), out, torch.device("cpu"))


@pytest.fixture
def train(tmp_path):
    (tmp_path / "pairs.tsv").write_text(as_tsv(PAIRS), encoding="utf-8")
    command = ["train", str(tmp_path / "pairs.tsv"), "--out", str(tmp_path / "model")]
    return lambda options: main([*command, "--device", "cpu", *options.split()])


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_learns_to_translate_unseen_sentences(train, tmp_path, architecture):
    depth = "--encoder-layers 1 --decoder-layers 1 --hidden 64"
    options = "--dim 48 --epochs 30 --batch-tokens 80 --learning-rate 0.01 --dropout 0"
    options += f" --architecture {architecture} "
    assert train(options + (depth if architecture == "transformer" else "--layers 1")) == 0
    translator = LineTranslator(load_checkpoint(tmp_path / "model"), Search())
    sources, targets = zip(*CORPUS.test, strict=True)
    assert sum(map(str.__eq__, translator.translate(sources), targets)) >= 5
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "pairs.tsv"]


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    unbroken = trainer(tmp_path / "unbroken")
    list(unbroken.epochs())
    next(trainer(tmp_path / "broken").epochs())
    resumed = trainer(tmp_path / "broken")
    assert [epoch.number for epoch in resumed.epochs()] == [2, 3]
    torch.testing.assert_close(
        resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0
    )


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("failing_write", range(4))
def test_a_run_that_is_stopped_at_any_write_carries_on(
    train, tmp_path, monkeypatch, capsys, stop, failing_write
):
    options = "--architecture gru --dim 8 --layers 1 --epochs 2"
    assert train(f"{options} --out {tmp_path / 'unbroken'}") == 0
    writes = itertools.count()

    def fsync(descriptor):
        if next(writes) == failing_write:
            raise stop

    monkeypatch.setattr(os, "fsync", fsync)
    assert train(options) in (2, 130)
    assert isinstance(stop, KeyboardInterrupt) or "model" in capsys.readouterr().err
    assert train(options) == 0
    models = (load_checkpoint(tmp_path / name).model for name in ("model", "unbroken"))
    torch.testing.assert_close(*(model.state_dict() for model in models), rtol=0, atol=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "pairs.tsv", "unbroken"]


def test_another_runs_state_is_neither_used_nor_lost(tmp_path):
    next(trainer(tmp_path / "model").epochs())
    with pytest.raises(InputError, match="unfinished run with another epochs"):
        trainer(tmp_path / "model", epochs=4)
    with pytest.raises(InputError, match="unfinished run with another corpus"):
        trainer(tmp_path / "model", split_by_source(PAIRS[:-20]))
    assert len(trainer(tmp_path / "model").history) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--layers 2", "--layers does not apply to --architecture transformer"),
        ("--dim 30 --heads 4", "dim=30 must be a multiple"),
        ("--vocab-size 5", "need a vocabulary of"),
        ("--out .", "is a folder"),
    ],
)
def test_settings_that_cannot_work_are_refused(train, capsys, options, message):
    assert train(options) == 2
    assert message in capsys.readouterr().err


def test_a_finished_model_is_replaced_only_on_request(train, tmp_path):
    (tmp_path / "model").write_text("hours of work")
    assert train("--dim 8 --epochs 1") == 2
    assert (tmp_path / "model").read_text() == "hours of work"
    assert train("--dim 8 --epochs 1 --overwrite") == 0


def test_a_second_run_with_the_same_out_is_refused(train, tmp_path, capsys):
    with reserved(tmp_path / "model"):
        for _ in range(2):
            assert train("--dim 8 --epochs 1 --overwrite") == 2
            assert "another `nmtkit train` is writing" in capsys.readouterr().err
    assert train("--dim 8 --epochs 1") == 0


def test_a_half_trained_model_says_so_wherever_it_is_copied(tmp_path, capsys):
    epochs = trainer(tmp_path / "model").epochs()
    next(epochs)
    (tmp_path / "copy").write_bytes((tmp_path / "model").read_bytes())
    load_checkpoint(tmp_path / "copy")
    assert "It has had 1 of its 3 epochs" in capsys.readouterr().err
    list(epochs)
    load_checkpoint(tmp_path / "model")
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("long", "words", "status", "told"),
    [
        (10, 300, 0, r"(?s) 39 pairs, on cpu.*over 200 tokens: 9 more pairs.*  ->  El "),
        (50, 300, 2, r"only \d+ of the 48 training pairs"),
        (60, 3000, 2, "give a sentence a line"),
    ],
)
def test_long_lines_are_counted_or_refused(train, tmp_path, capsys, long, words, status, told):
    pairs = [
        (a + " cat" * words * (n < long), b * (1 + words * (n < long)))
        for n, (a, b) in enumerate(PAIRS)
    ]
    (tmp_path / "pairs.tsv").write_text(as_tsv(pairs), encoding="utf-8")
    assert train("--dim 8 --epochs 1") == status
    assert re.search(told, "".join(capsys.readouterr()))


def test_a_corpus_too_small_to_split_is_refused(tmp_path):
    with pytest.raises(InputError, match="at least 10 different source sentences"):
        trainer(tmp_path / "model", split_by_source(PAIRS[:9]))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_bfloat16_gives_nearly_the_same_loss(architecture):
    model, batch = small_model(architecture), make_batch([([4, 5], [6, 7, 8]), ([9], [10])])
    loss = sequence_loss(Aided(model, 0.1, bfloat16=True)(batch.src, batch.tgt_in), batch.tgt_out)
    loss.backward()
    exact = sequence_loss(model(batch.src, batch.tgt_in), batch.tgt_out)
    assert loss.item() == pytest.approx(exact.item(), rel=0.03)


def test_the_smoothed_gradient_is_torchs():
    model = small_model("transformer")
    src, tgt_in, tgt_out = make_batch([([4, 5], [6, 7, 8]), ([9], [10]), ([5], [])])
    ours = sequence_loss(Aided(model, 0.2, bfloat16=False)(src, tgt_in), tgt_out)
    theirs = torch.nn.functional.cross_entropy(
        model(src, tgt_in).mT, tgt_out, ignore_index=PAD, label_smoothing=0.2
    )
    weights = list(model.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(loss, weights) for loss in (ours, theirs)))


def test_the_rate_warms_up_and_falls_to_zero():
    assert [rate_factor(p) for p in (0, 0.025, 0.05, 0.525, 1)] == pytest.approx(
        [0, 0.5, 1, 0.5, 0]
    )


def test_batches_hold_each_pair_once_within_the_budget():
    vocab = WordVocabulary.build(SENTENCES)
    pairs = list(vary(PAIRS * 3, random.Random(0)))
    batches = make_batches(pairs, vocab, 50, random.Random(0))
    assert max(tensor.numel() for batch in batches for tensor in batch) <= 50
    found = [vocab.decode(row) for batch in batches for row in batch.tgt_out]
    assert sorted(found) == sorted(target for _, target in pairs)


def test_few_pairs_are_varied_and_both_sides_stay_parallel():
    varied = list(vary([("Go now.", "Vete.")] * 2000, random.Random(0)))
    assert 0.85 < varied.count(("Go now.", "Vete.")) / 2000 < 0.95
    assert {("Go now", "Vete"), ("go now.", "Vete."), ("Go now. Go now.", "Vete. Vete.")} < set(
        varied
    )
