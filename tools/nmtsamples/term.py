"""A small term: a course with a syllabus's rules, rosters, and downloads for two assignments."""

import random
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import yaml

from nmtkit.course import ZONES, Assignment, Course
from nmtkit.results.tables import write_table
from nmtsamples.disguises import disguised
from nmtsamples.workshop import Workshop

DUE = {
    "greedy": datetime.fromisoformat("2026-10-05T23:59:00+02:00"),
    "bleu": datetime.fromisoformat("2026-10-19T23:59:00+02:00"),
}
WEIGHTS = {"greedy": 1, "bleu": 3}
RULES = "[late]\npercent_per_day = 10\nfree_days = 1\nmax_days = 5"
RESUBMIT = "resubmit = { until = 2026-11-02T23:59:00+01:00, percent = 50 }"  # For bleu.

# A fault that the catalogue does not have, and that no small edit mends.
_DROPS_REPEATED_TOKENS = """

def greedy_decode(model, src, max_len=20):
    rows = [dict.fromkeys(row) for row in decode_rows(model, src, max_len)]
    return [[token for token, _ in row.items()] for row in rows]
"""
_NOT_STARTED = "def corpus_bleu(hypotheses, references):\n    raise NotImplementedError\n"


class SampleStudent(NamedTuple):
    name: str
    student_id: str
    solution: int | None  # Which of the kit's right solutions; None if nothing is handed in.
    hours_late: int = -1
    assignments: tuple[str, ...] = tuple(DUE)  # Those for which they are on the roster.

    @property
    def email(self) -> str:
        return f"{self.student_id}@example.edu"


STUDENTS = [
    SampleStudent("On Time", "s1", 1),
    SampleStudent("Renamed Copy", "s2", 1),
    SampleStudent("Two Days Late", "s3", 2, hours_late=30),
    SampleStudent("Has Extension", "s4", 3, hours_late=30),
    SampleStudent("Unnamed Fault", "s5", 0),
    SampleStudent("Unnamed Fault Too", "s6", 4),
    SampleStudent("Nothing Handed In", "s7", None),
    SampleStudent("Joined Later", "s8", 2, assignments=("bleu",)),
    SampleStudent("Left Early", "s9", 5, assignments=("greedy",)),
    SampleStudent("Resubmits", "s10", 0),
]


def write_term(folder: Path) -> None:
    """Makes `folder` a course, with `downloads/NAME/` and `downloads/NAME-roster.csv` in it."""
    course = write_course(folder, RULES)
    for name in DUE:
        students = [student for student in STUDENTS if name in student.assignments]
        _write_export(course.assignment(name), students, folder / "downloads" / name)
        (folder / f"downloads/{name}-roster.csv").write_bytes(_canvas_export(students).encode())


def write_adjustments(out: Path, assignment: str) -> None:
    """An extension, extra points and, in the first week, an excusal."""
    extended = (DUE[assignment] + timedelta(days=3)).isoformat()
    rows = [("s4", "", extended, "", "An agreed extension."), ("s1", "2", "", "", "Found a typo.")]
    rows += [("s7", "", "", "excused", "Was ill.")] * (assignment == "greedy")
    table = write_table([("submission", "points", "due", "counts", "reason"), *rows])
    (out / "adjustments.csv").write_bytes(table.encode())


def write_course(root: Path, rules: str) -> Course:
    for source, zone in zip(Course.builtin().zones, ZONES, strict=True):
        shutil.copytree(source, root / zone)
    path = root / ZONES[0] / "course.toml"
    settings = path.read_text(encoding="utf-8")
    for name, due in DUE.items():
        table = f"\n[assignments.{name}]\n"
        own = [f"due = {due.isoformat()}", f"weight = {WEIGHTS[name]}", RESUBMIT * (name == "bleu")]
        settings = settings.replace(table, table + "\n".join(own) + "\n")
    path.write_text(f'timezone = "Europe/Madrid"\n{settings}\n{rules}\n', encoding="utf-8")
    return Course.at(root)


def _canvas_export(students: list[SampleStudent]) -> str:
    header = "Student", "ID", "SIS User ID", "SIS Login ID", "Section"
    rows = ((s.name, f"50{s.student_id[1:]}", s.student_id, s.email, "A") for s in students)
    return write_table([header, *rows])


def _write_export(assignment: Assignment, students: list[SampleStudent], folder: Path) -> None:
    """As Gradescope exports an assignment."""
    shop = Workshop(assignment, random.Random(0))
    metadata: dict[str, object] = {}
    for student in students:
        for source, hours_late in _uploads(student, shop):
            own = folder / f"submission_{101 + len(metadata)}"
            own.mkdir(parents=True)
            (own / assignment.notebook_name).write_bytes(shop.draft(source).saved())
            who = {":name": student.name, ":sid": student.student_id, ":email": student.email}
            time = DUE[assignment.name] + timedelta(hours=hours_late)
            metadata[own.name] = {":submitters": [who], ":created_at": time}
    (folder / "submission_metadata.yml").write_text(yaml.safe_dump(metadata), encoding="utf-8")


def _uploads(student: SampleStudent, shop: Workshop) -> list[tuple[str, int]]:
    if student.solution is None:
        return []
    source = _changed(shop.right_solutions[student.solution], student, shop.assignment)
    if student.name == "Resubmits" and shop.assignment.name == "bleu":
        return [(source.partition("def corpus_bleu(")[0] + _NOT_STARTED, -1), (source, 100)]
    return [(source, student.hours_late)]


def _changed(source: str, student: SampleStudent, assignment: Assignment) -> str:
    if student.name == "Renamed Copy":
        return disguised(source)
    if student.name.startswith("Unnamed Fault") and assignment.name == "greedy":
        return source.replace("def greedy_decode(", "def decode_rows(") + _DROPS_REPEATED_TOKENS
    return source
