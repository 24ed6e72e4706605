"""One submission: the file to grade is found by its content, or the student is told why not."""

import os
import stat
import zipfile
from pathlib import Path

import pytest

from extraction_support import markdown, notebook
from intake_support import (
    BLANK,
    GREEDY,
    OTHER_ASSIGNMENT,
    PDF,
    code,
    mark_of,
    opened,
    work,
    write,
    zipped,
)
from nmtcourse.checking.extraction import limits as extraction_limits
from nmtcourse.errors import InputError
from nmtkit.course.questions import read_questions
from nmtkit.intake import limits, read_work, single_submission

RIGHT = work("right")
HANDOUT = Path(__file__).parents[2] / "student_template" / GREEDY.notebook_name
PLOT = {"cell_type": "code", "source": [], "outputs": [{"data": {"image/png": "A" * 30_000_000}}]}
LAX = {"cell_type": "code", "source": None, "outputs": [[float("nan"), -float("inf")], "\ud83d"]}
USES_HELPERS = notebook("from helpers import *")

FOUND = {
    "renamed": {"Übung 3 (1).IPYNB": RIGHT},
    "saved as text": {"hw.ipynb.txt": RIGHT},
    "no suffix": {"hw": RIGHT},
    "notebook named as a script": {"hw.py": RIGHT},
    "notebook named as a zip": {"hw.zip": RIGHT},
    "script named as a notebook": {"hw.ipynb": code("right")},
    "zip named as a notebook": {"hw.ipynb": zipped({"hw.ipynb": RIGHT})},
    "script": {"HW.PY": code("right")},
    "script in another encoding": {"hw.py": ("# año\n" + code("right")).encode("cp1252")},
    "byte-order mark": {"hw.ipynb": b"\xef\xbb\xbf" + RIGHT},
    "script from Windows": {"hw.py": "\ufeff" + code("right").replace("\n", "\r\n")},
    "CRLF in cells": {"hw.ipynb": notebook(code("right").replace("\n", "\r\n"))},
    "repeated ids and an unknown kernel": {
        "hw.ipynb": work(
            "right",
            *[{"cell_type": "code", "id": "a", "source": ""}] * 2,
            metadata={"kernelspec": {"name": "conda-env-7"}},
        )
    },
    "30 MB of plots": {"hw.ipynb": work("right", PLOT)},
    "outputs that are not strict JSON": {"hw.ipynb": work("right", LAX)},
    "Otter's export": {
        "export.zip": zipped(
            {"03_greedy.ipynb": RIGHT, ".OTTER_LOG": b"\x80", "__zip_filename__": ""}
        )
    },
    "among clutter": {
        "a.zip": zipped(
            {
                "a/b/hw.ipynb": RIGHT,
                "__MACOSX/a/b/._hw.ipynb": b"\0\5",
                "a/b/.ipynb_checkpoints/hw-checkpoint.ipynb": work("old"),
                "a/b/.venv/lib/solution.py": code("library"),
                "a/model.pt": zipped({"data.pkl": b"\x80"}),
                "a/report.pdf": PDF,
            }
        )
    },
    "zip in a zip": {"a.zip": zipped({"b.zip": zipped({"hw.ipynb": RIGHT})})},
    "paths from Windows": {
        "a.zip": zipped({"a\\hw.ipynb": USES_HELPERS, "a\\helpers.py": code("right")})
    },
}


@pytest.mark.parametrize("title", FOUND)
def test_the_work_is_found_without_remark(tmp_path, title):
    result = opened(tmp_path, FOUND[title])

    assert mark_of(result) == "right"
    assert [note for note in result.notes if "draws on" not in note] == []


