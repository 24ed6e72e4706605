"""What Gradescope tells a run of the bundle, and the memo that a run leaves in its results.

Gradescope hands each run the results of the one before, and its export holds them too. So the memo
is how a run speaks to the next one, and to `nmtkit grade`.
"""

import base64
import json
import zlib
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from nmtkit.course.settings import Moment
from nmtkit.results.result import Result

Results = dict[str, Any]  # A results.json.
MEMO = "nmtkit_memo"  # Its key in `extra_data`, which students do not see.


class _Dates(Struct):
    due_date: Moment | None = None


class _User(Struct):
    assignment: _Dates | None = None  # With this student's extension.


class Previous(Struct):
    submission_time: Moment
    score: float | str | None = None
    autograder_error: bool | None = False
    results: Results | None = None  # Only the latest has them.


class Metadata(Struct):
    """`submission_metadata.json`."""

    created_at: Moment
    assignment: _Dates | None = None
    users: list[_User] = []
    previous_submissions: list[Previous] = []

    @property
    def due(self) -> datetime | None:
        """The latest that anyone in the group has."""
        dates = (self.assignment, *(user.assignment for user in self.users))
        return max((one.due_date for one in dates if one and one.due_date), default=None)

    @property
    def earlier(self) -> list[Previous]:
        """Oldest first. In a regrade, Gradescope lists later submissions too."""
        before = (one for one in self.previous_submissions if one.submission_time < self.created_at)
        return sorted(before, key=lambda one: one.submission_time)


class GradedUpload(Struct, frozen=True):
    """One hand-in that the bundle graded."""

    time: datetime
    score: float  # Before any penalty.
    result: Result | None = None  # None if only the score is known.


class Memo(Struct, frozen=True):
    format: int = 1
    due: datetime | None = None  # Gradescope's, for this student or group.
    course_due: datetime | None = None  # The course's own, when the bundle was built.
    result: Result | None = None  # None if this upload was past the daily cap.
    is_past_cap: bool = False
    earlier: tuple[GradedUpload, ...] = ()  # Those that can still decide the total.
    not_graded: tuple[datetime, ...] = ()  # Uploads that use up nothing of the cap.


def packed(memo: Memo) -> str:
    """One short word, which the export's YAML cannot alter."""
    return base64.b64encode(zlib.compress(json.dumps(msgspec.to_builtins(memo)).encode())).decode()


def memo_in(results: Results | None) -> Memo | None:
    """None for results that a bundle of release 0.2 wrote, or no bundle at all."""
    try:
        text = (results or {})["extra_data"][MEMO]
        return msgspec.convert(json.loads(zlib.decompress(base64.b64decode(text))), Memo)
    except (LookupError, TypeError, ValueError, zlib.error, msgspec.ValidationError):
        return None
