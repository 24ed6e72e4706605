"""Turning `lesson.md` into the master notebook that `otter assign` reads.

docs/new-assignment.md describes the directives.
"""

import re
from collections import Counter
from collections.abc import Iterator

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.exercises import Exercise, read_exercises, signature_imports
from nmtkit.authoring.handout.links import resolve_links
from nmtkit.authoring.handout.markup import lesson_text
from nmtkit.authoring.handout.source import AuthoredModule, names_bound
from nmtkit.authoring.handout.texts import render
from nmtkit.course import Assignment
from nmtkit.course.questions import read_questions

ANSWER_TAG = "otter_answer_cell"
WARMUP_TAG = "warmup"
WARMUP_CHECKS = "warmups"  # Their folder, among the assignment's public checks.
UNANSWERED = "_Type your answer here, replacing this text._"

# Anything of this shape counts, so that a misspelt directive is an error and not a comment.
_DIRECTIVE = re.compile(r"^ *<!--\s*(\w+(?::\s*\S+?)?)\s*-->[ \t]*$", re.MULTILINE)
_SIZE = re.compile(r"^([^=\n]+)= *(.+?) *# quick: *(.+)$", re.MULTILINE)

# The set-up and export cells are our own: Otter's name the file, so renaming it breaks them.
_OTTER_CONFIG = """\
# ASSIGNMENT CONFIG
init_cell: false
export_cell: false
generate: false
run_tests: false
tests: {files: true, ok_format: false}"""

_LOCKED = {"deletable": False, "editable": False}
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def master_notebook(assignment: Assignment, quick: bool = False) -> NotebookNode:
    """The lesson with its solutions and checks; `quick` takes the small sizes that it offers."""
    parts = list(_parts(assignment, quick))
    _check_directives(parts, assignment)
    directives = (part.partition(": ") for part in parts if isinstance(part, str))
    warmups = [name for kind, _, name in directives if kind == "warmup"]
    exercises = read_exercises(assignment, warmups)

    cells = [new_raw_cell(_OTTER_CONFIG)]
    for part in parts:
        if not isinstance(part, str):
            cells.append(part)
        elif part == "setup":
            cells += _setup_cells(assignment, parts, list(exercises.values()))
        else:
            name = part.partition(": ")[2]
            cells += _exercise_cells(name, exercises[name], assignment.settings.points.get(name))
    cells += _question_cells(assignment)
    cells += _markdown_cells(render("hand_in.md"))
    resolve_links(cells, assignment)
    master: NotebookNode = new_notebook(cells=cells, metadata=_METADATA)
    return master


def _markdown_cells(text: str) -> list[NotebookNode]:
    cells = jupytext.reads(text, fmt="md:markdown").cells
    return [cell for cell in cells if cell.source.strip()]


def _parts(assignment: Assignment, quick: bool) -> Iterator[NotebookNode | str]:
    """The lesson's cells, with its directives between them as strings."""
    for cell in _markdown_cells(lesson_text(assignment)):
        if cell.cell_type == "code":
            cell.source = _SIZE.sub(r"\1= \3" if quick else r"\1= \2", cell.source)
            yield cell
            continue
        for position, piece in enumerate(_DIRECTIVE.split(cell.source)):
            if position % 2:
                yield re.sub(r":\s*", ": ", piece)
            elif piece.strip():
                yield new_markdown_cell(piece.strip("\n"))


def _check_directives(parts: list[NotebookNode | str], assignment: Assignment) -> None:
    path = assignment.lesson
    found = Counter(part for part in parts if isinstance(part, str))
    wanted = ["setup", *(f"exercise: {name}" for name in assignment.functions)]
    warmups = [directive for directive in found if directive.startswith("warmup: ")]
    for directive in found:
        if directive not in wanted + warmups:
            raise InputError(
                f"{path} has the unknown directive <!-- {directive} -->. It can have: rules, "
                f"include: FILE, warmup: NAME, hint: TITLE, fold: TITLE, if: NAME, else, end, "
                f"{', '.join(wanted)}."
            )
    for directive in wanted + warmups:
        if found[directive] != 1:
            raise InputError(
                f"{path} needs the line <!-- {directive} --> once, not {found[directive]} times."
            )
    before_setup = parts[: parts.index("setup")]
    if any(isinstance(part, str) or part.cell_type == "code" for part in before_setup):
        raise InputError(f"In {path}, <!-- setup --> must come before all code and exercises.")


def _setup_cells(
    assignment: Assignment, parts: list[NotebookNode | str], exercises: list[Exercise]
) -> list[NotebookNode]:
    url = assignment.course.settings.handout_url
    names = {"assignment": assignment.name, "notebook": assignment.notebook_name}
    cells = _markdown_cells(render("setup.md", url=url, **names))
    if imports := signature_imports(exercises, _names_from_first_cell(assignment, parts)):
        cells.append(new_code_cell(imports))
    return cells


def _names_from_first_cell(assignment: Assignment, parts: list[NotebookNode | str]) -> set[str]:
    """What the lesson's own imports give the stubs, if they come before the first one."""
    for part in parts[parts.index("setup") + 1 :]:
        if isinstance(part, str):
            break
        if part.cell_type == "code":
            origin = f"The first code cell of {assignment.lesson}"
            statements = AuthoredModule.parse(part.source, origin).statements
            return set().union(*map(names_bound, statements))
    return set()


def _exercise_cells(name: str, exercise: Exercise, points: float | None) -> list[NotebookNode]:
    """A warm-up is an exercise without `points`."""
    if points is None:
        heading, tags = f"**Warm-up:** `{name}`. It is not graded.", [WARMUP_TAG]
        checks = f"{WARMUP_CHECKS}/{name}"
    else:
        heading, tags = f"**Your turn:** `{name}`, for {points:g} points.", []
        checks = name
    return [
        new_raw_cell(f"# BEGIN QUESTION\nname: '{name}'\ncheck_cell: false"),
        new_markdown_cell(heading),
        new_raw_cell("# BEGIN SOLUTION"),
        new_code_cell(exercise.marked_up, metadata={"tags": tags}),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# BEGIN TESTS"),
        *map(new_code_cell, exercise.checks),
        new_raw_cell("# END TESTS"),
        new_raw_cell("# END QUESTION"),
        new_code_cell(f'grader.check("{checks}")', metadata=_LOCKED),
    ]


def _question_cells(assignment: Assignment) -> list[NotebookNode]:
    """The prompts alone: a rubric never enters a notebook."""
    cells = []
    for number, question in enumerate(read_questions(assignment), start=1):
        points = question.points
        worth = f" ({points:g} point{'s' * (points != 1)})" if points else ""
        prompt = f"**Question {number}{worth}.** {question.prompt.strip()}"
        asked = f"<!-- question: {question.id} -->\n\n{prompt}"
        cells.append(new_markdown_cell(asked, metadata=_LOCKED))
        cells.append(new_markdown_cell(UNANSWERED, metadata={"tags": [ANSWER_TAG]}))
    return [*_markdown_cells(render("questions.md")), *cells] if cells else []
