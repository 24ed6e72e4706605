"""Work out all that an upgrade would change, before anything is written."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from nmtkit import __version__
from nmtkit.authoring.upgrade.conflicts import conflict_lines
from nmtkit.authoring.upgrade.merging import is_text, merged, plain
from nmtkit.authoring.upgrade.originals import SETTINGS
from nmtkit.authoring.upgrade.settings import assignment_names, upgraded_settings
from nmtkit.course import FRAGMENTS, ZONES
from nmtkit.zips import Files


@dataclass
class Plan:
    files: Files  # The whole course afterwards.
    added: list[str] = field(default_factory=list)  # Assignments.
    merged: list[str] = field(default_factory=list)  # Files that both you and the kit changed.
    conflicts: dict[str, list[int]] = field(default_factory=dict)  # Each file's lines.
    notes: list[str] = field(default_factory=list)


def plan_upgrade(original: Files, yours: Files, new: Files) -> Plan:
    moves = _moved_fragments(original, new)
    original, yours = _after(moves, original), _after(moves, yours)
    plan = Plan(dict(yours))
    old_names, your_names = assignment_names(original[SETTINGS]), assignment_names(yours[SETTINGS])
    deleted = [name for name in old_names if _was_deleted(name, yours, your_names)]
    taken = []
    for name in assignment_names(new[SETTINGS]):
        if name in old_names:
            continue
        if _is_your_own(name, yours, your_names):
            taken.append(name)
            plan.notes.append(
                f"You have an assignment of your own called {name}, so the kit's was not added."
            )
        else:
            plan.added.append(name)

    for path in sorted(new.keys() - {SETTINGS}):
        is_for_a_taken_name = path not in original and set(taken) & set(re.split("[/.]", path))
        if not is_for_a_taken_name and not any(_belongs_to(path, n) for n in deleted + taken):
            _upgrade_file(plan, path, original.get(path), yours.get(path), new[path])
    _remove_unused(plan, original, new)
    plan.files[SETTINGS] = upgraded_settings(yours[SETTINGS], new[SETTINGS], plan.added)
    return plan


def _moved_fragments(original: Files, new: Files) -> dict[str, str]:
    """The new path of each fragment that lay loose in `assignments/`. Your edits move with it."""
    paths = {path: path.replace("/", f"/{FRAGMENTS}/", 1) for path in original.keys() - new.keys()}
    return {old: path for old, path in paths.items() if path in new}


def _after(moves: dict[str, str], files: Files) -> Files:
    moved = {moves[path]: content for path, content in files.items() if path in moves}
    return {path: content for path, content in files.items() if path not in moves} | moved


def _belongs_to(path: str, assignment: str) -> bool:
    """Whether it is the assignment's lesson, solution, catalogue or hidden tests."""
    lessons, solutions, graders = ZONES
    own = rf"{lessons}/{assignment}/.*|{graders}/test_{assignment}\.py"
    return bool(re.fullmatch(rf"{own}|{solutions}/(.*/)?{assignment}(\.\w+|/.*)", path))


def _was_deleted(name: str, yours: Files, your_names: list[str]) -> bool:
    return name not in your_names and f"{ZONES[0]}/{name}/lesson.md" not in yours


def _is_your_own(name: str, yours: Files, your_names: list[str]) -> bool:
    return name in your_names or any(_belongs_to(path, name) for path in yours)


def _upgrade_file(
    plan: Plan, path: str, original: bytes | None, yours: bytes | None, new: bytes
) -> None:
    if _same(new, original) or _same(new, yours):
        return
    if _same(yours, original):
        plan.files[path] = new
    elif yours is None:
        plan.notes.append(f"You deleted {path}, and it stays deleted, though the kit changed it.")
    elif is_text(yours) and is_text(new):
        plan.files[path] = merged(original or b"", yours, new)
        if lines := conflict_lines(plan.files[path]):
            plan.conflicts[path] = lines
        else:
            plan.merged.append(path)
    else:
        beside = f"{path}.{__version__}"
        plan.files[beside] = new
        plan.notes.append(
            f"You and the kit both changed {path}, which is not UTF-8 text. Yours was kept, and "
            f"the kit's is {beside}."
        )


def _remove_unused(plan: Plan, original: Files, new: Files) -> None:
    """Remove what the kit no longer has, unless you edited it or a file of yours names it."""
    gone = [path for path in sorted(original.keys() - new.keys()) if path in plan.files]
    unused = {path for path in gone if _same(plan.files[path], original[path])}
    for path in gone:
        if path not in unused:
            plan.notes.append(f"The kit no longer has {path}. It was kept, because you edited it.")
    while needed := _named_by_yours(unused, plan.files, new):
        unused -= needed
    for path in unused:
        del plan.files[path]


def _named_by_yours(paths: set[str], files: Files, new: Files) -> set[str]:
    yours = (files[path] for path in files.keys() - paths if not _same(files[path], new.get(path)))
    words = {word for text in yours if is_text(text) for word in re.findall(rb"[\w-]+", text)}
    return {path for path in paths if PurePosixPath(path).stem.encode() in words}


def _same(first: bytes | None, second: bytes | None) -> bool:
    if first is None or second is None:
        return first is second
    return first == second or plain(first) == plain(second)
