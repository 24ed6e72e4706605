"""Choose, among the mends that a function's errors suggest, the one that does best."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from nmtcourse.errors import InputError
from nmtkit.marking.bench import MOST_STEPS, Bench
from nmtkit.marking.handin import Handin, Mend
from nmtkit.marking.slips import Slip, Slips, Symptom
from nmtkit.marking.trials import Trial, Trials
from nmtkit.marking.witnesses import Witness, witnesses
from nmtkit.sandbox.worker.wire import Outcome, Probe

_MOST_SYMPTOMS = 3
_MOST_SLIPS_TRIED = 16
_MOST_WITNESSES = 10


def find_slip(trials: Trials, trial: Trial, wrong_helpers: list[str]) -> Mend | None:
    parameters = trials.key.signatures.parameters(trial.function)
    slips = Slips(trial.handin, trial.function, parameters, trials.library_names)
    tried: list[Mend] = []
    for symptom in islice(_symptoms(trial), _MOST_SYMPTOMS + 1):
        fresh = (slip for slip in slips.suggested_by(symptom) if slip.mend not in tried)
        if candidates := list(islice(fresh, _MOST_SLIPS_TRIED)):
            tried += [slip.mend for slip in candidates]
            if mend := _Choice(trials, trial, wrong_helpers, symptom).among(candidates):
                return mend
    return None


def _symptoms(trial: Trial) -> Iterator[Symptom]:
    function, program = trial.function, trial.program
    if function in (*program.missing, *program.stubs):
        yield Symptom("")
        return
    yield from map(Symptom, trial.attempt.runner.loaded.failures.get(function, []))
    found: dict[object, Symptom] = {}
    for run in trial.runs:
        failure, due = run.got.failure, run.want.failure
        if failure and not (due and due.kind in failure.kinds):
            frames = (trial.handin.locate(frame.filename, frame.line) for frame in failure.frames)
            lines = [(code.cell, line) for code, line in filter(None, frames)]
            found.setdefault((failure.kind, *lines), Symptom(_error(run.got), lines))
        elif not failure and run.got.value is None and run.want.value is not None:
            found.setdefault(None, Symptom(_error(run.got)))
    yield from found.values()
    yield Symptom("wrong results")


def _error(got: Outcome) -> str:
    if got.failure:
        return f"{got.failure.kind}: {got.failure.message}"
    return "NoneType" if got.value is None else ""


class _Choice:
    def __init__(self, trials: Trials, trial: Trial, helpers: list[str], symptom: Symptom) -> None:
        self._trials = trials
        self._trial = trial
        self._helpers = helpers
        self._symptom = symptom

    def among(self, slips: list[Slip]) -> Mend | None:
        """The first of those that leave the fewest crashes and wrong results.

        Beside another mistake, a far-fetched one may get more cases right than the true one.
        """
        if len(slips) == 1 and slips[0].is_sure:
            return slips[0].mend
        spoiled = self._spoiled()
        losses: list[tuple[tuple[bool, int], Mend]] = []
        for mend, is_sure in slips:
            with suppress(InputError):
                outcomes = self._run(self._trial.handin.mended(mend), spoiled)
                wrong = [
                    got for one, got in zip(spoiled, outcomes, strict=True) if one.mismatch(got)
                ]
                if is_sure or 2 * len(wrong) < len(spoiled):
                    crashes = sum(bool(_error(got)) for got in wrong)
                    is_doubtful = bool(crashes or (wrong and not is_sure))
                    losses.append(((is_doubtful, len(wrong) + crashes), mend))
                    if not wrong:
                        break
        return min(losses, key=lambda pair: pair[0])[1] if losses else None

    def _spoiled(self) -> list[Witness]:
        """Cases that fail with this symptom, from as many checks as there are."""
        failed = [one for one in self._trial.failed if one.failure and one.failure.about_values]
        every = [w for w in witnesses(self._trials, self._trial, failed) if not w.outcome.passed]
        every = every[:: len(every) // (4 * _MOST_WITNESSES) + 1]
        outcomes = zip(every, self._run(self._trial.handin, every), strict=True)
        wrong = [(one, _error(got)) for one, got in outcomes if one.mismatch(got)]
        kind = self._symptom.error.partition(":")[0]
        found = [one for one, error in wrong if error.startswith(kind)] or [w for w, _ in wrong]
        return found[:: len(found) // _MOST_WITNESSES + 1]

    def _run(self, handin: Handin, cases: list[Witness]) -> list[Outcome]:
        function, program = self._trial.function, handin.program
        names = [name for name in self._helpers if name in program.uses[function]]
        bench = Bench(self._trials.context, program, function, self._trials.right_helpers(names))
        return bench.run([one.case for one in cases], Probe(MOST_STEPS))
