"""What a run keeps, reuses and refuses."""

import json
import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from ledger_support import column, files_of, hand_in
from nmtkit.intake import RESULTS_MARKER
from nmtkit.ledger import folder


def dates(path):
    return {file: file.stat().st_mtime_ns for file in path.glob("*/*")}


def test_a_run_writes_every_report_and_hides_the_class_from_student_code(grade, grader, tmp_path):
    grader.scores["second"] = 40
    assert grade().status == 0
    out = tmp_path / "out"
    assert column(out) == {"first": "100", "second": "40"}
    assert json.loads((out / "second/results.json").read_text())["score"] == 40
    assert sorted(str(path.relative_to(out)) for path in out.glob("[!.]*/*")) == [
        f"{name}/{file}"
        for name in ("first", "second")
        for file in ("feedback.html", "record.json", "results.json", "staff.html")
    ]
    assert (out / "report.html").is_file()
    assert not (out / "canvas.csv").exists()
    assert [path.resolve() for path in grader.secrets] == [tmp_path / "class", out]


def test_a_second_run_grades_only_what_changed(grade, grader, tmp_path):
    grade()
    before = dates(tmp_path / "out")
    assert "2 unchanged" in grade().text
    assert (grader.graded, dates(tmp_path / "out")) == ([], before)

    hand_in(tmp_path / "class/second.py", version=2)
    grader.scores["second"] = 70
    assert "second (100 to 70)" in grade().text
    assert grader.graded == ["second"]
    (earlier,) = tmp_path.glob("out/second/earlier/*.json")
    assert json.loads(earlier.read_text())["checks"][0]["score"] == 100


@pytest.mark.parametrize("option", ["--regrade", "--seed=1"])
def test_everything_is_graded_again_on_request_or_under_another_seed(grade, grader, option):
    grade()
    grade("class", option)
    assert grader.graded == ["first", "second"]


def test_a_fault_is_blank_exits_0_and_is_tried_again(grade, grader, tmp_path):
    grader.scores["first"] = None
    assert grade().status == 0
    assert column(tmp_path / "out") == {"first": "", "second": "100"}
    grader.scores.clear()
    grade()
    assert grader.graded == ["first"]


def test_one_late_submission_joins_the_class(grade, tmp_path):
    grade()
    hand_in(tmp_path / "late.py")
    text = grade("late.py").text
    assert list(column(tmp_path / "out")) == ["first", "late", "second"]
    assert "Kept 2 rows" in text
    assert "Your code passes every check." in text  # Its own feedback.


def test_rows_that_an_earlier_seed_graded_stay_and_are_marked(grade, tmp_path):
    grade()
    assert "seed have changed (1): second." in grade("class/first.py", "--seed=1").text
    assert column(tmp_path / "out") == {"first": "100", "second": "100"}
    concerns = column(tmp_path / "out", "needs_a_person")
    assert (concerns["first"], "earlier checks" in concerns["second"]) == ("", True)


def test_an_interrupted_run_resumes_and_tidies_up(grade, grader, tmp_path):
    grader.interrupt_after = 1
    assert grade().status == 130
    half_written = tmp_path / "out/first/.123.results.json.part"
    half_written.touch()
    grader.interrupt_after = None
    grade()
    assert grader.graded == ["second"]
    assert (tmp_path / "out/first/feedback.html").exists()
    assert not half_written.exists()


@pytest.mark.parametrize(
    "damage", [lambda text: text[:30], lambda text: text.replace("100", "101")]
)
def test_a_damaged_record_keeps_a_row_and_is_graded_again(grade, grader, tmp_path, damage):
    grade()
    record = tmp_path / "out/second/record.json"
    record.write_text(damage(record.read_text()))
    assert "stored result is damaged" in grade("class/first.py").text
    assert column(tmp_path / "out") == {"first": "100", "second": ""}
    grade()
    assert grader.graded == ["second"]


@pytest.mark.parametrize("out", ["class/results", "class/out/greedy"])
def test_results_inside_the_class_folder_are_not_a_student(grade, grader, tmp_path, out):
    grade(out=out)
    grade(out=out)
    assert (list(column(tmp_path / out)), grader.graded) == (["first", "second"], [])


def test_a_canvas_download_keeps_ids_and_late_flags(grade, grader, tmp_path):
    for name in ("ontime_11_901_hw.py", "tardy_LATE_12_902_hw.py", "faulty_13_903_hw.py"):
        hand_in(tmp_path / "canvas" / name)
    grader.scores = {"faulty_13": None, "tardy_12": 55.5}
    assert "leaves out faulty_13" in grade("canvas").text
    late = column(tmp_path / "out", "late")
    assert late == {"faulty_13": "no", "ontime_11": "no", "tardy_12": "yes"}
    lines = (tmp_path / "out/canvas.csv").read_text().splitlines()
    assert lines[2:] == ["ontime,11,,,,100", "tardy,12,,,,55.5"]


def test_a_name_like_a_formula_or_a_report_still_leads_to_its_folder(grade, tmp_path):
    names = ["=SUM(A1)", "-1", "@x", "grades.csv", "report.html", ".nmtkit.lock", "two  spaces"]
    for name in names:
        hand_in(tmp_path / "odd" / f"{name}.py")
    assert grade(*(f"odd/{name}.py" for name in names)).status == 0
    rows = column(tmp_path / "out")
    assert len(rows) == len(names)
    assert all((tmp_path / "out" / name / "results.json").is_file() for name in rows)


