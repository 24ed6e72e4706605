"""The course's own library and data, for workers, which may not read the course's folders."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nmtkit.course import Course
from nmtkit.files import write_atomically
from nmtkit.zips import visible_files


def worker_files(course: Course) -> list[Path]:
    """All that the instructor ships to students, except the lessons' model."""
    paths = [*visible_files(course.library_dir), *visible_files(course.files_dir)]
    model = course.settings.translator.model
    return [p for p in paths if not (model and p.is_relative_to(course.assignments_dir / model))]


@contextmanager
def readable_copy(course: Course) -> Iterator[str]:
    """A folder that holds them as the handout does, for any user to read; "" if there are none."""
    if not (paths := worker_files(course)):
        yield ""
        return
    with tempfile.TemporaryDirectory(prefix="nmtkit-course-") as scratch:
        folder = Path(scratch).resolve()
        for path in paths:
            write_atomically(folder / path.relative_to(course.assignments_dir), path.read_bytes())
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        yield str(folder)
