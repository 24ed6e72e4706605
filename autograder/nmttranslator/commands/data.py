"""`nmtkit data`: fetch a real corpus, or check your own, and show its splits."""

import argparse

from nmtcourse.errors import InputError
from nmttranslator import corpora
from nmttranslator.downloads import cached_folder, fetch, is_cached, mismatches, staged
from nmttranslator.publications import PUBLICATIONS, Publication


def add_arguments(parser: argparse.ArgumentParser) -> None:
    corpora.add_corpus(parser)
    parser.add_argument(
        "--from",
        dest="origin",
        metavar="PLACE",
        help="take tatoeba or multi30k from this file, folder or address, not from its publisher",
    )
    parser.add_argument(
        "--accept-changed",
        action="store_true",
        help="use the files even if their checksums are not the expected ones",
    )


def run(args: argparse.Namespace) -> int:
    publication = PUBLICATIONS.get(" ".join(args.corpus))
    if publication is None and args.origin:
        raise InputError(
            f"--from is for {' and '.join(PUBLICATIONS)}; give your own files as CORPUS"
        )
    if publication and (args.origin or not is_cached(publication)):
        _install(publication, args.origin or publication.address, args.accept_changed)
    corpus = corpora.load_corpus(args.corpus, args.columns)
    for split, pairs in corpus._asdict().items():
        print(f"{split:<11}{len(pairs):>8,} pairs")
    print(corpora.examples(corpus.train or corpus.test))
    if publication:
        print(f"Kept in {cached_folder(publication)}\n{publication.credit}")
    return 0


def _install(publication: Publication, origin: str, accept_changed: bool) -> None:
    files = fetch(publication, origin)
    if (changed := mismatches(publication, files)) and not accept_changed:
        raise InputError(
            f"the checksum of {', '.join(changed)} from {origin} is not the expected one, so"
            " nothing was saved. It may be damaged, or another edition. To go on with it, add"
            " --accept-changed; its splits and scores may then differ from the documented ones"
        )
    with staged(publication, files) as folder:
        corpora.read_published(publication, folder)  # Only what can be read is kept.
