"""Read a term's facts under the lock, give their ledger, and store what was noticed on the way."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime, timezone
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nmtkit.course import Assignment
from nmtkit.ledger.facts import Facts, News
from nmtkit.ledger.folder import ROSTER, ResultsFolder
from nmtkit.ledger.marker_files import marker_paths
from nmtkit.ledger.memory import MEMORY, read_memory
from nmtkit.ledger.migration import migrate
from nmtkit.ledger.noticing import note_adjusted_work, notice
from nmtkit.ledger.places import RESULTS, folders_around, folders_in, is_in_the_term, root_of
from nmtkit.ledger.prices import Decision
from nmtkit.ledger.term import Term
from nmtkit.ledger.totals import Ledger, ledger_of


@contextmanager
def open_ledger(named: Mapping[Path, Assignment], news: News | None = None) -> Iterator[Ledger]:
    """The named folders come first in it. `news` is the first one's, and is stored if it is sound.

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
        note_adjusted_work(row for rows in ledger.rows.values() for row in rows)
        if roster := own[0].news.roster:
            own[0].folder.write(ROSTER, roster.read_bytes())
            given = own[0].label.roster_given
            own[0].folder.update_label(roster_given=given, is_roster_inherited=False)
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
    for facts in read:
        others = (one for one in everything if one is not facts and facts.adjustments)
        facts.elsewhere = [person for one in others for person in one.standings or ()]
        notice(facts)
    rest = [facts for facts in around if facts not in read]
    return Term(read, rest, datetime.now(timezone.utc))


def last_roster(folder: ResultsFolder, assignment: Assignment) -> ResultsFolder | None:
    """For a new folder of the term: the folder whose roster was given last."""
    has_own = (folder.path / ROSTER).exists() or (folder.exists and folder.hand_ins())
    if has_own or not is_in_the_term(folder.path, assignment.course):
        return None
    others = map(ResultsFolder, folders_around(folder.path, assignment))
    return max(
        (one for one in others if (one.path / ROSTER).exists()), key=_roster_given, default=None
    )


def inherit_roster(folder: ResultsFolder, assignment: Assignment) -> None:
    if last := last_roster(folder, assignment):
        memory = read_memory(folder.path)
        memory.people = [replace(one, moodle_id="") for one in read_memory(last.path).people]
        folder.write(MEMORY, msgspec.json.encode(memory))
        folder.update_label(roster_given=_roster_given(last), is_roster_inherited=True)
        folder.write(ROSTER, (last.path / ROSTER).read_bytes())


def _roster_given(folder: ResultsFolder) -> datetime:
    copied = datetime.fromtimestamp((folder.path / ROSTER).stat().st_mtime, timezone.utc)
    return folder.label().roster_given or copied
