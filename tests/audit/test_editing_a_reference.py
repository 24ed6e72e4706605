"""An instructor's edit stops nothing, and a changed rule is listed with all that it touches."""

import zipfile

import pytest

from grading_support import rewrite
from handout_support import TOP
from nmtkit.authoring.audit import journal
from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.authoring.bundle import write_bundle
from nmtkit.authoring.rules.changes import rule_change
from nmtkit.authoring.rules.examples import WorkedExample, example_fault
from nmtkit.authoring.rules.freezing import freeze, recover
from nmtkit.authoring.upgrade.originals import archive, original_path
from nmtkit.cli import main
from nmtkit.course import Course
from nmtkit.course.catalogue import read_catalogue
from nmtkit.grading.fingerprints import checks_fingerprint

REFERENCE, CATALOGUE = (
    "solutions/nmtsolutions/sizes.py",
    "solutions/nmtsolutions/mistakes/sizes.toml",
)
FROZEN = "solutions/nmtsolutions/frozen/sizes/kit.txt"
SOLUTION = '''\
def size(tokens: list[int]) -> int:
    """How many tokens are not 0."""
    kept = [token for token in tokens if token != 0]
    return len(kept)
'''
RENAMED = SOLUTION.replace("kept", "real").replace("token != 0", "(token!=0)")
LEAVES_OUT_SOS = SOLUTION.replace("token != 0", "token not in (0, 2)")
FILES = {
    "assignments/course.toml": f'{TOP}\n[assignments.sizes]\ntitle = "Sizes"\n'
    "points = { size = 100 }\nprices = { counts_padding = 7 }\n",
    "assignments/sizes/lesson.md": """\
# Sizes

<!-- setup -->

## Elsewhere

Nothing here is about it.

## The size

<!-- include: counting -->

So `[2, 5, 0]` has the size 2.
<!-- example of size: "the size", size([2, 5, 0]) -->

<!-- warmup: is_counted -->

<!-- exercise: size -->

<!-- hint: The idea -->
Only padding is left out.
<!-- end -->
""",
    "assignments/fragments/counting.md": "Count every token but 0.\n",
    "assignments/sizes/warmups.py": 'def is_counted(id):\n    """Is it?"""\n    return id > 0\n',
    "assignments/sizes/public_checks.py": '''\
from nmtcourse.checks import call

def test_sos(size):
    """SOS counts."""
    call(size, [2]).returns(1)

def test_one_token(is_counted):
    """SOS counts."""
    call(is_counted, 2).returns(True)
''',
    "autograder/nmtgraders/__init__.py": "",
    "autograder/nmtgraders/test_sizes.py": """\
from nmtkit.checks import arguments, family, points

@family(4)
def padded(draw):
    return arguments(draw.ids(3 + draw.number) + [0] * (draw.number % 2))

@family(3)
def started(draw):
    return arguments([2, *draw.ids(1 + draw.number)])

@points("size", 2)
def test_counts(student):
    "Padding does not count."
    student.agrees_with_reference(padded)

@points("size", 1)
def test_counts_sos(student):
    "SOS counts."
    student.agrees_with_reference(started)
""",
    REFERENCE: SOLUTION,
    FROZEN: SOLUTION,
    "solutions/nmtsolutions/alternatives/sizes/by_count.py": "def size(tokens):\n"
    "    return len(tokens) - tokens.count(0)\n",
    CATALOGUE: "".join(
        f'[{id}]\nfunction = "size"\nseverity = "convention"\nname = "{id}"\nnudge = "Look."\n'
        f'edits = [["{old}", "{new}"]]\n'
        for id, old, new in [
            ("counts_padding", "token != 0", "True"),
            ("one_too_many", "len(kept)", "len(kept) + 1"),
            ("leaves_out_sos", "in tokens if", "in tokens if token != 2 if"),
            ("sos_counts_twice", "len(kept)", "len(kept) + 2 * tokens.count(2)"),
        ]
    ),
}


@pytest.fixture
def root(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "course" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "course" / name).write_text(text)
    return tmp_path / "course"


