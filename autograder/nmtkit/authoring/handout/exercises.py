"""What students write, graded or not: each one's solution, stub and public checks."""

import ast
import builtins
from dataclasses import dataclass
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.public_checks import public_check_cells
from nmtkit.authoring.handout.source import (
    IMPORTS,
    AuthoredModule,
    Definition,
    names_bound,
    names_read,
    narrowed,
)
from nmtkit.authoring.handout.stubs import stub_text
from nmtkit.course import Assignment

# Otter drops the solution block and the two lines of quotes, and keeps what is between those.
_MARKED_UP = """\
# BEGIN SOLUTION NO PROMPT
{solution}
# END SOLUTION
''' # BEGIN PROMPT
{stub}
''' # END PROMPT"""


@dataclass(frozen=True)
class Exercise:
    path: Path
    module: AuthoredModule
    definition: Definition
    checks: list[str]  # Each is one cell of Otter's tests.

    @property
    def stub(self) -> str:
        return stub_text(self.definition, self.module, self.path)

    @property
    def marked_up(self) -> str:
        """The answer cell, as `otter assign` reads it."""
        solution = self.module.text_of([self.definition])
        if "# END SOLUTION" in solution or "# BEGIN SOLUTION" in solution:
            raise InputError(
                f"Take Otter's solution markers out of {self.definition.name} in {self.path}: "
                "the whole body is removed for students."
            )
        return _MARKED_UP.format(solution=solution, stub=self.stub)


def read_exercises(assignment: Assignment, warmups: list[str]) -> dict[str, Exercise]:
    if both := [name for name in warmups if name in assignment.functions]:
        raise InputError(f"{both[0]} has points, so it cannot be a warm-up in {assignment.lesson}.")
    paths = dict.fromkeys(assignment.functions, assignment.reference)
    paths |= dict.fromkeys(warmups, assignment.warmups)
    modules = {path: AuthoredModule.read(path) for path in dict.fromkeys(paths.values())}
    for name, path in paths.items():
        if name not in modules[path].definitions:
            raise InputError(f"{path} does not define {name}.")
    checks = public_check_cells(assignment, warmups)
    return {
        name: Exercise(path, modules[path], modules[path].definitions[name], checks[name])
        for name, path in paths.items()
    }


def signature_imports(exercises: list[Exercise], defined: set[str]) -> str:
    """The solutions' imports that the stubs need beyond the names already `defined`."""
    known = defined | set(dir(builtins)) | {exercise.definition.name for exercise in exercises}
    needed: dict[ast.stmt, set[str]] = {}
    for exercise in exercises:
        wanted = names_read([ast.parse(exercise.stub)]) - known
        for node in exercise.module.statements:
            if isinstance(node, IMPORTS) and (names := names_bound(node) & wanted):
                needed.setdefault(node, set()).update(names)
                known |= names
        if private := wanted - known:
            raise InputError(
                f"A signature in {exercise.path} uses {', '.join(sorted(private))}, which "
                "students will not have. Spell it out, or define it in the lesson's first code "
                "cell."
            )
    return "\n".join(ast.unparse(narrowed(node, names)) for node, names in needed.items())
