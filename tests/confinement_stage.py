"""A small fork server for the tests: runs snippets in real sandboxes, with chosen guards off.

Its arguments are the secrets. It reads one request a line and answers each with one line.
"""

import json
import os
import signal
import socket
import sys
from contextlib import ExitStack
from unittest.mock import Mock, patch

from nmtkit.sandbox.confinement import (
    Policy,
    SandboxFactory,
    landlock,
    limits,
    process,
    sandbox,
    seccomp,
    user,
)

SWITCHES = {
    "user": [(user, "switch_user"), (user, "drop_privileges")],
    "landlock": [(landlock, "restrict")],
    "seccomp": [(seccomp, "restrict")],
    "limits": [(limits, "impose"), (limits, "give_way_to_the_machine")],
    "patrol": [(limits, "exceeded")],
    "descriptors": [(process, "blank_descriptors")],
    "lifeline": [(process, "die_with_parent")],
    "sweep": [(sandbox, "_kill"), (sandbox, "_remove")],
}


def work(box, connection, code):
    try:
        scope = {"layers": box.enter(connection.fileno()), "held": HELD.fileno()}
        scope["report"] = lambda value: print(json.dumps({"value": value}), flush=True)
        sys.stdout = connection.makefile("w")
        exec("import os, sys, time\n" + code, scope)
        scope["report"](scope.get("value"))
    except BaseException as error:
        connection.sendall(json.dumps({"error": repr(error)}).encode() + b"\n")
    finally:
        os._exit(0)


def run(factory, code, off, linger):
    ours, theirs = socket.socketpair()
    with ExitStack() as stack, ours, theirs:
        for owner, name in (switch for guard in off for switch in SWITCHES[guard]):
            stack.enter_context(patch.object(owner, name, Mock(return_value=False)))
        box = stack.enter_context(factory.create())
        if (worker := os.fork()) == 0:
            work(box, theirs, code)
        theirs.close()
        reply = json.loads(ours.makefile().readline() or "{}")
        if linger:
            print(json.dumps(reply), flush=True)
        status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    return reply or {"error": signal.Signals(-status).name}


if __name__ == "__main__":
    HELD = open(sys.argv[1])  # noqa: PTH123, SIM115 (a secret that the server has left open)
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    factory = SandboxFactory(Policy(sys.argv[1:], memory_mb=256, cpu_seconds=float(input())))
    for line in sys.stdin:
        print(json.dumps(run(factory, **json.loads(line))), flush=True)
