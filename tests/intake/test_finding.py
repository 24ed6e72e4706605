"""Every student gets one row, under a name of their own, with only their own files."""

import pickle
import unicodedata

import pytest

from extraction_support import notebook
from intake_support import (
    BLANK,
    GREEDY,
    OTHER_ASSIGNMENT,
    PDF,
    code,
    found,
    marks,
    work,
    write,
    zipped,
)
from nmtcourse.errors import InputError
from nmtkit.intake import RESULTS_MARKER, limits, read_work

IMPORTS_MARK = notebook("from helpers import MARK", "def trim_at_eos(tokens): return MARK")


@pytest.fixture(params=["folder", "zip", "zip with a top folder"])
def download(request, tmp_path):
    """Finds the submissions among some files, as they lie in a folder or in a zip."""

    def find(files):
        if request.param == "folder":
            return found(tmp_path, write(tmp_path / "class", files))
        top = "class/" if "top" in request.param else ""
        content = zipped({top + name: content or b"" for name, content in files.items()})
        return found(tmp_path, write(tmp_path, {"class.zip": content}) / "class.zip")

    return find


def test_a_mixed_class(download):
    submissions = download(
        {
            "notebook.ipynb": work("notebook"),
            "notebook.pdf": PDF,
            "script.py": code("script"),
            "export.zip": zipped({"03_greedy.ipynb": work("export"), "__zip_filename__": ""}),
            "folder/deep/hw.ipynb": IMPORTS_MARK,
            "folder/deep/helpers.py": "MARK = 'folder'",
            "same_file_name/deep/hw.ipynb": IMPORTS_MARK,
            "same_file_name/deep/helpers.py": "MARK = 'same_file_name'",
            "only_a_pdf.pdf": PDF,
            "screenshot.png": b"\x89PNG",
            "cut_off.ipynb": work("cut_off")[:40],
            "empty_folder/": None,
            ".DS_Store": "",
            "__MACOSX/._notebook.ipynb": "",
            "README.md": "",
            "roster.csv": "",
            f"out/greedy/{RESULTS_MARKER}": "",
            "out/greedy/notebook/results.json": "",
        }
    )
    right = ["notebook", "script", "export", "folder", "same_file_name"]
    unreadable = ["only_a_pdf", "screenshot", "cut_off", "empty_folder"]
    assert marks(submissions) == {name: name for name in right} | dict.fromkeys(unreadable)


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"first.ipynb": work(1), "second.ipynb": work(2)}, "first second"),
        ({"hw1.ipynb": work(1), "hw2.ipynb": work(2)}, "hw1 hw2"),
        ({"1001/hw.ipynb": work(1), "1002/": None}, "1001 1002"),
        ({"first_final.ipynb": work(1), "second_old.ipynb": work(2)}, "first_final second_old"),
        ({"03_greedy.ipynb": work(1), "b.py": code(2), "c.py": code(3)}, "03_greedy b c"),
        ({"right.ipynb": work(1), "wrong.ipynb": OTHER_ASSIGNMENT}, "right wrong"),
        ({"right.ipynb": work(1), "cut.ipynb": "{"}, "cut right"),
        ({"right.ipynb": work(1), "blank.ipynb": BLANK}, "blank right"),
        ({"solution.ipynb": work(1), "cut.ipynb": "{"}, "cut solution"),
        ({"one.ipynb": work(1), "empty.ipynb": ""}, "empty one"),
        ({"hw3_2026_10_01T10_00_00_1.zip": "", "b.zip": ""}, "b hw3_2026_10_01T10_00_00_1"),
        ({"first.pdf": PDF, "second.pdf": PDF}, "first second"),
        ({"a_2026_10_x.py": code(1), "a_2026_11_y.py": code(2)}, "a_2026_10_x a_2026_11_y"),
        ({"hw_1_2_x.py": code(1), "hw_1_2_y.py": code(2)}, "hw_1_2_x hw_1_2_y"),
    ],
)
def test_a_small_class(download, files, names):
    assert sorted(download(files)) == names.split()


