import csv
import gzip
import io

import pytest

from nmtcourse.corpora import load_phrasebook, source_key, split_by_source
from nmtcourse.errors import InputError
from nmtkit.cli import main
from nmttranslator.corpora import read_files
from translation_support import PAIRS, as_tsv

CLEAN = [('"Stop," she said.', '"Para", dijo.'), ('"Half a quote', "Año\u2028nuevo"), ("No", "No")]
SAVED_AS = {
    "plain": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "no last newline": str.rstrip,
    "spaces": lambda text: text.replace("\n", "  \n").replace("\t", " \t "),
}


def write(folder, name, text):
    path = folder / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return str(path)


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("change", SAVED_AS.values(), ids=SAVED_AS)
def test_files_are_read_as_people_save_them(tmp_path, change, suffix):
    sources, targets = ("".join(f"{line}\n" for line in side) for side in zip(*CLEAN, strict=True))
    assert read_files([write(tmp_path, f"pairs{suffix}", change(as_tsv(CLEAN)))]) == CLEAN
    aligned = write(tmp_path, f"en{suffix}", change(sources)), write(tmp_path, "es", targets)
    assert read_files(aligned) == CLEAN


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_spreadsheets_quoting_is_undone(tmp_path, quoting):
    for pairs in (CLEAN, PAIRS):
        text = io.StringIO()
        csv.writer(text, dialect="excel-tab", quoting=quoting).writerows(pairs)
        assert read_files([write(tmp_path, "pairs", text.getvalue())]) == pairs


def test_a_quoted_sentence_keeps_its_quotes(tmp_path):
    pairs = [('"Stop."', '"Para."'), ("No", "No")]
    assert read_files([write(tmp_path, "pairs", as_tsv(pairs))]) == pairs


def test_a_carriage_return_inside_a_sentence_is_a_space(tmp_path):
    files = (
        write(tmp_path, "en", "One\rcat.\nGo.\n"),
        write(tmp_path, "es", "Un gato.\nVete\rya.\n"),
    )
    assert read_files(files) == [("One cat.", "Un gato."), ("Go.", "Vete ya.")]


@pytest.mark.parametrize(
    "row",
    [
        "{n}\t{a}\t{n}0\t{b}",
        "s-{n}\t{a}\t{b}",
        "eng_Latn\tspa_Latn\t{a}\t{b}",
        "https://example.org/{n}\t{a}\t{b}\t\t",
    ],
)
def test_columns_of_ids_and_labels_are_left_out(tmp_path, row):
    text = "\n".join(row.format(n=n, a=a, b=b) for n, (a, b) in enumerate(PAIRS))
    assert read_files([write(tmp_path, "pairs", text)]) == PAIRS


@pytest.mark.parametrize("other", ["https://example.org/{word}", "{word}", "about the {word}"])
def test_a_third_column_of_text_needs_the_option(tmp_path, capsys, other):
    rows = (f"{other.format(word=a.split()[2])}\t{a}\t{b}\n" for a, b in PAIRS)
    path = write(tmp_path, "pairs", "".join(rows))
    assert main(["data", path]) == 2
    assert "\n  2: The black cat eats.\n" in capsys.readouterr().err
    assert read_files([path], (2, 3)) == PAIRS
    assert main(["data", path, "--columns", "3", "2"]) == 0
    assert ".  ->  The " in capsys.readouterr().out
    for wrong in (
        [path, "--columns", "2", "4"],
        [path, "--columns", "2", "2"],
        [path, path, "--columns", "1", "2"],
        ["starter", "--columns", "1", "2"],
    ):
        assert main(["data", *wrong]) == 2
        assert "--columns" in capsys.readouterr().err


@pytest.mark.parametrize("columns", [None, (1, 2)])
@pytest.mark.parametrize("ending", ["\n", "\t\n", "\tCC-BY\n"])
@pytest.mark.parametrize("line", [1, 7, 61])
def test_a_stray_tab_is_refused_with_its_line(tmp_path, line, ending, columns):
    pairs = [*PAIRS[: line - 1], ("Step one:\topen the door.", "Paso uno."), *PAIRS[line - 1 :]]
    with pytest.raises(InputError, match=f"line {line} has . columns"):
        read_files([write(tmp_path, "pairs", as_tsv(pairs).replace("\n", ending))], columns)


