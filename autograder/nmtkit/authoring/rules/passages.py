"""A lesson as its author's files hold it: passages and worked examples, each with its place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.markup import EXAMPLE, INCLUDE
from nmtkit.authoring.handout.source import read_text
from nmtkit.authoring.rules.examples import WorkedExample
from nmtkit.course import Assignment, Course

_EXERCISES = ("exercise", "warmup")
_HEADING = re.compile(r"(#+) +(.*)")
_DIRECTIVE = re.compile(r" *<!--\s*(hint|fold|exercise|warmup|end)\b:?\s*(.*?)\s*-->\s*")


@dataclass
class Passage:
    """From a heading, a hint or an exercise up to the next one, all in one file."""

    path: Path
    kind: str  # "section" for a top heading, "text", "hint", "fold", "exercise" or "warmup".
    title: str = ""
    prose: dict[int, str] = field(default_factory=dict)  # By line number.
    code: list[str] = field(default_factory=list)

    def names(self, function: str) -> bool:
        """In code, or between backticks."""
        in_prose = re.search(rf"`{function}\b", "\n".join(self.prose.values()))
        return bool(in_prose or re.search(rf"\b{function}\b", "\n".join(self.code)))


def place(course: Course, path: Path | str, line: int = 0) -> str:
    """As editors and terminals link it, from the course's folder."""
    root, path = course.assignments_dir.parent, Path(path)
    name = path.relative_to(root) if path.is_relative_to(root) else path
    return f"{name.as_posix()}:{line}" if line else name.as_posix()


def passages(assignment: Assignment) -> list[Passage]:
    found = [Passage(assignment.lesson, "section")]
    in_code = False
    for path, number, line in _lines(assignment.lesson, assignment.course):
        in_code ^= line.startswith("```")
        if in_code or line.startswith("```"):
            found[-1].code.append(line)
        elif heading := _HEADING.fullmatch(line):
            found.append(Passage(path, "section" if len(heading[1]) <= 2 else "text", heading[2]))
        elif directive := _DIRECTIVE.fullmatch(line):
            found.append(Passage(path, directive[1].replace("end", "text"), directive[2]))
        elif line.strip():
            if found[-1].path != path or found[-1].kind in _EXERCISES:
                found.append(Passage(path, "text"))
            found[-1].prose[number] = line
    return found


def passages_about(function: str, assignment: Assignment) -> list[Passage]:
    """All of each section that has the function's exercise, or that names the function."""
    sections: list[list[Passage]] = []
    for passage in passages(assignment):
        sections += [[]] * (passage.kind == "section")
        sections[-1].append(passage)
    return [
        passage
        for section in sections
        if any(one.names(function) or one.title == function for one in section)
        for passage in section
    ]


def examples(assignment: Assignment) -> list[WorkedExample]:
    """A fragment may also hold examples of other lessons' exercises. Those are left to them."""
    found = passages(assignment)
    exercises = {each.title for each in found if each.kind in _EXERCISES}
    kept = []
    for path in dict.fromkeys(passage.path for passage in found):
        text = read_text(path)
        for match in EXAMPLE.finditer(text):
            where = place(assignment.course, path, text.count("\n", 0, match.start()) + 1)
            if match["name"] in exercises:
                kept.append(
                    WorkedExample(where, match["code"], _block_above(text[: match.start()]))
                )
            elif path == assignment.lesson:
                raise InputError(f"{where} is an example of {match['name']}, which is no exercise.")
    return kept


def _block_above(text: str) -> str:
    """The last paragraph, list or table."""
    upwards = reversed(EXAMPLE.sub("", text).rstrip().splitlines())
    return "\n".join(reversed(list(takewhile(str.strip, upwards))))


def _lines(
    path: Path, course: Course, inside: tuple[Path, ...] = ()
) -> Iterator[tuple[Path, int, str]]:
    """With each fragment in its place, and without examples. The build reports a bad include."""
    text = EXAMPLE.sub(lambda match: "\n" * match[0].count("\n"), read_text(path))
    for number, line in enumerate(text.split("\n"), start=1):
        if not (match := INCLUDE.fullmatch(line)):
            yield path, number, line
        elif (fragment := course.fragments.get(match[1] or match[2])) and fragment not in inside:
            yield from _lines(fragment, course, (*inside, path))
