"""Which of a submission's files is graded, by their content and a stated rule."""

import difflib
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
from nmtkit.course.questions import read_questions
from nmtkit.intake import limits, names
from nmtkit.intake.answers import read_answers
from nmtkit.intake.tree import Node, is_code

RULE = (
    "The grader takes the file with the most functions started and questions answered. Among "
    "equals it takes the last by name, so `hw_final` and `hw (1)` count instead of `hw`."
)
_MISSPELT = 0.8  # How alike a function's name and a graded name must be.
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
    answers: dict[str, str]

    @property
    def started(self) -> list[str]:
        program = self.program
        return [name for name in program.graded if name not in (*program.missing, *program.stubs)]

    @functools.cached_property
    def unusable(self) -> list[str]:
        """The functions that are begun, but have a syntax error or a misspelt name."""
        defined = _defined_in(self.document.code).difference(self.started, self.program.stubs)
        missing = self.program.missing
        return [name for name in missing if difflib.get_close_matches(name, defined, 1, _MISSPELT)]

    @property
    def progress(self) -> tuple[int, bool, int]:
        functions = 2 * len(self.started) + len(self.unusable)
        return functions, self.document.is_notebook, len(self.answers)

    @property
    def side_paths(self) -> list[str]:
        """Of the files that it draws on, within the submission."""
        folder = posixpath.dirname(self.path)
        return [posixpath.normpath(posixpath.join(folder, f)) for f in self.program.side_files]

    def has_code_missing_from(self, other: "Candidate") -> bool:
        if self.unusable:
            return _lines(self.document.code) != _lines(other.document.code)
        return any(
            _lines(self.program.code_of(name)) != _lines(other.program.code_of(name))
            for name in self.started
        )


class Search:
    """Reads every file that could be the work, and keeps what is wrong with the others."""

    def __init__(self, files: list[File], modules: list[File], assignment: Assignment) -> None:
        self.candidates: list[Candidate] = []  # Best first.
        self.problems: dict[str, str] = {}  # By path, why a file cannot be read.
        self.other_work: dict[str, str] = {}  # By path, the assignment that a file is for.
        self.unrelated: list[str] = []
        self._assignment, self._questions = assignment, read_questions(assignment)
        self._files = [*files, *modules]
        self._attempts = 0
        for path, node in sorted(files, key=self._preference, reverse=True):
            try:
                self._try(path, node)
            except InputError as error:
                self.problems[path] = str(error)
        self.candidates.sort(key=lambda candidate: candidate.progress, reverse=True)

    def _preference(self, file: File) -> tuple[object, ...]:
        path, node = file
        pieces = re.split(r"([0-9]{1,18})", path[: len(path) - len(node.suffix)].casefold())
        return (
            node.suffix != ".py",
            not names.is_draft(path),
            -path.count("/"),
            self._assignment.name in node.name.lower(),
            [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)],
        )

    def _try(self, path: str, node: Node) -> None:
        if not is_code(node) or (node.suffix == ".py" and node.name.startswith("__")):
            return
        content, functions = _content(node), self._assignment.functions
        document = read_document(node.name, content)
        if other := self._likelier_assignment(document.code):
            self.other_work[path] = other
        if _may_define(document.code, functions):
            self._attempts += 1
            if self._attempts > limits.CANDIDATES:
                raise InputError(f"Only {limits.CANDIDATES} files of a submission are tried.")
            beside = self._beside(path, node)
            program = extract(document, functions, beside)
            answers = read_answers(document, self._questions, content)
            found = Candidate(path, node, document, program, beside, answers)
            if found.started or program.stubs or (found.unusable and not other):
                self.candidates.append(found)
                return
        self.unrelated.append(path)

    def _likelier_assignment(self, code: str) -> str:
        """Another assignment of which it defines more functions than of this one."""
        assignments = [self._assignment, *self._assignment.course.assignments]
        defined = _defined_in(code)
        best = max(assignments, key=lambda other: len(defined.intersection(other.functions)))
        return "" if best.name == self._assignment.name else best.name

    def _beside(self, path: str, main: Node) -> SideFiles:
        folder = posixpath.dirname(path)
        beside = {
            posixpath.relpath(f"/{other}", f"/{folder}"): functools.partial(_content, node)
            for other, node in self._files
            if node is not main and node.suffix in (".py", ".ipynb")
        }
        return {_RENAMED.sub("", name): beside[name] for name in sorted(beside)} | beside


def nothing_to_grade(search: Search, files: list[File], assignment: Assignment) -> str:
    """Why none of the files can be graded, and what to upload instead."""
    wanted = f"Upload your copy of {assignment.notebook_name}."
    for path, other in search.other_work.items():
        return f"{path} is for the assignment `{other}`, and this is `{assignment.name}`. {wanted}"
    if search.problems:
        return "\n".join([*search.problems.values()][:3])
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


def _defined_in(code: str) -> set[str]:
    return set(re.findall(r"(?:def|class)[ \t]+(\w{1,100})", code))


def _may_define(code: str, functions: list[str]) -> bool:
    if any(text in code for text in (*functions, "import *", "%run")):
        return True
    defined = _defined_in(code)
    return any(difflib.get_close_matches(name, defined, 1, _MISSPELT) for name in functions)


def _lines(code: str) -> list[str]:
    """Without blank lines and comments, in which a notebook and its script differ."""
    return [line.rstrip() for line in code.split("\n") if line.lstrip()[:1] not in ("", "#")]


def _content(node: Node) -> bytes:
    check_file_size(node.name, node.size)
    return node.read(FILE_BYTES)
