"""A notebook's saved plots and printed results, which markers compare the answers with.

Warnings and progress bars (standard error) are passed over, and so are the kit's own cells. Those
show no result of the student's, and often show a path with the student's name.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from nmtcourse.checking.extraction.documents import Document
from nmtkit.intake.cell_contents import UNREADABLE, SavedCells, StoredCell, StoredOutput, shown
from nmtkit.results.outputs import CellOutputs, Output, SavedOutputs

# In characters. A cell gets a part only, so that one cell cannot crowd out the others.
NOTEBOOK_ROOM = {"picture": 3_000_000, "text": 200_000}
CELL_ROOM = {"picture": 1_000_000, "text": 30_000}
MOST_OUTPUTS = 50  # Of one cell.

_HEADING = re.compile(r"^#{1,6}[ \t]+(.{1,200})", re.MULTILINE)
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_KITS_OWN = re.compile(r"# @title Set-up|\s*grader\.\w+\([^\n]*\)\s*\Z")


def read_saved_outputs(document: Document, content: bytes) -> SavedOutputs | None:
    """None for a script. `content` is the document's file."""
    if not document.is_notebook:
        return None
    saved, room = SavedCells(content), Counter(NOTEBOOK_ROOM)
    heading, were_run, cells = "", [], []
    for position, cell in enumerate(document.cells):
        if cell.kind == "markdown":
            heading = [heading, *_HEADING.findall(_FENCED.sub("", cell.text))][-1].strip()
        elif cell.kind == "code" and cell.text.strip():
            stored = saved.cell(position)
            were_run.append(stored is None or bool(stored.execution_count or stored.outputs))
            if not _KITS_OWN.match(cell.text) and (outputs := tuple(_that_fit(stored, room))):
                cells.append(CellOutputs(position + 1, heading, outputs))
    return SavedOutputs(len(were_run), sum(were_run), tuple(cells))


def _that_fit(cell: StoredCell | None, room: Counter[str]) -> Iterator[Output]:
    """Takes what it keeps from `room`, and says how much it leaves out."""
    if cell is None:
        yield Output("notice", UNREADABLE)
        return
    stored, own_room = list(_results(cell.outputs or [])), Counter(CELL_ROOM)
    left_out = len(stored[MOST_OUTPUTS:])
    for output in filter(None, map(shown, stored[:MOST_OUTPUTS])):
        kind, size = "picture" if output.kind == "picture" else "text", len(output.content)
        if size > min(room[kind], own_room[kind]):
            left_out += 1
            continue
        room[kind] -= size
        own_room[kind] -= size
        yield output
    if left_out:
        yield Output("notice", f"Outputs left out for their size: {left_out:,}. See the notebook.")


def _results(outputs: list[StoredOutput]) -> Iterator[StoredOutput]:
    """What was printed in a row becomes one output, as it does on the screen."""
    results = (output for output in outputs if output.name != "stderr")
    for is_printed, run in groupby(results, lambda output: bool(output.text)):
        if is_printed:
            texts = (one.text if isinstance(one.text, str) else "".join(one.text) for one in run)
            yield StoredOutput(text="".join(texts))
        else:
            yield from run
