"""Typing a module's functions and classes into a blank notebook, as a student would."""

import ast

from nbformat import NotebookNode

from nmtkit.authoring.handout.lesson import ANSWER_TAG, WARMUP_TAG
from nmtkit.authoring.handout.notebooks import blank_notebook
from nmtkit.authoring.handout.source import AuthoredModule, names_bound, names_read, read_text
from nmtkit.course import Assignment


def filled_notebook(assignment: Assignment, source: str, quick: bool = False) -> NotebookNode:
    """The assignment's notebook with the module text `source` in its answer cells."""
    notebook = blank_notebook(assignment, quick)
    fill(notebook, source)
    return notebook


def solved_notebook(assignment: Assignment, quick: bool = False) -> NotebookNode:
    """The notebook with the reference solution and the warm-ups' solutions in it."""
    notebook = blank_notebook(assignment, quick)
    solve(notebook, assignment)
    return notebook


def solve(notebook: NotebookNode, assignment: Assignment) -> None:
    fill(notebook, read_text(assignment.reference))
    fill_warmups(notebook, assignment)


def answer_cells(notebook: NotebookNode, warmups: bool = False) -> dict[str, NotebookNode]:
    """The cells of a blank notebook that hold the graded stubs, or else the warm-ups', by name."""
    return {
        name: cell
        for cell in notebook.cells
        if cell.cell_type == "code" and ANSWER_TAG in cell.metadata.get("tags", [])
        if (WARMUP_TAG in cell.metadata.tags) == warmups
        for name in AuthoredModule.parse(cell.source, "A stub").definitions
    }


def fill(notebook: NotebookNode, source: str) -> None:
    """Replace the graded stubs that `source` defines; the others stay."""
    _fill_cells(answer_cells(notebook), AuthoredModule.parse(source, "The solution"))


def fill_warmups(notebook: NotebookNode, assignment: Assignment) -> None:
    """A warm-up that imports a graded function gets the notebook's own, as a student's would."""
    if cells := answer_cells(notebook, warmups=True):
        module = AuthoredModule.read(assignment.warmups)
        kept = [node for node in module.statements if not _imports_a_solution(node)]
        _fill_cells(cells, AuthoredModule(module.lines, kept))


def _imports_a_solution(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and (node.module or "").startswith("nmtsolutions")


def _fill_cells(cells: dict[str, NotebookNode], module: AuthoredModule) -> None:
    """Imports, helpers and constants go above the first answer, so that every check finds them.

    Those that can only run once an answer exists go below the answer that they need.
    """
    if not cells:
        return
    names = list(cells)
    above: list[ast.stmt] = []
    placed: dict[str, list[ast.stmt]] = {name: [] for name in names}
    cell_of = {name: name for name in names}
    for node in module.statements:
        needed = [cell_of[name] for name in _read_at_once(node) & cell_of.keys()]
        if homes := list(names_bound(node) & cells.keys()) or needed:
            home = max(homes, key=names.index)
            placed[home].append(node)
            cell_of = dict.fromkeys(names_bound(node), home) | cell_of
        else:
            above.append(node)

    for name, cell in cells.items():
        is_answered = any(name in names_bound(node) for node in placed[name])
        pieces = [
            module.text_of(above if name == names[0] else []),
            "" if is_answered else cell.source,
            module.text_of(placed[name]),
        ]
        cell.source = "\n\n\n".join(filter(None, pieces))


def _read_at_once(node: ast.AST) -> set[str]:
    """The names that running the statement looks up; a function's body waits for its call."""
    if isinstance(node, ast.FunctionDef):
        return names_read([*node.decorator_list, node.args, *filter(None, [node.returns])])
    if isinstance(node, ast.ClassDef):
        return set().union(*map(_read_at_once, ast.iter_child_nodes(node)))
    return names_read([node])
