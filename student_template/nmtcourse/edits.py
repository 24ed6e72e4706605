"""Check what you type into a lesson's cells, and say what a result would otherwise hide."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

from nmtcourse.checking import frontends
from nmtcourse.corpora import Pair
from nmtcourse.errors import InputError
from nmtcourse.tokens import EOS, UNK
from nmtcourse.vocab import Vocabulary, WordVocabulary, split_words

_MOST_NOTES = 4
_MOST_WORDS = 8


@lru_cache(maxsize=1)
def _notes_of(cell_run: int) -> set[str]:
    return set()


def print_note(text: str) -> None:
    """A cell prints each note once, and only a few in all, however often its loops run."""
    shell = frontends.shell()
    said = _notes_of(shell.execution_count) if shell else set()
    if text not in said and len(said) < _MOST_NOTES:
        said.add(text)
        print(f"\rNote: {text}")  # Over a progress bar, which is then drawn again below.


def check_counts(**settings: object) -> None:
    """Each must be a whole number of at least 1."""
    for name, value in settings.items():
        if not isinstance(value, Integral) or int(value) < 1:
            raise InputError(f"{name} must be a whole number, 1 or more. It is {value!r}.")


def check_search(settings: Any) -> None:
    """The settings of a beam search."""
    _check_names(settings, "alpha", "beam_size", "penalty")
    check_counts(beam_size=settings.get("beam_size", 1))
    if not _is_between(alpha := settings.get("alpha", 0), -100, 100):
        raise InputError(f"alpha must be a number above -100, and at most 100. It is {alpha!r}.")
    if (penalty := settings.get("penalty", "gnmt")) not in ("gnmt", "power"):
        raise InputError(f'penalty must be "gnmt" or "power". It is {penalty!r}.')


def list_of_beams(sizes: Any, penalties: Any) -> list[int]:
    """The sizes above 1, rising. `penalties` has the settings that go with them, by name."""
    sizes = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    if not isinstance(penalties, Mapping) or not penalties:
        raise InputError('Name at least one penalty, as in {"no penalty": {"alpha": 0.0}}.')
    for settings in [*penalties.values(), *({"beam_size": size} for size in sizes)]:
        check_search(settings)
    if max(sizes, default=1) == 1:
        raise InputError("Give a beam size above 1. A beam of 1 is what it is compared with.")
    return sorted(set(sizes) - {1})


def list_of_samplers(settings: Any) -> list[Mapping[str, Any]]:
    """Checked settings for sampling. One dict is one sampler, and so is no setting at all."""
    found = list(settings) if isinstance(settings, list | tuple) else [settings]
    for one in found:
        check_sampling(one)
    return found or [{}]


def check_sampling(settings: Any) -> None:
    """The settings of a decoder that samples."""
    _check_names(settings, "temperature", "top_k", "top_p")
    greedy = "To take only the most likely token, use top_k=1."
    if not _is_between(temperature := settings.get("temperature", 1), 1e-30, math.inf):
        raise InputError(f"temperature must be a number above 0. It is {temperature!r}. {greedy}")
    if (top_k := settings.get("top_k")) is not None:
        check_counts(top_k=top_k)
    if (top_p := settings.get("top_p")) is not None and not _is_between(top_p, 1e-30, 1):
        raise InputError(f"top_p must be above 0, and at most 1. It is {top_p!r}. {greedy}")


def check_weights(weightings: Mapping[str, Any]) -> None:
    """BLEU's weights, by name."""
    for name, weights in weightings.items():
        is_list = isinstance(weights, Sequence) and all(isinstance(w, Real) for w in weights)
        if not is_list or abs(sum(weights) - 1) > 0.02 or min(weights) < 0:
            raise InputError(
                f"The weights of {name} must add up to 1, and none may be negative, as in (1,) or "
                f"(0.5, 0.5). They are {weights!r}."
            )


def _check_names(settings: object, *names: str) -> None:
    if not isinstance(settings, Mapping):
        raise InputError(
            f'Write settings as a dict, such as {{"{names[0]}": 1}}, not {settings!r}.'
        )
    for name in settings:
        if name not in names:
            raise InputError(f"There is no setting {name!r}. There are: {', '.join(names)}.")


def _is_between(value: Any, above: float, most: float) -> bool:
    return isinstance(value, Real) and above < float(value) <= most


def list_of_sentences(sentences: Any) -> list[str]:
    """One string is one sentence, and not a list of its letters."""
    is_many = isinstance(sentences, Iterable) and not isinstance(sentences, str)
    found = list(sentences) if is_many else [sentences]
    for sentence in found or [found]:
        if not isinstance(sentence, str) or not sentence.strip():
            raise InputError(f'A sentence is needed, such as "We sing.", not {sentence!r:.80}.')
    return found


def list_of_pairs(pairs: Any) -> list[Pair]:
    """(source, translation) pairs. One tuple of two strings is one pair."""
    is_one = isinstance(pairs, str) or (isinstance(pairs, tuple) and _is_pair(pairs))
    found = [pairs] if is_one or not isinstance(pairs, Iterable) else list(pairs)
    for pair in found or [found]:
        if not _is_pair(pair):
            raise InputError(
                'A sentence with its translation is needed, such as ("We sing.", "Cantamos."), '
                f"not {pair!r:.80}."
            )
    return [(source, target) for source, target in found]


def _is_pair(pair: object) -> bool:
    return isinstance(pair, tuple | list) and [isinstance(text, str) for text in pair] == [True] * 2


def first_pairs(pairs: Sequence[Pair], **setting: int) -> list[Pair]:
    """As many as the one setting says: `first_pairs(test_pairs, SENTENCES=100)`."""
    check_counts(**setting)
    ((name, count),) = setting.items()
    if count > len(pairs):
        print_note(f"{name} is {count:,}, but there are only {len(pairs):,} sentences.")
    return list(pairs[:count])


def note_unknown_words(vocab: Vocabulary, texts: Iterable[str]) -> None:
    """Name the words that become UNK."""
    words = (word for text in texts if UNK in vocab.encode(text) for word in split_words(text))
    if unknown := [f'"{word}"' for word in dict.fromkeys(words) if UNK in vocab.encode(word)]:
        more = " and more" if unknown[_MOST_WORDS:] else ""
        why = "the whole words" if isinstance(vocab, WordVocabulary) else "the characters"
        print_note(
            f"<unk> replaces {', '.join(unknown[:_MOST_WORDS])}{more}. The vocabulary has only "
            f"{why} of its training text, so a model can only guess there."
        )


def text_with_cut(vocab: Vocabulary, tokens: Sequence[int]) -> str:
    """A decoder's result as text. If it has no EOS, the text says where it was cut off."""
    cut = "" if EOS in tokens else f" [cut off after {len(tokens) - 1} tokens]"
    return vocab.decode(tokens) + cut


def note_cut_offs(results: Iterable[Sequence[int]]) -> None:
    """For a decoder's results that are scored, and not shown."""
    if any(EOS not in tokens for tokens in results):
        print_note(
            "Some translations reached the length limit. They are used as they were cut off."
        )
