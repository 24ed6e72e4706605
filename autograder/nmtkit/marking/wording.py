"""The sentences that a student reads about a fault, apart from the catalogue's."""

import builtins

from nmtkit.course.settings import Limits
from nmtkit.marking.handin import Handin
from nmtkit.sandbox.worker.wire import DIED, OUT_OF_MEMORY, OUT_OF_STEPS, TIMED_OUT, Failure

SAVE_FIRST = (
    "If you did write it, save the notebook before you export or download it, and hand it in again."
)
WAITS_FOR_RIGHT_VALUES = "Some rules are checked only after the function returns right values."
OUT_OF_TIME = "Time ran out before these checks. Tell the staff."
NO_EXAMPLE = "This failed only on hidden cases. Read the rule again, and try some edge cases."
RIGHT_STEPS_WRONG_RESULT = "Its steps are right, but the result that it returns is wrong."
STOPPED_BY_THE_GRADER = "The grader could not run this code. The staff are asked to look at it."
SHOWS_OTHER_MISTAKES = "Another mistake in this list also changes the result of this call."
PLACEHOLDER = "It computes nothing from its arguments."
SLIP_MENDED = "This is a small slip. The grader corrected it, and marked the corrected code."
MENDED = "The grader made one small change to this line, and went on with the changed code."
UNREADABLE = "It cannot run, because of a syntax error."
NOT_MENDED = "The grader found no small change that corrects it."
SHOWS_MENDED_CODE = "The call below ran with the grader's changes to your code."

_LINES_SHOWN = 3


def breaks(rule: str) -> str:
    return f"It breaks this rule: {rule}"


def also(title: str) -> str:
    return title.replace("It ", "It also ", 1)


def not_there(function: str) -> str:
    return f"Your file does not define a working `{function}`, so the grader had to correct it."


def fix_first(helpers: list[str]) -> str:
    what = f"your {' and '.join(helpers)}" if helpers else "another mistake in this list"
    return f"It fails because of {what}. Fix that first."


def how_estimated(is_by_method: bool) -> str:
    kept = "the steps that it gets right" if is_by_method else "the checks that it passes"
    return f"The grader found no single cause. The function keeps the points for {kept}."


def gives_no_value(failure: Failure, rule: str) -> str:
    what = {TIMED_OUT: "does not finish", OUT_OF_MEMORY: "runs out of memory"}
    what[OUT_OF_STEPS] = what[TIMED_OUT]
    return f"It {what.get(failure.kind, 'crashes')} when this rule is checked: {rule}"


def about_the_limit(failure: Failure | None, limits: Limits) -> str:
    return {
        TIMED_OUT: f"A call may take {limits.call_seconds:g} s, and should need much less time. "
        "Look for a loop that never ends.",
        OUT_OF_MEMORY: f"It asked for more than {limits.memory_mb} MB of memory. "
        "Look for something that grows without end.",
        DIED: "It crashed the Python interpreter.",
    }.get(failure.kind if failure else "", "")


def with_right_helpers(function: str, names: list[str]) -> str:
    helpers = " and ".join(names)
    return (
        f"{function} was marked with a right {helpers}, so it loses points only for its own "
        f"mistakes. To see your result for a call below, fix {helpers} and then run the call."
    )


def describe_failure(failure: Failure, handin: Handin) -> str:
    """The cause, then the student's own lines that led to it, innermost first."""
    cause = {
        TIMED_OUT: "no answer: it was still running when it was stopped",
        OUT_OF_STEPS: "no answer: it was still running when it was stopped",
        OUT_OF_MEMORY: "no answer: it ran out of memory",
        DIED: f"no answer: Python itself ended ({failure.message})",
    }.get(failure.kind, f"{failure.kind}: {failure.message}".removesuffix(": "))
    return "\n".join([cause, *places(failure, handin)])


def where_it_stopped(failure: Failure, handin: Handin) -> str:
    """For a scoring case. The error's message, or a type of the student's own, could repeat it."""
    kind = next((kind for kind in failure.kinds if kind in vars(builtins)), "")
    place = "".join(places(failure, handin)[:1])
    return f"It {f'raised {kind}' if kind else 'stopped'} {place}".strip() if kind or place else ""


def places(failure: Failure, handin: Handin) -> list[str]:
    lines = (handin.quote(frame.filename, frame.line) for frame in reversed(failure.frames))
    distinct = list(dict.fromkeys(filter(None, lines)))[:_LINES_SHOWN]
    return [f"{'called from' if i else 'at'} {line}" for i, line in enumerate(distinct)]
