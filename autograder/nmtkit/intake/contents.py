"""Where in a folder or a zip the assignment's functions are defined, at any depth."""

import re
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from nmtcourse.checking.extraction import extract
from nmtcourse.checking.extraction.documents import read_document
from nmtcourse.checking.extraction.limits import FILE_BYTES, MEGABYTE
from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.intake import identifying, limits
from nmtkit.intake.tree import Node, NotReadableHere, Walk, is_code, is_zip, open_zip

Names = tuple[str, ...]  # A path, as the names of its parts.

PRINTED_SUFFIXES = (".docx", ".html", ".pdf")
# An export is named as the notebook, with `_export` or, by Otter, with the time added.
EXPORT_SUFFIX = re.compile(r"_(export|\d{4}_\d\d_\d\dT[\d_]+)\.zip$")
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+)|%run +(.*)|exec\((.*))",
    re.M,
)


@dataclass
class Contents:
    """Each path starts with the name of the file, folder or zip that was looked into."""

    works: list[Names] = field(default_factory=list)  # Each could be a different student's.
    ignored: list[Names] = field(default_factory=list)  # Definitions in hidden or library folders.
    lms_ids: set[tuple[str, str]] = field(default_factory=set)  # As (platform, id).
    # If it has at most one work: what else in it could be all that some student handed in.
    failed: list[Names] = field(default_factory=list)
    has_entries: bool = False  # A file has none, nor has a zip that cannot be opened.


@dataclass
class _Allowance:
    """How much more may be unpacked from one zip, so that a zip bomb is given up quickly."""

    remaining: int

    def take(self, size: int) -> bool:
        cost = size + limits.BYTES_PER_ENTRY
        self.remaining -= cost if (fits := cost <= self.remaining) else 0
        return fits


class Scanner:
    """A file that cannot be looked into counts as work if its name allows, so it is not lost."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._scanned: MutableMapping[Node, Contents] = WeakKeyDictionary()

    def contents(self, node: Node) -> Contents:
        return self._scan(node, depth=0, allowance=None)

    def _scan(self, node: Node, depth: int, allowance: _Allowance | None) -> Contents:
        if known := self._scanned.get(node):
            return known
        found = Contents()
        try:
            if depth > limits.FOLDER_DEPTH or (allowance and not allowance.take(node.size)):
                raise limits.TooMuch("is too large")
            with as_folder(node) as folder:
                if folder is None:
                    is_work = is_code(node) and defines(node, self._assignment.functions)
                    found.works += [()] * is_work
                else:
                    self._scan_folder(found, folder, depth, allowance or _allowance_for(node))
        except (InputError, NotReadableHere):
            found.works += [()] * (node.is_folder or node.suffix in (".ipynb", ".py", ".zip"))
        for paths in (found.works, found.ignored, found.failed):
            paths[:] = [(node.name, *path) for path in paths]
        self._scanned[node] = found
        return found

    def _scan_folder(
        self, found: Contents, folder: Node, depth: int, allowance: _Allowance | None
    ) -> None:
        inside = {node: self._scan(node, depth + 1, allowance) for node in folder.children()}
        found.has_entries = bool(inside)
        attached = self._attached([node for node in inside if inside[node].works])
        for node, contents in inside.items():
            found.works += [] if node in attached else contents.works
            found.ignored += contents.ignored
            found.lms_ids |= identifying.lms_ids(node) or contents.lms_ids
        if len(found.works) <= 1:
            found.failed = self._failed(inside)
        with suppress(InputError, NotReadableHere):
            for path, file in Walk(into_zips=True, with_clutter=True).files(folder.clutter()):
                fits = allowance is None or allowance.take(file.size)
                if fits and defines(file, self._assignment.functions):
                    found.ignored.append(tuple(path.split("/")))

    def _attached(self, works: list[Node]) -> set[Node]:
        """What comes with a notebook: its modules, its exports, and the untouched handout."""
        notebooks = [node for node in works if node.suffix == ".ipynb"]
        if len(works) < 2 or not notebooks:
            return set()
        stems = {node.stem for node in notebooks}
        return {
            *(node for node in works if EXPORT_SUFFIX.sub("", node.name) in stems and node.suffix),
            *(imported_among(works, notebooks) if len(notebooks) == 1 else ()),
            *filter(self._is_blank_handout, notebooks),
        }

    def _failed(self, inside: dict[Node, Contents]) -> list[Names]:
        if len(inside) == 1 and (only := next(iter(inside.values()))).has_entries:
            return [*only.failed]
        has_code = any(node.suffix in (".ipynb", ".py") for node in inside)
        return [
            (node.name,)
            for node, contents in inside.items()
            if not contents.works
            and (not has_code if node.is_folder else self._is_wrong_upload(node))
        ]

    def _is_wrong_upload(self, node: Node) -> bool:
        """A printout, a zip, or a notebook that is damaged or is for another assignment."""
        if node.suffix != ".ipynb":
            return node.suffix in (*PRINTED_SUFFIXES, ".zip")
        try:
            read_document(node.name, node.read(FILE_BYTES))
            return any(defines(node, one.functions) for one in self._assignment.course.assignments)
        except (InputError, NotReadableHere):
            return True

    def _is_blank_handout(self, node: Node) -> bool:
        functions = self._assignment.functions
        with suppress(InputError, NotReadableHere):
            if node.name == self._assignment.notebook_name:
                document = read_document(node.name, node.read(FILE_BYTES))
                return len(extract(document, functions).stubs) == len(functions)
        return False


@contextmanager
def as_folder(node: Node) -> Iterator[Node | None]:
    """A folder itself, a zip opened as a folder, or None for any other file."""
    if not is_zip(node):
        yield node if node.is_folder else None
        return
    with open_zip(node) as top:
        yield top


def _allowance_for(node: Node) -> _Allowance | None:
    if node.is_folder:
        return None
    return _Allowance(limits.most_unpacked(node.size))


def defines(file: Node, functions: list[str]) -> bool:
    """By a pattern in its bytes, so that a damaged notebook counts too."""
    choices = "|".join(functions)
    pattern = rf"(?:def|class)(?:[ \t]|\\t)+(?:{choices})\b|(?:{choices}) *= *(?:lambda|[\w.]+\()"
    content = file.read(FILE_BYTES if is_code(file) else MEGABYTE)
    is_named = any(name.encode() in content for name in functions)  # Much faster than the pattern.
    return is_named and bool(re.search(pattern.encode(), content))


def imported_among(candidates: list[Node], importers: list[Node]) -> set[Node]:
    """The scripts and packages that the importers import or run, at any remove."""
    waiting = [node for node in candidates if node.is_folder or node.suffix == ".py"]
    waiting = [node for node in waiting if node.stem.isidentifier()]
    found: set[Node] = set()
    queue = list(importers)
    for importer in queue:
        names = _imports_of(importer) if waiting else set()
        new = [node for node in waiting if node.stem in names and node is not importer]
        waiting = [node for node in waiting if node not in new]
        found.update(new)
        queue += new
    return found


def _imports_of(node: Node) -> set[str]:
    names = set()
    with suppress(InputError, NotReadableHere):
        for _, file in Walk(into_zips=False).files([node]):
            code = read_document("code.py", file.read(FILE_BYTES)).code if is_code(file) else ""
            for named in _IMPORT.findall(code):
                names.update(re.findall(r"\w+", re.sub(r" as +\w+", "", " ".join(named))))
    return names
