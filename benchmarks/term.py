"""Time the term's commands on a class of 300 and one of 3,000. The records are made up."""

import argparse
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from nmtkit.course import Assignment, Course
from nmtkit.course.questions import read_questions
from nmtkit.grading.fingerprints import provenance
from nmtkit.intake import find_submissions
from nmtsamples.records import made_up_results, save_results, write_records
from nmtsamples.term import write_course

TEMPLATES = Path(__file__).parents[1] / "student_template"


def write_class(assignment: Assignment, size: int, folder: Path) -> None:
    """A Canvas download and roster, a result and marks for each, and an adjustment for 1 in 10."""
    notebook = (TEMPLATES / assignment.notebook_name).read_bytes()
    users = range(10_001, 10_001 + size)
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for user in users:
            archive.writestr(f"sample_{user}_9{user}_{assignment.notebook_name}", notebook)
    roster = [f"Sample,{user},s{user},s{user}@example.edu,A" for user in users]
    write_lines(folder / "roster.csv", "Student,ID,SIS User ID,SIS Login ID,Section", roster)

    found = find_submissions([folder / "download.zip"], folder / "scratch", assignment)
    current = provenance(assignment, found[0])  # All the files are the same.
    results = (
        replace(result, submission=one.name, identity=one.identity, provenance=current)
        for one, result in zip(found, made_up_results(assignment, size), strict=True)
    )
    save_results(assignment, folder / "results", results)
    questions = read_questions(assignment)
    marks = [f"sample_{user},{question.id},1" for user in users for question in questions]
    write_lines(folder / "results/marks/ta.csv", "submission,question,points", marks)
    adjustments = [f"s{user},2,Found a typo" for user in users[::10]]
    write_lines(folder / "results/adjustments.csv", "submission,points,reason", adjustments)


def write_lines(path: Path, header: str, lines: list[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([header, *lines]), encoding="utf-8")


def cpu_seconds(assignment: Assignment, size: int) -> Iterator[tuple[str, float]]:
    grade = ["grade", assignment.name, "download.zip", "--roster=roster.csv", "--out=results"]
    commands = {
        "grade --dry-run": [*grade, "--dry-run"],
        "grade, apart from grading": grade,
        "report": ["report", "results"],
        "gradebook": ["gradebook", "results", "--out=term.csv"],
    }
    with tempfile.TemporaryDirectory() as folder:
        write_class(assignment, size, Path(folder))
        for label, arguments in commands.items():
            seconds, printed = timed(arguments, folder)
            if arguments is grade and "Graded 0;" not in printed:
                sys.exit("The made-up records were graded again, so the time means nothing.")
            yield label, seconds


def whole_term_seconds(size: int) -> Iterator[tuple[str, float]]:
    """Every assignment of the course, with free days, so that each total needs the whole term."""
    with tempfile.TemporaryDirectory() as folder:
        course = write_course(Path(folder), "[late]\npercent_per_day = 10\nfree_days = 3")
        for assignment in course.assignments:
            write_records(assignment, Path(folder, "results", assignment.name), size)
        yield "the term: every page, once", timed(["gradebook"], folder)[0]
        yield "the term: gradebook", timed(["gradebook"], folder)[0]
        yield "the term: report", timed(["report", "results/greedy"], folder)[0]


def timed(arguments: list[str], folder: str) -> tuple[float, str]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "nmtkit", *arguments]
    printed = subprocess.check_output(command, cwd=folder, text=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[300, 3_000])
    sizes = parser.parse_args().sizes
    assignment = Course.builtin().assignment("greedy")
    small, large = (dict([*cpu_seconds(assignment, n), *whole_term_seconds(n)]) for n in sizes)
    print(f"{'CPU seconds':28}{sizes[0]:8,}{sizes[1]:8,}   ratio")
    for label, seconds in small.items():
        print(f"{label:28}{seconds:8.1f}{large[label]:8.1f}{large[label] / seconds:8.1f}")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss  # In KB, on Linux.
    print(f"The most memory that any command used: {peak / 1024:,.0f} MB")


if __name__ == "__main__":
    main()
