"""The marking page, in a real browser. One server runs for all the tests."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from marks_support import FAULT, FIRST, answered, marking_page, read_csv, save, write_marks
from nmtkit.course.rubric import line_points
from nmtkit.results.result import Identity
from reports_support import HOSTILE

NAMES = ["secret-a", "secret-b", "secret-c"]
WORTH = [line_points(line) for line in FIRST.rubric]


def work(name, text="So $x^2$."):
    fields = {"identity": Identity("Secret Name"), "deductions": (FAULT,)}
    return answered(name, f"{text} {HOSTILE}", code="def greedy_decode():\n    1 < 2", **fields)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return save(tmp_path_factory.mktemp("results"), *map(work, NAMES))


@pytest.fixture(scope="module")
def address(out):
    with marking_page(out, "--marker", "me") as address:
        yield address


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def page(tab, out, address):
    for path in out.glob("marks/*"):
        path.unlink()
    save(out, *map(work, NAMES))
    tab.goto(address)
    return tab


def press(page, key, points):
    page.keyboard.press(key)
    expect(page.locator("#points")).to_contain_text(f"{points:g} of")
    expect(page.locator("#saving")).to_have_text("Saved")


def go_on(page, *keys):
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def follow(page, link):
    with page.expect_navigation():
        page.get_by_text(link).first.click()


def mine(out):
    return read_csv(out / "marks/me.csv")


def test_a_question_is_marked_with_the_keyboard_and_without_names(page, out):
    follow(page, "Mark question 1")
    assert "secret" not in (page.content() + page.url).lower()
    assert page.locator("#answer math").count() == 1
    assert "<script>window.ran = 1</script>" in page.inner_text("#answer")
    press(page, "1", WORTH[0])
    press(page, "2", WORTH[0] + WORTH[1])
    assert float(mine(out)[0]["points"]) == WORTH[0] + WORTH[1]

    page.keyboard.press("c")
    page.keyboard.type("=Say why, in 1 line.")
    go_on(page, "Control+Enter")
    expect(page.locator("#progress")).to_have_text("1 of 3 marked")
    go_on(page, "0", "Shift+Digit1", "Enter")
    page.get_by_label("Other points").fill("0.5")
    go_on(page, "Enter")
    assert "3 of 3 marked" in page.inner_text("#question-1")
    assert [(row["points"], row["comment"]) for row in mine(out)][1:] == [
        ("0", "'=Say why, in 1 line."),
        ("0.5", ""),
    ]

    follow(page, "Review from the start")
    assert page.locator("[name=line]:checked").count() == 2
    assert page.input_value("textarea") == "=Say why, in 1 line."


def test_what_cannot_be_saved_is_said_and_keeps_the_page(page, out):
    follow(page, "Mark question 1")
    page.get_by_label("Other points").fill("99")
    page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_contain_text("Not saved. `points` must be from 0")
    assert not (out / "marks/me.csv").exists()
    page.keyboard.press("Escape")
    press(page, "0", 0)


def test_a_conflict_is_shown_and_settled_without_touching_the_other_file(page, out):
    theirs = write_marks(out, "colleague", *(f"{name},Q,4" for name in NAMES))
    before = theirs.read_bytes()
    follow(page, "Review from the start")
    page.keyboard.press("0")
    expect(page.locator("#points")).to_have_text("Conflict")
    page.locator(".entry", has_text="me gave 0").get_by_role("button").click()
    expect(page.locator("#points")).to_contain_text("0 of")
    assert mine(out)[0]["overrules"] == "colleague=4"
    assert theirs.read_bytes() == before


def test_a_changed_answer_asks_for_its_mark_again(page, out):
    follow(page, "Mark question 1")
    press(page, "1", WORTH[0])
    save(out, work(mine(out)[0]["submission"], "Rewritten."))
    page.reload()
    assert "Rewritten." in page.inner_text("#answer")
    assert "has changed" in page.inner_text("#status")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#progress")).to_have_text("1 of 3 marked")


def test_one_decision_settles_a_group(page, out):
    follow(page, FAULT.title)
    assert "secret" not in page.content().lower()
    assert "1 < 2" in page.inner_text("#code")
    assert page.inner_text(".call pre") == FAULT.example.call
    page.get_by_label("What is wrong").fill("It stops early.")
    page.get_by_label("It costs").fill("7")
    follow(page, "Overview")
    page.get_by_text("Update the grades").click()
    expect(page.get_by_role("status")).to_be_visible(timeout=60_000)
    assert [row["score"] for row in read_csv(out / "grades.csv")] == ["93"] * 3
    assert "It stops early." in (out / "secret-a/feedback.html").read_text(encoding="utf-8")


def test_the_rubric_stays_in_view_beside_a_long_answer(page, out):
    save(out, *(work(name, "Long.\n\n" * 200) for name in NAMES))
    follow(page, "Mark question 1")
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        page.locator("#answer p").nth(100).scroll_into_view_if_needed()
        expect(page.locator(".choice").first).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_nothing_answers_without_the_token_or_under_another_hosts_name(page, address):
    assert urlsplit(address).hostname == "127.0.0.1"
    bare = address.partition("?")[0]
    assert page.request.get(bare).status == 403
    assert page.request.post(f"{bare}fault/f1?token=é", data={"name": "x", "cost": 0}).status == 403
    assert page.request.get(address, headers={"Host": "elsewhere.invalid"}).status == 400
