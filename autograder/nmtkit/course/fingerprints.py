"""Hashes of what an answer key depends on: the kit's engine, and the course's cases."""

import hashlib
import sys
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import msgspec

import nmtcourse
import nmtkit
from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.course.catalogue import read_catalogue
from nmtkit.course.dependencies import meaning, used_files

# The folders that cannot change a result. All others count, so a new or renamed one does too.
_NOT_ENGINE = {
    nmtcourse: {"plots"},
    nmtkit: {"authoring", "commands", "feedback", "gradescope", "ledger", "platforms", "staff"},
}


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:20]


def engine_files() -> list[Path]:
    """The kit's code that a result depends on."""
    files = []
    for package, left_out in _NOT_ENGINE.items():
        folder = Path(package.__path__[0])
        found = sorted(folder.rglob("*.py"))
        files += [path for path in found if path.relative_to(folder).parts[0] not in left_out]
    return files


@cache
def _engine_fingerprint() -> str:
    from importlib.metadata import version  # It is slow to import, and only grading needs it.

    sources = [path.read_bytes() for path in engine_files()]
    return digest(sources, version("torch"), sys.version_info[:2])


def cases_fingerprint(assignment: Assignment, device: str) -> str:
    """Of what decides the cases and their answers, apart from the seed."""
    meanings = list(used_files(assignment).values())
    return digest(_engine_fingerprint(), meanings, assignment.functions, device)


def catalogue_fingerprint(assignment: Assignment, *, wording: bool = True) -> str:
    """The order of the mistakes counts, since the first that fits is named."""
    entries = []
    for id, entry in toml_table(assignment.mistakes).items():
        if isinstance(entry, dict) and not wording:
            entry = {key: entry[key] for key in entry.keys() - {"name", "nudge"}}
        entries.append((id, msgspec.json.encode(entry, order="sorted")))
    return digest(entries, *_what_is_edited(assignment))


def _what_is_edited(assignment: Assignment) -> list[str]:
    """Empty while every entry edits the reference's own code, so freezing it changes nothing."""
    found = [meaning(path) for path in assignment.frozen]
    with suppress(OSError, InputError):  # Their readers will say what is wrong.
        found = [each for each in found if each != meaning(assignment.reference)]
        found += read_catalogue(assignment).set_aside
    return found


def toml_table(path: Path) -> dict[str, object]:
    """What a TOML file says, whatever its comments and layout. Empty if there is no such file."""
    return _decoded(path.read_bytes()) if path.is_file() else {}


@lru_cache(maxsize=64)
def _decoded(content: bytes) -> dict[str, object]:
    try:
        return msgspec.toml.decode(content.decode("utf-8-sig"), type=dict[str, object])
    except (UnicodeDecodeError, msgspec.DecodeError):  # Its reader will say what is wrong.
        return {"unreadable": content}
