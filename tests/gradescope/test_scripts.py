"""The real zip's scripts, run in Gradescope's layout."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from confinement_support import launcher, open_folder, write
from gradescope_support import borrow_answer_key, run_autograder, unpack
from nmtkit.authoring.bundle import write_bundle
from nmtkit.cli import main
from nmtkit.course import Course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

PADDING = Course.builtin().assignment("padding")
ALL_BUT_THE_MASK = PADDING.max_score - PADDING.settings.points["padding_mask"]


@pytest.fixture
def root():
    with open_folder() as folder:
        write_bundle(PADDING, folder / "padding.zip")
        root = unpack(folder / "padding.zip", folder)
        borrow_answer_key(root, PADDING)
        yield root


def reference_with(change, folder):
    write(folder / "solution.py", f"{PADDING.reference.read_text()}\n{change}\n")
    return folder / "solution.py"


def replace_python(root, script):
    python = root / "venv/bin/python"
    python.unlink()
    write(python, f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)


def assert_not_graded(results):
    assert results["score"] == 0
    assert "not graded: tell the staff" in results["output"].lower()


def test_the_bundle_gives_what_nmtkit_grade_gives(root, tmp_path):
    submission = reference_with("def padding_mask(batch):\n    return batch > 1", tmp_path)
    assert main(["grade", "padding", str(submission), "--out", str(tmp_path / "out")]) == 0
    local = json.loads((tmp_path / "out/solution/results.json").read_text())

    results = run_autograder(root, submission)

    assert ALL_BUT_THE_MASK <= results["score"] < PADDING.max_score
    assert (results["score"], results["tests"]) == (local["score"], local["tests"])


def test_without_landlock_the_modes_that_a_run_sets_keep_every_secret(root, tmp_path):
    write(root / "submission_metadata.json", "{}")
    (root.parent / "tmp").mkdir()
    (root.parent / "tmp").chmod(0o1777)
    closed = {
        "source/kit/nmtsolutions/padding.py": "r",
        "source/kit/nmtassignments/course.toml": "r",
        "submission_metadata.json": "r",
        "submission/solution.py": "r",
        "results/results.json": "r",
        "../tmp/cases": "w",
    }
    right_if_all_are_refused = f"""
def padding_mask(batch):
    import colorsys, torch.utils.benchmark
    for name, mode in {closed}.items():
        try:
            return open("{root}/" + name, mode)
        except PermissionError:
            pass
    return batch != PAD
