"""Write a results folder's tables and pages from the ledger. Nothing is graded or added here."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nmtkit import __version__
from nmtkit.course import Assignment
from nmtkit.course.questions import Question, read_questions
from nmtkit.feedback.markdown import forget_answers
from nmtkit.feedback.pages import FEEDBACK_PAGE, STAFF_PAGE, feedback_page, students_results
from nmtkit.feedback.total import is_past_due, shows_missed_lines
from nmtkit.ledger import folder as files
from nmtkit.ledger.facts import Facts, News
from nmtkit.ledger.memory import LastShown, fingerprint
from nmtkit.ledger.opening import open_ledger
from nmtkit.ledger.places import remember_course
from nmtkit.ledger.rows import Row
from nmtkit.ledger.totals import Ledger
from nmtkit.staff import spreadsheets
from nmtkit.staff.exports import Export, write_exports
from nmtkit.staff.remarks import place_of, remarks
from nmtkit.staff.sharing_work import for_each
from nmtkit.staff.similarity.staleness import mark_if_stale
from nmtkit.staff.staff_pages import class_report, staff_page, write_page
from nmtkit.staff.summary import ClassSummary

RESULTS = "results.json"
_PAGES = (FEEDBACK_PAGE, STAFF_PAGE, RESULTS)


class Written(NamedTuple):
    """One folder, as its views now show it."""

    summary: ClassSummary
    exports: list[Export]
    changed: dict[Row, float]  # With the total that the views showed before.


def update_views(
    out: Path, assignment: Assignment, roster: Path | None = None, jobs: int = 1
) -> list[Written]:
    """This folder's first, and then those of the term's folders that its facts bear on."""
    with open_ledger({out: assignment}, News(roster)) as ledger:
        remember_course(ledger.term.folders[0].folder, assignment.course)
        return write_views(ledger, jobs)


def write_views(ledger: Ledger, jobs: int = 1) -> list[Written]:
    now = ledger.term.now
    return [_write_folder(facts, rows, now, jobs) for facts, rows in ledger.rows.items()]


def withdraw_totals(out: Path, assignment: Assignment) -> None:
    """Before grading. If the run is killed, no file is left that calls an old total final."""
    with open_ledger({out: assignment}) as ledger:
        for facts, rows in ledger.rows.items():
            facts.folder.write(files.GRADES, spreadsheets.grades_csv(facts, rows))
            facts.folder.remove_exports()


def _write_folder(facts: Facts, rows: list[Row], now: datetime, jobs: int) -> Written:
    """The tables come first, so that a run that is stopped here leaves no old total in them."""
    folder, before, summary = facts.folder, facts.memory.shown, ClassSummary(facts, rows)
    shown = dict(zip((row.name for row in rows), _shown(summary, now), strict=True))
    folder.write(files.GRADES, spreadsheets.grades_csv(facts, rows))
    if shown != before:
        folder.remove_exports()
    if summary.passed_over:
        folder.write(files.NOT_GRADED, spreadsheets.not_graded_csv(summary.passed_over))
    else:
        (folder.path / files.NOT_GRADED).unlink(missing_ok=True)
    questions = read_questions(facts.assignment)
    to_write = [r for r in rows if shown[r.name] != before.get(r.name) or not _has_pages(r)]
    for_each(partial(_write_students_files, summary, questions, now), to_write, jobs)
    exports = write_exports(facts, rows, now)
    if shown != before or not (folder.path / files.REPORT).exists():
        _remove_former_rows(facts, rows)
        mark_if_stale(facts, rows)
        write_page(folder.path / files.REPORT, class_report(summary, questions))
    forget_answers()
    facts.memory.shown = shown
    old = ((row, before[row.name].total) for row in rows if row.name in before)
    changed = {row: total for row, total in old if total is not None and total != row.total}
    return Written(summary, exports, changed)


def _shown(summary: ClassSummary, now: datetime) -> Iterator[LastShown]:
    """A row's pages are written again only when something that they are made from has changed."""
    facts, settings = summary.facts, summary.assignment.course.settings
    common = fingerprint(
        *(__version__, facts.assignment.settings, settings.late, settings.timezone),
        *(settings.visibility, read_questions(facts.assignment), facts.label.passed_over),
        *(facts.max_total, str(place_of(facts))),
    )
    for row in summary.rows:
        work = [one.stamp for one in facts.hand_ins.get(row.entry.record, ())]
        who = row.identity, row.entry.match, row.counts, summary.company[row.name].in_short
        marks = row.prices, [(one.points, one.marks) for one in row.answers]
        adjustments = [one.row.cells for one in row.adjustments]
        notes = [(hold.cause.name, hold.detail) for hold in row.holds], [*remarks(row)]
        times = row.due, row.submitted_at, row.is_late, row.charge, row.free_days_left
        today = is_past_due(row, now), shows_missed_lines(row, now)
        key = row.hand_in.key if row.hand_in else ""
        pages = fingerprint(common, work, who, marks, adjustments, notes, times, today)
        yield LastShown(key, row.total, pages)


def _has_pages(row: Row) -> bool:
    return all(os.access(f"{row.facts.folder.path}/{row.name}/{page}", os.F_OK) for page in _PAGES)


def _write_students_files(
    summary: ClassSummary, questions: list[Question], now: datetime, row: Row
) -> None:
    write, result = row.facts.folder.write, row.whole_result()
    company = summary.company[row.name]
    write(f"{row.name}/{FEEDBACK_PAGE}", feedback_page(row, result, now))
    write(f"{row.name}/{STAFF_PAGE}", staff_page(row, result, questions, company))
    write(f"{row.name}/{RESULTS}", json.dumps(students_results(row, result)))


def _remove_former_rows(facts: Facts, rows: Sequence[Row]) -> None:
    """A student who was missing, or in a group, has pages without a record."""
    names = {row.name for row in rows}
    for page in list(facts.folder.path.glob(f"*/{STAFF_PAGE}")):
        own = page.parent
        if own.name not in names and {path.name for path in own.iterdir()} <= {*_PAGES}:
            shutil.rmtree(own)
