"""Each written question with the student's answer, as an entry of Gradescope's results."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from nmtkit.course.questions import Question
from nmtkit.course.settings import Visibility
from nmtkit.intake.cell_contents import PICTURE
from nmtkit.results.result import Result
from nmtkit.results.text import showable

_LONGEST = 60_000  # Gradescope cuts a test's output at 100,000 characters.


def without_pictures(result: Result) -> Result:
    answers = {name: PICTURE.sub("see-the-notebook", text) for name, text in result.answers.items()}
    return replace(result, answers=answers, saved_outputs=None)


def answer_tests(
    result: Result | None, questions: Sequence[Question], visibility: Visibility
) -> Iterator[dict[str, Any]]:
    """They have no points: a person gives those in the outline's own questions."""
    answers = without_pictures(result).answers if result else None
    for number, question in enumerate(questions, start=1):
        answer = "See the earlier submission that counts."
        if answers is not None:
            answer = showable(answers.get(question.id, ""), _LONGEST) or "No answer was found."
        yield {
            "name": f"Question {number}: {question.id} (a person marks it)",
            "name_format": "text",
            "score": 0.0,
            "max_score": 0.0,
            "status": "failed" if answers is not None and question.id not in answers else "passed",
            "output": f"{question.prompt.strip()}\n\nThe answer:\n\n{answer}",
            "output_format": "text",
            "visibility": visibility,
            "tags": ["written"],
            "extra_data": {"question": question.id, "mistake": None},
        }
