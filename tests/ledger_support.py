"""Submissions for the stand-in grader, and reading what a run wrote."""

import csv
import html
from pathlib import Path


def hand_in(path, version=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"def greedy_decode(model, src):\n    return {version}\n")


def column(path, name="score"):
    with (path / "grades.csv").open(encoding="utf-8", newline="") as table:
        return {row["submission"]: row[name] for row in csv.DictReader(table)}


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def rows(*columns, folder="out"):
    """By submission, the cells of these columns of grades.csv."""
    found = table(Path(folder, "grades.csv"))
    return {row["submission"]: tuple(row[name] for name in columns) for row in found}


def save(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return name


def files_of(folder, *names):
    for name in names:
        hand_in(Path(folder, name))
    return folder


def gradescope_export(folder, *submissions):
    """Each is (number, time, student ids). The files differ."""
    lines = []
    for number, time, ids in submissions:
        hand_in(Path(folder, f"submission_{number}/hw.py"), version=number)
        lines += [f"submission_{number}:", "  :submitters:"]
        lines += [f"  - :name: Student {one}\n    :sid: '{one}'\n    :email:" for one in ids]
        lines += [f"  :created_at: {time}"]
    save(f"{folder}/submission_metadata.yml", *lines)
    return folder


def page(name):
    return html.unescape(Path("out", name, "feedback.html").read_text())


ROSTER = (
    "name,student_id,email",
    "Présent,01001,present@example.edu",
    "Partner,01002,partner@example.edu",
    "Absent,01003,absent@example.edu",
)
CANVAS_ROSTER = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Greedy decoding (55)",
    ",,,,,Manual Posting",
    "    Points Possible,,,,,108.00",
    '"Time, On",101,01001,present@example.edu,A,',
    '"Tardy, Very",102,01002,partner@example.edu,A,',
    '"Absent, Quite",103,01003,absent@example.edu,B,',
    '"Student, Test",199,,5f2c9e,A,',
)
DUE = "due = 2020-10-05T23:59:00+02:00"
LATE = "[late]\npercent_per_day = 10"
UNWRITTEN = "written = false"
