"""One hand-in and its record on disk. Every hand-in that was graded is kept."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nmtkit.ledger.marker_files import work_fingerprint
from nmtkit.ledger.memory import stamp_of
from nmtkit.ledger.prices import code_fingerprints
from nmtkit.results.result import CheckResult, Identity, Provenance, Result, Status, Verdict

RECORD, WAITING = "record.json", "waiting.json"
NOT_REACHED = "The run did not finish."
_DAMAGED = "Its stored result is damaged."


class Arrival(msgspec.Struct, frozen=True, omit_defaults=True):
    """When the kit first saw a hand-in, and what Gradescope's export says of it."""

    time: datetime | None = None  # None in folders of formats 1 and 2.
    due: datetime | None = None  # As in the bundle's memo, and so are the next two.
    course_due: datetime | None = None
    is_past_cap: bool = False
    total: float | None = None  # What Gradescope shows.
    manual_points: float = 0.0  # The part of it that people gave there.
    is_from_memo: bool = False  # The export has only its result, and not its files.


class _Envelope(msgspec.Struct):
    """What a record has beside its result."""

    arrival: Arrival | None = None  # None in formats 1 and 2.


_RESULT, _ENVELOPE = msgspec.json.Decoder(Result), msgspec.json.Decoder(_Envelope)


class HandIn(msgspec.Struct, frozen=True, eq=False):
    name: str  # A student may hand in several times under one name.
    path: Path
    arrival: Arrival
    result: Result  # Only what decides the score, so that a term fits in memory.
    answers: Mapping[str, str]  # The fingerprint of each written answer.
    code: tuple[str, ...]  # And those of the code.
    stamp: object = None  # Changes when its file does.

    @property
    def identity(self) -> Identity:
        return self.result.identity

    @property
    def hash(self) -> str:
        return self.result.provenance.submission_hash

    @property
    def key(self) -> str:
        return key_of(self.hash, self.identity)

    @property
    def id(self) -> str:
        return f"{self.name}/{self.key}"

    @property
    def is_graded(self) -> bool:
        return self.result.status is not Status.GRADER_FAULT

    @property
    def is_waiting(self) -> bool:
        return self.result.flags == (NOT_REACHED,)

    def whole_result(self) -> Result:
        stored = read_record(self.path)
        return replace(stored[0], submission=self.name) if stored else self.result


def key_of(files_hash: str, identity: Identity) -> str:
    """The same files in a new upload are another hand-in, since they came at another time."""
    return f"{files_hash[:12]}-{identity.upload_number}"


def hand_in_of(result: Result, arrival: Arrival, path: Path, stamp: object = None) -> HandIn:
    answers = {question: work_fingerprint(text) for question, text in result.answers.items()}
    functions = dict.fromkeys(check.function for check in result.checks)
    worth = (CheckResult(f, f, "", Verdict.PASSED, 0, result.max_score_of(f)) for f in functions)
    slim = replace(result, checks=tuple(worth), deductions=result.rubric, answers={})
    slim = replace(slim, code="", cells=(), saved_outputs=None)
    return HandIn(result.submission, path, arrival, slim, answers, code_fingerprints(result), stamp)


def read_hand_in(name: str, path: Path) -> HandIn | None:
    """None if there is no such file. A damaged one keeps its place, with no score."""
    return _read_hand_in(name, path, stamp) if (stamp := stamp_of(path)) else None


@cache
def _read_hand_in(name: str, path: Path, stamp: object) -> HandIn:
    result, arrival = read_record(path) or (_damaged(name), Arrival())
    return hand_in_of(replace(result, submission=name), arrival, path, stamp)


def _damaged(name: str) -> Result:
    return Result(name, "", Status.GRADER_FAULT, 0, Provenance("", "", "", ""), flags=(_DAMAGED,))


def read_record(path: Path) -> tuple[Result, Arrival] | None:
    """None if it is absent or damaged."""
    try:
        result, envelope = _decoded(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError, msgspec.ValidationError):
        return None
    return (result, envelope.arrival) if envelope.arrival else (_from_format_2(result), Arrival())


def _decoded(content: bytes) -> tuple[Result, _Envelope]:
    if content == _with_checksum(b"{" + content.partition(b", ")[2]):
        # Five times faster, but msgspec refuses half a surrogate pair, which a text may hold.
        with suppress(msgspec.DecodeError):
            return _RESULT.decode(content), _ENVELOPE.decode(content)
    fields = json.loads(content)
    result, envelope = msgspec.convert(fields, Result), msgspec.convert(fields, _Envelope)
    if fields.pop("checksum", None) not in (None, _checksum(json.dumps(fields).encode())):
        raise ValueError("The record has been changed.")
    return result, envelope


def encoded(result: Result, arrival: Arrival) -> bytes:
    fields = msgspec.to_builtins(result) | {"arrival": msgspec.to_builtins(arrival)}
    return _with_checksum(json.dumps(fields).encode())


def _with_checksum(fields: bytes) -> bytes:
    return b'{"checksum": "%s", %s' % (_checksum(fields).encode(), fields[1:])


def _checksum(fields: bytes) -> str:
    return hashlib.sha256(fields).hexdigest()[:20]


def _from_format_2(result: Result) -> Result:
    """Those records do not say what a deduction rests on, nor which remarks are doubts."""
    lines = []
    for line in result.deductions:
        is_absent = line.verdict in (Verdict.MISSING, Verdict.NOT_STARTED)
        basis = "absent" if is_absent else "estimate" if line.group else line.basis
        lines.append(replace(line, basis=basis))
    doubts = tuple(flag for flag in result.flags if flag.endswith("is as complete and differs."))
    return replace(result, deductions=tuple(lines), doubts=doubts)
