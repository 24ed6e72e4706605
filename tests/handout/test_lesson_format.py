"""Warm-ups, classes, folded text, conditions and references to other lessons."""

import ast
import re
from dataclasses import replace

import msgspec
import pytest

from handout_support import CHECKS, COURSE, LESSON, NAMES, REFERENCE, SETTINGS, TOP, small_course
from manual_support import section
from nmtcourse.errors import InputError
from nmtkit.authoring.handout.filling import answer_cells, filled_notebook, solved_notebook
from nmtkit.authoring.handout.markup import lesson_text
from nmtkit.authoring.handout.notebooks import blank_notebook, student_version
from nmtkit.course import Course

WARMUPS = '''\
from decimal import Decimal

from nmtsolutions.shouting import shout


def shout_one(word: str, price: Decimal | None = None) -> str:
    """One word, shouted."""
    return shout([word])[0]  # Secret.
'''
WARMUP_CHECK = '''

def test_one_word(shout_one):
    """One word is shouted."""
    call(shout_one, "a").returns("A!")
'''
CLASSES = '''\
from collections import UserList


class shout(UserList):
    """Words."""

    SECRET = "!"

    def __init__(self, words: list[str]) -> None:
        # A secret comment.
        super().__init__(_Secret.apply(words))

    @property
    def first(self) -> str:
        """The first word."""
        return self._secret()

    def _secret(self):
        return self[0]


class _Secret:
    @staticmethod
    def apply(words):
        return [word.upper() + shout.SECRET for word in words]


class _Louder(shout):
    pass
'''


def run_answers(notebook):
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.metadata.get("tags"):
            exec(cell.source, names)
    return names


def test_a_warmup_has_a_stub_and_checks_apart_from_the_graded_ones(tmp_path):
    lesson = f"{LESSON}\n<!-- warmup: shout_one -->\n"
    assignment = small_course(tmp_path, lesson=lesson, checks=CHECKS + WARMUP_CHECK)
    assignment.warmups.write_text(WARMUPS)
    made, blank = student_version(assignment), blank_notebook(assignment)
    assert set(made.tests) == {"shout.py", "warmups/shout_one.py"}
    assert "Secret" not in made.notebook and "nmtsolutions" not in made.notebook
    assert "from decimal import Decimal" in made.notebook
    assert 'grader.check("warmups/shout_one")' in [cell.source for cell in blank.cells]
    assert list(answer_cells(blank)) == ["shout"]
    assert run_answers(solved_notebook(assignment))["shout_one"]("a") == "A!"
    assert "Secret" not in str(filled_notebook(assignment, REFERENCE))


def test_the_manuals_examples_make_a_lesson(tmp_path):
    page = section("new-assignment.md", "Lessons").partition("### Worked examples")[0]
    solution, checks, *parts = re.findall(r"```\w+\n(.*?)```", page, re.S)
    assignment = small_course(tmp_path, lesson="\n".join([LESSON, *parts]))
    assignment.warmups.write_text(solution)
    (assignment.lesson_dir / "warmup_checks.py").write_text(checks)
    notebook = student_version(assignment).notebook
    for text in ("def shout_one", "Hint 2: Useful calls", "<b>Fine print", "BLEU is a score"):
        assert text in notebook
    assert "You wrote BLEU" not in notebook and "word.upper()" not in notebook


def test_a_class_is_a_skeleton_and_can_be_filled(tmp_path):
    assignment = small_course(tmp_path, reference=CLASSES)
    assert answer_cells(blank_notebook(assignment))["shout"].source == (
        'class shout(UserList):\n    """Words."""\n\n'
        "    def __init__(self, words: list[str]) -> None:\n        raise NotImplementedError\n\n"
        '    @property\n    def first(self) -> str:\n        """The first word."""\n'
        "        raise NotImplementedError"
    )
    assert "secret" not in student_version(assignment).notebook.lower()
    assert "from collections import UserList" in student_version(assignment).notebook
    assert run_answers(solved_notebook(assignment))["shout"](["a"]).first == "A!"


