"""Which of a submission's files is graded, by their content and a stated rule."""

import functools
import posixpath
import re
from dataclasses import dataclass

from nmtcourse.checking.extraction import Program, extract
from nmtcourse.checking.extraction.documents import WHAT_TO_UPLOAD, Document, read_document
from nmtcourse.checking.extraction.limits import FILE_BYTES, check_file_size
from nmtcourse.checking.extraction.project import SideFiles
from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.intake import limits, names
from nmtkit.intake.tree import Node, is_code

RULE = (
    "The grader takes the file with the most functions started. Among equals it prefers a "
    "notebook, a file that is not named as a copy of another, the nearest folder, the "
    "assignment's name, and then the highest number in the name."
)
# The second time that a file is uploaded or downloaded, Canvas or the browser renames it.
_RENAMED = re.compile(r"(-\d+| ?\(\d+\)|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=\.py$)")

File = tuple[str, Node]


@dataclass(frozen=True)
class Candidate:
    path: str
    node: Node
    document: Document
    program: Program
    beside: SideFiles

    @property
    def progress(self) -> int:
        """Two for each function that is started, and one for each that is begun but unusable."""
        program = self.program
        attempted = defined_in(self.document.code, list(program.missing))
        return 2 * (len(program.graded) - len(program.missing) - len(program.stubs)) + len(
            attempted
        )

    @property
    def is_this_assignments(self) -> bool:
        return bool(self.progress or self.program.stubs)


class Search:
    """Reads every file that could be the work, and keeps what is wrong with the others."""

    def __init__(self, files: list[File], modules: list[File], assignment: Assignment) -> None:
        self.candidates: list[Candidate] = []  # Best first.
        self.problems: list[str] = []
        self.other_work: dict[str, str] = {}  # By path, the assignment that a file is for.
        self.unrelated: list[str] = []
        self._assignment = assignment
        self._files = [*files, *modules]
        self._attempts = 0
        notebooks = [node for _, node in files if node.suffix == ".ipynb"][: limits.CANDIDATES]
        self._names = {words for node in notebooks if (words := _words(node))}
        for path, node in sorted(files, key=self._preference):
            try:
                self._try(path, node)
            except InputError as error:
                self.problems.append(str(error))
        self.candidates.sort(key=lambda candidate: -candidate.progress)

    def _preference(self, file: File) -> tuple[object, ...]:
        path, node = file
        numbers = [-int(number) for number in re.findall(r"[0-9]{1,18}", path)]
        is_copy = any(other < _words(node) for other in self._names)
        return (
            node.suffix == ".py",
            is_copy or bool(names.JUPYTERS_DEFAULT.fullmatch(node.name)),
            path.count("/"),
            self._assignment.name not in node.name.lower(),
            [*numbers, 1],
            path,
        )

    def _try(self, path: str, node: Node) -> None:
        if not is_code(node):
            return
        if node.suffix == ".py" and node.name.startswith("__"):
            return
        document = read_document(node.name, _content(node))
        code = document.code
        if other := self._likelier_assignment(code):
            self.other_work[path] = other
        if self._attempts < limits.CANDIDATES and _may_define(code, self._assignment.functions):
            self._attempts += 1
            beside = self._beside(path, node)
            program = extract(document, self._assignment.functions, beside)
            if (candidate := Candidate(path, node, document, program, beside)).is_this_assignments:
                self.candidates.append(candidate)
                return
        self.unrelated.append(path)

    def _likelier_assignment(self, code: str) -> str:
        """Another assignment of which it defines more functions than of this one."""
        assignments = [self._assignment, *self._assignment.course.assignments]
        best = max(assignments, key=lambda other: len(defined_in(code, other.functions)))
        return "" if best.name == self._assignment.name else best.name

    def _beside(self, path: str, main: Node) -> SideFiles:
        folder = posixpath.dirname(path)
        beside = {
            posixpath.relpath(f"/{other}", f"/{folder}"): functools.partial(_content, node)
            for other, node in self._files
            if node is not main and node.suffix in (".py", ".ipynb")
        }
        return {_RENAMED.sub("", name): beside[name] for name in sorted(beside)} | beside


def _words(node: Node) -> frozenset[str]:
    """`hw-Copy1` and `hw_old` have more than `hw`. `hw (2)` and `hw_v2` do not."""
    return frozenset(re.findall(r"[^\W\d_]{2,}", node.stem.lower()))


def defined_in(code: str, functions: list[str]) -> list[str]:
    return [name for name in functions if re.search(rf"(def|class)[ \t]+{name}\b", code)]


def nothing_to_grade(search: Search, files: list[File], assignment: Assignment) -> str:
    """Why none of the files can be graded, and what to upload instead."""
    wanted = f"Upload your copy of {assignment.notebook_name}."
    for path, other in search.other_work.items():
        return f"{path} is for the assignment `{other}`, and this is `{assignment.name}`. {wanted}"
    if search.problems:
        return "\n".join(search.problems[:3])
    if search.unrelated:
        return (
            f"{search.unrelated[0]} defines none of this assignment's functions "
            f"({', '.join(assignment.functions)}). Check that you saved it. {wanted}"
        )
    for _, node in files[:3]:
        try:
            read_document(node.name, node.read(1_000))
        except InputError as error:
            return str(error)
    if files:
        return f"{files[0][0]} is not named as a notebook or a .py file. {WHAT_TO_UPLOAD}"
    return f"The submission is empty: it holds no notebook. {WHAT_TO_UPLOAD}"


def _may_define(code: str, functions: list[str]) -> bool:
    return any(name in code for name in functions) or "import *" in code or "%run" in code


def _content(node: Node) -> bytes:
    check_file_size(node.name, node.size)
    return node.read(FILE_BYTES)
