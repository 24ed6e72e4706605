"""Find the line of a named mistake by evidence, or say nothing.

A right solution with the mistake in it computes values that it would not compute otherwise. The
student's line that first computes the earliest of those is where they make the mistake.
"""

from difflib import SequenceMatcher

from nmtkit.marking.bench import Bench
from nmtkit.marking.faults import Fault
from nmtkit.marking.trials import Trial, Trials
from nmtkit.results.result import Place
from nmtkit.sandbox.worker.wire import Case, Trace, TracedValue

# The best kinds of evidence first, each with how many different values must point to the line.
_SIGNS = ((("conduct",), 1), (("part", "whole"), 1), (("number",), 2))


class PlaceFinder:
    """It runs the student's own helpers, since nothing of a run with right ones may be shown."""

    def __init__(self, trials: Trials, trial: Trial) -> None:
        self._known = trials.known
        self._trial = trial
        self._bench = Bench(trials.context, trial.program, trial.function)

    def find(self, fault: Fault, cases: list[Case]) -> Place | None:
        """No two of these showable cases may point to different lines."""
        sources = self._without_and_with(fault)
        if not sources or not fault.variant:
            return None
        function, near = self._trial.function, _edited_lines(*sources)
        right, wrong = (self._known.traces(function, source, cases) for source in sources)
        kinds = _SIGNS if fault.variant.changes_values else _SIGNS[:1]
        news = [_new_values(*pair, near) for pair in zip(right, wrong, strict=True)]
        for wanted, fewest in kinds:
            signs = [{one.hash for one in new if one.kind in wanted} for new in news]
            if any(signs):
                found = [
                    _first(*pair) for pair in zip(self._bench.traces(cases), signs, strict=True)
                ]
                sites = {site for site, _ in filter(None, found)}
                if len(sites) != 1 or len({value for _, value in filter(None, found)}) < fewest:
                    return None
                return self._trial.handin.place(*sites.pop())
        return None

    def _without_and_with(self, fault: Fault) -> tuple[str, str] | None:
        """The solution with the function's other mistakes, and then with this one too."""
        variant = fault.variant
        if variant is None:
            return None
        mistake, others = variant.mistake, tuple(one for one in fault.beside if one.edits)
        if variant.edits and others:
            without, together = self._known.source(others), self._known.source((*others, variant))
            if without and together:
                return without, together
        alone = self._known.source((variant,)) if variant.edits else None
        return mistake.solution, alone or mistake.source


def _edited_lines(right: str, wrong: str) -> set[int]:
    """Where a line is missing, those next to the gap."""
    old, new = ([line.strip() for line in text.split("\n")] for text in (right, wrong))
    found: set[int] = set()
    for kind, _, _, first, last in SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes():
        if kind != "equal":
            found.update(range(first + 1, last + 1) or (first, first + 1))
    return found


def _new_values(right: Trace, wrong: Trace, edited: set[int]) -> list[TracedValue]:
    """Those that the mistake causes at the edit itself, and its conduct anywhere."""
    innocent = {value.hash for value in right.values}
    new = (value for value in wrong.values if value.hash not in innocent)
    return [one for one in new if one.kind == "conduct" or wrong.sites[one.site][1] in edited]


def _first(trace: Trace, signs: set[int]) -> tuple[tuple[str, int], int] | None:
    return next(((trace.sites[v.site], v.hash) for v in trace.values if v.hash in signs), None)
