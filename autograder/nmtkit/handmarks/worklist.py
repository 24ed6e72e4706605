"""What there is to mark in a results folder, in an order that tells nothing about the names."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtkit.handmarks.files import work_fingerprint
from nmtkit.handmarks.marks import Marks
from nmtkit.results.result import Deduction, Result


class Share(NamedTuple):
    """One of several parts of the class. A late submission does not move the others."""

    number: int = 1
    of: int = 1


class Answer(NamedTuple):
    code: str  # Stands for the student's name on the page and in its address.
    submission: str
    work: str  # The answer's fingerprint.


@dataclass
class Group:
    """Submissions with the same unnamed fault."""

    line: Deduction  # Of its first submission.
    function_points: float
    submissions: list[str] = field(default_factory=list)


class Worklist:
    def __init__(self, results: Iterable[Result], marks: Marks, share: Share) -> None:
        answers: dict[str, list[Answer]] = {question: [] for question in marks.questions}
        groups: dict[str, Group] = {}
        for result in results:
            for question, found in answers.items():
                text, key = result.answers.get(question, ""), (result.submission, question)
                code = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
                if (text or marks.marks_for(key)) and int(code, 16) % share.of == share.number - 1:
                    found.append(Answer(code, result.submission, work_fingerprint(text)))
            for name, line in {line.group: line for line in result.deductions}.items():
                if name:
                    group = groups.setdefault(name, Group(line, result.max_score_of(line.function)))
                    group.submissions.append(result.submission)
        # By question, then by code.
        self.answers = {q: {a.code: a for a in sorted(found)} for q, found in answers.items()}
        self.groups = dict(sorted(groups.items(), key=lambda item: -len(item[1].submissions)))
