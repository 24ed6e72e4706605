"""Where in a student's own code something happened. It needs only Python.

The `program` is the one that was loaded from their file. Without one, the code runs in a notebook.
"""

import dis
import linecache
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nmtcourse.checking.extraction import Program

CHECKS_MODULE = "public_checks"
_NOT_THE_STUDENTS = sys.stdlib_module_names | {CHECKS_MODULE, "nmtcourse", "courselib"}

Line = tuple[FrameType, int]


def own_lines(stack: Iterable[Line], program: "Program | None" = None) -> list[Line]:
    """The student's lines among those of a stack, in its order."""
    return [(f, line or f.f_code.co_firstlineno) for f, line in stack if _is_own(f, program)]


def lines_of(error: BaseException, program: "Program | None" = None) -> list[Line]:
    """The student's lines that the error passed through, outermost first."""
    return own_lines(traceback.walk_tb(error.__traceback__), program)


def blank_function(error: BaseException, program: "Program | None" = None) -> str | None:
    """The function whose own `raise NotImplementedError` this is. Torch raises that error too."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if type(error) is not NotImplementedError or not trace or not _is_own(trace.tb_frame, program):
        return None
    is_raise = dis.opname[trace.tb_frame.f_code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
    return function_name(trace.tb_frame) if is_raise else None


def function_name(frame: FrameType) -> str:
    """`greedy_decode` or `Encoder.forward`. A comprehension or lambda is named for its caller."""
    while frame.f_code.co_name.startswith("<") and frame.f_back and _is_own(frame.f_back, None):
        frame = frame.f_back
    code = frame.f_code
    if code.co_varnames[:1] == ("self",) and "self" in frame.f_locals:
        return f"{type(frame.f_locals['self']).__name__}.{code.co_name}"
    return code.co_name


def place(frame: FrameType, line: int, program: "Program | None" = None) -> str:
    """One of their lines, with its text."""
    filename = frame.f_code.co_filename
    if program:
        return program.sources[filename].quote(line)
    in_a_cell = frame.f_globals.get("__name__") == "__main__"
    where = f"the cell of {function_name(frame)}" if in_a_cell else Path(filename).name
    return f"line {line} of {where}: {linecache.getline(filename, line).strip()}"


def is_importing(frame: FrameType) -> bool:
    """Whether the frame runs because a library is being imported."""
    return any(
        f.f_code.co_name == "_call_with_frames_removed" for f, _ in traceback.walk_stack(frame)
    )


def _is_own(frame: FrameType, program: "Program | None") -> bool:
    if program:
        return program.is_students(frame.f_code.co_filename)
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    is_installed = {"site-packages", "dist-packages"} & set(Path(frame.f_code.co_filename).parts)
    return package not in _NOT_THE_STUDENTS and not is_installed
