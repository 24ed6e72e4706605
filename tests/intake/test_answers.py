"""Written answers are kept whole, and shown safely."""

import json

import pytest
from lxml import html

from nmtcourse.checking.extraction.documents import read_document
from nmtkit.authoring.handout.lesson import UNANSWERED
from nmtkit.course import Course
from nmtkit.course.questions import Question, read_questions
from nmtkit.feedback.markdown import render
from nmtkit.intake.answers import (
    LONGEST_ANSWER,
    MOST_PICTURE_CHARACTERS,
    lost_questions,
    read_answers,
)

QUESTIONS = [Question("why", "Why is it so? Say when.", [], 4), Question("how", "And how?", [], 4)]
WHY = "<!-- question: why -->\n\n**Question 1.** Why is it so? Say when."
HOW = "<!-- question: how -->\n\n**Question 2 (4 points).** And how?"
END = "## Hand it in\n\nSave first."
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
PICTURE = f"data:image/png;base64,{PIXEL}"


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": list(outputs)}


def answers(*cells):
    cells = [{"cell_type": "markdown", "source": c} if isinstance(c, str) else c for c in cells]
    content = json.dumps({"cells": cells}).encode()
    return read_answers(read_document("hw.ipynb", content), QUESTIONS, content)


def shown(text):
    return html.fragment_fromstring(str(render(text)), create_parent="div")


@pytest.mark.parametrize(
    ("cells", "answer"),
    [
        ([WHY, UNANSWERED], None),
        ([WHY, f"{UNANSWERED}\n\nBelow it."], "Below it."),
        ([WHY, "A", code("f(3)"), "# B", "C"], "A\n\n```python\nf(3)\n```\n\n# B\n\nC"),
        ([WHY, "**Question 1.** Because."], "**Question 1.** Because."),
        ([WHY, "**Question 2.** comes later."], "**Question 2.** comes later."),
        ([WHY, "A", "> Why is it so? Say when.\n\nB"], "A\n\n> Why is it so? Say when.\n\nB"),
        ([f"{WHY}\n\nIn its cell.", UNANSWERED], "In its cell."),
        ([WHY.replace("so? ", "so? Luck. ")], "**Question 1.** Why is it so? Luck. Say when."),
        ([WHY.replace("Say when.", "An older wording."), UNANSWERED], None),
        ([WHY.replace("Say when.", "Older.\n\nMine.")], "Mine."),
        (["Why is it so?\nSay when.", "No marker."], "No marker."),
        (["**Question 1.** No marker or prompt."], "No marker or prompt."),
        ([WHY, "A", "<!-- question: dropped -->\nB"], "A"),
        ([WHY, "First.", WHY, "Second."], "First.\n\nSecond."),
        ([WHY, "```\nopen", "After."], "```\nopen\n```\n\nAfter."),
    ],
)
def test_an_answer_is_everything_up_to_the_next_question(cells, answer):
    found = answers(*cells, HOW, "So.", END, code("grader.export()"))
    assert {name: text.strip() for name, text in found.items()} == {"how": "So."} | (
        {"why": answer} if answer else {}
    )


def test_no_blank_notebook_has_an_answer():
    course = Course.builtin()
    for assignment in course.assignments:
        path = course.assignments_dir.parent / "student_template" / assignment.notebook_name
        content = path.read_bytes()
        questions = read_questions(assignment)
        assert read_answers(read_document(path.name, content), questions, content) == {}
        filled = content.replace(UNANSWERED.encode(), b"Mine.")
        found = read_answers(read_document(path.name, filled), questions, filled)
        assert found == {question.id: "Mine." for question in questions}


def without_questions(gone, answer, keep_ids):
    """The answers and lost questions of a handout from which some questions' cells are deleted."""
    padding = Course.builtin().assignment("padding")
    path = padding.course.assignments_dir.parent / "student_template" / padding.notebook_name
    questions, cells = read_questions(padding), json.loads(path.read_bytes())["cells"]
    for number, question in enumerate(questions):
        at = next(i for i, c in enumerate(cells) if f": {question.id} -->" in "".join(c["source"]))
        cells[at + 1]["source"] = answer if number in gone else "Kept."
        del cells[at : at + (number in gone)]
    cells = cells if keep_ids else [cell | {"id": None} for cell in cells]
    document = read_document("hw.ipynb", json.dumps({"cells": cells}).encode())
    found, lost = read_answers(document, questions), lost_questions(document, questions)
    return ["lost" if question.id in lost else found.get(question.id) for question in questions]


@pytest.mark.parametrize("gone", [{0}, {1}, {0, 1}])
@pytest.mark.parametrize(
    ("answer", "keep_ids", "outcome"),
    [
        ("Mine.", True, "Mine."),
        ("Mine.", False, "lost"),
        (UNANSWERED, True, None),
        (UNANSWERED, False, None),
    ],
)
def test_an_answer_without_its_question_is_found_or_listed(gone, answer, keep_ids, outcome):
    for number, got in enumerate(without_questions(gone, answer, keep_ids)):
        assert got == outcome if number in gone else got.startswith("Kept.")


def test_a_plain_script_loses_no_question_and_a_raw_cell_stays_raw():
    assert lost_questions(read_document("hw.py", b'"""Mine."""\nimport os'), QUESTIONS) == ()
    assert answers(WHY, {"cell_type": "raw", "source": "2*3*4"}) == {"why": "```raw\n2*3*4\n```"}


def test_colabs_script_keeps_the_code_between_its_texts():
    script = f'import torch\n"""{WHY}\n\nSee:\n"""\n\nf(3)\n\n"""So.\n\n{END}\n"""\n\nprint(1)'
    found = read_answers(read_document("hw.py", script.encode()), QUESTIONS)
    assert found == {"why": "See:\n\n```python\nf(3)\n```\n\nSo."}


def test_outputs_and_pictures_are_shown():
    table = "<style>td {}</style><table>\n\n    <tr><td>*a*</td></tr></table><script>x</script>"
    run = code(
        "plot()",
        {"text": ["1%\r100%\n", "\x1b[31m<eos> ```\ud83d\n"]},
        {"data": {"image/png": f"{PIXEL}\n", "text/plain": "<Figure>"}},
        {"data": {"text/html": table, "application/json": {"x": float("nan")}}},
        {"ename": "KeyError", "evalue": "7"},
    )
    attached = {
        "cell_type": "markdown",
        "source": "![tree](attachment:my%20tree.png)",
        "attachments": {"my tree.png": {"image/png": PIXEL}},
    }
    page = shown(answers(WHY, run, attached, f'<img src="{PICTURE}" width=9>')["why"])
    assert page.xpath("//img/@src") == [PICTURE] * 3
    assert page.xpath("//pre[@class='output']//text()") == ["100%\n<eos> ```?\n", "KeyError: 7\n"]
    assert page.xpath("//td/text()") == ["*a*"]
    assert "td {}" not in page.text_content()


def test_what_is_too_long_is_cut_with_a_notice_and_pictures_do_not_count_as_text():
    large = f"![a](data:image/png;base64,{'A' * (MOST_PICTURE_CHARACTERS - 100)})"
    page = shown(answers(WHY, large, large, "The end.")["why"])
    assert len(page.xpath("//img[@src]")) == 1
    assert "too-large-to-keep" in page.text_content()
    assert "The end." in page.text_content()
    assert "Cut off here" in shown(answers(WHY, "word " * LONGEST_ANSWER)["why"]).text_content()
