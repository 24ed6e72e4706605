"""How much one submission, and one class's zip, may hold. All are far above real use."""

from nmtcourse.checking.extraction.limits import MEGABYTE
from nmtcourse.errors import InputError

FILES = 5_000
FOLDER_DEPTH = 20
ZIP_DEPTH = 3
ZIP_BYTES = 200 * MEGABYTE
UNPACKED_BYTES = 500 * MEGABYTE
CANDIDATES = 20  # Files that are tried, of those that mention a graded function.

CLASS_FILES = 500_000
CLASS_UNPACKED_BYTES = 20_000 * MEGABYTE
EXPORT_METADATA_BYTES = 2_000 * MEGABYTE
BYTES_PER_ENTRY = 10_000  # What looking at one member of a zip counts as, even an empty one.


def most_unpacked(zip_bytes: int) -> int:
    """For a zip that may be a student's or a section's. Notebooks compress far less than this."""
    return max(UNPACKED_BYTES, 20 * zip_bytes)


class TooMuch(InputError):
    """A submission is past a limit, so none of it is graded."""

    def __init__(self, excess: str) -> None:
        super().__init__(
            f"The submission {excess}, which is past the grader's limit. "
            "Hand in just the notebook, and any .py files that it imports."
        )
