"""What an upgrade changes in course.toml: the release, and new assignments. No setting moves."""

import re
from pathlib import Path

import msgspec
import tomlkit

from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.authoring.upgrade.merging import plain, with_line_ends_of
from nmtkit.authoring.upgrade.originals import SETTINGS, original_path
from nmtkit.course.migrations import release_numbers
from nmtkit.zips import Files


def release_of(files: Files, root: Path) -> str:
    """If `kit` is missing, the course's newest originals say. Release 0.1.0 wrote neither."""
    found = (re.fullmatch(original_path(r"(\d[\w.+]*)"), path) for path in files)
    newest = max((match[1] for match in found if match), key=release_numbers, default="0.1.0")
    try:
        return str(msgspec.toml.decode(plain(files[SETTINGS])).get("kit", newest))
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{root / SETTINGS} cannot be read: {error}") from error


def assignment_names(settings: bytes) -> list[str]:
    return list(msgspec.toml.decode(plain(settings)).get("assignments", ()))


def upgraded_settings(yours: bytes, new: bytes, added: list[str]) -> bytes:
    """Your text with its comments. The `added` assignments come last, so no number changes."""
    document = tomlkit.parse(plain(yours).decode())
    if "kit" in document:
        document["kit"] = __version__
        text = document.as_string()
    else:
        note = "The release of nmtkit that this course is from. `nmtkit upgrade` sets it."
        text = f'kit = "{__version__}"  # {note}\n\n{document.as_string()}'
    tables = msgspec.toml.decode(plain(new))["assignments"]
    for name in added:
        table = {"released": False, **tables[name]} | {"released": False}
        text = f"{text.rstrip()}\n\n{tomlkit.dumps({'assignments': {name: table}})}"
    try:
        msgspec.toml.decode(text)
    except msgspec.DecodeError as error:
        raise InputError(
            "New assignments cannot be added to course.toml. Write each of its assignments as a "
            f"table, [assignments.NAME], and upgrade again. Nothing was changed. ({error})"
        ) from error
    return with_line_ends_of(yours, text.encode())
