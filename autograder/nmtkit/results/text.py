"""Making any text fit to show: a student's prints, names and errors can hold anything."""

import re

# Controls but tab and newline (they drive terminals), halves of surrogate pairs (UTF-8 cannot
# hold them), and the marks that reverse the direction of what follows.
_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def showable(text: str, limit: int = 2_000) -> str:
    r"""About `limit` characters of `text` at most, with an escape such as \x1b for each control."""
    if len(text) <= limit and text.isprintable():  # Nearly every value of a page or a table.
        return text
    if len(text) > limit:
        head, tail = text[: limit * 3 // 4], text[-(limit // 4) :]
        text = f"{head} [... {len(text) - limit:,} characters left out ...] {tail}"
    return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 500) -> str:
    """For a table's cell."""
    return re.sub(r"\s*[\n\t]\s*", " ", showable(text, limit)).strip()


def points(value: float) -> str:
    """7.0 -> "7", and 7.50 -> "7.5"."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def counted(count: int, noun: str) -> str:
    """(1, "check") -> "1 check", and (2, "check") -> "2 checks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