def test_a_dry_run_lists_who_and_which_file_and_writes_nothing(grade, grader, tmp_path):
    hand_in(tmp_path / "class/third/hw.py")
    hand_in(tmp_path / "class/third/hw (1).py", version=2)
    lines = grade("class", "--dry-run").text.splitlines()[1:]
    assert lines[0].split() == ["first", "class/first.py"]
    assert lines[2].startswith("third   hw (1).py")
    assert any("Not graded: hw.py" in line for line in lines[3:])
    assert (grader.graded, (tmp_path / "out").exists()) == ([], False)


def test_one_students_folder_graded_again_updates_their_row(grade, grader, tmp_path):
    metadata = "submission_7:\n  :submitters:\n  - :name: Exported\n    :sid: '07'\n"
    (tmp_path / "class/submission_metadata.yml").write_text(metadata)
    for folder_name in ("third", "submission_7"):
        hand_in(tmp_path / "class" / folder_name / "hw.py")
    grade()
    for folder_name in ("third", "submission_7"):
        hand_in(tmp_path / "class" / folder_name / "hw.py", version=2)
        grader.scores[folder_name] = 50
        grade(f"class/{folder_name}")
    scores = {"first": "100", "second": "100", "submission_7": "50", "third": "50"}
    assert column(tmp_path / "out") == scores
    assert column(tmp_path / "out", "student_id")["submission_7"] == "07"


def test_a_namesake_graded_again_alone_keeps_their_own_row(grade, grader, tmp_path):
    hand_in(tmp_path / "other/first.py", version=2)
    grade("class", "other")
    hand_in(tmp_path / "other/first.py", version=3)
    grade("other")
    assert grader.graded == ["first (py)"]


def test_a_settled_layout_replaces_the_rows_of_the_other_reading(grade, tmp_path):
    for name in ("x/a.py", "x/b.py"):
        hand_in(tmp_path / "class" / name)
    assert "--layout" in grade().text
    assert list(column(tmp_path / "out")) == ["a", "b", "first", "second"]
    assert "--layout" not in grade("class", "--layout=class").text
    assert list(column(tmp_path / "out")) == ["first", "second", "x"]
    grade("class", "--layout=sections")
    assert list(column(tmp_path / "out")) == ["a", "b", "first", "second"]


def test_a_class_whose_path_is_not_utf8(grade, grader, tmp_path):
    hand_in(tmp_path / os.fsdecode(b"class\xe9/Jos\xe9.py"))
    assert grade(os.fsdecode(b"class\xe9")).status == 0
    assert column(tmp_path / "out") == {"Jos_xe9": "100"}


def refusal(outcome):
    assert outcome.status == 2
    return outcome.text


@pytest.mark.parametrize("has_marker", [True, False])
def test_another_assignments_folder_is_refused_untouched(grade, tmp_path, has_marker):
    grade()
    if not has_marker:
        (tmp_path / "out" / RESULTS_MARKER).unlink()
    before = dates(tmp_path / "out")
    assert "holds the results of greedy" in refusal(grade(assignment="bleu"))
    assert dates(tmp_path / "out") == before


def test_a_newer_format_is_refused(grade, tmp_path):
    grade()
    (tmp_path / "out" / RESULTS_MARKER).write_text('{"format": 4}')
    assert "Upgrade nmtkit" in refusal(grade())


def test_an_instructors_own_grades_are_never_overwritten(grade, tmp_path):
    (tmp_path / "grades.csv").write_text("mine")
    assert "did not write" in refusal(grade(out="."))
    assert (tmp_path / "grades.csv").read_text() == "mine"


def test_two_runs_do_not_share_a_folder(grade, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "LOCK_WAIT_SECONDS", 0)
    (tmp_path / "out").mkdir()
    with FileLock(tmp_path / "out" / folder.RUN_LOCK):
        assert "Another run" in refusal(grade())
    assert grade().status == 0


def test_bad_paths_are_named(grade, tmp_path):
    assert "typo does not exist" in refusal(grade("typo"))
    assert not (tmp_path / "out").exists()
    assert "--out class/results" in refusal(grade(out="class"))
    assert "is a file" in refusal(grade(out="class/first.py"))


def test_results_never_land_in_a_students_own_folder(grade, tmp_path):
    (tmp_path / "student").mkdir()
    assert "would overwrite student" in refusal(grade("student", out="."))
    assert not any((tmp_path / "student").iterdir())


def test_windows_is_sent_to_wsl(grade, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        outcome = grade()
    assert "WSL" in refusal(outcome)


def test_several_jobs_write_the_same_pages_as_one(grade):
    names = [f"student{number}" for number in range(60)]
    files_of("many", *(f"{name}.py" for name in names))
    grade("many", "--jobs=2")
    pages = [Path("out", name, page) for name in names for page in ("feedback.html", "staff.html")]
    by_two = [path.read_bytes() for path in pages]
    for path in pages:
        path.unlink()
    grade("many", "--jobs=1")
    assert [path.read_bytes() for path in pages] == by_two


@pytest.mark.parametrize("name", ["student0", "student1"])
def test_a_page_that_any_job_cannot_write_stops_the_run(grade, name):
    files_of("many", *(f"student{number}.py" for number in range(60)))
    Path("out", name, "staff.html").mkdir(parents=True)
    stopped = grade("many", "--jobs=2")
    assert stopped.status == 2
    assert f"{name}/staff.html" in stopped.text
