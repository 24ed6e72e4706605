"""No slip of an instructor's puts a secret into the handout."""

import shutil
from pathlib import Path

import nbformat
import pytest
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from handout_support import COURSE, small_course
from nmtcourse.errors import InputError
from nmtkit.authoring.bundle import write_bundle
from nmtkit.authoring.handout.contents import files_left_out, library_files
from nmtkit.authoring.handout.secrets import refuse_secrets
from nmtkit.authoring.upgrade.originals import archive, course_files
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.files import write_atomically
from nmtkit.zips import write_zip

BLEU = COURSE.assignment("bleu")
SOLUTION = BLEU.reference.read_text(encoding="utf-8")


@pytest.fixture
def course(tmp_path):
    for name, content in course_files(COURSE).items():
        write_atomically(tmp_path / name, content)
    return Course.at(tmp_path).with_seed(2**62)


def solved_notebook(path, course):
    cells = [nbformat.v4.new_code_cell(text) for text in SOLUTION.split("\n\n\n")[-1:]]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)


def page(text):
    return highlight(text, PythonLexer(), HtmlFormatter()).encode()


def zipped_twice(path, course):
    write_zip({"bleu.py": SOLUTION.encode()}, path)
    write_zip({"old/inner.zip": path.read_bytes()}, path)


SLIPS = {
    "bundle.zip": lambda path, course: write_bundle(course.assignment("bleu"), path),
    "helpers.py": lambda path, _: path.write_bytes(SOLUTION.replace("\n", "\r\n").encode()),
    "other.py": lambda path, _: shutil.copy(BLEU.alternatives[0], path),
    "linked": lambda path, course: path.symlink_to(course.graders_dir),
    "course.toml~": lambda path, course: shutil.copy(course.assignments_dir / "course.toml", path),
    "rubric.txt": lambda path, _: shutil.copy(BLEU.lesson_dir / "questions.toml", path),
    "notes.md": lambda path, _: path.write_text(f"This year's seed is {2**62}."),
    "solved.ipynb": solved_notebook,
    "preview.html": lambda path, _: path.write_bytes(page(SOLUTION)),
    "backup.tar.xz": lambda path, _: path.write_bytes(archive({"a.py": SOLUTION.encode()})),
    "twice.zip": zipped_twice,
    "results": lambda path, _: write_atomically(path / "right/record.json", "{}"),
}


@pytest.mark.parametrize("name", SLIPS)
def test_a_secret_among_the_public_files_is_refused_and_never_advised(name, course):
    SLIPS[name](course.assignments_dir / name, course)
    assert not files_left_out(course)

    (course.assignments_dir / name).rename(course.files_dir / name)
    with pytest.raises(InputError, match=f"files/{name}.* holds"):
        refuse_secrets(course, library_files(course))


def test_public_files_pass(course):
    write_zip({"data.txt": b"A line.\n"}, course.files_dir / "data.zip")
    (course.files_dir / "cut_off.zip").write_bytes(
        (course.files_dir / "data.zip").read_bytes()[:40]
    )
    (course.files_dir / "latin.txt").write_bytes("año".encode("latin-1"))
    shutil.copy(COURSE.assignments_dir.parent / "student_template/05_bleu.ipynb", course.files_dir)
    refuse_secrets(course, library_files(course))


@pytest.mark.parametrize("preview", [[], ["--preview", "shouting"]])
@pytest.mark.parametrize(
    "out", ["assignments/files/build", "assignments/build", "autograder/nmtgraders/x", "link/x"]
)
def test_a_build_into_the_courses_own_folders_is_refused(
    out, preview, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    small_course(tmp_path)
    Path("link").symlink_to("assignments/shouting")
    assert main(["build", "--out", out, *preview]) == 2
    assert "Name a folder outside it" in capsys.readouterr().err
    assert not Path(out).exists()


def test_a_build_writes_nothing_that_holds_a_secret_and_says_if_the_seed_is_public(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("nmtkit.authoring.handout.verification.verify", lambda *_, **__: None)
    monkeypatch.chdir(tmp_path)
    settings = small_course(tmp_path).course.assignments_dir / "course.toml"
    assert main(["build", "--out", "first"]) == 0
    assert "public seed" not in capsys.readouterr().err

    settings.write_text(settings.read_text().replace("seed = 7", f"seed = {COURSE.settings.seed}"))
    assert main(["build", "--out", "first"]) == 0
    assert "public seed" in capsys.readouterr().err

    shutil.move("first", "assignments/files")
    assert main(["build", "--out", "second"]) == 2
    assert "files/gradescope/shouting.zip holds" in capsys.readouterr().err
    assert not Path("second").exists()
