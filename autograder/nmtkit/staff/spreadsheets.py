"""`grades.csv` and `not_graded.csv`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.rows import Row
from nmtkit.results.result import PassedOver
from nmtkit.results.tables import BYTE_ORDER_MARK, Value, write_table
from nmtkit.staff.remarks import needs_a_person, reason, remarks

_YES_OR_NO = {True: "yes", False: "no", None: ""}


def grades_csv(facts: Facts, rows: Sequence[Row]) -> str:
    """A blank score is no score, which is not a 0.

    A script that reads plain UTF-8 finds the byte-order mark in the first heading, so the first
    column is one that no script needs.
    """
    header = ["assignment", "submission", "score", "max_score", "status"]
    header += [*facts.assignment.functions, "student", "student_id", "email", "platform"]
    header += ["platform_id", "late", "reason", "needs_a_person", "submitted_at", "written"]
    header += ["late_penalty", "adjustment", "total", "counts", "max_total", "free_days"]
    header += ["gradescope_total", "remarks"]
    lines = ([row] for row in rows) if facts.roster else _by_submission(rows)
    return BYTE_ORDER_MARK + write_table([header, *map(_cells, lines)])


def _by_submission(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Without a roster, a group has one line for as long as its members have one total."""
    alike = defaultdict(list)
    for row in rows:
        alike[row.entry.record, row.total, row.counts, row.holds].append(row)
    yield from alike.values()


def _cells(members: list[Row]) -> list[Value]:
    row = members[0]
    result, assignment = row.result, row.facts.assignment
    people = [
        (one.identity.student, one.identity.student_id, one.identity.email) for one in members
    ]
    time = row.submitted_at
    if time and (zone := row.facts.rules.zone):
        time = time.astimezone(zone)
    return [
        *(assignment.name, row.name, row.score),
        *(result.max_score or assignment.max_score, row.status),
        *(None if row.score is None else result.score_of(name) for name in assignment.functions),
        *("; ".join(filter(None, cells)) for cells in zip(*people, strict=True)),
        *(row.identity.platform, row.identity.platform_id, _YES_OR_NO[row.is_late]),
        *(reason(row), " ".join(needs_a_person(row))),
        time.isoformat(timespec="seconds") if time else "",
        *(row.written, row.late_penalty, row.adjustment, row.total, row.counts),
        *(row.facts.max_total, row.charge.free_days if row.charge else None),
        *(row.gradescope_total, " ".join(remarks(row))),
    ]


def not_graded_csv(files: Iterable[PassedOver]) -> str:
    """The files that define graded functions and were not graded."""
    return BYTE_ORDER_MARK + write_table([("file", "reason"), *((f.path, f.reason) for f in files)])
