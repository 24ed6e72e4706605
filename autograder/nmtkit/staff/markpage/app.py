"""The marking page's addresses. Each needs the token, and none shows a student's name."""

import secrets
from typing import Any

import msgspec
from flask import Flask, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from nmtcourse.errors import InputError
from nmtkit.classroom.reports import rewrite_reports
from nmtkit.course.questions import Question
from nmtkit.feedback.pages import environment
from nmtkit.handmarks.files import LONGEST_COMMENT, sum_of_lines
from nmtkit.handmarks.worklist import Answer
from nmtkit.staff.markpage.marker import DecisionForm, Marker, MarkForm

RUBRIC_KEYS = "123456789abdefghijklmoqrstvwxyz"  # The page uses 0, c, n, p and u for other things.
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
        marker.marks.refresh()

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    for kind in (InputError, OSError, msgspec.MsgspecError):
        app.register_error_handler(kind, _refusal)

    views = _Views(marker)
    app.get("/")(views.overview)
    app.post("/update")(views.update)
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
        self.questions = dict(enumerate(marker.marks.questions.values(), start=1))

    def overview(self, message: str = "") -> str:
        marker = self.marker
        decided = {name for file in marker.marks.files.values() for name in file.decisions}
        unused = sorted(decided.difference(marker.worklist.groups))
        return self._page("overview.html", questions=self.questions, unused=unused, message=message)

    def update(self) -> str:
        marker = self.marker
        rewrite_reports(marker.folder.path, marker.assignment)
        marker.worklist = marker.read_worklist()
        return self.overview("The grades, the feedback and the report now have these marks.")

    def next_to_mark(self, number: int) -> Response:
        """The first answer after `?after=CODE` that needs a person; the overview if none does."""
        to_do = self.marker.progress(self.questions.get(number) or abort(404)).to_do
        later = [code for code in to_do if code > request.args.get("after", "")] or to_do
        if not later:
            return redirect(url_for("overview"))
        return redirect(url_for("answer", number=number, code=later[0]))

    def answer(self, number: int, code: str) -> str:
        question, answer, text = self._open(number, code)
        codes = list(self.marker.worklist.answers[question.id])
        return self._page(
            "answer.html",
            **self._about(question, answer),
            number=number,
            text=text,
            codes=codes,
            place=codes.index(code),
            comments=self.marker.comments(question),
            keys=RUBRIC_KEYS,
            sum_of_lines=sum_of_lines,
            longest_comment=LONGEST_COMMENT,
        )

    def save_mark(self, number: int, code: str) -> str:
        question, answer, _ = self._open(number, code)
        self.marker.save_mark(question, answer, msgspec.json.decode(request.data, type=MarkForm))
        return self._page("answer_status.html", **self._about(question, answer))

    def group(self, name: str) -> str:
        group = self.marker.worklist.groups.get(name) or abort(404)
        place = request.args.get("member", 0, type=int) % len(group.submissions)
        result = self.marker.result(group.submissions[place])
        line = next((line for line in result.deductions if line.group == name), group.line)
        return self._page(
            "group.html", name=name, group=group, place=place, line=line, code=result.code
        )

    def save_decision(self, name: str) -> str:
        if name not in self.marker.worklist.groups:
            abort(404)
        self.marker.save_decision(name, msgspec.json.decode(request.data, type=DecisionForm))
        return self._page("group_status.html", name=name)

    def _open(self, number: int, code: str) -> tuple[Question, Answer, str]:
        question = self.questions.get(number) or abort(404)
        if code not in self.marker.worklist.answers[question.id]:
            abort(404)
        return question, *self.marker.open_answer(question, code)

    def _about(self, question: Question, answer: Answer) -> dict[str, Any]:
        marker = self.marker
        marks = marker.marks.marks_for((answer.submission, question.id))
        return {
            "question": question,
            "answer": answer,
            "status": marker.status(question, answer),
            "progress": marker.progress(question),
            "mine": next((mark for mark in marks if mark.marker == marker.name), None),
        }

    def _page(self, template: str, **values: Any) -> str:
        title = self.marker.assignment.settings.title
        page = environment("nmtkit.staff.markpage").get_template(template)
        return page.render(marker=self.marker, title=title, url_for=url_for, **values)
