"""In one list: what is set aside, and all that an instructor must read after changing a rule."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import shorten

from nmtkit.authoring.handout.public_checks import WARMUP_CHECKS_FILE
from nmtkit.authoring.handout.source import AuthoredModule, read_text
from nmtkit.authoring.rules.changes import HiddenCheck, RuleChange
from nmtkit.authoring.rules.passages import Passage, passages, passages_about, place
from nmtkit.course import Assignment, Course
from nmtkit.course.catalogue import read_catalogue
from nmtkit.course.dependencies import used_files

_QUOTED_WIDTH = 90


def set_aside(assignment: Assignment, change: RuleChange) -> str:
    """Empty if everything fits."""
    reasons = read_catalogue(assignment).set_aside
    for_now = read_catalogue(assignment, change.outdated_texts).set_aside
    waiting = (_entry(assignment, id) for id in for_now if id not in reasons)
    reasons |= dict.fromkeys(change.now_right, "It now passes every check.")
    old = "It has another rule than the reference."
    lines = [f"{place(assignment.course, path)}  {old}" for path in change.outdated]
    lines += [f"{_entry(assignment, id)}  {reason}" for id, reason in reasons.items()]
    start = f"Set aside in {assignment.name}, until you correct"
    return "\n".join(
        _listed(f"{start} or delete it", lines)
        + _listed(f"{start} the frozen solution that it edits", waiting)
    )


def notice(assignment: Assignment, change: RuleChange) -> str:
    """Empty if no rule has changed and everything fits."""
    lines = []
    if change.functions:
        lines.append(
            f"A RULE HAS CHANGED in {place(assignment.course, assignment.reference)}: "
            f"{', '.join(change.functions)} no longer gives what the frozen solution gives.\n"
            "Students may still read the old rule. Go through this list, and correct the frozen "
            "solution last."
        )
        lines += _checks(assignment, change)
        for function in change.functions:
            lines += _statements(assignment, function, change)
        entries = (_entry(assignment, id) for id in change.about_the_rule)
        lines += _listed(
            "Entries of the catalogue whose name and hint may be about this rule", entries
        )
        lines += _listed("Other assignments that share these checks", _sharing(assignment, change))
    return "\n".join(filter(None, [*lines, set_aside(assignment, change)]))


def _checks(assignment: Assignment, change: RuleChange) -> Iterator[str]:
    def line(check: HiddenCheck) -> str:
        return f"{place(assignment.course, check.path, check.line)}  {check.id}: {check.rule}"

    failed, course = change.failed_by_the_reference, assignment.course
    yield from _listed("Hidden checks that the reference now fails", map(line, failed))
    others = (line(check) for check in change.checks if check not in failed)
    yield from _listed("Hidden checks whose answers changed. Students read these sentences", others)
    tests = {Path(check.path) for check in change.checks}
    code = (path for path in used_files(assignment) if path.is_relative_to(course.graders_dir))
    helpers = (
        place(course, path) for path in code if path not in tests and path.stem != "__init__"
    )
    yield from _listed("Code that makes and judges their cases", helpers)


def _statements(assignment: Assignment, function: str, change: RuleChange) -> Iterator[str]:
    """Its sections of the lesson, with the exercises there, and other lessons' words about it."""
    course, own = assignment.course, passages_about(function, assignment)
    everywhere = (p for each in course.assignments if each.lesson.is_file() for p in passages(each))
    prose = [p for p in own + [p for p in everywhere if p.names(function)] if p.prose]
    rules = _words(" ".join(check.rule for check in change.checks))
    warmups = [passage.title for passage in own if passage.kind == "warmup"]
    checks = assignment.public_checks, assignment.lesson_dir / WARMUP_CHECKS_FILE
    questions = filter(Path.is_file, [assignment.lesson_dir / "questions.toml"])
    groups = {
        "Lesson passages": _quoted(course, [p for p in prose if p.kind != "hint"], rules),
        "Hints": _quoted(course, [p for p in prose if p.kind == "hint"], rules),
        "Docstrings and warm-ups": _definitions(
            assignment, [assignment.reference, assignment.warmups], [function, *warmups]
        ),
        "Public checks and their hints": _definitions(assignment, checks, [function, *warmups]),
        "Written questions": (place(course, path) for path in questions),
    }
    for title, lines in groups.items():
        yield from _listed(f"{title}, for {function}", lines)


def _definitions(assignment: Assignment, paths: Iterable[Path], names: list[str]) -> Iterator[str]:
    """Those with one of these names, and the tests of them."""
    for path in filter(Path.is_file, paths):
        module = AuthoredModule.read(path)
        tests = [
            name
            for name, node in module.functions.items()
            if name.startswith("test_") and any(one.arg in names for one in node.args.args[:1])
        ]
        where = place(assignment.course, path)
        yield from (
            f"{where}:{node.lineno}  {name}"
            for name, node in module.definitions.items()
            if name in names
        )
        if tests:
            yield f"{where}  {', '.join(tests)}"


def _sharing(assignment: Assignment, change: RuleChange) -> Iterator[str]:
    """By a changed check. A passage alone says little, since every lesson has the ground rules."""
    course = assignment.course
    sections = [p for function in change.functions for p in passages_about(function, assignment)]
    own = {Path(check.path) for check in change.checks} | {passage.path for passage in sections}
    for other in course.assignments:
        if other.name != assignment.name and (shared := own & used_files(other).keys()):
            shared |= own & {p.path for p in passages(other)} if other.lesson.is_file() else set()
            files = ", ".join(sorted(path.name for path in shared))
            yield f"{place(course, other.reference)}  Should it change too? It shares {files}."


def _quoted(course: Course, found: list[Passage], rules: set[str]) -> list[str]:
    """Each passage by the sentence that is most like the rules, and the likeliest passage first."""
    sentences = [
        [(n, text) for n, line in passage.prose.items() for text in re.split(r"(?<=\.) ", line)]
        for passage in found
    ]
    uses = Counter(word for part in sentences for _, text in part for word in _words(text))

    def likeness(sentence: tuple[int, str]) -> float:
        return sum(uses[word] ** -0.5 for word in sorted(_words(sentence[1]) & rules))

    best = zip(found, (max(part, key=likeness) for part in sentences), strict=True)
    return [
        f"{place(course, passage.path, number)}  {shorten(text, _QUOTED_WIDTH)}"
        for passage, (number, text) in sorted(best, key=lambda pair: -likeness(pair[1]))
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))


def _entry(assignment: Assignment, id: str) -> str:
    lines = enumerate(read_text(assignment.mistakes).split("\n"), start=1)
    number = next((number for number, line in lines if line.startswith(f"[{id}]")), 0)
    return f"{place(assignment.course, assignment.mistakes, number)}  [{id}]"


def _listed(title: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {line}" for line in dict.fromkeys(lines)]
    return [f"\n{title}:", *indented] if indented else []
