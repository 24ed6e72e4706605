"""How far the grader's scores are from markers' scores, on realistic wrong attempts.

    python benchmarks/marking.py [--show] [FILE...]

Each file of `attempts/` holds model-written attempts at one assignment, with the marks that models
gave them without seeing the grader's scores. An attempt's `code` is put after the reference
solution, so it holds only the functions that it changes.
"""

import argparse
import ast
import re
from collections import Counter
from pathlib import Path
from statistics import mean

import msgspec

from nmtkit.authoring.audit.sources import grade_sources
from nmtkit.commands.options import available_cores
from nmtkit.course import Course
from nmtkit.results.result import Result

FAR = 20


class Attempt(msgspec.Struct):
    name: str
    faults: list[str]
    marks: list[float]
    code: str
    kind: str = ""  # "slip", "unfinished" or "misunderstanding"; else it goes by its faults.

    @property
    def group(self) -> str:
        return self.kind or ("one mistake", "two", "three or more")[min(len(self.faults), 3) - 1]

    def source(self, reference: str) -> str:
        """The reference, less the graded functions that this attempt has of its own."""
        own = re.findall(r"(?m)^(?:def|class) (\w+)", self.code)
        kept = [node for node in ast.parse(reference).body if getattr(node, "name", "") not in own]
        return f"{ast.unparse(ast.Module(kept, []))}\n\n{self.code}"


class Attempts(msgspec.Struct):
    assignment: str
    attempt: list[Attempt]


def graded(path: Path, jobs: int) -> list[tuple[Attempt, Result]]:
    listed = msgspec.toml.decode(path.read_bytes(), type=Attempts)
    assignment = Course.builtin().assignment(listed.assignment)
    reference = assignment.reference.read_text(encoding="utf-8")
    sources = [attempt.source(reference) for attempt in listed.attempt]
    return list(zip(listed.attempt, grade_sources(assignment, sources, jobs), strict=True))


def distance(attempt: Attempt, result: Result) -> float:
    return (result.score or 0) - mean(attempt.marks)


def show(attempt: Attempt, result: Result) -> None:
    print(f"{attempt.name}: {result.score}, markers {mean(attempt.marks):.0f}")
    print(f"    has:  {'; '.join(attempt.faults)}")
    for line in result.rubric:
        what = line.mistake or f"({line.basis}: {line.title[:70]})"
        print(f"    told: {line.function} -{line.cost:g} {what}")
        for place in line.places:
            print(f"      at: {result.cells[0].text.splitlines()[place.line - 1].strip()}")


def both_named(pairs: list[tuple[Attempt, Result]]) -> list[bool]:
    """For each function with exactly two faults. A fault's text starts with its function."""
    found = []
    for attempt, result in pairs:
        faults = Counter(fault.partition(":")[0] for fault in attempt.faults)
        names = Counter(line.function for line in result.rubric if line.mistake)
        found += [names[function] >= 2 for function, count in faults.items() if count == 2]
    return found


def row(name: str, pairs: list[tuple[Attempt, Result]]) -> str:
    distances = [abs(distance(*pair)) for pair in pairs]
    singles = [bool(result.diagnoses) for attempt, result in pairs if len(attempt.faults) == 1]
    lines = [line for _, result in pairs for line in result.rubric]
    cells = [
        *(name, len(pairs), f"{mean(distances):.1f}", sum(far > FAR for far in distances)),
        *(f"{sum(named)} of {len(named)}" for named in (singles, both_named(pairs))),
        f"{sum(bool(line.places) for line in lines)} of {len(lines)}",
        sum(result.score == result.max_score for _, result in pairs),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="list every attempt")
    parser.add_argument("--jobs", type=int, default=available_cores())
    args = parser.parse_args()
    files = args.files or sorted(Path(__file__).with_name("attempts").glob("*.toml"))
    by_file = {path.stem: graded(path, args.jobs) for path in files}
    every = [pair for pairs in by_file.values() for pair in pairs]
    for pair in every if args.show else ():
        show(*pair)
    header = ["Set", "Attempts", "Mean distance", f"Over {FAR}", "One slip: named"]
    header += ["Two in a function: both named", "With a line", "Full marks"]
    print(f"| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    groups = sorted({attempt.group for attempt, _ in every})
    by_group = {group: [pair for pair in every if pair[0].group == group] for group in groups}
    for name, pairs in (by_file | by_group | {"all": every}).items():
        print(row(name, pairs))


if __name__ == "__main__":
    main()
