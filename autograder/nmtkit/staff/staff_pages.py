"""The pages that only the staff see: the class's `report.html`, and each student's `staff.html`."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from nmtkit.course.questions import Question
from nmtkit.feedback.pages import environment
from nmtkit.intake.cell_contents import PICTURE
from nmtkit.results.result import Result
from nmtkit.staff.summary import ClassSummary
from nmtkit.term.rows import Row

# Beyond this, the class report leaves pictures to the students' own pages, so that it still opens.
MOST_PICTURE_CHARACTERS = 20_000_000


def staff_page(row: Row, result: Result, title: str, questions: Sequence[Question]) -> str:
    """All that is known about one submission, with the checks that its student cannot see."""
    template = environment().get_template("staff.html")
    return template.render(title=title, row=row, result=result, questions=questions)


def class_report(
    summary: ClassSummary,
    questions: Sequence[Question],
    answers_to: Callable[[Question], Iterable[tuple[Row, str]]],
) -> Iterator[str]:
    """The page in pieces, so that a class's written answers are never in memory together."""
    room = MOST_PICTURE_CHARACTERS

    def answers_that_fit(question: Question) -> Iterator[tuple[Row, str]]:
        nonlocal room
        for row, answer in answers_to(question):
            room -= sum(map(len, PICTURE.findall(answer)))
            yield row, answer if room >= 0 else PICTURE.sub("see-the-students-page", answer)

    template = environment().get_template("report.html")
    return template.generate(
        title=summary.assignment.settings.title,
        summary=summary,
        questions=questions,
        answers_to=answers_that_fit,
    )
