"""What each torch call does on a pretended machine: a general rule, and exceptions by name."""

import re
from typing import Any

import torch

from nmtcourse.checking.devices import mixing, transfers
from nmtcourse.checking.devices.interception import Rule, TorchCall
from nmtcourse.checking.devices.placement import (
    DEVICE,
    absent,
    as_device,
    on_device,
    place,
    tensors_in,
)

_WHOLE_NUMBERS = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)
_REPR_SUFFIX = re.compile(r",\s+(size|dtype|requires_grad|grad_fn)=|\)$")


def with_one_gpu(call: TorchCall) -> Any:
    """Make the call as a machine with a GPU would: the same result, place or error."""
    if call.name in _RULES:
        return _RULES[call.name](call)
    if transfers.makes_tensor(call):
        return transfers.make(call)
    if call.name.startswith("_foreach_"):
        return _each_in_turn(call)
    there = mixing.result_on_device(call.name, call.args, call.kwargs)
    return place(call.run(), there)


def during_backward(call: TorchCall) -> Any:
    """Hooks and recomputed layers may name the GPU, but nothing is checked in them.

    Autograd makes gradients out of our sight, so they would wrongly count as on the CPU.
    """
    return call.run() if transfers.named_device(call) is None else with_one_gpu(call)


def with_no_gpu(call: TorchCall) -> Any:
    """Make the call, unless it would send a tensor to an accelerator."""
    name = transfers.named_device(call)
    if name is not None and as_device(name).type not in ("cpu", "meta"):
        raise absent(as_device(name))
    return call.run()


def _answering(answer: object) -> Rule:
    """A rule for a question whose answer differs on the device."""
    return lambda call: answer if on_device(call.subject) else call.run()


def _like_first(call: TorchCall) -> Any:
    """The other tensors may be anywhere: they give only a shape, or are copied from."""
    return place(call.run(), on_device(next(tensors_in([call.subject]), None)))


def _device(call: TorchCall) -> Any:
    """`torch.device(...)`, where a bare number means a GPU."""
    return as_device(call.subject) if isinstance(call.subject, int) else call.run()


def _numpy(call: TorchCall) -> Any:
    if not on_device(call.subject):
        return call.run()
    if call.kwargs.get("force"):
        return call.run().copy()
    raise TypeError(
        "can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() to copy the tensor to "
        "host memory first. NumPy's functions convert their arguments in the same way."
    )


def _cpu_only(call: TorchCall) -> Any:
    if on_device(call.subject):
        raise TypeError(f"{call.name} is only implemented on CPU tensors")
    return call.run()


def _show(call: TorchCall) -> Any:
    text = call.run()
    if "tensor(" not in text or not on_device(call.subject):
        return text
    return _REPR_SUFFIX.sub(lambda match: f", device='{DEVICE}'{match[0]}", text, count=1)


def _read(call: TorchCall) -> Any:
    mixing.check_read(*call.args)
    return _like_first(call)


def _write(call: TorchCall) -> Any:
    mixing.check_write(*call.args)
    return call.run()


def _index_put(call: TorchCall) -> Any:
    given = dict(zip(("input", "indices", "values"), call.args, strict=False)) | call.kwargs
    mixing.check_write(given["input"], given["indices"], given["values"])
    return _like_first(call)


def _gradients(call: TorchCall) -> Any:
    """`torch.autograd.grad`: each gradient is where its input is."""
    gradients = call.run()
    for gradient, tensor in zip(gradients, call.args[1], strict=False):
        place(gradient, on_device(tensor))
    return gradients


def _each_in_turn(call: TorchCall) -> Any:
    """The optimizers' operations on whole lists, which pair off their tensors."""
    first = call.subject if isinstance(call.subject, list | tuple) else call.args[1]
    if call.name != "_foreach_copy_":
        lists = [arg for arg in call.args if isinstance(arg, list | tuple)]
        for operands in zip(*lists, strict=False):
            mixing.result_on_device(call.name.removeprefix("_foreach_"), operands, {})
    results = call.run()
    for result, tensor in zip(results or (), first, strict=False):
        place(result, on_device(tensor))
    return results


