"""Every reason why a total is not final, with the action that clears it. There are no others."""

from enum import Enum
from typing import NamedTuple

_ADJUST = "in DIR/adjustments.csv"


class Cause(Enum):
    """Each has a label, an action, and the word with which `nmtkit accept` clears it, if any."""

    NOT_GRADED = "The work is not graded", "Run `nmtkit grade` on it again.", ""
    OUTDATED = "The checks, points or seed have changed", "Run `nmtkit grade` on it again.", ""
    OUTDATED_UPLOAD = (
        "An earlier upload was graded under other checks, points or seed",
        "Run it again on Gradescope, or run `nmtkit accept earlier-uploads DIR` to keep its score.",
        "earlier-uploads",
    )
    UNMARKED = (
        "A written answer needs a mark",
        "Run `nmtkit mark DIR`. If you do not mark them, put `written = false` in course.toml.",
        "",
    )
    RUBRIC = (
        "The rubric has changed since the marking",
        "Run `nmtkit accept rubric DIR` to apply the new points, or mark them again.",
        "rubric",
    )
    CONFLICT = "The markers disagree", "Settle it with `nmtkit mark DIR`.", ""
    GRADESCOPE_MARKS = (
        "Gradescope's marks may not be complete",
        "Give its scores file as --roster, or run `nmtkit accept gradescope-marks DIR`.",
        "gradescope-marks",
    )
    ESTIMATE = (
        "Part of the score is an estimate",
        "Price it with `nmtkit mark DIR`, or run `nmtkit accept estimates DIR`.",
        "estimates",
    )
    UNREADABLE = (
        "A file cannot be read",
        "Grade another file, or run `nmtkit accept unreadable DIR` to let the 0 stand.",
        "unreadable",
    )
    UNMATCHED = (
        "It is not known whose the work is",
        f"Fill in `student` {_ADJUST}, or run `nmtkit accept unmatched DIR` to pass it over.",
        "unmatched",
    )
    WORKSHEET = (
        "Only Moodle's worksheet says whose the work is",
        "Give this assignment's grading worksheet to `nmtkit report DIR --roster FILE`.",
        "",
    )
    WHICH_FILE = (
        "It is not known which file counts",
        "Grade the right file, or with --layout, or run `nmtkit accept files DIR`.",
        "files",
    )
    WHICH_ATTEMPT = "It is not known which attempt counts", f"Fill in `counts` {_ADJUST}.", ""
    DRAFT = (
        "The work is only a draft",
        f"Run `nmtkit accept drafts DIR`, or put no in `counts` {_ADJUST}.",
        "drafts",
    )
    NO_TIME = (
        "The time of a hand-in is not known",
        f"Fill in `submitted_at` {_ADJUST}, or run `nmtkit accept on-time DIR`.",
        "on-time",
    )
    LATE_TIME = "Late work needs its time", f"Fill in `submitted_at` {_ADJUST}.", ""
    NO_ZONE = "The hour of a hand-in is not clear", "Set `timezone` in course.toml.", ""
    FREE_DAYS = (
        "It is not known how many free days are left",
        "Grade each assignment that was due earlier into results/, and clear its holds.",
        "",
    )
    NOT_DUE = "Nothing is handed in, and it is not due yet", "Grade again after the due date.", ""
    MAYBE_THEIRS = (
        "Nothing was found, but some work is unmatched",
        "Say whose the unmatched work is.",
        "",
    )
    NOT_DOWNLOADED = (
        "The platform has work that the download lacks",
        "Download and grade it again, or run `nmtkit accept downloads DIR` to go without it.",
        "downloads",
    )
    MAXIMUM = (
        "The LMS has another maximum",
        "Change it there, and give its new export to `nmtkit report DIR --roster FILE`.",
        "",
    )
    LMS_GRADE = (
        "The LMS has a grade that the kit did not write",
        "Run `nmtkit accept lms-grades DIR` to keep those, or `nmtkit accept kit-grades DIR`.",
        "lms-grades",
    )
    ADJUSTMENT = (
        "An adjustment was made for other work",
        "Run `nmtkit accept adjustments DIR`, or change or delete its row.",
        "adjustments",
    )

    def __init__(self, label: str, action: str, word: str) -> None:
        self.label, self.action, self.word = label, action, word


KIT_GRADES = "kit-grades"  # The other answer to LMS_GRADE.


class Hold(NamedTuple):
    cause: Cause
    detail: str  # One sentence about this row.
    about: str = ""  # What exactly is accepted, so that accepting covers nothing that comes later.


def acceptance(word: str, about: str) -> str:
    """As it is kept in a folder's memory."""
    return f"{word}:{about}"
