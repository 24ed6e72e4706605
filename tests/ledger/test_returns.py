"""The gradebook and the uploads, read as Canvas's and Moodle's importers read them."""

import io
import zipfile
from pathlib import Path

import nbformat
import pytest

from ledger_support import (
    CANVAS_ROSTER,
    DUE,
    LATE,
    ROSTER,
    UNWRITTEN,
    canvas_roster,
    command,
    files_of,
    gradescope_export,
    on_canvas,
    rows,
    save,
    table,
)
from nmtkit.cli import main

WORKSHEET = (
    'Identifier,"Full name","Email address",Group,Grade,"Maximum Grade",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"'
)


def members(name):
    with zipfile.ZipFile(Path("out", name)) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def test_canvas_finds_the_user_and_their_file_in_each_name(grade, settings):
    settings(top=UNWRITTEN)
    roster = save("roster.csv", *(line.replace("108", "100") for line in CANVAS_ROSTER))
    names = ["timeon_101_9005_hw.ipynb", "tardy_LATE_102_9006_a.zip", "absent_103_9007_hw.py"]
    grade(files_of("canvas", *names), "--roster", roster)

    # Canvas takes the first two parts of the name that are numbers.
    found = {
        tuple(part for part in name.split("_") if part.isdigit())[:2]: content
        for name, content in members("canvas-feedback.zip").items()
    }
    assert sorted(found) == [("101", "9005"), ("102", "9006"), ("103", "9007")]
    notebook = nbformat.reads(found["101", "9005"].decode(), 4)
    nbformat.validate(notebook)
    assert "Full marks." in notebook.cells[0].outputs[0].data["text/html"]
    inner = zipfile.ZipFile(io.BytesIO(found["102", "9006"]))
    assert inner.read("feedback.html") == Path("out/tardy_102/feedback.html").read_bytes()
    assert found["103", "9007"] == Path("out/absent_103/feedback.html").read_bytes()


def test_moodle_gets_its_worksheet_filled_and_a_folder_for_each_participant(
    grade, grader, settings
):
    settings(top=f'{UNWRITTEN}\ntimezone = "Europe/Madrid"', greedy=DUE, tables=LATE)
    worksheet = save(
        "worksheet.csv",
        WORKSHEET,
        'Participant 11,Under_Score,a@x,,,100.00,"Tuesday, 6 October 2020, 12:30 AM",-,',
        'Participant 12,Has Comment,b@x,,,100.00,"Monday, 5 October 2020, 11:58 PM",-,Mine',
        'Participant 13,Has Fault,c@x,,,100.00,"Monday, 5 October 2020, 9:00 AM",-,',
    )
    names = ["Under Score_11", "Has Comment_12", "Has Fault_13"]
    download = files_of("moodle", *(f"{name}_assignsubmission_file/hw.py" for name in names))
    grader.scores["Has Fault_13_assignsubmission_file"] = None
    assert "give its grading worksheet" in grade(download).text
    assert not Path("out/moodle-feedback.zip").exists()

    assert "leaves out Has Fault_13" in grade(download, "--roster", worksheet).text
    filled = {row["Identifier"]: row for row in table(Path("out/moodle.csv"))}
    assert {key: row["Grade"] for key, row in filled.items()} == {
        "Participant 11": "90",
        "Participant 12": "100",
    }
    assert "1 day late" in filled["Participant 11"]["Feedback comments"]
    assert filled["Participant 12"]["Feedback comments"] == "Mine"
    assert filled["Participant 12"]["Last modified (grade)"] == "-"
    # Moodle splits a folder's name at underscores: name, number, plugin type, plugin name.
    assert sorted(name.split("_")[1:4] for name in members("moodle-feedback.zip")) == [
        [number, "assignsubmission", "file"] for number in ("11", "12")
    ]


@pytest.mark.parametrize("numbers", [["30", "11"], ["10", "31"]], ids=["with work", "without"])
def test_moodles_feedback_follows_the_numbers_of_a_newer_worksheet(grade, settings, numbers):
    def worksheet(*ids):
        people = zip(ids, ["One,one@x", "Absent,absent@x"], strict=True)
        return save(
            "worksheet.csv", WORKSHEET, *(f"Participant {n},{p},,,100,-,-," for n, p in people)
        )

    def addressed():
        return sorted(name.split("_")[1] for name in members("moodle-feedback.zip"))

    settings(top=UNWRITTEN, greedy=DUE)
    save("out/adjustments.csv", "submission,points,reason", "absent@x,5,Bonus")
    grade(files_of("uploads", "one@x.py"), "--roster", worksheet(10, 11))
    assert addressed() == ["10", "11"]
    assert command("report", "out", "--roster", worksheet(*numbers)).status == 0
    assert addressed() == sorted(numbers)


def test_a_groups_feedback_holds_no_members_own_reasons(grade, settings):
    settings(top=UNWRITTEN)
    lines = [f"Participant {n},Member {n},{n}@x,Red,,100,-,-," for n in (1, 2)]
    save("out/adjustments.csv", "submission,points,reason", "1@x,5,Private matter")
    download = files_of("moodle", "Red_30_assignsubmission_file/hw.py")
    grade(download, "--roster", save("worksheet.csv", WORKSHEET, *lines))

    ((name, content),) = members("moodle-feedback.zip").items()
    assert name == "Red_30_assignsubmission_file_/feedback.html"
    assert b"passes every check" in content
    assert b"Private" not in content
    assert [row["Grade"] for row in table(Path("out/moodle.csv"))] == ["105", "100"]


