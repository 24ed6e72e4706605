"""`grades.csv`, and the file that Canvas's gradebook imports."""

from nmtkit.results.tables import BYTE_ORDER_MARK, Value, write_table
from nmtkit.staff.summary import ClassSummary
from nmtkit.term.rows import Row

_YES_OR_NO = {True: "yes", False: "no", None: ""}


def grades_csv(summary: ClassSummary) -> str:
    """One row a submission. A blank score is no score, which is not a 0.

    A script that reads plain UTF-8 finds the byte-order mark in the first heading, so the first
    column is one that no script needs.
    """
    functions = summary.assignment.functions
    header = ["assignment", "submission", "score", "max_score", "status", *functions]
    header += ["student", "student_id", "email", "platform", "platform_id", "late"]
    header += ["reason", "needs_a_person"]
    header += ["submitted_at", "written", "late_penalty", "adjustment", "total", "counts"]

    def cells(row: Row) -> list[Value]:
        who = row.identity
        return [
            *(summary.assignment.name, row.name, row.score, row.max_score, row.status.value),
            *(row.by_function.get(function) for function in functions),
            *(who.student, who.student_id, who.email, who.platform, who.platform_id),
            _YES_OR_NO[row.late],
            row.reason,
            "See the reason." if row.concerns == [row.reason] else " ".join(row.concerns),
            row.submitted_at.isoformat(timespec="seconds") if row.submitted_at else "",
            *(row.written, row.late_penalty, row.adjustment, row.total, _YES_OR_NO[row.counts]),
        ]

    return BYTE_ORDER_MARK + write_table([header, *map(cells, summary.rows)])


def not_graded_csv(summary: ClassSummary) -> str:
    """The files that define graded functions and were not graded."""
    rows = ((one.path, one.reason) for one in summary.passed_over)
    return BYTE_ORDER_MARK + write_table([("file", "reason"), *rows])


def canvas_rows(summary: ClassSummary) -> list[Row]:
    """Those whose Canvas user id is known."""
    return [row for row in summary.rows if row.canvas_id and row.counts]


def canvas_csv(summary: ClassSummary) -> str:
    """Only final totals: an import leaves alone the students that it does not list."""
    assignment = summary.assignment
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", assignment.settings.title]
    most: list[Value] = ["Points Possible", "", "", "", "", summary.rows[0].max_total]
    students: list[list[Value]] = [
        [row.identity.student or row.name, row.canvas_id, "", "", "", row.total]
        for row in canvas_rows(summary)
        if row.is_final
    ]
    return write_table([header, most, *students])
