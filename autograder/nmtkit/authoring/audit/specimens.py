"""The programs that the audit grades, and what each of them is owed."""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

from nmtcourse.checking.extraction import extract_source
from nmtkit.course import Assignment
from nmtkit.course.catalogue import Mistake, combined, read_mistakes, read_solution
from nmtkit.marking.prices import mistake_price
from nmtkit.results.result import CheckResult, Result, Verdict

RIGHT, MISTAKE, PAIR, JUNK = "right solution", "mistake", "pair", "junk"

_PAIRS_FOR_EACH_SEED = 12
# Bodies that are no attempt at anything. Each must earn nothing, in every function.
_JUNK_BODIES = (
    "raise NotImplementedError",
    "raise ValueError",
    "return None",
    "return 0",
    "return 1.0",
    "return []",
    "return {}",
    "return (0, 0)",
    "return (0.0, 0.0, 0.0)",
    "return float('nan')",
    "return args[0]",
    "return undefined_name",
    "return [[2, 3] for _ in range(len(args))]",
)


@dataclass(frozen=True)
class Specimen:
    """A program, and how to find fault with the result that it got."""

    kind: str
    name: str
    source: str
    misses: Callable[[Result], Iterator[str]]
    mistakes: tuple[str, ...] = ()  # The ids of those that it makes.


def right_solutions(assignment: Assignment, outdated: Collection[str] = ()) -> dict[str, str]:
    """The name of each text. `outdated` are those set aside, because a rule has changed."""
    right: dict[str, str] = {}
    for path in (assignment.reference, *assignment.alternatives, *assignment.frozen):
        right.setdefault(read_solution(path), path.stem)
    return {source: name for source, name in right.items() if source not in outdated}


def specimens(assignment: Assignment, outdated: Collection[str] = ()) -> list[Specimen]:
    right = right_solutions(assignment, outdated).items()
    found = [Specimen(RIGHT, name, source, _short_of_full_marks) for source, name in right]
    for mistake in read_mistakes(assignment, outdated):
        for source in mistake.sources:
            misses = partial(_misjudged, assignment, mistake, source)
            found.append(Specimen(MISTAKE, mistake.id, source, misses, (mistake.id,)))
    for body in _JUNK_BODIES:
        # The `if` keeps these from being recognised as stubs, so the checks have to do the work.
        definitions = (f"def {f}(*args, **_):\n    if args: {body}\n" for f in assignment.functions)
        found.append(Specimen(JUNK, f"`{body}`", "".join(definitions), _any_points))
    return found


def untouched_functions(assignment: Assignment, outdated: Collection[str]) -> dict[str, list[str]]:
    """For each mistake's source, the functions that are still a right solution's, word for word.

    Where a caller pays for its helper's mistake, none is sure to keep its points.
    """
    functions = assignment.functions if assignment.prices_mistakes else []

    @cache
    def codes(source: str) -> dict[str, str]:
        program = extract_source(source, functions)
        return {name: program.code_of(name) for name in functions}

    return {
        source: [f for f in functions if codes(source)[f] == codes(mistake.solution)[f]]
        for mistake in read_mistakes(assignment, outdated)
        for source in mistake.sources
    }


def sampled_pairs(
    assignment: Assignment, seed: int, outdated: Collection[str] = ()
) -> list[Specimen]:
    """Other pairs under each seed. Three in four have both mistakes in one function."""
    if not assignment.prices_mistakes:
        return []
    chance = random.Random(seed)
    mistakes = read_mistakes(assignment, outdated)
    pairs = [(a, b) for a, b in combinations(mistakes, 2) if a.solution == b.solution]
    chance.shuffle(pairs)
    room = {True: _PAIRS_FOR_EACH_SEED * 3 // 4, False: _PAIRS_FOR_EACH_SEED // 4}
    found = []
    for pair in pairs:
        in_one_function = pair[0].function == pair[1].function
        ways = [chance.choice(mistake.edits) for mistake in pair]
        if room[in_one_function] and (source := combined(pair[0].solution, ways)):
            room[in_one_function] -= 1
            ids = tuple(mistake.id for mistake in pair)
            misses = partial(_overcharged, assignment, pair)
            found.append(Specimen(PAIR, " + ".join(ids), source, misses, ids))
    return found


def _failed(result: Result) -> list[CheckResult]:
    return [check for check in result.checks if check.verdict is not Verdict.PASSED]


def _lost(result: Result) -> float:
    return round(result.max_score - (result.score or 0), 2)


def _short_of_full_marks(result: Result) -> Iterator[str]:
    if lost := [check.id for check in _failed(result)]:
        yield f"fails {', '.join(lost)}"


def _any_points(result: Result) -> Iterator[str]:
    if result.score:
        functions = dict.fromkeys(check.function for check in result.checks)
        yield f"earns points on {', '.join(filter(result.score_of, functions))}"


def _misjudged(
    assignment: Assignment, mistake: Mistake, source: str, result: Result
) -> Iterator[str]:
    failed = _failed(result)
    if not any(check.function == mistake.function for check in failed):
        yield f"loses nothing on {mistake.function}"
        return
    named = [diagnosis.id for diagnosis in result.diagnoses]
    if named != [mistake.id]:
        yield f"is named as {named or 'nothing'}"
    if extra := [c.id for c in failed if not _may_fail(assignment, mistake, source, c)]:
        yield f"also fails {', '.join(extra)}"
    if assignment.prices_mistakes:
        price = mistake_price(assignment, mistake)
        if price is None:
            yield "has no severity"
        elif _lost(result) != min(price, result.max_score_of(mistake.function)):
            yield f"costs {_lost(result):g} points, and its price is {price:g}"


def _may_fail(assignment: Assignment, mistake: Mistake, source: str, check: CheckResult) -> bool:
    if check.function == mistake.function:
        return not mistake.only or check.id in mistake.only
    if assignment.prices_mistakes:
        return False
    return mistake.function in extract_source(source, assignment.functions).uses[check.function]


def _overcharged(assignment: Assignment, pair: Sequence[Mistake], result: Result) -> Iterator[str]:
    """One mistake may hide the other, so a pair may cost less than its two prices."""
    prices = [mistake_price(assignment, mistake) for mistake in pair]
    if not _failed(result):
        yield "gets full marks"
    if None not in prices and _lost(result) > (most := round(sum(filter(None, prices)), 2)):
        yield f"costs {_lost(result):g} points, and its two prices are {most:g}"
    true = {mistake.id for mistake in pair}.union(*(mistake.includes for mistake in pair))
    if untrue := [diagnosis.id for diagnosis in result.diagnoses if diagnosis.id not in true]:
        yield f"is named as {', '.join(untrue)}"
