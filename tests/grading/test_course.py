"""Settings reach the grades, and a fault of the course or the grader is never a student's."""

import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grading_support import COURSE, copy_course, edited, failures, rewrite
from nmtcourse.errors import InputError
from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.course import Course
from nmtkit.grading import pool
from nmtkit.grading.fingerprints import provenance
from nmtkit.grading.pool import _dispatch, grade_all
from nmtkit.grading.tasks import JudgeSettings
from nmtkit.intake import single_submission
from nmtkit.marking.prices import share_out
from nmtkit.results.result import Status, Verdict

GREEDY = COURSE.assignment("greedy")


@pytest.fixture
def root(tmp_path):
    return copy_course(tmp_path / "NMT [$HOME]")


def test_each_assignment_is_worth_a_hundred():
    assert [assignment.max_score for assignment in COURSE.assignments] == [100] * len(
        COURSE.assignments
    )


@given(st.integers(0, 10**5), st.lists(st.floats(0.1, 50), min_size=1, max_size=30))
def test_shares_add_up_exactly_and_are_fair(hundredths, weights):
    shares = share_out(hundredths / 100, weights)
    assert round(sum(shares) * 100) == hundredths
    assert shares == pytest.approx(
        [hundredths / 100 * w / sum(weights) for w in weights], abs=0.011
    )


def test_points_and_visibility_come_from_the_settings(root):
    settings = 'points = { trim_at_eos = 1, greedy_decode = 6.5 }\nvisibility = "after_due_date"\n'
    settings += 'show = { trim_at_eos = "visible", test_trims_after_eos = "hidden" }'
    rewrite(
        root / "assignments/course.toml",
        "points = { trim_at_eos = 15, greedy_decode = 85 }",
        settings,
    )
    wrong_helper = edited("greedy", ("index(EOS) + 1", "index(EOS)"))
    result, wrong = grade_sources(
        Course.at(root).assignment("greedy"), [edited("greedy"), wrong_helper]
    )

    [line] = wrong.rubric  # It fails a hidden check first, and then visible ones.
    assert (line.mistake, line.visibility) == ("trim_drops_eos", "visible")
    assert line.checks[0] == "test_trims_after_eos"
    assert result.score == result.max_score == 7.5
    assert [check.visibility for check in result.checks[:5]] == [
        *["hidden", "visible", "visible", "visible", "after_due_date"]
    ]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("format = 1", "format = 2", "Upgrade"),
        ("format = 1", 'format = "1"', r"Expected `int`.*\$.format"),
        (
            '\nvisibility = "visible"',
            '\nvisibility = "soon"',
            "choices are visible, after_due_date",
        ),
        ("trim_at_eos = 15", "trim_at_eos = -1", r"\[assignments.greedy\]"),
        ("call_seconds", "call_secs", "unknown field `call_secs`"),
        ("seed = ", "seed  ", "line 8"),
    ],
)
def test_bad_settings_name_their_cause(root, old, new, says):
    rewrite(root / "assignments/course.toml", old, new)
    with pytest.raises(InputError, match=says):
        Course.at(root)


def test_checks_that_cannot_load_stop_the_run_before_any_grade(root):
    rewrite(root / "assignments/course.toml", "trim_at_eos = 15", "trim_at_end = 15")
    with pytest.raises(InputError, match="trim_at_end"):
        grade_sources(Course.at(root).assignment("greedy"), [edited("greedy")])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("solutions/nmtsolutions/greedy.py", "    end = ", "    1 / 0\n    end = "),
        ("autograder/nmtgraders/test_greedy.py", "cases.one_eos", "cases.misspelt"),
    ],
)
def test_a_broken_reference_or_check_is_one_refusal(root, path, old, new):
    rewrite(root / path, old, new)
    with pytest.raises(InputError, match=r"ZeroDivisionError|misspelt"):
        grade_sources(Course.at(root).assignment("greedy"), [edited("greedy")])


def test_past_the_deadline_checks_are_not_graded_rather_than_wrong():
    results = []
    grade_all(GREEDY, [single_submission(GREEDY.reference)], results.append, deadline=time.time())
    assert results[0].status is Status.INCOMPLETE
    assert {check.verdict for check in results[0].checks} == {Verdict.NOT_GRADED}


def test_provenance_follows_the_seed_the_points_and_the_checks(root):
    def now(seed=None):
        assignment = Course.at(root).with_seed(seed).assignment("greedy")
        return provenance(assignment, single_submission(GREEDY.reference))

    seen = [now(), now(seed=1)]
    assert now() == seen[0] == provenance(GREEDY, single_submission(GREEDY.reference))
    for path, old, new in [
        ("assignments/course.toml", "trim_at_eos = 15", "trim_at_eos = 16"),
        ("autograder/nmtgraders/cases/greedy.py", "@family(2)", "@family(3)"),
        ("solutions/nmtsolutions/mistakes/greedy.toml", "A slice", "Any slice"),
    ]:
        rewrite(root / path, old, new)
        seen.append(now())
    assert len(set(seen)) == 5


def test_an_absent_device_is_a_clear_error():
    torch = pytest.importorskip("torch")
    absent = "cuda" if torch.backends.mps.is_available() else "mps"
    with pytest.raises(InputError, match=f"finds no {absent} device"):
        grade_sources(GREEDY, [edited("greedy")], device=absent)


def test_workers_for_real_hardware_start_afresh_and_answer():
    # "cpu:0" is a real device that is not the default, so it takes the path that a GPU would.
    submissions = [single_submission(GREEDY.reference)]
    [(_, result)] = _dispatch(
        JudgeSettings(GREEDY, device="cpu:0"), submissions, jobs=1, secrets=()
    )
    assert result.score == 100


@pytest.mark.gpu
def test_real_cuda_gives_the_simulations_scores():
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA device")
    sources = [edited("greedy"), edited("greedy", ("SOS, device=src.device)", "SOS)"))]
    real, simulated = (grade_sources(GREEDY, sources, device=name) for name in ("cuda", "cpu"))
    assert [r.score for r in real] == [r.score for r in simulated] == [100, 94]
    assert [r.flags for r in real] == [(), ()]  # The real GPU agreed about every check.
    assert failures(real[1])[0].id == "test_decodes_on_the_models_device"


def test_the_real_devices_verdicts_count_where_they_differ(monkeypatch):
    # The CPU stands in for the hardware. It accepts a tensor that is made without a device.
    monkeypatch.setattr(pool, "require_device", lambda device: None)
    sources = [edited("greedy", ("    model.eval()\n", ""))]
    sources += [edited("greedy", ("SOS, device=src.device)", "SOS)"))]
    agreed, differing = grade_sources(GREEDY, sources, device="cpu:0")
    assert (agreed.score, agreed.flags) == (grade_sources(GREEDY, sources[:1])[0].score, ())
    assert (differing.score, "Its verdicts count" in differing.flags[0]) == (100, True)


def test_the_hidden_tests_run_by_hand_under_pytest(tmp_path):
    submission = tmp_path / "dropout_left_on.py"
    submission.write_text(edited("greedy", ("    model.eval()\n", "")))
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", GREEDY.hidden_tests]
    output = subprocess.run(
        [*command, f"--submission={submission}"], capture_output=True, text=True
    )
    assert "2 failed, 18 passed" in output.stdout  # The scripted model and the real one notice.
    assert "expected evaluation mode, got training mode" in output.stdout


def test_the_judging_side_never_imports_torch():
    imports = "import nmtkit.grading.judge, nmtgraders.test_experiments, nmtgraders.test_training"
    check = f"{imports}, sys; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
