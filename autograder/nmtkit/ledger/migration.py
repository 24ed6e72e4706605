"""Bring a results folder of format 1 or 2 to format 3. Its records are read as they are."""

import csv
import hashlib
import statistics
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.course.questions import Question, read_questions
from nmtkit.grading.fingerprints import course_fingerprint, seed_fingerprint
from nmtkit.ledger.adjustments import read_adjustments
from nmtkit.ledger.folder import CANVAS, FORMAT, GRADES, MOODLE, ResultsFolder
from nmtkit.ledger.lateness import Rules
from nmtkit.ledger.marker_files import MarkerFile, MarkRow, marker_paths
from nmtkit.ledger.memory import AdjustedWork, LastShown, Memory
from nmtkit.ledger.rosters import kept_rosters
from nmtkit.ledger.written import note_mark, problem_with, sum_of_lines
from nmtkit.platforms import moodle
from nmtkit.platforms.grades import grade_text, number_in
from nmtkit.platforms.people import Person
from nmtkit.results.result import Provenance

Stored = TypeVar("Stored")


def migrate(folder: ResultsFolder, assignment: Assignment) -> None:
    """The label is written last, so that an interrupted migration starts again."""
    label = folder.label()
    if label.format == FORMAT:
        return
    memory = Memory(adjusted=_stored(folder.path / ".nmtkit-adjusted-work.json", AdjustedWork))
    _note_typed_marks(folder, assignment, memory)
    _note_staff_times(folder, assignment, memory)
    _note_exports(folder.path, memory)
    for row in _rows(folder.path / GRADES):  # Format 1 has only scores.
        total = number_in(row.get("total", row.get("score", "")))
        memory.shown[row.get("submission", "")] = LastShown("", total, "")
    folder.write_memory(memory)
    current = label.current or _commonest_provenance(folder)
    folder.update_label(
        format=FORMAT,
        current=current,
        course_seed=seed_fingerprint(assignment.course.settings.seed),
        older_checks=_checks_that_stand(folder, assignment, current),
        is_searching=not (folder.path / GRADES).exists(),  # Its first run was killed.
        rosters_given={given.path.name: given.time for given in kept_rosters(folder)},
    )


def _checks_that_stand(
    folder: ResultsFolder, assignment: Assignment, current: Provenance
) -> dict[str, str]:
    """The last run's are taken for the course's, unless a record shows other points."""
    checks, points = current.checks_fingerprint, assignment.settings.points
    for result in folder.results():
        if result.checks and result.provenance.checks_fingerprint == checks:
            is_same = all(result.max_score_of(name) == round(points[name], 2) for name in points)
            return {checks: course_fingerprint(assignment)} if is_same else {}
    return {checks: course_fingerprint(assignment)}


def _stored(path: Path, kind: type[Stored]) -> dict[str, Stored]:
    try:
        work = msgspec.json.decode(path.read_bytes()).get("work", {}) if path.exists() else {}
        return {key: msgspec.convert(value, kind) for key, value in work.items()}
    except (msgspec.MsgspecError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and try again.") from error


def _note_typed_marks(folder: ResultsFolder, assignment: Assignment, memory: Memory) -> None:
    answers = _stored(folder.path / ".nmtkit-marked-work.json", str)
    questions = {question.id: question for question in read_questions(assignment)}
    for file in map(MarkerFile, marker_paths(folder.path)):
        for (_, name), row in file.marks.items():
            question = questions.get(name)
            is_sound = question and not problem_with(row, question)
            if question and is_sound and (answer := answers.get(_old_key(row, question))):
                note_mark(row, question, answer, memory)


def _old_key(row: MarkRow, question: Question) -> str:
    lines = (text or question.rubric[number - 1] for number, text in row.lines.items())
    points = sum_of_lines(lines, question.points) if row.points is None else row.points
    key = row.row["submission"], row.row["question"]
    said = repr((row.marker, key, points, list(row.lines), row.row["comment"]))
    return hashlib.sha256(said.encode()).hexdigest()[:20]


def _note_staff_times(folder: ResultsFolder, assignment: Assignment, memory: Memory) -> None:
    for one in read_adjustments(folder.path, assignment.settings.due, Rules.of(assignment).zone):
        if one.submitted_at and (work := memory.adjusted.get(one.key)):
            for hand_in in folder.hand_ins_of(one.submission):
                if hand_in.hash == work.hash:
                    memory.staff_times[hand_in.id] = one.time_key, one.submitted_at


def _note_exports(path: Path, memory: Memory) -> None:
    """There was no log, but the last files for an LMS are still there."""
    for row in _rows(path / CANVAS)[1:]:
        memory.note_export(Person(canvas_id=row.get("ID", "")), grade_text([*row.values()][-1]))
    for row in _rows(path / MOODLE):
        person = Person(moodle_id="".join(filter(str.isdigit, row.get("Identifier", ""))))
        memory.note_export(person, grade_text(row.get("Grade", "")))
        if (comment := row.get("Feedback comments", "")).startswith(("Automatic score", "Total")):
            memory.note_export(person, moodle.comment_fingerprint(comment))


def _rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def _commonest_provenance(folder: ResultsFolder) -> Provenance:
    """Format 1 does not store which fingerprints were current."""
    made = (replace(result.provenance, submission_hash="") for result in folder.results())
    return statistics.mode([*made] or [Provenance("", "", "", "")])
