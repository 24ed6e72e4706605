"""Markdown as HTML that runs nothing and fetches nothing, for answers and their questions."""

import html
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any
from xml.etree import ElementTree

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from nmtkit.intake.cell_contents import HTML_OUTPUT, PICTURE, TEXT_OUTPUT
from nmtkit.results.text import showable

LONGEST_TEXT = 60_000  # Above the limit of a stored answer, so that none is cut twice.
LONGEST_FORMULA = 2_000

# Any other tag that a student types, such as <s> or <eos>, is shown as the text that it is.
_TYPED_TAGS = frozenset(
    {"b", "br", "code", "div", "em", "i", "img", "li", "ol", "p", "pre", "span", "strong", "sub"}
    | {"sup", "table", "tbody", "td", "th", "thead", "tr", "u", "ul"}
)
_MARKDOWN_TAGS = {"a", "blockquote", "caption", "hr", "s", "tfoot", *(f"h{n}" for n in range(1, 7))}
_MATHS_TAGS = frozenset(
    {"math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow"}
    | {"mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr"}
    | {"munder", "munderover"}
)
_MATHS_ATTRIBUTES = {"display", "displaystyle", "fence", "form", "mathvariant", "stretchy"}
_ATTRIBUTES = {
    **dict.fromkeys(_MATHS_TAGS, _MATHS_ATTRIBUTES),
    "a": {"href"},
    "img": {"src", "alt"},
    "mfrac": {"linethickness"},
    "mspace": {"width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_STORED_PICTURE = re.compile(r"data:image/png;number=(\d{1,6})")
_TAG_NAME = re.compile(r"</?(\w+)[\s/>]")


@lru_cache(maxsize=32)  # A student's feedback and staff page show the same texts.
def render(text: str) -> Markup:
    # Pictures are set aside under a number, because the parser is slow on long addresses.
    parts = PICTURE.split(text)
    pictures = parts[1::2]
    parts[1::2] = [f"data:image/png;number={number}" for number in range(len(pictures))]
    unsafe = _parser().render(showable("".join(parts), LONGEST_TEXT))

    def attribute(tag: str, name: str, value: str) -> str | None:
        if name == "src":
            stored = _STORED_PICTURE.fullmatch(value)
            return unused.pop(int(stored[1]), None) if stored else None
        return None if name == "href" and not value.startswith(("http:", "https:")) else value

    unused = dict(enumerate(pictures))
    return Markup(
        nh3.clean(
            unsafe,
            tags=set(_TYPED_TAGS | _MARKDOWN_TAGS | _MATHS_TAGS),
            attributes=_ATTRIBUTES,
            attribute_filter=attribute,
            allowed_classes={"pre": {TEXT_OUTPUT}},
            url_schemes={"data", "http", "https"},
        )
    )


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True}).disable("html_block")
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("html_inline", _typed_tag)
    parser.add_render_rule("image", _picture)
    parser.add_render_rule("fence", _fenced_block)
    return parser


def _formula(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """As MathML, which browsers draw by themselves. What cannot be converted is shown as typed."""
    token = tokens[index]
    as_typed = f"<code>{html.escape(token.content)}</code>"
    if len(token.content) > LONGEST_FORMULA:
        return as_typed
    try:
        display = "inline" if token.type == "math_inline" else "block"
        formula = convert_to_element(token.content, display=display)
    except Exception:  # The converter's errors have no common class.
        return as_typed
    for element in formula.iter():
        element.text = html.unescape(element.text or "")
    return ElementTree.tostring(formula, encoding="unicode", method="html")


def _typed_tag(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    tag = tokens[index].content
    name = found[1].lower() if (found := _TAG_NAME.match(tag)) else ""
    if name == "img":
        stored = _STORED_PICTURE.search(tag)
        return f'<img src="{stored[0]}">' if stored else html.escape(tag)
    # "a <b and c> d" reads as a tag with attributes, whose words would be lost.
    has_bare_words = " " in tag.rstrip("/> ") and "=" not in tag
    return tag if name in _TYPED_TAGS and not has_bare_words else html.escape(tag)


def _picture(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    source, label = str(tokens[index].attrs["src"]), html.escape(tokens[index].content)
    if _STORED_PICTURE.fullmatch(source):
        return f'<img src="{source}" alt="{label}">'
    return f"<em>[A picture that is not shown here: {label} ({html.escape(source[:200])})]</em>"


def _fenced_block(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    if token.info == HTML_OUTPUT:
        # Cleaned by itself, so that a tag that it leaves open cannot hide the text below it.
        return nh3.clean(token.content, tags=set(_TYPED_TAGS - {"img"}) | {"caption", "tfoot"})
    kind = f' class="{TEXT_OUTPUT}"' if token.info == TEXT_OUTPUT else ""
    return f"<pre{kind}><code>{html.escape(token.content)}</code></pre>"
