"""`nmtkit upgrade` brings in a release's changes, and loses nothing of the instructor's."""

import tarfile
from pathlib import Path

import pytest

from handout_support import COURSE, NAMES
from nmtkit import __version__
from nmtkit.authoring.upgrade import originals
from nmtkit.authoring.upgrade.originals import SETTINGS
from nmtkit.authoring.upgrade.plan import plan_upgrade
from nmtkit.cli import main
from nmtkit.course import Course

LESSON, SHARED = "assignments/first/lesson.md", "assignments/shared_text.md"
FIRST = b'format = 1\nseed = 1\n[assignments.first]\ntitle = "A"\npoints = { f = 1 }\n'
SECOND = b'[assignments.second]\ntitle = "B"\npoints = { g = 1 }\n'
ORIGINAL = {SETTINGS: FIRST, LESSON: b"one\ntwo\nthree\nfour\n", SHARED: b"Shared.\n"}


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


def files_of(root):
    return originals.course_files(Course.at(root))


@pytest.fixture
def old_course(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/0.1.0.tar.xz") as archive:
        members = [member for member in archive if member.name.startswith("course")]
        archive.extractall(tmp_path, members, filter="data")
    return tmp_path / "course"


def test_a_course_of_the_first_release_gets_this_ones_files(old_course, capsys):
    edit(old_course / SETTINGS, "trim_at_eos = 15", "trim_at_eos = 20")
    (old_course / "assignments/notes.txt").write_text("Mine.")
    before, settings = files_of(old_course), Course.at(old_course).settings

    assert main(["upgrade", "--course", str(old_course), "--dry-run"]) == 0
    assert files_of(old_course) == before
    assert "WARNING: this can change grades" in capsys.readouterr().out

    assert main(["upgrade", "--course", str(old_course)]) == 0
    after, upgraded = files_of(old_course), Course.at(old_course)
    assert after.pop("assignments/notes.txt") == b"Mine."
    assert before[SETTINGS] in after[SETTINGS]
    assert after | {SETTINGS: b""} == originals.course_files(COURSE) | {SETTINGS: b""}
    assert (upgraded.settings.seed, upgraded.settings.kit) == (settings.seed, __version__)
    assert upgraded.settings.marking.method == "checks"
    assert {each.name: each.settings for each in upgraded.released} == settings.assignments
    assert list(upgraded.settings.assignments) == NAMES
    kept = originals.read_archive(originals.original_path(upgraded, "before-upgrade-1"))
    assert kept.pop("README.md", True) and kept.items() <= before.items() and SETTINGS in kept

    assert main(["upgrade", "--course", str(old_course)]) == 0
    assert "is up to date" in capsys.readouterr().out


def test_a_later_release_conflicts_where_both_changed_a_line(tmp_path, monkeypatch, capsys):
    course = ["--course", str(tmp_path)]
    assert main(["init", str(tmp_path)]) == 0
    lesson, later = "assignments/greedy/lesson.md", originals.current_files()
    later[lesson] = b"# The kit's title\n" + later[lesson].partition(b"\n")[2]
    later["solutions/nmtsolutions/bleu.py"] += b"# A comment changes no grade.\n"
    monkeypatch.setattr(originals, "current_files", lambda: later)
    edit(tmp_path / lesson, "# ", "# My ")

    assert main(["upgrade", *course]) == 1
    told = capsys.readouterr().out
    assert f"{lesson}, line 1" in told and "WARNING" not in told
    text = (tmp_path / lesson).read_text(encoding="utf-8")
    assert text.startswith("<<<<<<< your version\n# My ") and "# The kit's title" in text
    for command in (["upgrade"], ["build", "--out", str(tmp_path / "out")]):
        assert main([*command, *course]) == 2
        assert "lesson.md, line 1" in capsys.readouterr().err


def test_a_newer_course_and_the_built_in_one_are_refused(old_course, capsys):
    edit(old_course / SETTINGS, "format = 1", 'format = 1\nkit = "99.0"')
    assert main(["upgrade", "--course", str(old_course)]) == 2
    assert "Install the newer" in capsys.readouterr().err
    assert main(["upgrade", "--course", str(COURSE.assignments_dir.parent)]) == 2


@pytest.mark.parametrize(
    ("yours", "expected"),
    [
        (b"ONE\ntwo\nthree\nfour\n", b"ONE\ntwo\nthree\nFOUR\n"),
        (b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\nfour\r\n", b"one\ntwo\nthree\nFOUR\n"),
        ("uñ\r\ntwo\r\nthree\r\nfour\r\n".encode(), "uñ\r\ntwo\r\nthree\r\nFOUR\r\n".encode()),
        (b"\xf1\ntwo\nthree\nfour\n", b"\xf1\ntwo\nthree\nfour\n"),
    ],
)
def test_edits_to_other_lines_are_merged(yours, expected):
    new = ORIGINAL | {LESSON: b"one\ntwo\nthree\nFOUR\n"}
    plan = plan_upgrade(ORIGINAL, ORIGINAL | {LESSON: yours}, new)
    assert plan.files[LESSON] == expected and not plan.conflicts


@pytest.mark.parametrize(
    ("yours", "is_kept"),
    [({}, False), ({SHARED: b"Mine.\n"}, True), ({"a.md": b"<!-- include: shared_text -->"}, True)],
)
def test_a_file_that_the_kit_dropped_stays_if_it_is_edited_or_used(yours, is_kept):
    new = {name: text for name, text in ORIGINAL.items() if name != SHARED}
    assert (SHARED in plan_upgrade(ORIGINAL, ORIGINAL | yours, new).files) == is_kept


def test_a_new_assignment_comes_unreleased_unless_its_name_is_taken():
    second = "assignments/second/lesson.md"
    new = ORIGINAL | {SETTINGS: FIRST + SECOND, second: b"Kit.", "assignments/second/a.py": b""}
    plan = plan_upgrade(ORIGINAL, ORIGINAL, new)
    assert plan.added == ["second"] and b"released = false" in plan.files[SETTINGS]

    yours = ORIGINAL | {SETTINGS: FIRST + SECOND, second: b"Mine."}
    plan = plan_upgrade(ORIGINAL, yours, new)
    assert plan.files | {SETTINGS: b""} == yours | {SETTINGS: b""}
    assert not plan.added and "of your own" in plan.notes[0]


def test_a_dropped_assignment_stays_dropped():
    original = ORIGINAL | {SETTINGS: FIRST + SECOND, "assignments/second/lesson.md": b"Old."}
    new = original | {"assignments/second/lesson.md": b"New.", "assignments/second/a.py": b""}
    plan = plan_upgrade(original, ORIGINAL, new)
    assert plan.files.keys() == ORIGINAL.keys() and b"second" not in plan.files[SETTINGS]


def test_a_loose_fragment_moves_into_the_folder_with_your_edits():
    moved = "assignments/fragments/shared_text.md"
    original = ORIGINAL | {SHARED: b"one\ntwo\nthree\n"}
    yours = original | {SHARED: b"mine\ntwo\nthree\n", "assignments/own.md": b"Own."}
    new = {SETTINGS: FIRST, LESSON: ORIGINAL[LESSON], moved: b"one\ntwo\nthe kit's\n"}
    files = plan_upgrade(original, yours, new).files
    assert files[moved] == b"mine\ntwo\nthe kit's\n"
    assert SHARED not in files and files["assignments/own.md"] == b"Own."
