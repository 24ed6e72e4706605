"""The kit from end to end: build the course, grade a class, run a term, and translate."""

import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.table import Table

from nmtkit.course import Course
from nmtkit.ledger.folder import REPORT, ResultsFolder
from nmtkit.results.tables import read_table
from nmtkit.staff.markpage.marker import DecisionForm, Marker, MarkForm
from nmtkit.staff.markpage.worklist import Share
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
    "doubled_word": 1,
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


def nmtkit(*arguments: str | Path, stdin: str = "", inside: Path | None = None) -> None:
    words = [str(argument) for argument in arguments]
    say(console, f"\n$ nmtkit {shlex.join(words)}", "bold")
    command = [sys.executable, "-m", "nmtkit", *words]
    subprocess.run(command, input=stdin, text=True, check=True, cwd=inside)


def grade_a_class(submissions: Path, results: Path) -> None:
    assignment = Course.find().assignment(ASSIGNMENT)
    expectations = write_class(assignment, submissions, mixed(CLASS, sum(CLASS.values())))
    say(console, f"\nWrote a sample class to {submissions}; each is named for what it shows.")
    nmtkit("grade", ASSIGNMENT, submissions, "--out", results, OWN_CODE)

    made = Counter(expected.mistake for expected in expectations.values() if expected.mistake)
    shown = max(expectations, key=lambda name: made[expectations[name].mistake])
    say(console, f"\nWhat {shown} reads:", "bold")
    print_feedback(console, ResultsFolder(results).hand_ins_of(shown)[-1].whole_result())

    if surprises := list(disagreements(assignment, results, expectations)):
        sys.exit("\n".join(["The sample class was not graded as it should be:", *surprises]))


def run_a_term(term: Path) -> None:
    write_term(term)
    say(console, f"\nWrote a course to {term}, with two downloads. The next commands run in it.")
    say(console, "It has late penalties, a free late day, a last day and a resubmission.")
    for name in DUE:
        download, out = f"downloads/{name}", f"results/{name}"
        nmtkit("grade", name, download, "--roster", f"{download}-roster.csv", OWN_CODE, inside=term)
        write_adjustments(term / out, name)
        give_sample_marks(term / out, leave=int(name == "bleu"))
        say(console, f"\nWrote sample adjustments and marks into {out}.")
        nmtkit("report", out, inside=term)
    say(console, "\nEach sample is made from a solution of the kit's, so it matches `reference`.")
    nmtkit("similar", "results/greedy", inside=term)
    nmtkit("gradebook", "--lms", "canvas", inside=term)
    say(console, (term / "gradebook-canvas.csv").read_text(encoding="utf-8"))
    nmtkit("gradebook", inside=term)

    columns = "student", "student_id", *DUE, "percent", "notes"
    table = Table(*columns, box=None)
    for row in read_table(term / "gradebook.csv", columns).rows:
        table.add_row(*(row[column] for column in columns))
    console.print(table)


def give_sample_marks(out: Path, leave: int) -> None:
    """What the marking page saves when a person works through it. Some are left, to try."""
    marker = Marker(out, None, "sample-marker", Share())
    items = [item for own in marker.worklist.answers.values() for item in own.values()]
    for item in items[leave:]:
        marker.save_mark(item, MarkForm(marker.mark_version(item), [1, 2], None, "A sample mark."))
    for group, fault in list(marker.worklist.groups.items()):
        if fault.line.basis == "estimate":
            version = marker.decision_version(group)
            marker.save_decision(group, DecisionForm(version, "Repeated tokens are removed.", 12))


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
    say(console, f"The term's page:  {(term / 'gradebook.html').resolve()}", "bold")
    say(console, f"The marking page: .venv/bin/nmtkit mark {term / 'results/bleu'}", "bold")


if __name__ == "__main__":
    main()
