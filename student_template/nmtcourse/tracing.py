"""Watch a search from the model's side, whoever wrote it and however it is organised.

A search has to feed the model every hypothesis that it wants to extend, so a wrapper around the
model learns which ones it continued, and the result says which it returned. The wrapper passes
every call on unchanged. It sees a row as the tokens that its state has read, so a hypothesis that
gets another's state shows as a row that mixes the two.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from torch import Tensor

from nmtcourse.edits import check_counts
from nmtcourse.interface import Model, Rows, State, row_indices
from nmtcourse.tokens import EOS, SOS, Hypothesis

Tokens = tuple[int, ...]
Fate = Literal["continued", "wrong state", "dropped", "returned", "winner"]
# For each prefix that the model was fed, the log-probability of every next token.
Answers = dict[Tokens, np.ndarray[Any, Any]]

ROUNDING = 1e-3
IMPOSSIBLE = -35.0  # A token this unlikely is a table's way of saying never, and not worth showing.
_MOST_NAMED = 3


class Node(NamedTuple):
    """A candidate, its log-probability according to the model, and what the search did with it."""

    tokens: Tokens
    log_prob: float
    fate: Fate


@dataclass(frozen=True)
class Trace:
    """One search.

    steps: for each step, likeliest first, all that was continued or returned and the best of
        what was dropped.
    result: what the search returned.
    extra_rows: what else it fed the model.
    mixed_up: for each hypothesis that got a wrong state, the row that was fed in its place.
    """

    steps: list[list[Node]]
    result: list[Hypothesis]
    extra_rows: list[Tokens] = field(default_factory=list)
    mixed_up: dict[Tokens, Tokens] = field(default_factory=dict)

    def path(self, tokens: Sequence[int]) -> list[Node]:
        """The nodes that lead to `tokens`, as far as the model was fed them."""
        nodes = (node for step in self.steps for node in step)
        return [node for node in nodes if node.tokens == tuple(tokens[: len(node.tokens)])]

    def winner_places(self) -> list[int]:
        """The winner's place among each step's nodes; 1 means that none was likelier."""
        path = self.path(self.result[0].tokens) if self.result else []
        return [
            1 + sum(other.log_prob > node.log_prob for other in step)
            for node, step in zip(path, self.steps, strict=False)
        ]

    def text(self, pieces: Sequence[str]) -> str:
        """The search step by step, where `pieces[i]` is how token `i` is written."""
        lines = []
        for number, step in enumerate(self.steps, start=1):
            lines.append(f"Step {number}")
            lines += [
                f"  {node.log_prob:7.2f}  {node.fate:<11}  {_spell(node.tokens, pieces)}"
                for node in step
            ]
        if self.result:
            lines += ["Result", "    score  log_prob  divided by"]
        for tokens, log_prob, score in self.result:
            divisor = f"{log_prob / score:.2f}" if score else ""
            lines.append(
                f"  {score:7.3f}  {log_prob:8.3f}  {divisor:>10}  {_spell(tokens, pieces)}"
            )
        if self.extra_rows:
            names = [f'"{_spell(row, pieces)}"' for row in self.extra_rows[:_MOST_NAMED]]
            more = len(self.extra_rows) - len(names)
            lines += [
                f"You also gave the model {', '.join(names)}{f' and {more} more' * (more > 0)}.",
                "That is harmless if you ignore those rows. If you did not mean to make them, "
                "check that each token gets its own parent's state.",
            ]
        return "\n".join([*lines, *(f"Look again: {doubt}" for doubt in self._doubts(pieces))])

    def _doubts(self, pieces: Sequence[str]) -> Iterable[str]:
        """Where the result disagrees with what the model was seen to say."""
        for kept, row in list(self.mixed_up.items())[:_MOST_NAMED]:
            yield (
                f'"{_spell(kept, pieces)}" got the wrong state. Its last '
                f"token needs {_state_after(kept[:-1], pieces)}, but it got "
                f"{_state_after(row[:-1], pieces)}."
            )
        if self.mixed_up:
            yield "which state, and which of its rows, do you give to `model.step`?"
        log_probs = {node.tokens: node.log_prob for step in self.steps for node in step}
        for tokens, claimed, _ in self.result:
            seen, name = log_probs.get(tuple(tokens)), _spell(tokens, pieces)
            if seen is None:
                yield (
                    f'"{name}" was returned, but no row was fed those tokens in turn. Does it '
                    "start with SOS, and does its state follow it from step to step?"
                )
            elif abs(seen - claimed) > ROUNDING * (1 + abs(seen)):
                yield f'"{name}" has log_prob {claimed:.2f}; the model gave {seen:.2f}.'
        if any(first.score < second.score - ROUNDING for first, second in pairwise(self.result)):
            yield "the result does not have the highest score first."


def trace_search(
    search: Callable[..., Any], model: Model, src: Tensor, *, show_dropped: int = 2, **settings: Any
) -> Trace:
    """Run `search(model, src, **settings)`, which returns hypotheses, on `src` Long[1, S]."""
    if len(src) != 1:
        raise ValueError(f"a trace follows one sentence, but src has {len(src)} rows")
    check_counts(**{name: settings[name] for name in settings.keys() & {"beam_size", "max_len"}})
    recorder = Recorder(model)
    result = [
        Hypothesis([int(token) for token in tokens], float(log_prob), float(score))
        for tokens, log_prob, score in search(recorder, src, **settings)
    ]
    replay = _Replay(recorder, result, settings.get("beam_size", len(result)))
    steps = replay.steps(show_dropped)
    extra_rows = sorted(
        recorder.answers.keys() - set(replay.rows.values()), key=lambda row: (len(row), row)
    )
    return Trace(steps, result, extra_rows, replay.mixed_up)


@dataclass(frozen=True, eq=False)
class RecordedState:
    """The model's own state, and the tokens that each of its rows has been fed."""

    inner: State
    prefixes: list[Tokens]

    def select(self, rows: Rows) -> "RecordedState":
        inner = self.inner.select(rows)
        picks = row_indices(rows, "cpu").tolist()
        return RecordedState(inner, [self.prefixes[row] for row in picks])


