"""From one upload's result to the score that Gradescope shows, by the ledger's own rules."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from nmtkit.course import Assignment
from nmtkit.course.questions import marked_questions
from nmtkit.course.settings import Visibility
from nmtkit.feedback.answer_tests import answer_tests, without_pictures
from nmtkit.feedback.lateness import late_words, resubmission_words
from nmtkit.feedback.results_json import results_json
from nmtkit.feedback.sections import EVERYTHING
from nmtkit.gradescope.history import History
from nmtkit.gradescope.written import unanswered
from nmtkit.grading.fingerprints import course_fingerprint
from nmtkit.ledger.lateness import Charge, Rules, Try
from nmtkit.ledger.prices import Prices, code_fingerprints, with_decisions
from nmtkit.platforms.gradescope_run import MEMO, GradedUpload, Memo, Metadata, Results, packed
from nmtkit.results.result import Provenance, Result, Status
from nmtkit.results.text import counted, points

OVER_CAP = "over_daily_cap"


@dataclass(frozen=True)
class Standing:
    assignment: Assignment
    prices: Prices
    history: History

    @classmethod
    def of(cls, assignment: Assignment, prices: Prices, metadata: Metadata) -> "Standing":
        due = metadata.due or assignment.settings.due
        return cls(assignment, prices, History(metadata, Rules.of(assignment), due))

    def results(self, grade: Callable[[], Result]) -> Results:
        """`grade` is not called for an upload that is past the daily cap."""
        own, course, history = (
            self.assignment.settings,
            self.assignment.course.settings,
            self.history,
        )
        cap = own.submissions_per_day or course.submissions_per_day
        now, attempts, result = history.metadata.created_at, history.graded, None
        if again := history.next_free_time(cap):
            results = self._refusal(cap or 0, again)
        else:
            result = grade()
            results = self._of_upload(GradedUpload(now, result.score or 0.0, result), result)
        is_graded = result is not None and result.status is Status.GRADED
        kept = history.worth_keeping([*attempts, *[GradedUpload(now, 0)] * is_graded])
        memo = Memo(
            due=history.metadata.due,
            course_due=own.due,
            result=result and without_pictures(result),
            is_past_cap=result is None,
            earlier=tuple(one for one in kept if one.time != now),
            not_graded=(*history.not_graded, *[now] * (not is_graded)),
        )
        results["extra_data"][MEMO] = packed(memo)
        return results

    def _of_upload(self, upload: GradedUpload, result: Result) -> Results:
        questions, priced = marked_questions(self.assignment), self._priced(result)
        attempts = [*self.history.graded, upload]
        counts, charge = self._counting(attempts)
        own = self._rules.charges(self._tries(attempts), self._rules.most_usable)[-1]
        results = results_json(priced, is_full=not questions and not (own.percent or own.withheld))
        if result.status is Status.GRADER_FAULT:
            return results
        said, lines = self._about_time(own, upload), []
        if own.days_late and own.percent:
            lines.append(("Late penalty", -own.penalty(results["score"]), said))
        if own.withheld:
            lines.append(("Resubmission", -own.withheld, said))
        score = charge.leaves(self._score(counts))
        if counts is not upload:
            words = (
                f"The one from {self._spoken(counts.time)} has {points(score)} after any penalty."
            )
            lines.append(
                ("An earlier submission counts", score - own.leaves(results["score"]), words)
            )
        warning = unanswered(result, questions) if result.status is not Status.UNREADABLE else ""
        shown = "visible" if counts is upload else self._latest_visibility
        return results | {
            "score": score,
            "output": "\n\n".join(filter(None, [said, warning, results["output"]])),
            "tests": [
                *results["tests"],
                *(self._line(*line) for line in lines),
                *(answer_tests(counts.result, questions, shown) if result.checks else ()),
            ],
        }

    def _refusal(self, cap: int, again: datetime) -> Results:
        """The tests go with the score, since a hidden test is what keeps it from the student."""
        counts, charge = self._counting(self.history.graded)
        score, assignment = charge.leaves(self._score(counts)), self.assignment
        nothing = Result(
            "", assignment.name, Status.MISSING, assignment.max_score, Provenance("", "", "", "")
        )
        results = results_json(self._priced(counts.result or nothing))
        rest = round(score - results["score"], 2)
        name = "Late penalty" if counts.result else "Your earlier score"
        tests = [*results["tests"], *[self._line(name, rest, "")] * bool(rest)]
        tests += answer_tests(counts.result, marked_questions(assignment), self._latest_visibility)
        output = (
            f"This submission was not graded: the limit is {counted(cap, 'submission')} in 24 "
            f"hours. You keep the score that you had. "
            f"You can hand in again from {self._spoken(again)}."
        )
        results["extra_data"]["status"] = OVER_CAP
        return results | {"score": score, "output": output, "tests": tests}

    def _counting(self, attempts: list[GradedUpload]) -> tuple[GradedUpload, Charge]:
        place, charge = self._rules.counting(self._tries(attempts), self._rules.most_usable)
        counts = attempts[place]
        made = counts.result.provenance.course_fingerprint if counts.result else ""
        if counts.time != self.history.metadata.created_at and made != course_fingerprint(
            self.assignment
        ):
            print(
                f"NEEDS A PERSON: the score is from the upload of {self._spoken(counts.time)}, "
                "which may have been graded under other checks or prices. Run that one again."
            )
        return counts, charge

    def _tries(self, attempts: list[GradedUpload]) -> list[Try]:
        due = self.history.due if self._rules.late.on_gradescope else None
        return [Try(self._score(one), one.time, due) for one in attempts]

    def _about_time(self, charge: Charge, upload: GradedUpload) -> str:
        """A student's free days are not known here, so only what they cannot remove is taken."""
        rules, due = self._rules, self.history.due
        if charge.improves_on is not None:
            return f"This is a resubmission. {resubmission_words(rules)}"
        if not (charge.days_late and rules.charges([Try(0, upload.time, due)], 0)[0].percent):
            return ""
        if not charge.free_days:
            return late_words(rules, charge, due, upload.time)
        certain = f"At least {points(charge.percent)}% is lost. " if charge.percent else ""
        return (
            f"{late_words(rules, Charge(charge.days_late), due, upload.time)} {certain}"
            f"Free late days may cover {counted(charge.free_days, 'day')}, and this score assumes "
            f"that they do. The course gives {counted(rules.late.free_days, 'free day')} for the "
            "whole term, and Gradescope does not know how many you have left. If you have too few, "
            "the staff take the penalty later."
        )

    def _line(self, name: str, change: float, output: str) -> dict[str, Any]:
        """A test, so that the tests still add up to the score. Its points tell the score."""
        return {
            "name": name,
            "score": round(change, 2) or 0.0,
            "max_score": 0.0,
            "status": "failed" if change < 0 else "passed",
            "output": output,
            "visibility": self._latest_visibility,
            "tags": ["late_penalty"],
        }

    def _priced(self, result: Result) -> Result:
        return with_decisions(result, self.prices.agreed(result, code_fingerprints(result)))

    def _score(self, attempt: GradedUpload) -> float:
        return self._priced(attempt.result).score or 0.0 if attempt.result else attempt.score

    def _spoken(self, time: datetime) -> str:
        return self._rules.spoken(time, self.history.due)

    @property
    def _rules(self) -> Rules:
        return self.history.rules

    @property
    def _latest_visibility(self) -> Visibility:
        assignment = self.assignment
        used = [
            *map(assignment.visibility, assignment.functions),
            *assignment.settings.show.values(),
        ]
        return max(used, key=EVERYTHING.index)
