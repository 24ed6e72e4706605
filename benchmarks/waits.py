"""What a user waits for, at the usual size and at ten times that size.

Each run makes a new course with a seed of its own, and new classes and sentences. Each result is
checked, so that a fast wrong run counts for nothing. `grading.py` and `term.py` time the rest.
"""

import argparse
import json
import os
import random
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import msgspec
import nbformat
import psutil
import sacrebleu
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import start_new_kernel
from measuring import VoidRunError, measure, proportional_size, timed

from nmtcourse.checking.selfcheck import PASSED
from nmtcourse.starter import starter_corpus
from nmtkit.authoring.bundle import write_bundle
from nmtkit.authoring.handout.filling import solved_notebook
from nmtkit.authoring.handout.markup import lesson_text
from nmtkit.course import Assignment, Course
from nmtkit.gradescope.standing import Standing
from nmtkit.ledger.prices import Prices
from nmtkit.platforms.gradescope_run import Metadata, memo_in
from nmtsamples import mixed, write_class
from nmtsamples.expected import disagreements
from nmtsamples.interruption import record_dates

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import gradescope_support

NMTKIT = str(Path(sys.executable).with_name("nmtkit"))
NAME = "beam_search"
SAMPLE_SECONDS = 0.1
LEAST_BLEU = 25


class Wait(NamedTuple):
    cpu_seconds: float
    peak_mb: float


Waits = Iterator[tuple[str, Wait]]


def require(condition: object, what: str) -> None:
    if not condition:
        raise VoidRunError(f"This run does not count: {what}")


def run(*command: str | Path) -> Wait:
    costs = []
    time = timed(lambda: costs.append(measure(command, SAMPLE_SECONDS)))
    return Wait(time.cpu_seconds, costs[0].peak_mb)


def run_cell(client: BlockingKernelClient, source: str, shows: str = "") -> Wait:
    """In the kernel, which is this process's only child."""
    [kernel] = psutil.Process().children()
    before, peak, messages = sum(kernel.cpu_times()[:4]), 0, []
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(client.execute_interactive, source, output_hook=messages.append)
        while not peak or not reply.done():
            wait([reply], SAMPLE_SECONDS)
            peak = max(peak, proportional_size(kernel))
    shown = str([one["content"] for one in messages if one["msg_type"] != "execute_input"])
    require(reply.result()["content"]["status"] == "ok" and shows in shown, shown)
    return Wait(sum(kernel.cpu_times()[:4]) - before, peak / 1e6)


def new_course(folder: Path, only: str = "", length: int = 1) -> Course:
    """`only` is the one assignment to release. Its lesson gets `length` times its text."""
    measure([NMTKIT, "init", folder / "course"])
    settings = folder / "course/assignments/course.toml"
    if only:
        others = rf"(?m)^\[assignments\.(?!{only}\])\w+\]$"
        settings.write_text(re.sub(others, r"\g<0>\nreleased = false", settings.read_text()))
        path = settings.parent / only / "lesson.md"
        whole = lesson_text(Course.at(folder / "course").assignment(only))
        prose = re.sub(r"<!-- (setup|exercise|warmup).*-->", "", whole)
        path.write_text(path.read_text() + f"\n{prose}" * (length - 1))
    return Course.at(folder / "course")


def builds(course: Course, title: str) -> Waits:
    out, first = course.assignments_dir.parents[1] / "build", course.released[0]
    command = NMTKIT, "build", "--course", course.assignments_dir.parent, "--out", out
    yield f"`build` of {title}, the first time", run(*command)
    zips = {path: path.read_bytes() for path in out.rglob("*.zip")}
    require(len(zips) == len(course.released) + 1, "a zip is missing")
    shutil.rmtree(out)
    yield "The same, with nothing changed", run(*command)
    require(all(path.read_bytes() == zips[path] for path in zips), "a zip has changed")
    first.lesson.write_text(f"{first.lesson.read_text()}\nOne more sentence.\n")
    yield "The same, after an edit to one lesson", run(*command)
    with zipfile.ZipFile(out / "handout.zip") as handout:
        require(b"One more sen" in handout.read(f"blank/{first.notebook_name}"), "no edit")


def build(folder: Path, scale: int) -> Waits:
    yield from builds(new_course(folder, NAME if scale == 1 else ""), "1 and 10 assignments")


def notebook(folder: Path, scale: int) -> Waits:
    """One lesson, from the instructor's `build` to the student's upload."""
    assignment = new_course(folder, NAME, scale).assignment(NAME)
    yield from builds(assignment.course, "one lesson, and one ten times as long")
    solved, home = solved_notebook(assignment), folder / "student"
    home.mkdir()
    nbformat.write(solved, home / "work.ipynb")
    with zipfile.ZipFile(shutil.copy(folder / "build/handout.zip", home), "a") as handout:
        for name in handout.namelist():
            for copy in range(1, scale):
                handout.writestr(f"files/{copy}/{name}", handout.read(name), zipfile.ZIP_DEFLATED)
    yield from cells(solved, home, scale)
    yield from uploads(assignment, home / "work.ipynb", scale)


