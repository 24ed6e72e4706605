"""How results look in a notebook: as text, and as HTML where the notebook can show it."""

import html
import textwrap
from dataclasses import dataclass

from nmtcourse.checking.problems import FailedCheck, Kind, most_useful_first

GREEN, AMBER, RED = "#2e8540", "#d98200", "#d32f2f"
_PRINTED_LINES = 15


def box(colour: str, heading: str, body: str = "") -> str:
    """HTML that suits light and dark themes. `heading` is text, and `body` is HTML."""
    style = f"border-left: 5px solid {colour}; padding: 2px 12px; margin: 4px 0"
    return f'<div style="{style}"><p><strong>{html.escape(heading)}</strong></p>{body}</div>'


def paragraphs(lines: list[str]) -> str:
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def warning_text(text: str) -> str:
    return "WARNING: " + text.replace("\n", "\n" + " " * 9)


def _preformatted(text: str) -> str:
    """A long line wraps under its own start, so that the labels stay in a column."""
    line_style = "padding-left: 10ch; text-indent: -10ch"
    lines = (f'<div style="{line_style}">{html.escape(line)}</div>' for line in text.split("\n"))
    style = "font-family: monospace; white-space: pre-wrap; margin-bottom: 8px"
    return f'<div style="{style}">{"".join(lines)}</div>'


@dataclass(frozen=True, repr=False)
class ExerciseResult:
    """What `grader.check` returns. Its scores are named as in Otter, and are not the grade."""

    name: str
    checks: int
    failures: list[FailedCheck]  # In the order of the checks.
    is_warmup: bool = False

    possible = 1.0

    @property
    def passed_all(self) -> bool:
        return not self.failures

    @property
    def score(self) -> float:
        return 1 - len(self.failures) / self.checks

    grade = score

    def summary(self) -> str:
        return "\n".join([self._heading(), *self._advice(), *self.explanation()])

    def explanation(self) -> list[str]:
        """The most useful failure in full, and the rules of the others."""
        shown = self._shown()
        others = [f"- {failure.rule or failure.text}" for failure in shown[1:]]
        return [*map(_in_full, shown[:1]), *(["These fail too:", *others] if others else [])]

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        shown = [_preformatted(_in_full(failure)) for failure in self._shown()]
        body = paragraphs(self._advice()) + "".join(shown[:1])
        if others := shown[1:]:
            label = f"Show {len(others)} more failure{'s' * (len(others) > 1)}"
            body += f"<details><summary>{label}</summary>{''.join(others)}</details>"
        colour = GREEN if self.passed_all else RED if self._shown() else AMBER
        return box(colour, self._heading(), body)

    def _is_waiting(self) -> bool:
        """Whether every check stopped at code that is not written or not run yet."""
        kinds = [f.kind for f in self.failures if f.kind in (Kind.NOT_STARTED, Kind.UNDEFINED)]
        return len(kinds) == self.checks

    def _shown(self) -> list[FailedCheck]:
        return [] if self._is_waiting() else most_useful_first(self.failures)

    def _heading(self) -> str:
        if self.passed_all:
            return f"{self.name}: All test cases passed!"
        if self._is_waiting():
            return most_useful_first(self.failures)[0].text
        return f"{self.name}: {len(self.failures)} of {self.checks} public checks failed."

    def _advice(self) -> list[str]:
        if self.passed_all and not self.is_warmup:
            return ["These are only the public checks. More follow after you hand in."]
        if self._is_waiting() and self.failures[0].kind is Kind.NOT_STARTED:
            return ["Replace that line with your code. Run that cell, and then run this one again."]
        return []


@dataclass(frozen=True, repr=False)
class AllResults:
    """What `grader.check_all` returns."""

    results: dict[str, ExerciseResult]

    @property
    def passed_all_public(self) -> bool:
        return all(result.passed_all for result in self.results.values())

    @property
    def total(self) -> float:
        return sum(result.score for result in self.results.values())

    @property
    def possible(self) -> float:
        return float(len(self.results))

    def summary(self) -> str:
        return "\n\n".join(map(repr, self.results.values()))

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return "".join(result._repr_html_() for result in self.results.values())


def _in_full(failure: FailedCheck) -> str:
    lines = failure.printed.strip("\n").splitlines()
    if not lines:
        return str(failure)
    kept = [*lines[:_PRINTED_LINES], *["..."] * (len(lines) > _PRINTED_LINES)]
    printed = textwrap.indent("\n".join(kept), " " * 10).removeprefix(" " * 10)
    return f"{failure}\nPrinted:  {printed}"
