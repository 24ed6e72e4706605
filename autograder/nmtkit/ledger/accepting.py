"""One word from the staff that clears a whole group of holds."""

from collections.abc import Collection, Iterable

from nmtkit.ledger.holds import KIT_GRADES, Cause, acceptance
from nmtkit.ledger.memory import Memory
from nmtkit.ledger.rows import Row

CAUSES = {cause.word: cause for cause in Cause if cause.word} | {KIT_GRADES: Cause.LMS_GRADE}


def accept(word: str, rows: Iterable[Row], only: Collection[str] = ()) -> list[Row]:
    """Note it in each row's memory, and return those rows. `only` has names or ids."""
    accepted = []
    for row in rows:
        names = {row.name, row.entry.record, row.identity.student_id, row.identity.email}
        holds = [hold for hold in row.holds if hold.cause is CAUSES[word]]
        if holds and (not only or names & {*only}):
            for facts in row.folders:
                facts.memory.accepted |= {acceptance(word, hold.about) for hold in holds}
            accepted.append(row)
    return accepted


def take_back(word: str, memory: Memory) -> None:
    memory.accepted = {one for one in memory.accepted if not one.startswith(acceptance(word, ""))}
