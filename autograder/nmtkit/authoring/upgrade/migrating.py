"""Rewrite an earlier release's files so that this release reads them, with the same scores."""

import re
from collections.abc import Callable
from contextlib import suppress

import msgspec
import tomlkit

from nmtkit.authoring.upgrade.merging import is_text, plain, with_line_ends_of
from nmtkit.authoring.upgrade.originals import SETTINGS
from nmtkit.course import ZONES, migrations
from nmtkit.zips import Files

_STEPS = {
    re.escape(SETTINGS): migrations.migrate_settings,
    rf"{ZONES[0]}/[^/]+/questions\.toml": migrations.migrate_questions,
    rf"{ZONES[1]}/mistakes/[^/]+\.toml": migrations.migrate_catalogue,
}
_MOVED_MODULES = {
    b"nmtkit.grading.cases": b"nmtkit.checks.cases",
    b"nmtkit.grading.compare": b"nmtkit.checks",
    b"nmtkit.grading.plugin": b"nmtkit.checks.plugin",
    b"nmtkit.grading.student": b"nmtkit.checks",
    b"nmtkit.worker.values": b"nmtcourse.checking.values",
}


def migrated(files: Files, kit: str) -> Files:
    """The files of a course of the release `kit`."""
    if not migrations.needs_migration(kit):
        return files
    return {path: _migrated(path, content) for path, content in files.items()}


def _migrated(path: str, content: bytes) -> bytes:
    if path.endswith(".py"):
        return _with_todays_imports(content)
    for pattern, step in _STEPS.items():
        if re.fullmatch(pattern, path) and is_text(content):
            with suppress(msgspec.DecodeError):  # Its reader will say what is wrong.
                return _after(step, content)
    return content


def _with_todays_imports(code: bytes) -> bytes:
    if b"nmtkit.grading.student" in code:
        code = re.sub(rb"\bComplaint\b", b"Mismatch", code)
    for old, new in _MOVED_MODULES.items():
        code = code.replace(old, new)
    return code


def _after(step: Callable[[migrations.Table], None], content: bytes) -> bytes:
    """tomlkit keeps the comments, but is too slow to ask whether anything changes."""
    table = msgspec.toml.decode(plain(content))
    step(table)
    if table == msgspec.toml.decode(plain(content)):
        return content
    document = tomlkit.parse(plain(content).decode())
    step(document)
    return with_line_ends_of(content, document.as_string().encode())
