"""What grading one submission found. Every report is a pure function of this."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from nmtkit.course.settings import Visibility
from nmtkit.results.outputs import SavedOutputs


class Status(str, Enum):
    GRADED = "graded"
    UNREADABLE = "unreadable"  # Nothing to grade was handed in; the score is 0.
    INCOMPLETE = "incomplete"  # The platform's time ran out; the score counts what was graded.
    GRADER_FAULT = "grader_fault"  # Our failure, not the student's; there is no score.
    MISSING = "missing"  # On the roster, and nothing was handed in. Only a row has this status.


class Verdict(str, Enum):
    PASSED = "passed"
    WRONG = "wrong"
    NOT_STARTED = "not started"
    MISSING = "missing"
    SYNTAX_ERROR = "syntax error"
    CRASHED = "crashed"
    TIMED_OUT = "timed out"
    RULED_OUT = "ruled out"
    WAITING = "waiting"  # It can pass only once another check does.
    NOT_GRADED = "not graded"


class Member(Struct, frozen=True):
    """One of the people who handed in a submission together."""

    student: str = ""
    student_id: str = ""
    email: str = ""


class PassedOver(Struct, frozen=True):
    """A file that defines graded functions and was not graded."""

    path: str
    reason: str


class Identity(Struct, frozen=True):
    """Who handed it in, as far as the download says."""

    student: str = ""
    platform: str = ""  # "canvas", "moodle", "gradescope", or empty.
    platform_id: str = ""  # Canvas user id, Moodle participant number, Gradescope submission id.
    student_id: str = ""
    email: str = ""
    late: bool | None = False  # Canvas's flag; None for its quizzes. Other platforms give none.
    submitted_at: datetime | None = None
    members: tuple[Member, ...] = ()  # If the download names more than one.
    upload_number: int = 0  # The platform gives a later upload a higher one.
    upload_name: str = ""  # The student's own name for that file, on Canvas.
    source: str = ""  # Where it lay on the instructor's machine.
    doubts: tuple[str, ...] = ()  # How the download could also be read. For the staff.


class Example(Struct, frozen=True):
    """One failing call from the showable cases. All but `call` may hold the student's text."""

    call: str  # Python that can be pasted into the notebook.
    expected: str
    got: str
    detail: str = ""  # Where the two first differ.
    printed: str = ""


class Diagnosis(Struct, frozen=True):
    """A catalogued mistake whose outputs are the student's."""

    id: str
    function: str
    name: str  # What is wrong, in one sentence to the student.
    nudge: str


class CheckResult(Struct, frozen=True):
    id: str  # The hidden test's name.
    function: str
    rule: str
    verdict: Verdict
    score: float
    max_score: float
    visibility: Visibility = "visible"
    message: str = ""
    example: Example | None = None
    diagnosis: Diagnosis | None = None  # Only on the first check that the mistake explains.


class Place(Struct, frozen=True, omit_defaults=True):
    """A line of the student's code."""

    cell: int | None  # None in a .py file.
    line: int
    file: str = ""  # Empty for the file that was graded; else one of their modules beside it.


class CodeCell(Struct, frozen=True):
    """A whole cell of the student's, or a whole .py file. Its first line has the number 1."""

    cell: int | None  # As in `Place`, and so is `file`.
    text: str
    file: str = ""


class Fix(Struct, frozen=True):
    """How a mechanical slip was mended, at the first of its deduction's places."""

    before: str  # The student's line. Empty if a line was added.
    after: str  # What took its place: none, one or several lines.


Basis = Literal["mistake", "mend", "absent", "estimate"]


class Deduction(Struct, frozen=True):
    """One line of the rubric: one mistake, and what it costs."""

    function: str
    cost: float
    verdict: Verdict
    title: str  # What is wrong, in one sentence to the student.
    checks: tuple[str, ...] = ()  # The failed checks that it explains.
    visibility: Visibility = "visible"
    mistake: str = ""  # Its id in the catalogue, if it has a name.
    group: str = ""  # If it has no name: equal for all submissions that fail in this same way.
    message: str = ""
    hint: str = ""
    example: Example | None = None
    decided_by: str = ""  # The marker who gave its group this title and cost.
    basis: Basis = "mistake"  # An estimate holds the total, and has a `group`.
    places: tuple[Place, ...] = ()  # At most three.
    fix: Fix | None = None  # Only for a mechanical slip. The fix of another mend is withheld.


