"""The files of the handout, by their paths inside it."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

from nmtcourse.checking.handout import QUESTIONS
from nmtcourse.notebook import PACKAGES
from nmtkit.authoring.handout.links import DATA, shipped_folders
from nmtkit.authoring.handout.notebooks import student_version
from nmtkit.authoring.handout.secrets import Secrets
from nmtkit.authoring.handout.texts import render
from nmtkit.authoring.handout.translator import (
    read_choice,
    require_translations,
    tatoeba_files,
    translator_files,
)
from nmtkit.course import FILES, LIBRARY, Assignment, Course
from nmtkit.course.questions import read_questions
from nmtkit.files import write_atomically
from nmtkit.zips import Files, folder_files, visible_files

BLANK = "blank"


def assignment_files(assignment: Assignment, quick: bool = False) -> Files:
    made = student_version(assignment, quick)
    if "load_translations(" in made.notebook:
        require_translations(assignment.course, assignment.lesson)
    tests = {f"tests/{assignment.name}/{name}": text for name, text in made.tests.items()}
    prompts = {question.id: question.prompt for question in read_questions(assignment)}
    tests[f"tests/{assignment.name}/{QUESTIONS}"] = f"{json.dumps(prompts, indent=1)}\n".encode()
    return {assignment.notebook_name: made.notebook.encode(), **tests}


def generated_files(course: Course) -> Files:
    """The released notebooks with their public checks, the README and the requirements."""
    packages = [*PACKAGES.values()]
    if read_choice(course).is_pretrained:
        packages.append("transformers>=4.56,<6")
    files = {
        "README.md": render("handout_readme.md", assignments=course.released).encode(),
        "requirements.txt": render("requirements.txt", packages=packages).encode(),
    }
    for assignment in course.released:
        files |= assignment_files(assignment)
    return files


def as_zipped(handout: Files) -> Files:
    """No path in the zip is one that a student works in, so unzipping never replaces their work."""
    is_notebook = re.compile(r"[^/]+\.ipynb").fullmatch
    return {f"{BLANK}/{path}" if is_notebook(path) else path: handout[path] for path in handout}


def library_files(course: Course) -> Files:
    """`nmtcourse` with its data, and the course's own files: nothing is needed from the kit."""
    files: Files = {}
    for name, folder in shipped_folders(course).items():
        files |= folder_files(folder, name)
    chosen = tatoeba_files() | translator_files(course)
    return files | {f"{DATA}/{name}": content for name, content in chosen.items()}


def files_left_out(course: Course) -> list[Path]:
    """Those in `assignments/` that look meant for students, and that nothing ships or uses."""
    paths = visible_files(course.assignments_dir)
    sources = [path for path in paths if path.suffix in (".md", ".py", ".toml")]
    text = unquote("".join(path.read_text("utf-8", errors="replace") for path in sources))
    unused = [
        path
        for path in paths
        if path.relative_to(course.assignments_dir).parts[0] not in (FILES, LIBRARY)
        if path not in sources and path.name not in text
    ]
    secrets = Secrets(course)
    return [path for path in unused if not secrets.in_file(path.as_posix(), path.read_bytes())]


def write_folder(files: Files, folder: Path) -> None:
    """Write the files, and remove what an earlier build wrote under another name or number."""
    assignments = {path.name for path in folder.glob("tests/*") if path.is_dir()}
    for path in folder.glob("[0-9][0-9]_*.ipynb"):
        name = re.sub(r"^\d+_", "", path.stem)
        if name in assignments and path.name not in files:
            path.unlink()
            path.with_suffix(".html").unlink(missing_ok=True)
    for path in visible_files(folder / "tests", "*.py"):
        is_generated = b"\nOK_FORMAT = " in path.read_bytes()
        if is_generated and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for path in folder.glob(f"tests/*/{QUESTIONS}"):
        if path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        write_atomically(folder / name, content)
    for path in sorted(folder.glob("tests/**/"), reverse=True):
        if not any(path.iterdir()):
            path.rmdir()
