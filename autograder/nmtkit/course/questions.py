"""An assignment's written questions, which a person marks."""

import re
from collections import Counter
from typing import Annotated

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course import Assignment

_WORTH = re.compile(r"\s*([+-]?\d+(?:\.\d+)?) points?\b(?: each, up to (\d+))?", re.IGNORECASE)


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The prompt is Markdown. Of the rubric, a student sees only the lines given to them."""

    id: str
    prompt: str
    rubric: list[str]
    points: Annotated[float, msgspec.Meta(ge=0, le=1_000_000)] | None = None

    @property
    def max_points(self) -> float:
        """Without `points`, as in release 0.1, it is what the rubric's lines can earn together."""
        if self.points is not None:
            return self.points
        return round(sum(max(0.0, line_points(line)) for line in self.rubric), 2)


def line_points(line: str) -> float:
    """A rubric line is worth the points that it starts with: "2 points: ..." gives 2."""
    found = _WORTH.match(line)
    return float(found[2] or found[1]) if found else 0.0


class _QuestionFile(msgspec.Struct, forbid_unknown_fields=True):
    questions: list[Question] = []


def read_questions(assignment: Assignment) -> list[Question]:
    """The `[[questions]]` of `questions.toml`; none if there is no such file."""
    path = assignment.lesson_dir / "questions.toml"
    if not path.exists():
        return []
    try:
        text = path.read_text(encoding="utf-8-sig")
        questions = msgspec.toml.decode(text, type=_QuestionFile).questions
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from error
    for name, count in Counter(question.id for question in questions).items():
        if count > 1:
            raise InputError(f"{path} has {count} questions with the id {name!r}. Rename one.")
    return questions
