"""The format of `course.toml`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.course import migrations

FORMAT = 1

Table = TypeVar("Table")
Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
Name = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Points = Annotated[float, Meta(ge=0, le=1_000_000)]
Percent = Annotated[float, Meta(ge=0, le=100)]
Weight = Annotated[float, Meta(ge=0, le=1_000_000)]
Severity = Literal[
    "edge_case", "convention", "departure", "core_step", "crash", "other_algorithm", "no_attempt"
]
AttemptRule = Literal["standard", "latest", "best"]
Count = Annotated[int, Meta(ge=1)]
Days = Annotated[int, Meta(ge=0, le=1_000)]
Moment = Annotated[datetime, Meta(tz=True)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """What student code may use. Times are CPU time, so a busy machine changes no grade."""

    call_seconds: Seconds = 5
    statement_seconds: Seconds = 5
    function_seconds: Seconds = 60
    memory_mb: Annotated[int, Meta(ge=32)] = 256


class Marking(Struct, frozen=True, forbid_unknown_fields=True):
    """How a function's score is found. Each severity is a percentage of the function's points."""

    method: Literal["mistakes", "checks"] = "mistakes"
    slip: Percent = 6  # A mechanical one. This is of the whole assignment's points.
    edge_case: Percent = 7
    convention: Percent = 15
    departure: Percent = 20
    core_step: Percent = 35
    crash: Percent = 45
    other_algorithm: Percent = 80
    no_attempt: Percent = 100
    double_small_functions: bool = True


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    percent_per_day: Percent = 0
    grace_minutes: Annotated[float, Meta(ge=0, le=1_000_000)] = 0
    on_gradescope: bool = True  # Whether the bundle takes the penalty too.
    free_days: Days = 0  # Each student's, for the term.
    free_days_each: Days | None = None  # The most on one assignment.
    max_days: Days | None = None  # Work that is later than this, after free days, earns 0.


class Resubmission(Struct, frozen=True, forbid_unknown_fields=True):
    until: Moment
    percent: Percent  # Of what it gains over the attempt that was on time.


class RosterHeadings(Struct, frozen=True, forbid_unknown_fields=True):
    """What a roster calls its columns, if the kit does not know its words."""

    name: str = ""
    first_name: str = ""
    last_name: str = ""
    student_id: str = ""
    email: str = ""
    login: str = ""
    group: str = ""
    section: str = ""
    submitted_at: str = ""


class AssignmentSettings(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    points: Annotated[dict[Name, Points], Meta(min_length=1)]
    visibility: Visibility | None = None
    show: dict[Name, Visibility] = {}
    preload: list[str] = []
    released: bool = True
    prices: dict[str, Points | Severity] = {}  # By a mistake's id.
    weights: dict[str, Weight] = {}  # By a check's name.
    due: Moment | None = None
    weight: Points = 1  # In the term's gradebook.
    attempt: AttemptRule | None = None
    submissions_per_day: Count | None = None
    written: bool | None = None
    resubmit: Resubmission | None = None


class TranslatorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The model and the test sentences of the lessons. Paths start from `assignments/`."""

    model: str = ""  # A file or folder in files/, or a Hugging Face name. Empty for the kit's own.
    prefix: str = ""  # What a Hugging Face model such as T5 needs before each source.
    sentences: str = ""
    translations: str = ""
    source: str = "English"
    target: str = "Spanish"


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    format: Annotated[int, Meta(ge=1)]
    kit: Annotated[str, Meta(pattern=r"^\d[\w.+]*$")]  # The release that the course is from.
    seed: int
    assignments: dict[Name, AssignmentSettings]
    visibility: Visibility = "visible"
    handout_url: str = ""
    limits: Limits = Limits()
    late: LatePolicy = LatePolicy()
    timezone: str = ""  # The course's clock.
    attempt: AttemptRule = "standard"  # Which of a student's hand-ins counts.
    written: bool = True  # Whether the written questions are marked, and have points.
    show_missed_lines: bool = True  # Whether students see the rubric lines that they did not get.
    roster: RosterHeadings = RosterHeadings()
    submissions_per_day: Count | None = None  # On Gradescope.
    translator: TranslatorSettings = TranslatorSettings()
    marking: Marking = Marking()


def read_settings(path: Path) -> Settings:
    """Parse and validate a `course.toml`."""
    try:
        table = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error

    if isinstance(table.get("format"), int) and table["format"] > FORMAT:
        raise InputError(
            f"{path} has format {table['format']}, but this nmtkit reads {FORMAT}. Upgrade it."
        )
    if "kit" not in table:
        raise InputError(
            f"{path} has no `kit` line, as in a course from nmtkit 0.1. Run `nmtkit upgrade` in "
            f'its folder first. If you wrote it yourself, add kit = "{__version__}" at the top.'
        )
    if migrations.needs_migration(str(table["kit"])):
        migrations.migrate_settings(table)
    # One by one first, because msgspec's own message would not say which assignment is meant.
    if isinstance(table.get("assignments"), dict):
        for name, assignment in table["assignments"].items():
            _convert(assignment, AssignmentSettings, f"{path}, [assignments.{name}]")
    return _convert(table, Settings, str(path))


def _convert(table: object, kind: type[Table], where: str) -> Table:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}.{_choices(str(error))}") from error


def _choices(problem: str) -> str:
    """msgspec does not list the words that a setting may be."""
    if "$.due" in problem or "$.resubmit.until" in problem:
        return " Write it with a time and an offset, as in due = 2026-10-05T23:59:00+02:00"
    if "enum" not in problem:
        return ""
    words = {"prices": get_args(Severity), "method": ("mistakes", "checks")}
    words["attempt"] = get_args(AttemptRule)
    choices = next((words[key] for key in words if f".{key}" in problem), get_args(Visibility))
    return f" The choices are {', '.join(choices)}."
