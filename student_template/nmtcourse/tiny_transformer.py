"""A real Transformer, small enough for a check, which keeps a record of how it was used."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from nmtcourse.interface import Model, Rows
from nmtcourse.models.base import TensorState
from nmtcourse.models.transformer import Transformer
from nmtcourse.probes import Call, ScriptedState, TableModel
from nmtcourse.scripts import Tokens
from nmtcourse.tokens import PAD, SOS, UNK
from nmtcourse.weights import made_up


@dataclass(frozen=True, eq=False)
class RecordedState:
    _ids: ScriptedState
    _tensors: TensorState

    def select(self, rows: Rows) -> "RecordedState":
        return RecordedState(self._ids.select(rows), self._tensors.select(rows))


class TinyTransformer(Model):
    """The course's Transformer with dropout. Its weights come from `seed`.

    Each call also goes to a scripted model, which checks the arguments and keeps the record.
    """

    def __init__(self, vocab_size: int, seed: int) -> None:
        super().__init__()
        layers = {"encoder_layers": 1, "decoder_layers": 1}
        self._real = Transformer(vocab_size, dim=8, heads=2, hidden=8, dropout=0.25, **layers)
        with torch.no_grad():
            for name, weight in self._real.named_parameters():
                weight.copy_(made_up(weight.shape, seed, name))
            self._real.output_bias[[PAD, UNK, SOS]] -= 30
        self._record = TableModel({}, vocab_size)
        self._record.add_module("dropout", self._real.dropout)  # So it records the real mode.

    def encode(self, src: Tensor) -> RecordedState:
        return RecordedState(self._record.encode(src), self._real.encode(src))

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, RecordedState]:
        _, ids = self._record.step(tokens, getattr(state, "_ids", state))
        logits, tensors = self._real.step(tokens, state._tensors)
        return logits, RecordedState(ids, tensors)

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        self._record(src, tgt_in)
        logits: Tensor = self._real(src, tgt_in)
        return logits

    @property
    def calls(self) -> list[Call]:
        return self._record.calls

    @property
    def asked(self) -> list[tuple[Tokens, Tokens]]:
        return self._record.asked

    def usage(self) -> list[tuple[str, bool, bool, int]]:
        return self._record.usage()

    def fed(self) -> list[list[int]]:
        return self._record.fed()

    def used_dropout(self) -> bool:
        return any(call.training for call in self.calls)
