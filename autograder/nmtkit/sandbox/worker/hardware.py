"""A worker for the device checks on a real GPU."""

import socket
import sys

import msgspec
import torch

from nmtkit.sandbox.confinement import Sandbox
from nmtkit.sandbox.worker.plain_libraries import run_libraries_plainly
from nmtkit.sandbox.worker.serve import serve


def main() -> None:
    """Arguments: the judge's descriptor, the device, and the sandbox as JSON."""
    descriptor, device, sandbox = sys.argv[1:]
    torch.set_num_threads(1)
    run_libraries_plainly()
    # Drivers and kernels load on first use. That must not count against the student's limits.
    layer = torch.nn.Linear(2, 2, device=device)
    layer(layer.weight).log_softmax(dim=0).sum().backward()
    torch.optim.SGD(layer.parameters(), lr=0.1).step()
    connection = socket.socket(fileno=int(descriptor))
    serve(connection, msgspec.json.decode(sandbox, type=Sandbox), layer.weight.device)