class Recorder(Model):
    """Behaves as `model` does, and keeps its `answers` and how many `times` each row was fed."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        self.training = model.training
        self.answers: Answers = {}
        self.times: Counter[Tokens] = Counter()

    def encode(self, src: Tensor) -> RecordedState:
        return RecordedState(self.model.encode(src), [()] * len(src))

    def step(self, tokens: Tensor, state: RecordedState) -> tuple[Tensor, RecordedState]:
        logits, inner = self.model.step(tokens, state.inner)
        fed = zip(state.prefixes, tokens.tolist(), strict=True)
        prefixes = [(*prefix, token) for prefix, token in fed]
        self._keep(prefixes, logits)
        return logits, RecordedState(inner, prefixes)

    def forward(self, src: Tensor, tgt_in: Tensor) -> Tensor:
        logits: Tensor = self.model(src, tgt_in)
        prefixes = [tuple(row[: end + 1]) for row in tgt_in.tolist() for end in range(len(row))]
        self._keep(prefixes, logits.flatten(0, 1))
        return logits

    def _keep(self, prefixes: list[Tokens], logits: Tensor) -> None:
        log_probs = logits.detach().cpu().double().log_softmax(dim=-1).numpy()
        self.answers.update(zip(prefixes, log_probs, strict=True))
        self.times.update(prefixes)


class _Replay:
    """Reads the candidates and their fates off the model's answers and the search's result."""

    def __init__(self, recorder: Recorder, result: list[Hypothesis], beam_size: int) -> None:
        self.answers, self.beam_size = recorder.answers, beam_size
        self.returned = [tuple(hypothesis.tokens) for hypothesis in result]
        self.fruitful = {tokens[:end] for tokens in self.returned for end in range(1, len(tokens))}
        # Each continued hypothesis's row: its own tokens, unless it or a parent got a wrong state.
        self.rows: dict[Tokens, Tokens] = {(SOS,): (SOS,)} if (SOS,) in self.answers else {}
        self.mixed_up: dict[Tokens, Tokens] = {}
        self._unexplained = recorder.times - Counter(self.rows.values())

    def steps(self, show_dropped: int) -> list[list[Node]]:
        steps = []
        parents = dict.fromkeys(self.rows, 0.0)
        while parents:
            candidates = {
                (*parent, token): log_prob + float(self.answers[self.rows[parent]][token])
                for parent, log_prob in parents.items()
                for token in self._notable_children(parent, show_dropped)
            }
            self._find_rows(candidates)
            nodes = sorted(
                (Node(*item, self._fate(item[0])) for item in candidates.items()),
                key=_likeliest_first,
            )
            hidden = set([node for node in nodes if node.fate == "dropped"][show_dropped:])
            steps.append([node for node in nodes if node not in hidden])
            parents = {tokens: value for tokens, value in candidates.items() if tokens in self.rows}
        return steps

    def _notable_children(self, parent: Tokens, show_dropped: int) -> set[int]:
        """The tokens that the search put after `parent`, and the likeliest few that it did not."""
        gains = self.answers[self.rows[parent]]
        taken = {row[-1] for row in self.answers if row[:-1] == self.rows[parent]}
        taken |= {
            tokens[-1] for tokens in (*self.fruitful, *self.returned) if tokens[:-1] == parent
        }
        # Two to spare, so that the best passed-over token is seen even if EOS is above it.
        count = max(len(taken), self.beam_size) + show_dropped + 2
        likeliest = np.argsort(-gains, kind="stable")[:count].tolist()
        return taken | {token for token in likeliest if gains[token] > IMPOSSIBLE}

    def _find_rows(self, candidates: dict[Tokens, float]) -> None:
        """Give a row to each candidate of one step that was continued.

        A batched search may fill the rows of ended hypotheses with any token. Such a row gives
        itself away: nothing returned comes of it, and a likelier candidate was passed over.
        """
        ranked = sorted(candidates, key=lambda tokens: (-candidates[tokens], tokens))
        live = [tokens for tokens in ranked if tokens[-1] != EOS or tokens in self.fruitful]
        lowest = min((candidates[tokens] for tokens in ranked[: self.beam_size]), default=0)
        kept = [t for t in live if t in self.fruitful or candidates[t] >= lowest - ROUNDING]
        if self._states_may_be_wrong(kept):
            self._find_wrong_states(sorted(kept, key=lambda tokens: tokens not in self.fruitful))
        left = [tokens for tokens in live if tokens not in self.rows]
        passed_over = (
            candidates[tokens] for tokens in left if self._own_row(tokens) not in self.answers
        )
        bar = max(passed_over, default=-np.inf) - ROUNDING
        for tokens in left:
            if self._unexplained[self._own_row(tokens)] and (
                tokens in self.fruitful or candidates[tokens] >= bar
            ):
                self._give(tokens, self._own_row(tokens))

    def _states_may_be_wrong(self, kept: list[Tokens]) -> bool:
        """Either a result was never fed in turn, or this step fed just the tokens of `kept`."""
        lengths = set(map(len, kept))
        fed = [row[-1] for row in self._unexplained.elements() if len(row) in lengths]
        is_proven = not self.fruitful <= self.answers.keys()
        return is_proven or sorted(fed) == sorted(tokens[-1] for tokens in kept)

    def _find_wrong_states(self, kept: list[Tokens]) -> None:
        """One that has no row of its own got a wrong state, if a spare row ends in its token."""
        for tokens in kept:
            if self._unexplained[self._own_row(tokens)]:
                self._give(tokens, self._own_row(tokens))
        for tokens in kept:
            spare = [
                row
                for row in +self._unexplained
                if row[-1] == tokens[-1] and len(row) <= len(tokens)
            ]
            if spare and tokens not in self.rows:
                self.mixed_up[tokens] = max(spare, key=len)
                self._give(tokens, self.mixed_up[tokens])

    def _own_row(self, tokens: Tokens) -> Tokens:
        return (*self.rows[tokens[:-1]], tokens[-1])

    def _give(self, tokens: Tokens, row: Tokens) -> None:
        self.rows[tokens] = row
        self._unexplained[row] -= 1

    def _fate(self, tokens: Tokens) -> Fate:
        if tokens in self.returned:
            return "winner" if tokens == self.returned[0] else "returned"
        if tokens in self.mixed_up:
            return "wrong state"
        return "continued" if tokens in self.rows else "dropped"


def _likeliest_first(node: Node) -> tuple[float, Tokens]:
    return -node.log_prob, node.tokens


def _spell(tokens: Sequence[int], pieces: Sequence[str]) -> str:
    return " ".join(pieces[token] for token in tokens if token != SOS)


def _state_after(tokens: Tokens, pieces: Sequence[str]) -> str:
    if not tokens:
        return "the state that `encode` returned"
    return f'the state after "{_spell(tokens, pieces) or pieces[SOS]}"'
