"""Bring the course's files up to date from a newer `handout.zip`. It needs only Python."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

# Only these folders are ever written, and never a notebook in them.
COURSE_FOLDERS = ("nmtcourse", "tests", "courselib", "files")
# It is written last, so its time on the disk says when the course's files arrived.
LANDMARK = "nmtcourse/notebook.py"

Files = dict[str, bytes]


def update(folder: Path) -> bool:
    """Unpack the latest handout in `folder`, if it is newer than the files. True if it was."""
    for path in sorted(folder.glob("*.zip"), key=lambda path: path.stat().st_mtime, reverse=True):
        try:
            if files := _course_files(path):
                return _update_from(path, files, folder)
        except (zipfile.BadZipFile, zlib.error, OSError) as error:
            if "handout" in path.name.lower():
                print(f"{path.name} could not be unpacked ({error}). Download it again.")
    return False


def _course_files(path: Path) -> Files:
    """Empty unless it is a handout. One that was zipped again has them inside a folder."""
    with zipfile.ZipFile(path) as archive:
        entries = {name.replace("\\", "/"): name for name in archive.namelist()}
        tops = [name.removesuffix(LANDMARK) for name in entries if name.endswith(LANDMARK)]
        if not tops:
            return {}
        top = min(tops, key=len)
        inside = {name.removeprefix(top): name for name in entries if name.startswith(top)}
        return {
            name: archive.read(entries[full]) for name, full in inside.items() if _is_courses(name)
        }


def _is_courses(name: str) -> bool:
    parts = PurePosixPath(name).parts
    is_hidden = any(part.startswith((".", "__pycache__")) or ":" in part for part in parts)
    is_file = len(parts) > 1 and not name.lower().endswith(("/", ".ipynb"))
    return is_file and parts[0] in COURSE_FOLDERS and not is_hidden


def _update_from(path: Path, files: Files, folder: Path) -> bool:
    absent = [name for name in files if not (folder / name).is_file()]
    changed = [n for n in files if n not in absent and (folder / n).read_bytes() != files[n]]
    stale = [file for file in _code_in(folder, files) if _name(file, folder) not in files]
    if not _is_newer(path, folder):
        if changed:
            print(
                f"{path.name} was not used, because it is older than the course's files in this "
                "folder. You can delete that zip."
            )
        return False
    if not (absent or changed or stale):
        return False
    for file in stale:
        file.unlink()
    for name in [*absent, *changed, LANDMARK]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])
    print(f"The course's files were updated from {path.name}. Your notebooks were not changed.")
    return True


def _is_newer(path: Path, folder: Path) -> bool:
    """Whether the zip was downloaded after the course's files were last unpacked."""
    landmark = (folder / LANDMARK).stat()
    # Unzipping may give a file an old date, but the time of the change is then the real one.
    unpacked = max(landmark.st_mtime, landmark.st_ctime)
    return path.stat().st_mtime >= unpacked


def _code_in(folder: Path, files: Files) -> list[Path]:
    """The Python files in the libraries, and in the folders of checks that `files` has too."""
    checks = {"/".join(name.split("/")[:2]) for name in files if name.startswith("tests/")}
    places = ["nmtcourse", "courselib", *checks]
    return [file for place in places for file in (folder / place).rglob("[!.]*.py")]


def _name(file: Path, folder: Path) -> str:
    return file.relative_to(folder).as_posix()