class Provenance(Struct, frozen=True):
    """What a result was made from. While these stay the same, so does the result."""

    kit_version: str
    seed_fingerprint: str
    checks_fingerprint: str  # Of the checks, solutions, points, limits, visibility and device.
    submission_hash: str
    course_fingerprint: str = ""  # Of only what the course decides about a score. Since 0.3.


class Result(Struct, frozen=True):
    submission: str
    assignment: str
    status: Status
    max_score: float
    provenance: Provenance
    identity: Identity = Identity()
    checks: tuple[CheckResult, ...] = ()  # Root causes come before their effects.
    notes: tuple[str, ...] = ()  # For the student: which file was graded, or why none was.
    staff_notes: tuple[str, ...] = ()  # Never shown to the student: a fault's traceback, say.
    answers: dict[str, str] = {}  # Written answers, by question id.
    confinement: tuple[str, ...] = ()  # The layers that were in force.
    seconds: float = 0.0
    deductions: tuple[Deduction, ...] = ()  # Read them through `rubric`.
    flags: tuple[str, ...] = ()  # Remarks for the staff. They hold no total.
    passed_over: tuple[PassedOver, ...] = ()  # For the staff.
    code: str = ""  # The student's statements that were graded. For the staff.
    doubts: tuple[str, ...] = ()  # Why it is not known which file counts. These hold the total.
    lost_questions: tuple[str, ...] = ()  # Whose cells are gone, so that no answer can be found.
    cells: tuple[CodeCell, ...] = ()  # Those that the graded functions are in or need, in order.
    saved_outputs: SavedOutputs | None = None  # Of the notebook, for the staff. Large.

    @property
    def score(self) -> float | None:
        """None after a fault of the grader's."""
        if self.status is Status.GRADER_FAULT:
            return None
        functions = {check.function for check in self.checks}
        return round(sum(map(self.score_of, functions)), 2)

    @property
    def rubric(self) -> tuple[Deduction, ...]:
        """Every point that was lost. Release 0.1 stored only checks, so those are converted."""
        failed = (check for check in self.checks if check.verdict is not Verdict.PASSED)
        return self.deductions or _from_checks(failed)

    def max_score_of(self, function: str) -> float:
        return round(sum(check.max_score for check in self.checks if check.function == function), 2)

    def score_of(self, function: str) -> float:
        lost = sum(line.cost for line in self.rubric if line.function == function)
        return max(0.0, round(self.max_score_of(function) - lost, 2))

    @property
    def diagnoses(self) -> list[Diagnosis]:
        named = (line for line in self.rubric if line.mistake)
        found = (Diagnosis(line.mistake, line.function, line.title, line.hint) for line in named)
        return list(dict.fromkeys(found))


def _from_checks(failed: Iterable[CheckResult]) -> tuple[Deduction, ...]:
    """Checks that failed with the same words, and nothing else to show, become one line."""
    lines: dict[object, Deduction] = {}
    for check in failed:
        line = _as_deduction(check)
        key = (check.function, check.visibility, check.verdict, check.message)
        if check.example or check.diagnosis or not check.message:
            lines[check.id] = line
        elif same := lines.get(key):
            cost = round(same.cost + line.cost, 2)
            lines[key] = replace(same, cost=cost, checks=(*same.checks, check.id))
        else:
            lines[key] = replace(line, title=check.message, message="")
    return tuple(lines.values())


def _as_deduction(check: CheckResult) -> Deduction:
    named = check.diagnosis
    return Deduction(
        check.function,
        round(check.max_score - check.score, 2),
        check.verdict,
        title=named.name if named else f"It breaks this rule: {check.rule}",
        checks=(check.id,),
        visibility=check.visibility,
        mistake=named.id if named else "",
        message=check.message,
        hint=named.nudge if named else "",
        example=check.example,
    )
