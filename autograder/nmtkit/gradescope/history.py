"""A student's earlier uploads, as far as one run of the bundle can know them.

Times are the uploads' own, so a regrade on a later day gives the same result.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from nmtkit.ledger.lateness import DAY, Rules, Try
from nmtkit.platforms.gradescope_run import GradedUpload, Memo, Metadata, Previous, memo_in

_MOST_RESULTS_KEPT = 8  # Of older uploads, the memo keeps only the score.


@dataclass(frozen=True)
class History:
    metadata: Metadata
    rules: Rules
    due: datetime | None

    @cached_property
    def not_graded(self) -> tuple[datetime, ...]:
        return self._memo.not_graded if self._memo else ()

    @cached_property
    def graded(self) -> list[GradedUpload]:
        """Oldest first. Without the last run's memo, only Gradescope's scores are known."""
        memo, earlier = self._memo, self.metadata.earlier
        if memo is None:
            return self._from_scores(earlier)
        time = earlier[-1].submission_time
        if memo.result is None or time in memo.not_graded:
            return list(memo.earlier)
        return [*memo.earlier, GradedUpload(time, memo.result.score or 0.0, memo.result)]

    def next_free_time(self, cap: int | None) -> datetime | None:
        """If this upload is past the cap: when the student may upload again."""
        used: list[datetime] = []
        # Gradescope does not say which uploads were refused, so the rule is played through again.
        for one in filter(self._uses_the_cap, self.metadata.earlier if cap else ()):
            if len(_day_before(one.submission_time, used)) < (cap or 0):
                used.append(one.submission_time)
        recent = _day_before(self.metadata.created_at, used)
        return recent[-cap] + DAY if cap and len(recent) >= cap and self.graded else None

    def worth_keeping(self, attempts: list[GradedUpload]) -> list[GradedUpload]:
        """The last one on time and all later ones. Before it, only the best can ever count."""
        on_time = [
            n for n, one in enumerate(attempts) if not self.rules.days_late(self.due, one.time)
        ]
        start = max(on_time, default=0)
        best = [max(attempts[:start], key=lambda one: one.score)] if start else []
        kept = best * (self.rules.attempt == "best") + attempts[start:]
        surplus = kept[2:-_MOST_RESULTS_KEPT]
        return [GradedUpload(one.time, one.score) if one in surplus else one for one in kept]

    @cached_property
    def _memo(self) -> Memo | None:
        earlier = self.metadata.earlier
        return memo_in(earlier[-1].results) if earlier else None

    def _uses_the_cap(self, one: Previous) -> bool:
        """A 0 is taken for an upload that could not be graded. No score yet means that it runs."""
        is_zero = one.score is not None and not float(one.score)
        return not (one.autograder_error or is_zero or one.submission_time in self.not_graded)

    def _from_scores(self, earlier: list[Previous]) -> list[GradedUpload]:
        """Those scores have had their penalty, so it is taken out again."""
        found: list[GradedUpload] = []
        shown: list[float] = []
        for one in (one for one in earlier if self._uses_the_cap(one) and one.score is not None):
            score, time = float(one.score or 0), one.submission_time
            tries = [Try(g.score, g.time, self.due) for g in (*found, GradedUpload(time, score))]
            charge = self.rules.charges(tries, self.rules.most_usable)[-1]
            is_charged = self.rules.late.on_gradescope and (charge.percent or charge.withheld)
            if not is_charged:
                found.append(GradedUpload(time, score))
            elif score not in shown and charge.percent < 100:  # Else an earlier score was kept.
                found.append(GradedUpload(time, self.rules.before_charge(score, charge)))
            shown.append(score)
        return found


def _day_before(time: datetime, others: list[datetime]) -> list[datetime]:
    return [other for other in others if time - other < DAY]
