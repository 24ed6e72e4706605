"""Write every report of a results folder from its records. Nothing is graded here."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from nmtkit.classroom import folder as files
from nmtkit.classroom.folder import ResultsFolder, open_results
from nmtkit.classroom.grades import Grades, check_staff_files, keep_roster, roster_of
from nmtkit.course import Assignment
from nmtkit.course.questions import Question, read_questions
from nmtkit.feedback import pages
from nmtkit.feedback.results_json import results_json
from nmtkit.files import replacing
from nmtkit.results.result import Result
from nmtkit.results.text import points, showable
from nmtkit.staff import spreadsheets, staff_pages
from nmtkit.staff.summary import ClassSummary
from nmtkit.term import uploads
from nmtkit.term.rows import Row, total_in_words


def rewrite_reports(out: Path, assignment: Assignment, roster: Path | None = None) -> ClassSummary:
    """For after the staff's files have changed."""
    with open_results(out, assignment.name) as folder:
        if roster:
            check_staff_files(folder, assignment, roster_of(folder, roster), folder.identities())
            keep_roster(folder, roster)
        return write_reports(folder, assignment)


def write_reports(folder: ResultsFolder, assignment: Assignment) -> ClassSummary:
    grades, questions = Grades(folder, assignment), read_questions(assignment)
    grades.save()

    def pairs() -> Iterator[tuple[Row, Result | None]]:
        for row in grades.rows:
            result = grades.result_of(row)
            _write_students_files(grades, questions, row, result)
            yield row, result if row.record else None

    summary = ClassSummary(assignment, pairs(), grades.current, grades.passed_over)
    _remove_former_rows(folder, grades.rows)
    _write_tables(grades, summary)
    _write_uploads(grades, questions)
    _write_class_report(folder, summary, questions)
    return summary


def _write_students_files(
    grades: Grades, questions: list[Question], row: Row, result: Result
) -> None:
    title, write = grades.assignment.settings.title, grades.folder.write
    write(f"{row.name}/{pages.FEEDBACK_PAGE}", pages.feedback_page(result, title, questions, row))
    write(f"{row.name}/{pages.STAFF_PAGE}", staff_pages.staff_page(row, result, title, questions))
    results = results_json(result)
    if row.lines or row.outdated:
        marks = [
            f"Question {number}: {points(mark.points)} of {points(mark.max_points)}. "
            + " ".join(mark.reasons)
            for number, mark in enumerate(result.written, start=1)
            if mark.points is not None
        ]
        is_visible = all(check.visibility == "visible" for check in result.checks)
        more = "\n".join(showable(line) for line in [*marks, *total_in_words(row, is_visible)])
        results["output"] = f"{results['output']}\n\n{more}".strip()
    write(f"{row.name}/{files.RESULTS}", json.dumps(results, indent=1))


def _remove_former_rows(folder: ResultsFolder, rows: list[Row]) -> None:
    """A student who was missing, or in a group, has pages without a record."""
    names = {row.name for row in rows}
    written = {pages.FEEDBACK_PAGE, pages.STAFF_PAGE, files.RESULTS}
    for page in list(folder.path.glob(f"*/{pages.STAFF_PAGE}")):
        own = page.parent
        if own.name not in names and {path.name for path in own.iterdir()} <= written:
            shutil.rmtree(own)


def _write_tables(grades: Grades, summary: ClassSummary) -> None:
    folder, roster = grades.folder, grades.roster
    folder.write(files.GRADES, spreadsheets.grades_csv(summary))
    has_canvas_ids = spreadsheets.canvas_rows(summary)
    folder.write_or_remove(files.CANVAS, spreadsheets.canvas_csv(summary) if has_canvas_ids else "")
    not_graded = spreadsheets.not_graded_csv(summary) if summary.passed_over else ""
    folder.write_or_remove(files.NOT_GRADED, not_graded)
    is_moodle = roster and roster.is_moodle_worksheet
    worksheet = uploads.moodle_worksheet(roster, grades.rows) if roster and is_moodle else ""
    folder.write_or_remove(files.MOODLE, worksheet)


def _write_uploads(grades: Grades, questions: list[Question]) -> None:
    """Each zip has only final feedback. What goes to a whole group has no member's own lines."""

    def page(row: Row, to_group: bool) -> bytes:
        if not to_group:
            return (grades.folder.path / row.name / pages.FEEDBACK_PAGE).read_bytes()
        shared, title = grades.shared_row(row.record), grades.assignment.settings.title
        return pages.feedback_page(grades.result_of(shared), title, questions, shared).encode()

    final = [row for row in grades.rows if row.is_final and (row.record or row.lines)]
    canvas = {name: row for row in final if (name := uploads.canvas_upload_name(row))}
    moodle = {name: row for row in final if (name := uploads.moodle_upload_name(row))}
    if not (grades.roster and grades.roster.is_moodle_worksheet):
        moodle = {}  # Only the worksheet tells a participant's number from a group's.
    for_canvas = (
        (name, uploads.canvas_upload_content(name, page(row, row.is_shared)))
        for name, row in canvas.items()
    )
    for_moodle = (
        (name, page(row, uploads.is_for_moodle_group(row))) for name, row in moodle.items()
    )
    for name, rows, contents in (
        (files.CANVAS_FEEDBACK, canvas, for_canvas),
        (files.MOODLE_FEEDBACK, moodle, for_moodle),
    ):
        if rows:
            uploads.write_upload(grades.folder.path / name, contents)
        else:
            (grades.folder.path / name).unlink(missing_ok=True)


def _write_class_report(
    folder: ResultsFolder, summary: ClassSummary, questions: list[Question]
) -> None:
    def answers_to(question: Question) -> Iterator[tuple[Row, str]]:
        for row in summary.rows:
            result = folder.load(row.record) if row.record else None
            yield row, result.answers.get(question.id, "") if result else ""

    path = folder.path / files.REPORT
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as page:
        page.writelines(staff_pages.class_report(summary, questions, answers_to))
