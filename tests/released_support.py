"""What earlier releases wrote. Each archive in `released/` was made by its release, once.

0.1.0  course/ from `nmtkit init`, public_checks/, class/ with three begun notebooks for each
       template, and results/ from grading them
0.2.0  course/ (less the files that its own archive of originals has), class/ for two assignments,
       their grades.csv in results/, and in upgraded_from_0.1/ the course.toml that it made of the
       course above, with the grades.csv that this gave for bleu
0.2.0-term  for that course: a course.toml with a late policy, and results/greedy with a roster,
       typed marks, a price, adjustments and a replaced hand-in. Its pages are left out.
"""

import csv
import tarfile
from pathlib import Path


def unpack_release(version, folder):
    with tarfile.open(Path(__file__).parent / f"released/{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    for path in folder.glob("course/solutions/nmtsolutions/originals/*.tar.xz"):
        with tarfile.open(path) as archive:
            members = [member for member in archive if member.name != "assignments/course.toml"]
            archive.extractall(folder / "course", members, filter="data")
    return folder


def scores(results):
    with (results / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: (row["score"], row["status"]) for row in csv.DictReader(file)}
