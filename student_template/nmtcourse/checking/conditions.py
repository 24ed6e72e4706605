"""What a student's code runs under, in the self-check and on the grader alike.

It changes the whole process, so it is never used in a notebook's own kernel.
"""

import functools
import os
import random
from collections.abc import Callable
from typing import Any

import numpy.random  # NumPy would import it late, and so again in every worker.
import torch

from nmtcourse.checking.plain_libraries import run_libraries_plainly
from nmtcourse.checking.repeatable import IDENTITIES

_ENTROPY = random.Random(0)  # For generators that ask the system for a seed.
_GARBAGE = {"f": float("nan"), "c": float("nan"), "b": True, "i": 127, "u": 127}  # By dtype.kind.


def set_conditions() -> None:
    """Call this before any of the student's code is loaded."""
    torch.set_num_threads(1)
    run_libraries_plainly()
    torch.set_deterministic_debug_mode("warn")  # `torch.empty` then gives NaN, or the largest int.
    for name in ("empty", "empty_like"):
        setattr(numpy, name, _filled(getattr(numpy, name)))
    torch.Tensor.__hash__ = lambda self: IDENTITIES.id(self) // 16  # type: ignore[method-assign]


def start_afresh(seed: int = 0, every_device: bool = False) -> None:
    """Undo whatever an earlier call switched, and seed every source of random numbers."""
    torch.set_grad_enabled(True)
    if torch.get_default_dtype() != torch.float32:  # Setting it is slow.
        torch.set_default_dtype(torch.float32)
    torch.set_default_device(None)
    IDENTITIES.forget_unused()
    _ENTROPY.seed(seed + 2**64)
    random.seed(seed)
    numpy.random.seed(seed)
    # Seeding every kind of device is slow.
    (torch.manual_seed if every_device else torch.default_generator.manual_seed)(seed)


def _filled(make: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make)
    def filled(*args: Any, **kwargs: Any) -> Any:
        array = make(*args, **kwargs)
        if array.dtype.kind in _GARBAGE:
            array.fill(_GARBAGE[array.dtype.kind])
        return array

    return filled


def seed_the_unseeded() -> None:
    """Not in a fork server, which names its folders by real chance.

    NumPy, `secrets` and `uuid` get their seeds from `urandom`; Python and torch do not.
    """
    seed_python = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_python(self, _ENTROPY.getrandbits(63) if a is None else a, version)

    def seed_torch() -> int:
        return torch.default_generator.manual_seed(_ENTROPY.getrandbits(63)).initial_seed()

    vars(os)["urandom"] = vars(random)["_urandom"] = _ENTROPY.randbytes
    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = vars(random)["_inst"].seed
    torch.seed = torch.random.seed = seed_torch
