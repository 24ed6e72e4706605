"""The plots and printed results that markers see."""

import json

from lxml import html

from nmtcourse.checking.extraction.documents import read_document
from nmtkit.feedback.pages import environment
from nmtkit.intake.saved_outputs import CELL_ROOM, NOTEBOOK_ROOM, read_saved_outputs
from nmtkit.results.outputs import Output

PLOT = {"data": {"image/png": "AAAA\n", "text/plain": "<Figure>"}}


def code(source, *outputs, count=1):
    return {"cell_type": "code", "source": source, "execution_count": count, "outputs": outputs}


def saved(*cells):
    cells = [{"cell_type": "markdown", "source": c} if isinstance(c, str) else c for c in cells]
    content = json.dumps({"cells": cells}).encode()
    return read_saved_outputs(read_document("hw.ipynb", content), content)


def page(outputs):
    part = environment().get_template("outputs.html").module.saved_outputs(outputs)
    return html.fragment_fromstring(str(part), create_parent="div")


def test_results_are_kept_under_their_headings_without_the_kits_own_cells():
    printed = [{"name": "stdout", "text": ["BLEU ", "31"]}, {"name": "stdout", "text": ".5\n"}]
    found = saved(
        code("# @title Set-up: run this cell first\nunpack()", {"text": "/home/a-name"}),
        "## 1. Plots\n```\n# a comment\n```",
        code("plot()", printed[0], {"name": "stderr", "text": "a warning"}, printed[1], PLOT),
        code('grader.check("f")', {"text": "passed"}),
        "## 2. <More>",
        code("widget()", {"data": {"application/x-widget": {"x": float("nan")}}}),
        code("1 / 0", {"ename": "ZeroDivisionError", "evalue": "<b>"}),
        code("later()", count=None),
    )
    assert (found.cells_run, found.code_cells) == (5, 6)
    assert [(cell.cell, cell.heading) for cell in found.cells] == [
        (3, "1. Plots"),
        (6, "2. <More>"),
        (7, "2. <More>"),
    ]
    shown = page(found)
    assert shown.xpath("//summary/text()") == ["1. Plots", "2. <More>"]
    assert shown.xpath("//img/@src") == ["data:image/png;base64,AAAA"]
    assert [text.strip() for text in shown.xpath("//pre/text()")] == [
        "BLEU 31.5",
        "ZeroDivisionError: <b>",
    ]
    assert "cannot be shown" in shown.xpath("//*[@class='notice']/text()")[0]


def test_a_notebook_that_was_never_run_says_so():
    assert "costs no points" in page(saved(code("f()", count=None))).text_content()
    assert "never run" not in page(saved(code("f()", PLOT, count=None))).text_content()
    assert "never run" not in page(None).text_content()


def test_a_large_cell_leaves_room_for_the_others_and_each_cut_has_a_notice():
    large = {"data": {"image/png": "A" * (CELL_ROOM["picture"] * 2 // 3)}}
    log = {"text": ["first\n", *["step\n"] * 200_000, "last"]}
    found = saved(code("train()", log, *[large] * 3), *[code("f()", large)] * 5, code("g()", PLOT))
    text, picture, notice = found.cells[0].outputs
    assert text.content.startswith("first") and text.content.endswith("last")
    assert "characters left out" in text.content
    assert picture.kind == "picture"
    assert notice == Output("notice", "Outputs left out for their size: 2. See the notebook.")
    kept = [output for cell in found.cells for output in cell.outputs]
    assert sum(len(o.content) for o in kept if o.kind == "picture") <= NOTEBOOK_ROOM["picture"]
    assert [output.kind for output in kept[-2:]] == ["notice", "picture"]


def test_outputs_run_nothing_and_damaged_ones_get_a_notice():
    damaged = {"data": {"image/png": 'A" onerror="x'}}
    markup = {"data": {"text/html": "<b onclick=x>kept</b><script>x</script>"}}
    shown = page(saved(code("f()", damaged, markup), code("g()", "not an output")))
    assert not shown.xpath("//script | //img | //@onclick")
    assert shown.xpath("//b/text()") == ["kept"]
    assert len(shown.xpath("//*[@class='notice']")) == 3
