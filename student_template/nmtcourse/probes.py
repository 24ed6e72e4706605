"""Small models with no randomness, which keep a record of how they were used.

The checks run on these, and so do the examples in your feedback.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nmtcourse.interface import Model, Rows, row_indices
from nmtcourse.scripts import Script, Table, Tokens, noise
from nmtcourse.tokens import EOS, PAD, SOS

# Far past what any check needs, so that a decoder that never stops fails at once.
LONGEST_PREFIX = 200
MOST_STEPS_WITH_NOTHING_NEW = 2000


class Call(NamedTuple):
    """One use of a model: "encode", "step" or "forward", and the ids that it was given."""

    kind: str
    training: bool
    grad_enabled: bool
    tokens: list[Any]


class _SharedList(list[Any]):
    """A copy of a model adds to the record of the original."""

    def __deepcopy__(self, memo: object) -> "_SharedList":
        return self


class RecordingModel(Model):
    """Checks its inputs as strictly as a real model would, and lists them in `calls`."""

    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.vocab_size = vocab_size
        self.calls: list[Call] = _SharedList()
        self.dropout = nn.Dropout(0.0)  # The mode counts where it would matter: in a submodule.

    def count(self, kind: str) -> int:
        """How often "encode", "step" or "forward" was called."""
        return sum(call.kind == kind for call in self.calls)

    def usage(self) -> list[tuple[str, bool, bool, int]]:
        """(kind of call, training mode, autograd on, how often), for each that occurred."""
        return [(*use, times) for use, times in Counter(call[:3] for call in self.calls).items()]

    def fed(self) -> list[list[int]]:
        """The tokens given to each call of `step`."""
        return [call.tokens for call in self.calls if call.kind == "step"]

    def _record(self, kind: str, ids: Tensor, axes: str, weight: Tensor) -> list[Any]:
        ids_list = _checked(ids, f"model.{kind}", axes, weight.device)
        dropout: Any = self._modules["dropout"]  # As an attribute, it is slow to find.
        self.calls.append(Call(kind, dropout.training, torch.is_grad_enabled(), ids_list))
        return ids_list

    def _check_step(self, tokens: list[int], rows: int) -> None:
        if len(tokens) != rows:
            raise ValueError(f"model.step got {len(tokens)} tokens for a state of {rows} rows")
        for token in tokens:
            if not 0 <= token < self.vocab_size:
                raise IndexError(f"token {token} is outside a vocabulary of {self.vocab_size}")


def _checked(ids: Tensor, call: str, axes: str, device: torch.device) -> list[Any]:
    if not isinstance(ids, Tensor):
        raise TypeError(f"{call} takes a tensor Long[{axes}], not a {type(ids).__name__}")
    if ids.dtype not in (torch.int64, torch.int32):
        raise TypeError(f"{call} takes Long[{axes}], not {ids.dtype}")
    if ids.dim() != axes.count(",") + 1:
        raise ValueError(f"{call} takes Long[{axes}], not shape {list(ids.shape)}")
    if ids.device != device:
        raise RuntimeError(
            f"Expected all tensors to be on the same device, but {call} was given a tensor on "
            f"{ids.device} while the model is on {device}"
        )
    return ids.tolist()


@dataclass(frozen=True)
class ScriptedState:
    """Each row's source, and the tokens that it has been fed."""

    rows: tuple[tuple[Tokens, Tokens], ...]

    def select(self, rows: Rows) -> "ScriptedState":
        is_plain = type(rows) is list and all(type(row) is int for row in rows)
        picks = rows if is_plain else row_indices(rows, "cpu").tolist()
        for row in picks:
            if not 0 <= row < len(self.rows):
                raise IndexError(f"select got row {row}, but the state has {len(self.rows)} rows")
        return ScriptedState(tuple(self.rows[row] for row in picks))


class _ScriptReader(RecordingModel):
    """Reads its logits from a script. `asked` lists each (source, prefix) that it answered."""

    def __init__(self, script: Script | Table) -> None:
        super().__init__(script.vocab_size)
        self.anchor = nn.Parameter(torch.zeros(1))  # Its only job is to be on a device.
        self.asked: list[tuple[Tokens, Tokens]] = _SharedList()
        self._logits = cache(script.logits)
        self._repeats: Counter[int] = Counter()  # Steps made, by the number of prefixes seen.

    def encode(self, src: Tensor) -> ScriptedState:
        self._repeats.clear()
        rows = self._record("encode", src, "B, S", self.anchor)
        return ScriptedState(tuple((_unpadded(row), ()) for row in rows))

    def step(self, tokens: Tensor, state: ScriptedState) -> tuple[Tensor, ScriptedState]:
        if not isinstance(state, ScriptedState):
            raise TypeError(f"model.step takes (tokens, state), not a {type(state).__name__} last")
        anchor: Any = self._parameters["anchor"]  # As an attribute, it is slow to find.
        latest = self._record("step", tokens, "B", anchor)
        self._check_step(latest, len(state.rows))
        rows = [
            (source, (*prefix, token))
            for (source, prefix), token in zip(state.rows, latest, strict=True)
        ]
        seen = self._logits.cache_info().currsize
        self._repeats[seen] += 1
        going_round = self._repeats[seen] > MOST_STEPS_WITH_NOTHING_NEW
        if going_round or (rows and len(rows[0][1]) > LONGEST_PREFIX):
            raise RuntimeError("the decoder does not stop: it has gone far past max_len")
        return self._answer(rows, anchor), ScriptedState(tuple(rows))

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        sources = self._record("forward", src, "B, S", self.anchor)
        targets = _checked(tgt_in, "model.forward", "B, T", self.anchor.device)
        rows = [
            (_unpadded(source), tuple(target[: end + 1]))
            for source, target in zip(sources, targets, strict=True)
            for end in range(len(target))
        ]
        return self._answer(rows, self.anchor).view(*tgt_in.shape, self.vocab_size)

    def probabilities(self, source: list[int], prefix: list[int] | None = None) -> list[float]:
        """Look at the script: each token's probability after `prefix`, which starts with SOS."""
        logits = self._logits(_unpadded(source), tuple(prefix or [SOS]))
        return torch.tensor(logits).softmax(dim=0).tolist()

    def _answer(self, rows: list[tuple[Tokens, Tokens]], like: Tensor) -> Tensor:
        """Float[N, V], with the dtype and device of `like`."""
        self.asked.extend(rows)
        logits = list(starmap(self._logits, rows))
        return like.new_tensor(logits) if rows else like.new_zeros(0, self.vocab_size)


