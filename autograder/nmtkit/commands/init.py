"""`nmtkit init`: an editable copy of the built-in course, with a secret seed of its own."""

import argparse
import re
import secrets
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.authoring.upgrade.originals import ORIGINALS, SETTINGS, current_files, write_archive
from nmtkit.files import write_atomically

_SEED_AND_ITS_COMMENT = re.compile(r"^(?:#.*\n)*seed *=.*$", re.MULTILINE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    # Hidden entries are allowed, so that a new git repository counts as empty.
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(
            f"{folder} is in use, and nothing was changed. Name a new or empty folder."
        )

    files = current_files()
    for name, content in files.items():
        if name != SETTINGS:
            write_atomically(folder / name, content)
    write_archive(files, folder / ORIGINALS / f"{__version__}.tar.xz")
    # course.toml comes last, so that an interrupted copy is never a course with the public seed.
    own = (
        "# The release of nmtkit that this course is from. `nmtkit upgrade` sets it.\n"
        f'kit = "{__version__}"\n\n'
        f"# This course's own secret.\nseed = {secrets.randbits(63)}"  # TOML's largest integer.
    )
    settings = files[SETTINGS].decode("utf-8-sig").replace("\r\n", "\n")
    write_atomically(folder / SETTINGS, _SEED_AND_ITS_COMMENT.sub(own, settings))

    print(f"Made a course in {folder}. Keep it private: it holds the solutions and the seed.")
    print("The other commands use it when you run them inside it, or with --course.")
    return 0
