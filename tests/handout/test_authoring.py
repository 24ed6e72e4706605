"""A lesson of an instructor's own: what the build makes of it, and how it reports slips."""

import errno
from pathlib import Path
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from handout_support import (
    CHECKS,
    COURSE,
    LESSON,
    REFERENCE,
    as_notebook,
    killed_at,
    public_results,
    small_course,
)
from nmtcourse.errors import InputError
from nmtkit import __version__
from nmtkit.authoring.handout.filling import answer_cells, filled_notebook
from nmtkit.authoring.handout.notebooks import blank_notebook, student_version
from nmtkit.authoring.upgrade.originals import SETTINGS, course_files
from nmtkit.cli import main
from nmtkit.course import Course


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def test_only_the_signature_its_imports_and_the_docstring_reach_students(tmp_path):
    assignment = small_course(tmp_path)
    assert code_of(blank_notebook(assignment))[1:5] == [
        "from collections.abc import Sequence",
        'def shout(words: Sequence[str]) -> list[str]:\n    """Each word, shouted."""\n'
        "    raise NotImplementedError",
        'grader.check("shout")',
        "TIMES = 1000",
    ]
    for secret in ("secret", "game away", "functools", "quick"):
        assert secret not in student_version(assignment).notebook.lower()


def test_quick_takes_the_small_sizes(tmp_path):
    assert "TIMES = 2" in code_of(blank_notebook(small_course(tmp_path), quick=True))


def test_checks_carry_their_helpers_and_are_ascii(tmp_path, monkeypatch):
    assignment = small_course(tmp_path)
    assert student_version(assignment).tests["shout.py"].isascii()
    assert public_results(assignment, as_notebook(REFERENCE, monkeypatch)) == {"shout": []}
    (message,) = public_results(assignment, {"shout": list})["shout"]
    assert "Expected: ['SÍ!']" in message and "¡Más alto!" in message


def test_files_saved_on_windows_give_the_same_notebook(tmp_path):
    files = {"lesson": LESSON, "reference": REFERENCE, "checks": CHECKS}
    windows = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    assert student_version(small_course(tmp_path / "a", **windows)) == student_version(
        small_course(tmp_path / "b")
    )


def test_the_header_that_jupytext_adds_changes_nothing(tmp_path):
    header = (
        "---\njupyter:\n  kernelspec: {name: mine, display_name: Mine, language: python}\n---\n"
    )
    with_header = small_course(tmp_path / "a", lesson=f"{header}\n{LESSON}")
    assert student_version(with_header) == student_version(small_course(tmp_path / "b"))


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        ("lesson", "<!-- exercise: shout -->", "", "exercise: shout --> once, not 0"),
        ("lesson", "exercise: shout", "exercise: whisper", "unknown directive.*exercise: shout"),
        ("lesson", "<!-- rules -->", "<!-- rule -->", "unknown directive"),
        ("lesson", "<!-- rules -->", "<!-- setup -->", "setup --> once, not 2"),
        ("lesson", "# Shouting", "```python\nx = 1\n```", "before all code"),
        ("lesson", "<!-- rules -->", "<!-- include: absent -->", "absent.md is missing"),
        ("reference", "def shout", "def yell", "does not define shout"),
        ("reference", '"""Each word, shouted."""', "pass", "needs a docstring"),
        ("reference", "Sequence[str])", "Sequence[str], mark=SECRET_MARK)", "uses SECRET_MARK"),
        ("reference", "# A comment", "# END SOLUTION\n    #", "solution markers"),
        ("reference", "return [", "return [[", "not valid Python"),
        ("checks", "(shout):", "(yell):", "graded functions"),
        ("checks", "test_shouts", "shouts", "no check whose first parameter is shout"),
    ],
)
def test_a_slip_stops_the_build_with_its_cause(file, old, new, told, tmp_path):
    text = {"lesson": LESSON, "reference": REFERENCE, "checks": CHECKS}[file]
    assert old in text
    with pytest.raises(InputError, match=told):
        student_version(small_course(tmp_path, **{file: text.replace(old, new)}))


