import pytest

from grading_support import COURSE, copy_course, rewrite
from nmtkit.authoring.audit.journal import Journal
from nmtkit.authoring.audit.report import Audit
from nmtkit.authoring.audit.slips import with_a_slip
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.authoring.audit.specimens import untouched_functions
from nmtkit.cli import main
from nmtkit.course.catalogue import read_catalogue, read_mistakes
from nmtkit.marking.scope import Scope
from slow_support import slow_except

NAMES = [assignment.name for assignment in COURSE.assignments]


@pytest.mark.parametrize("name", slow_except({"bleu"}, NAMES))
def test_the_quick_audit_passes_and_every_right_solution_gets_full_marks(name):
    assignment = COURSE.assignment(name)
    journal = Journal(assignment)
    assert list(map(str, Audit(assignment, journal, quick=True).try_seed(0))) == []

    paths = assignment.reference, *assignment.frozen, *assignment.alternatives
    sources = list({path.read_text("utf-8") for path in paths})
    assert len(sources) >= 5
    results = journal.graded(sources, COURSE.settings.seed)  # The audit has just graded them.
    assert {result.score for result in results} == {100}


def test_a_tolerance_in_greedy_costs_only_the_check_on_near_ties():
    # Left to chance, this seed draws near ties for two other checks.
    greedy = COURSE.with_seed(644891144014).assignment("greedy")
    report = Audit(greedy, Journal(greedy), only=["close_counts_as_tied"])
    assert (len(report.specimens), list(map(str, report.try_seed(0)))) == (1, [])


def test_leaving_out_examples_and_untouched_functions_changes_no_mark():
    bleu = COURSE.assignment("bleu")
    right = untouched_functions(bleu, ())
    mistakes = read_mistakes(bleu)[::12]
    sources = [mistake.source for mistake in mistakes]
    for mistake in mistakes:
        assert {*bleu.functions} - {*right[mistake.source]} == {mistake.function}

    def marks(scope):
        results = grade_sources(bleu, sources, scope=scope)
        return [[(line.mistake, line.cost, line.checks) for line in r.rubric] for r in results]

    assert marks(Scope("score", right)) == marks(Scope())


def test_a_slip_goes_above_the_decorator_of_an_inner_function():
    source = "def f(x):\n    @cache\n    def g():\n        return x\n    return g()\n"
    assert dict(with_a_slip(source, "f"))["the blank's raise"].split("\n")[1:3] == [
        "    raise NotImplementedError",
        "    @cache",
    ]


@pytest.mark.parametrize("name", NAMES)
def test_every_entry_edits_a_frozen_solution(name):
    assignment = COURSE.assignment(name)
    catalogue = read_catalogue(assignment)
    assert catalogue.set_aside == {}
    assert {mistake.function for mistake in catalogue.mistakes} == set(assignment.functions)
    frozen = {path.read_text("utf-8") for path in assignment.frozen}
    assert {mistake.solution for mistake in catalogue.mistakes} == frozen


def test_the_catalogue_is_large_and_gives_no_code():
    mistakes = [mistake for each in COURSE.assignments for mistake in read_mistakes(each)]
    assert len(mistakes) >= 985
    for mistake in mistakes:
        assert all(new not in mistake.nudge for new in mistake.source.splitlines() if len(new) > 12)


def test_a_weakened_check_and_a_wrong_alternative_fail_the_audit(tmp_path, capsys):
    root = copy_course(tmp_path)
    rewrite(
        root / "autograder/nmtgraders/test_greedy.py", "student.always(rules.encodes_once)", "pass"
    )
    wrong = next(m for m in read_mistakes(COURSE.assignment("greedy")) if m.id == "dropout_left_on")
    (root / "solutions/nmtsolutions/alternatives/greedy/not_right.py").write_text(wrong.source)
    # The sum of checks pays junk for a check that cannot fail.
    rewrite(root / "assignments/course.toml", 'method = "mistakes"', 'method = "checks"')

    programs = ["encodes_at_every_step", "not_right", "`return None`"]
    assert main(["audit", "greedy", "--course", str(root), "--only", *programs]) == 1

    printed = capsys.readouterr().out
    assert "MISS mistake encodes_at_every_step" in printed
    assert "MISS right solution not_right" in printed
    assert "MISS junk `return None`" in printed
