"""The written questions on Gradescope: a warning for the student, and the outline to enter."""

from collections.abc import Sequence

from nmtkit.course import Assignment
from nmtkit.course.questions import Question, marked_questions
from nmtkit.results.result import Result
from nmtkit.results.text import points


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
