"""The answer key: each family's cases for the course's seed, and what the reference gives."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock

from nmtcourse.checking.extraction import extract_file
from nmtcourse.checking.values import Opaque
from nmtkit.checks.cases import Case, Family, pasteable
from nmtkit.checks.runs import Run
from nmtkit.checks.signatures import Signatures
from nmtkit.course import Assignment
from nmtkit.course.fingerprints import cases_fingerprint, digest
from nmtkit.files import cache_dir, write_atomically
from nmtkit.sandbox.runner import RunContext, Runner
from nmtkit.sandbox.worker.wire import Outcome

Stored = TypeVar("Stored")
_CHECKSUM_BYTES = 32


class BrokenCourseError(Exception):
    """The checks, the reference or the catalogue is at fault, and no student is."""


@dataclass(frozen=True)
class ReferenceRuns:
    """The reference's runs. A drawn case scores, or may be shown (shortest first), never both."""

    scoring: list[Run]
    showable: list[Run]


_StoredAnswers = list[list[tuple[Case, Outcome]]]  # The scoring ones, then the showable ones.


def key_folder(assignment: Assignment, device: str) -> Path:
    seed = str(assignment.course.settings.seed)
    name = f"{assignment.name}-{digest(cases_fingerprint(assignment, device), seed)}"
    return cache_dir() / "answers" / name


class AnswerKey:
    """Worked out when first needed, and kept on disk under a hash of all that it depends on."""

    def __init__(self, assignment: Assignment, context: RunContext) -> None:
        self._seed = assignment.course.settings.seed
        self._folder = key_folder(assignment, context.device)
        reference = extract_file(assignment.reference, assignment.functions)
        self.reference = Runner(context, reference, for_feedback=True)
        self.signatures = Signatures(assignment.reference.read_text("utf-8-sig"))
        self._known: dict[Family, dict[str, ReferenceRuns]] = {}

    def answers(self, function: str, family: Family, place: str = "") -> ReferenceRuns:
        """`place` says where the tests use the family, since two families may have one name.

        It is needed the first time that a drawn family is asked for.
        """
        known = self._known.setdefault(family, {})
        if function not in known:
            name = _file_name(function, family, place)
            stored = self.kept(name, _StoredAnswers, lambda: self._work_out(function, family))
            runs = ([Run(case, outcome, outcome) for case, outcome in part] for part in stored)
            known[function] = ReferenceRuns(*runs)
        return known[function]

    def has(self, function: str, written_out: Family) -> bool:
        """Whether the reference has made this call."""
        return (self._folder / f"{_file_name(function, written_out, '')}.msgpack").exists()

    def kept(self, name: str, kind: type[Stored], compute: Callable[[], Stored]) -> Stored:
        """`compute()`, once for all judges and all runs."""
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._folder / f"{name}.msgpack"
        if (stored := _read(path, kind)) is not None:
            return stored
        with FileLock(path.with_suffix(".lock")):
            if (stored := _read(path, kind)) is None:
                stored = compute()
                content = msgspec.msgpack.encode(stored)
                write_atomically(path, _checksum(path, content) + content)
            return stored

    def _work_out(self, function: str, family: Family) -> _StoredAnswers:
        signature = function, self.signatures.parameters(function)
        scoring = family.draw(self._seed, "scoring", *signature)
        showable = [c for c in family.draw(self._seed, "showable", *signature) if c not in scoring]
        cases = scoring + showable
        answers = list(zip(cases, self.reference.run(function, cases), strict=True))
        if family.is_written_out:  # The test itself says what the reference must do.
            return [answers, answers]
        for case, outcome in answers:
            _require_sound(case, outcome, family)
        shortest_first = sorted(answers[len(scoring) :], key=lambda answer: len(repr(answer)))
        return [answers[: len(scoring)], shortest_first]


def _file_name(function: str, family: Family, place: str) -> str:
    return f"{function}-{digest(family.name, family.count, family.times, place)}"


def _read(path: Path, kind: type[Stored]) -> Stored | None:
    """None if the file is absent or damaged: it is then worked out again."""
    try:
        stored = path.read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        intact = checksum == _checksum(path, content)
        return msgspec.msgpack.decode(content, type=kind) if intact else None
    except (OSError, msgspec.DecodeError):
        return None


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def _require_sound(case: Case, outcome: Outcome, family: Family) -> None:
    failure = outcome.failure
    unreadable = [v for v in (outcome.value, *outcome.observed.values()) if isinstance(v, Opaque)]
    if (failure.kind if failure else "") != case.raises:
        problem = f"raised {failure.kind}: {failure.message}" if failure else "raised nothing"
    elif unreadable:
        problem = f"gave what cannot be compared: {unreadable[0].description}"
    else:
        return
    raise BrokenCourseError(
        f"The reference fails a case of {family.name}. It {problem}\n{pasteable(case)}"
    )
