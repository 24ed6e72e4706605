"""A worker for the device checks on a real GPU."""

import socket
import sys

import msgspec
import torch

from nmtcourse.checking.conditions import set_conditions
from nmtkit.sandbox.confinement import Sandbox
from nmtkit.sandbox.worker.serve import serve


def main() -> None:
    """Arguments: the judge's descriptor, the device, and the sandbox as JSON."""
    descriptor, name, encoded = sys.argv[1:]
    set_conditions()
    sandbox = msgspec.json.decode(encoded, type=Sandbox)
    layers = sandbox.enter(int(descriptor), start_driver=lambda: _use_once(name))
    serve(socket.socket(fileno=int(descriptor)), layers, torch.empty(0, device=name).device)


def _use_once(device: str) -> None:
    """Drivers and kernels load on first use. That must not count against the student's limits."""
    layer = torch.nn.Linear(2, 2, device=device)
    layer(layer.weight).log_softmax(dim=0).sum().backward()
    torch.optim.SGD(layer.parameters(), lr=0.1).step()