def test_sentences_without_spaces_are_not_ids(tmp_path):
    pairs = [(f"Room {n}.", f"第{n}个房间。") for n in range(5)]
    assert read_files([write(tmp_path, "pairs", as_tsv(pairs))]) == pairs


def test_a_list_of_words_has_no_heading(tmp_path):
    words = [("cat", "gato"), ("dog", "perro"), ("Go.", "Vete.")]
    assert read_files([write(tmp_path, "pairs", as_tsv(words))]) == words


def test_extra_columns_are_ignored(tmp_path):
    text = as_tsv(CLEAN).replace("\n", "\tCC-BY 2.0\t\n")
    assert read_files([write(tmp_path, "pairs", text)]) == CLEAN


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a\tb\nc,d\n"], "line 2: expected a sentence, a tab and its translation, not 'c,d'"),
        (["a\tb\n\n\td\te\n"], "line 3"),
        (["\n\n"], "is empty"),
        (["a\nb\nc\n", "a\nb\n"], "has 3 lines of text and .* has 2"),
        (["a\n\nb\nc\n", "a\nb\n\nc\n"], "line 2 is blank in only one"),
        (["a\n\nb\nc\n", "a\nb\nc\n\n"], "0: line 2 is blank in only one"),
        (["a\nb\nc\n", "a\nb\n\nc\n"], "1: line 3 is blank in only one"),
        (["1\tGo.\n2\tRun.\n"], "two columns of text, and has 1"),
        (["English\tSpanish\nGo.\tVete.\nRun.\tCorre.\n"], "line 1: .* names of the columns"),
        (["id\ten\tes\n1\tGo.\tVete.\n2\tRun.\tCorre.\n"], "line 1: .* names of the columns"),
        (["Go.\tVete.\rRun.\tCorre.\nNo.\tNo.\n"], "line 1 has a carriage return"),
        (["a", "b", "c"], "3 files are too many"),
    ],
)
def test_what_cannot_be_paired_is_refused(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        read_files([write(tmp_path, str(i), text) for i, text in enumerate(texts)])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("latin.tsv", "year\taño".encode("latin-1"), "save it again as UTF-8"),
        ("wide.tsv", "year\tdía".encode("utf-16"), "save it again as UTF-8"),
        ("cut.gz", gzip.compress(as_tsv(PAIRS).encode(), mtime=0)[:-30], "not a whole gzip file"),
    ],
    ids=["Latin-1", "UTF-16", "cut off"],
)
def test_unreadable_bytes_are_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_files([str(tmp_path / name)])


def test_a_source_key_ignores_case_accents_spaces_and_punctuation():
    assert source_key("It\u2019s a  CAFÉ!") == source_key("its a cafe") == "itsacafe"


def test_no_source_is_in_two_splits_however_it_is_spelt():
    pairs = PAIRS + [(source.upper().rstrip("."), f"¡{target}") for source, target in PAIRS]
    corpus = split_by_source(pairs)
    train, validation, test = ({source_key(source) for source, _ in part} for part in corpus)
    assert not (train & validation or train & test or validation & test)
    assert [len(part) for part in corpus] == [2 * 48, 6, 6]


def test_splits_do_not_depend_on_order_or_repeats():
    assert split_by_source(PAIRS[::-1] + PAIRS[:9]) == split_by_source(PAIRS)


def test_a_grown_corpus_never_tests_on_what_the_smaller_one_trained_on():
    pairs = [(f"sentence {i}", "frase") for i in range(26_000)]
    smaller, grown = split_by_source(pairs[:22_000]), split_by_source(pairs)
    assert len(grown.test) == 2000
    assert not set(grown.test) & set(smaller.train)


def test_the_phrasebook_has_a_thousand_different_sources():
    assert len({source_key(source) for source, _ in load_phrasebook()}) == 1000


def test_the_command_shows_the_splits_of_your_own_corpus(tmp_path, capsys):
    assert main(["data", write(tmp_path, "own.tsv", as_tsv(PAIRS))]) == 0
    assert capsys.readouterr().out.split()[1:9:3] == ["48", "6", "6"]


def test_a_mistyped_name_gets_the_list_of_corpora(capsys):
    assert main(["data", "tatoba"]) == 2
    assert "no file tatoba. A corpus is tatoeba, multi30k" in capsys.readouterr().err
