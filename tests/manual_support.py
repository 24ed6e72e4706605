"""Reading the manual, for the tests that follow it."""

from pathlib import Path

ROOT = Path(__file__).parents[1]


def section(page, heading):
    """The text below a `##` heading, up to the next one."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
