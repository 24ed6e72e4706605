"""Which of a course's files one assignment's checks use, and what each file means to them."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nmtkit.course import FILES, LIBRARY, Assignment, Course
from nmtkit.zips import visible_files

_LIBRARY_IMPORT = re.compile(rf"^ *((?:from|import) {LIBRARY}\b(?:[^(\n]*\([^)]*\)|.*))", re.M)
_PACKAGE_NAMES = ("nmtgraders", "nmtsolutions", LIBRARY)
_MODULE_NAME = re.compile(rf"(?:{'|'.join(_PACKAGE_NAMES)})(\.\w{{1,99}})+")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class _Code(NamedTuple):
    meaning: str  # The same for two texts that differ only in comments, layout and docstrings.
    imports: frozenset[tuple[int, str]]  # (leading dots, dotted name) of a module or a name in one.
    strings: set[str]


def used_files(assignment: Assignment) -> dict[Path, str]:
    """The hidden tests, the reference, and all that they use, each with a hash of its meaning."""
    course = assignment.course
    waiting = [assignment.hidden_tests, assignment.reference, *_taught_modules(assignment)]
    modules: dict[Path, _Code] = {}
    while waiting:
        if (path := waiting.pop()) not in modules and path.is_file():
            modules[path] = _read(path.read_bytes())
            waiting += _import_places(modules[path].imports, path.parent, _packages(course))
    used = {path: code.meaning for path, code in modules.items()}
    strings = set().union(*(code.strings for code in modules.values()))
    for path in _data_files(assignment, strings):
        used[path] = hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    return dict(sorted(used.items()))


def meaning(path: Path) -> str:
    """A hash of the code in this file, apart from its comments, layout and docstrings."""
    return _read(path.read_bytes()).meaning


def _taught_modules(assignment: Assignment) -> Iterator[Path]:
    """The course's library modules that the lesson imports: a student's functions may use them."""
    course = assignment.course
    if course.library_dir.is_dir() and assignment.lesson.is_file():
        for path in (assignment.lesson, *course.fragments.values()):
            for line in _LIBRARY_IMPORT.findall(path.read_text("utf-8", errors="replace")):
                yield from _import_places(
                    _read(line.encode()).imports, path.parent, _packages(course)
                )


def _packages(course: Course) -> tuple[Path, ...]:
    """In the order of `_PACKAGE_NAMES`."""
    return course.graders_dir, course.solutions_dir, course.library_dir


@lru_cache(maxsize=512)
def _import_places(
    imports: frozenset[tuple[int, str]], folder: Path, packages: tuple[Path, ...]
) -> set[Path]:
    """The files that a module in `folder` would load for these imports, if they exist."""
    places = set()
    for dots, name in imports:
        top, *rest = parts = name.split(".")
        if dots:
            place = folder.joinpath(*[".."] * (dots - 1)).resolve()
        elif top in _PACKAGE_NAMES:
            place, parts = packages[_PACKAGE_NAMES.index(top)], rest
        else:  # A module may import one that lies beside it.
            places.add(folder / f"{top}.py")
            continue
        for part in parts:
            places |= {place / "__init__.py", place / f"{part}.py"}
            place /= part
        places.add(place / "__init__.py")
    return places


def _data_files(assignment: Assignment, strings: set[str]) -> Iterator[Path]:
    """Those that the code names, by their own name or by that of a folder that they are in.

    Code may also work a name out. So a file beside the code counts unless it is named after
    another assignment, and so do all the files in `files/` if the code names that and no more.
    """
    course = assignment.course
    words = {word for text in strings for word in text.split("/")}
    others = course.settings.assignments.keys() - {assignment.name}
    folders = [course.graders_dir, course.library_dir, *[course.files_dir] * (FILES in words)]
    for folder in folders:
        data = [path for path in visible_files(folder) if path.suffix != ".py"]
        names = {path: {*path.relative_to(folder).parts, path.stem} for path in data}
        named = [path for path in data if names[path] & words]
        yield from named
        if folder != course.files_dir or not named:
            yield from (path for path in data if not names[path] & others)


@lru_cache(maxsize=512)
def _read(source: bytes) -> _Code:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Whoever imports it will say what is wrong.
        return _Code(hashlib.sha256(source).hexdigest(), frozenset(), set())
    imports: set[tuple[int, str]] = set()
    strings: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED):
            _normalise_docstring(node)
        elif isinstance(node, ast.Import):
            imports |= {(0, alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            imports |= {(node.level, prefix + alias.name) for alias in node.names}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.add(node.value)
    imports |= {(0, text) for text in strings if _MODULE_NAME.fullmatch(text)}
    return _Code(hashlib.sha256(_spelled(tree).encode()).hexdigest(), frozenset(imports), strings)


def _spelled(node: object) -> str:
    """The same text under every Python, which `ast.dump` and `ast.unparse` do not give."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Some versions put empty pieces into an f-string.
        return "f" + _spelled([part for part in node.values if _spelled(part) != "''"])
    if isinstance(node, ast.AST):
        fields = (f"{name}={_spelled(value)}" for name, value in ast.iter_fields(node) if value)
        return f"{type(node).__name__}({','.join(fields)})"
    return f"[{','.join(map(_spelled, node))}]" if isinstance(node, list) else ascii(node)


def _normalise_docstring(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef,
) -> None:
    """Drop it, unless it is a test's: that one is the rule that a student reads in feedback."""
    if (docstring := ast.get_docstring(node)) is not None:
        is_test = isinstance(node, ast.FunctionDef) and node.name.startswith("test")
        node.body[:1] = [ast.Expr(ast.Constant(" ".join(docstring.split())))] * is_test
