"""An assignment's written questions, which a person marks."""

from collections import Counter
from functools import lru_cache
from typing import Annotated

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course import Assignment, migrations


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The prompt is Markdown. A student sees the rubric only with their mark."""

    id: str
    prompt: str
    rubric: list[str]
    points: Annotated[float, msgspec.Meta(ge=0, le=1_000_000)]


class _QuestionFile(msgspec.Struct, forbid_unknown_fields=True):
    questions: list[Question] = []


def marked_questions(assignment: Assignment) -> list[Question]:
    """Those that have points in the total: none if the course says `written = false`."""
    own = assignment.settings.written
    is_marked = assignment.course.settings.written if own is None else own
    return read_questions(assignment) if is_marked else []


def read_questions(assignment: Assignment) -> list[Question]:
    """The `[[questions]]` of `questions.toml`; none if there is no such file."""
    path = assignment.lesson_dir / "questions.toml"
    if not path.exists():
        return []
    try:
        questions = list(_decoded(path.read_text("utf-8-sig"), assignment.course.settings.kit))
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from error
    for name, count in Counter(question.id for question in questions).items():
        if count > 1:
            raise InputError(f"{path} has {count} questions with the id {name!r}. Rename one.")
    return questions


@lru_cache(maxsize=16)
def _decoded(text: str, kit: str) -> list[Question]:
    table = msgspec.toml.decode(text)
    if migrations.needs_migration(kit):
        migrations.migrate_questions(table)
    return msgspec.convert(table, _QuestionFile).questions
