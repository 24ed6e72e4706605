"""A copy of each hand-in's files, so that an earlier one can be graded again when checks change."""

import json
from contextlib import suppress
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.files import write_atomically
from nmtkit.intake import NotReadableHere, Submission
from nmtkit.intake.submission import Part, nodes_of
from nmtkit.intake.tree import Walk
from nmtkit.ledger.hand_ins import HandIn

MOST_BYTES = 50_000_000  # A larger hand-in is not copied.


def keep_copy(results: Path, submission: Submission, files_hash: str) -> None:
    """The files are stored under numbers, so that no name of a student's decides where."""
    folder = _folder(results, files_hash)
    if (folder / "names.json").exists() or submission.problems or submission.unreadable:
        return
    with suppress(InputError, NotReadableHere):  # Grading says what is wrong with it.
        walk = Walk(into_zips=False)
        own, modules = ([*walk.files(nodes_of(p))] for p in (submission.parts, submission.modules))
        if sum(node.size for _, node in own + modules) <= MOST_BYTES:
            for number, (_, node) in enumerate(own + modules):
                write_atomically(folder / str(number), node.read(MOST_BYTES))
            names = {"files": [name for name, _ in own + modules], "own": len(own)}
            write_atomically(folder / "names.json", json.dumps(names))


def from_copy(results: Path, hand_in: HandIn, name: str) -> Submission | None:
    folder = _folder(results, hand_in.hash)
    if not (folder / "names.json").is_file():
        return None
    names = json.loads((folder / "names.json").read_bytes())
    parts = tuple(Part(file, folder / str(n)) for n, file in enumerate(names["files"]))
    return Submission(name, parts[: names["own"]], hand_in.identity, parts[names["own"] :])


def _folder(results: Path, files_hash: str) -> Path:
    return results.absolute() / ".nmtkit-handed-in" / files_hash[:20]
