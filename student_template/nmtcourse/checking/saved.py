"""A saved notebook, and what a student should know about it before handing it in."""

import ast
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from nmtcourse.checking.answers import Answers, find_answers
from nmtcourse.checking.extraction import Program, extract, extract_file
from nmtcourse.checking.extraction.documents import Cell, Document, read_bytes, read_document
from nmtcourse.checking.handout import graded_functions, in_order_of_definition, questions
from nmtcourse.errors import InputError

_LAST_WORDS = 8
_LATEST_CELLS = 500
_SAVE_AGAIN = "Save the notebook (Ctrl+S or Cmd+S), and run this cell again.\n"


@dataclass(frozen=True)
class SavedFile:
    path: Path
    document: Document
    program: Program
    prompts: dict[str, str]
    is_current: bool = False  # Whether it is known to hold all that the student has typed.

    @classmethod
    def read(cls, path: Path, assignment: str, is_current: bool = False) -> "SavedFile":
        document = read_saved_document(path)
        graded = in_order_of_definition(graded_functions(assignment), document.code)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return cls(
                path, document, extract_file(path, graded), questions(assignment), is_current
            )

    def __str__(self) -> str:
        saved = datetime.fromtimestamp(self.path.stat().st_mtime)
        return f"{self.path.name}, as saved on {saved:%Y-%m-%d at %H:%M:%S}"

    def unfinished(self) -> list[str]:
        absent = {*self.program.stubs, *self.program.missing}
        return [name for name in self.program.graded if name in absent]

    @cached_property
    def answers(self) -> Answers:
        return find_answers(self.document, self.prompts)

    def unanswered(self) -> list[str]:
        """The numbers of the written questions that have no answer."""
        return self._numbers(self.prompts.keys() - {*self.answers.found, *self.answers.lost})

    def last_words(self) -> list[str]:
        """Unless the file is current, how each answer ends, for the student to compare."""
        lines = []
        for name, pieces in {} if self.is_current else self.answers.found.items():
            words = pieces[-1].text.split()
            ending = "... " * (len(words) > _LAST_WORDS) + " ".join(words[-_LAST_WORDS:])[-200:]
            lines.append(
                f'Your saved answer to question {self._numbers({name})[0]} ends: "{ending}"'
            )
        return lines

    def _numbers(self, names: Collection[str]) -> list[str]:
        return [str(number) for number, name in enumerate(self.prompts, 1) if name in names]

    def differences(self, cells_run: Sequence[str]) -> list[str]:
        """The functions, classes and constants that were last run in another form than is saved.

        The cells that the kernel ran are read as one notebook, by the grader's own rule. So only
        what the graded functions need is compared, and comments and layout do not count.
        """
        latest = list(dict.fromkeys(reversed(cells_run)))[:_LATEST_CELLS]
        cells = tuple(Cell("code", text) for text in reversed(latest))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                in_kernel = extract(Document("kernel", cells, True), self.program.graded)
            except InputError:
                return []
            saved = set(_definitions(self.program))
            last_run = dict(_definitions(in_kernel))
        return [name for name, form in last_run.items() if (name, form) not in saved]

    def warnings(self, cells_run: Sequence[str]) -> list[str]:
        found = []
        if different := self.differences(cells_run):
            found.append(
                "The saved file has other code than you last ran.\n"
                f"The difference is in: {', '.join(different)}.\n"
                f"{'' if self.is_current else _SAVE_AGAIN}"
                "If you have saved already, run the cells that you changed."
            )
        if numbers := self.unanswered():
            found.append(
                f"The saved file has no answer to written question{'s' * (len(numbers) > 1)} "
                f"{', '.join(numbers)}.\nType your answers, save the notebook, and run this again."
            )
        for number in self._numbers(self.answers.lost):
            found.append(
                f"The cell of written question {number} is gone, so its answer cannot be found.\n"
                f"Start the cell of your answer with: **Question {number}.**"
            )
        return found

    def doubt(self) -> list[str]:
        """What to say if the student may have typed more since the file was saved."""
        if self.is_current:
            return []
        advice = "If you typed anything after that, save (Ctrl+S or Cmd+S) and run this again."
        return [f"The file that was read is {self}.", *self.last_words(), advice]

    def what_to_hand_in(self) -> str:
        if files := self.program.side_files:
            return (
                f"Hand in the zip that grader.export() makes, not {self.path.name} alone.\n"
                f"Your functions also need {', '.join(files)}."
            )
        return f"Hand in {self.path.name}, or the zip that grader.export() makes."


def read_saved_document(path: Path) -> Document:
    if path.suffix.lower() == ".zip":
        raise InputError(f"Check the notebook itself: {path.name} only holds a copy of it.")
    return read_document(path.name, read_bytes(path))


def _definitions(program: Program) -> Iterator[tuple[str, str]]:
    """Each name that the program's statements set, with that statement's syntax, in order."""
    try:
        statements = ast.parse(program.code()).body
    except SyntaxError:
        return
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, ast.dump(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for part in (part for target in targets for part in ast.walk(target)):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    yield part.id, ast.dump(node)
