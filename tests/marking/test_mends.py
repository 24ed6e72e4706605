"""Slips, general mends and estimates, on an instructor's own exercises that have no catalogue."""

import json

import msgspec
import nbformat
import pytest
from msgspec.structs import replace

from grading_support import copy_course
from nmtcourse.errors import InputError
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.course import Course
from nmtkit.grading.pool import grade_all
from nmtkit.intake import single_submission
from nmtkit.ledger.prices import code_fingerprints
from nmtkit.results.result import Fix, Place, Verdict

RANK = """\
def rank(x, scores):
    position = 0
    for score in scores:
        if score < x:
            position += 1
    return position
"""
RANK_CHECKS = '''
from nmtkit.checks import points

@points("rank", 70)
def test_counts(student):
    """It counts the lower scores."""
    assert student.rank(8, [9, 1, 4, 12]) == 2
    assert student.rank(30, [20, 7, 11]) == 3
    assert student.rank(2, [5, 3]) == 0

@points("rank", 20)
def test_equal(student):
    """An equal score is not lower."""
    assert student.rank(4, [4, 1, 6]) == 1

@points("rank", 10)
def test_empty(student):
    """With no scores it is 0."""
    assert student.rank(3, []) == 0
'''
LOSS = """\
import torch

def smoothed_loss(logits, targets, eps=0.1):
    log_probs = torch.log_softmax(logits, dim=-1)
    wanted = torch.full_like(log_probs, eps / logits.size(-1))
    wanted.scatter_(-1, targets.unsqueeze(-1), 1 - eps + eps / logits.size(-1))
    losses = -(wanted * log_probs).sum(-1)
    real = targets != 0
    return (losses * real).sum() / real.sum()
"""
LOSS_CHECKS = '''
from nmtkit.checks import arguments, family, points, tensor

def case(draw, lowest):
    logits = [[[draw.uniform(-3, 3) for _ in range(5)] for _ in range(3)] for _ in range(2)]
    targets = [[draw.randint(1, 4), draw.randint(1, 4), lowest] for _ in range(2)]
    return arguments(tensor(logits), tensor(targets), draw.uniform(0.1, 0.4))

@family(4)
def plain(draw):
    return case(draw, 1)

@family(4)
def padded(draw):
    return case(draw, 0)

@points("smoothed_loss", 60)
def test_smooths(student):
    """eps is spread over all tokens."""
    student.agrees_with_reference(plain)

@points("smoothed_loss", 30)
def test_padding(student):
    """Padding does not count."""
    student.agrees_with_reference(padded)

@points("smoothed_loss", 10)
def test_changes_nothing(student):
    """The arguments stay as they are."""
    student.leaves_arguments_unchanged()
'''


def changed(source, *edits):
    for old, new in edits:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


