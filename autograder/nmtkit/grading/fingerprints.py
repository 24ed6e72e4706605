"""Hashes of all that a result depends on, and of nothing else.

So a stale result is never reused, and a sound one is never called outdated.
"""

import hashlib
import sys
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

import msgspec

import nmtcourse
import nmtkit
from nmtkit.checks.dependencies import used_files
from nmtkit.course import Assignment
from nmtkit.intake import Submission
from nmtkit.results.result import Provenance

_KIT = Path(nmtkit.__file__).parent
_STUDENT_LIBRARY = Path(nmtcourse.__file__).parent
_ENGINE = [
    _STUDENT_LIBRARY,
    *(_KIT / name for name in ("checks", "intake", "marking", "grading", "sandbox")),
]


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:20]


@cache
def _engine_fingerprint() -> str:
    paths = [path for folder in _ENGINE for path in sorted(folder.rglob("*.py"))]
    used = [path for path in paths if not path.is_relative_to(_STUDENT_LIBRARY / "plots")]
    sources = [path.read_bytes() for path in [*used, _KIT / "course/catalogue.py"]]
    return digest(sources, nmtkit.__version__, version("torch"), sys.version_info[:2])


def cases_fingerprint(assignment: Assignment, device: str) -> str:
    """Of what decides the cases and their answers, apart from the seed."""
    meanings = list(used_files(assignment).values())
    return digest(_engine_fingerprint(), meanings, assignment.functions, device)


def seed_fingerprint(seed: int) -> str:
    """Tells two seeds apart. Students can see it, so guessing a seed from it is made slow."""
    return _stretched(str(seed))


@cache
def _stretched(seed: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", seed.encode(), b"nmtkit seed", 20_000).hex()[:12]


def checks_fingerprint(assignment: Assignment, device: str) -> str:
    """Of what decides a result, apart from the seed and the submission."""
    return digest(
        cases_fingerprint(assignment, device),
        catalogue_fingerprint(assignment),
        _question_prompts(assignment),
        _marking_settings(assignment),
    )


def catalogue_fingerprint(assignment: Assignment) -> str:
    """The order of the mistakes counts, since the first that fits is named."""
    entries = _toml(assignment.mistakes).items()
    return digest([(id, msgspec.json.encode(entry, order="sorted")) for id, entry in entries])


def _question_prompts(assignment: Assignment) -> list[object]:
    """These find the answers in a notebook. A rubric and its points are read only when marking."""
    questions = _toml(assignment.lesson_dir / "questions.toml").get("questions")
    tables = questions if isinstance(questions, list) else []
    return [(table.get("id"), table.get("prompt")) for table in tables if isinstance(table, dict)]


def _marking_settings(assignment: Assignment) -> list[object]:
    """Titles, dates, late penalties and the like are applied to results, and change none."""
    own, course = assignment.settings, assignment.course.settings
    return [
        own.points,
        assignment.visibility(),
        sorted(own.show.items()),
        sorted(own.preload),
        sorted(own.prices.items()),
        sorted(own.weights.items()),
        course.limits,
        course.marking,
    ]


def _toml(path: Path) -> dict[str, object]:
    return _decoded(path.read_bytes()) if path.is_file() else {}


@lru_cache(maxsize=64)
def _decoded(content: bytes) -> dict[str, object]:
    try:
        return msgspec.toml.decode(content.decode("utf-8-sig"), type=dict[str, object])
    except (UnicodeDecodeError, msgspec.DecodeError):  # Its reader will say what is wrong.
        return {"unreadable": content}


def provenance(assignment: Assignment, submission: Submission, device: str = "cpu") -> Provenance:
    """While this stays the same, so does the submission's result."""
    return Provenance(
        kit_version=nmtkit.__version__,
        seed_fingerprint=seed_fingerprint(assignment.course.settings.seed),
        checks_fingerprint=checks_fingerprint(assignment, device),
        submission_hash=submission.digest(),
    )
