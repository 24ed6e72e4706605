"""Read a term's facts under the lock, give their ledger, and store what was noticed on the way."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime, timezone
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.ledger.facts import Facts, News
from nmtkit.ledger.folder import ResultsFolder
from nmtkit.ledger.marker_files import marker_paths
from nmtkit.ledger.migration import migrate
from nmtkit.ledger.noticing import note_adjusted_work, note_lms_grades, notice
from nmtkit.ledger.places import RESULTS, folders_around, folders_in, root_of
from nmtkit.ledger.prices import Decision
from nmtkit.ledger.rosters import keep_rosters
from nmtkit.ledger.term import Term
from nmtkit.ledger.totals import Ledger, ledger_of


@contextmanager
def open_ledger(named: Mapping[Path, Assignment], news: News | None = None) -> Iterator[Ledger]:
    """The named folders come first, less any copy. `news` is the first's, and is stored if sound.

    Raises InputError for a bad row in any of the staff's files, and then nothing has changed.
    """
    own = [Facts(ResultsFolder(path), assignment) for path, assignment in named.items()]
    own[0].news = news or News()
    around = _around(own)
    with ExitStack() as locks:
        for facts in sorted([*own, *around], key=lambda facts: facts.folder.path.resolve()):
            locks.enter_context(facts.folder.lock())
            migrate(facts.folder, facts.assignment)
        ledger = ledger_of(_term(own, around))
        for rows in ledger.rows.values():
            note_adjusted_work(rows)
            note_lms_grades(rows)
        if own[0].news.roster:
            keep_rosters(own[0].folder, own[0].rosters)
        save_memories(ledger)
        yield ledger
        save_memories(ledger)


def save_memories(ledger: Ledger) -> None:
    for facts in ledger.term.folders:
        facts.save_memory()


def decisions_in_the_term(assignment: Assignment) -> list[Decision]:
    """The prices that the staff have given to this assignment's unnamed faults."""
    paths = folders_in(root_of(assignment.course) / RESULTS)
    own = {p: assignment for p in paths if ResultsFolder(p).label().assignment == assignment.name}
    if not any(any(marker_paths(path)) for path in own):
        return []
    with open_ledger(own) as ledger:
        return [
            one for facts in ledger.term.folders_of(assignment) for one in facts.prices.decisions
        ]


def _around(own: list[Facts]) -> list[Facts]:
    named = {facts.folder.path.resolve() for facts in own}
    found: dict[Path, Facts] = {}
    for facts in own:
        course = facts.assignment.course
        for path in folders_around(facts.folder.path, facts.assignment):
            name = ResultsFolder(path).label().assignment
            if path.resolve() not in named and name in course.settings.assignments:
                found[path.resolve()] = Facts(ResultsFolder(path), course.assignment(name))
    return list(found.values())


def _term(own: list[Facts], around: list[Facts]) -> Term:
    """Another folder's work is read if it can change a total: by free days, or as a section."""
    everything = [*own, *around]
    has_free_days = own[0].rules.late.free_days or any(
        one.free_days for facts in everything for one in facts.adjustments
    )
    names = {facts.assignment.name for facts in own}
    read = [facts for facts in everything if has_free_days or facts.assignment.name in names]
    read = _without_copies(read, own)
    for facts in read:
        others = (one for one in everything if one is not facts and facts.adjustments)
        facts.elsewhere = [person for one in others for person in one.standings or ()]
        notice(facts)
    rest = [facts for facts in everything if facts not in read]
    return Term(read, rest, datetime.now(timezone.utc))


def _without_copies(folders: list[Facts], named: list[Facts]) -> list[Facts]:
    """Of a folder and its copy, the one that was named counts, or else `results/ASSIGNMENT`."""

    def rank(facts: Facts) -> tuple[bool, bool]:
        return facts in named, facts.folder.path.resolve().name == facts.assignment.name

    kept: list[Facts] = []
    for facts in sorted(folders, key=rank, reverse=True):
        original = next((other for other in kept if _share_most_work(facts, other)), None)
        if original is None:
            kept.append(facts)
        elif rank(original) == rank(facts):
            raise InputError(
                f"{original.folder.path} and {facts.folder.path} have the same hand-ins, and it "
                "is not known which counts. Move one of them away from the term's folders."
            )
    return [facts for facts in folders if facts in kept]


def _share_most_work(one: Facts, other: Facts) -> bool:
    if one.assignment.name != other.assignment.name:
        return False
    own, others = ({h.id for all_ in f.hand_ins.values() for h in all_} for f in (one, other))
    return 2 * len(own & others) > max(len(own), len(others))
