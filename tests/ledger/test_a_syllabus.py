"""Free days, a last day, resubmission, excusals and a roster that changes, over a term."""

import shutil
from itertools import permutations
from pathlib import Path

import pytest

from ledger_support import (
    DUE,
    LATE,
    ROSTER,
    UNWRITTEN,
    command,
    files_of,
    gradescope_export,
    rows,
    save,
    table,
)

WEEK_ONE = "due = 2020-09-28T23:59:00+02:00"
LATE_BY_TWO = {"padding": "2020-09-30 10:00:00 Z", "greedy": "2020-10-07 10:00:00 Z"}


@pytest.fixture
def week(grade):
    def grade_week(name, *uploads, roster=None, out=None):
        shutil.rmtree("export", ignore_errors=True)
        given = ["--roster", save("roster.csv", *roster)] if roster else []
        ran = grade(gradescope_export("export", *uploads), *given, assignment=name, out=out)
        assert ran.status == 0, ran.text
        return ran.text

    return grade_week


def book(*columns):
    assert command("gradebook").status == 0
    return {
        row["student_id"]: [row[name] for name in columns] for row in table(Path("gradebook.csv"))
    }


@pytest.mark.parametrize("order", [*permutations(LATE_BY_TWO)])
def test_free_days_go_by_due_date_whatever_is_graded_first(week, settings, order):
    settings(UNWRITTEN, DUE, f"{LATE}\nfree_days = 3", WEEK_ONE)
    for name in order:
        members = ["01001", "01002"] if name == "greedy" else ["01001"]
        text = week(name, (1, LATE_BY_TWO[name], members), roster=ROSTER)
        assert ("how many free days" in text) == (name == order[0] == "greedy")

    assert [*rows("total", "free_days", folder="results/greedy").values()][1:] == [
        ("90", "1"),
        ("100", "2"),
    ]
    assert book("padding", "greedy")["01001"] == ["100", "90"]
    feedback = Path("results/greedy/submission_1 (01002)/feedback.html").read_text()
    assert "You used 2 days here. After this assignment, you have 1 left." in feedback

    save("results/padding/adjustments.csv", "submission,free_days", "01001,1")
    assert (
        "in results/greedy: submission_1 (90 to 100)" in command("report", "results/padding").text
    )


@pytest.mark.parametrize(
    ("rules", "total"),
    [
        ("free_days = 5\nfree_days_each = 1", "90"),
        ("max_days = 1", "0"),
        ("max_days = 1\nfree_days = 1", "90"),
        ("max_days = 2", "80"),
    ],
)
def test_the_cap_on_free_days_and_the_last_day(week, settings, rules, total):
    settings(UNWRITTEN, DUE, f"{LATE}\n{rules}")
    week("greedy", (1, LATE_BY_TWO["greedy"], ["7"]))
    assert book("greedy") == {"7": [total]}


@pytest.mark.parametrize(
    ("due", "time", "total"),
    [
        ("2020-10-24T23:59:00+02:00", "2020-10-25 22:30:00 Z", "90"),  # A day of 25 hours.
        ("2020-03-28T23:59:00+01:00", "2020-03-29 22:30:00 Z", "80"),  # And one of 23.
    ],
)
def test_a_day_ends_at_the_due_time_on_the_courses_clock(week, settings, due, time, total):
    settings(f'{UNWRITTEN}\ntimezone = "Europe/Madrid"', f"due = {due}", LATE)
    week("greedy", (1, time, ["7"]))
    ((found, shown),) = rows("total", "submitted_at", folder="results/greedy").values()
    assert (found, shown[-6:] in ("+01:00", "+02:00")) == (total, True)


@pytest.mark.parametrize(
    ("uploads", "total"),
    [
        ([(5, 60), (9, 100)], "80"),
        ([(5, 60), (9, 40)], "60"),
        ([(9, 100)], "60"),  # There was no attempt on time, so it is only late.
        ([(5, 30), (11, 100)], "40"),  # After the last day to resubmit.
    ],
)
def test_a_resubmission_earns_a_share_of_its_gain(week, settings, uploads, total):
    settings(UNWRITTEN, f"{DUE}\nresubmit = {{ until = 2020-10-10T00:00:00Z, percent = 50 }}", LATE)
    for day, score in uploads:
        week("greedy", (day, f"2020-10-{day:02} 10:00:00 Z", ["7"], {"score": score}))
    assert book("greedy") == {"7": [total]}
    for row in table(Path("results/greedy/grades.csv")):
        parts = float(row["score"]) - float(row["late_penalty"]) + float(row["adjustment"])
        assert float(row["total"]) == parts


