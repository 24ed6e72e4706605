import shutil

from msgspec.structs import replace

from nmtkit.course import ZONES, Course
from nmtkit.results.result import Verdict

COURSE = Course.builtin()


def edited(name, *edits):
    """The reference solution of an assignment, with (old, new) replacements."""
    source = COURSE.assignment(name).reference.read_text()
    for old, new in edits:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def with_limits(name, **limits):
    settings = replace(COURSE.settings, limits=replace(COURSE.settings.limits, **limits))
    return Course(*COURSE.zones, settings).assignment(name)


def copy_course(root):
    for zone, folder in zip(COURSE.zones, ZONES, strict=True):
        shutil.copytree(zone, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    return root


def rewrite(path, old, new):
    text = path.read_text()
    assert old in text, old
    path.write_text(text.replace(old, new))


def failures(result, function=None):
    lost = [check for check in result.checks if check.verdict is not Verdict.PASSED]
    return [check for check in lost if function in (None, check.function)]
