"""Beam search over a script in plain Python, to tell good cases from bad ones.

It gives no answers: those come from the reference. It says whether rounding could decide a case,
and whether a given slip would change the result.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from nmtcourse.scripts import Script, Tokens
from nmtcourse.tokens import EOS, SOS

if TYPE_CHECKING:
    from .transformer_script import TransformerScript

AnyScript: TypeAlias = "Script | TransformerScript"
MARGIN = 1.5e-3  # Students are promised 1e-3.


class Path(NamedTuple):
    tokens: Tokens
    log_prob: float
    # The (row, logit) of each term that is not an exact 0. Only equal lists of terms tie in every
    # arithmetic: even a + b and b + a can round apart.
    terms: tuple[object, ...]
    place: int  # Of its parent in the beam.


TieBreak = Callable[[Path], Any]


def by_tokens(path: Path) -> Tokens:
    return path.tokens


@dataclass(frozen=True)
class Search:
    """The first six fields are the call. The rest are slips, and are all off in the real search."""

    script: AnyScript
    source: Tokens
    beam_size: int
    max_len: int
    alpha: float = 0.0
    penalty: str = "gnmt"

    step_ties: TieBreak = by_tokens
    final_ties: TieBreak = by_tokens
    uncounted: int = 0  # Tokens left out of the length.
    slip: str = ""

    def changed_by(self, **slips: Any) -> bool:
        return replace(self, **slips).results != self.results

    def winner_changed_by(self, **slips: Any) -> bool:
        return replace(self, **slips).results[0] != self.results[0]

    @property
    def results(self) -> list[Tokens]:
        return [path.tokens for path in self.ranking[: self.beam_size]]

    @cached_property
    def ranking(self) -> list[Path]:
        pool = self._outcome[0]
        if self.slip == "prune the pool by log-probability":
            pool = sorted(pool, key=lambda path: -path.log_prob)[: self.beam_size]
        return sorted(pool, key=lambda path: (-self.score(path), self.final_ties(path)))

    @property
    def steps(self) -> list[list[Path]]:
        """Each step's candidates, best first."""
        return self._outcome[1]

    def score(self, path: Path) -> float:
        length = max(len(path.tokens) - self.uncounted, 1)
        base = length if self.penalty == "power" else (5 + length) / 6
        return float(path.log_prob / base**self.alpha)

    def gaps(self) -> list[float]:
        """How far apart the competitors are, wherever their order matters; 0 for an exact tie."""
        contests = [[(path.log_prob, path.terms) for path in step] for step in self.steps]
        contests.append([(self.score(path), path.terms) for path in self.ranking])
        gaps = []
        for contest in contests:
            edge = contest[: self.beam_size][-1][0]
            for (high, terms), (low, other_terms) in pairwise(contest):
                if high < edge - MARGIN:
                    break
                gaps.append(0.0 if terms == other_terms else max(high - low, 1e-12))
        return gaps

    def is_fair(self, margin: float = MARGIN) -> bool:
        """Whether every contest is clear, or is an exact tie in a script made for ties."""
        return all(gap > margin or (gap == 0 and self.script.ties) for gap in self.gaps())

    @cached_property
    def _outcome(self) -> tuple[list[Path], list[list[Path]]]:
        live, finished, steps = [Path((SOS,), 0.0, (), 0)], list[Path](), list[list[Path]]()
        while live and len(steps) < self.max_len:
            candidates = [c for place, path in enumerate(live) for c in self._children(path, place)]
            candidates.sort(key=lambda path: (-path.log_prob, self.step_ties(path)))
            steps.append(candidates)
            parents, (live, ended) = live, self._keep(candidates, finished)
            finished += ended
            if self._stops_early(live, finished, candidates[0]):
                break
        if self.slip == "pool the last parents" and not live:
            return finished + parents, steps
        return finished + live, steps

    def _children(self, path: Path, place: int) -> list[Path]:
        row = self.script.logits(self.source, path.tokens)
        top = max(row)
        normaliser = top + math.log(sum(math.exp(logit - top) for logit in row))
        children = []
        for token, logit in enumerate(row):
            gain = logit - normaliser
            terms = (*path.terms, (row, logit)) if gain or logit else path.terms
            children.append(Path((*path.tokens, token), path.log_prob + gain, terms, place))
        return children

    def _keep(self, candidates: list[Path], finished: list[Path]) -> tuple[list[Path], list[Path]]:
        kept = candidates[: self.beam_size - len(finished) * (self.slip == "shrink")]
        if self.slip == "finished keep their places":
            best = sorted(finished + kept, key=lambda path: -path.log_prob)[: self.beam_size]
            kept = [path for path in kept if path in best]
        growing = candidates if self.slip == "refill" else kept
        ending = candidates if self.slip == "finish every EOS" else kept
        live = [path for path in growing if path.tokens[-1] != EOS][: self.beam_size]
        return live, [path for path in ending if path.tokens[-1] == EOS]

    def _stops_early(self, live: list[Path], finished: list[Path], leader: Path) -> bool:
        if self.slip == "stop when the leader ends":
            return leader.tokens[-1] == EOS
        if len(finished) < self.beam_size or not live:
            return False
        to_beat = sorted(map(self.score, finished))[-self.beam_size]
        length = len(live[0].tokens)
        horizons = {"now": length, "one step on": length + 1, "one step short": self.max_len}
        if horizon := horizons.get(self.slip.removeprefix("stop when the live are behind ")):
            return self.score(live[0]._replace(tokens=(SOS,) * horizon)) < to_beat
        return self.slip == "stop when enough have ended"
