"""Where the handout's public checks are, and which assignment a file belongs to."""

import json
import re
from pathlib import Path

HANDOUT = Path(__file__).resolve().parents[2]
WARMUPS = "warmups"
QUESTIONS = "questions.json"


def assignments() -> list[str]:
    return sorted({path.parent.name for path in HANDOUT.glob("tests/[!.]*/[!.]*.py")})


def graded_functions(assignment: str) -> list[str]:
    """The graded functions and classes. Each has a file of public checks."""
    return _exercises_in(HANDOUT / "tests" / assignment)


def warmups(assignment: str) -> list[str]:
    """The exercises that have public checks and are not graded."""
    return _exercises_in(HANDOUT / "tests" / assignment / WARMUPS)


def public_checks(assignment: str, exercise: str) -> bytes:
    folder = HANDOUT / "tests" / assignment
    is_graded = exercise in graded_functions(assignment)
    return ((folder if is_graded else folder / WARMUPS) / f"{exercise}.py").read_bytes()


def questions(assignment: str) -> dict[str, str]:
    """The prompts of the written questions, by id."""
    path = HANDOUT / "tests" / assignment / QUESTIONS
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def assignment_of(path: Path) -> str | None:
    """The assignment whose graded functions the file defines and checks most completely, if any."""
    text = path.read_text(encoding="utf-8", errors="replace")

    def likeness(assignment: str) -> float:
        names = graded_functions(assignment)
        signs = [sign for name in names for sign in (_definition(name), rf"check\(\W+{name}\b")]
        return sum(bool(re.search(sign, text)) for sign in signs) / len(signs)

    best = max(assignments(), key=likeness, default=None)
    return best if best and likeness(best) else None


def in_order_of_definition(names: list[str], code: str) -> list[str]:
    """Names that the code does not define come last."""

    def position(name: str) -> int:
        found = re.search(_definition(name), code)
        return found.start() if found else len(code)

    return sorted(names, key=position)


def _definition(name: str) -> str:
    return rf"(?:def|class) +{name}\b"


def _exercises_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("[!.]*.py"))
