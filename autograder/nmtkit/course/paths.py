"""Where a course's files are: in a checkout, a folder made by `nmtkit init`, or the wheel."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from nmtcourse.errors import InputError
from nmtkit.course.settings import AssignmentSettings, Settings, Visibility, read_settings

ZONES = ("assignments", "solutions/nmtsolutions", "autograder/nmtgraders")
WHEEL_ZONES = ("nmtassignments", "nmtsolutions", "nmtgraders")
FILES = "files"
FRAGMENTS = "fragments"
LIBRARY = "courselib"
UPGRADE_JOURNAL = f"{ZONES[1]}/originals/unfinished-upgrade.tar.xz"
UNFINISHED_INIT = ".nmtkit-init"
PUBLIC_SEED = 271828182845  # The built-in course's.


def course_root(given: Path | None = None) -> Path | None:
    """The folder that is given, or else the nearest one around us that has any part of a course.

    So a course that has lost its `course.toml` is never taken for the built-in one.
    """
    signs = f"{ZONES[0]}/course.toml", f"{ZONES[0]}/*/public_checks.py", *ZONES[1:], UNFINISHED_INIT
    around = Path.cwd(), *Path.cwd().parents
    return given or next((f for f in around if any(any(f.glob(sign)) for sign in signs)), None)


def settings_path(root: Path, zones: tuple[str, str, str] = ZONES) -> Path:
    path = root.resolve() / zones[0] / "course.toml"
    if path.is_file():
        return path
    if (root / UNFINISHED_INIT).exists():
        raise InputError(f"`nmtkit init {root}` did not finish. Run it again.")
    raise InputError(
        f"{root} is not a course: it has no {zones[0]}/course.toml. `nmtkit init DIR` makes one."
    )


@dataclass(frozen=True)
class Course:
    """The three secret folders, and the settings."""

    assignments_dir: Path
    solutions_dir: Path
    graders_dir: Path
    settings: Settings

    @classmethod
    def at(cls, root: Path, zones: tuple[str, str, str] = ZONES) -> "Course":
        if (root / UPGRADE_JOURNAL).exists():
            raise InputError(f"The upgrade of {root} did not finish. Run `nmtkit upgrade` again.")
        assignments, solutions, graders = (root.resolve() / zone for zone in zones)
        return cls(assignments, solutions, graders, read_settings(settings_path(root, zones)))

    @classmethod
    def builtin(cls) -> "Course":
        """The course that came with this copy of the kit."""
        beside_the_kit = Path(__file__).resolve().parents[2]
        if (beside_the_kit / WHEEL_ZONES[0]).is_dir():
            return cls.at(beside_the_kit, WHEEL_ZONES)
        return cls.at(beside_the_kit.parent)

    @classmethod
    def find(cls, root: Path | None = None) -> "Course":
        """The course at `root`; else the one that we stand in; else the built-in one."""
        return cls.at(found) if (found := course_root(root)) else cls.builtin()

    @property
    def has_public_seed(self) -> bool:
        """If so, anyone with the kit can work out the hidden cases."""
        return self.settings.seed == PUBLIC_SEED

    @property
    def zones(self) -> tuple[Path, Path, Path]:
        """The secret folders, in the order of `ZONES`."""
        return self.assignments_dir, self.solutions_dir, self.graders_dir

    @property
    def files_dir(self) -> Path:
        """Pictures, data and models, which students get."""
        return self.assignments_dir / FILES

    @property
    def library_dir(self) -> Path:
        """The course's own Python package, which students and workers get."""
        return self.assignments_dir / LIBRARY

    @property
    def fragments(self) -> dict[str, Path]:
        """The texts that lessons include, by name. One that lies loose in `assignments/` wins."""
        folders = self.assignments_dir / FRAGMENTS, self.assignments_dir
        return {path.stem: path for folder in folders for path in sorted(folder.glob("*.md"))}

    @property
    def assignments(self) -> list["Assignment"]:
        return [Assignment(self, name) for name in self.settings.assignments]

    @property
    def released(self) -> list["Assignment"]:
        return [each for each in self.assignments if each.settings.released]

    def assignment(self, name: str) -> "Assignment":
        if name not in self.settings.assignments:
            known = ", ".join(self.settings.assignments)
            raise InputError(f"There is no assignment {name!r}. The course has: {known}.")
        return Assignment(self, name)

    def with_seed(self, seed: int | None) -> "Course":
        """The same course under another seed; None keeps its own."""
        if seed is None:
            return self
        return replace(self, settings=msgspec.structs.replace(self.settings, seed=seed))


@dataclass(frozen=True)
class Assignment:
    course: Course
    name: str

    @property
    def settings(self) -> AssignmentSettings:
        return self.course.settings.assignments[self.name]

    @property
    def functions(self) -> list[str]:
        """The graded functions, helpers first."""
        return list(self.settings.points)

    @property
    def max_score(self) -> float:
        return round(sum(round(points, 2) for points in self.settings.points.values()), 2)

    @property
    def number(self) -> int:
        """Its place in `course.toml`, from 1. Releasing another assignment does not change it."""
        return list(self.course.settings.assignments).index(self.name) + 1

    @property
    def prices_mistakes(self) -> bool:
        """If not, a function's score is the sum of the checks that it passes."""
        return self.course.settings.marking.method == "mistakes"

    @property
    def notebook_name(self) -> str:
        return f"{self.number:02}_{self.name}.ipynb"

    @property
    def lesson_dir(self) -> Path:
        return self.course.assignments_dir / self.name

    @property
    def lesson(self) -> Path:
        return self.lesson_dir / "lesson.md"

    @property
    def public_checks(self) -> Path:
        return self.lesson_dir / "public_checks.py"

    @property
    def warmups(self) -> Path:
        """The solutions of the ungraded exercises."""
        return self.lesson_dir / "warmups.py"

    @property
    def reference(self) -> Path:
        return self.course.solutions_dir / f"{self.name}.py"

    @property
    def mistakes(self) -> Path:
        return self.course.solutions_dir / "mistakes" / f"{self.name}.toml"

    @property
    def frozen_dir(self) -> Path:
        return self.course.solutions_dir / "frozen" / self.name

    @property
    def frozen(self) -> list[Path]:
        """Right solutions for the catalogue to edit. They are text, so no formatter sees them."""
        return sorted(self.frozen_dir.glob("[!._]*.txt"))

    @property
    def alternatives(self) -> list[Path]:
        """Other right solutions."""
        return sorted((self.course.solutions_dir / "alternatives" / self.name).glob("[!_]*.py"))

    @property
    def hidden_tests(self) -> Path:
        return self.course.graders_dir / f"test_{self.name}.py"

    def visibility(self, function: str = "", check: str = "") -> Visibility:
        """When students see a result; the narrowest setting wins."""
        show = self.settings.show
        default = self.settings.visibility or self.course.settings.visibility
        return show.get(check) or show.get(function) or default
