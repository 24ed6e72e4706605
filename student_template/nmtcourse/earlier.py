"""Use your own functions from an earlier notebook of the course."""

from pathlib import Path
from typing import Any

from nmtcourse.checking.extraction import extract_file, load
from nmtcourse.checking.handout import HANDOUT, assignment_of, graded_functions
from nmtcourse.checking.printout import Printout
from nmtcourse.errors import InputError

_STATEMENT_SECONDS = 30


def earlier(assignment: str, *names: str) -> Any:
    """Your functions or classes of these names, from your saved notebook for `assignment`.

        make_batch = earlier("padding", "make_batch")
        train_epoch, evaluate_loss = earlier("training", "train_epoch", "evaluate_loss")

    Only their definitions are run, as by the grader, and no variable of this notebook changes.
    Of several copies of that notebook, the one saved last in which they are finished is used.
    """
    notebooks = [path for path in HANDOUT.iterdir() if path.suffix.lower() == ".ipynb"]
    errors = []
    for path in sorted(notebooks, key=lambda path: path.stat().st_mtime, reverse=True):
        if assignment_of(path) == assignment:
            try:
                found = _functions_in(path, assignment, names)
            except InputError as error:
                errors.append(error)
            else:
                return found[0] if len(names) == 1 else found
    raise (
        errors[0]
        if errors
        else InputError(
            f"This cell uses your own {', '.join(names)}, but there is no saved notebook for the "
            f"assignment `{assignment}` in {HANDOUT}. Put your finished notebook there (on Colab, "
            "upload it in the Files pane), and run this cell again."
        )
    )


def _functions_in(path: Path, assignment: str, names: tuple[str, ...]) -> tuple[Any, ...]:
    graded = list(dict.fromkeys([*names, *graded_functions(assignment)]))
    program = extract_file(path, graded, label=f"{path.name}, ")
    needed = dict.fromkeys(other for name in names for other in (name, *program.uses[name]))
    problems = [
        program.missing.get(name, f"`{name}` is not written yet.")
        for name in needed
        if name in program.missing or name in program.stubs
    ]
    if not problems:
        with Printout().capturing(), load(program, _STATEMENT_SECONDS, repeatable=False) as loaded:
            absent = [name for name in needed if name not in loaded.functions]
        if not absent:
            return tuple(loaded.functions[name] for name in names)
        problems = loaded.failures[absent[0]]
    raise InputError(
        f"This cell uses your own code from {path.name}, which is not finished.\n"
        + "".join(f"{problem}\n" for problem in problems)
        + "Finish that notebook, save it, and run this cell again."
    )
