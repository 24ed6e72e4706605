"""Decode one test set under several settings, and say which differences are more than luck."""

import random
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nmtcourse import Model
from nmtcourse.corpora import Pair
from nmtcourse.errors import InputError
from nmtcourse.vocab import Vocabulary
from nmtsolutions.experiments import paired_bootstrap
from nmttranslator.batching import MAX_TOKENS
from nmttranslator.decoding import Search, best_translations
from nmttranslator.scoring import ORDER, Scorer, bleu_from_counts


class Outcome(NamedTuple):
    """One setting's results. `delta`, `low`, `high` and `changed` compare it with the first."""

    search: Search
    bleu: float
    delta: float
    low: float
    high: float
    changed: int
    mean_length: float
    seconds: float


class Sweep:
    """A model and a test set. Every setting is judged on the same resamples of the sentences."""

    def __init__(
        self,
        checkpoint: tuple[Model, Vocabulary],
        pairs: Sequence[Pair],
        *,
        lowercase: bool = False,
        tokenizer: str | None = None,
        samples: int = 1000,
        seed: int = 0,
    ) -> None:
        self.model, self.vocab = checkpoint
        self.sources = [self.vocab.encode(source) for source, _ in pairs]
        for ids, (source, _) in zip(self.sources, pairs, strict=True):
            if len(ids) > MAX_TOKENS:
                raise InputError(
                    f"the source that starts {source[:40]!r} has {len(ids):,} tokens, and the"
                    f" limit is {MAX_TOKENS}: give a sentence a line"
                )
        self.scorer = Scorer([target for _, target in pairs], lowercase, tokenizer)
        if not bleu_from_counts(self.scorer.counts(self.scorer.references)):
            raise InputError(
                f"no reference has {ORDER} tokens, so even a perfect translation would score 0."
                " Use whole sentences, or another --tokenize"
            )
        rng, numbers = random.Random(seed), list(range(len(pairs)))
        self.samples = [rng.choices(numbers, k=len(pairs)) for _ in range(samples)]

    def run(self, searches: Iterable[Search]) -> Iterator[Outcome]:
        baseline = None
        for search in searches:
            started = time.perf_counter()
            found = best_translations(self.model, self.sources, search)
            seconds = time.perf_counter() - started
            texts = [self.vocab.decode(tokens) for tokens in found]
            counts = self.scorer.counts(texts)
            first_texts, first_counts = baseline = baseline or (texts, counts)
            # A sentence's counts already hold all that BLEU needs of its reference.
            delta, low, high = paired_bootstrap(
                lambda picked, _: bleu_from_counts(picked),
                first_counts,
                counts,
                counts,
                self.samples,
            )
            changed = sum(a != b for a, b in zip(first_texts, texts, strict=True))
            bleu, length = bleu_from_counts(counts), self.scorer.mean_length(texts)
            yield Outcome(search, bleu, delta, low, high, changed, length, seconds)


def verdict(outcomes: Sequence[Outcome]) -> str:
    """What may be concluded, and what may not."""
    others = outcomes[1:]
    if not any(outcome.bleu for outcome in outcomes):
        return (
            "Every setting scored 0, so nothing can be concluded. Check that the model translates"
            " from the sources' language into the references' language."
        )
    if not others:
        return "There is one setting, so nothing was compared."
    if not any(outcome.changed for outcome in others):
        return (
            "All settings gave the same output, so this experiment could not have shown an effect. "
            + _why_no_change(outcomes)
        )
    better = sum(outcome.low > 0 for outcome in others)
    worse = sum(outcome.high < 0 for outcome in others)
    if not better and not worse:
        return (
            "The output changed, but every interval includes 0: any effect is under the noise of"
            " this test set. More sentences would narrow the intervals."
        )
    best = max(outcomes, key=lambda outcome: outcome.bleu)
    return (
        f"Against the first setting, {better} of {len(others)} scored higher and {worse} lower by"
        f" more than the noise. The highest BLEU is {best.bleu:.1f}, at {describe(best.search)};"
        " confirm it on other sentences, since the best of many is partly luck."
    )


def describe(search: Search) -> str:
    if search.beam_size == 1:
        return "greedy"
    return f"beam {search.beam_size}, {search.penalty}, alpha {search.alpha:g}"


def _why_no_change(outcomes: Sequence[Outcome]) -> str:
    if all(outcome.search.beam_size == 1 for outcome in outcomes):
        return "A beam of 1 leaves the length penalty nothing to rank: add a wider beam."
    return (
        "Most likely the model is certain of these sentences, as it is of ones that it has"
        " memorised. Try more sentences, and ones that it has not seen."
    )
