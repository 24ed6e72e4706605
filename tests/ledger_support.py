"""Submissions for the stand-in grader, and reading what a run wrote."""

import csv
import html
import io
import json
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

from nmtkit.cli import main
from nmtkit.course import ZONES, Course
from nmtkit.grading.fingerprints import provenance
from nmtkit.results.result import Deduction, Status, Verdict
from reports_support import HOSTILE, failed, passed, replace, result

QUESTION = "greedy_regret"
BOTH_ASSIGNMENTS = "def pad_sequences(rows):\n    return rows\n\n\ndef greedy_decode(model, src):\n"


def hand_in(path, version=1, **work):
    """`work` tells the stand-in what to find: `score`, `answer`, `is_estimate`, `lost`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{BOTH_ASSIGNMENTS}    return {version}\n# {json.dumps(work)}")


class StandIn:
    """Gives each submission the score in its file or in `.scores`, or 100; None is a fault."""

    def __init__(self):
        self.scores, self.answers, self.graded = {}, {}, []
        self.finds_mends = False
        self.secrets, self.interrupt_after, self.visibility = None, None, "visible"

    def grade_all(self, assignment, submissions, on_result, *, secrets, **how):
        self.secrets = secrets
        for submission in submissions:
            if len(self.graded) == self.interrupt_after:
                raise KeyboardInterrupt
            self.graded.append(submission.name)
            on_result(replace(self._result(assignment, submission), assignment=assignment.name))

    def _result(self, assignment, submission):
        paths = [one for part in submission.parts for one in (part.path, *part.path.rglob("*"))]
        code = "".join(path.read_text() for path in paths if path.is_file())
        work = json.loads(code.rpartition("# ")[2]) if code.endswith("}") else {}
        score = work.get("score", self.scores.get(submission.name, 100))
        checks = [passed("greedy_decode", "some", score or 0, visibility=self.visibility)]
        if score != 100:
            checks.append(failed("greedy_decode", "rest", 100 - (score or 0), message=HOSTILE))
        group = (
            f"f{score}-{assignment.course.settings.seed}"  # As a real one, it has the seed in it.
        )
        line = Deduction("greedy_decode", 100 - (score or 0), Verdict.WRONG, "Odd.", ("rest",))
        return result(
            submission.name,
            checks,
            Status.GRADER_FAULT if score is None else Status.GRADED,
            answers={QUESTION: work["answer"]} if work.get("answer") else self.answers,
            identity=submission.identity,
            provenance=provenance(assignment, submission),
            deductions=self._lines(line, group) if "is_estimate" in work else (),
            lost_questions=(QUESTION,) * ("lost" in work),
            code=code.rpartition("# ")[0] + f"# {hash(score)}",
        )

    def _lines(self, line, group):
        if self.finds_mends:
            return (replace(line, cost=line.cost / 2, basis="mend"),) * 2
        return (replace(line, group=group, basis="estimate"),)


def command(*words):
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        status = main([*map(str, words)])
    return SimpleNamespace(status=status, text=printed.getvalue())


def write_course(root, top="", greedy="", tables="", padding="", seed=1):
    """A course of two assignments, with these lines added to its course.toml."""
    folder = root / "assignments"
    if not folder.exists():
        builtin = Course.builtin()
        shutil.copytree(builtin.assignments_dir / "greedy", folder / "greedy")
        for zone, source in zip(ZONES[1:], builtin.zones[1:], strict=True):
            (root / zone).parent.mkdir()
            (root / zone).symlink_to(source)
    (folder / "course.toml").write_text(
        f'format = 1\nkit = "0.3.0"\nseed = {seed}\n{top}\n{tables}\n'
        f'[assignments.padding]\ntitle = "Padding"\npoints = {{ pad_sequences = 100 }}\n{padding}\n'
        '[assignments.greedy]\ntitle = "Greedy decoding"\n'
        f"points = {{ trim_at_eos = 15, greedy_decode = 85 }}\n{greedy}\n"
    )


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
    """Each is (number, time, student ids), and perhaps its `work`. The files differ."""
    lines = []
    for number, time, ids, *work in submissions:
        hand_in(Path(folder, f"submission_{number}/hw.py"), version=number, **dict(*work))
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
MARKS = "submission,question,points,rubric"
WORKSHEET = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission),"
    "Last modified (grade),Feedback comments,Due date"
)


def state(name, folder="out"):
    """Its total if that is final, and else the first cause that holds it."""
    total, hold = rows("total", "needs_a_person", folder=folder)[name]
    return hold.partition(".")[0] or float(total)


def sent(path="out/canvas.csv"):
    return {row["ID"]: [*row.values()][-1] for row in table(Path(path))[1:]}


def canvas_roster(*grades, most="108.00"):
    students = [
        line + grade for line, grade in zip(CANVAS_ROSTER[3:6], [*grades, "", "", ""], strict=False)
    ]
    lines = [CANVAS_ROSTER[0], f"Points Possible,,,,,{most}", *students, CANVAS_ROSTER[-1]]
    return "--roster", save("roster.csv", *lines)


def on_canvas(upload=9001, late="", **work):
    shutil.rmtree("canvas", ignore_errors=True)
    hand_in(Path(f"canvas/timeon_{late}101_{upload}_hw.py"), upload, **work)
    return "canvas"


def worksheet(time="5 October 2020, 10:00 AM", status="Submitted for grading", **cells):
    grade, comment, due = (cells.get(name, "") for name in ("grade", "comment", "due"))
    line = f'Participant 1,One,one@x,"{status}",{grade},100.00,"{time}",-,"{comment}","{due}"'
    other = f"Participant 2,Two,two@x,{cells.get('other', 'No submission')},,100.00,-,-,,"
    return "--roster", save("worksheet.csv", WORKSHEET, line, other)


def on_moodle(**work):
    hand_in(Path("moodle/One_1_assignsubmission_file/hw.py"), **work)
    return "moodle"


ONE = "One_1_assignsubmission_file"
