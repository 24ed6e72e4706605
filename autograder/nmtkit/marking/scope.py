"""How much of the work to do for a submission. Only the audit asks for less than all of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# "checks" only groups the functions that fail in the same way. "score" finds and prices the causes,
# but gives them no example and no line.
Depth = Literal["checks", "score", "feedback"]


@dataclass(frozen=True)
class Scope:
    depth: Depth = "feedback"
    # By submission: the functions that are known to be right, and so are not run.
    right: Mapping[str, list[str]] = field(default_factory=dict)


WHOLE = Scope()
