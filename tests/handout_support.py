"""What the handout's tests share."""

import os
import shutil
import sys
import types
from pathlib import Path

from nmtcourse.checking.exercise import run_public_checks
from nmtkit import __version__
from nmtkit.authoring.handout.notebooks import student_version
from nmtkit.cli import main
from nmtkit.course import Course

COURSE = Course.builtin()
NAMES = [assignment.name for assignment in COURSE.assignments]
TOP = f'format = 1\nkit = "{__version__}"\nseed = 7\n'
TEMPLATE = Path(__file__).parents[1] / "student_template"


def as_notebook(source, monkeypatch):
    """The names that `source` defines when it is run as a notebook's cells are, in `__main__`."""
    module = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)
    exec(source, vars(module))
    return vars(module)


def public_results(assignment, names):
    """For each graded exercise, the message of each of its public checks that fails."""
    return {
        Path(file).stem: [str(failure) for failure in run_public_checks({file: text}, names)]
        for file, text in student_version(assignment).tests.items()
        if Path(file).stem in assignment.functions
    }


def small_course(root, *, reference=None, lesson=None, checks=None, settings=""):
    """A course of one assignment, `shouting`, with any of its three files replaced."""
    files = {
        "assignments/course.toml": f"{TOP}{settings}\n{SETTINGS}",
        "assignments/shouting/lesson.md": lesson or LESSON,
        "assignments/shouting/public_checks.py": checks or CHECKS,
        "solutions/nmtsolutions/shouting.py": reference or REFERENCE,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    fragments = "assignments/fragments"
    shutil.copytree(COURSE.assignments_dir.parent / fragments, root / fragments, dirs_exist_ok=True)
    return Course.at(root).assignment("shouting")


def killed_at(step, command):
    """Whether the command, in a process of its own, got as far as that change under `course`."""
    if (child := os.fork()) == 0:
        left = iter(range(step))

        def dying(change):
            def counted(path, *arguments, **options):
                if "course" in path.parts and next(left, None) is None:
                    os._exit(137)
                return change(path, *arguments, **options)

            return counted

        for name in ("replace", "rename", "unlink", "rmdir"):
            setattr(Path, name, dying(getattr(Path, name)))
        try:
            main(command)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


SETTINGS = """\
[assignments.shouting]
title = "Shouting"
points = { shout = 100 }
"""

LESSON = """\
# Shouting

<!-- setup -->

<!-- rules -->

Put each word in capitals, and end it with "!".

<!-- exercise: shout -->

```python
TIMES = 1000  # quick: 2
```
"""

REFERENCE = '''\
"""A module docstring that gives the game away."""

import functools
from collections.abc import Iterable, Sequence

SECRET_MARK = "!"


def _secret_helper(word: str) -> str:
    return word.upper() + SECRET_MARK


@functools.lru_cache(maxsize=0)
def shout(words: Sequence[str]) -> list[str]:
    """Each word, shouted."""
    # A comment that gives the game away.
    return [_secret_helper(word) for word in words]
'''

CHECKS = '''\
from nmtcourse.checks import call

WORDS = ("sí",)


def expected():
    return [f"{word.upper()}!" for word in WORDS]


def test_shouts(shout):
    """Each word is in "capitals"."""
    call(shout, WORDS).returns(expected(), hint="¡Más alto!")
'''
