"""Grades as they stand in a platform's files."""

import re
from typing import NamedTuple

from nmtkit.platforms.people import Person
from nmtkit.results.text import points


class Sent(NamedTuple):
    """One student's line in a file for an LMS."""

    person: Person
    grades: list[float | str]  # One for each assignment. Text is Canvas's EX or N/A.
    comment: str = ""


def number_in(text: str) -> float | None:
    """With a decimal point or, as in many languages, a comma. None if it is no number."""
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", text) else None


def grade_text(grade: float | str) -> str:
    """One spelling for each grade, so that "85,00" and 85.0 compare as equal."""
    number = number_in(grade) if isinstance(grade, str) else grade
    return str(grade).upper().strip("-") if number is None else points(number)
