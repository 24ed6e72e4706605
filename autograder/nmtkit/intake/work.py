"""Open a submission: the program to grade, what to tell the student, and the written answers."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from nmtcourse.checking.extraction import Program
from nmtcourse.checking.extraction.documents import Document, read_document
from nmtcourse.checking.extraction.limits import FILE_BYTES
from nmtcourse.checking.extraction.project import SideFiles
from nmtcourse.errors import InputError
from nmtkit.course import Assignment
from nmtkit.course.questions import read_questions
from nmtkit.intake.answers import read_answers
from nmtkit.intake.choosing import RULE, File, Search, nothing_to_grade
from nmtkit.intake.contents import defines
from nmtkit.intake.submission import Submission, nodes_of
from nmtkit.intake.tree import Node, NotReadableHere, Walk, is_code
from nmtkit.results.result import PassedOver

_MOST_LISTED = 5


@dataclass(frozen=True)
class Work:
    path: str  # Of the file that is graded, within the submission.
    program: Program
    notes: list[str]
    answers: dict[str, str]
    passed_over: tuple[PassedOver, ...]  # For the staff.
    flags: tuple[str, ...]  # Why a person should look.
    document: Document  # With `beside`, what `program` was extracted from.
    beside: SideFiles


def read_work(submission: Submission, assignment: Assignment) -> Work:
    """Raises InputError, with a message for the student, if there is nothing to grade.

    Raises NotReadableHere if the trouble is the instructor's, such as a file's permissions.
    """
    if submission.unreadable:
        raise NotReadableHere(submission.unreadable[0])
    walk = Walk(into_zips=True)
    files = list(walk.files(_top_level(submission)))
    modules = list(walk.files(nodes_of(submission.modules)))
    search = Search(files, modules, assignment)
    search.problems[:0] = dict.fromkeys([*submission.problems, *walk.problems])
    if not search.candidates:
        raise InputError(nothing_to_grade(search, files, assignment))
    questions = read_questions(assignment)
    answers: dict[str, str] = {}
    for one in reversed(search.candidates):  # A script may be graded, and a notebook answered.
        answers |= read_answers(one.document, questions, one.node.read(FILE_BYTES))
    notes = list(_notes(search, assignment))
    chosen, passed_over = search.candidates[0], tuple(_passed_over(search, files, assignment))
    flags, origin = tuple(_flags(search)), (chosen.document, chosen.beside)
    return Work(chosen.path, chosen.program, notes, answers, passed_over, flags, *origin)


def only_work_in(submission: Submission, assignment: Assignment) -> str | None:
    """The file that would be graded, if there is no choice. Far quicker than `read_work`."""
    files = list(Walk(into_zips=True).files(_top_level(submission)))
    works = [(path, node) for path, node in files if is_code(node)]
    if len(works) != 1 or submission.unreadable or not defines(works[0][1], assignment.functions):
        return None
    path, node = works[0]
    read_document(node.name, node.read(FILE_BYTES))
    return path


def passed_over_in(
    submission: Submission, assignment: Assignment, reason: str
) -> tuple[PassedOver, ...]:
    """For a submission of which nothing could be graded."""
    found = []
    with suppress(InputError, NotReadableHere):
        for path, node in Walk(into_zips=True).files(_top_level(submission)):
            found += [PassedOver(path, reason)] * defines(node, assignment.functions)
    return tuple(found)


def _top_level(submission: Submission) -> list[Node]:
    """Without the student's own folder, whose name is none of their doing."""
    nodes = nodes_of(submission.parts)
    return nodes[0].children() if len(nodes) == 1 and nodes[0].is_folder else nodes


def _notes(search: Search, assignment: Assignment) -> Iterator[str]:
    chosen, *others = search.candidates
    used = chosen.program.side_files
    rivals = [other.path for other in others if not any(map(other.path.endswith, used))]
    if rivals:
        yield f"Graded {chosen.path}, and not {_listed(rivals)}. {RULE}"
    elif any(path.lower().endswith(".ipynb") for path in search.unrelated):
        yield f"Graded {chosen.path}, the only notebook with this assignment's functions."
    if used:
        yield f"{chosen.document.name} draws on {_listed(used)}."
    if other := search.other_work.get(chosen.path):
        yield (
            f"{chosen.path} looks like work for the assignment `{other}`, and this is "
            f"`{assignment.name}`. Check that you uploaded your copy of {assignment.notebook_name}."
        )
    for problem in list(dict.fromkeys(search.problems))[:_MOST_LISTED]:
        yield f"One file was passed over, and {chosen.path} was graded: {problem}"


def _passed_over(search: Search, files: list[File], assignment: Assignment) -> Iterator[PassedOver]:
    chosen = search.candidates[0]
    progress = {candidate.path: candidate.progress for candidate in search.candidates}
    used = {
        posixpath.normpath(posixpath.join(posixpath.dirname(chosen.path), name))
        for name in chosen.program.side_files
    }
    for path, node in files:
        with suppress(InputError, NotReadableHere):
            if node is chosen.node or path in used or not defines(node, assignment.functions):
                continue
            if path not in progress:
                why = "this one cannot be read" if is_code(node) else "this is not a notebook"
            elif progress[path] < chosen.progress:
                why = "it has more functions started"
            else:
                why = "it is as complete, and comes first by its name and place"
            yield PassedOver(path, f"{chosen.path} was graded instead: {why}.")


def _flags(search: Search) -> Iterator[str]:
    chosen, *others = search.candidates
    rivals = [
        other
        for other in others
        if other.progress == chosen.progress
        and other.document.is_notebook == chosen.document.is_notebook
    ]
    if differing := [other.path for other in rivals if other.document.code != chosen.document.code]:
        yield f"{chosen.path} was graded, but {_listed(differing)} is as complete and differs."


def _listed(paths: list[str]) -> str:
    more = len(paths) - _MOST_LISTED
    return ", ".join(paths[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