def _pack(call: TorchCall) -> Any:
    """Packed sequences keep their lengths on the CPU, wherever their data is."""
    data, lengths, *_ = call.args
    if on_device(lengths):
        raise RuntimeError(
            "'lengths' argument should be a 1D CPU int64 tensor, but got 1D cuda:0 Long tensor. "
            "Pass lengths.cpu(): they stay on the CPU even when the sequences do not."
        )
    data_out, lengths_out = call.run()
    return place(data_out, on_device(data)), lengths_out


def _recurrent(call: TorchCall) -> Any:
    """On a packed sequence, the second argument is its batch sizes, which are on the CPU."""
    is_packed = getattr(call.args[1], "dtype", None) == torch.int64
    operands = [call.args[0], *call.args[2:]] if is_packed else call.args
    there = mixing.result_on_device(call.name, operands, call.kwargs)
    return place(call.run(), there)


def _matrix_product(call: TorchCall) -> Any:
    there = mixing.result_on_device(call.name, call.args, call.kwargs)
    result = call.run()
    computed = there and all(tensor.numel() for tensor in tensors_in([result, *call.args]))
    if computed and getattr(result, "dtype", None) in _WHOLE_NUMBERS:
        raise RuntimeError(
            f"CUDA cannot multiply matrices of {result.dtype}, although the CPU can. "
            "Convert them with .float() first, or multiply element by element and sum."
        )
    return place(result, there)


def _for(rule: Rule, *names: str) -> dict[str, Rule]:
    return dict.fromkeys(names, rule)


_RULES: dict[str, Rule] = {
    # Asking where a tensor is.
    "device": _device,
    "get device": _answering(DEVICE),
    "get is_cuda": _answering(True),
    "get is_cpu": _answering(False),
    "get_device": _answering(0),
    **_for(_show, "__repr__", "__format__"),
    # Moving.
    "to": transfers.to,
    "_parse_to": transfers.parse_to,
    "cuda": transfers.cuda,
    "cpu": transfers.cpu,
    "type": transfers.legacy_type,
    "type_as": transfers.type_as,
    "pin_memory": transfers.pin_memory,
    **_for(_numpy, "numpy", "__array__"),
    **_for(_cpu_only, "apply_", "map_", "map2_"),
    # Indexing.
    "__getitem__": _read,
    "__setitem__": _write,
    **_for(_index_put, "index_put", "index_put_"),
    # What CUDA cannot do with whole numbers.
    **_for(_matrix_product, "matmul", "__matmul__", "__rmatmul__", "mm", "bmm", "mv", "dot"),
    **_for(_matrix_product, "addmm", "addmv", "baddbmm"),
    # Mixing that CUDA allows.
    **_for(_like_first, "copy_", "fill_", "fill", "pad_sequence", "narrow", "tensor_split"),
    **_for(_like_first, "expand_as", "view_as", "reshape_as", "resize_as", "resize_as_"),
    **_for(TorchCall.run, "broadcast_tensors", "atleast_1d", "atleast_2d", "atleast_3d"),
    **_for(TorchCall.run, "result_type", "is_same_size", "is_set_to", "backward"),
    **_for(TorchCall.run, "set data", "_has_compatible_shallow_copy_type"),
    # Frequent questions that do not depend on the device, named only to be quick.
    **_for(TorchCall.run, "get shape", "get dtype", "get requires_grad", "dim", "size", "numel"),
    **_for(
        TorchCall.run, "item", "tolist", "__len__", "__bool__", "__int__", "__float__", "__index__"
    ),
    # Calls whose tensors belong in different places.
    "grad": _gradients,
    **_for(_pack, "_pack_padded_sequence", "_pad_packed_sequence"),
    **_for(_recurrent, "gru", "lstm", "rnn_tanh", "rnn_relu"),
}
