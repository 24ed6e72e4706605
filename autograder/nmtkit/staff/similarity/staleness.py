"""A comparison says so when the class has changed since, and the class report links to it."""

import csv
import io
import re
from collections.abc import Sequence

from markupsafe import Markup

from nmtkit.ledger.facts import Facts
from nmtkit.ledger.folder import REPORT
from nmtkit.ledger.memory import fingerprint
from nmtkit.ledger.rows import Row

SIMILAR_TABLE, SIMILAR_PAGE = "similar.csv", "similar.html"
STALE = "Out of date: the class has changed since. Run nmtkit similar again."

_BANNER = f'<section id="stale" class="bad"><strong>{STALE}</strong></section>'.encode()
_LINK = re.compile(rb'<a id="similar".*?</a>')


def what_is_compared(rows: Sequence[Row]) -> str:
    """A fingerprint of the names, the code and the mistakes."""
    return fingerprint(
        *(
            (row.name, row.who, row.hand_in.code, [line.title for line in row.result.rubric])
            for row in rows
            if row.hand_in and row.counts != "left"
        )
    )


def mark_if_stale(facts: Facts, rows: Sequence[Row]) -> None:
    """It is not made again here, since that is slow and may need earlier terms."""
    folder, page = facts.folder, _page(facts)
    if not page or _BANNER in page or what_is_compared(rows).encode() in page:
        return
    if (table := folder.path / SIMILAR_TABLE).exists():
        lines = csv.reader(io.StringIO(table.read_bytes().decode(errors="surrogateescape"), ""))
        marked = io.StringIO()
        csv.writer(marked).writerows(
            [*row, STALE if at else "warning"] for at, row in enumerate(lines)
        )
        folder.write(SIMILAR_TABLE, marked.getvalue().encode(errors="surrogateescape"))
    folder.write(SIMILAR_PAGE, page.replace(b"<body>", b"<body>" + _BANNER, 1))


def similar_link(facts: Facts) -> Markup:
    if not (page := _page(facts)):
        return Markup('<a id="similar" hidden></a>')
    words = "Similar code (out of date)" if _BANNER in page else "Similar code"
    return Markup(f'<a id="similar" href="{SIMILAR_PAGE}">{words}</a>')


def link_from_report(facts: Facts) -> None:
    facts.folder.replace_link(REPORT, _LINK, similar_link(facts))


def _page(facts: Facts) -> bytes:
    path = facts.folder.path / SIMILAR_PAGE
    return path.read_bytes() if path.exists() else b""
