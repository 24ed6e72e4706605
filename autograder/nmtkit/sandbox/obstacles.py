"""Tell when it was the grader that stopped code which may well run in the student's notebook."""

import errno
import os
import re

from nmtcourse.checking.guards import RULE
from nmtkit.sandbox.worker.wire import DIED, Failure

_GUARD = f"A guard of the grader stopped this code. {RULE}"
_PACKAGE = "This code needs a package, which is not installed on the grading machine."
_IMPORT = (
    "This code imports `{name}`, which was not handed in. If {name}.py is your own file, upload "
    "the exported zip: grader.export() makes it, and it holds that file. If `{name}` is a "
    "package, the grader does not have it."
)
_SIMULATION = (
    "This code uses something that the grader's simulated GPU does not support. "
    "It may be right on a real GPU."
)
KILLED_BY_A_GUARD = "a guard of the grader stopped it"

_REFUSALS = (errno.EACCES, errno.EPERM, errno.ENOSYS, errno.EFBIG, errno.EMFILE)
_GUARD_SIGNS = (
    *map(os.strerror, _REFUSALS),
    *("gaierror", "URLError", "can't start new thread"),
    # A folder of the student's own machine, such as Colab's /content.
    *("Parent directory /", f"{os.strerror(errno.ENOENT)}: '/"),
)
_NO_MODULE = re.compile(r"No module named '(\w+)'")  # With a dot, it is the student's own slip.


def obstacle(failure: Failure, code: str = "") -> str:
    """A sentence if a guard, a missing package or the simulated GPU caused `failure`, else "".

    It is safe for a scoring case: a package is named only if the student's `code` names it.
    """
    if failure.kind == DIED:
        return _GUARD if failure.message.startswith(KILLED_BY_A_GUARD) else ""
    return obstacle_in(f"{failure.kind}: {failure.message}", code)


def obstacle_in(error: str, code: str = "") -> str:
    """The same, for an error's type and message as text."""
    if "SimulationGapError" in error:
        return _SIMULATION
    if missing := _NO_MODULE.search(error):
        named = re.search(rf"\b(import|from) (.*, *)?{missing[1]}\b", code)
        return _IMPORT.format(name=missing[1]) if named else _PACKAGE
    return _GUARD if any(sign in error for sign in _GUARD_SIGNS) else ""
