"""Call a function in a Python of its own, since a course's code may change anything in one."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from nmtkit.sandbox.processes import python_command

Value = TypeVar("Value")


def in_fresh_python(call: Callable[[], Value], folder: str | None = None) -> Value:
    """If the call does not return, raise ChildProcessError with the process's last words."""
    with tempfile.TemporaryDirectory() as scratch:
        reply = Path(scratch, "reply")
        command = python_command(__name__, reply)
        run = subprocess.run(command, input=pickle.dumps(call), cwd=folder, capture_output=True)
        if run.returncode or not reply.is_file():
            raise ChildProcessError(run.stderr.decode(errors="replace")[-2000:])
        value: Value = pickle.loads(reply.read_bytes())
        return value


def main() -> None:
    reply, call = Path(sys.argv[1]), pickle.load(sys.stdin.buffer)
    reply.write_bytes(pickle.dumps(call()))
