"""Run a notebook's definitions, not the notebook.

`extract_file` reads a notebook without running any of it, and picks out the statements that the
graded functions need. `load` runs those. The modules, in the order that a file goes through them:

    documents     a file's bytes -> cells
    parsing       a cell -> Python that compiles (with magics and newer_python)
    statements    that Python -> statements, and the names that each one uses (with usage)
    project       the statements of the notebook, and of the student's modules beside it
    setters       which statements set or change a name
    needs         all the statements that one graded function needs
    slicing       those statements, and the earlier readings -> Program (with explaining)
    loading       Program -> functions
"""

from nmtcourse.checking.extraction.loading import Loaded, load
from nmtcourse.checking.extraction.program import Program, Reading
from nmtcourse.checking.extraction.slicing import extract, extract_file, extract_source, source_for

__all__ = [
    "Loaded",
    "Program",
    "Reading",
    "extract",
    "extract_file",
    "extract_source",
    "load",
    "source_for",
]
