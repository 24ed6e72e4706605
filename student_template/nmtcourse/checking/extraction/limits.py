"""How much of a file is read. Each limit is far above what a real notebook holds."""

from nmtcourse.errors import InputError

MEGABYTE = 2**20

FILE_BYTES = 100 * MEGABYTE
CELLS = 5_000
CODE_CHARACTERS = 500_000  # In one notebook together with the modules that it imports.
STATEMENTS = 10_000
ESCAPES = 2_000  # Lines for IPython, such as `!pip install`.
SIDE_FILES = 100
STEPS = 500_000  # Of following names from one statement to another.


class Allowance:
    """Counts one kind of work, and refuses the file once there has been too much."""

    def __init__(self, limit: int, excess: str) -> None:
        self._limit = self._left = limit
        self._excess = excess.format(limit=limit)

    @property
    def is_half_spent(self) -> bool:
        return 2 * self._left < self._limit

    def spend(self, amount: int = 1) -> None:
        self._left -= amount
        if self._left < 0:
            raise InputError(
                f"The submission {self._excess}, which is past the grader's limit. "
                "Delete the code that your functions do not need, and hand it in again."
            )


class Budget:
    """The allowances for extracting one submission."""

    def __init__(self) -> None:
        self.characters = Allowance(CODE_CHARACTERS, "has more than {limit:,} characters of code")
        self.statements = Allowance(STATEMENTS, "has more than {limit:,} top-level statements")
        self.escapes = Allowance(ESCAPES, "has more than {limit:,} magics and shell lines")
        self.files = Allowance(SIDE_FILES, "imports or runs more than {limit} files of its own")
        self.steps = Allowance(STEPS, "has more than {limit:,} links between its statements")


def check_code_size(characters: int) -> None:
    Budget().characters.spend(characters)


def check_file_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {FILE_BYTES // MEGABYTE} MB. "
            "Clear the notebook's outputs, save it, and hand it in again."
        )
