"""A small term: a course with due dates, a roster, and a Gradescope export for two assignments."""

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
PERCENT_PER_DAY = 10

# A fault that the catalogue does not have.
_DROPS_REPEATED_TOKENS = """

def greedy_decode(model, src, max_len=20):
    return [list(dict.fromkeys(row)) for row in decode_rows(model, src, max_len)]
"""


class SampleStudent(NamedTuple):
    name: str
    student_id: str
    solution: int | None  # Which of the kit's right solutions; None if nothing is handed in.
    hours_late: int = -1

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
]


def write_term(folder: Path) -> None:
    """Writes `course/`, `roster.csv` and `downloads/ASSIGNMENT/`."""
    course = _write_course(folder / "course")
    people = [(student.name, student.student_id, student.email) for student in STUDENTS]
    roster = write_table([("name", "student_id", "email"), *people])
    (folder / "roster.csv").write_bytes(roster.encode())
    for name in DUE:
        _write_export(course.assignment(name), folder / "downloads" / name)


def write_adjustments(out: Path, assignment: str) -> None:
    """An extension for one student, and extra points for another."""
    extended = (DUE[assignment] + timedelta(days=3)).isoformat()
    rows = [("s4", "", extended, "An agreed extension."), ("s1", "2", "", "Found a typo for us.")]
    table = write_table([("submission", "points", "due", "reason"), *rows])
    (out / "adjustments.csv").write_bytes(table.encode())


def _write_course(root: Path) -> Course:
    for source, zone in zip(Course.builtin().zones, ZONES, strict=True):
        shutil.copytree(source, root / zone)
    path = root / ZONES[0] / "course.toml"
    settings = path.read_text(encoding="utf-8")
    for name, due in DUE.items():
        table = f"\n[assignments.{name}]\n"
        dated = f"{table}due = {due.isoformat()}\nweight = {WEIGHTS[name]}\n"
        settings = settings.replace(table, dated)
    path.write_text(f"{settings}\n[late]\npercent_per_day = {PERCENT_PER_DAY}\n", encoding="utf-8")
    return Course.at(root)


def _write_export(assignment: Assignment, folder: Path) -> None:
    shop, metadata = Workshop(assignment, random.Random(0)), {}
    for number, student in enumerate(STUDENTS, start=101):
        if student.solution is None:
            continue
        own = folder / f"submission_{number}"
        own.mkdir(parents=True)
        source = _changed(shop.right_solutions[student.solution], student, assignment)
        (own / assignment.notebook_name).write_bytes(shop.draft(source).saved())
        who = {":name": student.name, ":sid": student.student_id, ":email": student.email}
        time = DUE[assignment.name] + timedelta(hours=student.hours_late)
        metadata[own.name] = {":submitters": [who], ":created_at": time}
    (folder / "submission_metadata.yml").write_text(yaml.safe_dump(metadata), encoding="utf-8")


def _changed(source: str, student: SampleStudent, assignment: Assignment) -> str:
    if student.name == "Renamed Copy":
        return disguised(source)
    if student.name.startswith("Unnamed Fault") and assignment.name == "greedy":
        return source.replace("def greedy_decode(", "def decode_rows(") + _DROPS_REPEATED_TOKENS
    return source