@pytest.mark.parametrize(
    "files",
    [
        {"03_greedy.ipynb": work("mine"), ".OTTER_LOG": "", "__zip_filename__": "", "a.py": ""},
        {"mine.ipynb": work("mine")},
        {"a/b/hw (1).ipynb": work("mine"), "__MACOSX/a/._b": "", "a/b/report.pdf": PDF},
        {"greedy.ipynb": work("mine"), "whatever.ipynb": OTHER_ASSIGNMENT, "anything/x.txt": ""},
        {"mine.ipynb": work("mine"), "01_padding.ipynb": OTHER_ASSIGNMENT, "data/x.txt": ""},
        {"mine.ipynb": work("mine"), "doodles.ipynb": notebook("1"), "mine.pdf": PDF},
        {"mine.ipynb": work("mine"), "03_greedy.ipynb": BLANK, "plot.png": ""},
        {"mine (1).ipynb": work("mine"), "mine.ipynb": work(1), "old/mine.ipynb": work(2)},
        {"03_greedy.ipynb": work("mine"), "draft.ipynb": work(1)},
        {"mine.ipynb": work("mine"), "mine_export.zip": zipped({"mine.ipynb": work(1)})},
        {"hw/mine.ipynb": work("mine"), "hw/Untitled3.ipynb": work(1)},
        {"mine.ipynb": notebook("from answers2 import *"), "answers2.py": code("mine")},
        {"mine.ipynb": work("mine"), "mine.py": code("exported")},
    ],
)
def test_one_students_zip(tmp_path, files):
    path = write(tmp_path, {"upload.zip": zipped(files)}) / "upload.zip"

    assert marks(found(tmp_path, path)) == {"upload": "mine"}


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"only.ipynb": work("mine")}, "only"),
        ({"only/hw.ipynb": work("mine"), "only/hw_old.ipynb": work(1)}, "only"),
        ({"hw.ipynb": IMPORTS_MARK, "helpers.py": "MARK = 'mine'"}, "given"),
        ({"only.ipynb": IMPORTS_MARK, "helpers.py": "MARK = 'mine'"}, "given"),
        (
            {
                "03_greedy.ipynb": work("mine"),
                "01_padding.ipynb": OTHER_ASSIGNMENT,
                "nmtcourse/": None,
            },
            "given",
        ),
    ],
)
def test_a_folder_with_one_student(tmp_path, files, name):
    assert marks(found(tmp_path, write(tmp_path / "given", files))) == {name: "mine"}


def test_an_empty_folder_gets_a_row_and_an_absent_one_an_error(tmp_path):
    assert marks(found(tmp_path, write(tmp_path / "empty", {}))) == {"empty": None}
    with pytest.raises(InputError, match=r"no file or folder .*absent"):
        found(tmp_path, tmp_path / "absent")


def test_a_file_given_alone_can_import_what_lies_beside_it(tmp_path):
    folder = write(tmp_path / "home", {"hw.ipynb": IMPORTS_MARK, "helpers.py": "MARK = 'mine'"})
    submissions = found(tmp_path, folder / "hw.ipynb")
    before = submissions["hw"].digest()

    assert marks(submissions) == {"hw": "mine"}
    write(folder, {"helpers.py": "MARK = 'changed'"})
    assert submissions["hw"].digest() != before


def test_a_classmates_file_cannot_be_imported(download, tmp_path):
    files = {"copier.ipynb": notebook("from author import *"), "author.py": code("author")}
    files["third.ipynb"] = work("third")
    folder = write(tmp_path / "loose", files)

    assert marks(download(files)) == {"author": "author", "copier": None, "third": "third"}
    assert marks(found(tmp_path, folder / "copier.ipynb")) == {"copier": None}


