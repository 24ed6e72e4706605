"""What there is to mark in a results folder, in an order that tells nothing about the names."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.rows import Row
from nmtkit.ledger.written import Answer
from nmtkit.results.result import Deduction


class Share(NamedTuple):
    """One of several parts of the class. A late submission does not move the others."""

    number: int = 1
    of: int = 1


class Item(NamedTuple):
    """One answer to mark."""

    code: str  # Stands for the student's name on the page and in its address.
    hand_in: HandIn
    answer: Answer  # As it stood when the facts were read.


@dataclass
class Group:
    """Submissions with the same unnamed fault."""

    line: Deduction  # Of its first submission.
    function_points: float
    hand_ins: list[HandIn] = field(default_factory=list)


class Worklist:
    """A group's submission is marked once. One that cannot count is not marked."""

    def __init__(self, facts: Facts, rows: Iterable[Row], share: Share) -> None:
        items: dict[str, dict[str, Item]] = {question.id: {} for question in facts.questions}
        in_doubt: dict[HandIn, None] = {}
        for row in rows:
            if row.hand_in and row.counts == "yes":
                in_doubt |= dict.fromkeys([row.hand_in, *row.rivals])
                for answer in row.answers:
                    key = row.hand_in.name, answer.question.id
                    code = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
                    has_work = answer.is_lost or answer.marks.entries or not answer.is_blank
                    if has_work and int(code, 16) % share.of == share.number - 1:
                        items[answer.question.id][code] = Item(code, row.hand_in, answer)
        # By question, then by code.
        self.answers = {question: dict(sorted(own.items())) for question, own in items.items()}
        self.groups = _groups(in_doubt)


def _groups(hand_ins: Iterable[HandIn]) -> dict[str, Group]:
    """By each fault's id, the largest first."""
    groups: dict[str, Group] = {}
    for hand_in in hand_ins:
        for name, line in {line.group: line for line in hand_in.result.deductions}.items():
            if name:
                worth = hand_in.result.max_score_of(line.function)
                groups.setdefault(name, Group(line, worth)).hand_ins.append(hand_in)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1].hand_ins)))
