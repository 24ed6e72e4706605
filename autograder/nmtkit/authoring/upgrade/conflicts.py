"""The lines that `nmtkit upgrade` writes around a conflict."""

from nmtcourse.errors import InputError
from nmtkit.course import Course
from nmtkit.zips import Files, visible_files

YOURS = "your version"
FIRST_LINE = f"<<<<<<< {YOURS}"
_TEXTS = (".md", ".py", ".toml", ".txt")


def conflict_lines(content: bytes) -> list[int]:
    """Where each conflict starts, from 1."""
    lines = enumerate(content.splitlines() if FIRST_LINE.encode() in content else (), start=1)
    return [number for number, line in lines if line == FIRST_LINE.encode()]


def refuse_conflicts(course: Course) -> None:
    paths = (path for zone in course.zones for path in visible_files(zone))
    refuse_conflicts_in({str(path): path.read_bytes() for path in paths if path.suffix in _TEXTS})


def refuse_conflicts_in(files: Files) -> None:
    places = [f"{path}, line {line}" for path in files for line in conflict_lines(files[path])]
    if places:
        raise InputError(
            "An upgrade left conflicts. At each, keep the text that you want, and delete the lines "
            "that start with <<<<<<<, ======= and >>>>>>>:\n  " + "\n  ".join(places)
        )
