"""What release 0.1.0 wrote still works.

`0.1.0.tar.xz` was made by that release and must never be made again. It holds a course from
`nmtkit init`, the handout's public checks, three begun notebooks for each template, and the results
folders that grading them gave.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from nmtkit.cli import main
from slow_support import slow_except

ASSIGNMENTS = ["padding", "training", "greedy", "beam_search", "bleu", "experiments"]
# Reasons are prose, and may be improved.
PROSE = {"reason", "needs_a_person"}
IN_THE_MANUAL = """
import nmtcourse.checks, nmtcourse.extraction, nmtcourse.selfcheck
from nmtcourse.checkpoint import load_checkpoint, save_checkpoint
from nmtcourse.checks import call, expect
from nmtcourse.devices import no_accelerator, second_device
from nmtcourse.models import AttentionGRU, ContextGRU, Transformer
from nmtcourse.ties import tie_order
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def rows(results):
    with (results / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def assert_same_rows(now, then):
    for name, row in then.items():
        kept = row.keys() - PROSE
        assert {key: now[name][key] for key in kept} == {key: row[key] for key in kept}


def grade(released, name, path, out):
    course = str(released / "course")
    assert main(["grade", name, str(path), "--course", course, "--out", str(out), "--jobs=1"]) == 0


@pytest.mark.parametrize("name", slow_except({"bleu"}, ASSIGNMENTS))
def test_its_course_gives_its_notebooks_the_same_rows(released, name, tmp_path):
    out = shutil.copytree(released / "results" / name, tmp_path / "results")
    then = rows(out)
    for record in out.glob("*/record.json"):
        record.unlink()

    grade(released, name, released / "class" / name, out)

    assert rows(out).keys() == then.keys()
    assert_same_rows(rows(out), then)


def test_its_results_folder_keeps_every_row_when_a_late_file_is_added(released, tmp_path):
    out = shutil.copytree(released / "results/bleu", tmp_path / "results")
    then = rows(out)

    grade(released, "bleu", released / "course/solutions/nmtsolutions/bleu.py", out)

    assert rows(out).keys() == {*then, "bleu"}
    assert_same_rows(rows(out), then)


@pytest.mark.parametrize("name", slow_except({"bleu"}, ASSIGNMENTS))
def test_its_notebooks_get_full_marks_from_the_built_in_course(released, name, tmp_path):
    [right] = (released / "class" / name).glob("right_*")
    assert main(["grade", name, str(right), "--out", str(tmp_path / name), "--jobs=1"]) == 0
    assert [row["score"] for row in rows(tmp_path / name).values()] == ["100"]


def source_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return text


def test_all_that_it_imports_still_imports(released):
    files = [path for suffix in ("py", "md", "ipynb") for path in released.rglob(f"*.{suffix}")]
    pattern = r"from nmt(?:kit|course)[\w.]* import \w+(?:, \w+)*"
    imports = {line for path in files for line in re.findall(pattern, source_of(path))}
    assert len(imports) > 50

    program = "\n".join([IN_THE_MANUAL, *sorted(imports)])
    subprocess.run([sys.executable, "-c", program], check=True, cwd=released)
