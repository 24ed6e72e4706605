"""From the paths that an instructor names to one submission for each student."""

import functools
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from nmtcourse.checking.extraction.limits import MEGABYTE
from nmtcourse.checking.extraction.slicing import modules_in
from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.intake import limits, names
from nmtkit.intake.contents import Contents, Scanner, as_folder, defines, imported_among
from nmtkit.intake.identifying import FileGroup, export_records, gradescope_identity, identify
from nmtkit.intake.layout import Layout, LayoutChoice, decide, decide_alone, decide_in_class
from nmtkit.intake.submission import Part, Store, Submission
from nmtkit.intake.tree import (
    COURSE_PACKAGES,
    OTTER_MARKER,
    WORK_SUFFIXES,
    InZip,
    Node,
    NotReadableHere,
    OnDisk,
    printable,
)
from nmtkit.platforms.gradescope_export import EXPORT_METADATA, ExportRecord
from nmtkit.results.result import PassedOver

# A student's own folder has these, from the handout or from exporting.
_WORKSPACE = {"nmtcourse", ".OTTER_LOG", OTTER_MARKER}
_STAFF_SUFFIXES = (".csv", ".log", ".md", ".toml", ".tsv", ".xlsx", ".yaml", ".yml")
_CODE = (".ipynb", ".py")
_READ_MES = ("readme", "readme.txt", "license", "license.txt", "requirements.txt")


@dataclass(frozen=True)
class Known:
    """What the staff and earlier runs have said."""

    layout: Layout | None = None
    sources: Mapping[str, str] = field(default_factory=dict)  # Of the earlier rows, by name.
    canvas_ids: Collection[str] = ()  # The roster's.


class Found(NamedTuple):
    submissions: list[Submission]
    passed_over: list[PassedOver]  # Files with graded functions that are in no submission.


class _Place(NamedTuple):
    path: str  # Of a folder or a zip. It may lead through other zips.
    doubts: tuple[str, ...] = ()  # About the layout, for each submission that is found there.

    def doubting(self, decision: LayoutChoice) -> "_Place":
        return self._replace(doubts=(*self.doubts, decision.doubt)) if decision.doubt else self


def single_submission(path: Path, name: str = "") -> Submission:
    """Everything in one file or folder, as one student's."""
    node = _given(path)
    return Submission(names.safe(name or node.stem), (Part(node.name, node.path),))


def find_submissions(
    paths: Sequence[Path], scratch: Path, assignment: Assignment
) -> list[Submission]:
    return find_class(paths, scratch, assignment, Known()).submissions


def find_class(paths: Sequence[Path], scratch: Path, assignment: Assignment, known: Known) -> Found:
    """Each path is a submission, or a class's folder or zip. Zips are unpacked under `scratch`.

    What is wrong with one student's files is found later, by `read_work`. InputError is for a
    path that does not exist, and for a class's zip that is past the limits.
    """
    given = list({node.path: node for node in map(_given, paths)}.values())
    finder = _Finder(scratch, assignment, known, given)
    try:
        finder.add_given()
    except NotReadableHere as error:
        raise InputError(str(error)) from error
    wanted = [(one.name, one.identity.source, mark) for one, mark in finder.found]
    unique = names.unique(wanted, known.sources)
    submissions = [
        replace(one, name=name) for (one, _), name in zip(finder.found, unique, strict=True)
    ]
    return Found(submissions, finder.passed_over)


