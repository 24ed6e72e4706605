"""What a judge and its fork server say to each other."""

from msgspec import Struct

from nmtkit.sandbox.confinement import Policy

START, START_ON_HARDWARE, END = b"s", b"h", b"e"
MAX_ANSWER_BYTES = 8192


class ServerSettings(Struct, frozen=True):
    policy: Policy
    preload: list[str]
    device: str


class Started(Struct, frozen=True):
    """The answer to START. The worker's socket comes with it, unless there is a `problem`."""

    pid: int = 0
    temporary_folder: str = ""  # Its scratch folder is on the same disk.
    problem: str = ""


class Ended(Struct, frozen=True):
    """The answer to END."""

    exit_code: int = 0  # Negative for a signal.
    limit_passed: str = ""  # Why the server had already killed the worker, if it had.
