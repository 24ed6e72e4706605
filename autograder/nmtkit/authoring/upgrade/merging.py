"""Merge the instructor's edits to a file with the kit's, line by line, as git does."""

import codecs
import tempfile

import pygit2
from pygit2.enums import FileMode

from nmtkit import __version__
from nmtkit.authoring.upgrade.conflicts import YOURS


def is_text(content: bytes) -> bool:
    try:
        return "\0" not in content.decode()
    except UnicodeDecodeError:
        return False


def plain(content: bytes) -> bytes:
    """Without what saving on Windows adds to a text, which is no edit."""
    if not is_text(content):
        return content
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def with_line_ends_of(yours: bytes, text: bytes) -> bytes:
    return text.replace(b"\n", b"\r\n") if b"\r\n" in yours else text


def merged(original: bytes, yours: bytes, new: bytes) -> bytes:
    """Three texts as one, with your line ends. Lines that both changed are marked as a conflict."""
    versions = {"original": original, YOURS: yours, f"nmtkit {__version__}": new}
    with tempfile.TemporaryDirectory() as scratch:
        store = pygit2.init_repository(scratch, bare=True)
        base, ours, theirs = (
            pygit2.IndexEntry(label, store.create_blob(plain(content)), FileMode.BLOB)
            for label, content in versions.items()
        )
        result = store.merge_file_from_index(base, ours, theirs, use_deprecated=False)
        store.free()
    assert result is not None and not isinstance(result, str)
    return with_line_ends_of(yours, (result.contents or "").encode())
