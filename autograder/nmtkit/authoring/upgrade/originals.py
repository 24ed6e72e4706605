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
from nmtkit.zips import Files, folder_files

README = "README.md"
SETTINGS = f"{ZONES[0]}/course.toml"
ORIGINALS = f"{ZONES[1]}/originals"


def course_files(course: Course) -> Files:
    """Its three secret folders, by their paths in a course folder."""
    files: Files = {}
    for folder, zone in zip(course.zones, ZONES, strict=True):
        files |= folder_files(folder, zone)
    return without_originals(files)


def without_originals(files: Files) -> Files:
    return {path: files[path] for path in files if not path.startswith(f"{ORIGINALS}/")}


def current_files() -> Files:
    """The course of this release, with the public seed."""
    return course_files(Course.builtin()) | {README: render("course_readme.md").encode()}


def original_path(release: str) -> str:
    return f"{ORIGINALS}/{release}.tar.xz"


def original_files(yours: Files, release: str) -> Files:
    path = original_path(release)
    if path in yours:
        return read_archive(yours[path], path)
    if (kits := Course.builtin().solutions_dir / Path(path).relative_to(ZONES[1])).is_file():
        return read_archive(kits.read_bytes(), kits)
    if release == __version__:
        return current_files()
    raise InputError(
        f"{path} is missing, and without it your edits cannot be told from the kit's changes. "
        f"Restore it, or copy it from a course that nmtkit {release} makes with `nmtkit init`. "
        "Nothing was changed."
    )


def read_archive(content: bytes, path: object) -> Files:
    try:
        with tarfile.open(fileobj=BytesIO(content)) as tar:
            opened = ((member.name, tar.extractfile(member)) for member in tar)
            return {name: file.read() for name, file in opened if file}
    except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
        raise InputError(f"{path} is damaged. Restore it from a copy. ({error})") from error


def archive(files: Files) -> bytes:
    """The same files always give the same bytes."""
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as tar:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, BytesIO(content))
    return packed.getvalue()
