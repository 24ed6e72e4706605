"""Note what each new fact is about, before anything else changes. Refuse one that fits nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from nmtkit.ledger.adjustments import Adjustment
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.folder import arrival_order
from nmtkit.ledger.hand_ins import HandIn
from nmtkit.ledger.marker_files import MarkerFile
from nmtkit.ledger.memory import AdjustedWork
from nmtkit.ledger.prices import keys_of_fault
from nmtkit.ledger.rosters import kept_rosters
from nmtkit.ledger.rows import Row
from nmtkit.ledger.written import NO_ANSWER, note_mark, problem_with
from nmtkit.platforms.people import Person
from nmtkit.platforms.roster import Roster


def notice(facts: Facts) -> None:
    """Adds to `facts.memory`. Raises InputError for a new row that cannot be meant as it is."""
    _note_faults(facts)
    for file in facts.marker_files.values():
        note_marks(facts, file)
    _note_staff_times(facts)
    for roster in (one for one in facts.own_rosters.values() if one.times):
        _note_roster_times(facts, roster)
    if facts.standings is not None:
        known = {key for person in facts.memory.people for key in person.ids}
        new = {one.label for one in facts.standings if known.isdisjoint(one.ids)}
        facts.memory.newcomers |= new if known and facts.memory.shown else set()
        facts.memory.people = [one for one, kind in facts.standings.items() if kind != "staff"]


def note_adjusted_work(rows: Iterable[Row]) -> None:
    """New points are for the work that counts now."""
    for row in rows:
        if row.counts == "yes" and row.score is not None:
            for one in row.adjustments:
                work = AdjustedWork(row.hand_in.hash if row.hand_in else "", row.score)
                if one.points and (row.hand_in or not row.facts.is_unfinished):
                    row.facts.memory.adjusted.setdefault(one.key, work)


def note_lms_grades(rows: Iterable[Row]) -> None:
    for row in rows:
        if row.in_lms and row.entry.person:
            row.facts.memory.note_arrival_in_lms(row.entry.person, row.in_lms)


def _note_faults(facts: Facts) -> None:
    memory, worth = facts.memory, {}
    codes = defaultdict(dict, {group: dict.fromkeys(own) for group, own in memory.faults.items()})
    for hand_in in (one for own in facts.hand_ins.values() for one in own):
        for line in (line for line in hand_in.result.deductions if line.group):
            codes[line.group] |= dict.fromkeys(keys_of_fault(line, hand_in.result, hand_in.code))
            worth[line.group] = hand_in.result.max_score_of(line.function)
    memory.faults = {group: list(own) for group, own in codes.items()}
    for file in facts.marker_files.values():
        for group in file.decisions.keys() & worth.keys():
            memory.prices.setdefault(file.decisions[group].key, worth[group])


def note_marks(facts: Facts, file: MarkerFile) -> None:
    """A typed mark is for the answer that the staff were last shown under that name."""
    questions = {question.id: question for question in facts.questions}
    for (name, question_id), row in file.marks.items() if questions else ():
        if row.key in facts.memory.marks:
            continue
        if (question := questions.get(question_id)) is None:
            known = ", ".join(questions)
            raise row.row.error(
                f"there is no question {question_id!r}. The assignment has: {known}."
            )
        if name not in facts.hand_ins:
            raise row.row.error(
                f"there is no submission {name!r}. Use the name of its folder in "
                f"{facts.folder.path} (for a group, the group's), or delete the row."
            )
        if problem := problem_with(row, question):
            raise row.row.error(problem)
        graded = [one for one in facts.hand_ins[name] if one.is_graded]
        shown = facts.memory.shown.get(name)
        if marked := [one for one in graded if shown and one.key == shown.hand_in] or graded:
            answer = marked[-1].answers.get(question_id, NO_ANSWER)
            note_mark(row, question, answer, facts.memory)


def _note_staff_times(facts: Facts) -> None:
    """A time stays with its hand-in when a newer one comes, even if its row is then used again."""
    times = facts.memory.staff_times
    rows = {one.time_key: one for one in facts.adjustments if one.submitted_at}
    records: dict[str, set[str]] = defaultdict(set)
    for entry in (entry for entry in facts.entries if entry.record):
        for one in (one for one in entry.adjustments if one.submitted_at):
            records[one.time_key].add(entry.record)
    for latest in (own[-1] for own in facts.hand_ins.values()):
        if latest.id in times and times[latest.id][0] not in rows:
            del times[latest.id]
    used = {key for key, _ in times.values()}
    for key, one in rows.items():
        if key not in used and records[key] and one.submitted_at:
            hand_in = _timed_by(one, facts, records[key])
            if (other := rows.get(times.get(hand_in.id, ("",))[0])) is not None:
                raise one.row.error(f"line {other.row.line} gives it another `submitted_at`.")
            times[hand_in.id] = key, one.submitted_at


def _timed_by(adjustment: Adjustment, facts: Facts, records: set[str]) -> HandIn:
    """The one that it names; else the latest, unless that is new and the one before needs it."""
    if len(records) > 1:
        raise adjustment.row.error(f"say whose time this is: {' or '.join(sorted(records))}.")
    own = facts.hand_ins[records.pop()]
    if adjustment.attempt:
        return numbered(adjustment, facts, own)
    if len(own) > 1 and own[-1].is_waiting:
        before = own[-2]
        if before.identity.late and before.id not in facts.memory.staff_times:
            return before
    return own[-1]


def numbered(adjustment: Adjustment, facts: Facts, own: list[HandIn]) -> HandIn:
    for hand_in in own:
        if facts.number_of(hand_in) == adjustment.attempt:
            return hand_in
    raise adjustment.row.error(f"{adjustment.submission} has only {len(own)} hand-ins.")


def _note_roster_times(facts: Facts, roster: Roster) -> None:
    """A roster's time is that of the student's last hand-in, so an older one keeps its own."""
    times, found = facts.memory.roster_times, {one.id: one for one in facts.news.hand_ins}
    has_new_work = any(
        one.identity.platform == "moodle" and one in facts.hand_ins[one.name]
        for one in facts.news.hand_ins
    )
    for person, own in _hand_ins_by_person(facts, roster):
        said = facts.said_by_moodle.get(person)
        time, known = roster.times.get(person), [t for one in own for t in times.get(one.id, ())]
        if not time or time in known or (said and said.status == "draft"):
            continue
        newest = max(arrival_order(one)[0] for one in own)
        latest = [one for one in own if one.id in found]
        for one in latest or [one for one in own if arrival_order(one)[0] == newest]:
            # Without a new download, Moodle's later time is that of work which is not here yet.
            is_later = roster.platform == "moodle" and one.id in times
            is_ahead = is_later and is_after(time, times[one.id])
            if not is_ahead or (latest and (has_new_work or _came_together(facts, found[one.id]))):
                times.setdefault(one.id, []).append(time)


def _came_together(facts: Facts, found: HandIn) -> bool:
    """With a new worksheet, a download that was saved again may rightly have no new work."""
    kept = (one.path.read_bytes() for one in kept_rosters(facts.folder))
    if not facts.news.roster or facts.news.roster.read_bytes() in kept:
        return False
    source = Path(found.identity.source)
    nearest = next(filter(Path.exists, (source, *source.parents)))  # It may be inside a zip.
    saved = max(path.stat().st_mtime for path in (nearest, *nearest.glob("*")) if path.exists())
    return saved > arrival_order(found)[0]


def is_after(time: datetime, others: list[datetime]) -> bool:
    return all(time.replace(tzinfo=None) > other.replace(tzinfo=None) for other in others)


def _hand_ins_by_person(facts: Facts, roster: Roster) -> Iterator[tuple[Person, list[HandIn]]]:
    """Those without a time of their own. Moodle's is not that of a file that came another way."""
    own: dict[Person, list[HandIn]] = defaultdict(list)
    for entry in facts.entries:
        for one in facts.hand_ins.get(entry.record, ()):
            person, upload = entry.person, one.identity
            if person and not upload.submitted_at:
                own[person] += [one] * (roster.platform != "moodle" or upload.platform == "moodle")
    return ((person, found) for person, found in own.items() if found)
