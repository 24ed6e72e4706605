"""With a roster everyone has a row, and only ids decide whose a submission is."""

from pathlib import Path

import pytest

from ledger_support import (
    CANVAS_ROSTER,
    ROSTER,
    files_of,
    gradescope_export,
    hand_in,
    page,
    rows,
    save,
    table,
)
from nmtcourse.errors import InputError
from nmtkit.course.settings import RosterHeadings
from nmtkit.platforms.people import Person
from nmtkit.platforms.roster import read_roster

EMAIL = "present@example.edu"
PRESENT = Person("Présent Ñu", "01001", EMAIL)


@pytest.mark.parametrize(
    ("text", "encoding", "person"),
    [
        (f"name,student_id,email\nPrésent Ñu,01001,{EMAIL}", "utf-8-sig", PRESENT),
        (f"Name;Student ID;E-mail\r\n;;\r\nPrésent Ñu ; 01001;{EMAIL}\r\n", "cp1252", PRESENT),
        (f"Autumn term\nemail\tname\tid\n{EMAIL}\tPrésent Ñu\t01001", "utf-16", PRESENT),
        (
            f"First Name,Last Name,SID,Email,Role\nPrésent,Ñu,01001,{EMAIL},Student\nA,TA,,t@x,TA",
            "utf-8",
            PRESENT,
        ),
        (
            "\n".join(CANVAS_ROSTER[:4] + CANVAS_ROSTER[-1:]),
            "utf-8",
            Person("Time, On", "01001", EMAIL, EMAIL, canvas_id="101", section="A"),
        ),
        (
            'Identifier,"Full name","Email address",Grade,"Last modified (submission)"\n'
            f'"Participant 7",Présent,{EMAIL},,"Monday, 5 October 2020, 11:58 PM"',
            "utf-8-sig",
            Person("Présent", "", EMAIL, moodle_id="7"),
        ),
    ],
)
def test_each_form_of_roster(tmp_path, text, encoding, person):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))

    assert list(read_roster(tmp_path / "roster.csv", RosterHeadings()).people) == [person]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Twin,01001,other@example.edu", "line 5: the student_id 01001 is also on line 2"),
        ("No Id,,", "line 5: No Id has no id"),
        ("Rounded,2.02E+10,", "line 5: a spreadsheet has rounded"),
        ("Comma, In Name,7,a@b", "line 5: it has more cells"),
        ('"Unclosed,7,a@b', "line 5: .*quotation marks"),
    ],
)
def test_a_bad_roster_row_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        read_roster(Path(save(tmp_path / "roster.csv", *ROSTER, line)), RosterHeadings())


def test_ids_match_and_similar_names_do_not(grade):
    files_of("plain", "hw_01001_greedy.py", "PARTNER@example.edu.py", "Absent.py")
    text = grade("plain", "--roster", save("roster.csv", *ROSTER)).text

    assert rows("student_id", "status", "total") == {
        "hw_01001_greedy": ("01001", "graded", "100"),
        "PARTNER@example.edu": ("01002", "graded", "100"),
        "Absent": ("", "graded", "100"),
        "01003": ("01003", "missing", "0"),
    }
    assert "whose the work is (1): Absent." in text
    assert "may be theirs" in rows("needs_a_person")["01003"][0]


def test_the_staff_say_whose_a_file_is_and_the_roster_is_remembered(grade, grader):
    grade(files_of("plain", "01001.py", "emailed.py"), "--roster", save("roster.csv", *ROSTER))
    save("out/adjustments.csv", "submission,student", "emailed,partner@example.edu; 01003")
    grade("plain")

    assert grader.graded == []
    assert rows("student", "total", "needs_a_person") == {
        "01001": ("Présent", "100", ""),
        "emailed": ("Partner", "100", ""),
        "emailed (01003)": ("Absent", "100", ""),
    }
    assert "Absent (01003)" in page("emailed (01003)")
    assert not Path("out/01003").exists()


def test_each_member_of_a_gradescope_group_has_a_row_and_their_own_adjustments(grade):
    export = gradescope_export("export", (7, "2020-10-01 10:00:00 Z", ["01001", "01002"]))
    grade(export)
    assert rows("student_id") == {"submission_7": ("01001; 01002",)}

    save("out/adjustments.csv", "submission,points", "submission_7,-1", "01002,-10")
    grade(export, "--roster", save("roster.csv", *ROSTER))
    assert rows("student_id", "total") == {
        "submission_7": ("01001", "99"),
        "submission_7 (01002)": ("01002", "89"),
        "01003": ("01003", "0"),
    }


def test_a_canvas_group_needs_its_members_and_nobody_gets_a_0_meanwhile(grade):
    download = files_of("canvas", "team_2_101_9005_hw.py")
    grade(download, "--roster", save("roster.csv", *CANVAS_ROSTER))
    assert "may be a group's" in rows("needs_a_person")["team_2_101"][0]
    assert [row["ID"] for row in table(Path("out/canvas.csv"))] == [""]

    groups = ["name,canvas_user_id,user_id,group_name", "A,101,1,Team_2", "B,102,2,Team_2"]
    grade(download, "--roster", save("groups.csv", *groups))
    assert rows("platform_id", "total") == {
        "team_2_101": ("101", "100"),
        "team_2_101 (2)": ("102", "100"),
    }


def test_a_moodle_groups_number_is_never_a_participants(grade):
    worksheet = ["Identifier,Full name,Group,Grade"]
    worksheet += [f"Participant {n},Member {x},{g}," for n, x, g in ["1aR", "2bR", "3cS", "4dS"]]
    download = files_of("moodle", *(f"{x}_assignsubmission_file/hw.py" for x in ("R_3", "Gone_4")))
    grade(download, "--roster", save("worksheet.csv", *worksheet))

    assert sorted(rows("platform_id", "status").values()) == [
        ("", "graded"),
        ("1", "graded"),
        ("2", "graded"),
        ("3", "missing"),
        ("4", "missing"),
    ]


def test_attempts_whose_order_is_unknown_wait_for_the_staff(grade):
    for number in (1, 2):
        hand_in(Path(f"plain/01001_try{number}.py"), version=number)
    grade("plain", "--roster", save("roster.csv", *CANVAS_ROSTER[:4]))
    assert "the latest is not known" in rows("needs_a_person")["01001_try1"][0]
    assert len(table(Path("out/canvas.csv"))) == 1

    save("out/adjustments.csv", "submission,counts", "01001_try1,yes")
    grade("plain")
    assert rows("counts", "needs_a_person") == {"01001_try1": ("yes", ""), "01001_try2": ("no", "")}
    assert "Your submission 01001_try1 counts" in page("01001_try2")


def test_an_older_canvas_download_does_not_replace_a_newer_one(grade, grader):
    hand_in(Path("new/a_101_9002_hw.py"), version=2)
    grade("new")
    grader.scores["a_101"] = 40
    grade(files_of("old", "a_101_9001_hw.py"))

    assert rows("total", "remarks") == {"a_101": ("100", "This is a_101 #1, of 2 hand-ins.")}


def test_a_dry_run_says_who_matches_and_who_is_missing(grade):
    files_of("plain", "01001.py", "stranger.py")
    text = grade("plain", "--roster", save("roster.csv", *ROSTER), "--dry-run").text

    assert "plain/01001.py  Présent (01001)" in text
    assert "no id that is on the roster" in text
    assert "Missing: Absent (01003)" in text
