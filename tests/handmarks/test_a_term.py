"""A term of two assignments, from the roster to the gradebook, marked in a real browser."""

import pytest
from playwright.sync_api import expect

from handmarks_support import marking_page, read_csv
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.course.questions import line_points, read_questions
from nmtsamples.term import DUE, STUDENTS, write_adjustments, write_term

HANDED_IN = len(STUDENTS) - 1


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
    course, page, written, most = Course.at(tmp_path / "course"), browser.new_page(), {}, {}

    def grade(name, *options):
        command = ["grade", name, f"downloads/{name}", "--out", name, "--course=course", "--jobs=1"]
        assert main([*command, *options]) == 0

    for name in DUE:
        grade(name, "--roster=roster.csv")
        write_adjustments(tmp_path / name, name)
        questions = read_questions(course.assignment(name))
        with marking_page(tmp_path / name, "--marker=lecturer") as address:
            page.goto(address)
            for number in range(1, len(questions) + 1):
                mark_every_answer(page, number)
            if name == "greedy":
                price_the_fault(page)
        written[name] = sum(line_points(question.rubric[0]) for question in questions)
        most[name] = 100 + sum(question.points for question in questions)

    grade("greedy", "--regrade")
    assert main(["gradebook", "greedy", "bleu", "--out=gradebook.csv"]) == 0

    book = {row["student"]: row for row in read_csv(tmp_path / "gradebook.csv")}
    for name, fault in (("greedy", 20), ("bleu", 0)):
        full = 100 + written[name]
        assert {student: float(row[name]) for student, row in book.items()} == pytest.approx(
            {
                "On Time": full + 2,
                "Renamed Copy": full,
                "Two Days Late": full * 0.8,
                "Has Extension": full,
                "Unnamed Fault": full - fault,
                "Unnamed Fault Too": full - fault,
                "Nothing Handed In": 0,
            }
        )
    shares = {name: (100 + written[name]) / most[name] for name in DUE}
    percent = 100 * (shares["greedy"] + 3 * shares["bleu"]) / 4
    assert float(book["Has Extension"]["percent"]) == pytest.approx(percent, abs=0.01)

    rows = {row["student"]: row["submission"] for row in read_csv(tmp_path / "greedy/grades.csv")}
    page.goto((tmp_path / "greedy" / rows["Unnamed Fault"] / "feedback.html").as_uri())
    rubric = read_questions(course.assignment("greedy"))[0].rubric
    feedback = page.inner_text("main")
    assert "Repeated tokens are removed." in feedback
    assert "Give an example." in feedback
    assert rubric[0].replace("`", "") in feedback
    assert rubric[1].replace("`", "") not in feedback

    assert main(["similar", "greedy"]) == 0
    pairs = [row for row in read_csv(tmp_path / "greedy/similar.csv") if row["b"] != "reference"]
    assert {pairs[0]["a"], pairs[0]["b"]} == {rows["On Time"], rows["Renamed Copy"]}