def sizes(root):
    return Course.at(root).assignment("sizes")


def run(root, *arguments):
    return main([*map(str, arguments), "--course", str(root)])


def rubrics(root, *sources):
    return [result.rubric for result in grade_sources(sizes(root), sources)]


def test_a_rewritten_reference_changes_no_score_and_no_feedback(root):
    sources = [mistake.source for mistake in read_catalogue(sizes(root)).mistakes]
    before = rubrics(root, *sources)
    assert [line.mistake for [line] in before] == read_catalogue(sizes(root)).ids
    (root / REFERENCE).write_text(RENAMED)
    assert rubrics(root, *sources) == before
    assert rule_change(sizes(root)).outdated == []


def test_entries_that_fit_nothing_are_all_listed_and_stop_no_grading(root, tmp_path, capsys):
    (root / FROZEN).unlink()
    (root / REFERENCE).write_text(RENAMED)
    assert run(root, "grade", "sizes", root / REFERENCE, "--out", tmp_path / "results") == 0
    listed = capsys.readouterr().err
    unfit = [id for id in read_catalogue(sizes(root)).ids if f"[{id}]" in listed]
    assert unfit == ["counts_padding", "one_too_many", "sos_counts_twice"]


def test_only_the_part_of_an_entry_that_does_not_fit_is_set_aside(root):
    rewrite(root / CATALOGUE, "[one_too_many]", '[one_too_many]\nvariants = [[["absent", ""]]]')
    rewrite(root / CATALOGUE, "[leaves_out_sos]", '[leaves_out_sos]\nincludes = ["deleted"]')
    rewrite(root / CATALOGUE, 'twice]\nfunction = "size"', 'twice]\nfunction = "dropped"')
    catalogue = read_catalogue(sizes(root))
    assert list(catalogue.set_aside) == ["one_too_many", "leaves_out_sos", "sos_counts_twice"]
    assert [len(mistake.sources) for mistake in catalogue.mistakes] == [1, 1, 1]


def frozen_texts(root):
    return [path.read_text() for path in sizes(root).frozen]


def test_an_entry_for_the_reference_is_frozen_once_and_outdates_no_result(root):
    (root / REFERENCE).write_text(RENAMED)
    freeze(sizes(root))
    assert frozen_texts(root) == [SOLUTION]
    rewrite(root / CATALOGUE, '"len(kept)", "len(kept) + 1"', '"len(real)", "len(real) + 1"')
    before = checks_fingerprint(sizes(root), "cpu")
    for _ in range(2):
        freeze(sizes(root))
    assert frozen_texts(root) == [SOLUTION, RENAMED]
    assert checks_fingerprint(sizes(root), "cpu") == before
    (root / REFERENCE).write_text(SOLUTION)
    assert read_catalogue(sizes(root)).set_aside == {}


def test_a_course_with_no_frozen_solution_gets_its_original_back_when_it_needs_it(root):
    (root / FROZEN).unlink()
    originals = root / original_path(Course.at(root).settings.kit)
    originals.parent.mkdir()
    originals.write_bytes(archive({REFERENCE: SOLUTION.encode()}))
    for step in (recover, freeze):
        step(sizes(root))
    assert frozen_texts(root) == []
    (root / REFERENCE).write_text(RENAMED)
    recover(sizes(root))
    assert (frozen_texts(root), read_catalogue(sizes(root)).set_aside) == ([SOLUTION], {})


