"""`nmtkit upgrade` brings in a release's changes, and loses nothing of the instructor's."""

import shutil

import pytest

from handout_support import COURSE, NAMES, killed_at
from nmtkit import __version__
from nmtkit.authoring.upgrade import originals
from nmtkit.authoring.upgrade.originals import ORIGINALS, SETTINGS
from nmtkit.authoring.upgrade.plan import plan_upgrade
from nmtkit.cli import main
from nmtkit.course import Course
from released_support import unpack_release

LESSON, SHARED = "assignments/first/lesson.md", "assignments/shared_text.md"
FIRST = b'format = 1\nseed = 1\n[assignments.first]\ntitle = "A"\npoints = { f = 1 }\n'
SECOND = b'[assignments.second]\ntitle = "B"\npoints = { g = 1 }\n'
ORIGINAL = {SETTINGS: FIRST, LESSON: b"one\ntwo\nthree\nfour\n", SHARED: b"Shared.\n"}


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


def files_of(root):
    """Hidden files and empty folders too."""
    return {p.relative_to(root).as_posix(): p.is_file() and p.read_bytes() for p in root.rglob("*")}


@pytest.mark.parametrize(("release", "method"), [("0.1.0", "checks"), ("0.2.0", "mistakes")])
def test_a_course_of_an_earlier_release_gets_this_ones_files(release, method, tmp_path, capsys):
    root = unpack_release(release, tmp_path) / "course"
    edit(root / SETTINGS, "trim_at_eos = 15", "trim_at_eos = 20")
    (root / "assignments/notes.txt").write_text("Mine.")
    before = files_of(root)

    assert main(["upgrade", "--course", str(root), "--dry-run"]) == 0
    assert files_of(root) == before
    assert "WARNING: this can change grades" in capsys.readouterr().out or release != "0.1.0"

    assert main(["upgrade", "--course", str(root)]) == 0
    course = Course.at(root)
    after = originals.course_files(course)
    assert after.pop("assignments/notes.txt") == b"Mine."
    assert after | {SETTINGS: b""} == originals.course_files(COURSE) | {SETTINGS: b""}
    assert before[SETTINGS].replace(b'"0.2.0"', f'"{__version__}"'.encode()) in after[SETTINGS]
    assert (course.settings.kit, course.settings.marking.method) == (__version__, method)
    assert list(course.settings.assignments) == NAMES
    had = [name for name in NAMES if f"assignments/{name}" in before]
    assert [each.name for each in course.released] == had
    backup = root / ORIGINALS / "before-upgrade-1.tar.xz"
    kept = originals.read_archive(backup.read_bytes(), backup)
    assert kept.items() <= before.items() and SETTINGS in kept

    assert main(["upgrade", "--course", str(root)]) == 0
    assert "is up to date" in capsys.readouterr().out


@pytest.fixture
def behind(tmp_path, monkeypatch):
    """An edited course, and a kit that changes, merges, conflicts, adds and removes."""
    other, gone = "assignments/first/notes.md", "assignments/gone/text.md"
    original = ORIGINAL | {other: b"a\n", gone: b"", SETTINGS: b'kit = "0.2.0"\n' + FIRST}
    new = {SETTINGS: FIRST + SECOND, "assignments/second/lesson.md": b"New.", SHARED: b"Other."}
    new |= {LESSON: b"one\ntwo\nthree\nFOUR\n", other: b"the kit's\n"}
    yours = original | {LESSON: b"ONE\ntwo\nthree\nfour\n", other: b"mine\n"}
    yours[f"{ORIGINALS}/0.2.0.tar.xz"] = originals.archive(original)
    for name, content in yours.items():
        (tmp_path / "course" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "course" / name).write_bytes(content)
    monkeypatch.setattr(originals, "current_files", lambda: new)
    return tmp_path / "course"


def test_a_killed_upgrade_that_is_run_again_ends_as_if_it_had_not_been(behind, tmp_path, capsys):
    command = ["upgrade", "--course", str(behind)]
    start = shutil.copytree(behind, tmp_path / "start")
    expected = main(command), capsys.readouterr().out, files_of(behind)
    assert expected[0] == 1 and "Merged with" in expected[1] and "1 removed" in expected[1]

    for step in range(99):
        shutil.rmtree(behind)
        shutil.copytree(start, behind)
        if not killed_at(step, command):
            break
        if step:
            assert main(["build", "--out", str(tmp_path / "out"), *command[1:]]) == 2
            assert "Run `nmtkit upgrade` again" in capsys.readouterr().err
            assert killed_at(step % 3, command)
        assert (main(command), capsys.readouterr().out, files_of(behind)) == expected, step
    assert step > 10


def test_a_course_whose_kit_line_was_deleted_is_known_by_its_originals(behind, capsys):
    edit(behind / SETTINGS, 'kit = "0.2.0"', "")
    main(["upgrade", "--course", str(behind)])
    assert "from nmtkit 0.2.0 to" in capsys.readouterr().out


def test_an_edit_after_the_kill_is_kept(behind):
    command = ["upgrade", "--course", str(behind)]
    assert killed_at(8, command)
    edit(behind / LESSON, "two", "TWO")
    main(command)
    assert (behind / LESSON).read_text() == "ONE\nTWO\nthree\nFOUR\n"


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
    out = ["--out", str(tmp_path / "out")]
    for command in (["upgrade"], ["build", *out], ["grade", "bleu", str(tmp_path / lesson), *out]):
        assert main([*command, *course]) == 2
        assert "lesson.md, line 1" in capsys.readouterr().err


def test_a_newer_course_and_the_built_in_one_are_refused(behind, capsys):
    edit(behind / SETTINGS, "0.2.0", "99.0")
    assert main(["upgrade", "--course", str(behind)]) == 2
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
    new["autograder/nmtgraders/cases/second/shared.py"] = b""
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
