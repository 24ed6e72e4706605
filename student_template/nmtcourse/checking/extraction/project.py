"""A notebook or a script, together with the student's own modules beside it."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from nmtcourse.checking.extraction import magics
from nmtcourse.checking.extraction.documents import Document, read_document
from nmtcourse.checking.extraction.limits import Budget
from nmtcourse.checking.extraction.parsing import Broken
from nmtcourse.checking.extraction.program import MAIN, Source
from nmtcourse.checking.extraction.statements import Statement, read_cell
from nmtcourse.errors import InputError

# Files by their path from the notebook's folder, each with a way to fetch it.
SideFiles = Mapping[str, Callable[[], bytes]]

# A file of one of these names is a copy of the real thing at best.
_RESERVED = {
    *sys.stdlib_module_names,
    MAIN,
    "courselib",
    "nmtcourse",
    "numpy",
    "otter",
    "torch",
    "tqdm",
}
_DEEPEST_IMPORT = 30
_ESCAPE = re.compile(r"^[ \t]*[%!?]|= *[%!]|\?$", re.M)


class _Text(NamedTuple):
    label: str
    offset: int  # How many lines of its file come before it.
    text: str
    file: str  # Empty for the submitted file itself.
    is_cell: bool  # Or else a part of a script.


class Origin(NamedTuple):
    """The cell that a statement is in."""

    filename: str
    source: Source
    file: str
    magic: str  # Its cell magic, unless that one runs the cell as usual.
    error: Broken | None  # Its first syntax error, because of which Jupyter runs none of it.


@dataclass(eq=False)
class Module:
    """All the statements of a file in order. Each is known by its index here."""

    name: str
    statements: list[Statement] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)

    def quote(self, index: int, line: int = 0) -> str:
        return self.origins[index].source.quote(line or self.statements[index].line)

    def place(self, index: int) -> str:
        return self.origins[index].source.place(self.statements[index].line)

    def is_doubtful(self, index: int) -> bool:
        """Whether the statement's cell has a syntax error, or a magic that may not run it."""
        return bool(self.origins[index].error or self.origins[index].magic)

    def top(self, index: int) -> int:
        return index - self.statements[index].top

    def around(self, index: int) -> Iterator[int]:
        """The blocks around a statement, from the inside out."""
        while distance := self.statements[index].parent:
            yield (index := index - distance)


class Project:
    def __init__(self, document: Document, beside: SideFiles, label: str = "") -> None:
        self.budget = Budget()
        self.files_read: set[str] = set()
        self.absent: set[str] = set()  # The files that it runs, and that are not there.
        self._beside = beside
        self._modules: dict[str, Module] = {}
        self._written: dict[str, list[_Text]] = {}
        self._filenames: set[str] = set()
        texts = self._texts_of(document, label, file="")
        self._files = [*self._written, *sorted(beside, key=_distance)]
        self.paths = _module_paths(self._files)  # Of the student's own modules, by import name.
        self.main = Module(MAIN)
        self._add(self.main, texts, ())

    def module(self, name: str) -> Module:
        if name not in self._modules:
            self._modules[name] = Module(name)
            self._add(self._modules[name], self._texts_at(self.paths[name]), ())
        return self._modules[name]

    def is_package(self, name: str) -> bool:
        return self.paths.get(name, name).rpartition("/")[2] in ("", "__init__.py")

    def absolute(self, path: str, importer: Module) -> str:
        """`path` without the dots of a relative import."""
        level = len(path) - len(path.lstrip("."))
        package = importer.name.split(".")
        kept = max(len(package) - level + self.is_package(importer.name), 0) if level else 0
        return ".".join([*package[:kept], path[level:]])

    def _add(self, module: Module, texts: list[_Text], running: tuple[str, ...]) -> None:
        for label, offset, text, file, is_cell in texts:
            self.budget.characters.spend(len(text))
            self.budget.escapes.spend(len(_ESCAPE.findall(text)))
            cell = read_cell(text)
            self.budget.statements.spend(len(cell.statements))
            errors = (s.error for s in cell.statements if s.error and not s.error.is_too_new)
            error = next(errors, None) if is_cell else None
            source = Source(label, cell.text, cell.python, offset)
            origin = Origin(self._filename(label), source, file, cell.magic, error)
            to_run: list[str] = []  # Each waits for the end of its top-level statement.
            for statement in cell.statements:
                while to_run and not statement.top:
                    self._run(module, to_run.pop(0), running)
                module.statements.append(statement)
                module.origins.append(origin)
                to_run += [statement.runs] if statement.runs else []
            for name in to_run:
                self._run(module, name, running)

    def _run(self, module: Module, file: str, running: tuple[str, ...]) -> None:
        """Put in the statements of a file that the notebook runs."""
        name = file.rpartition("/")[2]
        self.budget.steps.spend(len(self._files))
        paths = [path for path in self._files if path.rpartition("/")[2] in (name, f"{name}.py")]
        if not paths:
            self.absent.add(file)
        elif paths[0] not in running and len(running) < _DEEPEST_IMPORT:
            self._add(module, self._texts_at(paths[0]), (*running, paths[0]))

    def _texts_at(self, path: str) -> list[_Text]:
        self.budget.steps.spend(len(self._written.get(path, ())))
        if path in self._written or path not in self._beside:
            return self._written.get(path, [])  # Nothing, for a folder.
        self.budget.files.spend()
        self.files_read.add(path)
        try:
            return self._texts_of(read_document(path, self._beside[path]()), f"{path}, ", path)
        except InputError:
            return []  # Such as an empty __init__.py.

    def _texts_of(self, document: Document, label: str, file: str) -> list[_Text]:
        """Its cells of code, less those that write a file; these become that file."""
        texts = []
        for text in _cells(document, label, file):
            magic, arguments, body = magics.split_cell_magic(text.text)
            paths = [word.strip("'\"") for word in arguments if not word.startswith("-")]
            if magic in ("writefile", "file") and paths:
                path = str(PurePosixPath(paths[0]))
                earlier = self._texts_at(path) if {"-a", "--append"} & {*arguments} else []
                self._written[path] = [*earlier, text._replace(text=body, is_cell=False)]
            else:
                texts.append(text)
        return texts

    def _filename(self, label: str) -> str:
        filename = f"<{label}>"
        if filename in self._filenames:
            filename = f"<{label} ({len(self._filenames)})>"
        self._filenames.add(filename)
        return filename


def _cells(document: Document, label: str, file: str) -> Iterator[_Text]:
    if not document.is_notebook:
        for offset, text in magics.exported_cells(document.code):
            yield _Text(document.name, offset, text, file, is_cell=False)
        return
    for number, cell in enumerate(document.cells, start=1):
        if cell.kind == "code":
            yield _Text(f"{label}cell {number}", 0, cell.text, file, is_cell=True)


def _distance(path: str) -> tuple[bool, int, str]:
    return path.startswith(".."), path.count("/"), path


def _module_paths(paths: list[str]) -> dict[str, str]:
    """Each import name's file, or "" for a folder; of two files, the earlier in `paths`.

    Students extend `sys.path`, so `src/helpers.py` answers to `helpers` as well as `src.helpers`.
    """
    modules: dict[str, str] = {}
    for path in paths:
        if path.endswith(".py"):
            names = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(names)):
                if names[start] not in _RESERVED and all(map(str.isidentifier, names[start:])):
                    modules.setdefault(".".join(names[start:]), path)
    for module in list(modules):
        while module := module.rpartition(".")[0]:
            modules.setdefault(module, "")
    return modules
