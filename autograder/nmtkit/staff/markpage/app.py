"""The marking page's addresses. Each needs the token, and none shows a student's name."""

import secrets
from typing import Any

import msgspec
from flask import Flask, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from nmtcourse.errors import InputError
from nmtkit.course.questions import Question
from nmtkit.ledger.agreement import overrules
from nmtkit.ledger.marker_files import LONGEST_COMMENT
from nmtkit.ledger.unused import unused_facts
from nmtkit.ledger.written import sum_of_lines
from nmtkit.staff.markpage.comments import reusable_comments
from nmtkit.staff.markpage.marker import DecisionForm, Marker, MarkForm
from nmtkit.staff.markpage.worklist import Item
from nmtkit.staff.staff_pages import environment
from nmtkit.staff.views import update_views

RUBRIC_KEYS = "123456789abdefghijklmoqrsvwxyz"  # The page uses 0, c, n, p, t and u otherwise.
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",  # The address holds the token.
    "X-Frame-Options": "DENY",
}


def create_app(marker: Marker, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1_000_000)

    @app.url_defaults
    def add_token(endpoint: str, values: dict[str, Any]) -> None:
        values["token"] = token

    @app.before_request
    def check_token() -> None:
        given = request.args.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(given, token.encode()):
            abort(403, "Open the address that `nmtkit mark` printed. It changes with each start.")
        marker.refresh()

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    for kind in (InputError, OSError, msgspec.MsgspecError):
        app.register_error_handler(kind, _refusal)

    environment("nmtkit.staff.markpage").tests["overruling"] = overrules
    views = _Views(marker)
    app.get("/")(views.overview)
    app.post("/update")(views.update)
    app.post("/rubric")(views.apply_rubric)
    app.get("/question/<int:number>")(views.next_to_mark)
    app.get("/question/<int:number>/<code>")(views.answer)
    app.post("/question/<int:number>/<code>")(views.save_mark)
    app.get("/fault/<name>")(views.group)
    app.post("/fault/<name>")(views.save_decision)
    return app


def _refusal(error: Exception) -> ResponseReturnValue:
    return str(error), 400, {"Content-Type": "text/plain; charset=utf-8"}


class _Views:
    def __init__(self, marker: Marker) -> None:
        self.marker = marker

    @property
    def questions(self) -> dict[int, Question]:
        return dict(enumerate(self.marker.facts.questions, start=1))

    def overview(self, message: str = "") -> str:
        unused = list(unused_facts(self.marker.facts))
        return self._page("overview.html", questions=self.questions, unused=unused, message=message)

    def update(self) -> str:
        update_views(self.marker.out, self.marker.facts.assignment)
        return self.overview("The grades, the feedback and the report now have these marks.")

    def apply_rubric(self) -> str:
        self.marker.apply_rubric()
        return self.overview("The marks now have the rubric's new points.")

    def next_to_mark(self, number: int) -> Response:
        """The first answer after `?after=CODE` that needs a person; the overview if none does."""
        to_do = self.marker.progress(self.questions.get(number) or abort(404)).to_do
        later = [code for code in to_do if code > request.args.get("after", "")] or [*to_do]
        if not later:
            return redirect(url_for("overview"))
        return redirect(url_for("answer", number=number, code=later[0]))

    def answer(self, number: int, code: str) -> str:
        item = self._open(number, code)
        question = item.answer.question
        codes = list(self.marker.worklist.answers[question.id])
        return self._page(
            "answer.html",
            **self._about(item),
            number=number,
            text=item.hand_in.whole_result().answers.get(question.id, ""),
            codes=codes,
            place=codes.index(code),
            saved=self.marker.facts.folder.saved_outputs(item.hand_in),
            comments=reusable_comments(self.marker, question),
            keys=RUBRIC_KEYS,
            sum_of_lines=sum_of_lines,
            longest_comment=LONGEST_COMMENT,
        )

    def save_mark(self, number: int, code: str) -> str:
        form = msgspec.json.decode(request.data, type=MarkForm)
        self.marker.save_mark(self._open(number, code), form)
        return self._page("answer_status.html", **self._about(self._open(number, code)))

    def group(self, name: str) -> str:
        group = self.marker.worklist.groups.get(name) or abort(404)
        place = request.args.get("member", 0, type=int) % len(group.hand_ins)
        result = group.hand_ins[place].whole_result()
        line = next((line for line in result.deductions if line.group == name), group.line)
        return self._page(
            "group.html", name=name, group=group, place=place, line=line, result=result
        )

    def save_decision(self, name: str) -> str:
        if name not in self.marker.worklist.groups:
            raise InputError("No work that counts has this fault any more.")
        self.marker.save_decision(name, msgspec.json.decode(request.data, type=DecisionForm))
        if name not in self.marker.worklist.groups:
            return "<p>With this price, another attempt counts.</p>"
        return self._page("group_status.html", name=name)

    def _open(self, number: int, code: str) -> Item:
        question = self.questions.get(number)
        if not (item := self.marker.worklist.answers[question.id].get(code) if question else None):
            raise InputError("This answer no longer needs a mark. Go back to the overview.")
        return item

    def _about(self, item: Item) -> dict[str, Any]:
        marker, marks = self.marker, self.marker.marks_for(item)
        return {
            "question": item.answer.question,
            "item": item,
            "status": marker.status(item),
            "progress": marker.progress(item.answer.question),
            "all_marks": marks,
            "mine": next((one for one in marks if one.marker == marker.name), None),
        }

    def _page(self, template: str, **values: Any) -> str:
        title = self.marker.facts.assignment.settings.title
        page = environment("nmtkit.staff.markpage").get_template(template)
        return page.render(marker=self.marker, title=title, url_for=url_for, **values)
