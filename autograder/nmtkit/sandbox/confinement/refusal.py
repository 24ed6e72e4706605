"""Students' code does not run where it could reach the instructor's files or the network."""

from nmtcourse.errors import InputError
from nmtkit.sandbox.confinement import landlock, seccomp


def require_confinement() -> None:
    """Call this before any student's code runs, unless the user has given `--unconfined`."""
    layers = {
        "read and change your files, the solutions among them (no Landlock)": landlock,
        "use the network and start processes (no seccomp)": seccomp,
    }
    if not (gaps := [gap for gap, layer in layers.items() if not layer.available()]):
        return
    ways = [
        "Grade on Linux 5.13 or later. A Linux virtual machine will do, also on a Mac.",
        "Grade on Gradescope, with a bundle from `nmtkit build`.",
        "Add --unconfined, if you trust this code, or this machine holds nothing private.",
    ]
    if landlock.available():
        ways[0] = "Install libseccomp. On Debian and Ubuntu: sudo apt install libseccomp2"
    raise InputError(
        f"No code was run. On this machine, student code could {', and '.join(gaps)}.\n"
        "Do one of these:\n" + "\n".join(f"  - {way}" for way in ways)
    )
