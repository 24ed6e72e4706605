"""One program's way through an assignment's checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nmtkit.checks.cases import Family
from nmtkit.checks.key import AnswerKey
from nmtkit.checks.runs import Run
from nmtkit.sandbox.runner import Runner


@dataclass
class Attempt:
    """Keeps every run, so that checks share them and no case is run twice."""

    runner: Runner
    key: AnswerKey
    patch: str = ""  # See `Calls`.
    needs_right_values: bool = True  # If not, `always` judges whatever the calls returned.
    runs: dict[str, dict[Family, list[Run]]] = field(default_factory=dict)
    gave_right_values: set[str] = field(default_factory=set)

    def scoring_runs(self, function: str, family: Family, place: str = "") -> list[Run]:
        """`AnswerKey.answers` explains `place`."""
        done = self.runs.setdefault(function, {})
        if family not in done:
            answers = self.key.answers(function, family, place).scoring
            done[family] = run_all(self.runner, function, answers, self.patch)
        return done[family]


def run_all(runner: Runner, function: str, answers: Sequence[Run], patch: str = "") -> list[Run]:
    """The cases of the reference's runs, made by the runner's program."""
    outcomes = runner.run(function, [answer.case for answer in answers], patch)
    return [Run(a.case, got, a.want) for a, got in zip(answers, outcomes, strict=True)]