def test_a_bundle_and_a_fingerprint_carry_the_frozen_solution(root, tmp_path):
    before = checks_fingerprint(sizes(root), "cpu")
    rewrite(root / FROZEN, "    return", "    assert tokens\n    return")
    assert checks_fingerprint(sizes(root), "cpu") != before
    write_bundle(sizes(root), tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert (root / FROZEN).read_bytes() in map(bundle.read, bundle.namelist())


def test_after_a_changed_rule_mistakes_are_made_in_the_reference(root):
    (root / REFERENCE).write_text(LEAVES_OUT_SOS)
    too_many = LEAVES_OUT_SOS.replace("len(kept)", "1 + len(kept)")
    right, [named], [old_rule] = rubrics(root, LEAVES_OUT_SOS, too_many, SOLUTION)
    assert (right, named.mistake, old_rule.checks) == ((), "one_too_many", ("test_counts_sos",))


def test_one_build_lists_all_that_a_changed_rule_touches(root, tmp_path, capsys):
    (root / REFERENCE).write_text(LEAVES_OUT_SOS)
    assert run(root, "build", "--out", tmp_path / "build") == 2
    listed = capsys.readouterr().err
    for expected in [
        "test_sizes.py:16  test_counts_sos: SOS counts.",
        "fragments/counting.md:1  Count every token but 0.",
        "lesson.md:21  Only padding is left out.",
        "warmups.py:1  is_counted",
        "fails its own public check test_sos",
        "lesson.md:14: the worked example above this line does not show 1.",
        "kit.txt  It has another rule",
        "by_count.py  It has another rule",
        "that it edits:\n  solutions/nmtsolutions/mistakes/sizes.toml:1  [counts_padding]",
        "[leaves_out_sos]  It now passes every check.",
        "[sos_counts_twice]\n",
    ]:
        assert expected in listed
    for unrelated in ["Nothing here", "test_counts:", "one_too_many"]:
        assert unrelated not in listed

    rewrite(root / "assignments/sizes/lesson.md", "the size 2", "the size 1")
    rewrite(root / "assignments/sizes/public_checks.py", "returns(1)", "returns(0)")
    assert run(root, "build", "--out", tmp_path / "build") == 0
    assert "A RULE HAS CHANGED" in capsys.readouterr().err
    assert sizes(root).frozen == [root / FROZEN]


def test_a_stopped_audit_goes_on_unless_something_has_changed(root, monkeypatch):
    monkeypatch.setattr(journal, "cache_dir", lambda: root.parent / "cache")
    graded = []

    def stopping_after_two(assignment, sources, jobs, device, keep, scope):
        def on_result(source, result):
            keep(source, result)
            graded.append(source)
            if len(graded) == 2:
                raise KeyboardInterrupt

        grade_sources(assignment, sources, jobs, device, on_result, scope)

    monkeypatch.setattr(journal, "grade_sources", stopping_after_two)
    sources = [mistake.source for mistake in read_catalogue(sizes(root)).mistakes[:3]]
    with pytest.raises(KeyboardInterrupt):
        Journal(sizes(root)).graded(sources, seed=1)
    assert Journal(sizes(root)).graded(sources, seed=1)[0].score == 93
    assert graded == sources

    key = sources[0], "feedback", None
    assert Journal(sizes(root)).read("1", *key)
    assert not Journal(sizes(root)).read("2", *key)
    assert not Journal(sizes(root), regrade=True).read("1", *key)
    rewrite(root / "assignments/course.toml", "counts_padding = 7", "counts_padding = 8")
    assert not Journal(sizes(root)).read("1", *key)


@pytest.mark.parametrize(
    ("code", "passage", "is_right"),
    [
        ("math.sqrt(7), math.sqrt(2)", "about 2.646, and then 1.41.", True),
        ("math.sqrt(7), math.sqrt(2)", "1.414 and 2.646", False),
        ("math.sqrt(7)", "2.645", False),
        ("0.3", "It is 0.", False),
        ("-0.5", "0.5", False),
        ("-0.5, -math.inf", "\N{MINUS SIGN}0.5 and `-inf`", True),
        ("torch.tensor([[SOS, 5]])", "`[[SOS, 5]]`", True),
        ("[2, 5]", "`[2, 5, 3]`", False),
        ("('a', True), {'b': 2}", '`("a", True)` and `{"b": 2}`', True),
        ("n for n in ()", "Anything.", False),
        ("undefined", "undefined", False),
    ],
)
def test_a_passage_must_show_its_examples_values(code, passage, is_right):
    assert (example_fault(WorkedExample("lesson.md:1", code, passage), {}) == "") == is_right
