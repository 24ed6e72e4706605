"""Whether a folder or a zip is one student's, or holds several students.

It is one student's if it holds at most one work, or up to four that are named as versions of one
file, or that lie together in a class where most folders hold one. Anything else holds several.
"""

import re
from collections import Counter
from enum import Enum
from typing import NamedTuple

from nmtkit.intake import names
from nmtkit.intake.contents import PRINTED_SUFFIXES, Contents, Names
from nmtkit.intake.tree import Node

_MOST_VERSIONS = 4
_VERSION = re.compile(r"final|new|of|v\d+")
_NUMBER_OR_SUFFIX = re.compile(r"\(\d+\)|(\.(docx|html|ipynb|pdf|py|txt|zip))+$", re.I)


class Layout(str, Enum):
    """What the instructor says that each path is."""

    STUDENT = "student"
    CLASS = "class"  # A file, folder or zip for each student.
    SECTIONS = "sections"  # A folder or zip for each section, which is a class.


class LayoutChoice(NamedTuple):
    is_one_students: bool
    doubt: str = ""  # For the staff, if the other reading is possible too.


def decide_in_class(works: dict[Node, list[Names]], titles: list[str]) -> dict[Node, LayoutChoice]:
    """For each folder and zip of a class. `titles` are the assignments' and notebooks' names."""
    sizes = Counter((node.is_folder, min(len(paths), 2)) for node, paths in works.items())
    return {
        node: decide(
            paths,
            [*titles, node.stem],
            among_students=sizes[node.is_folder, 1] > sizes[node.is_folder, 2],
        )
        for node, paths in works.items()
    }


def decide_alone(contents: Contents, titles: list[str]) -> LayoutChoice:
    """For a zip or a folder with nothing beside it, which is a class if it looks like one.

    In a class, all but one may have handed in something that cannot be graded, so that counts too.
    """
    works = contents.works
    failed = [path for path in contents.failed if _own_words(path[-1:], titles)]
    printed = [path for path in failed if works and path[-1].lower().endswith(PRINTED_SUFFIXES)]
    counted = [*works, *(path for path in failed if path not in printed)]
    decision = decide(counted, titles, may_be_class=True)
    if len(counted) == 1 and not _are_versions(_unwrapped(counted + printed), titles):
        return _doubting(True, counted + printed)
    return decision


def decide(
    works: list[Names], titles: list[str], among_students: bool = False, may_be_class: bool = False
) -> LayoutChoice:
    """`may_be_class` says that a few works with unrelated names are a small class, for sure."""
    if len(works) <= 1:
        return LayoutChoice(True)
    paths = _unwrapped(works)
    own = {_own_words(path, titles) for path in paths}
    are_few, are_versions = len(paths) <= _MOST_VERSIONS, _are_versions(paths, titles)
    folders = {path[0] for path in paths if path[1:] and not path[0].lower().endswith(".zip")}
    is_one = are_few and (are_versions or (among_students and len(folders) <= 1))
    if is_one:
        is_sure = len(own) == 1
    else:
        is_sure = not are_versions and (not are_few or (may_be_class and all(own)))
    return LayoutChoice(is_one) if is_sure else _doubting(is_one, works)


def _are_versions(paths: list[Names], titles: list[str]) -> bool:
    """Whether one name is a part of all the others, as in `hw`, `hw_fixed` and `old/hw`."""
    if len(set(paths)) < len(paths) or all(path[1:] for path in paths):
        return False
    own = [words for path in paths if (words := _own_words(path, titles))]
    shortest = min(own, key=len, default=frozenset())
    return all(shortest <= words for words in own)


def _own_words(path: Names, titles: list[str]) -> frozenset[str]:
    """Those that could tell whose it is. `draft.py` and `03_greedy (1).ipynb` have none."""
    own: set[str] = set()
    for name in path:
        words = names.words(_NUMBER_OR_SUFFIX.sub("", name)) or [name]
        words = [word for word in words if not (_VERSION.fullmatch(word) or names.is_draft(word))]
        own.update(() if words in map(names.words, titles) else words)
    return frozenset(own)


def _unwrapped(paths: list[Names]) -> list[Names]:
    """Without the folders that they all share."""
    while paths and all(path[1:] and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    return paths


def _doubting(is_one: bool, works: list[Names]) -> LayoutChoice:
    files = ["/".join(path) for path in _unwrapped(works)]
    listed = ", ".join(files[:_MOST_VERSIONS]) + (" and more" if files[_MOST_VERSIONS:] else "")
    whose = "one student's" if is_one else "several students'"
    return LayoutChoice(
        is_one,
        f"{works[0][0]} holds {listed}. It was read as {whose} work. "
        "To settle it, grade again with --layout student, class or sections.",
    )
