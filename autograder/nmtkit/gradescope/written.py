"""The written questions on Gradescope: the answers beside the results, and the outline to enter."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from nmtkit.course import Assignment
from nmtkit.course.questions import Question, marked_questions
from nmtkit.course.settings import Visibility
from nmtkit.intake.cell_contents import PICTURE
from nmtkit.results.result import Result
from nmtkit.results.text import points, showable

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


def unanswered(result: Result, questions: Sequence[Question]) -> str:
    numbers = [str(n) for n, one in enumerate(questions, start=1) if one.id not in result.answers]
    if not numbers:
        return ""
    return (
        f"Warning: no answer was found for written question{'s' * (len(numbers) > 1)} "
        f"{', '.join(numbers)}. Answer in the notebook, save it, and upload it again."
    )


def rubrics(assignment: Assignment) -> str:
    """For the staff. In a hidden test, they would hide the total from the student too."""
    return "\n\n".join(
        f"Question {number}: {one.id} ({points(one.points)} points)\n"
        + "\n".join(f"- {line}" for line in one.rubric)
        for number, one in enumerate(marked_questions(assignment), start=1)
    )


def outline(assignment: Assignment) -> str:
    """What to enter under "Edit Outline", and as each question's rubric."""
    said = [
        f"# {assignment.settings.title}: the outline for Gradescope",
        "For the staff only. Enable manual grading, and enter these under *Edit Outline*. Use each "
        "title as it is: the kit finds the marks by it. Set each rubric to positive scoring.",
        f"## 1. Autograder\n\nPoints: {points(assignment.max_score)}",
    ]
    for number, one in enumerate(marked_questions(assignment), start=2):
        rubric = "\n".join(f"- {line}" for line in one.rubric)
        said.append(f"## {number}. {one.id}\n\nPoints: {points(one.points)}")
        said += [one.prompt.strip(), f"Rubric:\n\n{rubric}"]
    return "\n\n".join(said) + "\n"
