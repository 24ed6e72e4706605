"""The files that a lesson points at: each must reach students, or the build stops."""

import ast
import base64
import mimetypes
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from nbformat import NotebookNode

import nmtcourse
from nmtcourse.errors import InputError
from nmtcourse.resources import data_dir
from nmtkit.authoring.handout.source import AuthoredModule
from nmtkit.course import FILES, LIBRARY, Assignment, Course
from nmtkit.zips import visible_files

DATA = "nmtcourse/data"
LARGEST_EMBEDDED_BYTES = 500_000  # A larger picture would make every submission slow to upload.

_MARKDOWN = MarkdownIt("commonmark")
_FORMULA_OR_CODE = re.compile(r"(`+)[^`].*?\1|\$\$.*?\$\$|\$[^$\n]+\$", re.DOTALL)
_LINK_WITH_A_SPACE = re.compile(r"\]\((\S[^()\n]* [^()\n]*\.\w{2,5})\)")


class _Link(NamedTuple):
    address: str
    is_picture: bool


class _Links(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[_Link] = []
        self.text = ""
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        addresses = [value for key, value in attrs if key in ("href", "src") and value]
        self.found += [_Link(address, tag == "img") for address in addresses]

    def handle_data(self, data: str) -> None:
        self.text += data


def resolve_links(cells: list[NotebookNode], assignment: Assignment) -> None:
    """Check every link, and put each picture inside its cell, since Colab shows no other kind."""
    shipped = _handout_paths(assignment.course)
    beside = {
        path.relative_to(folder).as_posix()
        for folder in (assignment.lesson_dir, assignment.course.assignments_dir)
        for path in visible_files(folder)
    }
    for cell in cells:
        if cell.cell_type == "code":
            _check_code(cell.source, shipped, beside, assignment)
        elif cell.cell_type == "markdown":
            for link in _local_links(cell.source, assignment):
                name = posixpath.normpath(unquote(urlsplit(link.address).path))
                before = cell.source
                if link.is_picture and (picture := _small_picture(name, shipped, assignment)):
                    cell.source = _with_picture(cell.source, link.address, picture)
                if cell.source == before and name not in shipped:
                    raise _not_shipped(name, assignment)


def shipped_folders(course: Course) -> dict[str, Path]:
    """Those that students get whole, by their names in the handout."""
    return {
        "nmtcourse": Path(nmtcourse.__file__).parent,
        DATA: data_dir(),
        FILES: course.files_dir,
        LIBRARY: course.library_dir,
    }


def _handout_paths(course: Course) -> set[str]:
    """Its files and folders. A notebook that is not released yet will be there in time."""
    paths = [
        Path(name, path.relative_to(folder))
        for name, folder in shipped_folders(course).items()
        for path in visible_files(folder)
    ]
    names = {part.as_posix() for path in paths for part in (path, *path.parents)}
    notebooks = {each.notebook_name for each in course.assignments}
    return names | notebooks | {"README.md", "requirements.txt"}


def _local_links(text: str, assignment: Assignment) -> list[_Link]:
    links = _Links(_MARKDOWN.render(_FORMULA_OR_CODE.sub("", text)))
    if unread := _LINK_WITH_A_SPACE.search(links.text):
        raise InputError(
            f"{assignment.lesson} links to {unread[1]}, and Markdown does not read a link with a "
            "space in it. Write %20 for each space."
        )
    external = re.compile(r"#|//|(?!file:|attachment:)[a-z][a-z+.-]+:", re.IGNORECASE)
    return [link for link in dict.fromkeys(links.found) if not external.match(link.address)]


def _small_picture(name: str, shipped: set[str], assignment: Assignment) -> Path | None:
    """It may be in `files/`, or beside the lesson."""
    path = (assignment.course.assignments_dir if name in shipped else assignment.lesson_dir) / name
    is_picture = (mimetypes.guess_type(name)[0] or "").startswith("image/") and path.is_file()
    return path if is_picture and path.stat().st_size <= LARGEST_EMBEDDED_BYTES else None


def _with_picture(text: str, address: str, picture: Path) -> str:
    content = base64.b64encode(picture.read_bytes()).decode()
    embedded = f"data:{mimetypes.guess_type(picture.name)[0]};base64,{content}"
    written = "|".join(map(re.escape, {address, unquote(address)}))
    before = r"""(!\[[^\]]*\]\(\s*<?|\bsrc\s*=\s*["']?|^ *\[[^\]]+\]:\s*<?)"""
    pattern = re.compile(rf"""{before}(?:{written})(?![^\s)>"'])""", re.MULTILINE)
    return pattern.sub(lambda match: match[1] + embedded, text)


def _check_code(source: str, shipped: set[str], beside: set[str], assignment: Assignment) -> None:
    """A path that starts with `files/` is a link, and so is the name of a file by the lesson."""
    for statement in _statements(source, assignment):
        for name in _named_files(statement):
            is_wanted = name in beside or re.fullmatch(rf"({FILES}|{LIBRARY})/[^*?{{%]+\.\w+", name)
            is_package = name.endswith(".py") and name.removesuffix(".py") in shipped
            if is_wanted and name not in shipped and not is_package:
                raise _not_shipped(name, assignment)


def _statements(cell: str, assignment: Assignment) -> list[ast.stmt]:
    with suppress(SyntaxError, ValueError):  # Few cells have IPython's syntax, and it is slow.
        return ast.parse(cell).body
    from IPython.core.inputtransformer2 import TransformerManager

    origin = f"A code cell of {assignment.lesson}, which starts {cell.strip()[:40]!r},"
    return AuthoredModule.parse(TransformerManager().transform_cell(cell), origin).statements


def _named_files(node: ast.AST) -> Iterator[str]:
    """Each whole string, and the file of each imported module."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value.removeprefix("./")
    elif isinstance(node, ast.Import):
        yield from (f"{alias.name.replace('.', '/')}.py" for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield f"{node.module.replace('.', '/')}.py"
    elif not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from _named_files(child)


def _not_shipped(name: str, assignment: Assignment) -> InputError:
    course = assignment.course
    return InputError(
        f"{assignment.lesson} refers to {name}, which is not in the handout. Put data and pictures "
        f"in {course.files_dir} and write {FILES}/NAME; put code in {course.library_dir} and "
        f"import it from {LIBRARY}. For another notebook, write [[file: ASSIGNMENT]]."
    )
