"""What is in the handout, and what must never be."""

import ast
import itertools
import re
import sys

import nbformat
import pytest
from sacrebleu import BLEU

from handout_support import COURSE, NAMES, TEMPLATE
from nmtcourse.corpora import load_phrasebook
from nmtcourse.notebook import PACKAGES
from nmtcourse.resources import data_dir
from nmtkit.authoring.handout import contents, notebooks
from nmtkit.authoring.handout.filling import answer_cells
from nmtkit.authoring.handout.lesson import UNANSWERED
from nmtkit.authoring.handout.markup import notebooks_used
from nmtkit.authoring.handout.source import AuthoredModule, names_bound
from nmtkit.cli import main
from nmtkit.course.questions import read_questions

REFRESH = "Run `nmtkit build --template student_template`, and commit the result."
SOLUTIONS = [
    path for each in COURSE.assignments for path in (each.reference, each.warmups) if path.exists()
]


def functions_in(statements):
    """The functions among them, and the methods of the classes."""
    inner = [part for node in statements if isinstance(node, ast.ClassDef) for part in node.body]
    return [node for node in [*statements, *inner] if isinstance(node, ast.FunctionDef)]


def squeezed(text):
    return re.sub(r"\s+", "", text)


def code_cells(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


@pytest.fixture(scope="module")
def texts(handout):
    """All that a student can read: each notebook's cells, and every other text file."""
    found = {}
    for name, content in handout.items():
        if name.endswith(".ipynb"):
            found[name] = "\n".join(cell.source for cell in nbformat.reads(content, 4).cells)
        if not name.endswith((".safetensors", ".png")):
            found[f"{name} as a file"] = content.decode()
    return {name: squeezed(text) for name, text in found.items()}


def holders(texts, secret):
    return [name for name, text in texts.items() if squeezed(secret) in text]


def test_the_committed_template_is_fresh():
    generated = contents.generated_files(COURSE)
    patterns = ("*.ipynb", "*.md", "*.txt", "tests/**/*.py", "tests/*/*.json")
    committed = {
        path.relative_to(TEMPLATE).as_posix(): path.read_text(encoding="utf-8")
        for pattern in patterns
        for path in TEMPLATE.glob(pattern)
    }
    assert committed.keys() == generated.keys(), f"Delete what is left over. {REFRESH}"
    for name, text in committed.items():
        # Otter prints the checks from their syntax, and versions of Python differ in the layout.
        meaning = (lambda code: ast.dump(ast.parse(code))) if name.endswith(".py") else str
        is_fresh = meaning(text) == meaning(generated[name].decode())
        assert is_fresh, f"{name} is stale. {REFRESH}"


def test_a_second_build_gives_the_same_bytes(built, tmp_path, monkeypatch):
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("nmtkit.authoring.handout.verification.verify", lambda *_, **__: None)
    main(["build", "--out", str(tmp_path), "--course", str(COURSE.assignments_dir.parent)])
    expected = ["handout.zip", *(f"gradescope/{name}.zip" for name in NAMES)]
    different = [n for n in expected if (tmp_path / n).read_bytes() != (built / n).read_bytes()]
    assert not different


@pytest.mark.parametrize("name", NAMES)
def test_a_stub_is_a_signature_a_docstring_and_a_raise(name, handout):
    assignment = COURSE.assignment(name)
    notebook = nbformat.reads(handout[assignment.notebook_name], 4)
    nbformat.validate(notebook)
    cells, reference = answer_cells(notebook), AuthoredModule.read(assignment.reference).definitions
    assert set(cells) == set(assignment.functions)
    for graded, cell in cells.items():
        originals = {function.name: function for function in functions_in([reference[graded]])}
        for stub in functions_in(ast.parse(cell.source).body):
            docstring = ast.get_docstring(originals[stub.name])
            assert ast.dump(stub.args) == ast.dump(originals[stub.name].args)
            assert ast.get_docstring(stub) == docstring
            body = stub.body[docstring is not None :]
            assert [ast.unparse(node) for node in body] == ["raise NotImplementedError"]


@pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_no_solution_is_in_the_handout(path, texts):
    """Not two lines in a row of any function's body, nor a private helper's name."""
    module = AuthoredModule.read(path)
    for function in functions_in(module.statements):
        start = function.body[0].end_lineno if ast.get_docstring(function) else function.lineno
        lines = [line for line in module.lines[start : function.end_lineno] if line.strip()]
        twos = map("".join, itertools.pairwise(lines))
        # Two short lines, such as eval() and no_grad(), are anybody's.
        secrets = [text for text in ("".join(lines), *twos) if len(squeezed(text)) >= 40]
        if function in module.statements:
            secrets.append("".join(lines))
        if function in module.statements and function.name.startswith("_"):
            # The library may have a helper of its own with the same name.
            found = holders(texts, f"def {function.name}(")
            assert not [name for name in found if not name.startswith("nmtcourse/")]
        assert not [secret for secret in secrets if holders(texts, secret)]


@pytest.mark.parametrize("name", NAMES)
def test_no_hidden_check_or_rubric_is_in_the_handout(name, texts):
    assignment = COURSE.assignment(name)
    hidden = AuthoredModule.read(assignment.hidden_tests)
    secrets = [hidden.text_of(function.body[1:]) for function in hidden.functions.values()]
    secrets = [text for text in secrets if len(text.split()) > 2]  # Not a bare `return None`.
    questions = read_questions(assignment)
    secrets += [point for question in questions for point in question.rubric]
    assert questions and hidden.functions
    assert not [secret for secret in secrets if secret and holders(texts, secret)]


def test_nothing_names_the_seed_or_the_secret_packages(texts, handout):
    for secret in (str(COURSE.settings.seed), "nmtsolutions", "nmtgraders", "BEGIN SOLUTION"):
        assert not holders(texts, secret)
    assert holders(texts, "raise NotImplementedError"), "the search itself must work"
    tops = {name.partition("/")[0] for name in handout if not name.endswith(".ipynb")}
    assert tops == {"README.md", "requirements.txt", "nmtcourse", "tests", "files"}


@pytest.mark.parametrize("name", NAMES)
def test_a_lesson_rebinds_no_graded_name_or_builtin(name):
    assignment = COURSE.assignment(name)
    notebook = notebooks.blank_notebook(assignment)
    stubs = {cell.source for cell in answer_cells(notebook).values()}
    bound = set().union(
        *(names_bound(ast.parse(code)) for code in code_cells(notebook) if code not in stubs)
    )
    others = [each for each in COURSE.assignments if each.name not in notebooks_used(assignment)]
    graded = {function for each in others for function in each.functions}
    # With `model` or `device` about, a function that forgot its argument would seem to work.
    taken = {*graded, *vars(sys.modules["builtins"]), "model", "device", "batches", "optimizer"}
    assert not bound & (taken - {"_"})


@pytest.mark.parametrize("name", NAMES)
def test_each_written_question_has_its_answer_cell(name):
    assignment = COURSE.assignment(name)
    sources = [cell.source for cell in notebooks.blank_notebook(assignment).cells]
    asked = [sources[at - 1] for at, source in enumerate(sources) if source == UNANSWERED]
    markers = [f"<!-- question: {question.id} -->" for question in read_questions(assignment)]
    assert [prompt.partition("\n")[0] for prompt in asked] == markers


def test_the_requirements_cover_every_import(handout):
    sources = [text.decode() for name, text in handout.items() if name.endswith(".py")]
    for assignment in COURSE.assignments:
        sources += code_cells(nbformat.reads(handout[assignment.notebook_name], 4))
    imported = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module.partition(".")[0])
    outside = imported - sys.stdlib_module_names - {"nmtcourse"}
    assert outside <= {*PACKAGES, "torch", "IPython", "libcst", "otter", "transformers"}
    assert set(PACKAGES.values()) < set(handout["requirements.txt"].decode().split())


def test_tatoeba_comes_with_its_credit_once_fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path))
    (tmp_path / "corpora/tatoeba").mkdir(parents=True)
    (tmp_path / "corpora/tatoeba/spa.txt").write_text("A made-up line.\tUna frase.\tby a model\n")
    files = contents.library_files(COURSE)
    assert files["nmtcourse/data/tatoeba.tsv"] == b"A made-up line.\tUna frase.\n"
    assert b"CC BY" in files["nmtcourse/data/tatoeba-credit.txt"]


def test_the_stored_translations_line_up_with_the_phrasebook():
    lines = (data_dir() / "phrasebook-translations.txt").read_text(encoding="utf-8").splitlines()
    references = [spanish for _, spanish in load_phrasebook()]
    assert len(lines) == len(references)
    assert BLEU().corpus_score(lines[-200:], [references[-200:]]).score > 15
