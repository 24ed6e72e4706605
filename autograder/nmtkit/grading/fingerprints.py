"""Hashes of all that a result depends on, and of nothing else.

So a stale result is never reused, and a sound one is never called outdated.
"""

import hashlib
from functools import cache

import msgspec

import nmtkit
from nmtkit.course import Assignment
from nmtkit.course.dependencies import used_files
from nmtkit.course.fingerprints import cases_fingerprint, catalogue_fingerprint, digest, toml_table
from nmtkit.intake import Submission
from nmtkit.results.result import Provenance


def provenance(assignment: Assignment, submission: Submission, device: str = "cpu") -> Provenance:
    """While this stays the same, so does the submission's result."""
    return Provenance(
        kit_version=nmtkit.__version__,
        seed_fingerprint=seed_fingerprint(assignment.course.settings.seed),
        checks_fingerprint=checks_fingerprint(assignment, device),
        submission_hash=submission.digest(),
        course_fingerprint=course_fingerprint(assignment),
    )


def seed_fingerprint(seed: int) -> str:
    """Tells two seeds apart. Students can see it, so guessing a seed from it is made slow."""
    return _stretched(str(seed))


@cache
def _stretched(seed: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", seed.encode(), b"nmtkit seed", 20_000).hex()[:12]


def checks_fingerprint(assignment: Assignment, device: str) -> str:
    """Of what decides a result, with its feedback, apart from the seed and the submission."""
    return digest(
        course_fingerprint(assignment),
        cases_fingerprint(assignment, device),
        catalogue_fingerprint(assignment),
        assignment.visibility(),
        sorted(assignment.settings.show.items()),
        sorted(assignment.settings.preload),
    )


def course_fingerprint(assignment: Assignment) -> str:
    """Of what the course decides about a score. It is the same under any kit, Python or torch.

    Titles, dates, late penalties and the like are applied to results, and change none.
    """
    own, course = assignment.settings, assignment.course.settings
    return digest(
        sorted(used_files(assignment).values()),
        catalogue_fingerprint(assignment, wording=False),
        _question_prompts(assignment),
        own.points,
        sorted(own.prices.items()),
        sorted(own.weights.items()),
        _chosen(course.limits),
        _chosen(course.marking),
    )


def _chosen(settings: msgspec.Struct) -> dict[str, object]:
    """What differs from the defaults, so that a setting which a later kit adds does not count."""
    values, defaults = map(msgspec.structs.asdict, (settings, type(settings)()))
    return {name: values[name] for name in sorted(values) if values[name] != defaults[name]}


def _question_prompts(assignment: Assignment) -> list[object]:
    """These find the answers in a notebook. A rubric and its points are read only when marking."""
    questions = toml_table(assignment.lesson_dir / "questions.toml").get("questions")
    tables = questions if isinstance(questions, list) else []
    return [(table.get("id"), table.get("prompt")) for table in tables if isinstance(table, dict)]
