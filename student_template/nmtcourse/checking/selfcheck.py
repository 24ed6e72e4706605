"""Run the public checks on a saved notebook, reading it as the grader will.

    python -m nmtcourse.selfcheck 01_padding.ipynb

The exit status is 0 if all of them pass, 1 if not, and 2 if the file cannot be used.
"""

import argparse
import os
import sys
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import nmtcourse
from nmtcourse.checking import handout
from nmtcourse.checking.display import ExerciseResult, warning_text
from nmtcourse.checking.exercise import run_exercise
from nmtcourse.checking.extraction import Program, Reading, load
from nmtcourse.checking.guards import guarded
from nmtcourse.checking.handout import assignment_of, assignments, public_checks
from nmtcourse.checking.printout import Printout
from nmtcourse.checking.repeatable import IMPORTED
from nmtcourse.checking.saved import SavedFile, read_saved_document
from nmtcourse.checking.updating import COURSE_FOLDERS
from nmtcourse.errors import InputError

STATEMENT_SECONDS = 5
PASSED = "The saved file passes the public checks. More follow after you hand it in."
FUNCTIONS_ONLY = "--functions-only"
_PROMISED = {*sys.stdlib_module_names, "courselib", "nmtcourse", "numpy", "torch", "tqdm"}
_INDENT = " " * 10


def report_functions(program: Program, assignment: str) -> bool:
    """Print each graded function's result as soon as it is known. True if all of them pass."""
    all_pass = True
    IMPORTED.clear()
    for name in program.graded:
        passes, lines = _check(program, assignment, name)
        lines += program.notices.get(name, [])
        details = [textwrap.indent(line, _INDENT) for line in lines]
        print(f"  {'passed' if passes else 'FAILED'}  {name}", *details, sep="\n", flush=True)
        all_pass &= passes
    for warning in _about_packages(program):
        print(warning, flush=True)
    return all_pass


def conclusion(saved: SavedFile, all_pass: bool, cells_run: Sequence[str] = ()) -> str:
    """What follows the functions' results. `cells_run` is what the notebook's kernel has run."""
    lines = [warning_text(warning) for warning in saved.warnings(cells_run)]
    if saved.differences(cells_run):
        lines.append("The results above are for the saved code, not for the code that you ran.")
    elif all_pass:
        lines.append(PASSED)
    else:
        lines.append("Next: work on the first one that failed, save the notebook, and check again.")
    lines += saved.doubt()
    if all_pass or saved.program.side_files:
        lines.append(saved.what_to_hand_in())
    return "\n".join(["", *lines])


def _check(program: Program, assignment: str, name: str) -> tuple[bool, list[str]]:
    """Whether one function passes, and what to say about it."""
    remarks = program.remarks.get(name, [])
    if name in program.missing:
        return False, [program.missing[name], *remarks]
    if name in program.stubs:
        return False, ["Not started.", *remarks]
    best = program.best_reading(
        name,
        _run(Reading(program, ""), assignment, name),
        lambda reading: _run(reading, assignment, name),
        lambda tried: len(tried.result.failures),
    )
    notes = [best.note] if best.note else []
    if best.result.passed_all:
        return True, notes
    return False, [*best.result.explanation(), *notes, *best.failed_statements, *remarks]


def _about_packages(program: Program) -> list[str]:
    return [
        warning_text(
            f"Your functions import {package}, which the grader may not have.\n"
            "Unless the notebook allows it, use only Python's own library, torch, NumPy and tqdm."
        )
        for package in sorted(IMPORTED - _PROMISED - {*program.modules})
    ]


class _Tried(NamedTuple):
    result: ExerciseResult
    note: str  # Of the reading.
    failed_statements: list[str]


def _run(reading: Reading, assignment: str, name: str) -> _Tried:
    from nmtcourse.checking.conditions import start_afresh  # These two import torch.
    from nmtcourse.devices import no_accelerator

    checks = public_checks(assignment, name)
    start_afresh()
    with no_accelerator(), _as_on_the_grader(), load(reading.program, STATEMENT_SECONDS) as loaded:
        result = run_exercise(name, checks, loaded.functions, program=reading.program)
    return _Tried(result, reading.note, loaded.failures.get(name, []))


@contextmanager
def _as_on_the_grader() -> Iterator[None]:
    """In an empty folder that it cannot leave, and with nobody to read what is printed."""
    before = Path.cwd()
    readable = [Path(nmtcourse.__file__).parent, *(handout.HANDOUT / f for f in COURSE_FOLDERS)]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
        mock.patch.object(tempfile, "tempdir", empty),
        mock.patch.dict(os.environ, HOME=empty, USERPROFILE=empty, TMPDIR=empty),
        Printout().capturing(),
        guarded(Path(empty), *readable),
    ):
        os.chdir(empty)
        try:
            yield
        finally:
            os.chdir(before)


def _read(path: Path, assignment: str | None) -> tuple[SavedFile, str]:
    read_saved_document(path)  # If it is no notebook at all, this says what it is.
    if not (assignment := assignment or assignment_of(path)):
        raise InputError(f"{path} defines none of the course's functions.")
    return SavedFile.read(path, assignment), assignment


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m nmtcourse.selfcheck", description="Run the public checks on a saved file."
    )
    parser.add_argument("file", type=Path, help="your .ipynb or .py file")
    parser.add_argument("--assignment", choices=assignments(), help="default: told from the file")
    parser.add_argument(FUNCTIONS_ONLY, action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args(argv)
    try:
        saved, assignment = _read(args.file, args.assignment)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    print(f"{saved}:", flush=True)
    all_pass = report_functions(saved.program, assignment)
    if not args.functions_only:
        print(conclusion(saved, all_pass))
    return int(not all_pass)