def test_hints_are_numbered_and_their_code_is_text(tmp_path):
    hints = (
        "<!-- hint: Use `upper` -->\n```python\nword.upper()\n```\n\n\nMore.\n"
        "<!-- hint: An outline -->\nLoop.\n<!-- end -->\nAfter.\n"
    )
    cells = blank_notebook(small_course(tmp_path, lesson=f"{LESSON}\n{hints}")).cells
    (folded,) = (cell for cell in cells if "word.upper()" in cell.source)
    assert folded.cell_type == "markdown"
    assert folded.source == (
        "<details>\n<summary><b>Hint 1: Use <code>upper</code></b></summary>\n\n"
        "```python\nword.upper()\n```\n\n\nMore.\n\n</details>\n\n"
        "<details>\n<summary><b>Hint 2: An outline</b></summary>\n\nLoop.\n\n</details>"
    )
    for cell in cells:
        if cell.cell_type == "code":
            ast.parse(cell.source)


def text_in_course(root, lesson, order):
    small_course(root, lesson=lesson)
    tables = (SETTINGS.replace("shouting", name) for name in order)
    (root / "assignments/course.toml").write_text(TOP + "".join(tables))
    return lesson_text(Course.at(root).assignment("shouting"))


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        (["shouting", "bleu"], "A.\n\nThe next notebook is 02_bleu.ipynb.\n\n- B\n- 02\nyes"),
        (["bleu", "shouting"], "A.\n\nThe previous notebook is 01_bleu.ipynb.\n\n- B\n- 01\nyes"),
        (["shouting", "x", "bleu"], "A.\n\nNotebook 03 is 03_bleu.ipynb.\n\n- B\n- 03\nyes"),
        (["shouting"], "A.\n\n\n- B\n\nno"),
    ],
)
def test_references_follow_the_order_of_the_course(order, expected, tmp_path):
    lesson = (
        "A.\n\n[[Notebook: bleu]] is [[file: bleu]].\n\n- B\n- [[number: bleu]]\n"
        "<!-- if: bleu -->\nyes\n<!-- else -->\n\nno\n<!-- end -->"
    )
    assert text_in_course(tmp_path, lesson, order) == expected


@pytest.mark.parametrize(
    ("lesson", "told"),
    [
        ("See [[notebook: blue]].", "'blue', and there is no such assignment"),
        ("```python\nopen('[[file: bleu]]')\n```", "between <!-- if: bleu -->"),
        ("<!-- hint: A -->\nText.", "hint: A --> has no <!-- end -->"),
        ("<!-- end -->", "belongs to no open block"),
        ("<!-- fold: A -->\n<!-- exercise: shout -->\n<!-- end -->", "inside the folded text"),
        ("[[language: both]]", "source or target"),
    ],
)
def test_a_slip_in_the_markup_is_named(lesson, told, tmp_path):
    with pytest.raises(InputError, match=told):
        text_in_course(tmp_path, lesson, ["shouting"])


@pytest.mark.parametrize("dropped", NAMES)
def test_the_built_in_lessons_allow_any_assignment_to_be_dropped(dropped):
    kept = {name: COURSE.settings.assignments[name] for name in NAMES[::-1] if name != dropped}
    course = replace(COURSE, settings=msgspec.structs.replace(COURSE.settings, assignments=kept))
    for assignment in course.assignments:
        text = lesson_text(assignment)
        assert f"_{dropped}.ipynb" not in text
        assert f"<!-- exercise: {assignment.functions[0]} -->" in text


def test_no_built_in_lesson_points_at_a_notebook_by_hand():
    by_hand = re.compile(r"(?:next|previous|last) notebook|notebook 0?\d|\d\d_\w+\.ipynb", re.I)
    sources = [*COURSE.assignments_dir.rglob("*.md"), *COURSE.assignments_dir.glob("*/*.toml")]
    assert not [path for path in sources if by_hand.search(path.read_text(encoding="utf-8"))]
