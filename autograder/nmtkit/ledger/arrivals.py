"""Put a submission that a run has found on record, with what Gradescope's export says of it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from nmtcourse.errors import InputError
from nmtkit.intake import NotReadableHere, Submission, assignment_in, read_work
from nmtkit.ledger.copies import keep_copy
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.folder import ResultsFolder
from nmtkit.ledger.hand_ins import (
    NOT_REACHED,
    RECORD,
    WAITING,
    Arrival,
    HandIn,
    hand_in_of,
    key_of,
    read_hand_in,
)
from nmtkit.ledger.memory import fingerprint
from nmtkit.platforms.gradescope_run import GradedUpload, Memo, memo_in
from nmtkit.results.result import CheckResult, Provenance, Result, Status, Verdict

_NO_RESULT = "Gradescope's export has no result of this kit's for it."


class Job(NamedTuple):
    """A submission that a run has found, or the kept copy of an earlier one."""

    submission: Submission
    hand_in: HandIn
    memo: Memo | None = None
    is_latest: bool = True  # Under its name.

    def save(self, folder: ResultsFolder, result: Result) -> None:
        hand_in = self.hand_in
        made = replace(result.provenance, submission_hash=hand_in.hash)
        result = replace(
            result, submission=hand_in.name, identity=hand_in.identity, provenance=made
        )
        latest = read_hand_in(hand_in.name, folder.path / hand_in.name / RECORD)
        is_earlier = not self.is_latest and latest and latest.key != hand_in.key
        folder.save(
            result, hand_in.arrival, f"earlier/{hand_in.key}.json" if is_earlier else RECORD
        )


def arrived(submission: Submission, facts: Facts, now: datetime) -> Job:
    name, files_hash, assignment = submission.name, submission.digest(), facts.assignment
    key = key_of(files_hash, submission.identity)
    known = [one.arrival for one in facts.hand_ins.get(name, ()) if one.key == key]
    arrival, memo = known[0] if known else Arrival(now), None
    if export := submission.export:
        results = export.results()
        memo, by_bundle = memo_in(results), results.get("score")
        has_both = export.score is not None and isinstance(by_bundle, int | float)
        manual = max(0.0, round((export.score or 0) - (by_bundle or 0), 2)) if has_both else 0.0
        arrival = Arrival(arrival.time, total=export.score, manual_points=manual)
    if memo:
        arrival = replace(
            arrival, due=memo.due, course_due=memo.course_due, is_past_cap=memo.is_past_cap
        )
    made = Provenance("", "", "", files_hash)
    result = Result(name, assignment.name, Status.GRADER_FAULT, assignment.max_score, made)
    result = replace(result, identity=submission.identity, flags=(NOT_REACHED,))
    return Job(submission, hand_in_of(result, arrival, facts.folder.path / name / WAITING), memo)


def refuse_other_assignment(found: Sequence[Job], facts: Facts) -> None:
    """Each week's download has the same name, and its files would replace a class's hand-ins."""
    others = []
    for one in found:
        if one.memo and one.memo.result:
            others.append(one.memo.result.assignment)
        else:
            others.append(assignment_in(one.submission, facts.assignment))
        if others[-1] == facts.assignment.name:
            return
    if len(named := [name for name in others if name]) > 1:
        raise InputError(
            f"This work is for the assignment `{named[0]}`, and none is for "
            f"`{facts.assignment.name}`. Check the download's name. Nothing was graded."
        )


def store(
    found: Job, facts: Facts, is_sound: Callable[[HandIn], bool], from_gradescope: bool
) -> bool:
    """Returns whether it needs grading. A sound result of the same files serves again."""
    (submission, new, memo, _), folder = found, facts.folder
    own = folder.hand_ins_of(new.name)
    keep_copy(folder.path, submission, new.hash)
    for earlier in memo.earlier if memo else ():
        _store_from_memo(earlier, found, facts)
    if same := [one for one in own if one.hash == new.hash and is_sound(one)]:
        is_stored = same[-1].path.name == RECORD and same[-1] is own[-1]
        if not (is_stored and (same[-1].identity, same[-1].arrival) == (new.identity, new.arrival)):
            found.save(folder, same[-1].whole_result())
        return False
    if from_gradescope:
        found.save(folder, _as_gradescope_graded(found, facts))
    elif not any(one.key == new.key and not one.is_waiting for one in own):
        folder.save(new.result, new.arrival, WAITING)
    return True


def _as_gradescope_graded(found: Job, facts: Facts) -> Result:
    """The memo has no pictures, so the answers are read from the files. No code is run."""
    if not (found.memo and (result := found.memo.result)):
        return replace(found.hand_in.result, flags=(_NO_RESULT,))
    if result.assignment != facts.assignment.name:
        return replace(
            found.hand_in.result, flags=(f"Gradescope graded it as {result.assignment}.",)
        )
    with suppress(InputError, NotReadableHere):
        work = read_work(found.submission, facts.assignment)
        return replace(result, answers=work.answers, saved_outputs=work.saved_outputs)
    return result


def _store_from_memo(earlier: GradedUpload, found: Job, facts: Facts) -> None:
    """The export has only the active submission's files, though an earlier one may count."""
    new = found.hand_in
    result = earlier.result or _only_a_score(earlier.score, found, facts)
    identity = replace(new.identity, submitted_at=earlier.time, upload_number=0)
    made = replace(result.provenance, submission_hash=fingerprint(earlier.time.timestamp()))
    result = replace(result, submission=new.name, identity=identity, provenance=made)
    arrival = replace(new.arrival, is_past_cap=False, is_from_memo=True)
    active = found.memo and found.memo.result
    if not (active and earlier.result and active.answers == earlier.result.answers):
        arrival = replace(arrival, manual_points=0.0)  # They were given for other answers.
    facts.folder.save(result, arrival, f"earlier/{key_of(made.submission_hash, identity)}.json")


def _only_a_score(score: float, found: Job, facts: Facts) -> Result:
    """A bundle of release 0.2 graded it, so its checks and answers are not known."""
    most, current = facts.assignment.max_score, facts.folder.label().current
    verdict = Verdict.PASSED if score >= most else Verdict.WRONG
    rule = "Gradescope gave this score. Its feedback is there."
    return replace(
        found.hand_in.result,
        status=Status.GRADED,
        provenance=current or found.hand_in.result.provenance,
        checks=(
            CheckResult("earlier", "earlier_submission", rule, verdict, score, most, message=rule),
        ),
        flags=(),
        lost_questions=tuple(question.id for question in facts.questions),
    )
