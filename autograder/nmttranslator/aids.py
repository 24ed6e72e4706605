"""What a serious run adds to the reference `train_epoch`, without changing a line of it."""

from typing import Any

import torch
from torch import Tensor

from nmtcourse import EOS, PAD, Model, State

WARM_UP = 0.05


def rate_factor(progress: float) -> float:
    """The share of the peak learning rate: up over the first 5% of a run, then down to zero."""
    return min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


class Aided(Model):
    """`model`, with its forward pass in bfloat16 if asked, and label smoothing in its gradient."""

    def __init__(self, model: Model, smoothing: float, bfloat16: bool) -> None:
        super().__init__()
        self.model, self.smoothing, self.autocast = model, smoothing, bfloat16

    def encode(self, src: Tensor) -> State:
        return self.model.encode(src)

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, State]:
        return self.model.step(tokens, state)

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        with torch.autocast(src.device.type, torch.bfloat16, enabled=self.autocast):
            logits: Tensor = self.model(src, tgt_in)
        if self.smoothing and logits.requires_grad:
            logits.register_hook(lambda gradient: self._smooth(gradient, tgt_in))
        return logits

    def _smooth(self, gradient: Tensor, tgt_in: Tensor) -> Tensor:
        """Turn the plain loss's gradient, Float[B, T, V], into the smoothed loss's.

        Over N targets it is (softmax - wanted) / N. Smoothing moves a share of `wanted` from the
        true token to all tokens evenly, so the same share moves here, the other way.
        """
        following = torch.nn.functional.pad(tgt_in[:, 1:], (0, 1), value=PAD)
        targets = following.masked_fill(following == PAD, EOS)[..., None]
        real = (tgt_in != PAD)[..., None]
        share = (real * self.smoothing / real.sum()).to(gradient.dtype)
        return (gradient - share / gradient.shape[-1]).scatter_add_(-1, targets, share)
