"""A term of two assignments, from the roster to the gradebook, marked in a real browser."""

import pytest
from playwright.sync_api import expect

from marks_support import marking_page, read_csv
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.course.questions import read_questions
from nmtkit.course.rubric import line_points
from nmtsamples.term import DUE, STUDENTS, write_adjustments, write_term

HANDED_IN = len(STUDENTS) - 2  # One hands in nothing, and one is not on that roster.


def mark_every_answer(page, number):
    """With the rubric's first line, and a comment that is typed once and then reused."""
    with page.expect_navigation():
        page.get_by_text(f"Mark question {number}").click()
    page.get_by_label("Comment for the student").fill("Give an example.")
    page.keyboard.press("Escape")
    for done in range(HANDED_IN):
        expect(page.locator("#answer")).to_contain_text("A sample answer")
        with page.expect_navigation():
            for key in ["1", *["Shift+Digit1"] * bool(done), "Enter"]:
                page.keyboard.press(key)


def price_the_fault(page):
    expect(page.locator("#faults td").first).to_have_text("2")
    with page.expect_navigation():
        page.locator("#faults a").click()
    assert "dict.fromkeys" in page.inner_text("#code")
    assert "greedy_decode(" in page.inner_text(".call")
    page.get_by_label("What is wrong").fill("Repeated tokens are removed.")
    page.get_by_label("It costs").fill("20")
    expect(page.locator("#points")).to_have_text("Costs 20 points")


def test_a_term_from_roster_to_gradebook(tmp_path, browser, monkeypatch):
    write_term(tmp_path)
    monkeypatch.chdir(tmp_path)
    course, page, written, most = Course.at(tmp_path), browser.new_page(), {}, {}

    def grade(name, *options):
        command = ["grade", name, f"downloads/{name}", "--jobs=1"]
        assert main([*command, *options]) == 0

    for name in DUE:
        grade(name, f"--roster=downloads/{name}-roster.csv")
        write_adjustments(tmp_path / "results" / name, name)
        questions = read_questions(course.assignment(name))
        with marking_page(tmp_path / "results" / name, "--marker=lecturer") as address:
            page.goto(address)
            for number in range(1, len(questions) + 1):
                mark_every_answer(page, number)
            if name == "greedy":
                price_the_fault(page)
        written[name] = sum(line_points(question.rubric[0]) for question in questions)
        most[name] = 100 + sum(question.points for question in questions)

    grade("greedy", "--regrade")
    assert main(["gradebook"]) == 0

    book = {row["student"]: row for row in read_csv(tmp_path / "gradebook.csv")}
    for name, fault, late, gain in (("greedy", 20, 0.9, 0), ("bleu", 0, 0.8, 44)):
        full = 100 + written[name]
        totals = {student: row[name] for student, row in book.items()}
        others = totals.pop("Nothing Handed In"), totals.pop("Joined Later")
        assert others == (("EX", "") if name == "greedy" else ("0", f"{full:g}"))
        assert {student: float(total) for student, total in totals.items()} == pytest.approx(
            {
                "On Time": full + 2,
                "Renamed Copy": full,
                "Two Days Late": full * late,  # The one free day goes to the first assignment.
                "Has Extension": full,
                "Unnamed Fault": full - fault,
                "Unnamed Fault Too": full - fault,
                "Resubmits": full - gain / 2,
            }
        )
    shares = {name: (100 + written[name]) / most[name] for name in DUE}
    percent = 100 * (shares["greedy"] + 3 * shares["bleu"]) / 4
    assert float(book["Has Extension"]["percent"]) == pytest.approx(percent, abs=0.01)

    rows = {
        row["student"]: row["submission"]
        for row in read_csv(tmp_path / "results/greedy/grades.csv")
    }
    page.goto((tmp_path / "results/greedy" / rows["Unnamed Fault"] / "feedback.html").as_uri())
    rubric = read_questions(course.assignment("greedy"))[0].rubric
    feedback = page.inner_text("main")
    assert "Repeated tokens are removed." in feedback
    assert "Give an example." in feedback
    assert f"Given: {rubric[0]}".replace("`", "") in feedback
    assert f"Missed: {rubric[1]}".replace("`", "") in feedback

    assert main(["similar", "results/greedy"]) == 0
    pairs = [
        row for row in read_csv(tmp_path / "results/greedy/similar.csv") if row["b"] != "reference"
    ]
    assert {pairs[0]["a"], pairs[0]["b"]} == {rows["On Time"], rows["Renamed Copy"]}
