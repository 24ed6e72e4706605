"""Running a solved lesson in a real kernel, to see it as a student who finished it would."""

from datetime import datetime
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from nmtcourse.checking.selfcheck import PASSED
from nmtcourse.errors import InputError
from nmtkit.authoring.handout.contents import assignment_files, library_files, write_folder
from nmtkit.authoring.handout.filling import solved_notebook
from nmtkit.authoring.handout.markup import notebooks_used
from nmtkit.authoring.handout.notebooks import notebook_text
from nmtkit.course import Assignment, Course
from nmtkit.files import write_atomically
from nmtkit.zips import Files, folder_files


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell in `folder`, keeping the outputs. The first error stops the run."""
    resources = {"metadata": {"path": str(folder)}}
    client = NotebookClient(
        notebook, resources=resources, startup_timeout=300, coalesce_streams=True
    )
    client.extra_arguments = ["--IPKernelApp.log_level=ERROR"]
    client.execute()


def check_reports(notebook: NotebookNode) -> list[str]:
    """What each `grader.check` cell of an executed notebook showed."""
    return [
        output.data["text/plain"]
        for cell in notebook.cells
        if cell.source.startswith("grader.check(")
        for output in cell.get("outputs", [])
        if output.output_type == "execute_result"
    ]


def self_check_report(notebook: NotebookNode) -> str:
    """What the self-check of an executed notebook printed."""
    (cell,) = (cell for cell in notebook.cells if cell.source == "grader.self_check()")
    return "".join(output.get("text", "") for output in cell.outputs)


def cell_seconds(notebook: NotebookNode) -> list[tuple[float, str]]:
    """The wall time of each executed cell, slowest first, with its number and first line."""

    def moment(cell: NotebookNode, event: str) -> float:
        return datetime.fromisoformat(cell.metadata.execution[event].rstrip("Z")).timestamp()

    def label(cell: NotebookNode) -> str:
        return f"In [{cell.execution_count}]: {cell.source.strip().splitlines()[0]}"

    timed = [
        (moment(cell, "shell.execute_reply") - moment(cell, "iopub.execute_input"), label(cell))
        for cell in notebook.cells
        if "execution" in cell.metadata
    ]
    return sorted(timed, reverse=True)


def solved_earlier_notebooks(assignment: Assignment) -> Files:
    """The other notebooks whose functions the lesson runs, with their public checks."""
    files: Files = {}
    for other in assignment.course.assignments:
        if other.name in notebooks_used(assignment):
            solved = notebook_text(solved_notebook(other)).encode()
            files |= assignment_files(other) | {other.notebook_name: solved}
    return files


def _kept_previews(course: Course, folder: Path) -> Files:
    """The previews made before, if they still have the right number."""
    files: Files = {}
    for assignment in course.assignments:
        if (path := folder / assignment.notebook_name).is_file():
            files |= folder_files(folder / "tests" / assignment.name, f"tests/{assignment.name}")
            files[path.name] = path.read_bytes()
    return files


def write_preview(assignment: Assignment, folder: Path, quick: bool) -> NotebookNode:
    """Leave the executed lesson in `folder`, as a notebook and a page, even if it fails."""
    from nbconvert import HTMLExporter

    files = _kept_previews(assignment.course, folder) | solved_earlier_notebooks(assignment)
    write_folder(files | library_files(assignment.course) | assignment_files(assignment), folder)
    notebook = solved_notebook(assignment, quick)
    path = folder / assignment.notebook_name
    write_atomically(path, notebook_text(notebook))
    try:
        execute(notebook, folder)
    except CellExecutionError as error:
        raise InputError(f"The solved {assignment.notebook_name} does not run. {error}") from error
    finally:
        write_atomically(path, notebook_text(notebook))
        write_atomically(path.with_suffix(".html"), HTMLExporter().from_notebook_node(notebook)[0])
    if failed := [text for text in check_reports(notebook) if "All test cases passed" not in text]:
        raise InputError("The reference fails its public checks.\n" + "\n".join(failed))
    if PASSED not in (report := self_check_report(notebook)):
        raise InputError(f"The solved notebook fails its self-check.\n{report}")
    return notebook
