"""Answers look as they do in JupyterLab, lose nothing in silence, and run nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from nmtkit.feedback.formulas import Formula, split_at_formulas
from nmtkit.feedback.markdown import render, render_answer
from nmtkit.feedback.pages import environment
from nmtkit.intake.cell_contents import RAW_TEXT, fenced


def shown(text):
    return html.fragment_fromstring(str(render(text)), create_parent="div")


def words(text):
    """With each formula that is drawn in brackets: two for one on its own line."""
    page = shown(text)
    for formula in page.xpath("//math"):
        depth = 2 if formula.get("display") else 1
        formula.text, formula.tail = "[" * depth, "]" * depth + (formula.tail or "")
    return " ".join(page.text_content().replace("\u2061", " ").split())


# JupyterLab 4.7 shows the same.
@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("a | p | n\n-|-|-\nel | $P(el|x) = 0.6$ | best", "a p n el [P(el|x)=0.6] best"),
        (r"63$\cdot$5 + 40. Together: 64$\cdot$40", "63[⋅]5 + 40. Together: 64[⋅]40"),
        (r"$$\begin{aligned} a &= 1 \\ b &= 2 \end{aligned}$$", "[[a=1b=2]]"),
        ("\\begin{align}\na_1 &= b_1\n\\end{align}", "[[a1=b1]]"),
        (r"$\arg\max_y p$", "[arg maxy p]"),
        (r"$ x_1 $ and $a$$b$", "[x1] and [a][b]"),
        (r"\\(a\\) \\[b\\] \(c\)", "[a] [[b]] (c)"),
        ("`$a` b `$c`\n\n    $d$\n\n~~~\n$e\n~~~\n$f$", "$a b $c $d$ $e [f]"),
        ("$a\n\nb$", "$a b$"),
        (r"\\$3 or \\$4", "$3 or $4"),
        (r"$$\begin{split} a &= 1 \end{split} \tag{7}$$ $\mbox{so}$", "[[a=1(7)]] [so]"),
        ("<table><tr><td>*a* $x$</td></tr></table>", "*a* [x]"),
        ("<font color=red>red <del>no</del> &alpha; `&lt;`", "red no \u03b1 &lt;"),
        ("1. a\n1. [b][c]\n\n[c]: https://example.org/é", "a b"),
    ],
)
def test_it_shows_what_jupyterlab_shows(typed, seen):
    assert words(typed) == seen


def test_lines_boxes_and_strokes_are_drawn(browser):
    style = environment().get_template("answers.css").render()
    page = browser.new_page()
    drawn = render(r"$\boxed{4} \cancel{5}$ $$a \\ b$$")
    page.set_content(f'<style>{style}</style><div class="markdown">{drawn}</div>')
    box, stroke = page.locator("menclose").all()
    assert box.evaluate("box => getComputedStyle(box).borderTopWidth") == "1px"
    assert "gradient" in stroke.evaluate("stroke => getComputedStyle(stroke).backgroundImage")
    a, b = (letter.bounding_box() for letter in page.locator("mi").all())
    assert b["y"] >= a["y"] + a["height"]


@pytest.mark.parametrize(
    "text",
    [
        "<s> the cat </s> <pad> <EOS> <a>",
        "<script>alert(1)</script> <!-- a note --> and <!-- the rest",
        "<img src=x onerror=alert(1)> <iframe src=x>",
        "if a <b and c> d, it costs $5",
        "[x](javascript:alert(1)) and scores[i](x)",
        "0.5*0.7*0.9 and 2**3 + 4**5",
        r"$\frac{1}$ $\nosuch x$ $50% of 3$ $\text{max_len}$",
        r"$\def\a#1{\a{#1#1}}\a x$ $\newcommand{\p}{q}$",
        "$" + "x+" * 2_000 + "$",
    ],
)
def test_what_cannot_be_drawn_or_would_vanish_appears_as_typed(text):
    assert shown(text).text_content().strip() == text


def test_a_raw_cell_stays_raw():
    raw = "# *a* $b$ <i>c</i> \\\\$ ``` d"
    assert shown(fenced(raw, RAW_TEXT)).xpath("//pre[@class='raw']//text()") == [f"{raw}\n"]


@pytest.mark.parametrize(
    ("typed", "lost"),
    [("a | b\n-|-\n1 | 2 | gone ✓", "gone ✓"), ("So.\n\n[source]: Wu2016", "source wu2016")],
)
def test_what_markdown_drops_is_named_in_a_notice(typed, lost):
    [notice] = shown(typed).xpath("//*[@class='notice']/text()")
    assert f": {lost}." in notice


def test_every_answer_can_be_read_as_typed():
    typed = "**a** $x_1$ </pre><b>"
    page = html.fragment_fromstring(str(render_answer(typed)), create_parent="div")
    assert page.xpath("//details/pre")[0].text_content().strip() == typed


PIECES = ["<script>", "<img src=http://x/y>", "![a](http://x/y)", "[a](data:image/png;base64,A)"]
PIECES += ["$", "$$", r"\href{javascript:x}{y}", "<p onclick=x style=y>", "\n\n", "<math>", "<svg>"]
PIECES += ["\n```output-html\n", "\n```\n", "<a href=javascript:x>", "<style>", "\ud800", "{", "_"]
PIECES += ["<p style='position:fixed;background:url(x)'>", "`", "*", "a", r"\\$", "|", "<table>"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_nothing_in_an_answer_runs_or_is_fetched(pieces):
    page = shown("".join(pieces))
    assert not page.xpath("//script | //style | //svg | //@onclick")
    assert not any(page.xpath("//@style"))
    assert all(address.startswith("data:image/") for address in page.xpath("//@src"))
    assert all(address.startswith("http") for address in page.xpath("//@href"))


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_finding_formulas_loses_no_character(pieces):
    found = split_at_formulas("".join(pieces))
    assert "".join(one.typed if isinstance(one, Formula) else one for one in found) == "".join(
        pieces
    )
