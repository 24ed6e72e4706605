"""The pages, in a real browser."""

from datetime import datetime, timezone

import pytest

from nmtkit.course.questions import read_questions
from nmtkit.feedback.pages import feedback_page
from nmtkit.results.result import Deduction, Identity, Verdict
from nmtkit.staff.staff_pages import class_report
from nmtkit.staff.views import update_views
from reports_support import (
    GOES_ON,
    GREEDY,
    failed,
    fault,
    hostile,
    mistaken,
    replace,
    result,
    summary,
    unreadable,
)

QUESTION = read_questions(GREEDY)[0]
ODD_NAME = "año #1 100% <b>&?"
CLASS = [
    result("right-10", answers={QUESTION.id: "Because."}),
    mistaken("goes_on-9", identity=Identity(platform="canvas", late=True)),
    mistaken(ODD_NAME, "hidden", code="def greedy_decode():\n    return 1 < 2"),
    hostile(),
    fault(),
    unreadable(),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    summary(*CLASS, out=folder)
    update_views(folder, GREEDY)
    return folder


@pytest.fixture
def page(browser, site):
    """The report. No page that the test opens may log an error or load anything but itself."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda asked: asked.is_navigation_request() or complaints.append(asked.url))
    page.goto((site / "report.html").as_uri())
    yield page
    page.close()
    assert complaints == []


def test_the_report_has_what_to_teach_and_whom_to_look_at(page):
    sizes = [int(bin.get_attribute("data-size")) for bin in page.locator(".bin").all()]
    assert sizes == [1, 1, 0, 0, 0, 2, 0, 0, 0, 0, 1]
    assert "Ended rows go on growing." in page.inner_text("#mistakes")
    assert page.locator("#mistakes a").all_inner_texts() == [ODD_NAME, "goes_on-9"]
    assert {"fault", "pdf"} < {*page.locator("#attention a").all_inner_texts()}
    assert "1 of 4" in page.locator("#checks tr", has_text="Rule stops.").inner_text()
    assert QUESTION.rubric[0] in page.locator("#answers .rubric").first.inner_text()
    assert "Because." in page.locator("#answers li", has_text="right-10").first.inner_text()


def test_the_commonest_mistakes_come_first_and_the_rest_unfold(page):
    def made(number, copy):
        diagnosis = replace(GOES_ON, id=f"m{number}")
        return result(f"m{number}-{copy}", [failed("greedy_decode", "x", 1, diagnosis=diagnosis)])

    class_ = summary(*(made(n, copy) for n in (1, 10, 2, 3) for copy in range(n)))
    page.goto("about:blank")
    page.set_content("".join(class_report(class_, [])))
    counts = page.locator("#mistakes .count:visible")
    assert counts.all_inner_texts() == ["10", "3", "2"]
    page.get_by_text("1 more mistake").click()
    page.get_by_text("and 5 more").click()
    assert counts.all_inner_texts() == ["10", "3", "2", "1"]
    assert page.locator("#mistakes a:visible").count() == 16


def test_an_unnamed_fault_is_among_the_commonest_and_calls_a_person(page):
    line = Deduction(
        "greedy_decode", 30, Verdict.WRONG, "It stops early.", group="g1", basis="estimate"
    )
    grouped = [result(f"grouped-{number}", deductions=(line,)) for number in range(2)]
    class_ = summary(mistaken(), *grouped, result("flagged", flags=("It scored like a blank.",)))
    page.goto("about:blank")
    page.set_content("".join(class_report(class_, [])))
    first = page.locator("#mistakes li").first
    assert "unnamed fault It stops early." in first.inner_text()
    assert first.locator("a").all_inner_texts() == ["grouped-0", "grouped-1"]
    assert page.locator("#attention a").all_inner_texts() == ["grouped-0", "grouped-1"]


def test_the_table_sorts_and_filters_and_is_the_same_after_back(page):
    scores = page.locator("#class tbody tr:visible td:nth-child(2)")
    page.get_by_role("button", name="Score").click()
    assert scores.all_inner_texts() == ["", "0", "15", "57.5", "57.5", "100"]
    page.get_by_role("button", name="Score").click()
    assert scores.all_inner_texts() == ["100", "57.5", "57.5", "15", "0", ""]
    page.get_by_placeholder("Name or id").fill("1")
    before = scores.all_inner_texts()
    assert before == ["100", "57.5", "15"]

    page.locator("#class a", has_text=ODD_NAME).click()
    page.go_back()
    assert scores.all_inner_texts() == before
    assert page.get_by_placeholder("Name or id").input_value() == "1"


def test_the_filter_finds_a_name_however_it_is_typed(page):
    names = ["garcíajosé", "Søren O'Neil", "Ed Row", "Ed Row"]
    people = [
        mistaken(f"s{number}", identity=Identity(name, student_id=f"70{number}"))
        for number, name in enumerate(names)
    ]
    page.goto("about:blank")
    page.set_content("".join(class_report(summary(*people), [])))
    for typed, found in {
        "Jose Garcia": ["garcíajosé (700)"],
        "oneil, soren": ["Søren O'Neil (701)"],
        "row": ["Ed Row (702)", "Ed Row (703)"],  # Every reason has the word "rows".
        "703": ["Ed Row (703)"],
    }.items():
        page.get_by_placeholder("Name or id").fill(typed)
        assert page.locator("#class tbody a:visible").all_inner_texts() == found
    page.get_by_placeholder("Status or reason").fill("late")
    assert page.locator("#class tbody a:visible").count() == 0


def test_the_staff_see_a_hidden_check_and_the_code_and_can_copy_the_call(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("#class a", has_text=ODD_NAME).click()
    assert page.inner_text("#score") == "57.5 of 108"
    assert "Ended rows go on growing. hidden" in page.inner_text("#lost")
    assert page.locator("#checks tr").count() == 3
    assert "    return 1 < 2" in page.inner_text("#code")

    page.locator(".call pre").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "model = make()\ngreedy_decode(model, src)"


def test_the_headings_stay_in_view_and_print_shows_what_is_folded(page):
    page.goto("about:blank")
    page.set_content("".join(class_report(summary(*map(mistaken, map(str, range(60)))), [])))
    page.locator("#class tbody tr").last.scroll_into_view_if_needed()
    assert page.locator("#class thead").bounding_box()["y"] == pytest.approx(0, abs=1)

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 800})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#mistakes a:visible").count() == 60
    reason = page.locator("#class td.reason").first.bounding_box()
    assert reason["x"] + reason["width"] <= 700


@pytest.mark.parametrize("name", ["report.html", "hostile/feedback.html", "hostile/staff.html"])
def test_a_page_keeps_text_as_text_fits_the_window_and_has_a_dark_side(page, site, name):
    page.goto((site / name).as_uri())
    assert "<script>window.ran = 1</script><img src=x>" in page.inner_text("#answers")
    assert page.locator("img, main script, header script").count() == 0
    for width in (1280, 420):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    def brightness(property_):
        colour = page.evaluate(f"getComputedStyle(document.body).{property_}")
        return sum(map(int, colour.strip("rgb()").split(","))) / 3

    assert brightness("backgroundColor") > 200 > 60 > brightness("color")
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 200 > 60 > brightness("backgroundColor")


def test_feedback_has_no_rubric_no_staff_notes_and_no_one_else(site):
    for one in CLASS:
        text = (site / one.submission / "feedback.html").read_text(encoding="utf-8")
        assert "secret" not in text
        assert QUESTION.rubric[0][:40] not in text
        assert "href" not in text
        assert ("right-10" in text) == (one.submission == "right-10")


def test_feedback_leaves_out_a_hidden_check_and_the_total_that_would_betray_it():
    def page_with(visibility):
        (row,) = summary(mistaken(visibility=visibility)).rows
        return feedback_page(row, row.whole_result(), datetime.now(timezone.utc))

    hidden = page_with("hidden")
    assert not any(sign in hidden for sign in ("Rule stops", "known mistake", "57.5", "of 85"))
    assert "Rule stops" in page_with("after_published")