class _Finder:
    def __init__(
        self, scratch: Path, assignment: Assignment, known: Known, given: list[OnDisk]
    ) -> None:
        self.found: list[tuple[Submission, str]] = []  # With a word that tells namesakes apart.
        self.passed_over: list[PassedOver] = []
        self._assignment, self._known = assignment, known
        # A loose file is left to its folder. Any other path inside another is read by itself.
        folders = {node.path for node in given if node.is_folder}
        self._given = [n for n in given if _is_container(n) or n.path.parent not in folders]
        self._given_paths = {node.path for node in self._given}
        self._scanner, self._store = Scanner(assignment), Store(scratch)
        stems = {one.name: Path(one.notebook_name).stem for one in assignment.course.assignments}
        self._titles = [*stems, *stems.values()]
        self._neighbours = functools.cache(self._list_neighbours)
        self._export_records = functools.cache(_export_records)
        self._reads_lms_names = True

    def add_given(self) -> None:
        groups, rest = identify([*self._given], self._known.canvas_ids)
        for group in groups:
            self._add(group, _Place(_parent(group.nodes[0][1])))
        for node in self._given:
            place, contents = _Place(_parent(node)), self._scanner.contents(node)
            for path in contents.ignored:
                self._pass_over(place, "/".join(path), "It is hidden, or in a library's folder.")
            if node in rest:
                self._reads_lms_names = self._is_download(contents)
                self._add_path(node, place)

    def _is_download(self, contents: Contents) -> bool:
        """One name in Canvas's form, among many files without one, is a coincidence."""
        return len(contents.lms_ids) > 1 or any(
            platform != "canvas" or len(contents.works) <= 3 or user in self._known.canvas_ids
            for platform, user in contents.lms_ids
        )

    def _add_path(self, node: OnDisk, place: _Place) -> None:
        if not _is_container(node):
            self._add(_whole(node), place, self._modules_beside(node))
        elif record := self._export_records(node.path.parent).get(node.name):
            self._add(
                replace(_whole(node), identity=gradescope_identity(record), export=record), place
            )
        else:
            self._add_container(node, place, self._decide_given(node), self._known.layout)

    def _decide_given(self, node: OnDisk) -> LayoutChoice:
        """A folder is a class, unless it has a row already or a student worked in it."""
        contents = self._scanner.contents(node)
        if self._known.layout:
            return LayoutChoice(self._known.layout is Layout.STUDENT)
        if node.is_folder and node.name in self._known.sources:
            return decide(contents.works, [*self._titles, node.stem], among_students=True)
        if node.is_folder and not _is_workspace(node, contents):
            return LayoutChoice(False)
        return decide_alone(contents, self._titles)

    def _settled(self, node: Node, decision: LayoutChoice) -> LayoutChoice:
        """A platform's names overrule any decision, and what cannot be opened gets one row."""
        contents = self._scanner.contents(node)
        if not contents.has_entries:
            return LayoutChoice(True)
        return LayoutChoice(False) if self._reads_lms_names and contents.lms_ids else decision

    def _add_container(
        self, node: Node, place: _Place, decision: LayoutChoice, layout: Layout | None
    ) -> None:
        """Add a folder or a zip as one submission, or as one for each student in it."""
        decision = self._settled(node, decision)
        place = place.doubting(decision)
        if not decision.is_one_students:
            with as_folder(node) as folder:
                if folder and self._may_unpack(node, folder):
                    inside = place._replace(path=f"{place.path}/{node.name}")
                    self._add_class(folder, inside, layout)
                    return
        self._add(_whole(node), place)

    def _may_unpack(self, node: Node, opened: Node) -> bool:
        """A zip inside a class may be a student's, and must not stop the run."""
        if node.is_folder or not isinstance(opened, InZip):
            return True
        if node not in self._given:
            return opened.unpacked_size() <= limits.most_unpacked(node.size)
        if opened.unpacked_size() > limits.CLASS_UNPACKED_BYTES:
            raise InputError(
                f"{node.name} unpacks to more than {limits.CLASS_UNPACKED_BYTES // MEGABYTE:,} MB, "
                "the limit for a class's zip. Unzip it and name the folder."
            )
        return True

    def _add_class(self, folder: Node, place: _Place, layout: Layout | None) -> None:
        entries = folder.children()
        rest = [n for n in entries if not (isinstance(n, OnDisk) and n.path in self._given_paths)]
        if self._reads_lms_names:
            groups, rest = identify(rest, self._known.canvas_ids)
            for group in groups:
                self._add(group, place)
        has_nothing_else = len(rest) == len(entries)
        rest = self._without_staff_files(rest, place)
        only = rest[0] if has_nothing_else and len(rest) == 1 else None
        if only and layout is None and _is_container(only):
            contents = self._scanner.contents(only)
            self._add_container(only, place, decide_alone(contents, self._titles), layout)
        elif only and only.is_folder and place.path.lower().endswith(".zip"):  # It only wraps.
            self._add_container(only, place, LayoutChoice(False), layout)
        else:
            self._add_each(rest, place, layout)

    def _add_each(self, entries: list[Node], place: _Place, layout: Layout | None) -> None:
        """A loose helper may be imported by each loose file. A classmate's work is never one."""
        code = [node for node in entries if node.suffix == ".py" or _is_package(node)]
        helpers = [node for node in code if not self._scanner.contents(node).works]
        shared = imported_among(helpers, [node for node in entries if node.suffix in _CODE])
        modules = self._store.keep([(node.name, node) for node in helpers if node in shared]).parts
        entries = [node for node in entries if node not in shared]

        works = {n: self._scanner.contents(n).works for n in entries if _is_container(n)}
        decisions = decide_in_class(works, self._titles)
        if layout:
            decisions = dict.fromkeys(works, LayoutChoice(layout is not Layout.SECTIONS))
        decisions = {node: self._settled(node, one) for node, one in decisions.items()}
        sections = {node: one for node, one in decisions.items() if not one.is_one_students}
        for group in _by_name([node for node in entries if node not in sections]):
            _, first = group.nodes[0]
            own = place.doubting(decisions.get(first, LayoutChoice(True)))
            self._add(group, own, () if first.is_folder else modules)
        for node, decision in sections.items():
            self._add_container(node, place, decision, layout and Layout.CLASS)

    def _without_staff_files(self, entries: list[Node], place: _Place) -> list[Node]:
        """Nobody hands in a roster or a read-me as their work."""
        staff = {n for n in entries if n.suffix in _STAFF_SUFFIXES or n.name.lower() in _READ_MES}
        staff = {node for node in staff if not self._scanner.contents(node).works}
        for node in staff:
            with suppress(InputError, NotReadableHere):
                if defines(node, self._assignment.functions):
                    self._pass_over(place, node.name, "It is not a notebook or a .py file.")
        return [node for node in entries if node not in staff]

    def _pass_over(self, place: _Place, path: str, reason: str) -> None:
        self.passed_over.append(PassedOver(f"{place.path}/{path}", reason))

    def _add(self, group: FileGroup, place: _Place, modules: tuple[Part, ...] = ()) -> None:
        first = group.nodes[0][1] if group.nodes else None
        source = f"{place.path}/{first.name if first else group.name}"
        identity = msgspec.structs.replace(group.identity, source=source, doubts=place.doubts)
        parts, problems, unreadable = self._store.keep(group.nodes)
        submission = Submission(
            group.name, parts, identity, modules, problems, unreadable, group.export
        )
        has_telling_suffix = first and first.suffix not in ("", ".ipynb") and not identity.platform
        mark = first.suffix[1:] if first and has_telling_suffix else Path(place.path).stem
        self.found.append((submission, mark))

    def _modules_beside(self, file: OnDisk) -> tuple[Part, ...]:
        neighbours = [n for n in self._neighbours(file.path.parent) if n.path != file.path]
        imported = imported_among([*neighbours], [file])
        return tuple(Part(node.name, node.path) for node in neighbours if node in imported)

    def _list_neighbours(self, folder: Path) -> list[OnDisk]:
        """What a file there may import. Among several notebooks, work may be a classmate's."""
        tops = {path.relative_to(folder).parts[0] for path in modules_in(folder)}
        nodes = [OnDisk(folder / name) for name in sorted(tops - COURSE_PACKAGES)]
        if len(list(itertools.islice(folder.glob("*.ipynb"), 2))) == 1:
            return nodes
        return [node for node in nodes if not self._scanner.contents(node).works]


