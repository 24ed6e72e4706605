"""The manual's links lead somewhere, and its settings and signatures agree with the code."""

import ast
import json
import re
from typing import get_args
from urllib.parse import unquote, urlsplit

import msgspec
import pytest
from markdown_it import MarkdownIt

from manual_support import ROOT, section
from nmtkit.course import Course
from nmtkit.course.settings import Settings

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SECTION_OF_TABLE = {
    "Settings": "The whole course",
    "AssignmentSettings": "An assignment",
    "Marking": "Prices",
    "Limits": "Time and memory",
    "LatePolicy": "Late work",
    "RosterHeadings": "The roster's headings",
    "TranslatorSettings": "The lessons' model",
}


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    return filter(None, (token.attrGet("href") or token.attrGet("src") for token in inline))


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    headings = [found[i + 1].content for i, one in enumerate(found) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page, link):
    address = urlsplit(link)
    if address.scheme:
        return False
    target = page.parent / unquote(address.path) if address.path else page
    return not target.exists() or bool(address.fragment and address.fragment not in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    assert [link for link in links(page) if is_broken(page, link)] == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## The `grade` step\n[a](#the-grade-step) [b](page.md#gone) ![c](gone.png)")
    assert [link for link in links(page) if is_broken(page, link)] == ["page.md#gone", "gone.png"]


def inner_table(field):
    kinds = [kind for kind in (field.type, *get_args(field.type)) if isinstance(kind, type)]
    return next((kind for kind in kinds if msgspec.Struct in kind.__mro__), None)


def written_default(field):
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    return "not set" if value is None else f"`{json.dumps(value)}`"


def settings_in_code(table, heading="", prefix=""):
    """(section, name, default). A table with no section of its own has dotted names."""
    if table.__name__ in SECTION_OF_TABLE:
        heading, prefix = SECTION_OF_TABLE[table.__name__], ""
    for field in msgspec.structs.fields(table):
        if inner := inner_table(field):
            yield from settings_in_code(inner, heading, f"{prefix}{field.name}.")
        else:
            yield heading, prefix + field.name, written_default(field)


def settings_on_page():
    for heading in SECTION_OF_TABLE.values():
        text = section("settings.md", heading).split("\n### ")[0]
        for names, default in re.findall(r"^\| (`.+?`) \| (.+?) \|", text, re.M):
            yield from ((heading, name, default) for name in re.findall(r"`(.+?)`", names))


def test_the_page_has_every_setting_once_with_its_default():
    assert sorted(settings_on_page()) == sorted(settings_in_code(Settings))


def test_the_example_of_an_assignments_settings_is_valid():
    example = re.search(r"```toml\n(.*?)```", section("settings.md", "An assignment"), re.S)[1]
    settings = msgspec.toml.decode(f'format = 1\nkit = "1"\nseed = 1\n{example}', type=Settings)
    assert settings.assignments["beam_search"].resubmit.percent == 50


def signature(definition):
    """As the manual writes it: no annotations, and a class by its `__init__`."""
    is_class = isinstance(definition, ast.ClassDef)
    functions = [one for one in definition.body if getattr(one, "name", "") == "__init__"]
    arguments = (functions[0] if is_class else definition).args
    arguments.args = [ast.arg(one.arg) for one in arguments.args if one.arg != "self"]
    return f"{definition.name}({ast.unparse(arguments)})"


def test_the_course_page_has_the_signature_of_every_graded_function():
    in_code = [
        signature(definition)
        for assignment in Course.builtin().assignments
        for definition in ast.parse(assignment.reference.read_text(encoding="utf-8")).body
        if getattr(definition, "name", "") in assignment.functions
    ]
    table = section("course.md", "The graded functions").split("\n### ")[0]
    written = re.findall(r"\| `(\w+\(.*\))` \|$", table, re.M)
    on_page = [signature(ast.parse(f"def {one}: ...").body[0]) for one in written]
    assert sorted(on_page) == sorted(in_code)