def test_a_file_that_includes_itself_is_named(tmp_path):
    assignment = small_course(tmp_path)
    (tmp_path / "assignments/rules_ties.md").write_text("<!-- rules -->")
    with pytest.raises(InputError, match=r"rules\.md includes itself"):
        student_version(assignment)


def test_filling_keeps_stubs_and_orders_helpers():
    source = (
        "def padding_mask(batch):\n    return helper(batch)\n"
        "ALIAS = padding_mask\n"
        "def helper(batch):\n    return batch != 0\n"
    )
    first, second, third = (
        cell.source
        for cell in filled_notebook(COURSE.assignment("padding"), source).cells
        if cell.cell_type == "code" and cell.metadata.get("tags") == ["otter_answer_cell"]
    )
    stubs = answer_cells(blank_notebook(COURSE.assignment("padding")))
    assert first.startswith("def helper") and first.endswith(stubs["pad_sequences"].source)
    assert second == "def padding_mask(batch):\n    return helper(batch)\n\n\nALIAS = padding_mask"
    assert third == stubs["make_batch"].source


def test_a_preview_fails_when_the_reference_fails_its_checks(tmp_path, capsys):
    small_course(tmp_path, reference=REFERENCE.replace('"!"', '"?"'))
    arguments = ["--out", str(tmp_path), "--course", str(tmp_path), "--preview", "shouting"]
    assert main(["build", *arguments]) == 2
    assert "Got:      ['SÍ?']" in capsys.readouterr().err
    assert (tmp_path / "preview/01_shouting.html").is_file()


def test_init_makes_a_whole_course_with_a_seed_of_its_own(tmp_path):
    (tmp_path / "second/.git").mkdir(parents=True)
    assert [main(["init", str(tmp_path / name)]) for name in ("first", "second")] == [0, 0]
    first, second = Course.at(tmp_path / "first"), Course.at(tmp_path / "second")
    assert len({course.settings.seed for course in (first, second, COURSE)}) == 3
    assert first.settings == replace(COURSE.settings, seed=first.settings.seed)
    assert first.settings.kit == __version__
    assert COURSE.has_public_seed and not first.has_public_seed
    assert course_files(first) | {SETTINGS: b""} == course_files(COURSE) | {SETTINGS: b""}
    assert not list(tmp_path.glob("first/.*"))


def test_init_leaves_a_folder_in_use_alone(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["init", str(tmp_path)]) == 2
    assert "nothing was changed" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("stop", [0, 1, 3, 5, 6, 7, 8, "full disk"])
def test_an_init_that_stopped_is_no_course_until_it_is_run_again(
    stop, tmp_path, monkeypatch, capsys
):
    files = {"README.md": b"", SETTINGS: (COURSE.assignments_dir / "course.toml").read_bytes()}
    monkeypatch.setattr("nmtkit.commands.init.current_files", files.copy)
    command = ["init", str(tmp_path / "course")]
    if stop == "full disk":
        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", Mock(side_effect=OSError(errno.ENOSPC, "Full")))
            assert main(command) == 2
    else:
        assert killed_at(stop, command)
    monkeypatch.chdir(tmp_path / "course")

    assert main(["build", "--out", "build"]) == 2
    assert "did not finish" in capsys.readouterr().err
    assert main(command) == 0
    assert not Course.find().has_public_seed
    assert {path.name for path in Path().iterdir()} == {"README.md", "assignments", "solutions"}


def test_a_course_that_lost_its_settings_is_not_taken_for_the_built_in_one(tmp_path, monkeypatch):
    monkeypatch.chdir(small_course(tmp_path).lesson_dir)
    (tmp_path / SETTINGS).unlink()
    with pytest.raises(InputError, match=r"no assignments/course\.toml"):
        Course.find()