def _given(path: Path) -> OnDisk:
    """A link that the instructor names is followed."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    return OnDisk(path.resolve(), path.name if path.name not in ("", "..") else "")


def _parent(node: Node) -> str:
    assert isinstance(node, OnDisk)
    return printable(str(node.path.parent))


def _whole(node: Node) -> FileGroup:
    return FileGroup(node.stem, [(node.name, node)])


def _is_workspace(folder: Node, contents: Contents) -> bool:
    """Whether it holds the handout's library, an export's files, or one notebook with modules."""
    notebooks = [node for node in folder.children() if node.suffix == ".ipynb"]
    if len(notebooks) == len(contents.works) == 1 and imported_among(folder.children(), notebooks):
        return True
    return any(node.name in _WORKSPACE for node in folder.clutter())


def _is_container(node: Node) -> bool:
    return node.is_folder or node.suffix == ".zip"


def _export_records(folder: Path) -> dict[str, ExportRecord]:
    """If the folder is Gradescope's export, its record of each submission."""
    metadata = folder / EXPORT_METADATA
    return export_records(OnDisk(metadata)) if metadata.is_file() else {}


def _is_package(node: Node) -> bool:
    with suppress(NotReadableHere):
        return node.is_folder and any(child.name == "__init__.py" for child in node.children())
    return False


def _by_name(entries: list[Node]) -> Iterator[FileGroup]:
    """A student for each entry, except that `sam.pdf` goes with `sam.ipynb`."""
    gradable = {node for node in entries if node.is_folder or node.suffix in WORK_SUFFIXES}
    by_stem: dict[str, FileGroup] = {}
    groups = []
    for node in sorted(entries, key=lambda node: (node not in gradable, node.suffix != ".ipynb")):
        if node in gradable or node.stem not in by_stem:
            groups.append(FileGroup(node.stem))
            by_stem[node.stem] = groups[-1]
        by_stem[node.stem].nodes.append((node.name, node))
    yield from sorted(groups, key=lambda group: group.name)
