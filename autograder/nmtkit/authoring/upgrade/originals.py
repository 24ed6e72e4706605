"""A course's files as a release of the kit wrote them.

A course keeps the original that it came from. Release 0.1.0 kept none, so the built-in course has
that one. They hold solutions, which is why they lie among the solutions.
"""

import lzma
import tarfile
from io import BytesIO
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.authoring.handout.texts import render
from nmtkit.course import ZONES, Course
from nmtkit.files import replacing
from nmtkit.zips import Files, folder_files

README = "README.md"
SETTINGS = f"{ZONES[0]}/course.toml"
ORIGINALS = f"{ZONES[1]}/originals"


def course_files(course: Course) -> Files:
    """Its three secret folders, by their paths in a course folder."""
    files: Files = {}
    for folder, zone in zip(course.zones, ZONES, strict=True):
        files |= folder_files(folder, zone)
    return {
        name: content for name, content in files.items() if not name.startswith(f"{ORIGINALS}/")
    }


def current_files() -> Files:
    """The course of this release, with the public seed."""
    return course_files(Course.builtin()) | {README: render("course_readme.md").encode()}


def original_path(course: Course, version: str) -> Path:
    return course.solutions_dir / Path(ORIGINALS).name / f"{version}.tar.xz"


def original_files(course: Course) -> Files:
    version = course.settings.kit
    for holder in (course, Course.builtin()):
        if (path := original_path(holder, version)).is_file():
            return read_archive(path)
    if version == __version__:
        return current_files()
    raise InputError(
        f"{original_path(course, version)} is missing, and without it your edits cannot be told "
        f"from the kit's changes. Restore it, or copy it from a course that nmtkit {version} "
        "makes with `nmtkit init`. Nothing was changed."
    )


def read_archive(path: Path) -> Files:
    try:
        with tarfile.open(path) as archive:
            opened = ((member.name, archive.extractfile(member)) for member in archive)
            return {name: file.read() for name, file in opened if file}
    except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
        raise InputError(f"{path} is damaged. Restore it from a copy. ({error})") from error


def write_archive(files: Files, path: Path) -> None:
    """The same files always give the same bytes."""
    with replacing(path) as scratch, tarfile.open(scratch, "w:xz") as archive:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, BytesIO(content))
