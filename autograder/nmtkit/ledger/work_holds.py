"""The holds that are about one hand-in itself, whoever's it is and whenever it came."""

from collections.abc import Iterator

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.holds import Cause, Hold
from nmtkit.ledger.memory import fingerprint
from nmtkit.results.result import Status
from nmtkit.results.text import points


def work_holds(facts: Facts, hand_in: HandIn) -> list[Hold]:
    return [hold for hold in _holds(facts, hand_in) if not facts.memory.accepts(hold)]


def layout_holds(hand_in: HandIn) -> list[Hold]:
    doubts = hand_in.identity.doubts
    return [Hold(Cause.WHICH_FILE, doubt, fingerprint(hand_in.id, doubt)) for doubt in doubts]


def _holds(facts: Facts, hand_in: HandIn) -> Iterator[Hold]:
    result = hand_in.result
    yield from layout_holds(hand_in)
    if not hand_in.is_graded:
        yield Hold(Cause.NOT_GRADED, result.flags[0] if result.flags else "The grader failed.")
    elif facts.is_outdated(hand_in):
        yield _outdated(facts, hand_in)
    elif result.status is Status.INCOMPLETE:
        yield Hold(Cause.NOT_GRADED, "Time ran out before every check was graded.")
    elif result.status is Status.UNREADABLE:
        detail = "".join(result.notes[:1]) or "It is empty."
        if len(facts.hand_ins[hand_in.name]) > 1:
            detail += f" To use an earlier one, give `{facts.label_of(hand_in)}` no in `counts`."
        yield Hold(Cause.UNREADABLE, detail, hand_in.id)
    else:
        yield from (Hold(Cause.WHICH_FILE, doubt, hand_in.id) for doubt in result.doubts)
        yield from _estimates(facts, hand_in)


def _outdated(facts: Facts, hand_in: HandIn) -> Hold:
    arrival, label = hand_in.arrival, facts.label_of(hand_in)
    if arrival.is_from_memo:
        detail = f"{label} is not in the export. Its files are in its Submission History."
        if hand_in.result.max_score != facts.assignment.max_score:
            return Hold(Cause.OUTDATED, f"{detail} Run it again there, and then regrade all.")
        about = fingerprint(hand_in.id, hand_in.result.score, facts.fingerprints)
        return Hold(Cause.OUTDATED_UPLOAD, detail, about)
    detail = "It was graded under earlier checks, points or seed."
    if arrival.total is not None:
        detail += " For --from-gradescope, upload the new bundle, regrade all, and export again."
    return Hold(Cause.OUTDATED, detail)


def _estimates(facts: Facts, hand_in: HandIn) -> Iterator[Hold]:
    for line in (line for line in hand_in.result.deductions if line.group):
        worth = hand_in.result.max_score_of(line.function)
        decided = facts.prices.of(line, hand_in.code, worth)
        if decided.is_conflict:
            yield Hold(Cause.CONFLICT, f"The prices of fault {line.group} conflict ({decided}).")
        elif line.basis == "estimate" and not decided.agreed:
            detail = f"{line.function}: the {points(line.cost)} points lost to fault {line.group}"
            about = fingerprint(hand_in.code[0], line.function, line.cost)
            yield Hold(Cause.ESTIMATE, f"{detail} are an estimate.", about)
