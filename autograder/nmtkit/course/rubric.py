"""The lines of a written question's rubric."""

import re

_WORTH = re.compile(r"\s*([+-]?\d+(?:\.\d+)?) points?\b(?: each, up to (\d+))?", re.IGNORECASE)


def line_points(line: str) -> float:
    """A rubric line is worth the points that it starts with: "2 points: ..." gives 2."""
    found = _WORTH.match(line)
    return float(found[2] or found[1]) if found else 0.0
