"""Each way in which a total could leave too early or wrong, and the action that clears it."""

import os
import shutil
import zipfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from ledger_support import (
    DUE,
    LATE,
    MARKS,
    ONE,
    QUESTION,
    ROSTER,
    UNWRITTEN,
    canvas_roster,
    command,
    files_of,
    gradescope_export,
    on_canvas,
    on_moodle,
    page,
    rows,
    save,
    sent,
    state,
    table,
    worksheet,
)
from nmtkit.commands.accept import WORDS
from nmtkit.ledger import run
from nmtkit.ledger.accepting import CAUSES


def test_every_word_of_the_command_clears_a_cause():
    assert WORDS.keys() == CAUSES.keys()


def test_whoever_a_stopped_run_did_not_reach_is_held(grade, grader):
    grader.interrupt_after = 1
    download = files_of("canvas", "timeon_101_9001_hw.py", "tardy_102_9002_hw.py")
    assert grade(download, *canvas_roster()).status == 130
    assert not Path("out/canvas.csv").exists()

    assert "a total that is held" in command("gradebook", "out", "--lms=canvas", "--out=t.csv").text
    assert sent("t.csv") == {"102": "100"}
    assert state("timeon_101") == state("01003") == "The work is not graded"


def test_a_run_that_is_still_going_holds_them_too(grade, grader, monkeypatch):
    def export_meanwhile(*arguments, **options):
        assert command("gradebook", "out", "--lms=canvas", "--out=t.csv").status == 0
        grader.grade_all(*arguments, **options)

    monkeypatch.setattr(run, "grade_all", export_meanwhile)
    grade(on_canvas(), *canvas_roster())
    assert (sent("t.csv"), sent()) == ({}, {"101": "100", "102": "0", "103": "0"})


def test_a_run_that_dies_before_it_has_looked_holds_everyone(grade, monkeypatch):
    grade(on_canvas(), *canvas_roster())
    with monkeypatch.context() as patch:
        patch.setattr(run, "find_class", Mock(side_effect=OSError("No space left on device")))
        assert grade(on_canvas(9002)).status == 2
    assert "it is empty" in command("report", "out").text
    assert sent() == {}


def test_an_unmarked_answer_is_held_and_the_maximum_never_moves(grade, settings):
    assert "mark out" in grade(on_canvas(answer="So."), *canvas_roster()).text
    assert table(Path("out/canvas.csv"))[0]["Greedy decoding"] == "108"
    assert "101" not in sent()
    assert "100 of 108 so far" in page("timeon_101")
    assert "Full marks" not in page("timeon_101")

    settings(UNWRITTEN)
    grade("canvas", *canvas_roster(most="100"), "--course=.")
    assert sent()["101"] == "100"
    assert "Full marks" in page("timeon_101")


def test_a_mark_follows_its_answer_and_no_other(grade):
    def upload(number, answer):
        shutil.rmtree("export", ignore_errors=True)
        grade(
            gradescope_export(
                "export", (number, f"2020-10-0{number} 10:00:00 Z", ["7"], {"answer": answer})
            )
        )
        return state(f"submission_{number}")

    upload(1, "Because.")
    save("out/marks/ta.csv", MARKS, f"submission_1,{QUESTION},3,")
    assert [upload(2, "Because."), upload(3, "No idea.")] == [103, "A written answer needs a mark"]


def test_a_question_whose_cell_is_gone_needs_a_person(grade):
    grade(on_canvas(lost=True))
    assert "its cell is gone" in rows("needs_a_person")["timeon_101"][0]
    save("out/marks/ta.csv", MARKS, f"timeon_101,{QUESTION},2,")
    command("report", "out")
    assert state("timeon_101") == 102


@pytest.mark.parametrize(
    ("old", "new", "at_once", "accepted"),
    [
        ("1 point: quotes", "2 points: quotes", None, 102),
        ("points = 4", "points = 8", None, 101),
        ("points = 4", "points = 0.5", None, 100.5),
        ("quotes the example", "gives the example", 101, 101),
        ("rubric = [", 'rubric = ["3 points: a new line.",', None, 101),
        ('"1 point: quotes', '"1 point: other words."]\nold = ["', None, None),
    ],
)
def test_a_mark_follows_its_rubric_line_or_is_held(grade, settings, old, new, at_once, accepted):
    settings()
    grade(on_canvas(answer="So."))
    save("out/marks/ta.csv", MARKS, f"timeon_101,{QUESTION},,1")
    command("report", "out")
    path = Path("assignments/greedy/questions.toml")
    path.write_text(path.read_text().replace(old, new, 1).replace("]\nold = [", ", "))
    if accepted is None:
        path.write_text(
            "\n".join(line for line in path.read_text().split("\n") if "own run" not in line)
        )

    assert command("mark", "out", "--sheet", "--marker=other").status == 0
    for words, total in ((["report"], at_once), (["accept", "rubric"], accepted)):
        assert command(*words, "out").status == 0
        assert sent().get("101") == (total and f"{total:g}")


