"""Any corpus that a command can be given: built in, fetched, or the instructor's own files."""

from collections.abc import Sequence
from pathlib import Path

from nmtcourse.corpora import Corpus, Pair, load_phrasebook, source_key, split_by_source
from nmtcourse.errors import InputError
from nmtcourse.starter import starter_corpus
from nmtkit.course.sentence_files import read_aligned, read_tsv
from nmttranslator.downloads import cached_folder, is_cached
from nmttranslator.publications import PUBLICATIONS, TATOEBA, Publication

NAMES = (*PUBLICATIONS, "starter", "phrasebook")
HELP = f"{', '.join(NAMES)}, a TSV file, or two aligned files"


def load_corpus(words: Sequence[str]) -> Corpus:
    """The splits of what `words` name; see HELP."""
    match words:
        case ["phrasebook"]:
            return Corpus([], [], load_phrasebook())
        case ["starter"]:
            return starter_corpus()
        case [name] if name in PUBLICATIONS:
            if not is_cached(PUBLICATIONS[name]):
                raise InputError(f"{name} has not been fetched: run `nmtkit data {name}` first")
            return read_published(PUBLICATIONS[name], cached_folder(PUBLICATIONS[name]))
    return split_by_source(read_files(words))


def read_files(words: Sequence[str]) -> list[Pair]:
    """All the pairs of one TSV file, or of two aligned files."""
    for word in words:
        if not Path(word).is_file():
            raise InputError(f"there is no file {word}. A corpus is {HELP}")
    if len(words) > 2:
        raise InputError(f"{len(words)} files are too many. A corpus is {HELP}")
    return read_tsv(Path(words[0])) if len(words) == 1 else read_aligned(*map(Path, words))


def read_published(publication: Publication, folder: Path) -> Corpus:
    if publication is TATOEBA:
        return split_by_source(read_tsv(folder / "spa.txt"))
    # Multi30k keeps its published splits, so that scores compare; training gives up any overlap.
    train, validation, test = (
        read_aligned(folder / f"{split}.de.gz", folder / f"{split}.en.gz")
        for split in ("train", "val", "test_2016_flickr")
    )
    held_out = {source_key(source) for source, _ in validation + test}
    return Corpus([pair for pair in train if source_key(pair[0]) not in held_out], validation, test)
