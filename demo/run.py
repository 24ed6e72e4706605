"""The kit from end to end: build the course, grade a class, run a term, and translate."""

import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.table import Table

from nmtkit.classroom.folder import REPORT, ResultsFolder, assignment_of
from nmtkit.course import Course
from nmtkit.handmarks.worklist import Share
from nmtkit.results.tables import read_table
from nmtkit.staff.markpage.marker import DecisionForm, Marker, MarkForm
from nmtkit.staff.terminal import print_feedback, say
from nmtsamples import mixed, write_class
from nmtsamples.expected import disagreements
from nmtsamples.term import DUE, write_adjustments, write_term

OUT = Path("build/demo")
OWN_CODE = "--unconfined"  # The samples are the kit's own, so they may be graded on any machine.
ASSIGNMENT = "beam_search"
CLASS = {
    "right": 5,
    "otter_export": 1,
    "wild_cells": 1,
    "saved_on_windows": 1,
    "common_mistake": 10,
    "mistake": 3,
    "unfinished": 1,
    "blank": 1,
    "syntax_error": 1,
    "cut_off": 1,
    "pdf": 1,
}
SENTENCES = """\
Where is the train station?
I don't think that he will come tomorrow.
We have been learning Spanish for three years.
"""

console = Console()


def nmtkit(*arguments: str | Path, stdin: str = "") -> None:
    words = [str(argument) for argument in arguments]
    say(console, f"\n$ nmtkit {shlex.join(words)}", "bold")
    subprocess.run([sys.executable, "-m", "nmtkit", *words], input=stdin, text=True, check=True)


def grade_a_class(submissions: Path, results: Path) -> None:
    assignment = Course.find().assignment(ASSIGNMENT)
    expectations = write_class(assignment, submissions, mixed(CLASS, sum(CLASS.values())))
    say(console, f"\nWrote a sample class to {submissions}; each is named for what it shows.")
    nmtkit("grade", ASSIGNMENT, submissions, "--out", results, OWN_CODE)

    made = Counter(expected.mistake for expected in expectations.values() if expected.mistake)
    shown = max(expectations, key=lambda name: made[expectations[name].mistake])
    if result := ResultsFolder(results).load(shown):
        say(console, f"\nWhat {shown} reads:", "bold")
        print_feedback(console, result)

    if surprises := list(disagreements(assignment, results, expectations)):
        sys.exit("\n".join(["The sample class was not graded as it should be:", *surprises]))


def run_a_term(term: Path) -> None:
    write_term(term)
    say(console, f"\nWrote a term to {term}: a roster, due dates and two downloads.")
    results = [term / "results" / name for name in DUE]
    for out in results:
        given = "--course", term / "course", "--roster", term / "roster.csv"
        nmtkit("grade", out.name, term / "downloads" / out.name, "--out", out, *given, OWN_CODE)
        write_adjustments(out, out.name)
        give_sample_marks(out)
        say(console, f"\nWrote sample adjustments and marks into {out}.")
        nmtkit("report", out)
    say(
        console, "\nEvery sample is made from a solution of the kit's, so each matches `reference`."
    )
    nmtkit("similar", results[0])
    nmtkit("gradebook", *results, "--out", term / "gradebook.csv")

    columns = "student", "student_id", *DUE, "percent", "notes"
    table = Table(*columns, box=None)
    for row in read_table(term / "gradebook.csv", columns).rows:
        table.add_row(*(row[column] for column in columns))
    console.print(table)


def give_sample_marks(out: Path) -> None:
    """What the marking page saves when a person works through it. One answer is left to try."""
    marker = Marker(out, assignment_of(out), "sample-marker", Share())
    answers = [
        (question, answer)
        for question in marker.marks.questions.values()
        for answer in marker.worklist.answers[question.id].values()
    ]
    for question, answer in answers[1:]:
        marker.save_mark(question, answer, MarkForm(answer.work, [1, 2], comment="A sample mark."))
    for group in marker.worklist.groups:
        marker.save_decision(group, DecisionForm("Repeated tokens are removed.", 12))


def main() -> None:
    submissions, results, term = OUT / "class", OUT / "results", OUT / "term"
    for earlier in (submissions, results, term):
        shutil.rmtree(earlier, ignore_errors=True)

    nmtkit("build", "--out", OUT)
    grade_a_class(submissions, results)
    run_a_term(term)
    say(console, f"\nTranslating:\n{SENTENCES.rstrip()}")
    nmtkit("translate", stdin=SENTENCES)

    say(console, f"\nThe class report: {(results / REPORT).resolve()}", "bold")
    say(console, f"The marking page: .venv/bin/nmtkit mark {term / 'results/greedy'}", "bold")


if __name__ == "__main__":
    main()
