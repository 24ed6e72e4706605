"""Write an upgrade so that it can be killed at any moment, and run again.

A journal comes first and goes last. It has each file that changes, as it was and as it will be.
While it is there no other command opens the course, and `upgrade` sees the files as they were.
"""

from contextlib import suppress
from itertools import count
from pathlib import Path

from nmtkit.authoring.upgrade.originals import ORIGINALS, README, archive, read_archive
from nmtkit.course import ZONES
from nmtkit.course.paths import UPGRADE_JOURNAL
from nmtkit.files import write_atomically
from nmtkit.zips import Files, folder_files

_BEFORE, _AFTER = "before/", "after/"


def files_before_upgrade(root: Path) -> Files:
    """The course, as if an upgrade that was killed had not begun. Edits since then are kept."""
    files = _files_on_disk(root)
    if (root / UPGRADE_JOURNAL).exists():
        journal = read_archive((root / UPGRADE_JOURNAL).read_bytes(), root / UPGRADE_JOURNAL)
        for path in {name.partition("/")[2] for name in journal}:
            if files.get(path) == journal.get(_AFTER + path):
                files.pop(path, None)
                if _BEFORE + path in journal:
                    files[path] = journal[_BEFORE + path]
    return files


def write_upgrade(root: Path, before: Files, after: Files) -> Path:
    """Returns the archive that keeps every file which was changed or removed."""
    names = (f"{ORIGINALS}/before-upgrade-{number}.tar.xz" for number in count(1))
    backup = next(name for name in names if name not in before)
    replaced = _differing(before, after)
    after = after | {backup: archive(replaced)}
    journal = {_BEFORE + path: content for path, content in replaced.items()}
    journal |= {_AFTER + path: content for path, content in _differing(after, before).items()}
    write_atomically(root / UPGRADE_JOURNAL, archive(journal))

    on_disk = _files_on_disk(root)
    for path, content in _differing(after, on_disk).items():
        write_atomically(root / path, content)
    for path in (before.keys() | on_disk.keys()) - after.keys():
        (root / path).unlink(missing_ok=True)
        with suppress(OSError):  # The folder holds other files.
            (root / path).parent.rmdir()
    for folder in {(root / path).parent for path in after}:
        for half_written in folder.glob(".[0-9]*.part"):
            half_written.unlink()
    (root / UPGRADE_JOURNAL).unlink()
    return root / backup


def _differing(files: Files, others: Files) -> Files:
    return {path: content for path, content in files.items() if others.get(path) != content}


def _files_on_disk(root: Path) -> Files:
    files = {README: (root / README).read_bytes()} if (root / README).is_file() else {}
    for zone in ZONES:
        files |= folder_files(root / zone, zone)
    files.pop(UPGRADE_JOURNAL, None)
    return files
