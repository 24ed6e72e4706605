"""What the pool and its judges both need to know."""

from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from nmtkit.course import Assignment
from nmtkit.grading.fingerprints import provenance
from nmtkit.intake import Submission
from nmtkit.marking.scope import WHOLE, Scope
from nmtkit.results.result import Provenance, Result, Status

LEARN_MISTAKES = "learn mistakes"  # A task that is not a submission.
READY = "ready"  # A judge's first message, unless it refuses with an InputError.


@dataclass(frozen=True)
class GraderFault:
    """Why a task has no result."""

    cause: str
    is_machine_trouble: bool = False


@dataclass(frozen=True)
class JudgeSettings:
    assignment: Assignment
    device: str = "cpu"
    deadline: float | None = None
    scope: Scope = WHOLE

    @cached_property
    def provenance(self) -> Provenance:
        """Apart from the submission. A judge reads the course once, so this holds for its life."""
        return provenance(self.assignment, Submission("", ()), self.device)


def blank_result(settings: JudgeSettings, submission: Submission) -> Result:
    """Until something better is known, a submission counts as not graded."""
    return Result(
        submission=submission.name,
        assignment=settings.assignment.name,
        status=Status.GRADER_FAULT,
        max_score=settings.assignment.max_score,
        provenance=replace(settings.provenance, submission_hash=submission.digest()),
        identity=submission.identity,
    )


def result_without_score(
    settings: JudgeSettings, submission: Submission, fault: GraderFault
) -> Result:
    """The next run grades such a submission again."""
    flag = f"Not graded, because of trouble on the machine. {fault.cause} Grade it again."
    return replace(
        blank_result(settings, submission),
        staff_notes=(fault.cause,),
        flags=(flag,) if fault.is_machine_trouble else (),
    )
