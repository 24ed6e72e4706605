"""The marking page, in a real browser. One server runs for all the tests."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from marks_support import FAULT, FIRST, answered, marking_page, read_csv, save, write_marks
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.course.rubric import line_points
from nmtkit.results.outputs import CellOutputs, Output, SavedOutputs
from nmtkit.results.result import Identity, Provenance
from nmtsamples.records import save_results
from reports_support import HOSTILE, replace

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
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.goto(address)
    tab.evaluate("sessionStorage.clear()")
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


def test_an_overrule_goes_with_its_mark_and_taking_a_mark_keeps_both_comments(page, out):
    write_marks(out, "colleague", *(f"{name},Q,4,,Theirs." for name in NAMES))
    follow(page, "Review from the start")
    page.locator("textarea").fill("Mine.")
    page.click("#zero")
    page.locator(".entry", has_text="me gave 0").get_by_role("button").click()
    expect(page.locator("#status")).to_contain_text("overrules the 4 points that colleague gave")
    page.click("#clear")
    expect(page.locator("#points")).to_contain_text("4 of")
    page.locator("textarea").fill("Mine.")
    page.click("#zero")
    expect(page.locator("#points")).to_have_text("Conflict")
    page.locator(".entry", has_text="colleague gave 4").get_by_role("button").click()
    expect(page.locator("#points")).to_contain_text("4 of")
    [row] = mine(out)
    assert (row["points"], row["comment"], row["overrules"]) == ("4", "Mine.", "")
    expect(page.locator("#status")).to_contain_text("Theirs.")


def test_an_overruled_marker_is_told_and_can_ask_again(page, out):
    follow(page, "Mark question 1")
    press(page, "0", 0)
    write_marks(out, "colleague", f"{mine(out)[0]['submission']},Q,4,,,me=0")
    page.locator("textarea").fill("More.")
    expect(page.locator("#saving")).to_contain_text("does not count")
    page.reload()
    expect(page.locator("#overruled")).to_contain_text("colleague overruled your 0 points")
    page.click("[data-insist]")
    expect(page.locator("#points")).to_have_text("Conflict")


def test_a_comment_keeps_its_key_when_an_earlier_mark_is_edited(page, out):
    def keys_after(*comments):
        write_marks(out, "me", *(f"{n},Q,1,,{c}" for n, c in zip(NAMES, comments, strict=True)))
        page.reload()
        return page.locator(".reuse").all_inner_texts()

    follow(page, "Mark question 1")
    assert keys_after("A", "B", "C") == ["Shift+1 A", "Shift+2 B", "Shift+3 C"]
    assert keys_after("C", "B", "C") == ["Shift+2 B", "Shift+3 C"]
    assert keys_after("C", "B", "D") == ["Shift+1 D", "Shift+2 B", "Shift+3 C"]


def test_the_saved_outputs_are_beside_the_answer_and_keep_their_place(page, out):
    cells = (CellOutputs(n, f"Part {n}", (Output("text", "BLEU 31\n" * 30),)) for n in range(9))
    saved = SavedOutputs(9, 9, tuple(cells))
    save(out, *(replace(work(name), saved_outputs=saved) for name in NAMES))
    follow(page, "Mark question 1")
    page.get_by_text("Part 6").evaluate("part => part.scrollIntoView({block: 'center'})")
    expect(page.get_by_text("Part 6")).to_be_in_viewport()
    go_on(page, "n")
    expect(page.get_by_text("Part 6")).to_be_in_viewport()
    expect(page.locator("#answer")).to_be_in_viewport()

    save(out, *(replace(work(name), saved_outputs=SavedOutputs(9, 0)) for name in NAMES))
    page.reload()
    assert "never run" in page.inner_text("#outputs")


def test_one_key_shows_the_answer_as_typed_and_a_wide_table_takes_the_arrows(page, out):
    table = "\n".join(["|a_long_heading" * 20, "|-" * 20, "", "$x^2$"])
    save(out, *(work(name, table) for name in NAMES))
    follow(page, "Mark question 1")
    address = page.url
    page.locator("#answer th").first.click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#answer .markdown")).not_to_have_js_property("scrollLeft", 0)
    page.keyboard.press("t")
    assert "$x^2$" in page.inner_text("#answer")
    assert page.url == address


def test_on_a_phone_no_text_is_skipped_and_a_failed_save_is_in_sight(page, out):
    save(out, *(work(name, "Long.\n\n" * 200) for name in NAMES))
    page.set_viewport_size({"width": 390, "height": 720})
    follow(page, "Mark question 1")
    expect(page.locator("#answer p").nth(2)).to_be_in_viewport()
    page.evaluate("() => { window.ended = new Promise((end) => (onscrollend = end)) }")
    page.keyboard.press("PageDown")
    assert (
        0 < page.evaluate("ended.then(() => scrollY)") <= page.locator(".panel").bounding_box()["y"]
    )
    page.get_by_label("Other points").fill("99")
    page.locator("textarea").scroll_into_view_if_needed()
    expect(page.locator("#saving")).to_contain_text("Not saved")
    expect(page.locator("#saving")).to_be_in_viewport(ratio=1)
    page.click("#zero")
    expect(page.locator("#saving")).to_have_text("Saved")


def test_an_older_tab_cannot_overwrite_a_newer_mark(page, browser, out):
    follow(page, "Mark question 1")
    older = browser.new_page()
    older.goto(page.url)
    press(page, "1", WORTH[0])
    older.keyboard.press("0")
    expect(older.locator("#saving")).to_contain_text("another tab")
    older.close()
    assert float(mine(out)[0]["points"]) == WORTH[0]


def test_a_mark_for_work_that_was_replaced_meanwhile_is_refused(page, out):
    follow(page, "Mark question 1")
    made = Provenance("sample", "", "", "another hand-in")
    save(out, *(replace(work(name, "Rewritten."), provenance=made) for name in NAMES))
    page.keyboard.press("1")
    expect(page.locator("#saving")).to_contain_text("Reload the page")
    assert not (out / "marks/me.csv").exists()
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert "Rewritten." in page.inner_text("#answer")


def test_the_marks_follow_an_edited_rubric_at_one_click(browser, tmp_path):
    course = tmp_path / "course"
    assert main(["init", str(course)]) == 0
    greedy = Course.find(course).assignment("greedy")
    save_results(greedy, tmp_path / "out", [work("one")])
    with marking_page(tmp_path / "out", "--marker", "me") as address:
        page = browser.new_page()
        page.goto(address)
        follow(page, "Mark question 1")
        press(page, "1", WORTH[0])
        path, line = greedy.lesson_dir / "questions.toml", FIRST.rubric[0][:25]
        path.write_text(path.read_text().replace(line, f"0.5{line[1:]}", 1))
        follow(page, "Overview")
        follow(page, "Apply the new points")
        follow(page, "Review from the start")
        expect(page.locator("#points")).to_contain_text("0.5 of")
        page.close()


def test_a_lost_question_says_where_to_look(page, out):
    lost = {"answers": {}, "lost_questions": (FIRST.id,), "identity": Identity(source="/a/b.ipynb")}
    save(out, *(replace(work(name), **lost) for name in NAMES))
    page.reload()
    follow(page, "Mark question 1")
    assert "cell is gone" in page.inner_text("#reading")
    assert "b.ipynb" not in page.inner_text("#reading")
    page.get_by_text("Show where the file is").click()
    assert "b.ipynb" in page.inner_text("#reading")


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
