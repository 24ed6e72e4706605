"""Folders and zips as one kind of tree.

A zip's members are read into memory and never unpacked under their own names, and links are never
followed, so no name or link can lead anywhere else.
"""

import io
import os
import re
import stat
import tempfile
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from nmtcourse.checking.extraction.limits import MEGABYTE
from nmtcourse.errors import InputError
from nmtkit.intake import limits

RESULTS_MARKER = ".nmtkit-results.json"
OTTER_MARKER = "__zip_filename__"
COURSE_PACKAGES = frozenset({"nmtcourse", "courselib"})
WORK_SUFFIXES = (".ipynb", ".py", ".zip")

_CLUTTER = frozenset(
    {"__macosx", "__pycache__", "desktop.ini", "node_modules", "site-packages", "thumbs.db"}
    | {OTTER_MARKER, *COURSE_PACKAGES}
)
_MEMBER_MARK = b"PK\x01\x02"  # Each member has one in the zip's directory.
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError)


class NotReadableHere(Exception):
    """This machine cannot read a file that was handed in. That is not the student's doing."""


class Node(ABC):
    """A file or a folder."""

    name: str
    is_folder: bool

    @property
    def suffix(self) -> str:
        stem, dot, suffix = self.name.rpartition(".")
        return (dot + suffix).lower() if stem and not self.is_folder else ""

    @property
    def stem(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def everything(self) -> list["Node"]:
        """What a folder holds, clutter included."""

    @abstractmethod
    def _open(self) -> IO[bytes]: ...

    def children(self) -> list["Node"]:
        """What a folder holds, by name, less what tools and operating systems leave there."""
        return [node for node in self._listing if not _is_clutter(node)]

    def clutter(self) -> list["Node"]:
        return list(filter(_is_clutter, self._listing))

    @cached_property
    def _listing(self) -> list["Node"]:
        inside = (node for node in self.everything() if not _is_results(node))
        return sorted(inside, key=lambda node: node.name)

    def blocks(self, size: int = MEGABYTE) -> Iterator[bytes]:
        try:
            with self._open() as stream:
                while block := stream.read(size):
                    yield block
        except InputError:
            raise
        except (OSError, ValueError, *_ZIP_ERRORS) as error:
            raise self._read_error(error) from error

    def _read_error(self, error: Exception) -> Exception:
        return InputError(f"{self.name} cannot be read ({error}). Upload it again.")

    def read(self, most: int) -> bytes:
        """The first `most` bytes."""
        return next(self.blocks(min(most, self.size + 1)), b"")


class OnDisk(Node):
    def __init__(self, path: Path, name: str = "") -> None:
        self.path = path
        self.name = printable(name or path.name)
        self.is_folder = False
        with suppress(OSError):
            self.is_folder = stat.S_ISDIR(path.lstat().st_mode)

    @property
    def size(self) -> int:
        with suppress(OSError):
            return self.path.lstat().st_size
        return 0

    def everything(self) -> list[Node]:
        try:
            return [OnDisk(path) for path in self.path.iterdir()]
        except OSError as error:
            raise self._read_error(error) from error

    def _read_error(self, error: Exception) -> Exception:
        cause = getattr(error, "strerror", None) or error
        return NotReadableHere(f"{printable(str(self.path))} cannot be read here: {cause}.")

    def _open(self) -> IO[bytes]:
        if not stat.S_ISREG(self.path.lstat().st_mode):
            raise _not_a_file(self.name)
        return self.path.open("rb")


class InZip(Node):
    def __init__(self, name: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo | None) -> None:
        self.name = name
        self.is_folder = info is None
        self._archive = archive
        self._info = info
        self._files: list[Node] = []  # A list, since a zip can hold two files of one name.
        self._folders: dict[str, InZip] = {}

    @classmethod
    def top_of(cls, name: str, file: IO[bytes]) -> "InZip":
        """The zip as a folder."""
        try:
            top = cls(name, zipfile.ZipFile(file), None)
        except (OSError, ValueError, *_ZIP_ERRORS) as error:
            raise InputError(
                f"{name} is cut off, or is not a zip ({error}). "
                "Upload it again, or upload the .ipynb notebook by itself."
            ) from error
        for info in top._archive.infolist():
            top._add(info)
        return top

    @property
    def size(self) -> int:
        return self._info.file_size if self._info else 0

    def everything(self) -> list[Node]:
        return [*self._files, *self._folders.values()]

    def unpacked_size(self) -> int:
        """Of the whole zip."""
        return sum(info.file_size for info in self._archive.infolist())

    def _add(self, info: zipfile.ZipInfo) -> None:
        path = _member_name(info).replace("\\", "/")
        names = [name for name in path.split("/") if name not in ("", ".", "..")]
        names = names[: 2 * limits.FOLDER_DEPTH]  # Still too deep, but cheap.
        file = names.pop() if names and not path.endswith("/") else None
        folder = self
        for name in names:
            if name not in folder._folders:
                folder._folders[name] = InZip(name, self._archive, None)
            folder = folder._folders[name]
        if file:
            folder._files.append(InZip(file, self._archive, info))

    def _open(self) -> IO[bytes]:
        if self._info is None or stat.S_ISLNK(self._info.external_attr >> 16):
            raise _not_a_file(self.name)
        # Python does not bound what one read of the other methods unpacks to.
        is_ordinary = self._info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if self._info.flag_bits & _ENCRYPTED or not is_ordinary:
            raise InputError(
                f"{self.name} is in a zip that has a password or an unusual kind of compression. "
                "Upload an ordinary zip, or the notebook by itself."
            )
        return self._archive.open(self._info)


class Walk:
    """Goes through one submission's files, within the limits of one submission."""

    def __init__(self, into_zips: bool, with_clutter: bool = False) -> None:
        self.problems: list[str] = []  # About the zips that could not be opened.
        self._into_zips, self._with_clutter = into_zips, with_clutter
        self._count = self._unpacked = 0

    def files(
        self, nodes: Iterable[Node], folder: str = "", zips: int = 0
    ) -> Iterator[tuple[str, Node]]:
        """Each file with its path; that of a zip's member goes through the zip's name."""
        for node in nodes:
            path = folder + node.name
            self._account_for(node, path)
            if opened := node if node.is_folder else self._as_zip(node, zips):
                inside = opened.children() + (opened.clutter() if self._with_clutter else [])
                yield from self.files(inside, f"{path}/", zips + (opened is not node))
            else:
                yield path, node

    def _account_for(self, node: Node, path: str) -> None:
        self._count += 1
        self._unpacked += node.size if isinstance(node, InZip) else 0
        if self._count > limits.FILES:
            raise _too_many_files()
        if path.count("/") > limits.FOLDER_DEPTH:
            raise limits.TooMuch(f"has folders nested more than {limits.FOLDER_DEPTH} deep")
        if self._unpacked > limits.UNPACKED_BYTES:
            raise limits.TooMuch(f"unpacks to more than {limits.UNPACKED_BYTES // MEGABYTE} MB")

    def _as_zip(self, node: Node, zips: int) -> InZip | None:
        try:
            if not (self._into_zips and is_zip(node)):
                return None
            if zips >= limits.ZIP_DEPTH:
                raise limits.TooMuch(f"has zips nested more than {limits.ZIP_DEPTH} deep")
            if node.size > limits.ZIP_BYTES:
                raise limits.TooMuch(f"has a zip of more than {limits.ZIP_BYTES // MEGABYTE} MB")
            content = node.read(limits.ZIP_BYTES)
            # Counted before they are listed, which for millions would take minutes. A virtual
            # environment is passed over unread, so it may have more.
            if content.count(_MEMBER_MARK) > 10 * limits.FILES:
                raise _too_many_files()
            return InZip.top_of(node.name, io.BytesIO(content))
        except limits.TooMuch:
            raise
        except InputError as error:
            self.problems.append(str(error))
            return None


def is_zip(node: Node) -> bool:
    """Checkpoints and Office documents are zips inside too, so the name has a say."""
    if node.is_folder or node.suffix not in (*WORK_SUFFIXES, ""):
        return False
    head = node.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
    return head.startswith(b"PK") or (node.suffix == ".zip" and not head.startswith(b"{"))


def is_code(node: Node) -> bool:
    """A notebook under any name, or a file that is named as a notebook or a script."""
    if re.search(r"\.(ipynb|py)\b", node.name.lower()):
        return True
    with suppress(InputError, NotReadableHere):
        return bool(re.match(rb'\W*\{\s*"(cells|metadata|nbformat\w*)"', node.read(200)))
    return False


@contextmanager
def open_zip(node: Node) -> Iterator[InZip]:
    """A zip that may be as large as a class's, and so is not read into memory."""
    if sum(block.count(_MEMBER_MARK) for block in node.blocks()) > limits.CLASS_FILES:
        raise limits.TooMuch(f"has more than {limits.CLASS_FILES:,} files")
    with ExitStack() as stack:
        if isinstance(node, OnDisk):
            file: IO[bytes] = stack.enter_context(node.path.open("rb"))
        else:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(node.blocks())
        yield InZip.top_of(node.name, file)


def printable(name: str) -> str:
    """A name on disk may be bytes that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _is_clutter(node: Node) -> bool:
    if node.name.startswith(("._", "~$")) or node.name.lower() in _CLUTTER:
        return True
    return node.name.startswith(".") and node.suffix not in WORK_SUFFIXES


def _is_results(node: Node, depth: int = 4) -> bool:
    """Whether it is a folder of earlier results, or holds nothing but such folders."""
    try:
        inside = node.everything() if node.is_folder and depth else []
    except NotReadableHere:
        return False
    if any(entry.name == RESULTS_MARKER for entry in inside):
        return True
    return bool(inside) and all(_is_results(entry, depth - 1) for entry in inside)


def _member_name(info: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 names without saying so."""
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _not_a_file(name: str) -> InputError:
    return InputError(f"{name} is a link or a device, not a file. Upload the notebook itself.")


def _too_many_files() -> InputError:
    return limits.TooMuch(f"has more than {limits.FILES:,} files and folders")
