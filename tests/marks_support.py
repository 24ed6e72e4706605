"""A small results folder to mark, made without grading."""

import csv
import signal
import subprocess
import sys
from contextlib import contextmanager

from nmtkit.course.questions import read_questions
from nmtkit.results.result import Deduction, Verdict
from nmtsamples.records import save_results
from reports_support import EXAMPLE, GREEDY, result

FIRST, SECOND = read_questions(GREEDY)[:2]
FAULT = Deduction(
    "greedy_decode",
    40,
    Verdict.WRONG,
    "It breaks a rule.",
    group="f1",
    example=EXAMPLE,
    basis="estimate",
)


def answered(name, text="Because.", **fields):
    return result(name, answers={FIRST.id: text}, **fields)


def save(out, *results):
    save_results(GREEDY, out, results)
    return out


def write_marks(out, marker, *rows, header="submission,question,points,rubric,comment,overrules"):
    """In a row, Q stands for the first question's id."""
    path = out / "marks" / f"{marker}.csv"
    path.parent.mkdir(exist_ok=True)
    text = "\n".join([header, *rows, ""]).replace(",Q,", f",{FIRST.id},")
    path.write_text(text, encoding="utf-8")
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@contextmanager
def marking_page(out, *options):
    """Run `nmtkit mark`, yield its address, and stop it as a person does."""
    command = [sys.executable, "-m", "nmtkit", "mark", str(out), *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=120)
    assert process.returncode == 0
