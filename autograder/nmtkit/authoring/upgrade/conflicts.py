"""The lines that `nmtkit upgrade` writes around a conflict."""

from nmtcourse.errors import InputError
from nmtkit.course import Course
from nmtkit.zips import visible_files

YOURS = "your version"
FIRST_LINE = f"<<<<<<< {YOURS}"


def conflict_lines(content: bytes) -> list[int]:
    """Where each conflict starts, from 1."""
    lines = enumerate(content.splitlines(), start=1)
    return [number for number, line in lines if line == FIRST_LINE.encode()]


def refuse_conflicts(course: Course) -> None:
    paths = [path for zone in course.zones for path in visible_files(zone)]
    places = [
        f"{path}, line {number}"
        for path in paths
        if path.suffix in (".md", ".py", ".toml")
        for number in conflict_lines(path.read_bytes())
    ]
    if places:
        raise InputError(
            "An upgrade left conflicts. At each, keep the text that you want, and delete the lines "
            "that start with <<<<<<<, ======= and >>>>>>>:\n  " + "\n  ".join(places)
        )
