"""Keep the course's secrets out of the handout, however they came to lie among its files.

This finds slips: copies, links and archives. It does not find a solution that is written anew.
"""

import ast
import html
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path, PurePosixPath

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.links import shipped_folders
from nmtkit.authoring.handout.source import DEFINITIONS
from nmtkit.course import FILES, LIBRARY, Assignment, Course
from nmtkit.gradescope.layout import KIT
from nmtkit.zips import Files, visible_files

_FEWEST_WORDS = 12  # A shorter piece of code could be anybody's.
_SHORTEST_SEED = 10**9  # And so could a smaller number.
_LARGEST_BYTES = 64 << 20  # A larger file is a model or a corpus, and is not searched.
_MOST_LISTED = 10
_NOT_WORDS = re.compile(r"\\[nrt]|</?span[^>]*>")  # In a notebook's JSON, and in its page.
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_KNOWN_BY_PATH = {
    f"{KIT}/nmtsolutions/*": "a Gradescope bundle",
    "record.json": "a student's result",
    "answers/*/*.msgpack": "an answer key",
}


def refuse_output_in_course(course: Course, out: Path) -> None:
    """What a build writes there would be shipped, or packed, by the next one."""
    for folder in (*shipped_folders(course).values(), *course.zones):
        if out.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{out} is inside {folder}, whose files go into the handout or the bundles. "
                "Nothing was built. Name a folder outside it, such as `build` beside `assignments`."
            )


def refuse_secrets(course: Course, handout: Files) -> None:
    secrets = Secrets(course)
    # The lessons and the library may share lines with an instructor's own solution.
    found = [
        f"{path} holds {secret}"
        for path, content in handout.items()
        if (secret := secrets.in_file(path, content, path.startswith((FILES, LIBRARY))))
    ]
    if found:
        more = [f"and {len(found) - _MOST_LISTED} more"] * (len(found) > _MOST_LISTED)
        raise InputError(
            "The handout would give a secret away, so nothing was built. Students get everything "
            f"in {course.files_dir} and {course.library_dir}. Take these out:\n  "
            + "\n  ".join([*found[:_MOST_LISTED], *more])
        )


class Secrets:
    """Texts are compared word by word, so layout, line ends and markup hide nothing."""

    def __init__(self, course: Course) -> None:
        seed = abs(course.settings.seed)
        self._seed = str(seed).encode() if seed >= _SHORTEST_SEED else None
        self._pieces = {
            words: what
            for text, what in _secret_texts(course)
            if len((words := _words(text)).split()) >= _FEWEST_WORDS
        }

    def in_file(self, path: str, content: bytes, copies_too: bool = True) -> str:
        """What secret it holds, also inside an archive; empty if none."""
        for name, inner in _with_members(path, content):
            for pattern, what in _KNOWN_BY_PATH.items():
                if PurePosixPath(name).match(pattern):
                    return what
            if self._seed and self._seed in inner:
                return "the seed"
            if copies_too and b"\0" not in inner and len(inner) <= _LARGEST_BYTES:
                words = _words(inner.decode(errors="replace"))
                if found := next((w for piece, w in self._pieces.items() if piece in words), ""):
                    return found
        return ""


def _secret_texts(course: Course) -> Iterator[tuple[str, str]]:
    whole = [course.assignments_dir / "course.toml", *visible_files(course.graders_dir, "[!_]*.py")]
    for assignment in course.assignments:
        whole += [assignment.mistakes, assignment.warmups, assignment.lesson_dir / "questions.toml"]
        yield from _solutions(assignment)
    for path in filter(Path.is_file, whole):
        yield path.read_text("utf-8-sig", errors="replace"), f"a copy of {path}"


def _solutions(assignment: Assignment) -> Iterator[tuple[str, str]]:
    """Each graded definition by itself, as a solved notebook has them."""
    for path in (assignment.reference, *assignment.frozen, *assignment.alternatives):
        with suppress(OSError, SyntaxError, ValueError):  # It may be unreleased, and unfinished.
            text = path.read_text("utf-8-sig")
            for node in ast.parse(text).body:
                if isinstance(node, DEFINITIONS) and node.name in assignment.functions:
                    start = node.body[0].end_lineno if ast.get_docstring(node) else node.lineno
                    body = "\n".join(text.split("\n")[start : node.end_lineno])
                    yield body, f"a solution of {node.name}, in {assignment.name}"


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", html.unescape(_NOT_WORDS.sub(" ", text))))


def _with_members(path: str, content: bytes, depth: int = 3) -> Iterator[tuple[str, bytes]]:
    yield path, content
    if depth:
        for name, inner in _members(content):
            yield from _with_members(name, inner, depth - 1)


def _members(content: bytes) -> Iterator[tuple[str, bytes]]:
    """None, unless it is a zip or a tar archive that can be opened."""
    with suppress(*_DAMAGED, RuntimeError):  # The last is for a password.
        if zipfile.is_zipfile(BytesIO(content)):
            with zipfile.ZipFile(BytesIO(content)) as zipped:
                small = (one for one in zipped.infolist() if one.file_size <= _LARGEST_BYTES)
                yield from ((one.filename, zipped.read(one)) for one in small)
        else:
            with tarfile.open(fileobj=BytesIO(content)) as tar:
                for one in filter(tarfile.TarInfo.isfile, tar):
                    if one.size <= _LARGEST_BYTES and (file := tar.extractfile(one)):
                        yield one.name, file.read()
