"""Each deduction stands beside its line, on the pages and in the text."""

from lxml import html

from nmtkit.feedback import sections
from nmtkit.feedback.pages import environment
from nmtkit.feedback.results_json import results_json
from nmtkit.results.result import CodeCell, Deduction, Fix, Place, Verdict
from reports_support import mistaken, replace

CELLS = (
    CodeCell(3, "def trim_at_eos(tokens):\n    return tokens\n"),
    CodeCell(7, "\nimport torch\ndef greedy_decode(model, src)\n    a = 1 <b> 2\n    return a"),
    CodeCell(None, "def cut():\n    pass", "helpers.py"),
)
SLIP = Deduction(
    "greedy_decode",
    6,
    Verdict.CRASHED,
    "A colon is missing.",
    ("stops",),
    basis="mend",
    places=(Place(7, 3), Place(None, 2, "helpers.py")),
    fix=Fix("def greedy_decode(model, src)", "def greedy_decode(model, src):"),
)
ESTIMATE = Deduction("trim_at_eos", 5, Verdict.WRONG, "It is wrong.", group="g", basis="estimate")


def reviewed(*deductions, **fields):
    result = mistaken(deductions=deductions, **fields)
    part = environment().get_template("review.html").module.code_review(result, result.rubric)
    return html.fragment_fromstring(str(part), create_parent="div")


def line_above(finding):
    """Its number, as the browser counts it, and its text."""
    listing = finding.xpath("preceding-sibling::pre")[-1]
    return int(listing.get("style").split()[-1]) + len(listing), listing[-1].text.rstrip()


def test_a_slip_stands_under_its_line_with_its_fix():
    page = reviewed(SLIP, cells=CELLS)
    slip, repeat = page.find_class("finding")
    assert line_above(slip) == (3, "def greedy_decode(model, src)")
    assert "cell 7, line 3" in slip.text_content()
    assert slip.find_class("fix")[0].text_content().endswith("+ def greedy_decode(model, src):")
    assert line_above(repeat) == (2, "    pass")
    assert page.xpath("//details[@open]/summary/strong/text()") == ["Cell 7", "helpers.py"]
    assert "".join(page.xpath("//section[2]/details/pre//text()")) == CELLS[1].text + "\n"


def test_a_deduction_with_no_place_stands_at_its_function_and_blames_no_line():
    page = reviewed(ESTIMATE, replace(SLIP, places=(Place(7, 99),)), cells=CELLS)
    below = [one.getnext()[0].text[:10] for one in page.find_class("finding")]
    assert below == ["def trim_a", "def greedy"]
    assert not page.find_class("marked")


def test_older_records_show_every_deduction_and_no_line_numbers():
    page = reviewed(code="# cell 7\ndef greedy_decode(model, src):\n    return 1")
    assert "Ended rows go on growing." in page.find_class("finding")[0].text_content()
    assert page.find_class("unnumbered") == page.find_class("listing") != []
    assert len(reviewed().find_class("finding")) == 1


def test_an_estimate_is_shown_as_one_until_a_person_has_priced_it():
    assert "an estimate" in reviewed(ESTIMATE).find_class("cost")[0].text
    assert "estimate" in sections.cost(replace(ESTIMATE, basis="mistake"))  # An older record.
    assert "stimate" not in reviewed(replace(ESTIMATE, decided_by="ta"), SLIP).text_content()


def test_gradescopes_text_gives_the_line_its_code_and_the_fix():
    tests = results_json(mistaken(deductions=(SLIP,), cells=CELLS))["tests"]
    [text] = [test["output"] for test in tests if "Fix:" in test["output"]]
    assert text.split("\n")[1:] == [
        "In:       cell 7, line 3:  def greedy_decode(model, src)",
        "In:       helpers.py, line 2:  pass",
        "Fix:      - def greedy_decode(model, src)",
        "          + def greedy_decode(model, src):",
    ]
