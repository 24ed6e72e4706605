"""The links from a results folder's pages back to the term's page, wherever that was written."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from nmtkit.feedback.pages import STAFF_PAGE
from nmtkit.ledger.facts import Facts
from nmtkit.ledger.folder import REPORT

_LINK = re.compile(rb'<a class="term"[^>]*>')


def cell_id(facts: Facts, name: str) -> str:
    """Of a student's cell on the term's page."""
    return quote(f"{facts.assignment.name}-{name}", safe="").replace("%", "_")


def term_link(facts: Facts, name: str = "") -> Markup:
    """The opening tag, for the page of the row `name` or else for the class report."""
    if not (page := facts.label.term_page):
        return Markup('<a class="term" hidden>')
    address = f"../{quote(page)}#{cell_id(facts, name)}" if name else quote(page)
    return Markup('<a class="term" href="{}">').format(address)


def point_links_at(page: Path, facts: Facts) -> None:
    """Only the link is changed, since writing a term's pages again would take minutes."""
    folder = facts.folder
    relative = Path(os.path.relpath(page.resolve(), folder.path.resolve())).as_posix()
    if relative == facts.label.term_page:
        return
    facts.label.term_page = relative
    folder.replace_link(REPORT, _LINK, term_link(facts))
    for name in (entry.name for entry in facts.entries):
        folder.replace_link(f"{name}/{STAFF_PAGE}", _LINK, term_link(facts, name))
    folder.update_label(term_page=relative)
