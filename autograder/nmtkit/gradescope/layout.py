"""Where things are in a bundle, and in the container that it is unpacked in."""

from dataclasses import dataclass
from pathlib import Path

from nmtkit.course import WHEEL_ZONES, Assignment, Course

KIT = "kit"  # The packages, secret ones included, laid out as the wheel installs them.
ASSIGNMENT = "assignment.txt"  # Its name.
PRICES = "prices.json"  # What the staff have decided about unnamed faults.


@dataclass(frozen=True)
class Container:
    root: Path  # /autograder

    @property
    def source(self) -> Path:
        return self.root / "source"

    @property
    def kit(self) -> Path:
        return self.source / KIT

    @property
    def prices(self) -> Path:
        return self.source / PRICES

    @property
    def answer_key(self) -> Path:
        return self.root / "answer_key"

    @property
    def submission(self) -> Path:
        return self.root / "submission"

    @property
    def results(self) -> Path:
        return self.root / "results" / "results.json"

    @property
    def metadata(self) -> Path:
        """It has earlier results, hidden or not."""
        return self.root / "submission_metadata.json"

    def assignment(self) -> Assignment:
        name = (self.source / ASSIGNMENT).read_text(encoding="utf-8-sig").strip()
        return Course.at(self.kit, WHEEL_ZONES).assignment(name)

    def secrets(self) -> list[Path]:
        zones = [self.kit / zone for zone in WHEEL_ZONES]
        paths = [*zones, self.prices, self.answer_key, self.submission]
        paths += [self.results.parent, self.metadata]
        return [path for path in paths if path.exists()]
