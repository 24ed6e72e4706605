"""Look for up to three general mends that together make a function's unexplained failures go away.

Each candidate first meets a few failing cases. One that gets some of them right meets the rest, and
if it leaves fewer wrong it is a place to go on from.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest

from msgspec.structs import replace

from nmtcourse.errors import InputError
from nmtkit.checks.outcomes import CheckOutcome
from nmtkit.checks.runs import Run, wrong_value
from nmtkit.marking.bench import MOST_STEPS, Bench
from nmtkit.marking.changes import Changes
from nmtkit.marking.handin import Handin, Mend
from nmtkit.marking.known import undoing
from nmtkit.marking.search import Variants
from nmtkit.marking.trials import Trial, Trials
from nmtkit.marking.witnesses import Witness, witnesses
from nmtkit.sandbox.worker.definitions import definitions_in
from nmtkit.sandbox.worker.wire import Definition, Outcome, Probe

# The budget is counted in runs and not in time, so that a result never depends on the machine.
_RUNS = 11_000
_RUNS_FOR_A_CANDIDATE = 2  # To compile it costs as much.
_WEIGHT_OF_TENSORS, _WEIGHT_OF_MODELS = 1.5, 6  # A run with those counts as so many.
_STEPS_IN_A_RUN = {False: 1_000, True: 50}  # By whether they are steps with tensors.
_SHARE_FOR_ONE_PROGRAM = 0.6  # Of the budget that is left.
_STEPS_TO_SPARE = 30  # A candidate may take so many times the steps of the code before the mend.
_MOST_MENDS = 3
_MOST_PROGRAMS = 6
_MOST_WITNESSES = 14  # Of those that fail, and again of those that pass.
_FIRST_WITNESSES = {False: 3, True: 2}
_LONGEST_DEFINITION = 10_000  # Characters.


@dataclass(frozen=True)
class MendStep:
    handin: Handin  # Before the mend.
    mend: Mend
    before: dict[Witness, Outcome]  # The cases that were wrong, and what they gave.
    fixed: list[Witness]  # Those that the mend put right.


@dataclass(frozen=True)
class _State:
    steps: tuple[MendStep, ...]
    wrong: dict[Witness, Outcome]
    loss: float = field(compare=False)


def find_mends(
    trials: Trials, trial: Trial, failed: list[CheckOutcome], named: Variants
) -> Iterator[tuple[MendStep, ...]]:
    """Those that put all of these checks right, as they are found; then the best that puts one."""
    return _Search(trials, trial, witnesses(trials, trial, failed, named), named).run()


class _Search:
    def __init__(self, trials: Trials, trial: Trial, every: list[Witness], named: Variants) -> None:
        self._trials = trials
        self._trial = trial
        self._patch = undoing(named)
        has_models = any("nmtcourse." in line for one in every for line in one.case.imports)
        self._has_tensors = has_models or any("torch" in repr(one.case) for one in every)
        self._weight = _WEIGHT_OF_MODELS if has_models else _WEIGHT_OF_TENSORS**self._has_tensors
        self._left = float(_RUNS)
        self._most_steps = MOST_STEPS
        self._bench = self._bench_for(trial.handin)
        before = self._run(every, None)
        if not any(got.failure and not one.want.failure for one, got in before.items()):
            longest = max((got.steps for got in before.values()), default=0)
            self._most_steps = min(_STEPS_TO_SPARE * (1 + longest), MOST_STEPS)
        self._left = float(_RUNS)
        wrong = _wrong(before)
        failing = [one for one in wrong if not one.outcome.passed]
        right = [one for one in every if one not in wrong]
        self._start = {one: wrong[one] for one in _some(failing)}
        self._few = [*self._start, *_some(right)]
        self._rest = [one for one in (*failing, *right) if one not in self._few]

    def run(self) -> Iterator[tuple[MendStep, ...]]:
        waiting = [_State((), self._start, _loss(self._start))] if self._start else []
        seen: list[_State] = []
        for _ in range(_MOST_PROGRAMS):
            if not waiting or self._left <= 0 or self._bench.is_spent:
                break
            state = min(waiting, key=lambda one: (one.loss, len(one.steps)))
            waiting.remove(state)
            with suppress(InputError):
                for found in self._next_to(state):
                    if not found.wrong:
                        yield found.steps
                    elif all(found.wrong != other.wrong for other in seen):
                        seen.append(found)
                        waiting += [found] * (len(found.steps) < _MOST_MENDS)
        partial = [one for one in seen if self._puts_a_check_right(one)]
        if partial:
            yield min(partial, key=lambda one: (len(_checks(one.wrong)), len(one.steps))).steps

    def _puts_a_check_right(self, state: _State) -> bool:
        are_needed = all(step.fixed for step in state.steps)
        return are_needed and _checks(state.wrong) < _checks(self._start) and not self._is_plain()

    def _is_plain(self) -> bool:
        """With written-out cases alone, a part of them is too little evidence."""
        return bool(self._trials.varied(self._trial.function))

    def _next_to(self, state: _State) -> Iterator[_State]:
        handin = self._trial.handin
        if state.steps:
            handin = state.steps[-1].handin.mended(state.steps[-1].mend)
            self._bench = self._bench_for(handin)
        enough = self._left * (1 - _SHARE_FOR_ONE_PROGRAM)
        first = list(state.wrong)[: _FIRST_WITNESSES[self._has_tensors]]
        for mend, edited in self._candidates(handin, state):
            if self._left < enough or self._bench.is_spent:
                return
            self._left -= _RUNS_FOR_A_CANDIDATE
            got = self._run(first, edited)
            wrong = _wrong(got)
            if len(wrong) < len(first):
                wrong |= _wrong(self._run([one for one in self._few if one not in got], edited))
                loss = _loss(wrong)
            else:  # It may at least get past a crash.
                loss = state.loss - (_loss(wrong) < _loss({w: state.wrong[w] for w in first})) / 2
                wrong = state.wrong | wrong
            if loss < state.loss and (wrong or self._holds_up(edited)):
                fixed = [one for one in state.wrong if one not in wrong]
                yield _State(
                    (*state.steps, MendStep(handin, mend, state.wrong, fixed)), wrong, loss
                )

    def _holds_up(self, edited: Definition) -> bool:
        """On the other showable cases, and on varied ones where the tests only write cases out."""
        if _wrong(self._run(self._rest, edited)):
            return False
        answers = self._trials.varied(self._trial.function)
        outcomes = self._outcomes(answers, edited)
        runs = (Run(one.case, got, one.want) for one, got in zip(answers, outcomes, strict=True))
        return not any(map(wrong_value, runs))

    def _candidates(self, handin: Handin, state: _State) -> Iterator[tuple[Mend, Definition]]:
        ranked: list[tuple[int, Definition, Callable[[], Mend]]] = []
        for definition in definitions_in(handin.program, self._trial.function):
            if changes := self._changes(handin, definition, state):
                ranked += [(rank, definition, make) for rank, make in changes.ranked()]
        tried = {definition.text for _, definition, _ in ranked}
        for _, definition, make in sorted(ranked, key=lambda one: one[0]):
            mend = make()
            old, new = handin.codes[mend.cell].lines, mend.cells[mend.cell]
            first = definition.line + handin.program.sources[definition.filename].offset - 1
            last = first + definition.text.count("\n") + 1 + len(new) - len(old)
            if (text := "\n".join(new[first:last])) not in tried:
                tried.add(text)
                yield mend, replace(definition, text=text)

    def _changes(self, handin: Handin, definition: Definition, state: _State) -> Changes | None:
        found = handin.locate(definition.filename, definition.line)
        if not found or len(definition.text) > _LONGEST_DEFINITION:
            return None
        code, line = found
        frames = (got.failure.frames for got in state.wrong.values() if got.failure)
        crashes = [
            frame.line + line - definition.line
            for frame in reversed(next(frames, []))
            if definition.holds(frame)
        ]
        _, function = replace(definition, line=line).parse()
        return Changes(code, function, self._has_tensors, crashes)

    def _bench_for(self, handin: Handin) -> Bench:
        helpers = self._trial.attempt.runner.helpers
        return Bench(self._trials.context, handin.program, self._trial.function, helpers)

    def _run(self, cases: list[Witness], edited: Definition | None) -> dict[Witness, Outcome]:
        return dict(zip(cases, self._outcomes(cases, edited), strict=True))

    def _outcomes(self, cases: Sequence[Witness | Run], edited: Definition | None) -> list[Outcome]:
        probe = Probe(self._most_steps, edited)
        outcomes = self._bench.run([one.case for one in cases], probe, self._patch)
        runs = sum(1 + got.steps / _STEPS_IN_A_RUN[self._has_tensors] for got in outcomes)
        self._left -= runs * self._weight
        return outcomes


def _wrong(outcomes: dict[Witness, Outcome]) -> dict[Witness, Outcome]:
    return {one: got for one, got in outcomes.items() if one.mismatch(got)}


def _loss(wrong: dict[Witness, Outcome]) -> float:
    """A crash, or no result, is further from right than a wrong result is."""
    return sum(2 if got.failure or got.value is None else 1 for got in wrong.values())


def _checks(wrong: dict[Witness, Outcome]) -> set[str]:
    return {one.outcome.check.id for one in wrong}


def _some(every: list[Witness]) -> list[Witness]:
    """The first of each check, then the second of each, and so on."""
    by_check: dict[str, list[Witness]] = {}
    for one in every:
        by_check.setdefault(one.outcome.check.id, []).append(one)
    in_turn = (one for turn in zip_longest(*by_check.values()) for one in turn if one)
    return list(in_turn)[:_MOST_WITNESSES]
