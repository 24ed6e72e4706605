"""Use a Hugging Face encoder-decoder like one of the course's own models.

Such a model has its own ids for padding, unknown words, the start and the end. Here its tokens are
numbered again, so that those four have the course's ids and all others follow in their own order.

A model's settings can ban or force tokens. Those rules are applied to its logits, as the library's
`generate` applies them.

This needs the `transformers` library. Grading never does.
"""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, SupportsInt

import torch
from torch import Tensor

from nmtcourse.errors import InputError
from nmtcourse.interface import Model, Rows, row_indices
from nmtcourse.tokens import EOS, PAD, SOS, UNK
from nmtcourse.vocab import RESERVED, Vocabulary

# Finite, as every logit must be, and low enough that its probability is exactly 0.
_IMPOSSIBLE = -1e4
# Settings that change what `generate` writes and are not applied here, with their harmless values.
_REFUSED_SETTINGS = {
    "constraints": None,
    "encoder_no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1,
    "exponential_decay_length_penalty": None,
    "force_words_ids": None,
    "forced_decoder_ids": None,
    "guidance_scale": 1,
    "stop_strings": None,
    "watermarking_config": None,
}

KeysAndValues = tuple[tuple[Tensor, Tensor], ...]  # For each layer: Float[B, heads, length, D].


class TokenMap:
    """Between the course's ids and the model's own.

    Many models start from their padding token, or from their end token. That id is read as PAD or
    EOS when the model produces it, so such a model never produces SOS.
    """

    def __init__(self, size: int, pad: int, unknown: int | None, start: int, end: int) -> None:
        reserved = {PAD: pad, UNK: pad if unknown is None else unknown, SOS: start, EOS: end}
        others = sorted(set(range(size)) - set(reserved.values()))
        self.theirs = [*(reserved[token] for token in sorted(reserved)), *others]  # By our id.
        self.ours = {token: len(reserved) + place for place, token in enumerate(others)}
        self.ours |= {reserved[token]: token for token in (UNK, SOS, PAD, EOS)}  # The last wins.
        self.never_produced = [token for token in reserved if self.ours[reserved[token]] != token]


@dataclass(frozen=True)
class PretrainedState:
    """`memory` Float[B, S, D] is the encoder's output, and `mask` Bool[B, S] its real positions."""

    memory: Tensor
    mask: Tensor
    fed: Tensor  # Long[B, T]: the tokens so far, by the model's own ids.
    own: KeysAndValues = ()  # Of the tokens fed so far.
    source: KeysAndValues = ()  # Of `memory`.

    def select(self, rows: Rows) -> "PretrainedState":
        picks = row_indices(rows, self.memory.device)
        own, source = (
            tuple((keys[picks], values[picks]) for keys, values in layers)
            for layers in (self.own, self.source)
        )
        return PretrainedState(self.memory[picks], self.mask[picks], self.fed[picks], own, source)


class PretrainedModel(Model):
    """`inner` is the library's own model. mBART's source has tokens `after_end`: its language."""

    their_ids: Tensor
    never_produced: Tensor

    def __init__(self, inner: Any, tokens: TokenMap, after_end: Sequence[int] = ()) -> None:
        super().__init__()
        self.inner = inner
        self._after_end = [tokens.ours[token] for token in after_end]
        # Newer releases of the library have renamed this argument.
        is_renamed = "cache" in inspect.signature(inner.forward).parameters
        self._cache_name = "cache" if is_renamed else "past_key_values"
        never = torch.zeros(len(tokens.theirs), dtype=torch.bool)
        never[tokens.never_produced] = True
        self.register_buffer("their_ids", torch.tensor(tokens.theirs), persistent=False)
        self.register_buffer("never_produced", never, persistent=False)

    def encode(self, src: Tensor) -> PretrainedState:
        for token in self._after_end:
            lengths = (src != PAD).sum(dim=1, keepdim=True)
            src = torch.nn.functional.pad(src, (0, 1), value=PAD).scatter(1, lengths, token)
        mask = src != PAD
        encoded = self.inner.get_encoder()(self.their_ids[src], attention_mask=mask.long())
        return PretrainedState(encoded.last_hidden_state, mask, fed=src[:, :0])

    def step(self, tokens: Tensor, state: PretrainedState) -> tuple[Tensor, PretrainedState]:
        from transformers import EncoderDecoderCache

        # The library changes a cache in place, and a state must stay usable. So make a new one.
        cache = EncoderDecoderCache(_as_cache(state.own), _as_cache(state.source))
        logits = self._decode(tokens[:, None], state, use_cache=True, **{self._cache_name: cache})
        own = _from_cache(cache.self_attention_cache)
        source = state.source or _from_cache(cache.cross_attention_cache)
        fed = torch.cat([state.fed, self.their_ids[tokens[:, None]]], dim=1)
        return logits[:, 0], replace(state, fed=fed, own=own, source=source)

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        return self._decode(tgt_in, self.encode(src), use_cache=False)

    def _decode(self, tokens: Tensor, state: PretrainedState, **options: Any) -> Tensor:
        """`tokens` Long[B, T] -> logits Float[B, T, V], in the course's numbering."""
        fed = torch.cat([state.fed, self.their_ids[tokens]], dim=1)
        logits: Tensor = self.inner(
            encoder_outputs=(state.memory,),
            attention_mask=state.mask.long(),
            decoder_input_ids=self.their_ids[tokens],
            **options,
        ).logits
        if rules := _rules(self.inner.generation_config, logits.device):
            steps = enumerate(logits.unbind(dim=1), start=state.fed.shape[1] + 1)
            logits = torch.stack([rules(fed[:, :seen], row) for seen, row in steps], dim=1)
        ours = logits[..., self.their_ids].masked_fill(self.never_produced, _IMPOSSIBLE)
        return ours.clamp(min=_IMPOSSIBLE)