@pytest.fixture
def term(grade, grader, settings):
    """Padding on Gradescope, and greedy on Canvas, which counts three times as much."""
    settings(top=UNWRITTEN, greedy=f"{DUE}\nweight = 3", tables=LATE)
    grader.scores = {"submission_1": 60, "timeon_101": 80}
    export = gradescope_export("export", (1, "2020-09-01 10:00:00 Z", ["01001", "01002"]))
    grade(export, "--roster", save("plain.csv", *ROSTER), assignment="padding", out="padding")
    download = files_of("canvas", "timeon_101_9001_hw.py", "tardyvery_LATE_102_9002_hw.py")
    grade(
        download,
        "--roster",
        save("canvas.csv", *(line.replace("108", "100") for line in CANVAS_ROSTER)),
    )

    def gradebook(*options):
        assert main(["gradebook", "padding", "out", "--out", "term.csv", *options]) == 0
        return [list(row.values()) for row in table(Path("term.csv"))]

    return gradebook


def test_the_gradebook_joins_platforms_by_id_and_weighs_the_totals(term):
    absent, partner, present = term()

    assert list(table(Path("term.csv"))[0])[1:6] == [
        "student_id",
        "email",
        "padding",
        "greedy",
        "percent",
    ]
    assert present == ["Présent", "01001", "present@example.edu", "60", "80", "75", ""]
    assert absent[3:] == ["0", "0", "0", "padding: missing. greedy: missing."]
    assert partner[3:6] == ["60", "100", "90"]
    assert partner[6].startswith("greedy: not final. Late work needs its time")


def test_an_lms_gets_only_students_whose_totals_are_final(term):
    assert term("--lms", "canvas") == [
        ["Points Possible", "", "", "", "", "100", "100"],
        ["Absent", "103", "01003", "absent@example.edu", "B", "0", "0"],
        ["Présent", "101", "01001", "present@example.edu", "A", "60", "80"],
    ]
    assert (
        Path("term.csv")
        .read_text()
        .startswith("Student,ID,SIS User ID,SIS Login ID,Section,Padding,")
    )
    assert [row[1] for row in term("--lms", "moodle")] == ["01003", "01001"]


def test_the_gradebook_uses_the_course_that_graded_wherever_it_is_run(term, tmp_path, monkeypatch):
    expected = term()
    monkeypatch.chdir(tmp_path.parent)
    folders = [str(tmp_path / name) for name in ("padding", "out")]

    assert main(["gradebook", *folders, "--out", str(tmp_path / "again.csv")]) == 0
    assert [list(row.values()) for row in table(tmp_path / "again.csv")] == expected


def test_without_a_roster_rows_join_by_their_ids_or_names(grade):
    export = gradescope_export("export", (1, "2020-09-01 10:00:00 Z", ["01001", "01002"]))
    grade("class", export)
    grade("class", assignment="padding", out="padding")

    assert main(["gradebook", "out", "padding", "--out", "term.csv"]) == 0
    assert [(row["student"], row["greedy"], row["padding"]) for row in table(Path("term.csv"))] == [
        ("first", "100", "100"),
        ("second", "100", "100"),
        ("Student 01001", "100", ""),
        ("Student 01002", "100", ""),
    ]


@pytest.mark.parametrize(("folder", "out"), [("class", "term.csv"), ("out", "out/grades.csv")])
def test_the_gradebook_refuses_wrong_paths(grade, folder, out):
    grade()

    assert main(["gradebook", folder, "--out", out]) == 2
    assert list(rows("score")) == ["first", "second"]


@pytest.mark.parametrize("lms", [[], ["--lms=canvas"], ["--lms=moodle"]])
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("term.csv", CANVAS_ROSTER),
        ("term.csv", ROSTER),
        ("term.csv", ["S\0t\0u\0d\0e\0n\0t\0"]),
        ("term.csv", ["Full name,Email address", "One,one@x"]),
        ("term.html", ["<title>My notes</title>"]),
    ],
)
def test_the_gradebook_replaces_no_file_of_the_staffs(grade, name, lines, lms):
    grade()
    before = Path(save(name, *lines)).read_bytes()
    refusal = command("gradebook", "out", "--out=term.csv", *lms)
    assert refusal.status == 2
    assert f"{name} exists" in refusal.text
    assert Path(name).read_bytes() == before


def test_the_gradebook_replaces_its_own_files_and_has_one_page(grade, settings):
    settings(UNWRITTEN)
    grade(on_canvas(), *canvas_roster())
    for lms in 2 * [[], ["--lms=canvas"], ["--lms=moodle"]]:
        assert command("gradebook", "out", *lms).status == 0
        assert command("gradebook", "out", "--out=term.csv", *lms).status == 0
    assert [path.name for path in Path().glob("gradebook*.html")] == ["gradebook.html"]
