"""The pages, in a real browser."""

import re
from datetime import datetime, timezone

import pytest

from nmtkit.course.questions import read_questions
from nmtkit.feedback.pages import feedback_page
from nmtkit.results.result import Deduction, Identity, Member, Verdict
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


def test_the_mistakes_that_cost_most_come_first_and_the_rest_unfold(page):
    def made(number, copy):
        diagnosis = replace(GOES_ON, id=f"m{number}")
        wrong = failed("greedy_decode", "x", 40 if number == 2 else 1, diagnosis=diagnosis)
        return result(f"m{number}-{copy}", [wrong])

    class_ = summary(*(made(n, copy) for n in (1, 10, 2, 3) for copy in range(n)))
    page.goto("about:blank")
    page.set_content("".join(class_report(class_, [])))
    counts = page.locator("#mistakes .count:visible")
    assert counts.all_inner_texts() == ["\u221280", "\u221210", "\u22123"]
    page.get_by_text("1 more mistake").click()
    page.get_by_text("and 5 more").click()
    assert counts.count() == 4
    assert page.locator("#mistakes a:visible").count() == 16


def test_a_slip_is_among_the_mistakes_and_a_blank_is_not():
    slip = Deduction("greedy_decode", 6, Verdict.CRASHED, "A colon is missing.", basis="mend")
    blank = Deduction("trim_at_eos", 15, Verdict.NOT_STARTED, "Not started.", basis="absent")
    [mistake] = summary(*(result(name, deductions=(slip, blank)) for name in "ab")).mistakes
    assert (mistake.line, mistake.points_lost, mistake.is_unnamed) == (slip, 12, False)


def test_an_unnamed_fault_is_among_the_mistakes_and_calls_a_person(page):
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

    page.locator("#answers-1 > summary").click()
    for come_back in (page.go_back, page.get_by_role("link", name="Class report").click):
        link = page.locator("#class a", has_text=ODD_NAME)
        link.scroll_into_view_if_needed()
        place = page.evaluate("scrollY")
        link.click()
        with page.expect_navigation():
            come_back()
        assert scores.all_inner_texts() == before
        assert page.get_by_placeholder("Name or id").input_value() == "1"
        assert page.locator("#answers-1").get_attribute("open") is None
        assert page.evaluate("scrollY") == place > 0


def test_the_filter_finds_every_mistake_and_shows_the_one_that_it_found(page):
    first, second = (
        Deduction("greedy_decode", 5, Verdict.WRONG, title, mistake=title)
        for title in ("It stops early.", "Dropout stays on.")
    )
    lines = {"both": (first, second), "first": (first,), "second": (second,)}
    page.goto("about:blank")
    class_ = summary(*(result(name, deductions=own) for name, own in lines.items()))
    page.set_content("".join(class_report(class_, [])))
    rows = page.locator("#class tbody tr:visible")
    assert "Dropout" not in rows.first.inner_text()
    page.get_by_placeholder("Status or reason").fill("dropout on")
    assert rows.locator("a").all_inner_texts() == ["both", "second"]
    assert "Dropout" in rows.first.inner_text()
    page.get_by_placeholder("Status or reason").fill("dropout early")
    assert rows.count() == 0


def test_groups_and_attempts_are_shown_as_such(page):
    members = Member("One", "1"), Member("Two", "2")
    pair = Identity("One", "gradescope", student_id="1", members=members)
    tries = [
        result(f"try-{day}", identity=Identity("Three", "gradescope", "", "3", submitted_at=time))
        for day in (1, 2)
        for time in [datetime(2026, 1, day, tzinfo=timezone.utc)]
    ]
    page.goto("about:blank")
    page.set_content("".join(class_report(summary(result("pair", identity=pair), *tries), [])))
    one, two, earlier, later = page.locator("#class tbody tr").all_inner_texts()
    assert "With Two (2)" in one and "With One (1)" in two and "group of 2" in one
    assert "try-2, which counts" in earlier and "2 attempts" in later
    assert "3 submissions, for 3 students" in page.inner_text("header")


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
    assert "For the student: hidden" in page.inner_text(".finding")
    assert page.locator("#checks tr").count() == 3
    assert "    return 1 < 2" in page.inner_text("#code")

    page.locator(".call pre").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "model = make()\ngreedy_decode(model, src)"


def test_the_headings_stay_in_view_and_a_class_prints_on_few_pages(page):
    page.goto("about:blank")
    answers = {QUESTION.id: "A long answer. " * 40}
    class_ = summary(*(mistaken(str(number), answers=answers) for number in range(40)))
    page.set_content("".join(class_report(class_, [QUESTION])))
    page.locator("#class tbody tr").last.scroll_into_view_if_needed()
    assert page.locator("#class thead").bounding_box()["y"] == pytest.approx(0, abs=1)

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 800})
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(prefer_css_page_size=True))) <= 5
    assert page.locator("#class tbody tr:visible").count() == 40
    reason = page.locator("#class td.reason").first.bounding_box()
    assert reason["x"] + reason["width"] <= 700


@pytest.mark.parametrize("name", ["report.html", "hostile/feedback.html", "hostile/staff.html"])
def test_a_page_keeps_text_as_text_fits_the_window_and_has_a_dark_side(page, site, name):
    page.goto((site / name).as_uri())
    assert "<script>window.ran = 1</script><img src=x>" in page.inner_text("#answers")
    assert page.locator("img, main script, header script").count() == 0
    for width in (1280, 390):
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
        assert not re.search('href="[^#]', text)
        assert ("right-10" in text) == (one.submission == "right-10")


def test_feedback_leaves_out_a_hidden_check_and_the_total_that_would_betray_it():
    def page_with(visibility):
        (row,) = summary(mistaken(visibility=visibility)).rows
        return feedback_page(row, row.whole_result(), datetime.now(timezone.utc))

    hidden = page_with("hidden")
    assert not any(sign in hidden for sign in ("Rule stops", "known mistake", "57.5", "of 85"))
    assert "Rule stops" in page_with("after_published")