def test_students_join_leave_and_come_back(week, settings):
    settings(UNWRITTEN, DUE, padding=WEEK_ONE)
    on_time = "2020-09-01 10:00:00 Z"
    week("padding", (1, on_time, ["01001"]), (2, on_time, ["01002"]), roster=ROSTER)
    newer = [*ROSTER[:2], ROSTER[3], "Joined,01004,joined@example.edu"]
    text = week(
        "greedy", (3, on_time, ["01002"], {"score": 10}), (4, on_time, ["01004"]), roster=newer
    )

    assert "Mean 100," in text
    assert "Final totals: 3 of 3" in text
    assert rows("counts", "needs_a_person", folder="results/greedy")["submission_3"] == ("left", "")
    assert book("percent") == {"01001": ["50"], "01003": ["0"], "01004": ["100"]}
    assert "no row in some assignment: Joined" in command("gradebook", "--lms=canvas").text

    save("results/padding/adjustments.csv", "submission,counts", "01004,excused")
    command("gradebook", "--lms=canvas")
    assert [row["Padding"] for row in table(Path("gradebook-canvas.csv"))] == [
        "100",
        "0",
        "EX",
        "100",
    ]
    command("report", "results/greedy", "--roster", save("roster.csv", *newer, ROSTER[2]))
    assert book("padding", "greedy")["01002"] == ["100", "10"]


def test_what_is_not_due_counts_against_nobody_and_stays_out_of_the_lms(week, settings):
    settings(UNWRITTEN, "due = 2999-01-01T00:00:00Z", padding=WEEK_ONE)
    week("padding", (1, "2020-09-01 10:00:00 Z", ["01001", "01002"]), roster=ROSTER)
    week("greedy", (2, "2020-09-01 10:00:00 Z", ["01001"], {"score": 5}))

    assert book("percent") == {"01001": ["100"], "01002": ["100"], "01003": ["0"]}
    assert "not due yet: greedy" in command("gradebook", "--lms=canvas").text
    assert [[*row][5:] for row in table(Path("gradebook-canvas.csv"))] == [["Padding"]] * 4


def test_sections_that_are_graded_apart_give_nobody_a_0_for_work_in_the_other(week, settings):
    settings(UNWRITTEN, DUE)
    week("greedy", (1, "2020-09-01 10:00:00 Z", ["01001"]), roster=ROSTER, out="results/a")
    week("greedy", (2, "2020-09-01 10:00:00 Z", ["01002"]), out="results/b")

    assert rows("counts", folder="results/a")["01002"] == ("no",)
    assert book("greedy") == {"01001": ["100"], "01002": ["100"], "01003": ["0"]}


def test_a_roster_with_other_headings_is_mapped_by_the_setting_that_the_refusal_shows(
    grade, settings
):
    settings()
    roster = save("liste.csv", "Matrikelnummer;Vorname;Nachname", "20231234;Pünktlich;Abgegeben")
    refusal = grade(files_of("plain", "20231234.py"), "--roster", roster).text
    settings(tables=refusal[refusal.index("[roster]") :].partition("\n\n")[0])
    grade("plain", "--roster", roster)

    assert rows("student") == {"20231234": ("Pünktlich Abgegeben",)}


def test_the_terms_page_puts_first_who_is_behind_and_links_both_ways(week, settings, browser):
    settings(greedy=DUE, tables=f"{LATE}\nfree_days = 1", padding=WEEK_ONE)
    roster = [*ROSTER, "<img src=x onerror=alert(1)>,01004,odd@example.edu"]
    week("padding", (1, LATE_BY_TWO["padding"], ["01001", "01002", "01004"]), roster=roster)
    week("greedy", (2, LATE_BY_TWO["greedy"], ["01001", "01002", "01004"], {"answer": "So."}))
    command("gradebook", "--out", "for staff/term.csv")
    page, fetched = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda asked: asked.is_navigation_request() or fetched.append(asked.url))
    page.goto(Path("for staff/term.html").resolve().as_uri())

    assert (
        page.locator("tbody tr")
        .first.inner_text()
        .startswith("Absent 01003\n2 assignments missing")
    )
    assert (page.locator("svg").count(), page.locator("img").count(), fetched) == (2, 0, [])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert "A written answer needs a mark: 3." in page.inner_text("#held")
    page.get_by_placeholder("Name or id").fill("present")
    (row,) = page.locator("tbody tr:visible").all()
    assert "2 days late, 1 free" in row.inner_text()
    row.get_by_text("80 so far").click()
    assert page.inner_text("#score") == "80 of 108 so far"
    page.get_by_role("link", name="The term").click()
    assert "80 so far" in page.inner_text("td:target")
    page.get_by_role("link", name="Padding").click()
    page.get_by_role("link", name="The term").click()
    assert page.title() == "The term"
