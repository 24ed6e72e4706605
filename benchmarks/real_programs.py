"""Mends on real students' programs, for two exercises that have no catalogue of mistakes.

    python benchmarks/real_programs.py data.zip [--every N] [--show]

The programs are by students of the National University of Singapore. Hu, Ahmed, Mechtaev, Leong and
Roychoudhury published them with "Re-factoring based Program Repair applied to Programming
Assignments" (ASE 2019), as `data.zip` of github.com/githubhuyang/refactory (LGPL-3.0). Download it
from there. The hidden checks are the course's own calls, as plain asserts.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.commands.options import available_cores
from nmtkit.course import Course
from nmtkit.results.result import Result

# For each function: its folder, and its rules, each with a pattern for the calls that it covers.
EXERCISES = {
    "search": (
        "question_1",
        [
            (20, "An empty sequence gives 0.", r"\[\]|\(\)\)"),
            (20, "A value above all the others goes at the end.", r"search\(42,"),
            (20, "A value that is there already goes before its equal.", r"search\((5|10),"),
            (40, "The result is the position at which the value belongs.", ""),
        ],
    ),
    "sort_age": (
        "question_4",
        [
            (20, "An empty list gives an empty list.", r"\(\[\]\)"),
            (80, "Older people come first.", ""),
        ],
    ),
}
CHECK = '''

@points("{function}", {points})
def test_rule_{number}(student):
    """{rule}"""
'''


def texts(data: ZipFile, pattern: str) -> list[str]:
    names = sorted(name for name in data.namelist() if re.search(pattern, name))
    return [data.read(name).decode() for name in names]


def hidden_checks(data: ZipFile, function: str) -> str:
    folder, rules = EXERCISES[function]
    calls, answers = (texts(data, f"{folder}/ans/{kind}_") for kind in ("input", "output"))
    left = {call.strip(): answer.strip() for call, answer in zip(calls, answers, strict=True)}
    checks = []
    for number, (points, rule, pattern) in enumerate(rules):
        own = [call for call in left if re.search(pattern, call)]
        header = CHECK.format(function=function, points=points, number=number, rule=rule)
        checks.append(header + "".join(f"    assert student.{c} == {left.pop(c)}\n" for c in own))
    return "from nmtkit.checks import points\n" + "".join(reversed(checks))


def make_course(data: ZipFile, root: Path) -> Course:
    """As the manual says. The limit is short because many of the programs never end."""
    subprocess.run([sys.executable, "-m", "nmtkit", "init", root], check=True, capture_output=True)
    path = root / "assignments/course.toml"
    settings = re.sub(r"call_seconds = \d+", "call_seconds = 0.5", path.read_text())
    for function, (folder, _) in EXERCISES.items():
        settings += f'\n[assignments.{function}]\ntitle = "{function}"\npoints.{function} = 100\n'
        [reference] = texts(data, rf"{folder}/code/reference/.*\.py")
        (root / f"solutions/nmtsolutions/{function}.py").write_text(reference)
        (root / f"autograder/nmtgraders/test_{function}.py").write_text(
            hidden_checks(data, function)
        )
    path.write_text(settings)
    return Course.at(root)


def is_mended(result: Result) -> bool:
    return any(line.basis == "mend" and line.places for line in result.rubric)


def row(function: str, right: list[Result], wrong: list[Result]) -> str:
    failing = [result for result in wrong if result.rubric]
    mended = list(filter(is_mended, failing))
    others = [result for result in failing if not is_mended(result)]
    cells = [
        function,
        f"{sum(result.score == 100 for result in right)} of {len(right)}",
        f"{len(failing)} of {len(wrong)}",
        f"{len(mended)} ({len(mended) / (len(failing) or 1):.0%})",
        *(
            f"{mean(one.score or 0 for one in part):.0f}" if part else ""
            for part in (mended, others)
        ),
    ]
    return f"| {' | '.join(cells)} |"


def show(source: str, result: Result) -> None:
    print(f"{source}\n# {result.score}")
    for line in result.rubric:
        print(
            f"# -{line.cost:g} {line.basis}, {[place.line for place in line.places]}: {line.title}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one wrong program in so many")
    parser.add_argument("--show", action="store_true", help="list every wrong program")
    parser.add_argument("--jobs", type=int, default=available_cores())
    args = parser.parse_args()
    header = ["Exercise", "Right: 100", "Wrong: fail a check", "Of those, mended"]
    header += ["Mean score, mended", "Mean score, others"]
    rows = [f"| {' | '.join(header)} |", f"{'| --- ' * len(header)}|"]
    with ZipFile(args.data) as data, TemporaryDirectory() as folder:
        course = make_course(data, Path(folder, "course"))
        for function, (question, _) in EXERCISES.items():
            right, wrong = (
                texts(data, rf"{question}/code/{k}/.*\.py") for k in ("correct", "wrong")
            )
            wrong = wrong[args.every - 1 :: args.every]
            results = grade_sources(course.assignment(function), right + wrong, args.jobs)
            for pair in zip(wrong, results[len(right) :], strict=True) if args.show else ():
                show(*pair)
            rows.append(row(function, results[: len(right)], results[len(right) :]))
    print("\n".join(rows))


if __name__ == "__main__":
    main()
