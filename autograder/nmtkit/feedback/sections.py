"""What a student is told, worded once for Gradescope, the terminal and the feedback page."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, get_args

from nmtkit.course.settings import Visibility
from nmtkit.feedback.review import line_at, place_name
from nmtkit.results.result import CheckResult, CodeCell, Deduction, Fix, Result, Status, Verdict
from nmtkit.results.text import counted, one_line, points, showable

NOT_GRADED = "not graded: tell the staff"
MOST_NOTES = 20
LONGEST_CALL = 8_000  # A call that is cut cannot be pasted, so it gets more room than the rest.
EVERYTHING: tuple[Visibility, ...] = get_args(Visibility)  # The soonest first.

_MARGIN = 10
_NEVER_RAN = (Verdict.MISSING, Verdict.SYNTAX_ERROR, Verdict.NOT_STARTED)
_ESTIMATE = "This cost is an estimate. The staff can change it."
_STATUS_LINES = {
    Status.GRADER_FAULT: (
        f"This submission was {NOT_GRADED}. The fault is the grader's, not yours, "
        "and a 0 shown for it is not your grade."
    ),
    Status.INCOMPLETE: (
        f"Time ran out, and some checks were {NOT_GRADED}. The score counts the others."
    ),
    Status.UNREADABLE: "Nothing could be graded.",
}


class Line(NamedTuple):
    """One part of an explanation. Code keeps its spacing."""

    label: str
    text: str
    is_code: bool = False


class Section(NamedTuple):
    """What is shown of one function."""

    function: str
    checks: list[CheckResult]
    deductions: list[Deduction]
    score: float | None  # None if it would tell of a check that is not shown.
    max_score: float

    @property
    def tally(self) -> str:
        if self.score is None:
            return "some checks are not shown"
        return f"{points(self.score)} of {amount(self.max_score)}"

    @property
    def passed(self) -> list[CheckResult]:
        return [check for check in self.checks if check.verdict is Verdict.PASSED]


def sections(result: Result, shown: Collection[Visibility] = EVERYTHING) -> list[Section]:
    if result.status is Status.GRADER_FAULT:
        return []  # No verdict can be trusted.
    checks = [check for check in result.checks if check.visibility in shown]
    deductions = [deduction for deduction in result.rubric if deduction.visibility in shown]
    found = []
    for function in dict.fromkeys(check.function for check in checks):
        own = [deduction for deduction in deductions if deduction.function == function]
        its_checks = [check for check in checks if check.function == function]
        most, score = round(sum(check.max_score for check in its_checks), 2), None
        if most == result.max_score_of(function):
            score = max(0.0, round(most - sum(deduction.cost for deduction in own), 2))
        found.append(Section(function, its_checks, own, score, most))
    return found


def amount(value: float) -> str:
    """Such as "7.5 points"."""
    return f"{points(value)} {'point' if value == 1 else 'points'}"


def is_estimate(deduction: Deduction) -> bool:
    """Until a person has priced it. In records from before `basis`, only its group tells."""
    is_unnamed = deduction.basis == "mistake" and bool(deduction.group)
    return (deduction.basis == "estimate" or is_unnamed) and not deduction.decided_by


def cost(deduction: Deduction) -> str:
    lost = f"-{amount(deduction.cost)}" if deduction.cost else "no more points lost"
    return f"{lost}, an estimate" if is_estimate(deduction) else lost


def titled(function: str, sentence: str) -> str:
    """The sentence on one line, starting with the function that it is about."""
    sentence = one_line(sentence)
    has_name = sentence.startswith((f"{function} ", f"`{function}` "))
    return sentence if has_name else f"{function}: {sentence}"


def explain(deduction: Deduction, cells: Sequence[CodeCell] | None = None) -> list[Line]:
    """What stands under a line of the rubric: its place, its hint, and a call that shows it.

    `cells` are the result's. Leave them out where the deduction stands beside its line.
    """
    lines = [Line("", showable(deduction.message))]
    for place in deduction.places if cells is not None else ():
        code = showable(line_at(place, cells or ()) or "", 300).strip()
        lines.append(Line("In", f"{place_name(place)}{':' * bool(code)}  {code}".rstrip(), True))
    if deduction.fix:
        lines.append(Line("Fix", showable(_as_change(deduction.fix)), is_code=True))
    lines += [Line("Hint", deduction.hint), Line("Estimate", _ESTIMATE * is_estimate(deduction))]
    if example := deduction.example:
        lines += [
            Line("Call", showable(example.call, LONGEST_CALL), is_code=True),
            Line("Expected", showable(example.expected), is_code=True),
            Line("Got", showable(example.got), is_code=True),
            Line("Where", showable(example.detail)),
            Line("Printed", showable(example.printed.rstrip(), 1_000), is_code=True),
        ]
    return [line for line in lines if line.text]


def _as_change(fix: Fix) -> str:
    """The old line after a minus and the new ones after a plus, with their indentation."""
    sides = (("-", fix.before), ("+", fix.after))
    return "\n".join(f"{sign} {line}" for sign, text in sides for line in text.splitlines())


def opening(
    result: Result, shown: Collection[Visibility] = EVERYTHING, is_full: bool = False
) -> list[str]:
    """The paragraphs above the rubric. Of a check that is not shown, they tell only absence.

    `is_full` says that the whole total is final, and has every point.
    """
    paragraphs = [_STATUS_LINES[result.status]] if result.status in _STATUS_LINES else []
    if result.status in (Status.GRADED, Status.INCOMPLETE):
        withheld = sum(check.visibility not in shown for check in result.checks)
        absent = _absent(result, shown)
        paragraphs += absent + _where_to_start(sections(result, shown), withheld, is_full, absent)
        if withheld:
            paragraphs.append(f"Your score also counts {counted(withheld, 'check')} not shown now.")
    return paragraphs + notes(result)


def _absent(result: Result, shown: Collection[Visibility]) -> list[str]:
    """That a function is not found, not readable or not started must be told in time."""
    lines = [one for one in result.rubric if one.verdict in _NEVER_RAN]
    told = {line.function for line in lines if line.visibility in shown}
    titles = (titled(line.function, line.title) for line in lines if line.function not in told)
    return [f"{title} It earns no points as it is." for title in dict.fromkeys(titles)]


def _where_to_start(
    shown: list[Section], withheld: int, is_full: bool, absent: list[str]
) -> list[str]:
    deductions = [deduction for section in shown for deduction in section.deductions]
    # A check that only waits, or never ran, is not the student's to fix.
    for first in deductions:
        if first.verdict not in (Verdict.WAITING, Verdict.NOT_GRADED):
            return [f"Start here. {titled(first.function, first.title)}"]
    if deductions or absent or not shown:
        return []
    if withheld:
        return ["Every check shown here passes."]
    return ["Full marks." if is_full else "Your code passes every check."]


def notes(result: Result) -> list[str]:
    kept = [showable(note) for note in result.notes[:MOST_NOTES]]
    if len(result.notes) > MOST_NOTES:
        kept.append(f"({counted(len(result.notes) - MOST_NOTES, 'more note')} left out.)")
    return kept


def as_text(lines: Sequence[Line]) -> str:
    """A call of several lines starts at the margin, where it can be pasted from."""
    parts = []
    for label, text, _ in lines:
        if not label:
            parts.append(text)
        elif label == "Call" and "\n" in text:
            parts.append(f"{label}:\n{text}\n")
        else:
            parts.append(f"{label}:".ljust(_MARGIN) + text.replace("\n", "\n" + " " * _MARGIN))
    return "\n".join(parts)