def cells(solved: nbformat.NotebookNode, home: Path, scale: int) -> Waits:
    first, imports, *rest = (cell for cell in solved.cells if cell.cell_type == "code")
    manager, client = start_new_kernel(cwd=home, extra_arguments=["--log-level=ERROR"])
    try:
        yield "A notebook's first cell, by the handout's size", run_cell(client, first.source)
        for cell in [imports, *(cell for cell in rest if cell.metadata.get("tags"))]:
            run_cell(client, cell.source)
        checks = home / f"tests/{NAME}/{NAME}.py"
        text = checks.read_text()
        checks.write_text(text * scale)
        check = run_cell(client, f"grader.check('{NAME}')", "All test cases passed")
        yield "One exercise's public checks, by their number", check
        checks.write_text(text)
        self_check = run_cell(client, "grader.self_check('work.ipynb')", PASSED)
        yield "The self-check, by the notebook's length", self_check
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def uploads(assignment: Assignment, work: Path, scale: int) -> Waits:
    """All the earlier uploads are late, since the bundle must then remember each of them."""
    write_bundle(assignment, work.with_name("bundle.zip"))
    root = gradescope_support.unpack(work.with_name("bundle.zip"), work.parent)
    setup: list[str | Path] = [root / "venv/bin/python", "-m", "nmtkit.gradescope", "check", root]
    measure(setup, folder=root / "source/kit")
    gradescope_support.submit(root, work)
    yield "A first upload to a bundle, by the notebook's length", run(root / "run_autograder")
    memo = memo_in(json.loads((root / "results/results.json").read_text()))
    assert memo and memo.result
    require(memo.result.score == assignment.max_score, "the solution lost points")

    due, earlier = datetime.now(timezone.utc), list[dict[str, object]]()
    for hour in range(1, 10 * scale + 2):
        time = due + timedelta(hours=hour)
        facts = {"created_at": time, "assignment": {"due_date": due}}
        metadata = msgspec.json.encode(facts | {"previous_submissions": earlier})
        standing = Standing.of(assignment, Prices([]), msgspec.json.decode(metadata, type=Metadata))
        results = standing.results(lambda: memo.result)
        earlier = [one | {"results": None} for one in earlier]
        earlier.append({"submission_time": time, "score": results["score"], "results": results})
    (root / "submission_metadata.json").write_bytes(metadata)
    yield "The same, after 10 and 100 earlier uploads", run(root / "run_autograder")
    last = json.loads((root / "results/results.json").read_text())
    remembered = memo_in(last)
    require(last["score"] == results["score"], "the score has changed")
    require(remembered and len(remembered.earlier) == 10 * scale, "an upload is forgotten")


def regrade(folder: Path, scale: int) -> Waits:
    assignment, out = new_course(folder).assignment("padding"), folder / "results"
    kinds = ["right", *mixed({"right": 3, "mistake": 2}, 30 * scale - 1)]
    expected = write_class(assignment, folder / "class", kinds, random.getrandbits(32))
    command = NMTKIT, "grade", "padding", folder / "class", "--out", out, "--jobs", "1"
    command += "--course", folder / "course"
    measure(command)
    before = record_dates(out)
    yield "`grade` of 30 and 300 notebooks again, with none changed", run(*command)
    [path] = (folder / "class").glob(f"{next(iter(expected))}.ipynb")
    edited = nbformat.read(path, 4)
    edited.cells.append(nbformat.v4.new_code_cell("print('one edit')"))
    nbformat.write(edited, path)
    yield "The same, after an edit to one", run(*command)
    require(len(record_dates(out).items() - before.items()) == 1, "not just one was graded")
    require(not list(disagreements(assignment, out, expected)), "a row is wrong")


def translate(folder: Path, scale: int) -> Waits:
    pairs = starter_corpus(random.getrandbits(32)).train
    sources, references = zip(*random.sample(pairs, 100 * scale), strict=True)
    (folder / "in").write_text("\n".join(sources))
    script = '"$0" translate --device cpu < "$1/in" > "$1/out"'
    yield "`translate` of 100 and 1,000 sentences", run("sh", "-c", script, NMTKIT, folder)
    lines = (folder / "out").read_text().splitlines()
    require(len(lines) == len(sources), "a line is missing")
    require(sacrebleu.corpus_bleu(lines, [references]).score > LEAST_BLEU, "BLEU is too low")


def main() -> None:
    groups = {group.__name__: group for group in (build, notebook, regrade, translate)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed kit has its byte code.
    print("| What | Usual | Ten times | Ratio of CPU time | Ratio of memory |")
    print("| --- " * 5 + "|")
    for name in parser.parse_args().only:
        sizes = []
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["NMTKIT_CACHE"] = f"{folder}/cache"
                sizes.append(dict(groups[name](Path(folder), scale)))
        for title, small in sizes[0].items():
            large = sizes[1][title]
            shown = [f"{one.cpu_seconds:.2f} s, {one.peak_mb:.0f} MB" for one in (small, large)]
            shown += [f"{more / less:.1f}" for less, more in zip(small, large, strict=True)]
            print(f"| {title} | {' | '.join(shown)} |", flush=True)


if __name__ == "__main__":
    main()
