"""Torch sets each operation up when it is first used. Do that once, and not in every worker."""

import sys
from contextlib import nullcontext

import msgspec
import torch
from torch import nn

from nmtcourse.checking.values import Snapshot, to_plain
from nmtcourse.devices import second_device
from nmtcourse.probes import ScriptedModel, TinyModel
from nmtcourse.ties import tie_order
from nmtcourse.tiny_transformer import TinyTransformer
from nmtcourse.tokens import EOS, SOS
from nmtkit.sandbox.worker.wire import Calls, Load

_ROUNDS = 3  # Python, too, speeds code up after it has run a few times.


def warm_up() -> None:
    """No `backward` here: on some machines it starts threads, which a fork would lose."""
    msgspec.msgpack.Decoder(tuple[Load, Calls])  # It, too, keeps what it learns of these types.
    ids = torch.tensor([[SOS, EOS]])
    TinyTransformer(8, 1).eval()(ids, ids)
    for _ in range(_ROUNDS):
        for setting in (nullcontext(), tie_order("last"), second_device()):
            with setting as device:
                _decode(device or "cpu")
                _use_layers(device or "cpu")


def _use_layers(device: torch.device | str) -> None:
    model = TinyModel(vocab_size=6, seed=0).to(device)
    before = Snapshot(model)
    ids = torch.tensor([[SOS, EOS]], device=device)
    logits = model(ids, ids)[0]
    state = nn.GRUCell(6, 6, device=device)(logits).masked_fill(logits < 0, 0).softmax(dim=-1)
    to_plain([nn.functional.cross_entropy(logits, ids[0]), torch.stack([state.cumsum(dim=-1)])])
    if "torch._dynamo" in sys.modules:  # Optimizers need it, so the assignment trains.
        for weight in model.parameters():
            weight.grad = torch.ones_like(weight)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        optimizer.step()
        optimizer.zero_grad()
    before.changed()


@torch.no_grad()
def _decode(device: torch.device | str) -> None:
    model = ScriptedModel(vocab_size=6, seed=0).to(device).eval()
    state = model.encode(torch.tensor([[EOS]], device=device)).select([0, 0])
    logits, _ = model.step(torch.full((2,), SOS, device=device), state)
    scores = (logits.log_softmax(dim=-1) + torch.zeros(2, 1, device=device)).reshape(-1)
    best = torch.cat([scores.topk(2).indices, scores.sort(stable=True).indices[:2]])
    to_plain([scores[best], best // 2, best % 2, (best == EOS).any(), logits[0].argmax().item()])
