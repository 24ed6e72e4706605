"""A name for each submission that is safe and its own."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping

_LONGEST_BYTES = 120
# The results folder has files of its own beside the submissions' folders.
_TAKEN = re.compile(r"marks$|.*\.(csv|html)$|.*-feedback\.zip$", re.I)
_UNSAFE = re.compile(r'[<>:"/\\|?*]')
_WINDOWS_DEVICE = re.compile(r"(aux|con|nul|prn|com\d|lpt\d)(\.|$)", re.I)

_DRAFT = re.compile(r"(backup|checkpoint|copy|draft|old|scratch|untitled)\d*")


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def is_draft(name: str) -> bool:
    return any(map(_DRAFT.fullmatch, words(name)))


def safe(name: str) -> str:
    """Usable as a folder's name on any system, and as a spreadsheet's cell."""
    name = unicodedata.normalize("NFC", name)
    name = "".join(letter if letter.isprintable() else "_" for letter in _UNSAFE.sub("_", name))
    name = name.encode()[:_LONGEST_BYTES].decode(errors="ignore").lstrip().rstrip(". ")
    needs_prefix = name[:1] in "=+-@." or _TAKEN.match(name) or _WINDOWS_DEVICE.match(name)
    return f"_{name}" if needs_prefix else name


def unique(wanted: list[tuple[str, str, str]], earlier: Mapping[str, str]) -> list[str]:
    """A name for each (name, source, a word that tells it from a namesake).

    `earlier` has the source of each row that exists. That source keeps its row. Otherwise, the
    first to want a name gets it as it is.
    """
    by_source = {source: name for name, source in earlier.items()}
    plain = [safe(name) for name, _, _ in wanted]
    former = [by_source.get(source, "") for _, source, _ in wanted]
    former = [
        old if old.startswith(f"{new} (") or old == new else ""
        for old, new in zip(former, plain, strict=True)
    ]
    chosen: dict[int, str] = {}
    taken = {""}
    for position, name in itertools.chain(enumerate(former), enumerate(plain)):
        if position not in chosen and _folded(name) not in taken:
            chosen[position] = name
            taken.add(_folded(name))
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for position, (name, (_, _, mark)) in enumerate(zip(plain, wanted, strict=True)):
        if position not in chosen:
            marks = itertools.chain([safe(mark[:20])] if mark else [], numbers[_folded(name)])
            options = (f"{name} ({mark})" for mark in marks)
            chosen[position] = next(option for option in options if _folded(option) not in taken)
            taken.add(_folded(chosen[position]))
    return [chosen[position] for position in range(len(wanted))]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())
