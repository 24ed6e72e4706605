"""The pages that only the staff see: the class's `report.html`, and each student's `staff.html`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment
from msgspec.structs import replace

from nmtkit.course.questions import Question
from nmtkit.feedback import pages as student_pages
from nmtkit.feedback.pages import STAFF_PAGE
from nmtkit.feedback.sections import sections
from nmtkit.feedback.total import total_of
from nmtkit.files import replacing
from nmtkit.intake.cell_contents import PICTURE
from nmtkit.ledger.memory import fingerprint
from nmtkit.ledger.rows import Row
from nmtkit.results.result import Result
from nmtkit.staff import remarks
from nmtkit.staff.similarity.staleness import similar_link
from nmtkit.staff.summary import ClassSummary, Company
from nmtkit.staff.term_links import term_link

# Beyond this, the class report leaves pictures to the students' own pages, so that it still opens.
MOST_PICTURE_CHARACTERS = 20_000_000


@cache
def environment(*packages: str) -> Environment:
    """The templates and filters of the staff's pages, and the templates of these packages too."""
    pages = student_pages.environment(*packages, "nmtkit.staff")
    pages.globals.update(term_link=term_link, similar_link=similar_link)
    pages.filters.update(
        staff_link=lambda row: f"{quote(row.name, safe='')}/{STAFF_PAGE}",
        fingerprint=fingerprint,
        reason=remarks.reason,
        reasons=remarks.reasons,
        remarks=lambda row: list(remarks.remarks(row)),
        needs_a_person=remarks.needs_a_person,
        action=lambda cause, facts: remarks.action(cause, remarks.place_of(facts)),
    )
    return pages


def write_page(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def staff_page(row: Row, result: Result, questions: Sequence[Question], company: Company) -> str:
    """All that is known about one submission, with the checks that its student cannot see."""
    outputs = row.facts.folder.saved_outputs(row.hand_in) if row.hand_in else None
    template = environment().get_template("staff.html")
    return template.render(
        title=row.facts.assignment.settings.title,
        row=row,
        company=company,
        result=replace(result, saved_outputs=outputs),
        total=total_of(row),
        sections=sections(result),
        questions=questions,
        shows_missed=True,
    )


def class_report(summary: ClassSummary, questions: Sequence[Question]) -> Iterator[str]:
    """The page in pieces, so that a class's written answers are never in memory together."""
    room = MOST_PICTURE_CHARACTERS

    def answers_to(question: Question) -> Iterator[tuple[Row, str]]:
        nonlocal room
        for row in (row for row in summary.rows if row.hand_in and row.counts == "yes"):
            answer = row.whole_result().answers.get(question.id, "")
            room -= sum(map(len, PICTURE.findall(answer)))
            yield row, answer if room >= 0 else PICTURE.sub("see-the-students-page", answer)

    def points_for(question: Question) -> dict[str, float]:
        answers = ((row, one) for row in summary.students for one in row.answers)
        own = ((row, one) for row, one in answers if one.question == question and not one.is_blank)
        return {row.name: one.points for row, one in own if one.points is not None}

    template = environment().get_template("report.html")
    return template.generate(
        title=summary.assignment.settings.title,
        summary=summary,
        questions=questions,
        answers_to=answers_to,
        points_for=points_for,
        differing=[row for row in summary.rows if remarks.differs_on_gradescope(row)],
    )
