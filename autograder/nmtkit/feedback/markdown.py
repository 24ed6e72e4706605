"""Markdown as Jupyter shows it, in HTML that runs nothing and fetches nothing.

It differs where Jupyter would hide what was typed. A tag such as <eos> and the stars of 2*3*4 stay
text, and words that Markdown itself drops are named in a notice.
"""

import html
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from nmtkit.feedback.formulas import Formula, split_at_formulas
from nmtkit.intake.cell_contents import HTML_OUTPUT, PICTURE, RAW_TEXT, TEXT_OUTPUT
from nmtkit.results.outputs import Output
from nmtkit.results.text import showable

LONGEST_TEXT = 60_000  # Above the limit of a stored answer, so that none is cut twice.
_LONGEST_KEPT = 3_000

_UNCLOSED_TAGS = {"br", "dd", "dt", "hr", "img", "li", "p", "td", "th", "tr"}
# Not <s>: in this field it is the start of a sentence.
_TYPED_TAGS = _UNCLOSED_TAGS | {
    *("a", "b", "big", "blockquote", "caption", "center", "code", "del", "details", "div", "dl"),
    *("em", "font", "i", "ins", "kbd", "mark", "ol", "pre", "small", "span", "strike", "strong"),
    *("sub", "summary", "sup", "table", "tbody", "tfoot", "thead", "tt", "u", "ul"),
    *(f"h{level}" for level in range(1, 7)),
}
_MATHS_TAGS = {
    *("math", "menclose", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded"),
    *("mphantom", "mprescripts", "mroot", "mrow", "mspace", "msqrt", "mstyle", "msub", "msubsup"),
    *("msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
_MATHS_ATTRIBUTES = {
    *("accent", "accentunder", "columnspan", "display", "displaystyle", "form", "largeop"),
    *("linethickness", "lspace", "mathvariant", "maxsize", "minsize", "movablelimits", "notation"),
    *("rspace", "scriptlevel", "stretchy", "symmetric", "width"),
}
_ATTRIBUTES = {
    "*": {"style"},
    **dict.fromkeys(_MATHS_TAGS, _MATHS_ATTRIBUTES),
    **dict.fromkeys(("td", "th"), {"colspan", "rowspan"}),  # noqa: RUF024
    "a": {"href", "title"},
    "font": {"color"},
    "img": {"src", "alt", "title", "width"},
    "ol": {"start"},
}
_STYLES = {"color", "font-style", "font-weight", "justify-items", "text-align"}
_RULES = {"border-bottom", "border-left", "border-right", "border-top"}  # Of an array.

# What is set aside stands in the text as a number. `showable` leaves no control character in it.
_SET_ASIDE = re.compile("\x02(\\d+)\x03")
_STORED_PICTURE = re.compile(r"data:image/png;number=(\d{1,6})")
_SIGN = re.compile(r"((?<=[\w)])(?<!_)\*(?=[\w(])|(?<=\d)\*\*(?=\d)|\\\\\$)")  # 2*3, and \\$
_TAG_OR_BRACKET = re.compile(r"</?\w[^<>]*>|<")
_TAG_NAME = re.compile(r"</?(\w+)[\s/>]")
_WORD = re.compile(r"[^\W_]+|[^\x00-\x7f\s]")


@dataclass
class _Source:
    """One text, while it is rendered."""

    closed_tags: set[str]
    aside: list[Formula | str] = field(default_factory=list)  # What Markdown would misread.
    markup: list[str] = field(default_factory=list)  # Typed, and rightly not in the HTML.

    def set_aside(self, piece: Formula | str) -> str:
        self.aside.append(piece)
        return f"\x02{len(self.aside) - 1}\x03"

    def as_typed(self, text: str) -> str:
        return self._put_back(text, str, lambda formula: formula.typed)

    def as_html(self, text: str) -> str:
        return self._put_back(text, lambda sign: sign.lstrip("\\"), Formula.as_html)

    def _put_back(
        self, text: str, of_sign: Callable[[str], str], of_formula: Callable[[Formula], str]
    ) -> str:
        def piece(found: re.Match[str]) -> str:
            one = self.aside[int(found[1])]
            return of_sign(one) if isinstance(one, str) else of_formula(one)

        return _SET_ASIDE.sub(piece, text)


@lru_cache(maxsize=32)  # Every student's pages show the same prompts.
def render(text: str) -> Markup:
    # Pictures are set aside because the parser is slow on long addresses.
    parts = PICTURE.split(text)
    pictures = dict(enumerate(parts[1::2]))
    parts[1::2] = [f"data:image/png;number={number}" for number in pictures]
    text = showable("".join(parts), LONGEST_TEXT)
    source = _Source(set(re.findall(r"</(\w+)", text.lower())))
    pieces = (
        _SIGN.sub(lambda sign: source.set_aside(sign[0]), piece)
        if isinstance(piece, str)
        else source.set_aside(piece)
        for piece in split_at_formulas(text)
    )
    unsafe = _parser().render("".join(pieces), {"source": source})
    notice = _notice_of_dropped_words(text, " ".join([source.as_typed(unsafe), *source.markup]))
    cleaned = _cleaned(source.as_html(unsafe), pictures)
    return Markup(_STORED_PICTURE.sub("(a picture)", cleaned)) + notice


def render_answer(text: str) -> Markup:
    """With a switch that shows it as it was typed. A short one is kept until `forget_answers`."""
    return _kept_answer(text) if len(text) < _LONGEST_KEPT else _answer(text)


def prepare_answer(text: str) -> None:
    if len(text) < _LONGEST_KEPT:
        _kept_answer(text)


def _answer(text: str) -> Markup:
    typed = showable(PICTURE.sub("(a picture)", text), LONGEST_TEXT)
    return Markup(
        '<div class="markdown">{}</div>'
        '<details class="as-typed"><summary>As typed</summary><pre>\n{}</pre></details>'
    ).format(render(text), typed)


# The class report shows each answer again, after the pages of all the students.
_kept_answer = cache(_answer)
forget_answers = _kept_answer.cache_clear


def render_output(output: Output) -> Markup:
    if output.kind == "picture":
        is_whole = PICTURE.fullmatch(output.content)
        picture = Markup(f'<img src="{output.content}" alt="A saved plot">')
        return picture if is_whole else _notice("This picture is damaged.")
    if output.kind == "text":
        return Markup('<pre class="output">\n{}</pre>').format(
            showable(output.content, LONGEST_TEXT)
        )
    if output.kind == "notice":
        return _notice(output.content)
    return _html_output(output.content) if output.kind == "html" else render(output.content)


def _html_output(markup: str) -> Markup:
    """A cell's HTML output, such as a table."""
    cleaned = Markup(_cleaned(showable(markup, LONGEST_TEXT), {}))
    if re.search(r"(?i)<(audio|canvas|embed|iframe|img|object|script|svg|video)\b", markup):
        return cleaned + _notice("A part of this output cannot be shown here. See the notebook.")
    return cleaned


def _cleaned(unsafe: str, pictures: dict[int, str]) -> str:
    return (_cleaner(pictures) if pictures else _TEXT_CLEANER).clean(unsafe)


def _cleaner(pictures: dict[int, str]) -> nh3.Cleaner:
    def attribute(tag: str, name: str, value: str) -> str | None:
        if name == "src":
            stored = _STORED_PICTURE.fullmatch(value)
            return pictures.pop(int(stored[1]), None) if stored else None
        return None if name == "href" and not value.startswith(("http:", "https:")) else value

    return nh3.Cleaner(
        tags=_TYPED_TAGS | _MATHS_TAGS | {"s"},
        attributes=_ATTRIBUTES,
        attribute_filter=attribute,
        allowed_classes={"pre": {TEXT_OUTPUT, RAW_TEXT}, "code": {"undrawn"}, "p": {"notice"}},
        filter_style_properties=_STYLES | _RULES,
        set_tag_attribute_values={"details": {"open": ""}},
        url_schemes={"data", "http", "https"},
    )


_TEXT_CLEANER = _cleaner({})  # Making one takes longer than cleaning an answer.


def _notice(sentence: str) -> Markup:
    return Markup('<p class="notice">{}</p>').format(sentence)


def _notice_of_dropped_words(typed: str, kept: str) -> Markup:
    """Such as the cells of a table's row beyond its last column, or a footnote."""
    typed_words, kept_words = (
        Counter(_WORD.findall(html.unescape(text).upper().lower())) for text in (typed, kept)
    )
    if not (dropped := typed_words - kept_words):
        return Markup()
    words = showable(" ".join(dropped), 200)
    return _notice(f"Markdown hides some of what was typed: {words}. Read it as typed.")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True, "store_labels": True})
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    parser.normalizeLinkText = lambda link: link  # type: ignore[method-assign]
    for kind in ("code_inline", "code_block", "fence"):
        parser.add_render_rule(kind, _code)
    for kind in ("html_inline", "html_block"):
        parser.add_render_rule(kind, _typed_html)
    parser.add_render_rule("image", _picture)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("list_item_open", _list_item)
    return parser


def _code(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    token, source = tokens[index], env["source"]
    text = source.as_typed(token.content)
    # An entity stays as typed in code, and so differs from the character that it is in text.
    source.markup += [token.info, *re.findall(r"&#?\w+;?", text)]
    if token.info == HTML_OUTPUT:
        source.markup.append(text)
        # Cleaned by itself, so that a tag that it leaves open cannot hide the text below it.
        return _html_output(text)
    code = f"<code>{html.escape(text)}</code>"
    if token.type == "code_inline":
        return code
    kind = f' class="{token.info}"' if token.info in (TEXT_OUTPUT, RAW_TEXT) else ""
    return f"<pre{kind}>{code}</pre>"


def _typed_html(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return _TAG_OR_BRACKET.sub(lambda tag: _typed_tag(tag[0], env["source"]), tokens[index].content)


def _typed_tag(tag: str, source: _Source) -> str:
    tag = source.as_typed(tag)
    name = found[1].lower() if (found := _TAG_NAME.match(tag)) else ""
    if "=" in tag:
        is_markup = name != "img" or bool(_STORED_PICTURE.search(tag))
    else:  # In "a <b and c> d" and "the token <a>", it is text.
        is_whole = name in _UNCLOSED_TAGS or name in source.closed_tags
        is_markup = is_whole and " " not in tag.rstrip("/> ")
    return tag if name in _TYPED_TAGS and is_markup else html.escape(tag)


def _picture(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    token, source = tokens[index], env["source"]
    address, title = (source.as_typed(str(token.attrs.get(name, ""))) for name in ("src", "title"))
    label = html.escape(source.as_typed(token.content))
    source.markup += [address, *(2 * [*token.meta.values()])]
    if _STORED_PICTURE.fullmatch(address):
        return f'<img src="{address}" alt="{label}" title="{html.escape(title)}">'
    return f"<em>[A picture that is not shown here: {label} ({html.escape(address[:200])})]</em>"


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """One that leads nowhere from here shows its address, as in `scores[i](x)`."""
    token = tokens[index]
    token.attrs = {name: env["source"].as_typed(str(text)) for name, text in token.attrs.items()}
    env["source"].markup += 2 * [*token.meta.values()]  # The label of [text][label], if any.
    address = str(token.attrs["href"])
    if not address.startswith(("http:", "https:")) and token.markup != "autolink":
        end = next(later for later in tokens[index:] if later.type == "link_close")
        end.type, end.content = "text", f"]({address})"
        return "["
    return str(renderer.renderToken(tokens, index, options, env))


def _list_item(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    env["source"].markup.append(tokens[index].info)  # Its number, which the browser writes.
    return "<li>"
