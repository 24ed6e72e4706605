"""The blank notebook and its public checks, made by `otter assign`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from nmtkit.authoring.cached import Cached
from nmtkit.authoring.handout.lesson import WARMUP_CHECKS, master_notebook
from nmtkit.course import Assignment


@dataclass(frozen=True)
class StudentVersion:
    """What students get of one assignment: a notebook's text, and test files by name."""

    notebook: str
    tests: dict[str, bytes]


def student_version(assignment: Assignment, quick: bool = False) -> StudentVersion:
    master = notebook_text(master_notebook(assignment, quick))
    cached = Cached(StudentVersion, master, assignment.functions, version("otter-grader"))
    return cached.read() or cached.keep(_run_otter_assign(master, assignment.functions))


def blank_notebook(assignment: Assignment, quick: bool = False) -> NotebookNode:
    """The notebook as it is handed out; with `quick`, its long cells are made small."""
    notebook: NotebookNode = nbformat.v4.reads(student_version(assignment, quick).notebook)
    return notebook


def notebook_text(notebook: NotebookNode) -> str:
    """The notebook's file, with its cells numbered: their ids would otherwise be random."""
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = f"cell-{number}"
    return f"{nbformat.v4.writes(notebook)}\n"


def _run_otter_assign(master: str, graded: list[str]) -> StudentVersion:
    from otter.assign import main as otter_assign  # Takes seconds, so only when it is needed.

    with _scratch_folder() as scratch:
        source, result = Path(scratch, "master.ipynb"), Path(scratch, "result")
        source.write_text(master, encoding="utf-8")
        otter_assign(str(source), str(result))
        student = result / "student"
        notebook = nbformat.v4.reads((student / source.name).read_text(encoding="utf-8"))
        tests = {}
        for path in sorted((student / "tests").iterdir()):
            name = path.name if path.stem in graded else f"{WARMUP_CHECKS}/{path.name}"
            # Otter writes and reads its tests in the system's encoding, and only ASCII is in all.
            tests[name] = path.read_text().rstrip().encode("ascii", "backslashreplace") + b"\n"
    for cell in notebook.cells:
        cell.metadata.pop("otter", None)  # For Otter's own grader, which is not used.
    return StudentVersion(notebook_text(notebook), tests)


@contextmanager
def _scratch_folder() -> Iterator[str]:
    """A folder that is also the default for temporary files, since Otter never removes its own."""
    with tempfile.TemporaryDirectory() as scratch:
        default, tempfile.tempdir = tempfile.tempdir, scratch
        try:
            yield scratch
        finally:
            tempfile.tempdir = default
