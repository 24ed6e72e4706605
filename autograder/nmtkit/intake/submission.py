"""One student's files, and who they are."""

import hashlib
import itertools
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nmtcourse.errors import InputError
from nmtkit.intake import limits
from nmtkit.intake.tree import Node, NotReadableHere, OnDisk, Walk
from nmtkit.platforms.gradescope_export import ExportRecord
from nmtkit.results.result import Identity


class Part(NamedTuple):
    """A file or a folder on disk, under the name that the student gave it."""

    name: str
    path: Path


@dataclass(frozen=True)
class Submission:
    name: str  # Unique in its run, and safe as a folder's name and as a spreadsheet's cell.
    parts: tuple[Part, ...]
    identity: Identity = field(default_factory=Identity)
    modules: tuple[Part, ...] = ()  # Lying beside it: they may be imported, and are never graded.
    problems: tuple[str, ...] = ()  # With what was handed in, and so is not among the parts.
    unreadable: tuple[str, ...] = ()  # Why the class's zip does not give up some of its files.
    export: ExportRecord | None = None  # What Gradescope's export says of it.

    def digest(self) -> str:
        """A hash of its files' names and content, wherever they lie."""
        digest = hashlib.sha256(repr(self.problems + self.unreadable).encode())
        try:
            for path, node in Walk(into_zips=False).files(nodes_of((*self.parts, *self.modules))):
                digest.update(repr((path, node.size)).encode() + _hash(node))
        except (InputError, NotReadableHere) as error:
            digest.update(repr(error).encode())
        return digest.hexdigest()


class Kept(NamedTuple):
    parts: tuple[Part, ...] = ()
    problems: tuple[str, ...] = ()
    unreadable: tuple[str, ...] = ()


class Store:
    """Puts the members of a class's zip on disk, where other processes can read them."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._numbers = itertools.count()

    def keep(self, nodes: list[tuple[str, Node]]) -> Kept:
        """One submission's files and folders, each with the name that the student gave it."""
        parts, unreadable = [], []
        walk = Walk(into_zips=False)
        try:
            for name, node in nodes:
                if isinstance(node, OnDisk):
                    parts.append(Part(name, node.path))
                    continue
                for path, file in list(walk.files([node])):
                    try:
                        parts.append(Part(name + path.removeprefix(node.name), self._unpack(file)))
                    except InputError:
                        unreadable.append(
                            f"{path} cannot be unpacked from the class's zip: it is damaged, is a "
                            "link, or needs a password. Unzip it yourself, or download it again."
                        )
        except limits.TooMuch as error:
            return Kept(problems=(str(error),))
        return Kept(tuple(parts), unreadable=tuple(unreadable))

    def _unpack(self, file: Node) -> Path:
        """Under a number, so that no name in the zip decides where anything is written."""
        path = self._folder / str(next(self._numbers))
        with path.open("wb") as target:
            target.writelines(file.blocks())
        return path

    @cached_property
    def _folder(self) -> Path:
        self._scratch.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="unpacked-", dir=self._scratch))


def nodes_of(parts: Iterable[Part]) -> list[Node]:
    return [OnDisk(part.path, part.name) for part in parts]


def _hash(node: Node) -> bytes:
    digest = hashlib.sha256()
    try:
        for block in node.blocks() if node.size <= limits.ZIP_BYTES else ():
            digest.update(block)
    except (InputError, NotReadableHere):
        return b"unreadable"
    return digest.digest()
