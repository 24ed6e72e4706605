"""A stand-in grades, so that these tests take no time."""

import shutil
from types import SimpleNamespace

import pytest

from ledger_support import hand_in
from nmtkit.cli import main
from nmtkit.course import ZONES, Course
from nmtkit.grading.fingerprints import provenance
from nmtkit.ledger import run
from nmtkit.results.result import Status
from reports_support import HOSTILE, failed, passed, replace, result


@pytest.fixture
def grader(monkeypatch):
    """Gives each submission the score in `.scores`, or 100; None is a fault."""
    state = SimpleNamespace(scores={}, answers={}, graded=[], secrets=None, interrupt_after=None)
    state.visibility = "visible"

    def grade_all(assignment, submissions, on_result, *, jobs, device, secrets):
        state.secrets = secrets
        for submission in submissions:
            if len(state.graded) == state.interrupt_after:
                raise KeyboardInterrupt
            state.graded.append(submission.name)
            score = state.scores.get(submission.name, 100)
            checks = [passed("greedy_decode", "some", score or 0, visibility=state.visibility)]
            if score != 100:
                checks.append(failed("greedy_decode", "rest", 100 - (score or 0), message=HOSTILE))
            made = result(
                submission.name,
                checks,
                Status.GRADER_FAULT if score is None else Status.GRADED,
                answers=state.answers,
                identity=submission.identity,
                provenance=provenance(assignment, submission, device),
            )
            on_result(replace(made, assignment=assignment.name))

    monkeypatch.setattr(run, "grade_all", grade_all)
    return state


@pytest.fixture
def grade(grader, tmp_path, monkeypatch, capsys):
    """Run the command beside a class of two."""
    monkeypatch.chdir(tmp_path)
    for name in ("first", "second"):
        hand_in(tmp_path / "class" / f"{name}.py")

    def command(*arguments, assignment="greedy", out="out"):
        grader.graded.clear()
        status = main(["grade", assignment, *(arguments or ["class"]), "--out", out])
        captured = capsys.readouterr()
        return SimpleNamespace(status=status, text=captured.out + captured.err)

    return command


@pytest.fixture
def settings(tmp_path):
    """Make the working folder a course, with these lines added to its course.toml."""

    def write(top="", greedy="", tables=""):
        folder = tmp_path / "assignments"
        if not folder.exists():
            builtin = Course.builtin()
            shutil.copytree(builtin.assignments_dir / "greedy", folder / "greedy")
            for zone, source in zip(ZONES[1:], builtin.zones[1:], strict=True):
                (tmp_path / zone).parent.mkdir()
                (tmp_path / zone).symlink_to(source)
        (folder / "course.toml").write_text(
            f'format = 1\nkit = "0.3.0"\nseed = 1\n{top}\n{tables}\n'
            '[assignments.padding]\ntitle = "Padding"\npoints = { pad_sequences = 100 }\n'
            '[assignments.greedy]\ntitle = "Greedy decoding"\n'
            f"points = {{ trim_at_eos = 15, greedy_decode = 85 }}\n{greedy}\n"
        )

    return write