def _unpadded(row: list[int]) -> Tokens:
    return tuple(token for token in row if token != PAD)


class ScriptedModel(_ScriptReader):
    """Made-up but fixed logits for any source and prefix; `Script` explains the options."""

    def __init__(self, vocab_size: int, seed: int, **options: Any) -> None:
        super().__init__(Script(vocab_size, seed, **options))


class TableModel(_ScriptReader):
    """Probabilities by prefix, such as {(SOS,): {4: 0.6, EOS: 0.4}}; other prefixes then end."""

    def __init__(self, rows: Mapping[Tokens, Mapping[int, float]], vocab_size: int) -> None:
        super().__init__(Table(rows, vocab_size))


@dataclass(frozen=True)
class TinyState:
    """`context` Float[B, H] sums up the source, and `memory` Float[B, H] the tokens fed."""

    context: Tensor
    memory: Tensor

    def select(self, rows: Rows) -> "TinyState":
        picks = row_indices(rows, self.context.device)
        return TinyState(self.context[picks], self.memory[picks])


class TinyModel(RecordingModel):
    """A trainable model of a few dozen weights, which come from `seed`."""

    WIDTH = 3

    def __init__(self, vocab_size: int, seed: int, eos_bias: float = 0.0) -> None:
        super().__init__(vocab_size)

        def weights(name: str, *shape: int) -> Tensor:
            draws = noise(torch.Size(shape).numel(), seed, name)
            return torch.tensor([2 * draw - 1 for draw in draws]).view(shape)

        bias = weights("bias", vocab_size)
        bias[EOS] += eos_bias
        self.encoder: Any = nn.Module()
        self.decoder: Any = nn.Module()
        self.encoder.embedding = nn.Parameter(weights("source", vocab_size, self.WIDTH))
        self.decoder.embedding = nn.Parameter(weights("target", vocab_size, self.WIDTH))
        self.decoder.weight = nn.Parameter(weights("output", vocab_size, self.WIDTH))
        self.decoder.bias = nn.Parameter(bias)

    @property
    def output_bias(self) -> Tensor:
        """Float[V], a handy weight to watch while training."""
        bias: Tensor = self.decoder.bias
        return bias

    def encode(self, src: Tensor) -> TinyState:
        self._record("encode", src, "B, S", self.output_bias)
        context = self._context(src)
        return TinyState(context, torch.zeros_like(context))

    def step(self, tokens: Tensor, state: TinyState) -> tuple[Tensor, TinyState]:
        self._check_step(self._record("step", tokens, "B", self.output_bias), len(state.memory))
        memory = state.memory + nn.functional.embedding(tokens, self.decoder.embedding)
        return self._logits(state.context, memory), TinyState(state.context, memory)

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        self._record("forward", src, "B, S", self.output_bias)
        _checked(tgt_in, "model.forward", "B, T", self.output_bias.device)
        memory = nn.functional.embedding(tgt_in, self.decoder.embedding).cumsum(dim=1)
        return self._logits(self._context(src).unsqueeze(1), memory)

    def _context(self, src: Tensor) -> Tensor:
        embedded = nn.functional.embedding(src, self.encoder.embedding)  # [B, S, H]
        return (embedded * (src != PAD).unsqueeze(-1)).sum(dim=1)

    def _logits(self, context: Tensor, memory: Tensor) -> Tensor:
        hidden = torch.sin(context + memory)  # Unlike tanh it never saturates, so all slips show.
        return nn.functional.linear(hidden, self.decoder.weight, self.output_bias)


def gradients(output: Tensor, *inputs: Tensor) -> list[Tensor]:
    """The gradient, for each input, of a fixed uneven sum of `output`; zeros where none flows."""
    mix = torch.tensor(noise(output.numel(), "mix"), dtype=output.dtype, device=output.device)
    total = (output * (0.5 + mix).view(output.shape)).sum()
    return list(torch.autograd.grad(total, inputs, materialize_grads=True))
