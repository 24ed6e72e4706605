"""What `grader.check` shows: which failure, in which words, and for which kinds of exercise."""

import sys
import time

import pytest
import torch
from otter.test_files.exception_test import ExceptionTestFile

from handout_support import COURSE, NAMES, TEMPLATE, as_notebook
from nmtcourse import Hypothesis
from nmtcourse.checking import handout, pasteable
from nmtcourse.checking.exercise import run_exercise
from nmtcourse.checking.grader import Grader
from nmtcourse.checking.problems import Kind
from nmtcourse.checking.public import Call
from nmtcourse.checking.time_limit import StoppedError, run_for_at_most
from nmtcourse.checking.values import difference, to_plain
from nmtcourse.errors import InputError
from slow_support import slow_except

CHECKS = """
def test_doubles(Pair):
    from nmtcourse.checks import call, require, rule
    require(Pair=Pair)
    with rule("It doubles."):
        call(Pair().double, 2).returns(4)

def test_halves(Pair):
    from nmtcourse.checks import call, require, rule, when
    require(Pair=Pair)
    with rule("It halves."):
        call(Pair().halve, 5).returns(2.5, hint=when(2, "Is it rounded?"))
"""
BLANK = "raise NotImplementedError"
SWALLOWS_ERRORS = "while True:\n   try:\n    sum(range(100))\n   except:\n    pass"


@pytest.fixture
def check(monkeypatch):
    monkeypatch.setattr(pasteable, "_kept", None)

    def check(double, halve):
        source = f"class Pair:\n def double(self, x):\n  {double}\n def halve(self, x):\n  {halve}"
        return run_exercise("Pair", CHECKS, as_notebook(source, monkeypatch), seconds=0.3)

    return check


def test_a_failure_gives_the_rule_the_call_and_both_values(check):
    assert repr(check("print('x is', x); return 5", "return x / 2")).split("\n") == [
        "Pair: 1 of 2 public checks failed.",
        "Rule:     It doubles.",
        "Called:   pair.double(2)",
        "Expected: 4",
        "Got:      5",
        "Printed:  x is 2",
    ]


@pytest.mark.parametrize("name", slow_except({"training", "beam_search", "attention"}, NAMES))
def test_each_called_line_runs_when_pasted(name, monkeypatch):
    names = as_notebook(COURSE.assignment(name).reference.read_text("utf-8"), monkeypatch)
    monkeypatch.setattr(handout, "HANDOUT", TEMPLATE)
    monkeypatch.setattr(pasteable, "_kept", None)
    names["grader"], lines, result = Grader(name), [], Call.result

    def noting_result(call):
        chance, got = torch.get_rng_state(), result(call)
        lines.append((str(call).split("\n")[0], chance, to_plain(got)))
        return got

    monkeypatch.setattr(Call, "result", noting_result)
    for exercise in handout.graded_functions(name):
        assert names["grader"].check(exercise, names).passed_all
    assert len(lines) > 5
    printed = []
    names["print"] = lambda value: printed.append(to_plain(value))
    for line, chance, got in lines:
        torch.set_rng_state(chance)
        exec(line if line.startswith("with ") else f"print({line})", names)
        assert difference(printed.pop(), got) is None, line


def test_a_difference_in_a_hypothesis_is_named_by_its_field():
    got, want = to_plain([Hypothesis([2, 5], 0.0, 0.0)]), to_plain([([2, 4], 0.0, 0.0)])
    assert difference(got, want) == "result[0].tokens[1] is 5, not 4."
    assert difference(want, got) == "result[0].tokens[1] is 4, not 5."


def test_a_ruled_out_call_is_given_its_line(monkeypatch):
    checks = """
def test_it(f):
    from nmtcourse.checks import call, ruled_out
    with ruled_out("json", "math.floor"):
        call(f).returns(1)
"""
    for call in ("json.loads('1')", "down(1.5)"):
        source = f"import json\nfrom math import floor as down\ndef f():\n    return {call}"
        [failure] = run_exercise("f", checks, as_notebook(source, monkeypatch)).failures
        assert "which is ruled out here.\nAt:       line 4 of the cell of f" in failure.text


def test_a_blank_exercise_says_so_once(check):
    result = check(BLANK, BLANK)
    assert repr(result).count("Not started") == result._repr_html_().count("Not started") == 1
    assert (result.passed_all, result.score, result.possible) == (False, 0, 1)


@pytest.mark.parametrize(
    ("double", "halve", "shown"),
    [
        ("return 5", "return x // 2", "Is it rounded?"),
        ("return 5", "return x / 0", "Pair.halve raised ZeroDivisionError"),
        ("return 5", "while True: pass", "Pair.halve ran for too long"),
        ("return 5", SWALLOWS_ERRORS, "Pair.halve ran for too long"),
        ("return 5", "raise SystemExit", "Pair.halve raised SystemExit"),
        (BLANK, "return 7", "Got:      7"),
        ("return 5", "return 7", "Got:      5"),
    ],
)
def test_the_most_useful_failure_is_shown_in_full(check, double, halve, shown):
    in_full, _, other = check(double, halve).explanation()
    assert shown in in_full and other.startswith("- ")


def test_torchs_own_error_is_not_called_not_started(check):
    [failure] = check("import torch; torch.nn.Module()(x)", "return x / 2").failures
    assert failure.kind is Kind.CRASHED


def test_a_students_text_stays_text(check):
    assert "&lt;b&gt;" in check("return '<b>'", "return x / 2")._repr_html_()


def test_a_loop_that_waits_or_catches_errors_is_stopped():
    def waits():
        while True:
            try:
                time.sleep(0.01)
            except Exception:
                continue

    with pytest.raises(StoppedError):
        run_for_at_most(0.05, waits)


def test_a_slow_import_does_not_count(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time\ntime.sleep(0.5)\nDONE = True")
    monkeypatch.syspath_prepend(tmp_path)
    run_for_at_most(0.05, lambda: __import__("slow_library"))
    assert sys.modules.pop("slow_library").DONE


def test_a_warm_up_is_checked_and_is_not_graded(tmp_path, monkeypatch):
    for name in ("graded.py", "warmups/Pair.py"):
        (tmp_path / "tests/unit" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tests/unit" / name).write_text(CHECKS)
    (tmp_path / "only.py").write_text("class Pair: pass")
    monkeypatch.setattr(handout, "HANDOUT", tmp_path)
    grader = Grader("unit")

    for name in ("Pair", "warmups/Pair"):
        assert "Pair is not defined yet" in repr(grader.check(name))
    assert list(grader.check_all().results) == handout.graded_functions("unit") == ["graded"]
    assert handout.assignment_of(tmp_path / "only.py") is None
    with pytest.raises(InputError, match="It has: graded, Pair"):
        grader.check("pair")


def test_otter_itself_can_run_the_files(monkeypatch):
    source = COURSE.assignment("bleu").reference.read_text(encoding="utf-8")
    checks = ExceptionTestFile.from_file(str(TEMPLATE / "tests/bleu/corpus_bleu.py"))
    checks.run(as_notebook(source, monkeypatch))
    assert checks.passed_all and checks.test_cases
