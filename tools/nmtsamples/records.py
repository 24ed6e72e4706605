"""A results folder of made-up records, for trying the staff's commands without grading."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from nmtkit.course import Assignment
from nmtkit.course.questions import read_questions
from nmtkit.grading.fingerprints import provenance
from nmtkit.intake import Submission
from nmtkit.ledger.folder import open_for_grading
from nmtkit.ledger.hand_ins import Arrival
from nmtkit.ledger.places import remember_course
from nmtkit.results.result import (
    CheckResult,
    Deduction,
    Example,
    Identity,
    Provenance,
    Result,
    Status,
    Verdict,
)
from nmtsamples.disguises import disguised

CHECKS_EACH = 8
_ANSWER = """\
Sample {number}. The score is $\\frac{{\\log p}}{{n^\\alpha}}$, so a *longer* hypothesis can \
win although its log-probability is lower. The search stops at `<eos>`, and a prefix that was \
dropped from the beam never comes back.

| beam | BLEU |
| --- | --- |
| 1 | 31.{number} |
| 3 | 33.0 |
"""


def write_records(assignment: Assignment, out: Path, size: int, seed: int = 0) -> None:
    save_results(assignment, out, made_up_results(assignment, size, seed))


def save_results(assignment: Assignment, out: Path, results: Iterable[Result]) -> None:
    """As a finished run leaves them. A result whose kit is "sample" counts as graded today."""
    current = provenance(assignment, Submission("", ()))
    with open_for_grading(out, assignment.name) as folder:
        for result in results:
            if result.provenance.kit_version == "sample":
                made = replace(current, submission_hash=result.provenance.submission_hash)
                result = replace(result, provenance=made)
            folder.save(result, Arrival())
        remember_course(folder, assignment.course)
        folder.update_label(current=current, is_searching=False)


def made_up_results(assignment: Assignment, size: int, seed: int = 0) -> Iterator[Result]:
    """A third lose points, half of those for one of five unnamed faults."""
    rng = random.Random(seed)
    paths = [assignment.reference, *assignment.alternatives]
    programs = [disguised(path.read_text(encoding="utf-8")) for path in paths]
    questions = [question.id for question in read_questions(assignment)]
    for number in range(1, size + 1):
        lost = (_deduction(assignment, rng),) if number % 3 == 0 else ()
        yield Result(
            f"sample-{number:04}",
            assignment.name,
            Status.GRADED,
            assignment.max_score,
            Provenance("sample", "sample", "sample", f"{rng.getrandbits(64):x}"),
            Identity(f"Sample {number}", student_id=f"s{number:05}"),
            checks=_checks(assignment, failed={c for line in lost for c in line.checks}),
            answers={name: _ANSWER.format(number=number) + f"\n{name}" for name in questions},
            confinement=("landlock", "seccomp"),
            deductions=lost,
            code=f"{rng.choice(programs)}\nSAMPLE_NUMBER = {number}\n",
        )


def _checks(assignment: Assignment, failed: set[str]) -> tuple[CheckResult, ...]:
    checks = []
    for function, points in assignment.settings.points.items():
        for number in range(CHECKS_EACH):
            name, most = f"{function}-{number}", points / CHECKS_EACH
            verdict, score = (Verdict.WRONG, 0.0) if name in failed else (Verdict.PASSED, most)
            rule = f"{function} follows sample rule {number}."
            checks.append(CheckResult(name, function, rule, verdict, score, most))
    return tuple(checks)


def _deduction(assignment: Assignment, rng: random.Random) -> Deduction:
    function, kind, is_named = assignment.functions[-1], rng.randrange(5), rng.random() < 0.5
    return Deduction(
        function,
        cost=assignment.settings.points[function] / CHECKS_EACH,
        verdict=Verdict.WRONG,
        title=f"Sample mistake {kind}." if is_named else f"It breaks sample rule {kind}.",
        checks=(f"{function}-{kind}",),
        mistake=f"sample_{kind}" if is_named else "",
        group="" if is_named else f"f{kind}",
        basis="mistake" if is_named else "estimate",
        example=Example(f"{function}(model, src)", "[[2, 5, 3]]", "[[2, 5, 3, 3]]"),
    )
