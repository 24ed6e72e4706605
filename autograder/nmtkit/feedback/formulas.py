"""The formulas in Markdown: found by Jupyter's rules, and turned into MathML for the browser."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from math_core import LatexError, LatexToMathML

LONGEST_FORMULA = 2_000

_CLOSERS = {"$": "$", "$$": "$$", r"\\(": r"\\)", r"\\[": r"\\]"}
_TOKEN = re.compile(
    r"""(?P<fence>^[ \t>]*(?P<bar>`{3,}(?!`)|~{3,}(?!~))[^`\n]*\n
        (?s:.*?)(?:^[ \t>]*(?P=bar)[`~]*[ \t]*$|\Z))
    | (?P<blank>\n[ \t\n]*\n)
    | (?<!`)(?P<ticks>`+)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)
    | \\(?:begin|end)\{[A-Za-z]*\*?\} | \\\\[][()] | \\[{}$`] | \$\$? | [{}]""",
    re.MULTILINE | re.VERBOSE,
)
# What MathJax knows and the converter does not, with the nearest thing that it does know.
_OTHER_SPELLINGS = {
    r"\\[hm]box\b": r"\\text",
    r"\\(?:tiny|small|normalsize|[lL]arge|LARGE|[hH]uge)\b": "",
    r"\\tag\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
    r"\\begin\{eqnarray\*?\}": r"\\begin{array}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{array}",
    r"(\\begin|\\end)\{split\}": r"\1{aligned}",
    r"(\\begin|\\end)\{(align|equation|gather|multline)\}": r"\1{\2*}",  # Jupyter numbers none.
}
# A comment would vanish, and a student who types 50% means none.
_COMMENT = re.compile(r"(?<!\\)%")
# Macros are not expanded, because a few characters of them can fill the memory.
_CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False, max_expansions=0)


class Formula(NamedTuple):
    typed: str  # With its dollar signs.
    latex: str
    is_displayed: bool

    def as_html(self) -> str:
        """What cannot be drawn whole appears as it was typed."""
        drawn = self._mathml()
        if re.sub(r"<[^>]*>", "", drawn).strip():
            return drawn
        return f'<code class="undrawn">{html.escape(self.typed)}</code>'

    def _mathml(self) -> str:
        latex = self.latex
        if len(latex) > LONGEST_FORMULA or _COMMENT.search(latex):
            return ""
        for pattern, spelling in _OTHER_SPELLINGS.items():
            latex = re.sub(pattern, spelling, latex)
        if r"\\" in latex and r"\begin" not in latex:  # Or its lines would run together.
            latex = rf"\begin{{gathered}}{latex}\end{{gathered}}"
        try:
            return _CONVERTER.convert_with_local_state(latex, displaystyle=self.is_displayed)
        except LatexError:
            return ""


def split_at_formulas(text: str) -> Iterator[str | Formula]:
    """All of the text, in order. Formulas are found before Markdown can misread their signs.

    One ends at its closing sign outside braces, within its paragraph. Code holds none.
    """
    done, depth, closer = 0, 0, ""
    opening: re.Match[str] | None = None
    position = 0
    while token := _TOKEN.search(text, position):
        sign, position = token[0], token.end()
        if opening is None:
            is_environment = sign.startswith(r"\begin")
            if (
                closer := sign.replace("begin", "end", 1)
                if is_environment
                else _CLOSERS.get(sign, "")
            ):
                opening, depth = token, 0
        elif token["blank"] or token["fence"]:
            opening = None
        elif sign in ("{", "}"):
            depth = depth + 1 if sign == "{" else max(0, depth - 1)
        elif depth == 0 and (sign == closer or (sign, closer) == ("$$", "$")):  # As in $a$$b$.
            position = token.start() + len(closer)
            typed = text[opening.start() : position]
            latex = text[opening.end() : token.start()] if opening[0] in _CLOSERS else typed
            yield text[done : opening.start()]
            yield Formula(typed, latex, is_displayed=closer not in ("$", r"\\)"))
            done, opening = position, None
    yield text[done:]
