"""Follow docs/your-course.md: files, another model, releasing; and a build that refuses."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from gradescope_support import run_autograder, unpack
from handout_support import CHECKS, LESSON, REFERENCE, SETTINGS, TOP, small_course
from nmtcourse.errors import InputError
from nmtcourse.resources import SHIPPED_MODEL
from nmtkit.authoring.handout import contents
from nmtkit.authoring.handout.lesson import master_notebook
from nmtkit.authoring.handout.translator import read_choice
from nmtkit.cli import main

PAGE = (Path(__file__).parents[2] / "docs/your-course.md").read_text(encoding="utf-8")
HIDDEN = '''\
import pytest


@pytest.mark.points("shout", 1)
def test_shouts(student):
    """Each word is shouted."""
    assert student.shout(["a"]) == ["A!"]
'''
PAIRS = "".join(f"Satz {number} ä.\tSentence {number}.\n" for number in range(50))


def example(language, word):
    """The block of the page that holds the word."""
    (block,) = (b for b in re.findall(rf"```{language}\n(.*?)```", PAGE, re.S) if word in b)
    return block


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def gradable_course(root, **changes):
    write(root, {"autograder/nmtgraders/test_shouting.py": HIDDEN})
    return small_course(root, **changes)


def build(root):
    return main(["build", "--course", str(root), "--out", str(root / "out")])


def test_files_code_and_a_model_reach_students_workers_and_bundles(tmp_path):
    reference = (
        "from courselib.marks import end_mark\n\n\ndef shout(words):\n"
        '    """Each word, shouted."""\n'
        '    assert open("files/mark.txt").read() == end_mark()\n'
        "    return [word.upper() + end_mark() for word in words]\n"
    )
    lesson = f"{LESSON}\n{example('markdown', 'files/')}\nFrom [[language: source]]."
    gradable_course(
        tmp_path, reference=reference, lesson=lesson, settings=example("toml", "safetensors")
    )
    write(
        tmp_path / "assignments",
        {
            "courselib/marks.py": example("python", "def end_mark"),
            "files/mark.txt": "!",
            "files/beam.svg": "<svg/>",
            "de-en.tsv": PAIRS,
            "de-en.translations.txt": "A line.\n" * 50,
        },
    )
    shutil.copy(SHIPPED_MODEL, tmp_path / "assignments/files/de-en.safetensors")

    assert build(tmp_path) == 0

    with zipfile.ZipFile(tmp_path / "out/handout.zip") as handout:
        handout.extractall(tmp_path / "student")
    notebook = (tmp_path / "student/blank/01_shouting.ipynb").read_text(encoding="utf-8")
    assert "(data:image/svg+xml;base64,PHN2Zy8+)" in notebook and "From German." in notebook
    program = (
        "import json, os; from nmtcourse.translator import *; from courselib.marks import *\n"
        "os.remove('nmtcourse/data/en-es.safetensors'); load_translator()\n"
        "print(json.dumps([end_mark(), load_test_pairs()[1], load_translations()[1]]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path / "student")
    assert json.loads(printed) == ["!", ["Satz 1 ä.", "Sentence 1."], "A line."]

    bundle = tmp_path / "out/gradescope/shouting.zip"
    assert not [name for name in zipfile.ZipFile(bundle).namelist() if "safetensors" in name]
    write(tmp_path, {"right.py": reference})
    assert run_autograder(unpack(bundle, tmp_path), tmp_path / "right.py")["score"] == 100


def test_a_broken_course_is_refused_with_each_cause_and_nothing_is_written(tmp_path, capsys):
    gradable_course(tmp_path, checks=CHECKS.replace('}!"', '}?"'))
    with (tmp_path / "assignments/course.toml").open("a") as settings:
        settings.write('show = { test_shuots = "hidden" }\n')
    assert build(tmp_path) == 2
    told = capsys.readouterr().err
    assert "fails its own public check test_shouts" in told and "test_shuots" in told
    assert not (tmp_path / "out").exists()


def test_another_build_repeats_only_what_an_edit_touches(tmp_path, monkeypatch, capsys):
    lesson = f"{LESSON}\nIt gives A!\n<!-- example of shout: *shout(['a']) -->\n"
    checks = f"{CHECKS}    assert open('files/mark.txt').read() == '!'\n"
    gradable_course(tmp_path, lesson=lesson, checks=checks)
    write(tmp_path, {"assignments/files/mark.txt": "!"})
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path / "cache"))
    assert build(tmp_path) == 0
    first = (tmp_path / "out/handout.zip").read_bytes()

    with monkeypatch.context() as patch:
        patch.delattr("subprocess.Popen")
        patch.delattr("otter.assign.main")
        assert build(tmp_path) == 0
    assert (tmp_path / "out/handout.zip").read_bytes() == first

    for name, text, told in [
        ("shouting/lesson.md", lesson.replace("gives A", "gives B"), "does not show 'A!'"),
        ("shouting/public_checks.py", checks.replace('}!"', '}?"'), "fails its own public check"),
        ("files/mark.txt", "?", "fails its own public check"),
    ]:
        before = (tmp_path / "assignments" / name).read_text(encoding="utf-8")
        write(tmp_path / "assignments", {name: text})
        assert build(tmp_path) == 2
        assert told in capsys.readouterr().err
        write(tmp_path / "assignments", {name: before})


def test_a_damaged_or_unwritable_cache_changes_no_notebook(tmp_path, monkeypatch):
    assignment = small_course(tmp_path)
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path / "cache"))
    files = contents.assignment_files(assignment)
    [entry] = (tmp_path / "cache").glob("*/*")
    entry.write_bytes(entry.read_bytes()[:-9])
    assert contents.assignment_files(assignment) == files
    monkeypatch.setenv("NMTKIT_CACHE", str(entry))
    assert contents.assignment_files(assignment) == files


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("![A picture](files/absent.png)", "files/absent.png"),
        ('<img src="files/Here.svg">', "files/Here.svg"),
        ("[Data][d]\n\n[d]: beside.txt", "beside.txt"),
        ("![A picture](files/two words.svg)", "%20"),
        ("[The answers](../solutions/nmtsolutions/shouting.py)", "not in the handout"),
        ("[Next](02_shouting.ipynb)", "02_shouting.ipynb"),
        ("```python\nopen('files/absent.txt')\n```", "files/absent.txt"),
        ("```python\n%time open('x')\nopen('beside.txt')\n```", "beside.txt"),
        ("```python\nimport helpers\n```", "helpers.py"),
        ("```python\nfrom courselib.absent import x\n```", "courselib/absent.py"),
        ("```python\nfor x in\n```", "not valid Python"),
    ],
)
def test_a_broken_link_stops_the_build(text, told, tmp_path):
    assignment = small_course(tmp_path, lesson=f"{LESSON}\n{text}\n")
    files = ["files/here.svg", "shouting/beside.txt", "shouting/helpers.py"]
    write(tmp_path / "assignments", dict.fromkeys(files, ""))
    with pytest.raises(InputError, match=told):
        master_notebook(assignment)


def test_what_is_no_link_or_a_sound_one_passes(tmp_path):
    text = (
        "$a[i](t)$, `f[0](x)`, [a site](https://example.org/a), [above](#top), [all](files/), "
        "[this]([[file: shouting]]), ![](files/two%20words.svg), <img src='beside.svg' width=9>"
    )
    assignment = small_course(tmp_path, lesson=f"{LESSON}\n{text}\n")
    files = ["files/two words.svg", "shouting/beside.svg", "shouting/forgotten.csv"]
    write(tmp_path / "assignments", dict.fromkeys(files, "<svg/>"))
    (cell,) = (cell for cell in master_notebook(assignment).cells if "a site" in cell.source)
    assert cell.source.count("data:image/svg+xml;base64,PHN2Zy8+") == 2
    assert [path.name for path in contents.files_left_out(assignment.course)] == ["forgotten.csv"]


@pytest.mark.parametrize(
    ("table", "told"),
    [
        ('source = "German"', "needs `model`"),
        ('model = "files/absent.safetensors"', "is not in"),
        ('model = "../secret"', "is not in"),
        ('prefix = "translate: "', "for a Hugging Face model"),
        ('sentences = "absent.tsv"', "no such file"),
        ('sentences = "few.tsv"', "at least 50"),
        ('sentences = "pairs.tsv"\ntranslations = "few.tsv"', "1 lines, and there are 50"),
        ('model = "some/name"', "nmtkit translate"),
    ],
)
def test_a_slip_in_the_choice_of_model_is_named(table, told, tmp_path):
    lesson = f"{LESSON}\n```python\nload_translations()\n```\n"
    assignment = small_course(tmp_path, lesson=lesson, settings=f"[translator]\n{table}")
    write(tmp_path / "assignments", {"few.tsv": "a\tb\n", "pairs.tsv": PAIRS})
    with pytest.raises(InputError, match=told):
        read_choice(assignment.course)
        contents.assignment_files(assignment)


def test_a_hugging_face_model_is_chosen_by_name(tmp_path):
    named = re.search(r'`(model = ".*?")`', PAGE)[1]
    settings = re.sub("model = .*", named, example("toml", "safetensors"))
    assignment = small_course(tmp_path, settings=settings)
    write(tmp_path / "assignments", {"de-en.tsv": PAIRS, "de-en.translations.txt": PAIRS})
    assert read_choice(assignment.course).pretrained_name == "Helsinki-NLP/opus-mt-de-en"


def test_releasing_dropping_and_reordering_leave_nothing_stale(tmp_path, monkeypatch):
    monkeypatch.setattr("nmtkit.authoring.handout.verification.verify", lambda *_, **__: None)
    small_course(tmp_path)
    shutil.copytree(tmp_path / "assignments/shouting", tmp_path / "assignments/bleu")
    write(tmp_path, {"solutions/nmtsolutions/bleu.py": REFERENCE, "out/gradescope/mine.zip": ""})
    shouting, bleu = SETTINGS, SETTINGS.replace("shouting", "bleu")
    held_back = re.search(r"`(released = \w+)`", PAGE)[1] + "\n"

    for tables, notebooks in [
        (shouting + bleu, ["01_shouting", "02_bleu"]),
        (bleu + held_back + shouting, ["02_shouting"]),
        (bleu, ["01_bleu"]),
    ]:
        write(tmp_path, {"assignments/course.toml": TOP + tables})
        template = tmp_path / "template"
        assert build(tmp_path) == 0
        assert main(["build", "--course", str(tmp_path), "--template", str(template)]) == 0

        names = {notebook[3:] for notebook in notebooks}
        zipped = [Path(name) for name in zipfile.ZipFile(tmp_path / "out/handout.zip").namelist()]
        assert [path.stem for path in zipped if path.suffix == ".ipynb"] == notebooks
        assert sorted(path.stem for path in template.glob("*.ipynb")) == notebooks
        assert {path.parts[1] for path in zipped if path.parts[0] == "tests"} == names
        assert {path.name for path in (template / "tests").iterdir()} == names
        built = {path.stem for path in (tmp_path / "out/gradescope").iterdir()}
        assert built == {*names, *(f"{name}-outline" for name in names), "mine"}


def test_a_lesson_that_needs_a_dropped_notebook_is_pointed_out(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("nmtkit.authoring.handout.verification.verify", lambda *_, **__: None)
    small_course(tmp_path, lesson=f'{LESSON}\n```python\nearlier("padding", "make_batch")\n```\n')
    assert build(tmp_path) == 0
    assert "01_shouting.ipynb run the student's own code from padding" in capsys.readouterr().out
