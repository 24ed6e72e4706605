"""A result is outdated by all that can change it, and by nothing else."""

from pathlib import Path

import pytest

import nmtkit
from nmtkit.course import Course
from nmtkit.course.fingerprints import engine_files
from nmtkit.grading.fingerprints import checks_fingerprint, course_fingerprint

SETTINGS, TESTS = "assignments/course.toml", "autograder/nmtgraders/test_first.py"
CASES, SHARED = "autograder/nmtgraders/cases/first.py", "autograder/nmtgraders/cases/shared.py"
REFERENCE, MISTAKES = (
    "solutions/nmtsolutions/first.py",
    "solutions/nmtsolutions/mistakes/first.toml",
)
QUESTIONS = "assignments/first/questions.toml"
FILES = {
    SETTINGS: 'format = 1\nkit = "0.3.0"\nseed = 1\n#top\n[marking]\n#marking\n[limits]\n#limits\n'
    '[assignments.first]\ntitle = "First"\npoints = { f = 100 }\n#first\n'
    '[assignments.second]\ntitle = "Second"\npoints = { g = 90 }\n',
    TESTS: 'from nmtgraders.cases import first\n\ndef test_f():\n    """The rule."""\n    pass\n',
    CASES: '"""Cases."""\nfrom . import shared\nSIZE = 3  # Small.\nTABLE = "files/table.txt"\n',
    SHARED: 'def draw():\n    """Draws."""\n    from courselib.text import CASE\n    return 4\n',
    "autograder/nmtgraders/cases/second.py": "SIZE = 5\n",
    "autograder/nmtgraders/test_second.py": "from nmtgraders.cases.second import SIZE\n",
    REFERENCE: 'def f():\n    """One."""\n    return 1\n',
    "solutions/nmtsolutions/second.py": "def g():\n    return 2\n",
    MISTAKES: '# Slips.\n[two]\nname = "Two."\nnudge = "Count."\n',
    QUESTIONS: '[[questions]]\nid = "why"\nprompt = "Why?"\npoints = 2\nrubric = ["Becuase."]\n',
    "assignments/first/lesson.md": "Read this.\n```python\nfrom courselib import taught\n```\n",
    "assignments/courselib/text.py": "CASE = 1\n",
    "assignments/courselib/taught.py": "HELP = 1\n",
    "assignments/courselib/later.py": "LATER = 1\n",
    "assignments/files/table.txt": "1 2\n",
    "assignments/files/picture.svg": "<svg/>",
}
HARMLESS = [
    (CASES, "Small.", "Little."),
    (CASES, '"""Cases."""', ""),
    (CASES, "SIZE = 3", "\n\nSIZE = (3)"),
    (CASES, "\n", "\r\n"),
    (SHARED, "Draws.", "Draws four."),
    (REFERENCE, "One.", "Gives one."),
    (MISTAKES, "Slips", "Mistakes"),
    (QUESTIONS, "Becuase", "Because"),
    (QUESTIONS, "points = 2", "points = 3"),
    (SETTINGS, '"First"', '"The first"'),
    (SETTINGS, "#first", 'released = false\nvisibility = "visible"'),
    (SETTINGS, "#top", 'handout_url = "https://example.org"'),
    (SETTINGS, "0.3.0", "0.2.0"),
    (SETTINGS, "g = 90", "g = 80"),
    ("autograder/nmtgraders/cases/second.py", "5", "6"),
    ("solutions/nmtsolutions/second.py", "2", "3"),
    ("assignments/first/lesson.md", "Read", "Study"),
    ("assignments/courselib/later.py", "1", "2"),
    ("assignments/files/picture.svg", "svg", "SVG"),
]
ONLY_FEEDBACK = [
    (MISTAKES, "Count.", "Count again."),
    (SETTINGS, "#top", 'visibility = "hidden"'),
    (SETTINGS, "#first", 'show = { f = "hidden" }'),
]
DECISIVE = [
    (TESTS, "The rule.", "Another rule."),
    (CASES, "3", "4"),
    (SHARED, "4", "5"),
    (REFERENCE, "1", "2"),
    (MISTAKES, "[two]", '[two]\nseverity = "crash"'),
    (QUESTIONS, '"why"', '"how"'),
    (SETTINGS, "f = 100", "f = 50"),
    (SETTINGS, "#first", "prices = { two = 3 }"),
    (SETTINGS, "#first", "weights = { test_f = 3 }"),
    (SETTINGS, "#marking", "convention = 11"),
    (SETTINGS, "#marking", 'method = "checks"'),
    (SETTINGS, "#limits", "call_seconds = 1"),
    ("assignments/courselib/text.py", "1", "2"),
    ("assignments/courselib/taught.py", "1", "2"),
    ("assignments/files/table.txt", "2", "3"),
]


def fingerprints(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    assignment = Course.at(root).assignment("first")
    return checks_fingerprint(assignment, "cpu"), course_fingerprint(assignment)


@pytest.mark.parametrize(("name", "old", "new"), HARMLESS + ONLY_FEEDBACK + DECISIVE)
def test_an_edit_outdates_a_result_only_if_it_can_change_it(name, old, new, tmp_path):
    assert old in FILES[name]
    before = fingerprints(tmp_path / "here", FILES)
    after = fingerprints(tmp_path / "moved", FILES | {name: FILES[name].replace(old, new)})
    assert (before[0] != after[0]) == ((name, old, new) not in HARMLESS)
    assert (before[1] != after[1]) == ((name, old, new) in DECISIVE)


def test_the_courses_fingerprint_is_the_same_under_every_kit_and_python(tmp_path):
    """Results folders store it. If it changes, every stored total is held."""
    uneven = "for a, b in []:\n    print(f\"{a!r:>{b}} {a['é']}\", lambda: (), u'x')\n"
    assert fingerprints(tmp_path, FILES | {SHARED: uneven})[1] == "20af95ddd5cd005dcfaf"


def test_every_package_that_grading_loads_counts_as_the_engine():
    kit = Path(nmtkit.__path__[0])
    counted = {path.relative_to(kit).parts[0] for path in engine_files() if kit in path.parents}
    assert counted >= {"course", "results", "sandbox", "checks", "intake", "marking", "grading"}
