import csv
import unicodedata

import pytest
import sacrebleu

from nmtcourse.checkpoint import Checkpoint, load_checkpoint
from nmtcourse.corpora import load_phrasebook
from nmtcourse.errors import InputError
from nmtcourse.probes import TableModel
from nmtcourse.tokens import EOS, SOS
from nmtcourse.vocab import SubwordVocabulary, WordVocabulary
from nmtkit.cli import main
from nmttranslator.decoding import Search
from nmttranslator.scoring import Scorer, bleu_from_counts
from nmttranslator.sweep import Outcome, Sweep, verdict
from translation_support import PAIRS, as_tsv

VOCAB = WordVocabulary("abcde")
A, B, C, D, E = range(4, 9)


def chain(*tokens):
    """Table entries that make `tokens` certain, once the first has been chosen."""
    return {(SOS, *tokens[:i]): {tokens[i]: 1.0} for i in range(1, len(tokens))}


def sweep_of(table):
    checkpoint = Checkpoint(TableModel(table, vocab_size=len(VOCAB)), VOCAB)
    return list(Sweep(checkpoint, [("a", "b c d e")] * 4, samples=20).run([Search(1), Search(3)]))


@pytest.mark.parametrize("lowercase", [False, True])
def test_summed_counts_give_sacrebleus_score_on_any_resample(lowercase):
    references = [target for _, target in PAIRS]
    texts = [text.lower().replace("rojo", "muy rojo") for text in references[:-1]] + [""]
    counts = Scorer(references, lowercase).counts(texts)
    for picks in (range(len(PAIRS)), [7, 7, 8, 59], [59]):
        expected = sacrebleu.corpus_bleu(
            [texts[i] for i in picks], [[references[i] for i in picks]], lowercase=lowercase
        )
        assert bleu_from_counts([counts[i] for i in picks]) == pytest.approx(expected.score)


@pytest.mark.parametrize(
    ("reference", "tokenizer", "words"),
    [
        ("L\u2019ami de l\u2019école dit «\u00a0oui\u00a0» aujourd\u2019hui\u2026", "13a", 8),
        (unicodedata.normalize("NFD", "Él está aquí y allá también."), "13a", 6),
        ("我今天很高兴\uff0c谢谢。", "zh", 10),
        ("今日は駅で友達に会いました。", "char", 14),
        ("วันนี้อากาศดี", "char", 13),
    ],
)
def test_a_model_that_is_always_right_scores_100(reference, tokenizer, words):
    vocab = SubwordVocabulary.build([reference], 40)
    model = TableModel(
        chain(*(ids := vocab.encode(reference))) | {(SOS,): {ids[0]: 1.0}}, len(vocab)
    )
    sweep = Sweep(Checkpoint(model, vocab), [(reference * 2, reference)] * 3, samples=5)
    (outcome,) = sweep.run([Search(1)])
    assert (outcome.bleu, outcome.mean_length) == pytest.approx((100, words))
    assert f"|tok:{tokenizer}|" in sweep.scorer.signature


def test_references_that_no_translation_could_score_on_are_refused():
    with pytest.raises(InputError, match="even a perfect translation would score 0"):
        Sweep(Checkpoint(None, VOCAB), [("a", "b c")])


def test_a_beam_that_escapes_greedys_trap_shows_as_a_gain():
    trap = {(SOS,): {A: 0.6, B: 0.4}, (SOS, A): {EOS: 0.5, A: 0.3, C: 0.2}} | chain(B, C, D, E)
    greedy, beam = sweep_of(trap)
    assert greedy[1:7] == (0, 0, 0, 0, 0, 1)
    assert beam[1:7] == pytest.approx((100, 100, 100, 100, 4, 4))
    assert "1 of 1 scored higher" in verdict([greedy, beam])


def test_a_certain_model_could_not_have_shown_an_effect():
    outcomes = sweep_of({(SOS,): {B: 1.0}} | chain(B, C, D, E))
    assert "could not have shown an effect. Most likely the model is certain" in verdict(outcomes)


def test_other_null_results_are_told_apart():
    first = Outcome(Search(1, 0), 30, 0, 0, 0, 0, 5, 1)
    assert "nothing was compared" in verdict([first])
    assert "Every setting scored 0" in verdict([first._replace(bleu=0)] * 2)
    assert "add a wider beam" in verdict([first, first._replace(search=Search(1, 1))])
    assert "under the noise" in verdict([first, Outcome(Search(5), 31, 1, -1, 2, 9, 5, 1)])


def test_a_paragraph_is_refused_at_once():
    with pytest.raises(InputError, match="has 500 tokens, and the limit is 200"):
        Sweep(Checkpoint(None, VOCAB), [("a " * 500, "b")])


def test_the_command_writes_a_table_a_spreadsheet_and_a_plot(tmp_path, capsys):
    (tmp_path / "own.tsv").write_text(as_tsv(PAIRS[:12]), encoding="utf-8")
    options = ["--beam-sizes", "1", "2", "--alphas", "0.6", "--samples", "20", "--device", "cpu"]
    assert main(["sweep", str(tmp_path / "own.tsv"), "--out", str(tmp_path), *options]) == 0
    shown = capsys.readouterr().out
    with (tmp_path / "sweep.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["beam_size"] + row["penalty"] for row in rows] == [
        "1gnmt",
        "1power",
        "2gnmt",
        "2power",
    ]
    assert "12 sentences" in shown
    assert rows[0]["signature"].startswith("nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp")
    assert rows[0]["signature"] in shown
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_the_shipped_model_translates_sentences_that_it_has_not_seen():
    (outcome,) = Sweep(load_checkpoint(), load_phrasebook()[::10], samples=1).run([Search()])
    assert outcome.bleu > 30
