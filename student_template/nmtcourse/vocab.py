"""Turn text into ids and back, by whole words or by pieces of words.

One vocabulary serves both languages. Its first ids are PAD, UNK, SOS and EOS; `encode` adds
none of them, apart from UNK for what it does not know.
"""

import io
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import ClassVar, SupportsInt

from nmtcourse.errors import InputError
from nmtcourse.tokens import EOS, PAD, SOS, UNK

RESERVED = ("<pad>", "<unk>", "<sos>", "<eos>")
_LONGEST_LINE = 4192  # In bytes. SentencePiece learns nothing from a longer one.

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u02bc\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)


def normalize(text: str) -> str:
    """One spelling for what looks alike: straight quotes, composed accents, single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS)).split())


def split_words(text: str) -> list[str]:
    """Words and punctuation: "I don't, Ana." -> ["I", "don't", ",", "Ana", "."]"""
    return re.findall(r"\w+(?:['-]\w+)*|\S", normalize(text))


class Vocabulary(ABC):
    """`pieces[i]` is how token `i` is written."""

    kind: ClassVar[str]
    pieces: list[str]

    def __len__(self) -> int:
        return len(self.pieces)

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """The ids of `text`, without SOS or EOS."""

    def encode_target(self, text: str) -> list[int]:
        """Likewise for a translation. Some public models cut the two languages differently."""
        return self.encode(text)

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """The text of `ids`, a list or a tensor's row, leaving out PAD, SOS and EOS."""
        return self._join(self.tokens(i for i in map(int, ids) if i not in (PAD, SOS, EOS)))

    def tokens(self, ids: Iterable[SupportsInt]) -> list[str]:
        """One label for each id, the reserved ones included."""
        return [self.pieces[int(i)] for i in ids]

    def knows(self, character: str) -> bool:
        """Whether some token can write this character."""
        return any(character in piece for piece in self.pieces[len(RESERVED) :])

    @abstractmethod
    def to_bytes(self) -> bytes:
        """What `from_bytes` needs to make this vocabulary again."""

    @classmethod
    @abstractmethod
    def from_bytes(cls, stored: bytes) -> "Vocabulary": ...

    @abstractmethod
    def _join(self, pieces: list[str]) -> str: ...


class WordVocabulary(Vocabulary):
    """A token for each word or punctuation mark. Easy to read, but any new word is UNK."""

    kind = "words"

    def __init__(self, words: Iterable[str]) -> None:
        self.pieces = [*RESERVED, *words]
        self._ids = {word: i for i, word in enumerate(self.pieces)}

    @classmethod
    def build(cls, sentences: Iterable[str], min_count: int = 1) -> "WordVocabulary":
        """The words that occur at least `min_count` times, commonest first."""
        counts = Counter(word for sentence in sentences for word in split_words(sentence))
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        return cls(word for word in ranked if counts[word] >= min_count)

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(word, UNK) for word in split_words(text)]

    def to_bytes(self) -> bytes:
        return " ".join(self.pieces[len(RESERVED) :]).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "WordVocabulary":
        return cls(stored.decode().split())

    def _join(self, pieces: list[str]) -> str:
        return re.sub(r" (?=[.,;:!?)])|(?<=[¿¡(]) ", "", " ".join(pieces))


class SubwordVocabulary(Vocabulary):
    """SentencePiece: a common word is one token, and a rare one is spelt in several.

    A piece that starts a word begins with "▁". Only a character never seen before is UNK.
    """

    kind = "subwords"

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._model = model
        self._processor = SentencePieceProcessor(model_proto=model)
        self.pieces = [self._processor.id_to_piece(i) for i in range(len(self._processor))]

    @classmethod
    def build(cls, sentences: Iterable[str], size: int) -> "SubwordVocabulary":
        """Learn `size` pieces by byte-pair encoding; fewer, if the text runs out of them."""
        from sentencepiece import SentencePieceTrainer

        texts = [normalize(sentence) for sentence in sentences]
        texts = [text for text in texts if 0 < len(text.encode()) <= _LONGEST_LINE]
        if not texts:
            raise InputError(f"no line has 1 to {_LONGEST_LINE:,} bytes: give a sentence a line")
        needed = len(set("".join(texts)) | {" "}) + len(RESERVED)
        if size < needed:
            raise InputError(f"this text's characters alone need a vocabulary of {needed}")
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            pad_id=PAD,
            unk_id=UNK,
            bos_id=SOS,
            eos_id=EOS,
            bos_piece=RESERVED[SOS],
            eos_piece=RESERVED[EOS],
            num_threads=1,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def encode(self, text: str) -> list[int]:
        return list(self._processor.encode(normalize(text)))

    def to_bytes(self) -> bytes:
        return self._model

    @classmethod
    def from_bytes(cls, stored: bytes) -> "SubwordVocabulary":
        return cls(stored)

    def _join(self, pieces: list[str]) -> str:
        # SentencePiece writes an unknown piece as a double question mark between spaces.
        text = self._processor.decode_pieces(pieces).replace(" \u2047 ", RESERVED[UNK])
        return " ".join(text.split())
