"""Find the set of catalogued mistakes that gives a student's results.

The reference with those mistakes in it is run on the same cases. Where its results are the
student's, the failure is explained. One mistake at a time is added while that explains more.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, combinations, islice, product
from typing import Protocol

import msgspec

from nmtkit.course.catalogue import Edits, Mistake
from nmtkit.marking.symptoms import (
    Case,
    CheckSymptoms,
    Symptoms,
    differing,
    is_about_behaviour,
    is_telling,
    likeness,
)

# These bound the work by counts and not by time, so that a result never depends on the machine.
_MOST_SETS_EXTENDED = 6
_MOST_MISTAKES = 5
_CHECKS_TRIED_FIRST = 3
_MOST_PAIRS = 150
_CLOSEST_SUSPECTS, _CLOSEST_LEADS = 8, 3
_CASES_THAT_OTHERS_MAY_HIDE = 30
# When other, unknown faults hide part of a mistake, this much evidence still names it.
_CLOSE_FIT = 0.75
_FEWEST_DISTINCTIVE_CASES = 3
_CONTRADICTIONS_PER_MATCH = 0.1


@dataclass(frozen=True, eq=False)
class Variant:
    """One way of making a mistake. With no edits, it is undone on the student's result instead."""

    mistake: Mistake
    edits: Edits
    symptoms: Symptoms = field(repr=False)  # When it is the only mistake.

    @cached_property
    def cases(self) -> set[Case]:
        return {(check, name) for check, found in self.symptoms.items() for name in found}

    @cached_property
    def changes_values(self) -> bool:
        return not all(map(is_about_behaviour, self.symptoms.values()))

    @cached_property
    def _results(self) -> set[int]:
        found = (item for cases in self.symptoms.values() for item in cases.items())
        return set(map(hash, map(msgspec.msgpack.encode, found)))

    def results_in_common(self, other: "Variant") -> int:
        return len(self._results & other._results)

    def could_cause(self, failed: set[Case]) -> bool:
        """Not if it spoils many cases, and two thirds of them are not among these."""
        elsewhere = len(self.cases - failed)
        return elsewhere <= max(_CASES_THAT_OTHERS_MAY_HIDE, 2 * len(self.cases & failed))

    def only_crashes_in(self, check: str) -> bool:
        return all(isinstance(found, str) for found in self.symptoms.get(check, {}).values())


Variants = tuple[Variant, ...]


class Experiments(Protocol):
    def observed(self, variants: Variants, check: str) -> CheckSymptoms:
        """How the student's function fails the check, with the slips of form undone."""

    def predicted(self, variants: Variants, check: str) -> CheckSymptoms:
        """How the reference fails the check, with the other mistakes made in it."""

    def measured(self, variants: Variants) -> Symptoms | None:
        """The same for every check, from a whole run. None if they cannot be made together."""


@dataclass(frozen=True)
class Match:
    variant: Variant
    checks: list[str]  # The student's failed checks in which it has a part.
    rivals: list[Mistake]  # Other mistakes that fit just as well. It is named only without any.


@dataclass(frozen=True)
class Explanation:
    matches: list[Match]
    unexplained: set[Case]  # Cases that the student fails in another way.

    @property
    def variants(self) -> Variants:
        return tuple(match.variant for match in self.matches)


def explain(
    checks: Sequence[str],
    catalogue: Sequence[Variant],
    experiments: Experiments,
    may_stack: bool = True,
) -> Explanation:
    """Unless `may_stack`, no two of the mistakes give wrong values in one check."""
    return _Search(checks, catalogue, experiments, may_stack).best_explanation()


