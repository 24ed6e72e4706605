"""Which tensors are on the simulated device.

The mark is on a tensor's storage, as a real device is, so views, `.data`, `detach()` and
parameters agree with the tensor that they came from without being told.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

DEVICE = torch.device("cuda", 0)
CPU = torch.device("cpu")
MARK = "_on_second_device"
_SEQUENCES = (list, tuple)


class SimulationGapError(RuntimeError):
    """The code asked for something that only a real GPU has."""

    def __str__(self) -> str:
        return "This needs a real GPU: the simulated one only holds and checks tensors."


def _memory(tensor: Tensor) -> object:
    with torch._C.DisableTorchFunction():
        try:
            return tensor.untyped_storage()
        except NotImplementedError:
            if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
                return _memory(torch._C._functorch.get_unwrapped(tensor))
            return tensor  # A sparse tensor has no storage of its own.


def on_device(value: object) -> bool:
    """Whether `value` is a tensor on the simulated device."""
    return isinstance(value, Tensor) and hasattr(_memory(value), MARK)


def place(result: Any, there: bool = True) -> Any:
    """Return a newly made tensor, or sequence of them, marked if it is to be `there`."""
    if there:
        for tensor in tensors_in([result]):
            setattr(_memory(tensor), MARK, True)
    return result


def tensors_in(values: Iterable[object]) -> Iterator[Tensor]:
    """The tensors among `values`, and those in the lists and tuples among them."""
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, _SEQUENCES):
            yield from (item for item in value if isinstance(item, Tensor))


def as_device(name: Any) -> torch.device:
    """What `name` means on a machine whose accelerator is CUDA: a bare number is a GPU's."""
    with torch._C.DisableTorchFunction():
        return torch.device("cuda", name) if isinstance(name, int) else torch.device(name)


def locate(name: Any) -> tuple[bool, torch.device]:
    """Whether `name` is the simulated device, and the device that really holds its tensors."""
    device = as_device(name)
    if device.type in ("cpu", "meta"):
        return False, device
    if device.type != "cuda" or device.index not in (None, 0):
        raise absent(device)
    return True, CPU


def absent(device: torch.device) -> RuntimeError:
    """The error for a device that the pretended machine lacks."""
    return RuntimeError(
        f"There is no device '{device}' here. Code that names a device runs only where there is "
        "one: take the device from the model or from the tensors that the function is given."
    )
