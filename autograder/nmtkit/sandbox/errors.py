"""Trouble that is the grading machine's. Let these rise: they must never become a score."""


class MachineError(Exception):
    """Its text is a sentence for the staff."""


class ServerLostError(MachineError):
    """The fork server has ended, so this judge can start no more workers."""

    def __init__(self) -> None:
        super().__init__("The process that starts workers has ended.")


def machine_error_in(error: BaseException | None) -> MachineError | None:
    """`error` or one of its causes, since a hidden test stands between a runner and the judge."""
    while error and not isinstance(error, MachineError):
        error = error.__cause__
    return error if isinstance(error, MachineError) else None
