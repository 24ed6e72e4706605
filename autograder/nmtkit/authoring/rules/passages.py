"""A lesson as its author's files hold it: passages and worked examples, each with its place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.markup import EXAMPLE, INCLUDE
from nmtkit.authoring.handout.source import read_text
from nmtkit.authoring.rules.examples import Example
from nmtkit.course import Assignment, Course

_HEADING = re.compile(r"(#+) +(.*)")
_DIRECTIVE = re.compile(r" *<!--\s*(hint|fold|exercise|warmup|end)\b:?\s*(.*?)\s*-->\s*")


@dataclass
class Passage:
    """Prose from a heading, a hint or an exercise up to the next one, all in one file."""

    path: Path
    line: int
    kind: str  # "section" for a top heading, "text", "hint", "fold", "exercise" or "warmup".
    title: str = ""
    lines: list[str] = field(default_factory=list)


def place(course: Course, path: Path | str, line: int = 0) -> str:
    """As editors and terminals link it, from the course's folder."""
    root, path = course.assignments_dir.parent, Path(path)
    name = path.relative_to(root) if path.is_relative_to(root) else path
    return f"{name.as_posix()}:{line}" if line else name.as_posix()


def passages(assignment: Assignment) -> list[Passage]:
    found: list[Passage] = []
    in_code = False
    for path, number, line in _lines(assignment.lesson, assignment.course):
        in_code ^= line.startswith("```")
        if in_code or line.startswith("```") or not line.strip():
            continue
        if heading := _HEADING.fullmatch(line):
            kind = "section" if len(heading[1]) <= 2 else "text"
            found.append(Passage(path, number, kind, heading[2]))
        elif directive := _DIRECTIVE.fullmatch(line):
            found.append(Passage(path, number, directive[1], directive[2]))
        elif (
            found and found[-1].path == path and found[-1].kind not in ("exercise", "warmup", "end")
        ):
            found[-1].lines.append(line)
        else:
            found.append(Passage(path, number, "text", lines=[line]))
    return [passage for passage in found if passage.kind != "end"]


def section_of(function: str, assignment: Assignment) -> list[Passage]:
    """All that stands under the same top heading as the function's exercise."""
    sections: list[list[Passage]] = [[]]
    for passage in passages(assignment):
        sections += [[]] * (passage.kind == "section")
        sections[-1].append(passage)
    wanted = "exercise", function
    return next((s for s in sections if any((p.kind, p.title) == wanted for p in s)), [])


def examples(assignment: Assignment) -> list[Example]:
    """A fragment may also hold examples of other lessons' exercises. Those are left to them."""
    found = passages(assignment)
    exercises = {each.title for each in found if each.kind in ("exercise", "warmup")}
    kept = []
    for path in dict.fromkeys(passage.path for passage in found):
        text = read_text(path)
        for match in EXAMPLE.finditer(text):
            where = place(assignment.course, path, text.count("\n", 0, match.start()) + 1)
            if match["name"] in exercises:
                kept.append(Example(where, match["code"], _block_above(text[: match.start()])))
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