def test_swapped_rubric_lines_keep_their_marks(grade, settings):
    settings()
    grade(on_canvas(answer="So."))
    save("out/marks/ta.csv", MARKS, f"timeon_101,{QUESTION},,1")
    command("report", "out")
    path = Path("assignments/greedy/questions.toml")
    lines = path.read_text().split("\n")
    first = lines.index("rubric = [") + 1
    lines[first : first + 2] = lines[first + 1], lines[first]
    path.write_text("\n".join(lines))
    command("report", "out")

    assert state("timeon_101") == 101
    assert "Given:</span> 1 point: quotes" in page("timeon_101")


def test_late_work_under_the_same_name_never_lowers_a_total(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(on_moodle(score=85), *worksheet())
    grade(on_moodle(score=100))
    assert state(ONE) == "The time of a hand-in is not known"  # The worksheet is the old one.
    grade("moodle", *worksheet("14 October 2020, 10:00 AM"))
    assert state(ONE) == 85
    assert "An earlier hand-in counts" in page(ONE)

    settings(UNWRITTEN, DUE, LATE, seed=2)
    assert "1 earlier hand-in again" in grade("moodle").text
    assert state(ONE) == 85
    save("out/adjustments.csv", "submission,counts", f"{ONE} #2,yes")
    assert "(85 to 10)" in command("report", "out").text


def test_a_worksheet_that_is_newer_than_the_download_holds_the_total(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(on_moodle(), *worksheet())
    command("report", "out", *worksheet("5 October 2020, 11:00 AM"))
    assert state(ONE) == "The platform has work that the download lacks"
    copy = shutil.copytree("moodle", "a-fresh-copy", copy_function=shutil.copyfile)
    for again in ([], ["--roster=worksheet.csv"]):
        grade(copy, *again)
        assert state(ONE) == "The platform has work that the download lacks"
    grade(on_moodle(score=60))
    assert state(ONE) == 60


def test_a_new_download_shows_that_the_same_file_was_handed_in_again(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(on_moodle(), *worksheet())
    grade("moodle", *worksheet("6 October 2020, 11:00 AM"))
    assert state(ONE) == "The platform has work that the download lacks"
    grade(files_of("moodle", "Two_2_assignsubmission_file/hw.py"))
    assert state(ONE) == 100


@pytest.mark.parametrize(("late_score", "result"), [(60, 85), (100, "Late work needs its time")])
def test_late_canvas_work_needs_its_time_only_if_that_matters(grade, settings, late_score, result):
    settings(UNWRITTEN, DUE, LATE)
    grade(on_canvas(score=85))
    grade(on_canvas(9002, "LATE_", score=late_score))
    assert state("timeon_101") == result
    save("out/adjustments.csv", "submission,submitted_at", "timeon_101,2020-10-06T08:00+02:00")
    grade("canvas")
    assert state("timeon_101") == max(85, late_score * 0.9)

    grade(on_canvas(9003, "LATE_", score=99))
    save("out/adjustments.csv", "submission,submitted_at", "timeon_101,2020-10-09T08:00+02:00")
    grade("canvas")
    assert state("timeon_101") == max(85, late_score * 0.9)


def test_files_without_times_are_cleared_with_one_word(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    assert "accept on-time out" in grade().text
    assert "Final totals: 2 of 2" in command("accept", "on-time", "out").text
    assert "Final totals: 0 of 2" in command("accept", "on-time", "out", "--undo").text


def test_work_that_is_graded_before_it_is_due_was_on_time(grade, settings):
    settings(UNWRITTEN, "due = 2999-01-01T00:00:00Z", LATE)
    grade()
    assert state("first") == 100


def test_a_folder_keeps_its_course_and_a_copy_gets_the_copy(grade, settings, tmp_path, monkeypatch):
    (tmp_path / "course").mkdir()
    course = {"top": UNWRITTEN, "greedy": DUE}
    settings.func(tmp_path / "course", tables=LATE, **course)
    export = gradescope_export("export", (1, "2020-10-06 10:00:00 Z", ["7"]))
    grade(export, "--course=course", out=None)
    assert f"Course:   {tmp_path / 'course'}" in grade(export, out="course/results/greedy").text
    assert state("submission_1", "course/results/greedy") == 90

    shutil.copytree("course", "copy", symlinks=True)
    settings.func(tmp_path / "copy", tables="[late]\npercent_per_day = 50", **course)
    monkeypatch.chdir("copy")
    assert "submission_1 (90 to 50)" in command("gradebook").text
    assert table(Path("gradebook.csv"))[0]["greedy"] == "50"
    assert state("submission_1", "results/greedy") == 50


def test_other_points_hold_the_totals_until_grading(grade, settings):
    settings()
    grade(on_canvas())
    path = Path("assignments/course.toml")
    path.write_text(path.read_text().replace("greedy_decode = 85", "greedy_decode = 5"))
    command("report", "out")
    assert (state("timeon_101"), sent()) == ("The checks, points or seed have changed", {})


def test_a_price_clears_an_estimate_and_outlives_the_seed(grade):
    grade(on_canvas(score=85, is_estimate=True))
    assert state("timeon_101") == "Part of the score is an estimate"
    save("out/marks/ta.csv", "group,name,cost", "f85-271828182845,Odd.,3", "f58,Mistyped.,1")
    assert "line 3: no submission has the fault f58" in grade("canvas", "--seed=5").text
    assert state("timeon_101") == 97


def test_accepting_estimates_covers_only_those_that_there_are(grade):
    grade(on_canvas(score=85, is_estimate=True))
    assert command("accept", "estimates", "out", "--only", "nobody").status == 2
    command("accept", "estimates", "out")
    assert state("timeon_101") == 85
    grade(on_canvas(9002, score=70, is_estimate=True))
    assert state("timeon_101") == "Part of the score is an estimate"


@pytest.mark.parametrize(("word", "kept"), [("lms-grades", "77"), ("kit-grades", "0")])
def test_what_a_person_put_into_canvas_is_left_alone(grade, word, kept):
    grade(on_canvas(), *canvas_roster("", "77.00", "EX"))
    assert sent() == {"101": "100", "103": "EX"}
    command("accept", word, "out")
    assert sent() == {"101": "100", "102": kept, "103": "EX"}

    grade(on_canvas(9002, score=90), *canvas_roster("100.00", kept, "EX"))
    assert sent() == {"101": "90", "102": kept, "103": "EX"}


def test_another_maximum_in_the_lms_holds_everything(grade):
    assert "Canvas's maximum is 10," in grade(on_canvas(), *canvas_roster(most="10.00")).text
    assert sent() == {}


@pytest.mark.parametrize("with_roster", [True, False])
def test_the_test_student_is_passed_over(grade, grader, with_roster):
    grader.scores["studenttest_199"] = 10
    download = files_of(on_canvas(), "studenttest_199_9005_hw.py")
    assert "Mean 100," in grade(download, *canvas_roster() * with_roster).text
    assert sent() == {"101": "100"} | ({"102": "0", "103": "0"} if with_roster else {})


@pytest.mark.parametrize(
    "cells",
    [
        {"status": "Submitted - Extension granted until: Friday, 9 October 2020, 9:00 AM"},
        {"due": "Friday, 9 October 2020, 9:00 AM"},
    ],
)
def test_moodles_extensions_are_honoured(grade, settings, cells):
    settings(UNWRITTEN, DUE, LATE)
    other = '"No submission - Extension granted until: Friday, 9 October 2999, 9:00 AM"'
    grade(on_moodle(), *worksheet("8 October 2020, 10:00 AM", other=other, **cells))
    assert (state(ONE), state("two@x")) == (100, "Nothing is handed in, and it is not due yet")


def test_moodles_drafts_and_absent_files_are_held(grade, settings):
    settings(UNWRITTEN, DUE)
    grade(on_moodle(), *worksheet(status="Draft (not submitted)", other="Submitted for grading"))
    assert state(ONE) == "The work is only a draft"
    assert state("two@x") == "The platform has work that the download lacks"
    save("out/adjustments.csv", "submission,counts", f"{ONE},no")
    command("accept", "downloads", "out")
    assert [row["Grade"] for row in table(Path("out/moodle.csv"))] == ["0", "0"]


@pytest.mark.parametrize(
    ("top", "time", "result"),
    [
        ("", "25 October 2020, 11:30 PM", "The hour of a hand-in is not clear"),
        ("", "25 October 2020, 6:00 PM", 90),
        ("", "24 October 2020, 11:58 PM", 100),
        ('timezone = "Europe/Madrid"', "25 October 2020, 11:30 PM", 90),
    ],
)
def test_moodles_times_after_the_clocks_change(grade, settings, top, time, result):
    settings(f"{UNWRITTEN}\n{top}", "due = 2020-10-24T23:59:00+02:00", LATE)
    grade(on_moodle(), *worksheet(time))
    assert state(ONE) == result


def test_a_second_moodle_upload_brings_our_comment_up_to_date(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(on_moodle(), *worksheet("6 October 2020, 10:00 AM"))
    (ours, _) = (row["Feedback comments"] for row in table(Path("out/moodle.csv")) if row["Grade"])
    save("out/adjustments.csv", "submission,points", "one@x,15")
    assert "Give a new worksheet" in command("report", "out").text
    again = worksheet("6 October 2020, 10:00 AM", grade='"90,00"', comment=f"<p>{ours}</p>")
    assert "above its maximum" in command("report", "out", *again).text
    assert table(Path("out/moodle.csv"))[0]["Feedback comments"].endswith("Total: 105 of 100.")

    assert "above the maximum" in command("gradebook", "out", "--lms=moodle", "--out=t.csv").text
    assert table(Path("t.csv")) == [
        {"Full name": "Two", "Email address": "two@x", "Greedy decoding": "0"}
    ]


def test_one_members_extension_is_the_groups(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    save("out/adjustments.csv", "submission,due", "01002,2020-10-09T12:00Z")
    export = gradescope_export("export", (7, "2020-10-06 10:00:00 Z", ["01001", "01002"]))
    grade(export, "--roster", save("roster.csv", *ROSTER))
    assert (state("submission_7"), state("submission_7 (01002)")) == (100, 100)


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("adjustments.csv", ["submission,points,reason", "first,1,5"], "write 1.5"),
        ("adjustments.csv", ["submission,points,due date", "first,1,2020-10-09"], "`due_date`"),
        ("adjustments.csv", ["submission,due", "first,2019-10-09T12:00Z"], "its year"),
        ("adjustments.csv", ["submission,due", "first,2021-10-09T12:00Z"], "its year"),
        ("adjustments (1).csv", ["submission,points"], "is not read"),
        ("adjustments.csv.txt", ["submission,points"], "is not read"),
        ("adjustments.xlsx", ["PK"], "may have changes"),
        ("marks/ta.csv", [f"{MARKS},Score", f"first,{QUESTION},,,3"], "`score` is not read"),
        ("marks/ta.csv.txt", [MARKS], "is not read"),
    ],
)
def test_a_file_that_would_be_misread_gets_a_message(grade, settings, name, lines, message):
    settings(greedy=DUE)
    grade()
    os.utime(save("out/adjustments.csv", "submission,points"), (0, 0))
    save(f"out/{name}", *lines)
    ran = command("report", "out")
    assert (ran.status, message in ran.text) == (2, True)


@pytest.mark.parametrize("spoilt", ["2.02e+07", "20231234.0", "101"])
def test_an_id_that_a_spreadsheet_has_spoilt_is_refused(grade, spoilt):
    roster = save("roster.csv", "name,student_id,email", f"One,{spoilt},one@x")
    ran = grade(files_of("plain", "00101.py"), "--roster", roster)
    assert (ran.status, "spreadsheet" in ran.text) == (2, True)


@pytest.mark.parametrize(("year", "is_shown"), [(2999, False), (2020, True)])
def test_feedback_waits_for_the_due_date_if_the_course_says_so(grade, settings, year, is_shown):
    settings(greedy=f"due = {year}-01-01T00:00:00Z")
    grade(on_canvas(score=73))
    settings('visibility = "after_due_date"', f"due = {year}-01-01T00:00:00Z")
    command("report", "out")
    with zipfile.ZipFile("out/canvas-feedback.zip") as archive:
        text = archive.read(archive.namelist()[0]).decode()
    assert ("73 of" in text, "Rule rest" in text) == (is_shown, is_shown)
