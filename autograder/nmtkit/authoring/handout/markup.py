"""A lesson's text with its includes, conditions, folds and references worked out.

docs/new-assignment.md describes them. The result is plain jupytext Markdown.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from nmtcourse.errors import InputError
from nmtkit.authoring.handout.source import read_text
from nmtkit.course import FRAGMENTS, Assignment, Course

BUILTIN_MODEL = "builtin_model"

INCLUDE = re.compile(r"^ *<!--\s*(?:include:\s*([\w-]+)|(rules))\s*-->[ \t]*$", re.MULTILINE)
EXAMPLE = re.compile(r"^ *<!--\s*example of (?P<name>\w+):(?P<code>.*?)-->[ \t]*$\n?", re.M | re.S)
_BLOCK_LINE = re.compile(r" *<!--\s*(?:(if|hint|fold):\s*(.+?)|(else|end))\s*-->\s*")
_EXERCISE_LINE = re.compile(r"^ *<!--\s*(setup|exercise|warmup)\b.*-->\s*$", re.MULTILINE)
_REFERENCE = re.compile(r"\[\[([Nn]otebook|number|file|language): *([^\]\n]*?) *\]\]")
_EARLIER = re.compile(r"""\bearlier\(\s*["'](\w+)["']""")
_MARKDOWN = MarkdownIt("commonmark").enable("table")


def lesson_text(assignment: Assignment) -> str:
    text = _with_includes(assignment.lesson, assignment.course.fragments)
    text = _with_blocks(text, assignment)
    text = _without_dropped_references(text, assignment)
    return _REFERENCE.sub(lambda match: _reference(match, assignment), text)


def notebooks_used(assignment: Assignment) -> list[str]:
    """The assignments whose functions the lesson loads with `nmtcourse.earlier`."""
    return list(dict.fromkeys(_EARLIER.findall(lesson_text(assignment))))


def _with_includes(path: Path, fragments: dict[str, Path], inside: tuple[Path, ...] = ()) -> str:
    """The file's text, with each fragment that it includes put in place."""
    if path in inside:
        raise InputError(f"{path} includes itself, directly or through another file.")

    def included(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name not in fragments:
            raise InputError(f"{path} includes {name}, but {FRAGMENTS}/{name}.md is missing.")
        return _with_includes(fragments[name], fragments, (*inside, path))

    return INCLUDE.sub(included, EXAMPLE.sub("", read_text(path))).rstrip()


@dataclass
class _Block:
    """From an `if`, `hint` or `fold` line to its `end`. `else` and a further hint start a part."""

    kind: str
    titles: list[str]
    parts: list[list[str]] = field(default_factory=lambda: [[]])

    def start_part(self, title: str) -> None:
        self.titles.append(title)
        self.parts.append([])


def _with_blocks(text: str, assignment: Assignment) -> str:
    blocks = [_Block("lesson", [])]
    for line in text.split("\n"):
        match, inner = _BLOCK_LINE.fullmatch(line), blocks[-1]
        kind = match and (match[1] or match[3])
        if not match:
            inner.parts[-1].append(line)
        elif kind == inner.kind == "hint":
            inner.start_part(match[2])
        elif match[1]:
            blocks.append(_Block(match[1], [match[2]]))
        elif kind == "else" and inner.kind == "if" and len(inner.parts) == 1:
            inner.start_part("")
        elif kind == "end" and len(blocks) > 1:
            blocks.pop()
            in_fold = any(block.kind in ("hint", "fold") for block in blocks)
            blocks[-1].parts[-1] += _block_lines(inner, in_fold, assignment)
        else:
            raise InputError(f"In {assignment.lesson}, {line.strip()} belongs to no open block.")
    if len(blocks) > 1:
        opening = f"<!-- {blocks[-1].kind}: {blocks[-1].titles[0]} -->"
        raise InputError(f"In {assignment.lesson}, {opening} has no <!-- end -->.")
    return "\n".join(blocks[0].parts[0])


def _block_lines(block: _Block, in_fold: bool, assignment: Assignment) -> list[str]:
    if block.kind == "if":
        then, otherwise = [*block.parts, []][:2]
        return then if _holds(block.titles[0], assignment) else otherwise
    folds = []
    for number, (title, lines) in enumerate(zip(block.titles, block.parts, strict=True), start=1):
        body = "\n".join(lines).strip("\n")
        if found := _EXERCISE_LINE.search(body):
            raise InputError(
                f"In {assignment.lesson}, {found[0].strip()} is inside the folded text "
                f"{title!r}. Put <!-- end --> above it."
            )
        summary = _MARKDOWN.renderInline(title)
        summary = f"Hint {number}: {summary}" if block.kind == "hint" else summary
        # Markdown is rendered inside an HTML element only after a blank line.
        folds.append(f"<details>\n<summary><b>{summary}</b></summary>\n\n{body}\n\n</details>")
    lines = "\n\n".join(folds).split("\n")
    # In a region, jupytext makes no code cell of a Python fence.
    return lines if in_fold else ["", "<!-- #region -->", *lines, "<!-- #endregion -->", ""]


def _holds(condition: str, assignment: Assignment) -> bool:
    if condition == BUILTIN_MODEL:
        return not assignment.course.settings.translator.model
    return _is_in_course(condition, assignment)


def _is_in_course(name: str, assignment: Assignment) -> bool:
    """False for an assignment that was dropped; a name that never was one is a slip."""
    course = assignment.course
    if name in course.settings.assignments:
        return True
    if Assignment(course, name).lesson.is_file() or name in Course.builtin().settings.assignments:
        return False
    raise InputError(f"{assignment.lesson} refers to {name!r}, and there is no such assignment.")


def _without_dropped_references(text: str, assignment: Assignment) -> str:
    """Leave out each paragraph, list item or table row that refers to a dropped assignment."""
    names = [name for kind, name in _REFERENCE.findall(text) if kind != "language"]
    if not (dropped := {name for name in names if not _is_in_course(name, assignment)}):
        return text
    lines = text.split("\n")
    left_out: set[int] = set()
    for token in _MARKDOWN.parse(text):
        if token.type in ("paragraph_open", "tr_open") and token.map:
            found = _REFERENCE.findall("\n".join(lines[slice(*token.map)]))
            if any(name in dropped for _, name in found):
                left_out.update(range(*token.map))
    return "\n".join(line for number, line in enumerate(lines) if number not in left_out)


def _reference(match: re.Match[str], assignment: Assignment) -> str:
    kind, name = match.groups()
    if kind == "language":
        if name not in ("source", "target"):
            raise InputError(f"In {assignment.lesson}, {match[0]} must say source or target.")
        return str(getattr(assignment.course.settings.translator, name))
    if not _is_in_course(name, assignment):
        raise InputError(
            f"{assignment.lesson} has {match[0]} in code or a heading, but course.toml has no "
            f"{name}. Put that part between <!-- if: {name} --> and <!-- end -->."
        )
    other = assignment.course.assignment(name)
    if kind == "number":
        return f"{other.number:02}"
    if kind == "file":
        return other.notebook_name
    near = {-1: "the previous notebook", 0: "this notebook", 1: "the next notebook"}
    words = near.get(other.number - assignment.number, f"notebook {other.number:02}")
    return words.capitalize() if kind == "Notebook" else words
