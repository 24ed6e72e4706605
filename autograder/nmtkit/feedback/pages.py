"""Each student's `feedback.html`, and what all pages share. A page fetches nothing."""

import base64
import hashlib
import os
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    FileSystemBytecodeCache,
    PackageLoader,
    StrictUndefined,
)
from markupsafe import Markup, escape

from nmtkit import __version__
from nmtkit.course.questions import read_questions
from nmtkit.feedback import markdown, review
from nmtkit.feedback import sections as feedback
from nmtkit.feedback.answer_tests import answer_tests
from nmtkit.feedback.results_json import results_json
from nmtkit.feedback.total import (
    Total,
    shown_now,
    shows_missed_lines,
    total_of,
    with_todays_visibility,
)
from nmtkit.files import cache_dir
from nmtkit.ledger.rows import Row
from nmtkit.results import text
from nmtkit.results.result import Result

FEEDBACK_PAGE, STAFF_PAGE = "feedback.html", "staff.html"
LONGEST_ANSWER = 20_000


def student_total(row: Row, result: Result, now: datetime) -> Total:
    checks, shown = with_todays_visibility(result, row.facts.assignment).checks, shown_now(row, now)
    return total_of(row, all(check.visibility in shown for check in checks))


def feedback_page(row: Row, result: Result, now: datetime, group: Sequence[Row] = ()) -> str:
    """To be sent as it is: it has no staff notes, and no check that its student may not see yet.

    If a whole `group` reads it, it has the total only if nothing in that is one member's own.
    """
    assignment = row.facts.assignment
    total = student_total(row, result, now)
    is_own = any(one.submission != row.entry.record for r in group for one in r.adjustments)
    is_own |= any(total_of(one).lines != total.lines for one in group)
    result, shown = with_todays_visibility(result, assignment), shown_now(row, now)
    template = environment().get_template("feedback.html")
    return template.render(
        title=assignment.settings.title,
        who="your group" if group else row.who,
        result=result,
        row=row,
        total=None if is_own else total,
        opening=feedback.opening(result, shown, total.is_full and not is_own),
        sections=feedback.sections(result, shown),
        questions=read_questions(assignment),
        shows_missed=shows_missed_lines(row, now),
    )


def students_results(row: Row, result: Result) -> dict[str, Any]:
    """Its `score` is the autograder's. Its text also has the marks and the total."""
    result = with_todays_visibility(result, row.facts.assignment)
    total = total_of(row, all(check.visibility == "visible" for check in result.checks))
    results = results_json(result, total.is_full)
    marks = [
        f"Question {number}: {text.points(one.points)} of {text.points(one.question.points)}. "
        + " ".join([*one.given.values(), *one.comments])
        for number, one in enumerate(row.answers, start=1)
        if one.points is not None
    ]
    more = [*marks, *total.in_words()] if total.lines or row.holds else []
    said = "\n".join(text.showable(line).strip() for line in more)
    answers = answer_tests(result, row.facts.questions, "visible") if result.checks else ()
    output = f"{results['output']}\n\n{said}".strip()
    return results | {"output": output, "tests": [*results["tests"], *answers]}


class InlineScript(NamedTuple):
    source: Markup
    hash: str  # The page's policy allows only the script with this hash.


@cache
def _inline_script(loader: BaseLoader, *names: str) -> InlineScript:
    source = "\n".join(loader.get_source(environment(), name)[0] for name in names)
    digest = hashlib.sha256(source.encode()).digest()
    return InlineScript(Markup(source), base64.b64encode(digest).decode())


def _showable_value(value: object) -> object:
    """Every value that a template prints passes here, so none can be forgotten."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return text.showable(value, LONGEST_ANSWER)
    return value


@lru_cache(maxsize=1024)  # Rules, titles and hints are the same for a whole class.
def _with_code(sentence: str) -> Markup:
    """Set what stands between backticks as code. The sentence is escaped first."""
    escaped = str(escape(text.showable(sentence, LONGEST_ANSWER)))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escaped))


def _each(items: Iterable[Hashable], macro: Callable[..., str]) -> Markup:
    """An imported macro's text for each item. It is rendered once for all who have that item."""
    return Markup("".join([_rendered(macro, item) for item in items]))


@lru_cache(maxsize=1024)
def _rendered(macro: Callable[..., str], item: Hashable) -> str:
    return macro(item)


def _compiled_templates() -> FileSystemBytecodeCache | None:
    folder = cache_dir() / "templates"
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    pattern = f"{__version__}-%s"
    return FileSystemBytecodeCache(str(folder), pattern) if os.access(folder, os.W_OK) else None


@cache
def environment(*packages: str) -> Environment:
    """The templates and filters of every page, and the templates of these packages too."""
    loader = ChoiceLoader([PackageLoader(name) for name in (*packages, "nmtkit.feedback")])
    pages = Environment(
        loader=loader,
        autoescape=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates(),
        finalize=_showable_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(inline_script=partial(_inline_script, loader))
    pages.filters.update(
        points=text.points,
        counted=text.counted,
        cost=feedback.cost,
        explain=feedback.explain,
        each=_each,
        with_code=_with_code,
        markdown=markdown.render,
        answer=markdown.render_answer,
        output=markdown.render_output,
        review=review.review,
        code_lines=review.code_lines,
        place_name=review.place_name,
    )
    return pages
