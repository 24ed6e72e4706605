"""What really happens in a term: stale files, copies, two platforms, and people who move."""

import shutil
from datetime import datetime, timezone
from pathlib import Path

from ledger_support import (
    CANVAS_ROSTER,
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
    hand_in,
    on_canvas,
    on_moodle,
    rows,
    save,
    sent,
    state,
    table,
    worksheet,
)

SCORES = "Name,SID,Email,Total Score,Max Points,Submission ID,Submission Time,Lateness (H:M:S)"
LATE_UPLOAD = (1, "2020-10-07 10:00:00 Z", ["01001"])


def scores(number=1):
    line = f"One,01001,one@x,80,100,{number},2020-10-07 10:00:00 +0000,00:00:00"
    return "--roster", save("scores.csv", SCORES, line, "Two,01002,two@x,,100,,,")


def test_one_platforms_file_never_replaces_anothers(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(gradescope_export("export", LATE_UPLOAD), *scores())
    command("report", "out", *canvas_roster("", "EX", most="100"))
    assert sent() == {"101": "100", "102": "EX", "103": "0"}
    command("report", "out", *scores())
    assert sent() == {"101": "100", "102": "EX"}


def test_work_from_gradescope_goes_back_to_moodle(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(gradescope_export("export", LATE_UPLOAD), *scores())
    command("report", "out", *worksheet("-", "No submission"))
    grades = {row["Full name"]: row["Grade"] for row in table(Path("out/moodle.csv"))}
    assert grades == {"One": "100", "Two": "0"}


def test_groups_outlast_a_gradebook_export(grade):
    groups = save("groups.csv", "name,canvas_user_id,group_name", "A,101,Red", "B,102,Red")
    grade(files_of("canvas", "red_101_9001_hw.py"), "--roster", groups)
    command("report", "out", *canvas_roster())
    assert sent() == {"101": "100", "102": "100", "103": "0"}


def test_an_old_scores_file_holds_no_newer_upload(grade, settings):
    settings(UNWRITTEN)
    grade(gradescope_export("export", (2, "2020-10-08 10:00:00 Z", ["01001"])), *scores(1))
    assert state("submission_2") == 100


def test_a_new_worksheet_never_dates_an_old_download(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(on_moodle(score=70), *worksheet())
    grade("moodle", *worksheet("5 October 2020, 11:00 AM"))
    assert state(ONE) == "The platform has work that the download lacks"
    grade(on_moodle(score=90))
    assert state(ONE) == 90


def test_the_same_file_may_be_uploaded_to_moodle_twice(grade, settings):
    settings(UNWRITTEN, DUE, LATE)
    grade(on_moodle(), *worksheet())
    grade(on_moodle(), *worksheet("9 October 2020, 11:00 AM"))
    assert state(ONE) == 100


def test_moodle_work_without_its_worksheet_asks_for_it(grade):
    text = grade(on_moodle(), "--roster", save("roster.csv", *ROSTER)).text
    assert "grading worksheet to `nmtkit report out --roster FILE`" in text
    assert "accept unmatched" not in text


def test_a_price_stands_when_its_fault_becomes_mends(grade, grader):
    grade(on_canvas(score=80, is_estimate=True))
    save("out/marks/ta.csv", "group,name,cost", "f80-271828182845,Odd.,3")
    grader.finds_mends = True
    assert "no submission has the fault" not in grade("canvas", "--regrade").text
    assert state("timeon_101") == 97


def test_typed_points_never_follow_a_new_maximum(grade, settings):
    settings()
    grade(on_canvas(answer="So."))
    save("out/marks/ta.csv", MARKS, f"timeon_101,{QUESTION},3,")
    command("report", "out")
    path = Path("assignments/greedy/questions.toml")
    path.write_text(path.read_text().replace("points = 4", "points = 8", 1))
    assert "clears none of the holds" in command("accept", "rubric", "out").text
    assert state("timeon_101") == "A written answer needs a mark"


def test_a_backup_among_the_terms_folders_never_counts(grade, settings):
    settings(UNWRITTEN)
    grade(on_canvas(score=80), out=None)
    shutil.copytree("results/greedy", "results/greedy copy")
    save("results/greedy/adjustments.csv", "submission,points", "timeon_101,5")
    assert "as a copy of another folder" in command("gradebook", "--lms=canvas").text
    assert sent("gradebook-canvas.csv") == sent("results/greedy/canvas.csv") == {"101": "85"}

    Path("results/greedy").rename("results/other")
    assert "it is not known which counts" in command("gradebook").text


def test_another_assignments_download_is_refused_and_leaves_no_folder(grade, settings):
    settings()
    for name in ("first", "second"):
        save(f"class/{name}.py", "def pad_sequences(rows):", "    return rows")
    ran = grade(out=None)
    assert (ran.status, "is for the assignment `padding`" in ran.text) == (2, True)
    assert "Name the results folders" in command("gradebook").text


def test_a_second_file_of_the_same_name_may_be_another_students(grade):
    save("out/adjustments.csv", "submission,student", "emailed,01001")
    grade(files_of("mail", "emailed.py"), "--roster", save("roster.csv", *ROSTER))
    hand_in(Path("mail/emailed.py"), score=55)
    grade("mail")
    assert state("emailed") == "It is not known which file counts"
    command("accept", "files", "out")
    assert state("emailed") == 55


def test_a_students_id_may_rule_out_their_work(grade):
    save("out/adjustments.csv", "submission,counts", "01001,no")
    grade(on_canvas(), *canvas_roster())
    assert sent()["101"] == "0"


def test_a_grade_that_comes_back_in_the_lms_was_typed(grade):
    grade(on_canvas(score=40), *canvas_roster())
    grade(on_canvas(9002))
    command("report", "out", *canvas_roster("100"))
    command("report", "out", *canvas_roster("40"))
    assert state("timeon_101") == "The LMS has a grade that the kit did not write"


def test_work_counts_after_its_student_changes_section(grade, settings):
    settings(UNWRITTEN)
    header, mover, stayer, other = CANVAS_ROSTER[0], *CANVAS_ROSTER[3:6]
    grade(on_canvas(), "--roster", save("a.csv", header, mover, stayer), out="results/a")
    second = files_of("b", "absentquite_103_9005_hw.py")
    grade(second, "--roster", save("b.csv", header, other, mover), out="results/b")
    command("report", "results/a", "--roster", save("a.csv", header, stayer))
    command("gradebook", "--lms=canvas")
    assert sent("gradebook-canvas.csv") == {"101": "100", "102": "0", "103": "100"}


def test_an_id_may_be_corrected_in_the_middle_of_a_term(grade, settings):
    settings(UNWRITTEN)
    grade(on_canvas(), *canvas_roster(most="100"), out=None)
    corrected = save("new.csv", *(line.replace("01001", "09991") for line in CANVAS_ROSTER))
    grade("canvas", "--roster", corrected, assignment="padding", out=None)
    assert command("gradebook").status == 0
    row = next(row for row in table(Path("gradebook.csv")) if row["student_id"] == "09991")
    assert (row["padding"], rows("total", folder="results/greedy")["timeon_101"]) == (
        "100",
        ("100",),
    )


def test_the_staff_hear_of_a_zero_for_someone_new(grade):
    grade(on_canvas(), "--roster", save("early.csv", *CANVAS_ROSTER[:5]))
    text = command("report", "out", *canvas_roster()).text
    assert "unless you excuse them: Absent, Quite (01003)." in text


def test_the_staff_hear_of_zeros_from_a_download_before_the_due_date(grade, settings):
    settings(UNWRITTEN)
    grade(on_canvas(), *canvas_roster(most="100"))
    settings(UNWRITTEN, f"due = {datetime.now(timezone.utc).isoformat()}")
    assert "The last run was before the due date" in command("gradebook", "out").text
    assert "The last run was before the due date" not in grade("canvas").text