@pytest.mark.parametrize(
    ("chosen", "other", "content"),
    [
        ("mine.ipynb", "03_greedy.ipynb", BLANK),
        ("mine.ipynb", "a.ipynb", notebook("def trim_at_eos(tokens): return 'half'")),
        ("mine.ipynb", "01_padding.ipynb", OTHER_ASSIGNMENT),
        ("mine.ipynb", "a.ipynb", RIGHT[:-20]),
        ("mine.ipynb", "a.py", code("other")),
        ("hw.ipynb", "hw-Copy1.ipynb", work("other")),
        ("mine.ipynb", "old/03_greedy.ipynb", work("other")),
        ("mine.ipynb", "Untitled3.ipynb", work("other")),
        ("hw.ipynb", "Copy of hw.ipynb", work("other")),
        ("03_greedy.ipynb", "04.ipynb", work("other")),
        ("hw.ipynb", "a/hw.ipynb", work("other")),
        ("hw (1).ipynb", "hw.ipynb", work("other")),
        ("03_greedy_final.ipynb", "03_greedy.ipynb", work("other")),
        ("03_greedy.ipynb", "03_greedy_old.ipynb", work("other")),
        ("hw (10).ipynb", "hw (9).ipynb", work("other")),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_of_several_the_rule_picks_one_and_says_which(tmp_path, chosen, other, content):
    result = opened(tmp_path, {chosen: RIGHT, other: content})

    assert mark_of(result) == "right"
    assert chosen in result.notes[0]


def test_the_latest_export_counts(tmp_path):
    exports = {
        f"03_greedy_2026_{day}T10_00_00_000001.zip": zipped({"03_greedy.ipynb": work(day)})
        for day in ("09_30", "10_01")
    }
    assert mark_of(opened(tmp_path, exports)) == "10_01"


@pytest.mark.parametrize("added", [" (1)", "-7", "-3f2b8c1e-9a4d-4e6f-b1c2-0d9e8f7a6b5c"])
def test_a_helper_that_a_browser_or_canvas_renamed(tmp_path, added):
    cells = notebook("from helpers import MARK", "def trim_at_eos(tokens): return MARK")
    result = opened(tmp_path, {"hw.ipynb": cells, f"helpers{added}.py": "MARK = 'right'"})

    assert mark_of(result) == "right"


def test_a_syntax_error_in_every_function_is_still_graded(tmp_path):
    result = opened(tmp_path, {"hw.ipynb": notebook("def trim_at_eos(:")})

    assert "syntax error" in result.program.missing["trim_at_eos"]


def _link():
    info = zipfile.ZipInfo("hw.ipynb")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped([(info, "../../elsewhere.ipynb")])


def _nested(depth):
    return zipped({"a.zip": _nested(depth - 1)} if depth else {"hw.ipynb": RIGHT})


def _with_password():
    content = bytearray(zipped({"hw.ipynb": RIGHT}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


REFUSED = [
    ({"hw.ipynb": OTHER_ASSIGNMENT}, "is for the assignment `padding`.*03_greedy.ipynb"),
    ({"hw.ipynb": notebook("print(1)")}, "defines none of .*trim_at_eos"),
    ({"hw.pdf": PDF}, "hw.pdf is a PDF.*upload the .ipynb"),
    ({"hw.ipynb": PDF}, "is a PDF"),
    ({"hw.ipynb": "\n<!DOCTYPE html><html>"}, "is a web page.*Download .ipynb"),
    ({"hw.docx": zipped({"word/document.xml": ""})}, "Office document"),
    ({"hw.ipynb": RIGHT[:60]}, "cut off"),
    ({"hw.ipynb": ""}, "hw.ipynb is empty"),
    ({"hw.ipynb": RIGHT.decode().encode("utf-16")}, "UTF-16"),
    ({"hw.ipynb": bytes(range(1, 200))}, "neither a notebook nor Python"),
    ({}, "is empty"),
    ({".DS_Store": "", "a/": None}, "is empty"),
    ({"hw.zip": zipped({})}, "is empty"),
    ({"hw.zip": zipped({"hw.ipynb": RIGHT})[:-30]}, "hw.zip is cut off"),
    (
        {"hw.zip": zipped({"hw.ipynb": RIGHT}, zipfile.ZIP_STORED).replace(b"right", b"wrong")},
        "cannot be read",
    ),
    ({"hw.zip": zipped({"hw.ipynb": RIGHT}, zipfile.ZIP_BZIP2)}, "unusual kind of compression"),
    ({"hw.zip": _with_password()}, "password"),
    ({"hw.zip": _link()}, "is a link"),
    ({"hw.zip": _nested(3)}, "zips nested more than 3 deep"),
    ({"hw.zip": zipped({"a/" * 500 + "hw.ipynb": RIGHT})}, "folders nested more than 20 deep"),
]


@pytest.mark.parametrize(("files", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_with_nothing_to_grade_the_message_names_the_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, files)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (limits, "FILES", "more than 10 files"),
        (limits, "UNPACKED_BYTES", "unpacks to more than"),
        (limits, "ZIP_BYTES", "a zip of more than"),
        (extraction_limits, "FILE_BYTES", "larger than the limit"),
    ],
)
def test_each_limit_refuses(tmp_path, monkeypatch, module, limit, message):
    files = {"hw.zip": zipped({"hw.ipynb": RIGHT} | {f"{n}.txt": "" for n in range(20)})}
    assert mark_of(opened(tmp_path, files)) == "right"

    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(InputError, match=message):
        opened(tmp_path, files)


def test_links_and_pipes_in_a_folder_are_not_followed(tmp_path):
    elsewhere = write(tmp_path / "elsewhere", {"hw.ipynb": RIGHT})
    folder = write(tmp_path / "submission", {})
    (folder / "hw.ipynb").symlink_to(elsewhere / "hw.ipynb")
    (folder / "more").symlink_to(elsewhere)
    os.mkfifo(folder / "pipe.py")
    submission = single_submission(folder)

    with pytest.raises(InputError, match="is a link"):
        read_work(submission, GREEDY)
    before = submission.digest()
    write(elsewhere, {"hw.ipynb": work("changed")})
    assert submission.digest() == before


QUESTION = read_questions(GREEDY)[0]
ASKED = f"<!-- question: {QUESTION.id} -->\n\n**Question 1.** {QUESTION.prompt.strip()}"
NEXT = markdown("## Hand it in\n\nSave first.")


def test_written_answers_come_with_their_outputs(tmp_path):
    run = {"cell_type": "code", "source": "6 * 7", "outputs": [{"data": {"text/plain": "42"}}]}
    answers = opened(tmp_path, {"hw.ipynb": work("right", markdown(ASKED), run, NEXT)}).answers

    assert answers == {QUESTION.id: "```python\n6 * 7\n```\n\n```output\n42\n```"}


def test_written_answers_in_colabs_export(tmp_path):
    script = f'{code("right")}\n"""{ASKED}\n\nBecause.\n\n## Hand it in\n"""\n\nprint(1)'

    assert opened(tmp_path, {"hw.py": script}).answers == {QUESTION.id: "Because."}


def answering(text, mark="right"):
    return work(mark, markdown(ASKED), markdown(text), NEXT)


HALF = notebook(code("right").splitlines()[0])


@pytest.mark.parametrize(
    ("other", "content"),
    [
        ("03_greedy.ipynb", work("other")),
        ("03_greedy.py", code("other")),
        ("half.ipynb", notebook("def trim_at_eos(tokens): return 'other'")),
        ("slip.ipynb", notebook(code("other").replace("src):", "src)"))),
        ("cut.ipynb", work("other")[:-20]),
        ("03_greedy.ipynb", answering("Another reason.")),
    ],
    ids=["code", "script", "fewer functions", "syntax error", "cut off", "answer"],
)
def test_other_work_that_may_be_better_is_a_doubt(tmp_path, other, content):
    result = opened(tmp_path, {"03_greedy_final.ipynb": answering("Because."), other: content})

    assert (mark_of(result), result.answers) == ("right", {QUESTION.id: "Because."})
    for text in (result.doubts[0], " ".join(result.notes)):
        assert "03_greedy_final.ipynb" in text
        assert other in text


@pytest.mark.parametrize(
    "others",
    [
        {"hw (1).ipynb": answering("Because.")},
        {"hw (1).ipynb": work("right", "print('an experiment')")},
        {"hw_export.zip": zipped({"hw.ipynb": answering("Because.")})},
        {"hw.py": f'# coding: utf-8\n\n{code("right")}\n"""{ASKED}\n\nBecause.\n"""\n'},
        {"03_greedy.ipynb": HANDOUT.read_bytes()},
        {"half.ipynb": HALF},
        {"01_padding.ipynb": OTHER_ASSIGNMENT, "empty.ipynb": ""},
    ],
    ids=["copy", "same functions", "export", "script", "handout", "earlier state", "no work"],
)
def test_a_file_that_adds_nothing_is_no_doubt(tmp_path, others):
    result = opened(tmp_path, {"hw.ipynb": answering("Because.")} | others)

    assert (mark_of(result), result.answers) == ("right", {QUESTION.id: "Because."})
    assert result.doubts == ()


def test_a_module_and_its_copy_in_the_export_are_no_doubt(tmp_path):
    files = {"hw.ipynb": USES_HELPERS, "helpers.py": code("right")}

    assert opened(tmp_path, files | {"hw_export.zip": zipped(files)}).doubts == ()


def test_answers_are_from_the_file_that_counts_unless_it_cannot_hold_any(tmp_path):
    answered = notebook("def trim_at_eos(tokens): ...", markdown(ASKED), markdown("Because."))
    unanswered = opened(tmp_path / "a", {"a.ipynb": answered, "b.ipynb": answering("")})
    script = opened(tmp_path / "b", {"a.ipynb": answered, "b.py": code("right")})

    assert (unanswered.path, unanswered.answers, len(unanswered.doubts)) == ("b.ipynb", {}, 1)
    assert (script.path, script.answers, script.doubts) == ("b.py", {QUESTION.id: "Because."}, ())


def test_a_file_whose_only_function_is_misspelt_is_graded(tmp_path):
    result = opened(tmp_path, {"hw.py": "def greedy_decdoe(model, src): return []"})

    assert set(result.program.missing) == set(GREEDY.functions)