def _rules(settings: Any, device: torch.device) -> Any:
    """The library's own rules for these settings, in the order in which `generate` uses them."""
    import transformers as library

    end, forced = settings.eos_token_id, settings.forced_bos_token_id
    shortest = settings.min_new_tokens + 1 if settings.min_new_tokens else settings.min_length
    penalty = settings.repetition_penalty != 1 and settings.repetition_penalty
    wanted = [
        (library.SequenceBiasLogitsProcessor, settings.sequence_bias),
        (library.RepetitionPenaltyLogitsProcessor, penalty),
        (library.NoRepeatNGramLogitsProcessor, settings.no_repeat_ngram_size),
        (library.NoBadWordsLogitsProcessor, settings.bad_words_ids, end),
        (library.MinLengthLogitsProcessor, shortest, end, device),
        (library.SuppressTokensLogitsProcessor, settings.suppress_tokens, device),
        (
            library.SuppressTokensAtBeginLogitsProcessor,
            settings.begin_suppress_tokens,
            1 if forced is None else 2,
            device,
        ),
    ]
    rules = [kind(value, *more) for kind, value, *more in wanted if value]
    if forced is not None:
        rules.append(library.ForcedBOSTokenLogitsProcessor(forced))
    return library.LogitsProcessorList(rules)


def _as_cache(layers: KeysAndValues) -> Any:
    from transformers import DynamicCache

    cache = DynamicCache()
    for number, (keys, values) in enumerate(layers):
        cache.update(keys, values, number)
    return cache


def _from_cache(cache: Any) -> KeysAndValues:
    return tuple((layer.keys, layer.values) for layer in cache.layers)


class PretrainedVocabulary(Vocabulary):
    """`tokenizer` is the library's own. Sources start with `prefix`, and targets with `forced`."""

    def __init__(
        self, tokenizer: Any, tokens: TokenMap, prefix: str = "", forced: int | None = None
    ) -> None:
        self._forced = [] if forced is None else [forced]
        self.tokenizer = tokenizer
        self._tokens = tokens
        self._prefix = prefix
        self._written = {id: piece for piece, id in tokenizer.get_vocab().items()}
        others = tokens.theirs[len(RESERVED) :]
        # A model's table can have spare rows that its tokenizer never uses.
        self.pieces = [*RESERVED, *(self._written.get(id, f"<unused {id}>") for id in others)]

    def encode(self, text: str) -> list[int]:
        ids = [self._tokens.ours[id] for id in self.tokenizer(self._prefix + text).input_ids]
        return ids[: -1 - ids[::-1].index(EOS)]

    def encode_target(self, text: str) -> list[int]:
        side = "text" if _has_many_languages(self.tokenizer) else "text_target"
        ids = self.tokenizer(**{side: text}, add_special_tokens=False).input_ids
        return [self._tokens.ours[id] for id in self._forced + ids]

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        theirs = (self._tokens.theirs[id] for id in map(int, ids) if id not in (PAD, SOS, EOS))
        written = [id for id in theirs if id in self._written]
        return str(self.tokenizer.decode(written, skip_special_tokens=True))

    def knows(self, character: str) -> bool:
        ids = self.tokenizer(character, add_special_tokens=False).input_ids
        return self.tokenizer.unk_token_id not in ids

    def to_bytes(self) -> bytes:
        raise InputError("Save a Hugging Face model with its own `save_pretrained`.")

    @classmethod
    def from_bytes(cls, stored: bytes) -> Vocabulary:
        raise InputError("Load a Hugging Face model with `load_pretrained`.")

    def _join(self, pieces: list[str]) -> str:
        return str(self.tokenizer.convert_tokens_to_string(pieces))


