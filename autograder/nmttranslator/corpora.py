"""Any corpus that a command can be given: built in, fetched, or the instructor's own files."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from nmtcourse.corpora import Corpus, Pair, load_phrasebook, source_key, split_by_source
from nmtcourse.errors import InputError
from nmtcourse.starter import starter_corpus
from nmtkit.commands.options import positive_int
from nmtkit.course.sentence_files import read_aligned, read_tsv, shortened
from nmttranslator.downloads import cached_folder, is_cached
from nmttranslator.publications import PUBLICATIONS, TATOEBA, Publication

NAMES = (*PUBLICATIONS, "starter", "phrasebook")
HELP = f"{', '.join(NAMES)}, a TSV file, or two aligned files"


def add_corpus(parser: argparse.ArgumentParser, default: str = "") -> None:
    parser.add_argument(
        "corpus",
        nargs="*" if default else "+",
        default=[default],
        metavar="CORPUS",
        help=f"{HELP} (default: {default})" if default else HELP,
    )
    parser.add_argument(
        "--columns",
        nargs=2,
        type=positive_int,
        metavar=("SOURCE", "TARGET"),
        help="the columns of a TSV file to use, counted from 1",
    )


def examples(pairs: Sequence[Pair]) -> str:
    """The first, the middle and the last pair, so that a person sees how the files were read."""
    shown = (pairs[at] for at in sorted({0, len(pairs) // 2, len(pairs) - 1}))
    lines = (f"  {shortened(source)}  ->  {shortened(target)}" for source, target in shown)
    text, encoding = "\n".join(["For example (source -> target):", *lines]), sys.stdout.encoding
    return text.encode(encoding or "utf-8", "replace").decode(encoding or "utf-8")


def load_corpus(words: Sequence[str], columns: Sequence[int] | None = None) -> Corpus:
    """The splits of what `words` name; see HELP."""
    if columns and words[0] in NAMES:
        raise InputError(f"--columns is for a TSV file of your own, not for {words[0]}")
    match words:
        case ["phrasebook"]:
            return Corpus([], [], load_phrasebook())
        case ["starter"]:
            return starter_corpus()
        case [name] if name in PUBLICATIONS:
            if not is_cached(PUBLICATIONS[name]):
                raise InputError(f"{name} has not been fetched: run `nmtkit data {name}` first")
            return read_published(PUBLICATIONS[name], cached_folder(PUBLICATIONS[name]))
    return split_by_source(read_files(words, columns))


def read_files(words: Sequence[str], columns: Sequence[int] | None = None) -> list[Pair]:
    """All the pairs of one TSV file, or of two aligned files."""
    for word in words:
        if not Path(word).is_file():
            raise InputError(f"there is no file {word}. A corpus is {HELP}")
    if len(words) > 2:
        raise InputError(f"{len(words)} files are too many. A corpus is {HELP}")
    if len(words) == 1:
        return read_tsv(Path(words[0]), columns)
    if columns:
        raise InputError("--columns is for one TSV file, not for two aligned files")
    return read_aligned(*map(Path, words))


def read_published(publication: Publication, folder: Path) -> Corpus:
    if publication is TATOEBA:
        return split_by_source(read_tsv(folder / "spa.txt", columns=(1, 2)))
    # Multi30k keeps its published splits, so that scores compare; training gives up any overlap.
    train, validation, test = (
        read_aligned(folder / f"{split}.de.gz", folder / f"{split}.en.gz")
        for split in ("train", "val", "test_2016_flickr")
    )
    held_out = {source_key(source) for source, _ in validation + test}
    return Corpus([pair for pair in train if source_key(pair[0]) not in held_out], validation, test)
