"""Complete the autograder's row with its student, its time and the staff's adjustments."""

from datetime import datetime, timezone

from msgspec.structs import replace

from nmtkit.course import Assignment
from nmtkit.results.result import Identity, Status
from nmtkit.term import lateness
from nmtkit.term.adjustments import ADJUSTMENTS
from nmtkit.term.entries import Entry
from nmtkit.term.rows import Row, TotalLine


def complete_row(row: Row, entry: Entry, assignment: Assignment) -> None:
    """`row.written` must be set first, since the late penalty is a share of it too."""
    row.name, row.record, row.person = entry.name, entry.record, entry.person
    row.identity = _identity(entry)
    row.is_shared = len(entry.match.people) > 1 or bool(entry.match.problem)
    if entry.match.problem:
        row.concerns.append(entry.match.problem)
    if row.written is not None:
        row.lines.append(TotalLine("Written answers", row.written, ""))
    due = assignment.settings.due
    if extension := entry.adjustment_with("due"):
        due = extension.due
        assert due is not None
        words = f"Your due date is {lateness.spoken(due)}. {extension.reason}"
        row.lines.append(TotalLine("Extension", None, words.strip()))
    if row.status is not Status.MISSING:
        row.submitted_at = _submitted_at(entry, assignment)
        _apply_late_policy(row, assignment, due)
    elif due and due > datetime.now(timezone.utc):
        row.undecided = True
        row.concerns.append("Nothing is handed in yet, and their due date has not passed.")
    for one in entry.adjustments:
        if one.points is not None:
            row.adjustment = round(row.adjustment + one.points, 2)
            row.lines.append(TotalLine("Adjustment", one.points, one.reason))
        elif one.reason and not one.due:
            row.lines.append(TotalLine("Note", None, one.reason))


def _identity(entry: Entry) -> Identity:
    """The download's, with the student's own name and ids."""
    given, person = entry.identity, entry.person
    if person is None:
        # A Moodle number that the worksheet does not confirm may be a group's.
        is_doubtful = entry.match.problem and given.platform == "moodle"
        return replace(given, platform_id="") if is_doubtful else given
    known = replace(given, student=person.name, student_id=person.student_id, email=person.email)
    for platform, number in (("canvas", person.canvas_id), ("moodle", person.moodle_id)):
        if given.platform == platform or (number and not given.platform):
            own = number or ("" if entry.match.is_group else given.platform_id)
            return replace(known, platform=platform, platform_id=own)
    return known


def _submitted_at(entry: Entry, assignment: Assignment) -> datetime | None:
    if by_staff := entry.adjustment_with("submitted_at"):
        return by_staff.submitted_at
    time, person = entry.identity.submitted_at, entry.person
    # The worksheet's time is that of the upload to Moodle, and not of a file sent another way.
    if not time and person and (not person.moodle_id or entry.identity.platform == "moodle"):
        time = person.submitted_at
    if time and not time.tzinfo:
        return time.replace(tzinfo=lateness.course_zone(assignment))
    return time


def _apply_late_policy(row: Row, assignment: Assignment, due: datetime | None) -> None:
    policy = assignment.course.settings.late
    if due and row.submitted_at and row.submitted_at.tzinfo:
        earned = (row.score or 0) + (row.written or 0)
        row.late, row.late_penalty, reason = lateness.penalty(policy, due, row.submitted_at, earned)
        if row.late and policy.percent_per_day:
            row.lines.append(TotalLine("Late penalty", -row.late_penalty, reason, tells_score=True))
        return
    if due and policy.percent_per_day and row.late is not False:
        row.late_penalty = None
        row.undecided |= bool(row.late)
    if row.late and (due or policy.percent_per_day):
        row.concerns.append(
            "Canvas marks it late, but its download has no times, so no penalty is taken yet. "
            f"Put the time in the `submitted_at` column of {ADJUSTMENTS}."
        )