class Pretrained(NamedTuple):
    model: PretrainedModel
    vocab: PretrainedVocabulary


def load_pretrained(
    name: str | Path,
    device: torch.device | str | None = None,
    *,
    prefix: str = "",
    languages: Sequence[str] | None = None,
) -> Pretrained:
    """A model by its name on Hugging Face, or from a folder, in evaluation mode on `device`.

    The first use of a name downloads the model, with a progress bar. Some models need a `prefix`
    before each source, such as "translate English to German: " for T5. A model of many languages
    may need its codes for the two `languages`, such as ("eng_Latn", "spa_Latn") for NLLB.
    """
    inner, tokenizer = _read(str(name))
    if languages:
        _choose_languages(inner, tokenizer, *languages)
    if reason := next(_obstacles(inner, tokenizer), None):
        raise InputError(f"{name} cannot be used: {reason}")
    settings, (end,) = inner.generation_config, _end_tokens(inner)
    size, start = inner.get_output_embeddings().weight.shape[0], settings.decoder_start_token_id
    tokens = TokenMap(size, tokenizer.pad_token_id, tokenizer.unk_token_id, start, end)
    frame = tokenizer("").input_ids
    model = PretrainedModel(inner.float(), tokens, after_end=frame[frame.index(end) + 1 :])
    vocab = PretrainedVocabulary(tokenizer, tokens, prefix, settings.forced_bos_token_id)
    return Pretrained(model.to(device).eval(), vocab)


def _has_many_languages(tokenizer: Any) -> bool:
    return hasattr(tokenizer, "src_lang")


def _end_tokens(inner: Any) -> set[int]:
    end = inner.generation_config.eos_token_id
    return set(end) if isinstance(end, list) else {end} - {None}


def _choose_languages(inner: Any, tokenizer: Any, source: str, target: str) -> None:
    if not _has_many_languages(tokenizer):
        raise InputError(f"{inner.name_or_path} has no codes for languages, so give it none.")
    codes = getattr(tokenizer, "lang_code_to_id", None) or tokenizer.get_added_vocab()
    if unknown := [code for code in (source, target) if code not in codes]:
        examples = ", ".join([code for code in codes if code[0] != "<"][:3])
        raise InputError(
            f"{inner.name_or_path} has no language {unknown[0]!r}. Its codes look like: {examples}."
        )
    tokenizer.src_lang = source
    # The first mBART ends a source with its language, and starts the decoder from the target's.
    starts = inner.config.model_type == "mbart" and tokenizer("").input_ids[-1] == codes[source]
    setting = "decoder_start_token_id" if starts else "forced_bos_token_id"
    setattr(inner.generation_config, setting, codes[target])


def _obstacles(inner: Any, tokenizer: Any) -> Iterator[str]:
    """Why the course's decoders would not write what `generate` writes."""
    settings, ends = inner.generation_config, _end_tokens(inner)
    tables = inner.get_input_embeddings(), inner.get_output_embeddings()
    is_split = getattr(tokenizer, "separate_vocabs", False) or inner.config.model_type == "fsmt"
    if is_split or len({table.weight.shape[0] for table in tables}) > 1:
        yield "it has one vocabulary for each language. The course needs just one."
    start = settings.decoder_start_token_id
    has_no_language = start in (None, tokenizer.bos_token_id, tokenizer.pad_token_id, *ends)
    if _has_many_languages(tokenizer) and has_no_language and settings.forced_bos_token_id is None:
        yield (
            "it has many languages, and its settings choose none. Give its codes for the source "
            "and the target: `languages=(SOURCE, TARGET)` in Python, or --languages in a command."
        )
    if start is None or len(ends) != 1 or tokenizer.pad_token_id is None:
        yield "it does not name one token each to start, end and pad a sentence."
    if ends.isdisjoint(tokenizer("").input_ids):
        yield "it puts no end token after a source, and the course always does."
    for setting, harmless in _REFUSED_SETTINGS.items():
        if getattr(settings, setting, None) not in (None, harmless):
            yield f"its settings have `{setting}`, a rule that the course's decoders do not apply."


def _read(name: str) -> tuple[Any, Any]:
    try:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
    except ImportError as error:
        raise InputError(
            "A Hugging Face model needs the transformers library: pip install 'transformers>=4.56'"
        ) from error
    try:
        return AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(
            f"{name} cannot be loaded. It must be a folder or a name on Hugging Face, and the "
            f"model must be an encoder-decoder. The library says: {reason}"
        ) from error