def test_namesakes_keep_their_own_rows_and_names(tmp_path):
    files = [("same.ipynb", work(1)), ("same.ipynb", work(2)), ("SAME.ipynb", work(3))]
    files += [("same.py", code(4)), ("same/hw.ipynb", work(5)), ("same (2).ipynb", work(6))]
    files += [(f"{unicodedata.normalize(form, 'é')}.py", code(form)) for form in ("NFC", "NFD")]
    paths = [write(tmp_path, {"class.zip": zipped(files)}) / "class.zip"]
    paths += [write(tmp_path / section, {"same.ipynb": work(section)}) for section in "ab"]

    first = marks(found(tmp_path, *paths))

    assert len({name.casefold() for name in first}) == len(set(first.values())) == 10
    assert (first["same (2)"], first["same (py)"], first["same (b)"]) == (6, 4, "b")
    assert marks(found(tmp_path, *paths, *paths)) == first


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Grades.CSV", "_Grades.CSV"),
        ("report.html", "_report.html"),
        ("=SUM(A1)", "_=SUM(A1)"),
        ("<script>", "_script_"),
        ("a\nb\x1b[2J", "a_b_[2J"),
        ("..", "_"),
        ("con", "_con"),
        ("José Ñu (1)", "José Ñu (1)"),
        ("é" * 100, "é" * 60),
    ],
)
def test_names_are_safe(download, given, name):
    assert set(download({f"{given}.ipynb": work(1), "z.ipynb": work(2)})) == {name, "z"}


def test_nothing_in_a_zip_is_written_outside_the_scratch_folder(tmp_path):
    files = {"../up.py": code("up"), f"{tmp_path}/root.py": code("root"), "..\\win.py": code("win")}
    path = write(tmp_path / "in", {"class.zip": zipped(files)}) / "class.zip"

    assert sorted(marks(found(tmp_path / "in", path)).values()) == ["root", "up", "win"]
    written = {file for file in tmp_path.rglob("*") if file.is_file()} - {path}
    assert {file.parents[1] for file in written} == {tmp_path / "in" / "scratch"}


def test_one_student_past_a_limit_costs_the_class_nothing(download, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 10)
    files = {f"hoarder/{n}.txt": "" for n in range(11)}
    submissions = download(files | {"first.ipynb": work(1), "second.ipynb": work(2)})

    assert marks(submissions) == {"first": 1, "second": 2, "hoarder": None}
    with pytest.raises(InputError, match="more than 10 files"):
        read_work(submissions["hoarder"], GREEDY)


def test_a_class_zip_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CLASS_UNPACKED_BYTES", 10)
    write(tmp_path, {"class.zip": zipped({"first.py": code(1), "second.py": code(2)})})

    with pytest.raises(InputError, match="Unzip it and name the folder"):
        found(tmp_path, tmp_path / "class.zip")


def test_the_digest_follows_the_content_and_not_the_place(download):
    files = {"first.ipynb": work(1), "second/hw.ipynb": work(2)}
    before = {name: submission.digest() for name, submission in download(files).items()}
    after = pickle.loads(pickle.dumps(download(files | {"second/hw.ipynb": work(3)})))

    assert after["first"].digest() == before["first"]
    assert after["second"].digest() != before["second"]


def who(submission):
    known = submission.identity
    return known.student, known.platform, known.platform_id, known.late


@pytest.mark.parametrize(
    ("name", "user"),
    [
        ("team_2_103_9005_03_greedy.ipynb", "103"),
        ("team_2_LATE_103_9005_hw.ipynb", "103"),
        ("team_2_103_text.html", "103"),
        ("numbered_103_9005_20231234_hw.ipynb", "103"),
        ("numbered_103_9005_2_hw.ipynb", "103"),
        ("quiz-taker103_question_77_9005_hw.ipynb", "103"),
        ("hw_20231_3_greedy.ipynb", ""),
        ("hw_2026_1001_greedy.ipynb", ""),
    ],
)
def test_a_canvas_id_is_never_invented(tmp_path, name, user):
    (submission,) = found(tmp_path, write(tmp_path, {name: work(1)}) / name).values()

    assert submission.identity.platform_id == user


def test_the_other_names_settle_a_canvas_name_that_reads_two_ways(download):
    files = {"team_101_103_9005_hw.ipynb": work(1), "early_7_9002_20231234_hw.ipynb": work(2)}
    files["plain_104_9001_hw.ipynb"] = work(3)

    assert marks(download(files)) == {"team_101_103": 1, "early_7": 2, "plain_104": 3}


