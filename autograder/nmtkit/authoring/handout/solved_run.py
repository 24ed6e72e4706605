"""Run the solved answer cells and their public checks. `build` does so in a Python of its own."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

import msgspec

from nmtcourse.errors import InputError
from nmtkit.authoring.rules.examples import WorkedExample, example_fault


class SolvedLesson(msgspec.Struct, frozen=True):
    assignment: str
    answer_cells: list[str]
    public_checks: dict[str, bytes]
    examples: list[WorkedExample]


def solved_faults(lessons: list[SolvedLesson], checkpoint: str) -> list[str]:
    """checkpoint: the instructor's model, if the lessons use one."""
    sys.path.insert(0, str(Path.cwd()))
    faults = [fault for lesson in lessons for fault in _faults(lesson)]
    if checkpoint:
        from nmtcourse.checkpoint import load_checkpoint

        try:
            load_checkpoint(checkpoint)
        except InputError as error:
            faults.append(f"`model` under [translator] in course.toml cannot be used: {error}")
    return faults


def _faults(lesson: SolvedLesson) -> list[str]:
    from nmtcourse.checking.exercise import run_public_checks

    notebook = sys.modules["__main__"] = ModuleType("__main__")
    try:
        for cell in lesson.answer_cells:
            exec(cell, vars(notebook))
    except Exception as error:
        cause = "".join(traceback.format_exception_only(error)).strip()
        return [f"{lesson.assignment}: the solution does not run in the notebook. {cause}"]
    return [
        f"{lesson.assignment}: the solution of {failure.exercise} fails its own public check "
        f"{failure.check}.\n{failure}"
        for failure in run_public_checks(lesson.public_checks, vars(notebook))
    ] + [fault for each in lesson.examples if (fault := example_fault(each, vars(notebook)))]
