"""What a course of an earlier release left unsaid in its TOML files, written out.

Each step changes one table in place, and no score. The readers take these steps for a course of
release 0.2, which works as it is. `nmtkit upgrade` saves their results.
"""

import re
from collections.abc import MutableMapping
from typing import Any

from nmtkit.course.rubric import line_points

Table = MutableMapping[str, Any]


def release_numbers(kit: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", kit)]


def needs_migration(kit: str) -> bool:
    return release_numbers(kit) < [0, 3]


def migrate_settings(settings: Table) -> None:
    """Without `[marking]`, a score was the sum of the checks."""
    settings.setdefault("marking", {"method": "checks"})


def migrate_questions(file: Table) -> None:
    """Without `points`, a question was worth what the lines of its rubric can earn together."""
    for question in _tables(file.get("questions")):
        if "points" not in question and isinstance(rubric := question.get("rubric"), list):
            total = round(sum(max(0.0, line_points(str(line))) for line in rubric), 2)
            question["points"] = int(total) if total == int(total) else total


def migrate_catalogue(entries: Table) -> None:
    """Without a `severity`, a mistake was priced as a fault with no name is."""
    for entry in _tables(list(entries.values())):
        entry.setdefault("severity", "estimate")


def _tables(values: object) -> list[Table]:
    """Anything else is left for the file's reader to refuse."""
    return [one for one in values if isinstance(one, dict)] if isinstance(values, list) else []
