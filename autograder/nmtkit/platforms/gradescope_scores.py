"""The CSV of Gradescope's "Download Grades": its lateness, and the marks that were given there."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from nmtcourse.errors import InputError
from nmtkit.course.questions import Question
from nmtkit.platforms.grades import number_in
from nmtkit.platforms.people import Person, PlatformWord
from nmtkit.platforms.roster import Roster
from nmtkit.results.tables import TableRow
from nmtkit.results.text import points

_QUESTION = re.compile(r"[\d.]+:? ?(?P<title>.*?) ?\((?P<points>[\d.]+) pts?\)")


def statements(scores: Roster, questions: Sequence[Question]) -> dict[Person, PlatformWord]:
    columns = _question_columns(scores, questions) if questions else {}
    return {
        person: _statement(row, scores.times.get(person), columns)
        for person, row in scores.people.items()
        if row["submission_id"]
    }


def _statement(row: TableRow, time: datetime | None, columns: dict[str, int]) -> PlatformWord:
    lateness = re.fullmatch(r"(\d+):(\d\d):(\d\d)", row["lateness_h_m_s"])
    hours, minutes, seconds = map(int, lateness.groups()) if lateness else (0, 0, 0)
    delay = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    marks = {name: number_in(row.original[column].strip()) for name, column in columns.items()}
    return PlatformWord(
        "Gradescope",
        due=time - delay if time and delay else None,
        status="submitted",
        submission_id=row["submission_id"],
        is_on_time=bool(lateness) and not delay,
        total=number_in(row["total_score"]),
        marks={name: mark for name, mark in marks.items() if mark is not None},
    )


def _question_columns(scores: Roster, questions: Sequence[Question]) -> dict[str, int]:
    """By question id: the column with that id in its title, or else the one in its place."""
    found = {
        column: match
        for column, heading in enumerate(scores.table.header)
        if (match := _QUESTION.fullmatch(heading.strip())) and match["title"] != "Autograder"
    }
    titled = {word: c for c, match in found.items() for word in re.findall(r"\w+", match["title"])}
    columns = {question.id: titled[question.id] for question in questions if question.id in titled}
    if found and not columns:
        columns = dict(zip((question.id for question in questions), found, strict=False))
    most = {question.id: question.points for question in questions}
    given = [(float(found[column]["points"]), most[name]) for name, column in columns.items()]
    if len(columns) != len(found) or any(there != here for there, here in given):
        listed = ", ".join(f"{name} ({points(value)} points)" for name, value in most.items())
        raise InputError(
            f"The questions in Gradescope's scores are not this assignment's, which are: {listed}. "
            "Correct the outline on Gradescope, and download the scores again."
        )
    return columns
