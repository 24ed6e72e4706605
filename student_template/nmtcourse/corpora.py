"""Sentence pairs, and splits in which no test sentence was seen in training."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nmtcourse.errors import InputError
from nmtcourse.resources import PHRASEBOOK, TATOEBA, present

Pair = tuple[str, str]

TEST_SOURCES = 2000
VALIDATION_SOURCES = 1000
TATOEBA_CREDIT = (
    "English-Spanish sentence pairs by the contributors of Tatoeba (https://tatoeba.org),"
    " selected by https://www.manythings.org/anki/. Licensed under CC BY 2.0"
    " (https://creativecommons.org/licenses/by/2.0/)."
)


class Corpus(NamedTuple):
    """Lists of (source, target) sentences."""

    train: list[Pair]
    validation: list[Pair]
    test: list[Pair]


def source_key(sentence: str) -> str:
    """What is left without case, accents, spaces and punctuation: "It's OK!" -> "itsok"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", sentence).casefold())


def split_by_source(pairs: Iterable[Pair]) -> Corpus:
    """Hold out 2,000 sources for testing and 1,000 for validation, or a tenth each if fewer.

    A corpus often translates one sentence several ways, so a split by line would leak. All of a
    source's pairs go to one side, and a held-out source keeps just one. The order comes from a
    hash, so it is well mixed and does not depend on the order of the lines.
    """
    groups: dict[str, list[Pair]] = {}
    for pair in sorted(set(pairs), key=lambda pair: _hash("\t".join(pair))):
        groups.setdefault(source_key(pair[0]), []).append(pair)
    ranked = [groups[key] for key in sorted(groups, key=_hash)]
    tests = min(TEST_SOURCES, len(ranked) // 10)
    held_out = tests + min(VALIDATION_SOURCES, len(ranked) // 10)
    return Corpus(
        train=[pair for group in ranked[held_out:] for pair in group],
        validation=[group[0] for group in ranked[tests:held_out]],
        test=[group[0] for group in ranked[:tests]],
    )


def load_phrasebook() -> list[Pair]:
    """1,000 everyday English-Spanish pairs, model-written, for testing only."""
    return _read(present(PHRASEBOOK))


def has_tatoeba() -> bool:
    """Whether the instructor put Tatoeba in the handout."""
    return TATOEBA.is_file()


def load_tatoeba() -> Corpus:
    """Tatoeba English-Spanish, split as it was for the shipped model."""
    if not has_tatoeba():
        raise InputError(
            "Tatoeba is not in this handout. Use load_phrasebook(), or ask your instructor to"
            " run `nmtkit data tatoeba` and build the handout again"
        )
    return split_by_source(_read(TATOEBA))


def _read(path: Path) -> list[Pair]:
    """One of the kit's own files, which have exactly two columns."""
    lines = path.read_text(encoding="utf-8").strip("\n").split("\n")
    return [(source, target) for source, target in (line.split("\t") for line in lines)]


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
