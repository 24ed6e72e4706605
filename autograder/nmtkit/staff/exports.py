"""One assignment's files for an LMS. They have final totals only, and each is logged."""

import html
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from nmtkit.feedback.pages import FEEDBACK_PAGE, feedback_page, student_total
from nmtkit.files import replacing
from nmtkit.ledger import folder as files
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.rows import Row
from nmtkit.platforms import canvas, moodle
from nmtkit.platforms.grades import Sent, grade_text, number_in
from nmtkit.platforms.people import NOT_ASSIGNED, Person
from nmtkit.platforms.roster import Roster


@dataclass
class Export:
    """What the staff should know before they upload it."""

    platform: str
    paths: list[Path]
    sent: list[Row]
    left_out: list[Row]
    advice: list[tuple[str, list[Row]]] = field(default_factory=list)


def log_export(row: Row, person: Person) -> None:
    """A grade that was adopted from the LMS stays one that the kit did not write."""
    if not row.lms_grade:
        row.facts.memory.note_export(person, grade_text(row.grade))


def write_exports(facts: Facts, rows: Sequence[Row], now: datetime) -> list[Export]:
    students = [row for row in rows if row.counts in ("yes", "excused")]
    exports = []
    if any(map(_canvas_person, rows)):
        exports.append(_to_canvas(facts, students, now))
    if worksheet := facts.own_rosters.get("moodle"):
        exports.append(_to_moodle(facts, worksheet, students, now))
    facts.folder.remove_exports([path.name for export in exports for path in export.paths])
    return exports


def _canvas_person(row: Row) -> Person | None:
    upload, person = row.identity, row.entry.person or Person()
    number = person.canvas_id or (upload.platform_id if upload.platform == "canvas" else "")
    return replace(person, name=upload.student or row.name, canvas_id=number) if number else None


def _to_canvas(facts: Facts, rows: list[Row], now: datetime) -> Export:
    """An import leaves alone the students that it does not list."""
    rows = [row for row in rows if row.grade != NOT_ASSIGNED]
    people = {row: person for row in rows if row.is_final and (person := _canvas_person(row))}
    for row, person in people.items():
        log_export(row, person)
    facts.save_memory()  # First, so that no grade can leave without being logged.
    lines = (Sent(person, [row.grade]) for row, person in people.items())
    maximum = {facts.assignment.settings.title: facts.max_total}
    facts.folder.write(files.CANVAS, canvas.gradebook_csv(maximum, lines))

    def name_of(row: Row) -> str | None:
        return canvas.feedback_name(facts.hand_ins[row.entry.record][-1].identity)

    with_work = [row for row in rows if row.hand_in]
    pages = _pages(with_work, name_of, lambda row: bool(row.entry.match.problem), now)
    contents = ((name, canvas.feedback_content(name, page)) for name, page in pages)
    paths = [facts.folder.path / files.CANVAS, *_zip(facts, files.CANVAS_FEEDBACK, contents)]
    return Export("Canvas", paths, list(people), [row for row in rows if row not in people])


def _to_moodle(facts: Facts, worksheet: Roster, rows: list[Row], now: datetime) -> Export:
    listed = {row: person for row in rows if (person := row.entry.person) in worksheet.people}
    final = {r: p for r, p in listed.items() if p and r.is_final and not isinstance(r.grade, str)}
    # Moodle passes over a row that was graded after its worksheet was made.
    changed = [row for row, person in final.items() if _was_sent_otherwise(row, person)]
    lines = [
        Sent(person, [row.grade], _comment(row, person, worksheet, now))
        for row, person in final.items()
    ]
    for row, person in final.items():
        log_export(row, person)
    facts.save_memory()
    facts.folder.write(files.MOODLE, moodle.worksheet_csv(worksheet, lines))

    def name_of(row: Row) -> str | None:
        upload = row.hand_in.identity if row.hand_in else row.identity
        return moodle.feedback_name(row.entry.person or Person(), upload)

    to_tell = [row for row in listed if row.hand_in or row.adjustments]
    pages = _pages(to_tell, name_of, lambda row: bool(row.entry.match.is_group), now)
    paths = [facts.folder.path / files.MOODLE, *_zip(facts, files.MOODLE_FEEDBACK, pages)]
    advice = [
        (
            "Moodle skips a grade above its maximum, so enter these in its gradebook yourself",
            [row for row in final if (row.total or 0) > facts.max_total],
        ),
        (
            "Moodle has no mark for an excusal. Tick Excluded in its gradebook for",
            [row for row in listed if row.counts == "excused"],
        ),
        (
            "If you have uploaded grades since you downloaded the worksheet, Moodle skips changes. "
            "Give a new worksheet as --roster first. That concerns",
            changed,
        ),
    ]
    return Export("Moodle", paths, list(final), [row for row in rows if row not in final], advice)


def _was_sent_otherwise(row: Row, person: Person) -> bool:
    sent = {text for text in row.facts.memory.exports_to(person) if number_in(text) is not None}
    return bool(sent - {grade_text(row.grade)}) and not row.facts.said_by_moodle[person].grade


def _comment(row: Row, person: Person, worksheet: Roster, now: datetime) -> str:
    """A comment that the staff wrote stays. One that the kit wrote is brought up to date."""
    old, memory = worksheet.people[person][moodle.COMMENT], row.facts.memory
    if old and moodle.comment_fingerprint(old) not in memory.exports_to(person):
        return old
    comment = html.escape(" ".join(student_total(row, row.whole_result(), now).in_words()))
    memory.note_export(person, moodle.comment_fingerprint(comment))
    return comment


def _pages(
    rows: list[Row],
    name_of: Callable[[Row], str | None],
    may_be_shared: Callable[[Row], bool],
    now: datetime,
) -> Iterator[tuple[str, bytes]]:
    """Only final feedback. What a whole group reads has nothing that concerns one member."""
    readers = defaultdict(list)
    for row in rows:
        readers[name_of(row)].append(row)
    for name, (first, *others) in readers.items():
        if name and all(row.is_final for row in (first, *others)):
            if others or len(first.entry.match.people) > 1 or may_be_shared(first):
                yield (
                    name,
                    feedback_page(first, first.whole_result(), now, [first, *others]).encode(),
                )
            else:
                yield name, (first.facts.folder.path / first.name / FEEDBACK_PAGE).read_bytes()


def _zip(facts: Facts, name: str, contents: Iterable[tuple[str, bytes]]) -> list[Path]:
    """No path, if it is empty. One that is there is up to date: any change to a row removes it."""
    path = facts.folder.path / name
    if not zipfile.is_zipfile(path):
        with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for member, content in contents:
                archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED, 1)
    with zipfile.ZipFile(path) as archive:
        return [path] if archive.namelist() else []
