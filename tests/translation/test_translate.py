import io
import sys
from itertools import chain

import pytest
import torch

from nmtcourse import EOS, SOS
from nmtcourse.checkpoint import Checkpoint, load_checkpoint
from nmtcourse.corpora import load_phrasebook
from nmtcourse.probes import TableModel
from nmtcourse.resources import SHIPPED_MODEL
from nmtcourse.vocab import WordVocabulary
from nmtkit.cli import main
from nmtsolutions.beam_search import beam_search
from nmttranslator.commands.translate import arriving_lines
from nmttranslator.decoding import Search, best_translations, length_limit
from nmttranslator.lines import MAX_WORDS, LineTranslator, split_long, split_sentences


@pytest.fixture
def translate(monkeypatch, capsysbinary):
    def run(content, *options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert main(["translate", "--device", "cpu", *options]) == 0
        out, err = capsysbinary.readouterr()
        *lines, rest = out.decode().split("\n")
        assert rest == ""
        return lines, err.decode()

    return run


def test_the_shipped_model_fits_in_12_megabytes():
    assert SHIPPED_MODEL.stat().st_size <= 12_000_000


def test_each_line_gets_its_own_translation(translate):
    content = b"\nMy aunt has two black dogs.\n \t\nWhere is my green umbrella?"
    lines, _ = translate(content)
    assert lines == ["", "Mi tía tiene dos perros negros.", "", "¿Dónde está mi paraguas verde?"]


def test_no_input_gives_no_output(translate):
    assert translate(b"") == ([], "")


def test_typing_habits_do_not_change_the_translation(translate):
    forms = [
        "\ufeffMy aunt doesn't drink tea.\r",
        "  My aunt doesn\u2019t\tdrink\u00a0tea. ",
        "My aunt\u2028doesn't\x0cdrink\x85tea.",
        "MY AUNT DOESN'T DRINK TEA.",
    ]
    lines, _ = translate("\n".join(forms).encode())
    assert lines == ["Mi tía no bebe té."] * 4


def test_what_the_model_cannot_read_is_copied(translate):
    lines, _ = translate("日本語\n---\n12345\nMy aunt has two black dogs. 🐕\n".encode())
    assert lines == ["日本語", "---", "12345", "Mi tía tiene dos perros negros. 🐕"]


def test_a_model_that_says_nothing_does_not_lose_the_line():
    vocab = WordVocabulary(["hello"])
    silent = Checkpoint(TableModel({(SOS,): {EOS: 1.0}}, vocab_size=len(vocab)), vocab)
    assert LineTranslator(silent, Search()).translate(["hello", "", "hole"]) == [
        "hello",
        "",
        "hole",
    ]


def test_a_line_that_is_not_utf8_is_named_and_keeps_its_place(translate):
    lines, warning = translate(b"\nThe caf\xe9 is shut.\n\x00\xff\n\n", "--beam-size", "1")
    assert [bool(line) for line in lines] == [False, True, True, False]
    assert "line 2 is not UTF-8" in warning


def test_very_long_lines_are_translated_to_their_end(translate):
    content = "My aunt has two black dogs. " * 3000 + "\n" + "word " * 2000 + "\n" + "x" * 5000
    lines, _ = translate(content.encode(), "--beam-size", "1")
    assert lines[0] == " ".join(["Mi tía tiene dos perros negros."] * 3000)
    assert len(lines) == 3


@pytest.mark.parametrize("size", [1, 2, 3, 100])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r", b"\r\r\n"])
def test_any_line_end_ends_a_line_wherever_the_input_is_cut(capsys, end, size):
    class Pipe(io.BytesIO):
        def read1(self, _):
            return self.read(size)

    lines = [b"one", b"", b"", b"two", b""]
    assert list(chain(*arriving_lines(Pipe(end.join(lines) + end)))) == lines
    assert not capsys.readouterr().err


def test_mixed_line_ends_are_pointed_out(translate):
    lines, warning = translate(b"1\r2\r3\n4")
    assert lines == ["1", "2", "3", "4"]
    assert warning.count("both line feeds and lone carriage returns") == 1


def test_a_line_is_passed_on_as_soon_as_it_is_whole():
    class Typist:
        chunks = iter([b"one\ntw", b"o\nthree", b""])

        def read1(self, size):
            return next(self.chunks)

    assert list(arriving_lines(Typist())) == [[b"one"], [b"two"], [b"three"]]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Hi.", "Ask Dr. Li or J. Ruiz at 9 a.m. Monday!", '"Why?" she said.'],
        ['He said "No."', "¿Qué?", "It costs 3.50... or less."],
    ],
)
def test_sentences_end_at_stops_but_not_at_abbreviations(sentences):
    assert [" ".join(words) for words in split_sentences(" ".join(sentences))] == sentences


def test_a_long_sentence_is_cut_at_a_comma_if_it_has_one():
    words = ["a"] * 24 + ["b,"] + ["c"] * (MAX_WORDS + 3)
    assert [len(part) for part in split_long(words)] == [25, MAX_WORDS, 3]


def test_batches_give_the_tokens_of_beam_search_on_the_shipped_model():
    model, vocab = load_checkpoint()
    sources = [vocab.encode(source) for source, _ in load_phrasebook()[::125]]
    search = Search(beam_size=3)
    alone = [
        beam_search(
            model, torch.tensor([[*ids, EOS]]), max_len=length_limit(ids), **search._asdict()
        )
        for ids in sources
    ]
    assert best_translations(model, sources, search) == [ranking[0].tokens for ranking in alone]
