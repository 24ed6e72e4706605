"""The term's page: how each student is doing, in one file that fetches nothing."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from nmtkit.course import Assignment
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.rows import Row
from nmtkit.ledger.term import TermStudent
from nmtkit.results.text import counted, points
from nmtkit.staff.gradebook import Gradebook
from nmtkit.staff.remarks import differs_on_gradescope
from nmtkit.staff.staff_pages import environment
from nmtkit.staff.summary import Bin, by_cause, distribution
from nmtkit.staff.term_links import cell_id

BEHIND_PERCENT = 60


class Column(NamedTuple):
    assignment: Assignment
    folders: list[Facts]
    most: float
    due: str
    bins: list[Bin]
    median: float | None


class TermCell(NamedTuple):
    row: Row
    text: str
    kind: str  # For its colour.
    notes: list[str]


class StudentLine(NamedTuple):
    student: TermStudent
    percent: float | None
    is_held: bool
    cells: list[TermCell | None]
    free_days: int | None  # Left after the last assignment that they have a row for.
    behind: str  # Why they seem to be falling behind; empty if they do not.


def term_page(book: Gradebook, path: Path) -> Iterator[str]:
    lines = [_line(book, student) for student in book.students]
    lines.sort(key=lambda line: (not line.behind, line.behind and (line.percent or 0)))
    base = path.resolve().parent
    template = environment().get_template("term.html")
    return template.generate(
        columns=[_column(book, assignment) for assignment in book.assignments],
        lines=lines,
        held={facts: by_cause(book.ledger.rows[facts]) for facts in book.folders},
        left=[student for student in book.everyone if student.has_left],
        has_free_days=any(line.free_days for line in lines) or book.folders[0].rules.late.free_days,
        address={
            f: quote(os.path.relpath(f.folder.path.resolve(), base)) for f in book.ledger.rows
        },
        cell_id=cell_id,
        behind_percent=BEHIND_PERCENT,
    )


def is_term_page(text: str) -> bool:
    return "<title>The term</title>" in text


def _column(book: Gradebook, assignment: Assignment) -> Column:
    rows = (book.row(student, assignment) for student in book.students)
    counting = [row for row in rows if row and row.counts == "yes"]
    totals = [row.total for row in counting if row.hand_in and row.total is not None]
    missing = [row.total or 0 for row in counting if row.is_final and not row.hand_in]
    folders, most, due = (
        book.ledger.term.folders_of(assignment),
        book.most(assignment),
        assignment.settings.due,
    )
    when = folders[0].rules.spoken(due) if due else ""
    median = statistics.median(totals) if totals else None
    return Column(assignment, folders, most, when, distribution(totals + missing, most), median)


def _line(book: Gradebook, student: TermStudent) -> StudentLine:
    rows = [book.row(student, assignment) for assignment in book.assignments]
    percent = book.percent(student)
    missing = sum(row.is_final and not row.hand_in and row.grade == 0 for row in rows if row)
    reasons = [f"{counted(missing, 'assignment')} missing"] * bool(missing)
    reasons += [f"under {BEHIND_PERCENT}%"] * (percent is not None and percent < BEHIND_PERCENT)
    left = book.ledger.free_days_left[student]
    return StudentLine(
        student,
        percent,
        any(row and row.holds for row in rows),
        [_cell(row) if row else None for row in rows],
        left,
        ", ".join(reasons),
    )


def _cell(row: Row) -> TermCell:
    if row.counts == "excused":
        return TermCell(row, "excused", "faint", [])
    charge, notes = row.charge, []
    if charge and charge.days_late:
        free = f", {charge.free_days} free" if charge.free_days else ""
        notes.append(f"{counted(charge.days_late, 'day')} late{free}")
    elif row.is_late:
        notes.append("resubmitted" if charge and charge.improves_on is not None else "late")
    if differs_on_gradescope(row):
        notes.append(f"Gradescope: {points(row.gradescope_total or 0)}")
    text = "no score" if row.total is None else points(row.total)
    if row.holds:
        causes = (hold.cause.label for hold in row.holds)
        return TermCell(
            row, f"{text} so far" if row.score else "held", "warn", [*notes, *dict.fromkeys(causes)]
        )
    return (
        TermCell(row, text, "", notes)
        if row.hand_in or row.total
        else TermCell(row, "missing", "bad", [])
    )
