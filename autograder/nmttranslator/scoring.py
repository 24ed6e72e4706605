"""sacreBLEU in a form that can be resampled: a corpus's score needs only its sentences' sums."""

from collections.abc import Sequence
from statistics import fmean

from sacrebleu.metrics.bleu import BLEU

from nmtcourse.errors import InputError
from nmtcourse.scoring import tokenizer_for
from nmtcourse.vocab import normalize

ORDER = 4
TOKENIZERS = ("13a", "intl", "zh", "char", "ja-mecab", "ko-mecab", "none")
_AT_SPACES = ("13a", "intl", "none")

Counts = tuple[int, ...]  # Matches by order, totals by order, length, reference length.


class Scorer:
    """sacrebleu's BLEU against one reference for each sentence.

    Both sides are normalized first, as the text that a model is trained on is.
    """

    def __init__(
        self, references: Sequence[str], lowercase: bool = False, tokenizer: str | None = None
    ) -> None:
        self.references = list(map(normalize, references))
        self.tokenizer = tokenizer or tokenizer_for(self.references)
        try:
            self._bleu = BLEU(lowercase, tokenize=self.tokenizer, references=[self.references])
        except RuntimeError as error:  # It says which package to install.
            raise InputError(" ".join(str(error).split())) from error
        self.signature = str(self._bleu.get_signature())

    def counts(self, translations: Sequence[str]) -> list[Counts]:
        pairs = zip(map(normalize, translations), self.references, strict=True)
        scores = (self._bleu.corpus_score([text], [[reference]]) for text, reference in pairs)
        return [(*score.counts, *score.totals, score.sys_len, score.ref_len) for score in scores]

    def mean_length(self, sentences: Sequence[str]) -> float:
        """In words. In a script without spaces, each of the tokenizer's tokens is a word."""
        spaced = sentences if self.tokenizer in _AT_SPACES else map(self._bleu.tokenizer, sentences)
        return fmean(len(sentence.split()) for sentence in spaced)


def bleu_from_counts(sentences: Sequence[Counts]) -> float:
    """BLEU, from 0 to 100."""
    *ngrams, length, reference_length = map(sum, zip(*sentences, strict=True))
    matches, totals = ngrams[:ORDER], ngrams[ORDER:]
    return BLEU.compute_bleu(matches, totals, length, reference_length, "exp").score