# The edit that makes the slip, and its line.
SLIPS = {
    "colon": (("in scores:", "in scores"), 3),
    "bracket": (("< x:", "< (x:"), 4),
    "indent": (("    return", "   return"), 6),
    "equals sign": (("score < x", "score =< x - 1"), 4),
    "keyword": (("return", "retrun"), 6),
    "doubled word": (("return position", "return return position"), 6),
    "stray word": (("score < x:", "score < x then:"), 4),
    "type before a name": (("position = 0", "int position = 0"), 2),
    "stray sign": (("score < x:", "score < $x:"), 4),
    "curly quotes": (("position = 0", "position = len(\u201c\u201d)"), 2),
    "variable": (("return position", "return postion"), 6),
    "assignment": (("position = 0", "positon = 0"), 2),
    "function": (("def rank", "def ranks"), 1),
    "import": (("= 0", "= math.floor(0.5)"), 2),
    "method": (("in scores", "in scores.cpoy()"), 3),
    "return": (("    return position\n", ""), 5),
    "print": (("return position", "print(position)"), 6),
    "raise": (("    position = 0", "    raise NotImplementedError\n    position = 0"), 2),
}
GENERAL = {
    "operator": (("score < x", "score > x"), 4),
    "constant": (("position = 0", "position = 1"), 2),
    "name": (("return position", "return x + 0"), 6),
    "indent": (("    return", "        return"), 6),
    "call": (("in scores", "in range(len(scores))"), 3),
}
ENDLESS = "def rank(x, scores):\n    i = n = 0\n    while i < len(scores):\n"
ENDLESS += "        n += scores[i] < x\n    return n\n"
UNREADABLE = changed(RANK, ("return position", "give back the position"))
RANKS = {
    **{f"slip: {name}": changed(RANK, edit) for name, (edit, _) in SLIPS.items()},
    **{f"general: {name}": changed(RANK, edit) for name, (edit, _) in GENERAL.items()},
    "early else": "def rank(x, scores):\n    for n, score in enumerate(sorted(scores)):\n"
    "        if score >= x:\n            return n\n        else:\n            return len(scores)\n",
    "edge": changed(RANK, ("score < x", "score <= x")),
    "both": changed(RANK, SLIPS["colon"][0], GENERAL["constant"][0]),
    "endless": ENDLESS,
    "hangs": "def rank(x, scores):\n    while x or scores: x = str(x)\n",
    "crashes": "def rank(x, scores):\n    return scores.rank_of(x).value\n",
    "constant": "def rank(x, scores):\n    return 0\n",
    "size": "def rank(x, scores):\n    return len(scores)\n",
    "broken stub": "def rank(x, scores)\n    raise NotImplementedError\n",
    "broken stub, two errors": 'def rank(x, scores) ??\n    """Its rank."""\n    pass\n',
    "unreadable": UNREADABLE,
    "unreadable too": changed(UNREADABLE, ("= 0", "= 1")),
    "unreadable header": changed(RANK, ("def rank(x, scores):", "def rank(x ?? scores {")),
    "unreadable, on one line": "def rank(x, scores): return count of scores below x\n",
    "unreadable, then a slip": changed(UNREADABLE, ("in scores:", "in scores")),
    "by heart": "def rank(x, scores):\n    return {8: 2, 30: 3, 2: 0, 4: 1, 3: 1}[x]\n",
    "guard": changed(RANK, ("    return", "    open('/etc/made-up', 'w')\n    return")),
    "package": changed(RANK, ("    return", "    import made_up_package\n    return")),
}
MEAN = "(losses * real).sum() / real.sum()"
LOSSES = {
    "float": changed(LOSS, (MEAN, f"({MEAN}).item()")),
    "sum": changed(LOSS, (" / real.sum()", "")),
    "no smoothing": changed(
        LOSS, ("(wanted * log_probs).sum(-1)", "log_probs.gather(-1, targets[..., None])[..., 0]")
    ).replace("eps / logits.size(-1))\n", "0)\n"),
    "nonsense": changed(LOSS, ("-(wanted * log_probs).sum(-1)", "logits.prod(-1).cos() + targets")),
    "only begun": LOSS.partition("    wanted =")[0] + "    raise NotImplementedError\n",
    "invented": "def smoothed_loss(logits, targets, eps=0.1):\n    return logits.smooth(eps)\n",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = copy_course(tmp_path_factory.mktemp("course"))
    settings = root / "assignments/course.toml"
    text = settings.read_text().replace("call_seconds = 5", "call_seconds = 0.5")
    for name, solution, checks in ("rank", RANK, RANK_CHECKS), ("smoothed_loss", LOSS, LOSS_CHECKS):
        text += f'\n[assignments.{name}]\ntitle = "{name}"\npoints.{name} = 100\n'
        (root / f"solutions/nmtsolutions/{name}.py").write_text(solution)
        (root / f"autograder/nmtgraders/test_{name}.py").write_text(checks)
    settings.write_text(text)
    return Course.at(root)


def graded(assignment, sources):
    return dict(zip(sources, grade_sources(assignment, list(sources.values())), strict=True))


def with_settings(course, name, **changes):
    own = replace(course.settings.assignments[name], **changes)
    return Course(*course.zones, replace(course.settings, assignments={name: own})).assignment(name)


@pytest.fixture(scope="module")
def ranks(course):
    return graded(course.assignment("rank"), RANKS)


@pytest.fixture(scope="module")
def losses(course):
    return graded(course.assignment("smoothed_loss"), LOSSES)


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_costs_six_points_and_shows_its_line_and_its_fix(ranks, name):
    [line] = ranks[f"slip: {name}"].rubric
    assert (line.cost, line.basis, line.group) == (6, "mend", "")
    assert line.places == (Place(None, SLIPS[name][1]),)
    assert line.fix.before != line.fix.after


@pytest.mark.parametrize("name", GENERAL)
def test_a_general_mend_costs_a_departure_and_withholds_its_fix(ranks, name):
    result = ranks[f"general: {name}"]
    [line] = result.rubric
    assert (line.cost, line.basis, line.fix) == (20, "mend", None)
    assert line.places == (Place(None, GENERAL[name][1]),)
    assert line.example.got != line.example.expected
    right_line = RANK.split("\n")[GENERAL[name][1] - 1]
    assert f'"{right_line}' not in json.dumps(msgspec.to_builtins(result.rubric))


def test_an_else_in_the_wrong_place_is_one_mend(ranks):
    assert [(line.cost, line.places[0].line) for line in ranks["early else"].rubric] == [(20, 5)]


def test_a_mend_costs_no_more_than_the_checks_that_it_puts_right(course):
    light = with_settings(course, "rank", weights={"test_counts": 85, "test_equal": 5})
    [result] = grade_sources(light, [RANKS["edge"]])
    assert [(line.basis, line.cost) for line in result.rubric] == [("mend", 5)]


def test_a_slip_does_not_hide_the_mistake_behind_it(ranks):
    found = [(line.cost, line.places[0].line) for line in ranks["both"].rubric]
    assert found == [(6, 3), (20, 2)]


def test_a_loop_that_never_ends_is_mended_or_has_a_final_score(ranks):
    [mended], [final] = ranks["endless"].rubric, ranks["hangs"].rubric
    assert (mended.basis, mended.verdict, mended.cost) == ("mend", Verdict.TIMED_OUT, 20)
    assert (final.basis, final.verdict, final.group) == ("absent", Verdict.TIMED_OUT, "")


@pytest.mark.parametrize("name", ["constant", "size", "broken stub", "broken stub, two errors"])
def test_a_placeholder_is_not_mended_into_points(ranks, name):
    assert [(line.basis, line.cost) for line in ranks[name].rubric] == [("absent", 100)]


@pytest.mark.parametrize("name", [name for name in RANKS if name.startswith("unreadable")])
def test_a_syntax_error_that_no_mend_removes_is_an_estimate(ranks, name):
    [line] = ranks[name].rubric
    assert (line.cost, line.basis, line.verdict) == (100, "estimate", Verdict.SYNTAX_ERROR)
    assert line.title == "It cannot run, because of a syntax error."
    assert line.message.startswith("Python says: ")
    assert line.group and line.places


def test_the_price_of_a_syntax_error_does_not_pass_to_other_work_with_the_same_error(course):
    helper = "def other():\n    return 1\n\n\n"
    both = [helper + RANKS[name] for name in ("unreadable", "unreadable too")]
    one, other = (replace(r, code=helper) for r in grade_sources(course.assignment("rank"), both))
    assert one.rubric[0].places == other.rubric[0].places == (Place(None, 10),)
    assert one.rubric[0].group != other.rubric[0].group
    assert set(code_fingerprints(one)).isdisjoint(code_fingerprints(other))


def test_code_that_crashes_on_every_input_gets_nothing_and_is_shown_the_line(ranks):
    [line] = ranks["crashes"].rubric
    assert (line.cost, line.basis, line.places) == (100, "estimate", (Place(None, 2),))


def test_a_change_that_fits_only_the_written_out_calls_is_no_mend(ranks):
    assert [line.basis for line in ranks["by heart"].rubric] == ["estimate"]


@pytest.mark.parametrize("name", ["guard", "package"])
def test_what_the_grader_stopped_is_for_a_person_and_is_not_mended_away(ranks, name):
    [line] = ranks[name].rubric
    assert line.basis == "estimate"


def test_exactly_the_estimates_have_a_group_and_a_function_has_at_most_one(ranks, losses):
    for name, result in (ranks | losses).items():
        estimates = [line for line in result.rubric if line.basis == "estimate"]
        grouped = [line for line in result.rubric if line.group and line.verdict != "missing"]
        assert estimates == grouped and len(estimates) <= 1, name
        assert result.score < 100, name


def test_the_marks_are_in_a_teachers_order(losses):
    scores = {name: result.score for name, result in losses.items()}
    assert scores["float"] == scores["sum"] == 80
    assert max(scores["no smoothing"], scores["nonsense"]) <= 50
    assert scores["no smoothing"] >= scores["only begun"] > scores["invented"] == 0


@pytest.mark.parametrize("hidden", ["test_smooths", "test_padding"])
def test_when_results_are_shown_changes_no_score(course, losses, hidden):
    later = graded(with_settings(course, "smoothed_loss", show={hidden: "hidden"}), LOSSES)
    assert [one.score for one in later.values()] == [one.score for one in losses.values()]


def test_a_weight_of_zero_drops_the_check(course):
    dropped = with_settings(course, "smoothed_loss", weights={"test_padding": 0})
    [result] = grade_sources(dropped, [changed(LOSS, (MEAN, "losses.mean()"))])
    assert result.score == 100
    assert [check.id for check in result.checks] == ["test_smooths", "test_changes_nothing"]


def test_a_function_must_keep_a_check(course):
    weights = dict.fromkeys(["test_counts", "test_equal", "test_empty"], 0)
    with pytest.raises(InputError, match="drops every check of rank"):
        grade_sources(with_settings(course, "rank", weights=weights), [RANK])


def test_lines_keep_the_numbers_of_the_students_cell_after_a_mend_adds_one(course, tmp_path):
    code = changed(RANK, ("= 0", "= math.floor(0.5)"), ("in scores:", "in scores"), ("< x", "> x"))
    v4, found = nbformat.v4, []
    cells = [v4.new_markdown_cell("Ranks"), v4.new_code_cell("1 +"), v4.new_code_cell(code)]
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "work.ipynb")

    grade_all(course.assignment("rank"), [single_submission(tmp_path / "work.ipynb")], found.append)

    [result] = found
    assert [line.places for line in result.rubric] == [(Place(3, n),) for n in (3, 2, 4)]
    assert result.rubric[0].fix == Fix("    for score in scores", "    for score in scores:")
    assert [(cell.cell, cell.text) for cell in result.cells] == [(3, code)]
    assert "does not define a working `rank`" in " ".join(result.notes)
