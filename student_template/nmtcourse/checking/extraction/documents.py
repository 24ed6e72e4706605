"""Read a notebook or a script into cells, or say what the file is instead."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import msgspec

from nmtcourse.checking.extraction import limits
from nmtcourse.errors import InputError

WHAT_TO_UPLOAD = (
    "Hand in the notebook itself: in Jupyter, save it and upload the .ipynb file; "
    "in Colab, choose File > Download > Download .ipynb."
)
_OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"\s*<(?i:!doctype|html|head|body|meta|\?xml|!--)": "a web page",
    rb"PK\x03\x04": "a zip archive or an Office document",
    rb"\{\\rtf": "a rich-text document",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"\xff\xfe|\xfe\xff": "text saved as UTF-16 and not as UTF-8",
}
# Python's json writes these and strict JSON forbids them: NaN in a plot, half an emoji in a log.
_NOT_A_NUMBER = re.compile(rb"(?<=[\s:\[,-])(?:NaN|Infinity)(?=\s*[,\]}])")
_SURROGATE = re.compile(rb"(?<=\\u)[dD][89a-fA-F]\w\w")
_MOST_COMMAS = 1_000_000  # In one cell's source, and so the most lines that are built for it.
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "markdown" or "raw".
    text: str
    id: str = ""


@dataclass(frozen=True)
class Document:
    """A notebook without its outputs, or a script as one cell of code."""

    name: str
    cells: tuple[Cell, ...]
    is_notebook: bool

    @classmethod
    def script(cls, name: str, text: str) -> "Document":
        limits.check_code_size(len(text))
        return cls(name, (Cell("code", _tidy(text)),), is_notebook=False)

    @property
    def code(self) -> str:
        return "\n".join(cell.text for cell in self.cells if cell.kind == "code")


# Only these fields are built; the decoder steps over outputs and metadata without copying them.
class _StoredCell(msgspec.Struct):
    cell_type: str
    source: msgspec.Raw = msgspec.Raw(b"null")
    id: msgspec.Raw = msgspec.Raw(b"")


class _StoredNotebook(msgspec.Struct):
    cells: list[_StoredCell]


def read_bytes(path: Path) -> bytes:
    try:
        limits.check_file_size(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from error


def read_document(name: str, content: bytes) -> Document:
    """Tell a notebook from a script by its content, since files get renamed."""
    content = content.removeprefix(_BYTE_ORDER_MARK)
    if not re.search(rb"\S", content):
        raise InputError(f"{name} is empty. {WHAT_TO_UPLOAD}")
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, content):
            raise InputError(f"{name} is {kind}, so it cannot be graded. {WHAT_TO_UPLOAD}")
    if re.match(rb"\s*\{", content):
        return _read_notebook(name, content)
    suffixes = PurePosixPath(name.lower()).suffixes
    if ".py" in suffixes or re.search(rb"(?m)^(def|import|from) \w", content):
        # Only comments and messages are likely to hold letters in another encoding.
        return Document.script(name, content.decode(errors="replace"))
    raise InputError(f"{name} is neither a notebook nor Python code. {WHAT_TO_UPLOAD}")


def _read_notebook(name: str, content: bytes) -> Document:
    if content.count(b'"cell_type"') > limits.CELLS:
        raise InputError(
            f"{name} has more than the limit of {limits.CELLS:,} cells. Delete those that you do "
            "not need, and hand it in again."
        )
    try:
        cells = tuple(Cell(c.cell_type, _text_of(c), _id_of(c)) for c in _stored_cells(content))
    except msgspec.ValidationError as error:
        raise InputError(
            f"{name} is JSON, but not a Jupyter notebook ({error}). {WHAT_TO_UPLOAD}"
        ) from error
    except RecursionError as error:
        raise InputError(f"{name} is nested too deeply to be a notebook.") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(
            f"{name} is cut off or damaged ({error}). Save it again, check that it opens, "
            "and upload the .ipynb file again."
        ) from error
    limits.check_code_size(sum(len(cell.text) for cell in cells if cell.kind == "code"))
    return Document(name, cells, is_notebook=True)


def _stored_cells(content: bytes) -> list[_StoredCell]:
    try:
        notebook = msgspec.json.decode(content, type=_StoredNotebook)
    except msgspec.DecodeError:
        strict = _SURROGATE.sub(b"fffd", _NOT_A_NUMBER.sub(b"0", content))
        notebook = msgspec.json.decode(strict, type=_StoredNotebook)
    return notebook.cells[: limits.CELLS]


def _text_of(cell: _StoredCell) -> str:
    source = bytes(cell.source)
    if source.count(b",") > _MOST_COMMAS:
        limits.check_code_size(len(source))
    lines = msgspec.json.decode(source.decode(errors="replace"), type=str | list[str] | None)
    return _tidy("".join(lines or ""))


def _id_of(cell: _StoredCell) -> str:
    return bytes(cell.id)[:66].decode(errors="replace").strip('"')


def _tidy(text: str) -> str:
    """With plain newlines, so that Python and we count lines alike."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
