"""Calls that choose a device: those that move a tensor, and those that make one."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils import _device as default_device

from nmtcourse.checking.devices.interception import TorchCall
from nmtcourse.checking.devices.placement import DEVICE, locate, on_device, place


def named_device(call: TorchCall) -> Any:
    """The device that the call names, in any of torch's spellings; None if it names none."""
    if call.kwargs.get("device") is not None:
        return call.kwargs["device"]
    if call.name in ("to", "_parse_to", "cuda"):
        for arg in call.args[:2]:
            if isinstance(arg, str | torch.device) or type(arg) is int:
                return arg
    if call.name == "cuda" or (call.name == "type" and ".cuda." in _type_name(call)):
        return DEVICE
    if call.func in default_device._device_constructors():
        # set_default_device works beneath every other mode, so it has not filled this in yet.
        return default_device.CURRENT_DEVICE
    return None


def moved(tensor: Tensor, result: Tensor, there: bool) -> Any:
    """`result`, which was converted from `tensor`, on or off the device. A move always copies."""
    if on_device(tensor) != there and result is tensor:
        result = result.clone()
    return place(result, there)


def to(call: TorchCall) -> Any:
    """`tensor.to(...)`."""
    tensor, *rest = call.args
    there, rest, kwargs = _without_device(call, rest, on_device(tensor))
    return moved(tensor, call.func(tensor, *rest, **kwargs), there)


def parse_to(call: TorchCall) -> Any:
    """How `module.to(...)` reads its arguments."""
    there, args, kwargs = _without_device(call, call.args, False)
    device, *rest = call.func(*args, **kwargs)
    return (DEVICE if there else device, *rest)


def _without_device(
    call: TorchCall, args: Sequence[Any], there: bool
) -> tuple[bool, list[Any], dict[str, Any]]:
    """Whether the arguments of `to` mean the device, and the same with the CPU in its place."""
    for other in (*args[:1], *call.kwargs.values()):
        if isinstance(other, Tensor):
            return on_device(other), list(args), call.kwargs
    name = named_device(call)
    if name is None:
        return there, list(args), call.kwargs
    there, real = locate(name)
    if call.kwargs.get("device") is None:
        return there, [real, *args[1:]], call.kwargs
    return there, list(args), {**call.kwargs, "device": real}


def cuda(call: TorchCall) -> Any:
    """`tensor.cuda(...)`."""
    there, _ = locate(named_device(call))
    if not there:
        raise RuntimeError("Invalid device, must be cuda device")
    return moved(call.subject, call.subject.cpu(), there)


def cpu(call: TorchCall) -> Any:
    """`tensor.cpu()`."""
    return moved(call.subject, call.run(), there=False)


def type_as(call: TorchCall) -> Any:
    """`tensor.type_as(other)` takes the other's device along with its dtype."""
    other = call.kwargs.get("other", call.args[-1])
    return moved(call.subject, call.run(), on_device(other))


def legacy_type(call: TorchCall) -> Any:
    """`tensor.type(...)`: unlike a dtype, a name such as `torch.LongTensor` includes a device."""
    tensor, name = call.subject, _type_name(call)
    if name.endswith("Tensor"):
        return moved(tensor, tensor.type(name.replace(".cuda.", ".")), ".cuda." in name)
    result = call.run()
    if isinstance(result, str) and on_device(tensor):
        return result.replace("torch.", "torch.cuda.")
    return place(result, on_device(tensor))


def _type_name(call: TorchCall) -> str:
    """The argument of `tensor.type`, as text: "torch.cuda.LongTensor", "torch.int64" or "None"."""
    kind: Any = call.args[1] if len(call.args) > 1 else call.kwargs.get("dtype")
    return f"{kind.__module__}.{kind.__name__}" if hasattr(kind, "__name__") else str(kind)


def pin_memory(call: TorchCall) -> Any:
    """`tensor.pin_memory()` only makes a later transfer faster."""
    if on_device(call.subject):
        raise RuntimeError("cannot pin a tensor on cuda:0: only dense CPU tensors can be pinned")
    return call.subject.clone()


def make(call: TorchCall) -> Any:
    """A call that makes a tensor where `device=` says, or else where its example is."""
    name, source = named_device(call), call.subject
    changes: dict[str, Any] = {}
    if name is None:
        # In torch.arange(n) a tensor is a mere number, and gives the result no device.
        is_example = call.name in ("tensor", "as_tensor", "asarray") or follows_example(call.name)
        there = is_example and on_device(source)
    else:
        there, changes["device"] = locate(name)
    if call.kwargs.get("pin_memory"):
        if there:
            raise RuntimeError("Only dense CPU tensors can be pinned")
        changes["pin_memory"] = False

    # These two would share the memory of a tensor or an array that is somewhere else.
    if there != on_device(source) and call.name == "asarray":
        changes["copy"] = True
    result = call.run(**changes)
    if there != on_device(source) and call.name == "as_tensor":
        result = result.clone()
    return place(result, there)


def follows_example(name: str) -> bool:
    """Whether the function makes a tensor like its first argument: `new_zeros`, `ones_like`."""
    return name == "new" or name.startswith("new_") or name.endswith("_like")


def makes_tensor(call: TorchCall) -> bool:
    """Whether the call is one for `make`."""
    return (
        call.func in default_device._device_constructors()
        or call.kwargs.get("device") is not None
        or follows_example(call.name)
    )
