"""The outputs and attached pictures of a notebook's cells."""

import base64
import json
import re
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

import msgspec

from nmtkit.results.outputs import Output

# The languages of the fenced blocks that hold a cell's output, and a raw cell.
TEXT_OUTPUT, HTML_OUTPUT, RAW_TEXT = "output", "output-html", "raw"
PICTURE = re.compile(r"(data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+)")
LONGEST_OUTPUT = 10_000  # So that a training log does not use up the room of the text below it.
UNREADABLE = "This cell's outputs or pictures cannot be read. See the notebook."

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_BARE_OBJECT = re.compile(r"<[\w.]+ (object|at 0x\w+)>")
_LONGEST_READ = 50 * LONGEST_OUTPUT  # Of a longer log, only the two ends are looked at.

Bundle = dict[str, Any]  # One value in several forms, by MIME type.


class StoredOutput(msgspec.Struct, gc=False):  # A cell may have a great many.
    name: str = ""  # "stdout" or "stderr", for what was printed.
    text: str | list[str] = ""
    data: Bundle = {}
    ename: str = ""
    evalue: str = ""


class StoredCell(msgspec.Struct):
    execution_count: Any = None
    outputs: list[StoredOutput] | None = None
    attachments: dict[str, Bundle] | None = None


class _Notebook(msgspec.Struct):
    cells: list[msgspec.Raw]


class SavedCells:
    """Decodes only the cells that are asked for, since a notebook's other outputs can be huge."""

    def __init__(self, content: bytes) -> None:
        self._content = content.removeprefix(b"\xef\xbb\xbf")

    def outputs(self, position: int) -> list[str]:
        """As Markdown."""
        if (cell := self.cell(position)) is None:
            return [f"[{UNREADABLE}]"]
        return [_as_markdown(output) for output in map(shown, cell.outputs or ()) if output]

    def with_attachments(self, position: int, text: str) -> str:
        """The text with each `attachment:NAME` replaced by the picture itself."""
        if "attachment:" not in text:
            return text
        if (cell := self.cell(position)) is None:
            return f"{text}\n\n[{UNREADABLE}]"
        # The longest first, because one name may be the start of another.
        for name, bundle in sorted((cell.attachments or {}).items(), key=lambda one: -len(one[0])):
            for spelling in (name, quote(name)):
                if picture := _picture(bundle):
                    # Once only: a picture that is named many times must not fill the memory.
                    text = text.replace(f"attachment:{spelling}", picture, 1)
        return text

    def cell(self, position: int) -> StoredCell | None:
        """None if it cannot be read."""
        try:
            if not self._content:
                return StoredCell()
            stored = self._cells[position]
            if isinstance(stored, msgspec.Raw):
                with suppress(ValueError):  # The quick decoder refuses half an emoji.
                    return msgspec.json.decode(stored, type=StoredCell)
                stored = json.loads(str(stored, "utf-8", "replace"))
            return msgspec.convert(stored, StoredCell)
        except (ValueError, RecursionError, LookupError, msgspec.ValidationError):
            return None

    @cached_property
    def _cells(self) -> list[Any]:
        try:
            return msgspec.json.decode(self._content, type=_Notebook).cells
        except msgspec.DecodeError:  # Python writes NaN into notebooks, which is not strict JSON.
            return list(json.loads(self._content.decode(errors="replace"))["cells"])


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def shown(output: StoredOutput) -> Output | None:
    """The richest form that a page can show without running or fetching anything."""
    data = output.data
    if picture := _picture(data):
        return Output("picture", picture)
    markup, plain = _text(data.get("text/html")), _text(output.text or data.get("text/plain"))
    says_nothing = not plain or _BARE_OBJECT.fullmatch(plain)
    if markup and len(markup) <= 3 * LONGEST_OUTPUT and ("<table" in markup or says_nothing):
        return Output("html", markup)
    if rich := _text(data.get("text/markdown") or data.get("text/latex")):
        return Output("markdown", _shortened(rich))
    if output.ename:
        return Output("text", _shortened(_text(f"{output.ename}: {output.evalue}")))
    if data.keys() - {"text/plain"} and says_nothing:
        return Output("notice", "This output cannot be shown here. See the notebook.")
    printed = _as_printed(plain)
    return Output("text", printed) if printed else None


def _as_markdown(output: Output) -> str:
    if output.kind in ("text", "html"):
        return fenced(output.content, TEXT_OUTPUT if output.kind == "text" else HTML_OUTPUT)
    return {"picture": "![Output]({})", "notice": "[{}]", "markdown": "{}"}[output.kind].format(
        output.content
    )


def _as_printed(text: str) -> str:
    skipped = max(0, len(text) - _LONGEST_READ)
    if skipped:
        text = text[: _LONGEST_READ // 2] + "\n[...]\n" + text[-_LONGEST_READ // 2 :]
    # A progress bar writes its line again after each carriage return.
    lines = _COLOURS.sub("", text).rstrip().split("\n")
    return _shortened("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines), skipped)


def _picture(bundle: Bundle) -> str:
    """As a `data:` address; empty if there is no picture."""
    for kind in _PICTURE_TYPES:
        if text := _text(bundle.get(kind)):
            is_markup = text.lstrip().startswith("<")
            encoded = base64.b64encode(text.encode()).decode() if is_markup else text
            return f"data:{kind};base64,{''.join(encoded.split())}"
    return ""


def _text(value: object) -> str:
    """A notebook stores a text whole or as a list of lines. It may hold half an emoji."""
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return text if text.isascii() else text.encode(errors="replace").decode()


def _shortened(text: str, skipped: int = 0) -> str:
    if len(text) <= LONGEST_OUTPUT:
        return text
    half = LONGEST_OUTPUT // 2
    left_out = len(text) - 2 * half + skipped
    return f"{text[:half]}\n[{left_out:,} characters left out]\n{text[-half:]}"
