"""`nmtkit init`: an editable copy of the built-in course, with a secret seed of its own."""

import argparse
import re
import secrets
import shutil
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.authoring.upgrade.originals import SETTINGS, archive, current_files, original_path
from nmtkit.course import ZONES
from nmtkit.course.paths import UNFINISHED_INIT
from nmtkit.files import write_atomically

_SEED_AND_ITS_COMMENT = re.compile(r"^(?:#.*\n)*seed *=.*$", re.MULTILINE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    """The course is made in a hidden folder, and moved out of it only when it is whole."""
    folder: Path = args.folder
    hidden = folder / UNFINISHED_INIT
    if not (hidden / SETTINGS).is_file():  # Or else an earlier run was killed while it moved.
        _require_empty(folder)
        _write_course(hidden)
    for path in sorted(hidden.glob("[!.]*"), key=lambda path: path.name == ZONES[0]):
        path.rename(folder / path.name)
    shutil.rmtree(hidden)
    print(f"Made a course in {folder}. Keep it private: it holds the solutions and the seed.")
    print("The other commands use it when you run them inside it, or with --course.")
    return 0


def _require_empty(folder: Path) -> None:
    """Hidden entries are allowed, so that a new git repository counts as empty."""
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(
            f"{folder} is in use, and nothing was changed. Name a new or empty folder."
        )


def _write_course(folder: Path) -> None:
    """If this fails, the empty folder stays, and tells the other commands so."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    files = current_files()
    files[original_path(__version__)] = archive(files)
    settings = files.pop(SETTINGS).decode("utf-8-sig").replace("\r\n", "\n")
    own = f"# This course's own secret.\nseed = {secrets.randbits(63)}"  # TOML's largest integer.
    files[SETTINGS] = _SEED_AND_ITS_COMMENT.sub(own, settings).encode()  # It is written last.
    try:
        for name, content in files.items():
            write_atomically(folder / name, content)
    except OSError:  # The disk may be full.
        shutil.rmtree(folder)
        folder.mkdir()
        raise
