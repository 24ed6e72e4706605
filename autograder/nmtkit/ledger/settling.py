"""One student's rows for one assignment. A total is held until nothing can still change it."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from nmtkit.ledger.adjustments import Adjustment
from nmtkit.ledger.agreement import Agreement
from nmtkit.ledger.counting import Choice, Possibility, TimedHandIn, choose
from nmtkit.ledger.hand_ins import NOT_REACHED, HandIn
from nmtkit.ledger.holds import KIT_GRADES, Cause, Hold, acceptance
from nmtkit.ledger.lateness import Charge, Try
from nmtkit.ledger.memory import fingerprint
from nmtkit.ledger.noticing import is_after, numbered
from nmtkit.ledger.prices import with_decisions
from nmtkit.ledger.rows import Counts, Row
from nmtkit.ledger.situation import Situation, match_holds, owner_holds
from nmtkit.ledger.term import FolderEntry, TermStudent
from nmtkit.ledger.timing import when_of
from nmtkit.ledger.work_holds import work_holds
from nmtkit.ledger.written import NO_ANSWER, Answer
from nmtkit.platforms.grades import grade_text
from nmtkit.platforms.people import EXCUSED, NOT_ASSIGNED
from nmtkit.results.text import points


class Settled(NamedTuple):
    rows: list[Row]  # One for each of the student's entries.
    counted: Row | None
    free_days_left: set[int]


class Settling:
    def __init__(self, situation: Situation, student: TermStudent, free_days: set[int]) -> None:
        self.situation, self.student, self.free_days = situation, student, free_days
        self.parts = student.parts[situation.assignment.name]
        self.said = situation.said(student)
        found = ((one, part) for part in self.parts for one in part.entry.adjustments)
        self.adjustments: dict[Adjustment, FolderEntry] = dict(found)

    def settle(self) -> Settled:
        attempts = [one for part in self.parts for one in self._attempts(part)]
        missing = [part for part in self.parts if not part.entry.record]
        row, left = None, self.free_days
        if allowed := self._allowed(attempts):
            row, left = self._with_work(allowed)
        elif missing:
            row, left = self._without_work(missing[0])
        row = row and self._with_standing(row)
        if row and row.counts == "excused":
            row, left = replace(row, charge=Charge()), self.free_days
        if row:
            row = replace(row, free_days_left=min(left) if len(left) == 1 else None)
        others = [part for part in self.parts if not (row and part.entry is row.entry)]
        rows = [self._not_counted(part, attempts, row) for part in others] + ([row] if row else [])
        return Settled(rows, row if row and row.counts != "no" else None, left)

    def _attempts(self, part: FolderEntry) -> Iterator[TimedHandIn]:
        facts, situation = part.facts, self.situation
        for hand_in in facts.hand_ins.get(part.entry.record, ()):
            result = hand_in.result
            holds = (*work_holds(facts, hand_in), *self._drafts(part, hand_in))
            holds += owner_holds(part, hand_in)
            priced = with_decisions(result, facts.prices.agreed(result, hand_in.code))
            score, due = priced.score or 0.0, situation.due_for(part, hand_in)
            most = situation.assignment.max_score
            if all(hold.cause is Cause.ESTIMATE for hold in holds):
                most = score + sum(one.cost for one in priced.deductions if one.basis == "estimate")
            for when in when_of(facts, hand_in, due, self.said, situation.term.now):
                yield TimedHandIn(part, hand_in, when, due, score, most if holds else None, holds)

    def _drafts(self, part: FolderEntry, hand_in: HandIn) -> Iterator[Hold]:
        is_latest = hand_in is part.facts.hand_ins[hand_in.name][-1]
        if self.said.status == "draft" and hand_in.identity.platform == "moodle" and is_latest:
            hold = Hold(Cause.DRAFT, "Moodle says that it was not submitted.", hand_in.id)
            is_chosen = any(one.counts == "yes" for one in part.entry.adjustments)
            if not (is_chosen or part.facts.memory.accepts(hold)):
                yield hold

    def _allowed(self, attempts: list[TimedHandIn]) -> list[TimedHandIn]:
        """Those that the staff have chosen or, if none, that nobody has ruled out."""
        with_files = {one.when.known for one in attempts if not one.hand_in.arrival.is_from_memo}
        attempts = [
            one
            for one in attempts
            if not (one.hand_in.arrival.is_from_memo and one.when.known in with_files)
        ]
        chosen = {
            one: self._about(one, attempts) for one in self.adjustments if one.counts == "yes"
        }
        if len({attempt.hand_in.name for own in chosen.values() for attempt in own}) > 1:
            labels = ", ".join(dict.fromkeys(one.label for own in chosen.values() for one in own))
            problem = f"only one of {labels} can count, since they are the same student's."
            raise [*chosen][-1].row.error(problem)
        refused = (self._about(one, attempts) for one in self.adjustments if one.counts == "no")
        ruled_out = {attempt for own in refused for attempt in own}
        allowed = [one for one in attempts if one not in ruled_out]
        picked = [one for one in allowed if any(one in own for own in chosen.values())]
        return picked or [one for one in allowed if not one.hand_in.arrival.is_past_cap] or allowed

    def _about(self, adjustment: Adjustment, attempts: list[TimedHandIn]) -> list[TimedHandIn]:
        own = [one for one in attempts if adjustment in one.part.entry.adjustments]
        if adjustment.attempt and own:
            facts = own[0].part.facts
            named = numbered(adjustment, facts, facts.hand_ins[own[0].hand_in.name])
            return [one for one in own if one.hand_in is named]
        return own

    def _with_work(self, attempts: list[TimedHandIn]) -> tuple[Row, set[int]]:
        base = {one: self._row(one) for one in attempts}

        def total_of(outcome: Possibility) -> float:
            return replace(base[outcome.attempt], charge=outcome.charge).total or 0.0

        choice = choose(attempts, self.situation.rules, self.free_days, total_of)
        attempt, charge, _ = choice.outcomes[0]
        is_timed = all(hold.cause is Cause.WHICH_ATTEMPT for hold in choice.holds)
        row = replace(base[attempt], charge=charge if is_timed else None)
        of_rivals = ((one.label, hold) for one in choice.rivals for hold in one.holds)
        holds = [
            *attempt.holds,
            *(hold._replace(detail=f"{label}: {hold.detail}") for label, hold in of_rivals),
            *choice.holds,
            *self._written_holds(row),
            *self._newer_work(attempts),
            *self._adjustment_holds(row, self._names(attempt)),
            *(hold for one in attempts for hold in match_holds(one.part)),
        ]
        rivals = tuple(one.hand_in for one in choice.rivals if one.part.facts is row.facts)
        row = replace(row, holds=tuple(holds), rivals=rivals, remarks=tuple(self._remarks(row)))
        return row, self._days_left(choice)

    def _days_left(self, choice: Choice) -> set[int]:
        if choice.rivals:
            return self.situation.after_unknown_use(self.free_days)
        left = {one.free_days - one.charge.free_days for one in choice.outcomes}
        return {min(left), max(left)}

    def _without_work(self, part: FolderEntry) -> tuple[Row, set[int]]:
        situation, due = self.situation, self.situation.due_of(self.student)
        row = Row(*part, due=due, adjustments=tuple(self.adjustments))
        holds = []
        if any(facts.is_unfinished for facts in situation.folders):
            holds.append(Hold(Cause.NOT_GRADED, NOT_REACHED))
        if due and due > situation.term.now:
            holds.append(Hold(Cause.NOT_DUE, "Their due date has not passed."))
        if situation.has_unmatched_work:
            holds.append(Hold(Cause.MAYBE_THEIRS, "Work that matches nobody may be theirs."))
        if self.said.status and not any(one.entry.is_refused for one in self.parts):
            detail = f"{self.said.platform} says that they have a {self.said.status} hand-in."
            holds.append(Hold(Cause.NOT_DOWNLOADED, detail, part.entry.name))
        holds = [hold for hold in holds if not part.facts.memory.accepts(hold)]
        may_be_late = any(hold.cause is not Cause.NOT_DUE for hold in holds)
        left = situation.after_unknown_use(self.free_days) if may_be_late else self.free_days
        return replace(row, holds=(*holds, *self._adjustment_holds(row, self.adjustments))), left

    def _row(self, attempt: TimedHandIn) -> Row:
        (facts, entry), hand_in, rules = attempt.part, attempt.hand_in, self.situation.rules
        late = {bool(rules.days_late(attempt.due, time)) for time in attempt.when.possible}
        is_late = late.pop() if len(late) == 1 and attempt.due else None
        if is_late is None and hand_in.identity.platform == "canvas":
            is_late = hand_in.identity.late
        answers = tuple(self._answers(attempt))
        given = [answer.points for answer in answers if answer.points is not None]
        is_this = self.said.submission_id == hand_in.identity.platform_id != ""
        shown = (
            self.said.total if is_this and self.said.total is not None else hand_in.arrival.total
        )
        return Row(
            facts,
            entry,
            hand_in,
            attempt.score if hand_in.is_graded else None,
            prices=facts.prices.agreed(hand_in.result, hand_in.code),
            answers=answers,
            written=_lump_sum(hand_in, answers) or (round(sum(given), 2) if given else None),
            due=attempt.due,
            submitted_at=attempt.when.known,
            is_late=is_late,
            adjustments=tuple(self.adjustments),
            gradescope_total=shown,
        )

    def _answers(self, attempt: TimedHandIn) -> Iterator[Answer]:
        facts, hand_in = attempt.part.facts, attempt.hand_in
        names = dict.fromkeys([hand_in.name, *(e.record for f, e in self.parts if f is facts)])
        is_marked_there = self.said.submission_id == hand_in.identity.platform_id
        for question in facts.questions if hand_in.is_graded else ():
            work = hand_in.answers.get(question.id, NO_ANSWER)
            # A mark on Gradescope is for the answer in the active submission.
            is_active = work == facts.hand_ins[hand_in.name][-1].answers.get(question.id, NO_ANSWER)
            there = self.said.marks.get(question.id) if is_marked_there and is_active else None
            is_lost = question.id in hand_in.result.lost_questions
            yield facts.marks.again(
                Answer(question, Agreement([]), (*names,), work, is_lost, there)
            )

    def _written_holds(self, row: Row) -> Iterator[Hold]:
        if row.hand_in and (given := _lump_sum(row.hand_in, row.answers)):
            if given != sum(one.question.points for one in row.answers if not one.is_blank):
                detail = f"Its export has {points(given)} points from people, but not for what."
                yield Hold(Cause.GRADESCOPE_MARKS, detail, f"{row.hand_in.id}:{given}")
        else:
            for hold in (hold for answer in row.answers for hold in answer.holds()):
                yield hold._replace(detail=hold.detail + _about_marks_there(row, hold))

    def _newer_work(self, attempts: list[TimedHandIn]) -> Iterator[Hold]:
        """The platform's own file tells of a hand-in that no download has brought."""
        facts, entry = attempts[-1].part
        own = [one for f, e in self.parts for one in f.hand_ins.get(e.record, ())]
        roster = facts.own_rosters.get(self.said.platform.lower())
        newest = roster.times.get(entry.person) if roster and entry.person else None
        times = [time for one in own for time in facts.memory.roster_times.get(one.id, ())]
        if self.said.submission_id:
            is_newer = not any(_is_as_new(one, self.said.submission_id, newest) for one in own)
        else:
            is_newer = bool(newest and times and is_after(newest, times))
        if is_newer and self.said.status == "submitted":
            detail = f"{self.said.platform} has a newer hand-in than the one that was graded."
            yield Hold(Cause.NOT_DOWNLOADED, detail, f"{entry.name}:{newest}")

    def _names(self, attempt: TimedHandIn) -> list[Adjustment]:
        """The adjustments that name this attempt, or its student."""
        return [one for one in self.adjustments if self._about(one, [attempt])]

    def _adjustment_holds(self, row: Row, naming_it: Collection[Adjustment]) -> Iterator[Hold]:
        now = row.hand_in.hash if row.hand_in else ""
        for one, part in self.adjustments.items():
            then = part.facts.memory.adjusted.get(one.key)
            is_for_other = then.hash != now if then else one not in naming_it
            if one.points and is_for_other and row.score is not None:
                yield Hold(
                    Cause.ADJUSTMENT, f"The work has changed since {one}.", f"{one.key}:{now}"
                )

    def _remarks(self, row: Row) -> Iterator[str]:
        yield from row.result.flags if row.score is not None else ()
        for one, part in self.adjustments.items():
            then = part.facts.memory.adjusted.get(one.key)
            if one.points and then and row.score not in (None, then.score):
                before, after = points(then.score or 0), points(row.score or 0)
                yield f"The score went from {before} to {after} since {one}. It still applies."

    def _with_standing(self, row: Row) -> Row:
        """What outranks the work: who they are, an excusal, and what the LMS has."""
        memory = row.facts.memory
        is_passed_over = not self.student.is_known and all(
            map(memory.accepts, match_holds(self.parts[0]))
        )
        # Someone who has changed section has left one folder's roster, and is on another's.
        if all(part.entry.standing != "enrolled" for part in self.parts) or is_passed_over:
            return replace(row, counts="left" if row.entry.standing == "left" else "no", holds=())
        holds = [hold for hold in row.holds if not memory.accepts(hold)]
        if any(facts.label.is_searching for facts in self.situation.folders):
            holds.append(Hold(Cause.NOT_GRADED, NOT_REACHED))
        folders = tuple(dict.fromkeys(part.facts for part in self.parts))
        row = replace(row, holds=tuple(dict.fromkeys(holds)), folders=folders)
        if any(one.counts == "excused" for one in self.adjustments):
            row = replace(row, counts="excused", holds=())
        return self._with_the_lms(row)

    def _with_the_lms(self, row: Row) -> Row:
        """We never export over a grade that we did not write."""
        said, memory = self.situation.said_by_the_lms(self.student), row.facts.memory
        person, row = row.entry.person or self.student.person, replace(row, in_lms=said.grade)
        logs = (facts.memory.exports_to(person) for facts in self.situation.folders)
        is_foreign = said.grade and not any(said.grade in log for log in logs)
        if is_foreign and said.grade in (EXCUSED, NOT_ASSIGNED):
            return replace(row, counts="excused", holds=(), lms_grade=said.grade)
        if is_foreign and said.grade != grade_text(row.grade):
            about = fingerprint(person.label, said.grade, row.hand_in and row.hand_in.hash)
            hold = Hold(Cause.LMS_GRADE, f"{said.platform} has the grade {said.grade}.", about)
            if memory.accepts(hold):
                row = replace(row, counts="yes", holds=(), lms_grade=said.grade)
            elif acceptance(KIT_GRADES, about) not in memory.accepted:
                row = replace(row, holds=(*row.holds, hold))
        if said.most not in (None, row.facts.max_total) and row.counts == "yes":
            there, here = points(said.most or 0), points(row.facts.max_total)
            detail = f"{said.platform}'s maximum is {there}, and this assignment's is {here}."
            return replace(row, holds=(*row.holds, Hold(Cause.MAXIMUM, detail)))
        return row

    def _not_counted(
        self, part: FolderEntry, attempts: list[TimedHandIn], counted: Row | None
    ) -> Row:
        own = [one for one in attempts if one.part == part]
        row = Row(*part)
        if own:
            last = Try(own[-1].score, own[-1].when.possible[0], own[-1].due)
            row = replace(self._row(own[-1]), charge=self.situation.rules.charges([last], 0)[0])
        name = counted.name if counted else ""
        if counted and counted.facts is not part.facts:
            name = f"{name} in {counted.facts.folder.path.name}"
        counts: Counts = "left" if part.entry.standing == "left" else "no"
        undecided = [h for h in counted.holds if h.cause is Cause.WHICH_ATTEMPT] if counted else []
        return replace(
            row, counts=counts, adjustments=(), counted_instead=name, holds=(*undecided,)
        )


def _about_marks_there(row: Row, hold: Hold) -> str:
    if not (row.hand_in and row.identity.platform == "gradescope" and hold.cause is Cause.UNMARKED):
        return ""
    if row.hand_in is row.facts.hand_ins[row.hand_in.name][-1]:
        return " If you mark on Gradescope, give its new scores file as --roster."
    return " An earlier upload counts, and Gradescope's marks are for the last one."


def _is_as_new(hand_in: HandIn, submission_id: str, time: datetime | None) -> bool:
    upload = hand_in.identity
    is_later = time and time.tzinfo and upload.submitted_at and upload.submitted_at > time
    return upload.platform_id == submission_id or bool(is_later)


def _lump_sum(hand_in: HandIn, answers: tuple[Answer, ...]) -> float:
    """Gradescope's export has the sum of its markers' points. Any other mark comes first."""
    has_marks = any(answer.marks.entries for answer in answers)
    return hand_in.arrival.manual_points if answers and not has_marks else 0.0