def test_one_name_like_canvass_in_a_plain_class_is_no_canvas_user(download):
    files = {f"{name}.py": code(name) for name in ("a", "b", "c", "hw_20231_301_greedy")}

    assert not any(one.identity.platform for one in download(files).values())


def test_canvas(download):
    submissions = download(
        {
            "ontime_101_9001_03_greedy.ipynb": work("ontime"),
            "tardy_LATE_102_9002_hw-1.ipynb": IMPORTS_MARK,
            "tardy_LATE_102_9003_helpers-1.py": "MARK = 'tardy'",
            "ontime_103_9004_03_greedy_2026_10_01T10_00_00_000001.zip": zipped(
                {"a.py": code("twin")}
            ),
            "acentuadoñ_104_text.html": "<html>",
            "my_group2_105_9005_hw.ipynb": work("group"),
            "LATE_anon_aB3x9_9006_hw.ipynb": work("anonymous"),
        }
    )
    assert marks(submissions) == {
        "ontime_101": "ontime",
        "tardy_102": "tardy",
        "ontime_103": "twin",
        "acentuadoñ_104": None,
        "my_group2_105": "group",
        "anon_aB3x9": "anonymous",
    }
    assert who(submissions["ontime_101"]) == ("ontime", "canvas", "101", False)
    assert who(submissions["tardy_102"]) == ("tardy", "canvas", "102", True)
    assert who(submissions["anon_aB3x9"]) == ("anon_aB3x9", "canvas", "", True)


def test_moodle(download):
    submissions = download(
        {
            "With Folder_11_assignsubmission_file_/hw.ipynb": work(11),
            "With Folder_11_assignsubmission_onlinetext_/onlinetext.html": "<p>",
            "With Folder_12_assignsubmission_file/hw.ipynb": work(12),
            "Participant_13_assignsubmission_file_hw.ipynb": IMPORTS_MARK,
            "Participant_13_assignsubmission_file_helpers.py": "MARK = 13",
            "Text Only_14_assignsubmission_onlinetext/onlinetext.html": "<p>",
        }
    )
    assert marks(submissions) == {
        "With Folder_11_assignsubmission_file_": 11,
        "With Folder_12_assignsubmission_file": 12,
        "Participant_13": 13,
        "Text Only_14": None,
    }
    assert who(submissions["Text Only_14"]) == ("Text Only", "moodle", "14", False)


GRADESCOPE_METADATA = """---
submission_21:
  :submitters:
  - :name: Leading Zéro
    :sid: '0123'
    :email: zero@example.edu
  :created_at: 2026-10-01 10:00:00.000000000 Z
  :results:
    output: |+
      submission_99:

...
submission_22:
  :score: 1.0
  :submitters:
  - :name: "First: Partner"
    :sid:
    :email: first@example.edu
  - :name: Second Partner
    :sid: 77
    :email: second@example.edu
  :history:
  - :submitters:
    - :name: Former Partner
submission_23:
  :submitters:
  - :name: No Files
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_gradescope(download, newline):
    submissions = download(
        {
            "assignment_5_export/submission_metadata.yml": GRADESCOPE_METADATA.replace(
                "\n", newline
            ),
            "assignment_5_export/submission_21/hw.ipynb": work(21),
            "assignment_5_export/submission_22/hw.ipynb": work(22),
        }
    )
    assert marks(submissions) == {"submission_21": 21, "submission_22": 22, "submission_23": None}
    alone = submissions["submission_21"].identity
    assert (alone.student, alone.student_id, alone.email) == (
        "Leading Zéro",
        "0123",
        "zero@example.edu",
    )
    assert alone.submitted_at.isoformat() == "2026-10-01T10:00:00+00:00"
    assert [one.student_id for one in submissions["submission_22"].identity.members] == ["", "77"]
    assert submissions["submission_22"].identity.student == "First: Partner; Second Partner"


def test_the_digest_is_the_one_that_stored_records_hold(download):
    files = {"first/hw.py": "def trim_at_eos(tokens): return 1\n", "first/helpers.py": "X = 1\n"}
    submission = download(files | {"second.py": code(2)})["first"]

    assert submission.digest() == "8e6700729462e7ed37991db4aefb994df9078ae5c140870ebd7dc57981c520f8"