class _Search:
    def __init__(
        self,
        checks: Sequence[str],
        catalogue: Sequence[Variant],
        experiments: Experiments,
        may_stack: bool,
    ) -> None:
        self._may_stack = may_stack
        self._checks = checks
        self._catalogue = catalogue
        self._experiments = experiments
        self._tried: dict[Variants, set[Case]] = {}
        self._failed = self._mismatches(())

    def best_explanation(self) -> Explanation:
        self._explore()
        best = self._best_shown()
        pair = self._exact_pair(best) if len(best) > 2 or self._tried[best] else None
        if pair:
            self._tried[pair] = set()
            best = self._best_shown()
        if len(stacked := [v for v in best if v.edits and v.changes_values]) > 1:
            for variant in stacked:
                self._try_swapping(variant, best)
            best = self._best_shown()
        equals = [one for one in self._tried if self._rank(one) == self._rank(best)]
        matches = [self._match(variant, best, equals) for variant in best]
        unexplained = self._unexplained(best)
        # Two mistakes can spoil a case together that neither spoils alone. That looks like a third.
        parts = [*combinations(best, len(best) - 1)] if len(best) > 2 else []
        parts += [best] if best == pair or (unexplained and len(best) > 1) else []
        if exact := next(filter(self._fits_exactly, parts), None):
            return Explanation(self._covering_all_failures(exact, matches), set())
        return Explanation(matches, unexplained)

    def _try_swapping(self, variant: Variant, best: Variants) -> None:
        """Beside one mistake, two others can look alike. The other may fit as well, or better."""
        rest, made = _less(best, variant), {v.mistake for v in best}
        checks = self._checks_of(self._mismatches(rest))
        others = [v for v in self._catalogue if v.edits and v.mistake not in made]
        others.sort(key=variant.results_in_common, reverse=True)
        for other in others[:_CLOSEST_SUSPECTS]:
            swapped = self._in_order([*rest, other])
            if not any(self._mismatches_in(swapped, check) for check in checks):
                self._mismatches(swapped)  # This enters it among the sets that were tried.

    def _exact_pair(self, best: Variants) -> Variants | None:
        """Mistakes that fit by chance can lead the search away from two that explain it all."""
        others = [v for v in self._catalogue if v.edits and v.could_cause(self._failed)]
        closest = self._by_likeness((), others)[:_CLOSEST_SUSPECTS]
        suspects = [variant for variant in dict.fromkeys([*best, *closest[:1]]) if variant.edits]
        leads = dict.fromkeys([*suspects, *closest[:_CLOSEST_LEADS]])
        plausible = filter(self._fit_apart, product(leads, others))
        pairs = chain(product(suspects, [*suspects, *closest]), plausible)
        for pair in (self._in_order([*two]) for two in pairs if two[0].mistake != two[1].mistake):
            checks = (c for c in self._checks if any(c in variant.symptoms for variant in pair))
            is_ruled_out = not self._may_combine(pair) or any(
                self._mismatches_in(pair, c) for c in checks
            )
            if not is_ruled_out and self._fits_exactly(pair):
                return pair
        return None

    def _fit_apart(self, pair: Variants) -> bool:
        """In most of the checks that at most one of the two fails. That needs no program to run."""
        failed = self._checks_of(self._failed)
        causes = {c: tuple(v for v in pair if c in v.symptoms) for c in self._checks}
        apart = [c for c in self._checks if len(causes[c]) < 2 and (causes[c] or c in failed)]
        unfit = sum(bool(self._mismatches_in(causes[check], check)) for check in apart)
        return unfit <= max(1, (1 - _CLOSE_FIT) * len(apart))

    def _may_combine(self, variants: Variants) -> bool:
        changing = [v for v in variants if v.changes_values]
        spoiled = [check for v in changing for check in v.symptoms if not v.only_crashes_in(check)]
        return self._may_stack or len(spoiled) == len(set(spoiled))

    def _by_likeness(self, variants: Variants, others: list[Variant]) -> list[Variant]:
        """Most like the student in the first open check first. Two mistakes keep much of one."""
        check = self._checks_of(self._tried[variants])[0]
        observed = self._experiments.observed(variants, check)
        return sorted(others, key=lambda v: -likeness(observed, v.symptoms.get(check, {})))

    def _fits_exactly(self, variants: Variants) -> bool:
        measured, observed = self._experiments.measured(variants), self._experiments.observed
        return measured is not None and not any(
            differing(observed(variants, check), measured.get(check, {})) for check in self._checks
        )

    def _covering_all_failures(self, exact: Variants, matches: list[Match]) -> list[Match]:
        """The first mistake also takes the checks that only fail when all of them are made."""
        first, *others = [match for match in matches if match.variant in exact]
        theirs = {check for match in others for check in match.checks} - set(first.checks)
        checks = [check for check in self._checks_of(self._failed) if check not in theirs]
        return [replace(first, checks=checks), *others]

    def _best_shown(self) -> Variants:
        ranked = sorted(self._tried, key=self._rank)
        return next(one for one in ranked if all(self._is_shown(v, one) for v in one))

    def _explore(self) -> None:
        extended: set[Variants] = set()
        for done in range(_MOST_SETS_EXTENDED):
            waiting = [one for one in self._tried if one not in extended]
            if not waiting or not all(self._tried.values()):
                return
            # Sets that fit by chance must not use up the turns of the one that will be named.
            is_late = 2 * done >= _MOST_SETS_EXTENDED
            shown = self._best_shown() if is_late else None
            variants = shown if shown in waiting else min(waiting, key=self._rank)
            extended.add(variants)
            if len(variants) < _MOST_MISTAKES:
                self._extend(variants)

    def _extend(self, variants: Variants) -> None:
        made = {variant.mistake for variant in variants}
        left = self._tried[variants]
        others = [v for v in self._catalogue if v.mistake not in made and v.could_cause(left)]
        # Edits go first: most attempts are explained by them, with no second run of their code.
        helped = self._try_adding(variants, ((other,) for other in others if other.edits))
        if all(self._tried.values()):
            helped |= self._try_adding(variants, ((other,) for other in others if not other.edits))
        if not helped and self._rank(variants) == min(map(self._rank, self._tried)):
            self._try_pairs(variants, others)

    def _try_pairs(self, variants: Variants, others: list[Variant]) -> None:
        """Two mistakes that spoil the same cases explain nothing until both are made."""
        left = self._tried[variants]
        check = self._checks_of(left)[0]
        if not any(self._is_telling(case, variants) for case in left if case[0] == check):
            return
        involved = [o for o in others if check in o.symptoms and not o.only_crashes_in(check)]
        # First those whose failures the student nearly all shares, and of them the widest.
        involved.sort(
            key=lambda o: (len(o.cases & left) < _CLOSE_FIT * len(o.cases), -len(o.symptoms))
        )
        # There are too many pairs to try all.
        closest = self._by_likeness(variants, involved)[:1]
        for pairs in (product(closest, involved), islice(combinations(involved, 2), _MOST_PAIRS)):
            if all(self._tried.values()):
                unlike = (pair for pair in pairs if pair[0].mistake != pair[1].mistake)
                self._try_adding(variants, unlike, checks_tried=1)

    def _try_adding(
        self,
        variants: Variants,
        additions: Iterable[Variants],
        checks_tried: int = _CHECKS_TRIED_FIRST,
    ) -> bool:
        left, helped = self._tried[variants], False
        open_checks = self._checks_of(left)
        for added in additions:
            more = self._in_order([*variants, *added])
            if not self._may_combine(more):
                continue
            touched = [c for c in open_checks if any(c in other.symptoms for other in added)]
            # Those that the mistakes so far leave alone come first: they need no program to run.
            touched.sort(key=lambda c: len(added) == 1 and any(c in v.symptoms for v in variants))
            tried = touched[: checks_tried if variants or len(added) > 1 else None]
            if any(self._explains_more(more, check, left) for check in tried):
                if len(self._mismatches(more)) < len(left):
                    helped = True
                else:
                    del self._tried[more]
        return helped

    def _explains_more(self, variants: Variants, check: str, left: set[Case]) -> bool:
        involved = tuple(variant for variant in variants if check in variant.symptoms)
        return any(case[0] == check for case in left - self._mismatches_in(involved, check))

    def _mismatches(self, variants: Variants) -> set[Case]:
        if variants not in self._tried:
            found = (self._mismatches_in(variants, check) for check in self._checks)
            self._tried[variants] = set().union(*found)
        return self._tried[variants]

    def _mismatches_in(self, variants: Variants, check: str) -> set[Case]:
        observed = self._experiments.observed(variants, check)
        predicted = self._experiments.predicted(variants, check)
        return {(check, case) for case in differing(observed, predicted)}

    def _is_shown(self, variant: Variant, variants: Variants) -> bool:
        """Whether the results prove this mistake, given the others."""
        left, left_without = self._mismatches(variants), self._mismatches(_less(variants, variant))
        matched, contradicted = left_without - left, left - left_without
        if not matched or len(contradicted) > _CONTRADICTIONS_PER_MATCH * len(matched):
            return False
        if set(self._checks_of(matched)) <= set(self._checks_of(left)):
            return False  # It explains no check in full.
        changed = self._changed_by(variant, variants)
        if changed.isdisjoint(left) or not variant.edits:
            return True
        telling = [case for case in matched if self._is_telling(case, variants)]
        if len(telling) >= _FEWEST_DISTINCTIVE_CASES and len(matched) >= _CLOSE_FIT * len(changed):
            return True
        distinctive = [case for case in telling if not self._has_rival(case, variant, variants)]
        return not contradicted and len(distinctive) >= _FEWEST_DISTINCTIVE_CASES

    def _is_telling(self, case: Case, variants: Variants) -> bool:
        return is_telling(self._experiments.observed(variants, case[0]).get(case[1]))

    def _has_rival(self, case: Case, variant: Variant, variants: Variants) -> bool:
        """Whether another mistake gives the same result there."""
        check, name = case
        observed = self._experiments.observed(variants, check)
        others = (other for other in self._catalogue if other.mistake != variant.mistake)
        return any(name not in differing(observed, v.symptoms.get(check, {})) for v in others)

    def _changed_by(self, variant: Variant, variants: Variants) -> set[Case]:
        look = self._experiments.predicted if variant.edits else self._experiments.observed
        others = _less(variants, variant)
        return {
            (check, case)
            for check in self._checks
            for case in differing(look(variants, check), look(others, check))
        }

    def _match(self, variant: Variant, best: Variants, equals: list[Variants]) -> Match:
        failed_checks = set(self._checks_of(self._failed))
        changed = self._checks_of(self._changed_by(variant, best))
        chosen = {one.mistake for one in best}
        without = [one for one in equals if all(v.mistake != variant.mistake for v in one)]
        rivals = [v.mistake for one in without for v in one if v.mistake not in chosen]
        return Match(variant, [check for check in changed if check in failed_checks], rivals)

    def _unexplained(self, variants: Variants) -> set[Case]:
        left = self._mismatches(variants) & self._failed
        for variant in variants:
            changed = self._changed_by(variant, variants)
            # Two programs with one mistake seldom agree on every case of it. It is charged once.
            is_local = self._checks[0] not in variant.symptoms
            if is_local and len(changed - left) >= _CLOSE_FIT * len(changed):
                left -= changed
        return {case for case in left if case[1] in self._experiments.observed(variants, case[0])}

    def _rank(self, variants: Variants) -> tuple[int, int]:
        return len(self._tried[variants]), len(variants)

    def _in_order(self, variants: list[Variant]) -> Variants:
        return tuple(sorted(variants, key=self._catalogue.index))

    def _checks_of(self, cases: Iterable[Case]) -> list[str]:
        found = {check for check, _ in cases}
        return [check for check in self._checks if check in found]


def _less(variants: Variants, left_out: Variant) -> Variants:
    return tuple(variant for variant in variants if variant is not left_out)
