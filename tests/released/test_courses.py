"""The courses and notebooks of earlier releases keep their scores."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.course.catalogue import read_mistakes
from nmtkit.course.questions import read_questions
from released_support import scores, unpack_release
from slow_support import slow_except

FIRST_ASSIGNMENTS = ["padding", "training", "greedy", "beam_search", "bleu", "experiments"]
IN_THE_MANUAL = """
import nmtcourse.checks, nmtcourse.selfcheck
from nmtcourse.checkpoint import load_checkpoint, save_checkpoint
from nmtcourse.checks import call, expect
from nmtcourse.devices import no_accelerator, second_device
from nmtcourse.models import AttentionGRU, ContextGRU, Transformer
from nmtcourse.ties import tie_order
"""


@pytest.fixture
def first(tmp_path):
    return unpack_release("0.1.0", tmp_path / "first")


@pytest.fixture
def second(tmp_path):
    return unpack_release("0.2.0", tmp_path / "second")


def graded(release, name):
    out, course = release / "now", release / "course"
    shutil.rmtree(out, ignore_errors=True)
    arguments = [release / "class" / name, "--course", course, "--out", out, "--jobs=1"]
    assert main(["grade", name, *map(str, arguments), "--unconfined"]) == 0
    return scores(out)


def upgrade(release):
    assert main(["upgrade", "--course", str(release / "course")]) == 0
    return Course.at(release / "course")


@pytest.mark.parametrize("command", [["build", "--out=out"], ["audit"], ["grade", "bleu", "."]])
def test_the_owner_of_a_course_of_the_first_release_is_told_to_upgrade(
    command, first, monkeypatch, capsys
):
    monkeypatch.chdir(first / "course")
    assert main(command) == 2
    assert "nmtkit 0.1. Run `nmtkit upgrade`" in capsys.readouterr().err


def test_an_assignment_of_ones_own_from_the_first_release_keeps_its_scores(first):
    """Under another name, that release's own `bleu` is one that no upgrade replaces."""
    course = first / "course"
    for path in sorted(course.rglob("*bleu*"), reverse=True):
        copy = shutil.copytree if path.is_dir() else shutil.copy
        copy(path, path.with_name(path.name.replace("bleu", "own")))
    tests = course / "autograder/nmtgraders/test_own.py"
    tests.write_bytes(re.sub(rb"(cases(\.| import ))bleu", rb"\1own", tests.read_bytes()))
    settings = course / "assignments/course.toml"
    settings.write_text(settings.read_text().replace("assignments.bleu", "assignments.own"))
    (first / "class/bleu").rename(first / "class/own")

    own = upgrade(first).assignment("own")

    assert graded(first, "own") == scores(first / "results/bleu")
    assert [question.points for question in read_questions(own)] == [3, 4]
    assert {mistake.severity for mistake in read_mistakes(own)} == {None}


@pytest.mark.parametrize("name", slow_except({"bleu"}, FIRST_ASSIGNMENTS))
def test_a_right_notebook_of_the_first_release_gets_full_marks(first, name, tmp_path):
    [right] = (first / "class" / name).glob("right_*")
    out = tmp_path / name
    assert main(["grade", name, str(right), "--out", str(out), "--jobs=1", "--unconfined"]) == 0
    assert list(scores(out).values()) == [("100", "graded")]


@pytest.mark.parametrize("name", slow_except({"bleu"}, ["bleu", "greedy"]))
def test_a_course_of_the_second_release_works_as_it_is(second, name):
    assert graded(second, name) == scores(second / "results" / name)


def test_a_course_that_it_upgraded_from_the_first_keeps_its_sums_of_checks(second):
    shutil.copy(second / "upgraded_from_0.1/course.toml", second / "course/assignments")
    assert graded(second, "bleu") == scores(second / "upgraded_from_0.1")
    assert upgrade(second).settings.marking.method == "checks"


def test_what_the_second_release_let_an_author_leave_out_is_filled_in(second):
    bleu = Course.at(second / "course").assignment("bleu")
    with (bleu.lesson_dir / "questions.toml").open("a") as file:
        file.write(
            '[[questions]]\nid = "a"\nprompt = "A?"\nrubric = ["1.5 points: a", "A note."]\n'
        )
    bleu.mistakes.write_text('[a]\nfunction = "corpus_bleu"\nname = ""\nnudge = ""\nedits = []\n')
    assert (read_questions(bleu)[-1].points, read_mistakes(bleu)[0].severity) == (1.5, None)


def test_a_new_course_without_its_marking_table_still_prices_mistakes(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    path = tmp_path / "assignments/course.toml"
    text, tables = re.subn(r"(?m)^\[marking\]\n(\w.*\n)+", "", path.read_text("utf-8"))
    path.write_text(text, "utf-8")
    assert tables == 1
    assert Course.at(tmp_path).settings.marking == Course.builtin().settings.marking


def source_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return text


def test_all_that_notebooks_and_the_second_releases_courses_import_still_imports(first, second):
    files = [*first.glob("class/*/*.ipynb"), *first.glob("public_checks/**/*.py")]
    files += [path for suffix in ("py", "md", "ipynb") for path in second.rglob(f"*.{suffix}")]
    pattern = r"from nmt(?:kit|course)[\w.]* import (?:\w+(?:, \w+)*|\([\w\s,]+\))"
    imports = {line for path in files for line in re.findall(pattern, source_of(path))}
    assert any("nmtkit.checks.plugin" in line for line in imports)
    assert any("nmtcourse.plots.sampling" in line for line in imports)

    program = "\n".join([IN_THE_MANUAL, *sorted(imports)])
    subprocess.run([sys.executable, "-c", program], check=True, cwd=second)
