"""Find device mistakes on any machine, with or without a GPU.

Code that forgets which device its tensors are on runs well on a CPU and crashes on a GPU. Here the
GPU is pretended: all computing stays on the CPU, while tensors report `cuda:0` and CUDA's rules
about mixing are enforced. Its speed, its rounding and its memory are not imitated.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from nmtcourse.checking.devices import machine, rules
from nmtcourse.checking.devices.interception import intercepting
from nmtcourse.checking.devices.placement import DEVICE, SimulationGapError
from nmtcourse.checking.pasteable import setting

__all__ = ["no_accelerator", "second_device"]

# What torch says, in its builds with and without CUDA, when a call gets past the simulation.
_REAL_CUDA_WAS_REACHED = re.compile(
    r"not compiled with CUDA|dummy base class|ATen_cuda|not linked with support for cuda"
    r"|requires CUDA support|from the 'CUDA' backend|has no attribute '_cuda_"
    r"|NVIDIA driver|No CUDA GPUs|CUDA error"
)


@contextmanager
def second_device() -> Iterator[torch.device]:
    """Inside, the machine has one GPU, which this yields. Tensors start on the CPU, as usual.

    >>> with second_device() as device:
    ...     torch.ones(2, device=device) + torch.ones(2)
    Traceback (most recent call last):
    RuntimeError: Expected all tensors to be on the same device, ...

    Outside, its tensors are ordinary CPU tensors; they are back on it in the next such block.
    """
    try:
        with (
            _uncompiled(),
            machine.reporting(machine.ONE_GPU),
            intercepting(rules.with_one_gpu),
            setting("second_device()"),
        ):
            yield DEVICE
    except Exception as error:
        if _REAL_CUDA_WAS_REACHED.search(str(error)):
            raise SimulationGapError().with_traceback(error.__traceback__) from error
        raise


def _uncompiled() -> AbstractContextManager[object]:
    """`torch.compile` would make code for a real GPU. Until it is used, it is slow to import."""
    is_in_use = "torch._dynamo" in sys.modules
    return torch.compiler.set_stance("force_eager") if is_in_use else nullcontext()


@contextmanager
def no_accelerator() -> Iterator[None]:
    """Inside, CUDA and MPS are reported absent, and sending a tensor to either is an error."""
    with machine.reporting(machine.NO_GPU), intercepting(rules.with_no_gpu):
        yield
