import ast
import re
import shutil
import sys
import zipfile
from importlib.util import resolve_name

import pytest

from nmtkit.authoring.bundle import write_bundle
from nmtkit.course import WHEEL_ZONES, ZONES, Course
from nmtkit.course.fingerprints import engine_files

COURSE = Course.builtin()


def contents(assignment, folder):
    write_bundle(assignment, folder / "bundle.zip")
    with zipfile.ZipFile(folder / "bundle.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def copy_of_the_course(folder, zones):
    for source, zone in zip(COURSE.zones, zones, strict=True):
        shutil.copytree(source, folder / zone)
    return Course.at(folder, zones)


def test_the_scripts_are_at_the_top_and_executable(tmp_path):
    files = contents(COURSE.assignment("bleu"), tmp_path)
    with zipfile.ZipFile(tmp_path / "bundle.zip") as archive:
        for name in ("setup.sh", "run_autograder"):
            assert archive.getinfo(name).external_attr >> 16 & 0o777 == 0o755
            assert b"\r" not in files[name]


@pytest.mark.parametrize("assignment", COURSE.assignments, ids=lambda assignment: assignment.name)
def test_a_bundle_holds_only_its_own_secrets_and_no_data(assignment, tmp_path):
    files = contents(assignment, tmp_path)
    for other in COURSE.assignments:
        for secret in (other.reference, other.hidden_tests, other.mistakes):
            assert (secret.read_bytes() in files.values()) == (other.name == assignment.name)
    assert not [name for name in files if "alternatives" in name or "lesson.md" in name]
    assert (tmp_path / "bundle.zip").stat().st_size < 1_000_000


@pytest.mark.parametrize("zones", [ZONES, WHEEL_ZONES], ids=["own course", "wheel"])
def test_the_same_course_gives_the_same_bytes_wherever_it_lies(zones, tmp_path):
    copy = copy_of_the_course(tmp_path / "a course", zones)
    write_bundle(COURSE.assignment("greedy"), tmp_path / "first.zip")
    write_bundle(copy.assignment("greedy"), tmp_path / "second.zip")
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()


def test_a_bundle_has_the_whole_engine_and_none_of_the_instructors_tools(tmp_path):
    files = contents(COURSE.assignment("bleu"), tmp_path)
    assert {path.read_bytes() for path in engine_files()} <= set(files.values())
    packages = {name.split("/")[2] for name in files if re.match(r"kit/nmtkit/.*/", name)}
    assert packages >= {"gradescope", "feedback", "platforms"}
    assert not packages & {"authoring", "commands", "staff"}


def test_an_instructors_edits_reach_the_bundle(tmp_path):
    copy = copy_of_the_course(tmp_path, ZONES)
    (copy.graders_dir / "sentences.txt").write_text("for a hidden test")
    files = contents(copy.assignment("greedy"), tmp_path)
    assert files["kit/nmtgraders/sentences.txt"] == b"for a hidden test"


def libraries_reached(modules, sources):
    """The outside packages that `modules` import, directly or through the bundle's `sources`."""
    reached, waiting = set(), list(modules)
    while waiting:
        if (module := waiting.pop()) in reached:
            continue
        reached.add(module)
        for node in ast.walk(ast.parse(sources.get(module, ""))):
            if isinstance(node, ast.Import):
                waiting += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                outer = resolve_name(
                    "." * node.level + (node.module or ""), module.rpartition(".")[0]
                )
                inner = {f"{outer}.{alias.name}" for alias in node.names}
                waiting += [outer, *(inner & sources.keys())]
    return {name.partition(".")[0] for name in reached - sources.keys()} - sys.stdlib_module_names


@pytest.mark.parametrize("assignment", COURSE.assignments, ids=lambda assignment: assignment.name)
def test_all_that_grading_imports_is_in_the_bundle_or_pinned(assignment, tmp_path):
    files = contents(assignment, tmp_path)
    requirements = re.findall(r"^[^#\n].*", files["requirements.txt"].decode(), re.MULTILINE)
    assert all(re.fullmatch(r"[\w-]+==[\d.]+(; .+)?", line) for line in requirements)
    pinned = {line.partition("==")[0].replace("-", "_") for line in requirements}

    sources = {
        re.sub(r"^kit/|(/__init__)?\.py$", "", name).replace("/", "."): source
        for name, source in files.items()
        if name.endswith(".py")
    }
    entries = [
        "nmtkit.gradescope.__main__",
        "nmtkit.grading.judge",
        "nmtkit.sandbox.worker.forkserver",
    ]
    entries += [f"nmtgraders.test_{assignment.name}", f"nmtsolutions.{assignment.name}"]
    needed = {name.lower().lstrip("_") for name in libraries_reached(entries, sources)}
    # setup.sh installs torch by itself, and YAML is read only in the download of a whole class.
    assert needed - pinned == {"torch", "yaml"}