"""
    submission = reference_with(right_if_all_are_refused, tmp_path)
    results = run_autograder(root, submission, launcher=launcher("gradescope"))
    assert results["extra_data"]["confinement"] == ["user", "file modes", "seccomp"]
    assert results["score"] == PADDING.max_score


def test_the_late_policy_and_the_daily_cap_come_from_the_metadata(root):
    settings = root / "source/kit/nmtassignments/course.toml"
    text = f"submissions_per_day = 1\n{settings.read_text()}\n[late]\npercent_per_day = 10\n"
    settings.write_text(text)
    metadata = {
        "created_at": "2020-10-06T01:00:00Z",
        "assignment": {"due_date": "2020-10-05T12:00:00Z"},
    }
    (root / "submission_metadata.json").write_text(json.dumps(metadata))
    assert run_autograder(root, PADDING.reference)["score"] == 90

    metadata["previous_submissions"] = [{"submission_time": "2020-10-05T11:00:00Z", "score": 70}]
    (root / "submission_metadata.json").write_text(json.dumps(metadata))
    assert run_autograder(root, PADDING.reference)["score"] == 70


def test_an_empty_upload_is_the_students_to_mend(root):
    results = run_autograder(root)
    assert (results["score"], results["extra_data"]["status"]) == (0, "unreadable")


@pytest.mark.parametrize("script", ["exit 1", "kill -9 $$"], ids=["fails", "is killed"])
def test_results_are_left_if_python_dies(root, script):
    replace_python(root, script)
    assert_not_graded(run_autograder(root, PADDING.reference))
    assert "The autograder ended with status" in (root / "results/stdout").read_text()


def test_results_are_left_if_the_source_is_missing(root):
    shutil.rmtree(root / "source")
    assert_not_graded(run_autograder(root, PADDING.reference))


def test_a_grader_that_hangs_is_stopped(root):
    replace_python(root, "exec sleep 600")
    assert_not_graded(run_autograder(root, PADDING.reference, TIMEOUT_SECONDS="2"))
    assert "status 137." in (root / "results/stdout").read_text()


@pytest.mark.parametrize(
    ("limit", "seconds"), [("2400", 2360), ("100.0", 80), ("", 560), ("soon", 560)]
)
def test_grading_is_told_to_end_well_ahead_of_the_limit(root, limit, seconds):
    replace_python(root, 'for last; do :; done; echo "$last"')
    before = int(time.time())
    run_autograder(root, TIMEOUT_SECONDS=limit)
    assert before <= int((root / "results/stdout").read_text()) - seconds <= time.time()


# Brings the deadline forward to the moment when the student's code hangs, whatever the load.
CLOCK_THAT_JUMPS = """
import glob, time
real = time.time
time.time = lambda: real() + 600 * bool(glob.glob("/tmp/nmtkit-sandbox-*/scratch/{flag}"))
"""


def test_when_time_runs_short_what_was_graded_is_reported(root, tmp_path):
    flag = root.parent.name
    [packages] = root.glob("venv/lib/*/site-packages")
    write(packages / "clock.py", CLOCK_THAT_JUMPS.format(flag=flag))
    write(packages / "clock.pth", "import clock")
    hang = f"def make_batch(*a, **k):\n    open('{flag}', 'w').close()\n    while True: pass"

    results = run_autograder(root, reference_with(hang, tmp_path))

    assert results["extra_data"]["status"] == "incomplete"
    assert results["score"] == PADDING.max_score - PADDING.settings.points["make_batch"]
    assert any("NOT GRADED" in test["output"] for test in results["tests"])


def test_a_broken_hidden_test_is_the_staffs_to_read(root):
    write(root / "source/kit/nmtgraders/test_padding.py", "raise KeyError('typo')")
    results = run_autograder(root, PADDING.reference)
    assert_not_graded(results)
    assert "typo" not in json.dumps(results)
    assert "typo" in (root / "results/stdout").read_text()


def set_up(root, **environment):
    """Run setup.sh on the borrowed venv, with a pip that only prints what it is asked for."""
    [packages] = root.glob("venv/lib/*/site-packages")
    write(packages / "pip.py", "import sys; print('pip', *sys.argv[1:])")
    base = root.parent / "python-with-venv-and-libseccomp"
    write(base, "#!/bin/sh\n")
    base.chmod(0o755)
    return subprocess.run(
        ["bash", root / "source/setup.sh"],
        env={"PATH": os.defpath, "NMTKIT_PYTHON": str(base), **environment},
        capture_output=True,
        text=True,
    )


def test_setup_installs_compiles_and_grades_the_reference(root):
    done = set_up(root, NMTKIT_TORCH_INDEX_URL="file:///mirror")
    assert done.returncode == 0, done.stderr
    assert "--index-url file:///mirror torch==" in done.stdout
    assert done.stdout.endswith("Ready to grade padding. Set the autograder's points to 100.\n")
    assert list(root.glob("source/kit/nmtcourse/__pycache__/interface.*.pyc"))
    assert list(root.glob("answer_key/answers/*/mistake-*"))


def test_setup_fails_if_the_reference_does(root):
    reference = root / "source/kit/nmtsolutions/padding.py"
    write(reference, f"{reference.read_text()}\ndef pad_sequences(*a, **k):\n    return 1 / 0\n")
    done = set_up(root)
    assert "https://download.pytorch.org/whl/cpu" in done.stdout
    assert done.returncode != 0
    assert "The reference fails" in done.stderr


def test_setup_builds_on_a_python_3_13_of_its_own(root):
    # Prints what it is asked to run, and makes copies of itself in place of environments.
    stand_in = f"""#!/bin/sh
echo "$0 $*"
case "$*" in
    "-m venv "*) folder=$3 ;;
    *install_python.py*) folder={root}/python ;;
    *) exit ;;
esac
mkdir -p "$folder/bin" && cp "$0" "$folder/bin/python"
"""
    shutil.rmtree(root / "venv")
    write(root.parent / "bin/python3", stand_in)
    (root.parent / "bin/python3").chmod(0o755)
    path = f"{root.parent / 'bin'}:{os.defpath}"
    ran = subprocess.check_output(["bash", root / "source/setup.sh"], env={"PATH": path}, text=True)
    assert f"install_python.py 3.13 conda-forge {root}/python " in ran
    assert f"{root}/python/bin/python -m venv {root}/venv\n" in ran
    assert "python3 -m pip" not in ran
