"""Open a submission: the program to grade, what to tell the student, and the written answers."""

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
from nmtkit.intake.answers import lost_questions
from nmtkit.intake.choosing import RULE, Candidate, Search, nothing_to_grade
from nmtkit.intake.contents import defines
from nmtkit.intake.saved_outputs import read_saved_outputs
from nmtkit.intake.submission import Submission, nodes_of
from nmtkit.intake.tree import Node, NotReadableHere, Walk, is_code
from nmtkit.results.outputs import SavedOutputs
from nmtkit.results.result import PassedOver

_MOST_LISTED = 5


@dataclass(frozen=True)
class Work:
    path: str  # Of the file that is graded, within the submission.
    program: Program
    notes: list[str]
    answers: dict[str, str]
    lost_questions: tuple[str, ...]  # Whose cells are gone, so that no answer can be found.
    passed_over: tuple[PassedOver, ...]  # For the staff.
    doubts: tuple[str, ...]  # Why another file may be the one that counts. For the staff.
    document: Document  # With `beside`, what `program` was extracted from.
    beside: SideFiles
    saved_outputs: SavedOutputs | None


def assignment_in(submission: Submission, assignment: Assignment) -> str:
    """The name of this assignment or, if it has only another's work, of that. Else empty."""
    with suppress(InputError, NotReadableHere):
        search = Search(list(Walk(into_zips=True).files(_top_level(submission))), [], assignment)
        return assignment.name if search.candidates else next(iter(search.other_work.values()), "")
    return ""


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
    unopened = (*submission.problems, *walk.problems)
    search.problems = {problem: problem for problem in unopened} | search.problems
    if not search.candidates:
        raise InputError(nothing_to_grade(search, files, assignment))
    chosen = search.candidates[0]
    answered = next(filter(_can_hold_answers, search.candidates), chosen)
    unused = [
        path
        for path, node in files
        if node is not chosen.node and path not in chosen.side_paths and _defines(node, assignment)
    ]
    rivals = [*_rivals(search, answered), *(path for path in unused if path in search.problems)]
    doubt = f"{chosen.path} was graded, but there is different work in {_listed(rivals)}."
    return Work(
        path=chosen.path,
        program=chosen.program,
        notes=list(_notes(search, answered, rivals, assignment)),
        answers=answered.answers,
        lost_questions=lost_questions(answered.document, read_questions(assignment)),
        passed_over=tuple(PassedOver(path, _why_not(path, search)) for path in unused),
        doubts=(doubt,) if rivals else (),
        document=chosen.document,
        beside=chosen.beside,
        saved_outputs=read_saved_outputs(answered.document, answered.node.read(FILE_BYTES)),
    )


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
            found += [PassedOver(path, reason)] * _defines(node, assignment)
    return tuple(found)


def _top_level(submission: Submission) -> list[Node]:
    """Without the student's own folder, whose name is none of their doing."""
    nodes = nodes_of(submission.parts)
    return nodes[0].children() if len(nodes) == 1 and nodes[0].is_folder else nodes


def _defines(node: Node, assignment: Assignment) -> bool:
    with suppress(InputError, NotReadableHere):
        return defines(node, assignment.functions)
    return False


def _can_hold_answers(candidate: Candidate) -> bool:
    """A script cannot, unless it is Colab's export of a notebook."""
    return candidate.document.is_notebook or bool(candidate.answers)


def _rivals(search: Search, answered: Candidate) -> Iterator[str]:
    """The files with a function or an answer that the graded work does not have in that form."""
    chosen, *others = search.candidates
    modules = {path for candidate in search.candidates for path in candidate.side_paths}
    for other in others:
        has_other_answers = other.document.is_notebook and any(
            text.split() != answered.answers.get(question, "").split()
            for question, text in other.answers.items()
        )
        if has_other_answers or (other.path not in modules and other.has_code_missing_from(chosen)):
            yield other.path


def _notes(
    search: Search, answered: Candidate, rivals: list[str], assignment: Assignment
) -> Iterator[str]:
    chosen, *others = search.candidates
    if paths := [other.path for other in others if other.path not in chosen.side_paths]:
        yield f"Graded {chosen.path}, and not {_listed(paths)}. {RULE}"
    elif any(path.lower().endswith(".ipynb") for path in search.unrelated):
        yield f"Graded {chosen.path}, the only notebook with this assignment's functions."
    if rivals:
        yield (
            f"You also handed in different work in {_listed(rivals)}, which was not graded. If it "
            f"should count instead of {chosen.path}, hand it in alone, or tell the staff."
        )
    if answered is not chosen and answered.answers:
        yield f"The written answers are from {answered.path}."
    if used := chosen.program.side_files:
        yield f"{chosen.document.name} draws on {_listed(used)}."
    if other := search.other_work.get(chosen.path):
        yield (
            f"{chosen.path} looks like work for the assignment `{other}`, and this is "
            f"`{assignment.name}`. Check that you uploaded your copy of {assignment.notebook_name}."
        )
    for problem in list(dict.fromkeys(search.problems.values()))[:_MOST_LISTED]:
        yield f"One file was passed over, and {chosen.path} was graded: {problem}"


def _why_not(path: str, search: Search) -> str:
    progress = {candidate.path: candidate.progress for candidate in search.candidates}
    chosen = search.candidates[0]
    if path not in progress:
        why = "this one cannot be read as work for the assignment"
    elif progress[path] < chosen.progress:
        why = "it is more complete"
    else:
        why = "it is as complete, and is preferred for its name or place"
    return f"{chosen.path} was graded instead: {why}."


def _listed(paths: list[str]) -> str:
    more = len(paths) - _MOST_LISTED
    return ", ".join(paths[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
