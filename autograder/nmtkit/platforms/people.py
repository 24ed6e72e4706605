"""A person as a platform lists them, and what a platform says about their work."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from msgspec import Struct

EXCUSED, NOT_ASSIGNED = "EX", "N/A"  # As Canvas writes them in place of a grade.


class Person(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    name: str = ""
    student_id: str = ""
    email: str = ""
    login: str = ""
    canvas_id: str = ""
    moodle_id: str = ""  # The participant number, which is another for each assignment.
    group: str = ""
    section: str = ""

    @property
    def lasting_ids(self) -> list[tuple[str, str]]:
        """Those that hold for the whole term, each with its kind, in one letter case."""
        kinds = ("student_id", "email", "login", "canvas_id")
        return [(kind, value.casefold()) for kind in kinds if (value := getattr(self, kind))]

    @property
    def ids(self) -> list[tuple[str, str]]:
        return self.lasting_ids + [("moodle_id", self.moodle_id)] * bool(self.moodle_id)

    @property
    def label(self) -> str:
        """The id that the staff are likeliest to know."""
        return self.student_id or self.email or self.login or self.canvas_id or self.moodle_id


@dataclass(frozen=True)
class PlatformWord:
    """What a platform's own file says about one student and one assignment."""

    platform: str = ""  # As people write its name.
    grade: str = ""  # As `grade_text` writes it.
    most: float | None = None
    due: datetime | None = None  # Moodle's has no offset.
    status: Literal["submitted", "draft", ""] = ""
    submission_id: str = ""  # The rest is Gradescope's, about this submission.
    is_on_time: bool = False
    total: float | None = None
    marks: Mapping[str, float] = field(default_factory=dict)  # By question id.
