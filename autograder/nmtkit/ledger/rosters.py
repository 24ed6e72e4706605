"""The rosters that a folder keeps: the last file of each platform, and the last plain one."""

from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from nmtkit.course import Assignment
from nmtkit.ledger.folder import ResultsFolder
from nmtkit.ledger.memory import read_memory
from nmtkit.ledger.places import folders_around, is_in_the_term
from nmtkit.platforms.roster import Roster


class GivenRoster(NamedTuple):
    time: datetime
    is_own: bool  # False if it came from another folder, whose times and grades it has.
    path: Path


def kept_rosters(folder: ResultsFolder) -> list[GivenRoster]:
    """The oldest first."""
    label, found = folder.label(), []
    for path in folder.path.glob(".nmtkit-roster*.csv"):
        copied = datetime.fromtimestamp(path.stat().st_mtime, timezone.utc)
        time = label.rosters_given.get(path.name, copied)
        found.append(GivenRoster(time, path.name not in label.inherited_rosters, path))
    return sorted(found)


def keep_rosters(folder: ResultsFolder, rosters: Mapping[GivenRoster, Roster]) -> None:
    """In place of those that it had."""
    named = {f".nmtkit-roster-{one.platform or 'plain'}.csv": key for key, one in rosters.items()}
    _store(folder, named)
    for given in kept_rosters(folder):
        if given.path.name not in named:
            given.path.unlink()


def folder_to_inherit(folder: ResultsFolder, assignment: Assignment) -> ResultsFolder | None:
    """For a new folder of the term: the folder whose roster was given last."""
    has_own = kept_rosters(folder) or (folder.exists and folder.hand_ins())
    if has_own or not is_in_the_term(folder.path, assignment.course):
        return None
    others = filter(kept_rosters, map(ResultsFolder, folders_around(folder.path, assignment)))
    return max(others, key=lambda other: kept_rosters(other)[-1], default=None)


def inherit_rosters(folder: ResultsFolder, assignment: Assignment) -> None:
    if last := folder_to_inherit(folder, assignment):
        memory = read_memory(folder.path)
        memory.people = [replace(one, moodle_id="") for one in read_memory(last.path).people]
        folder.write_memory(memory)
        copy_rosters(last, folder)


def copy_rosters(source: ResultsFolder, folder: ResultsFolder) -> None:
    _store(folder, {one.path.name: one._replace(is_own=False) for one in kept_rosters(source)})


def _store(folder: ResultsFolder, named: Mapping[str, GivenRoster]) -> None:
    """Wherever this is interrupted, no other folder's file passes for this one's own."""
    inherited = {name for name, given in named.items() if not given.is_own}
    contents = {name: given.path.read_bytes() for name, given in named.items()}
    folder.update_label(inherited_rosters=sorted({*folder.label().inherited_rosters, *inherited}))
    for name, content in contents.items():
        folder.write(name, content)
    times = {name: given.time for name, given in named.items()}
    folder.update_label(rosters_given=times, inherited_rosters=sorted(inherited))
