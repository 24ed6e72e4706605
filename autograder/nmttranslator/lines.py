"""Translate lines as people write them, with a model that has only seen single sentences."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from nmtcourse import UNK, Model
from nmtcourse.vocab import Vocabulary, normalize
from nmttranslator.decoding import Search, best_translations

MAX_WORDS = 40  # A longer sentence is translated in parts.
MAX_TOKENS = 100  # And so is a part of very long words.

_TITLES = ["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Jr", "Sr", "Sra", "Nr", "vs"]
_SENTENCE_END = re.compile(r"""[.!?]["')]*$""")
_SENTENCE_START = re.compile(r"""["'(¿¡]*(\w)""")
_ABBREVIATION = re.compile(rf"""["'(]*(?:{"|".join(_TITLES)}|[A-Z]|\w(?:\.\w)+)\.""")


def split_sentences(line: str) -> Iterator[list[str]]:
    """The words of each sentence: "Hi. Ask Dr. Li." -> ["Hi."], ["Ask", "Dr.", "Li."]"""
    words = normalize(line).split()
    start = 0
    for end in range(1, len(words) + 1):
        if end == len(words) or _is_boundary(words[end - 1], words[end]):
            yield words[start:end]
            start = end


def split_long(words: list[str]) -> Iterator[list[str]]:
    """Parts of at most MAX_WORDS, each cut after its last comma, colon or stop if it has one."""
    start = 0
    while len(words) - start > MAX_WORDS:
        ends = range(start + MAX_WORDS, start + MAX_WORDS // 4, -1)
        end = next((end for end in ends if words[end - 1][-1] in ",;:.!?"), ends[0])
        yield words[start:end]
        start = end
    yield words[start:]


def _is_boundary(before: str, after: str) -> bool:
    opening = _SENTENCE_START.match(after)
    return bool(
        opening
        and opening[1].isupper()
        and _SENTENCE_END.search(before)
        and not _ABBREVIATION.fullmatch(before)
    )


class LineTranslator:
    """A line for a line. What the model cannot read, such as emoji or other scripts, is copied."""

    def __init__(self, checkpoint: tuple[Model, Vocabulary], search: Search) -> None:
        self.model, self.vocab = checkpoint
        self.search = search
        self._knows = cache(self.vocab.knows)

    def translate(self, lines: Sequence[str]) -> list[str]:
        plans = [list(self._plan(line)) for line in lines]
        sources = [part for plan in plans for part in plan if isinstance(part, list)]
        texts = map(self.vocab.decode, best_translations(self.model, sources, self.search))
        # Where the model has nothing to say, the source is better than a silent gap.
        found = (text or self.vocab.decode(ids) for text, ids in zip(texts, sources, strict=True))
        return [
            " ".join(part if isinstance(part, str) else next(found) for part in plan).strip()
            for plan in plans
        ]

    def _plan(self, line: str) -> Iterator[list[int] | str]:
        """In order: ids to translate, and text to copy."""
        for sentence in split_sentences(line):
            for words in split_long(sentence):
                if ids := self._encode(" ".join(words)):
                    yield from (ids[i : i + MAX_TOKENS] for i in range(0, len(ids), MAX_TOKENS))
                    yield from (word for word in words if not any(map(self._known_form, word)))
                else:
                    yield from words

    def _encode(self, text: str) -> list[int]:
        """The ids of what the model can read; none, if that holds no letter."""
        if text.isupper() and " " in text:  # Corpora hardly ever show a model all capitals.
            text = text.capitalize()
        readable = "".join(map(self._known_form, text))
        ids = [token for token in self.vocab.encode(readable) if token != UNK]
        has_letters = all(any(map(str.isalpha, t)) for t in (readable, self.vocab.decode(ids)))
        return ids if has_letters else []

    def _known_form(self, character: str) -> str:
        """`character` if the model knows it, else the same without its accent, else nothing."""
        forms = character, unicodedata.normalize("NFD", character)[0]
        return next((form for form in forms if form == " " or self._knows(form)), "")
