"""Each student's `feedback.html`, and what all pages share. A page fetches nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from nmtkit.course.questions import Question
from nmtkit.feedback import markdown, review
from nmtkit.feedback import sections as feedback
from nmtkit.results import text
from nmtkit.results.result import Result
from nmtkit.term.rows import OUTDATED, Row, row_of

FEEDBACK_PAGE, STAFF_PAGE = "feedback.html", "staff.html"
LONGEST_ANSWER = 20_000


def feedback_page(
    result: Result, title: str, questions: Sequence[Question], row: Row | None = None
) -> str:
    """To be sent as it is: it has no staff notes and no check set to "hidden".

    Checks that wait for a date on Gradescope are in it, since sending the page publishes it.
    """
    shown = [visibility for visibility in feedback.EVERYTHING if visibility != "hidden"]
    is_whole = all(check.visibility in shown for check in result.checks)
    template = environment().get_template("feedback.html")
    return template.render(
        title=title,
        result=result,
        row=row or row_of(result, []),
        outdated=OUTDATED,
        score=result.score if is_whole else None,
        opening=feedback.opening(result, shown),
        sections=feedback.sections(result, shown),
        questions=questions,
    )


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


def _with_code(sentence: str) -> Markup:
    """Set what stands between backticks as code. The sentence is escaped first."""
    escaped = str(escape(text.showable(sentence, LONGEST_ANSWER)))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escaped))


@cache
def environment(*packages: str) -> Environment:
    """The templates and filters of every page, and the templates of these packages too."""
    loader = ChoiceLoader([PackageLoader(name) for name in (*packages, "nmtkit.feedback")])
    pages = Environment(
        loader=loader,
        autoescape=True,
        auto_reload=False,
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
        with_code=_with_code,
        markdown=markdown.render,
        answer=markdown.render_answer,
        output=markdown.render_output,
        review=review.review,
        code_lines=review.code_lines,
        place_name=review.place_name,
        staff_link=lambda row: f"{quote(row.name, safe='')}/{STAFF_PAGE}",
    )
    return pages
