"""Read sentence pairs from a TSV file, or from two files with a sentence a line."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from nmtcourse.corpora import Pair
from nmtcourse.errors import InputError

_ID = re.compile(r"(?=.*\d)[!-~]+")  # One word of ASCII, with a digit in it.
_MOST_WORDS_IN_A_HEADING = 3


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, gzipped if it is named so, without the blank ones at its end."""
    return [line.replace("\r", " ") for line in _raw_lines(path)]


def shortened(text: str, most: int = 45) -> str:
    """For a message: cut off, and with nothing that a terminal would obey."""
    shown = "".join(each if each.isprintable() else " " for each in text[: most + 1])
    return shown if len(text) <= most else f"{shown[: most - 3]}..."


def read_tsv(path: Path, columns: Sequence[int] | None = None) -> list[Pair]:
    """The `columns`, counted from 1, or else the only two that hold text.

    Quotes are text too, unless they are clearly CSV's.
    """
    rows = {
        number: _cells(line, f"{path}, line {number}")
        for number, line in enumerate(_raw_lines(path), start=1)
        if line.strip()
    }
    width = _common_width(rows, path)
    columns = columns or _text_columns(list(rows.values()), width, path)
    if max(columns) > max(2, width) or columns[0] == columns[1]:
        raise InputError(f"{path} has {width} columns: give --columns two different ones of them")
    pairs = []
    for number, cells in rows.items():
        source, target = (_cell(cells, column) for column in columns)
        if not source or not target:
            line = "\t".join(cells)
            raise InputError(
                f"{path}, line {number}: expected a sentence, a tab and its translation,"
                f" not {line[:60]!r}"
            )
        pairs.append((source, target))
    if _quoted_by_a_spreadsheet([cell for pair in pairs for cell in pair]):
        pairs = [(_unquote(source), _unquote(target)) for source, target in pairs]
    if _is_heading(pairs[0]) and sum(map(_is_heading, pairs[1:])) < (len(pairs) - 1) / 2:
        raise InputError(
            f"{path}, line {min(rows)}: {pairs[0][0]!r} and {pairs[0][1]!r} look like the names of"
            " the columns. Delete that line. If it is a real pair, move it further down"
        )
    return pairs


def read_aligned(source_path: Path, target_path: Path) -> list[Pair]:
    """Line by line. A line that is blank in only one file may stand for a lost sentence."""
    sides = [_single_spaced(read_lines(path)) for path in (source_path, target_path)]
    for (number, source), (other_number, target) in zip(*sides, strict=False):
        if bool(source) != bool(target):
            path, line = (target_path, other_number) if source else (source_path, number)
            raise InputError(
                f"{path}: line {line} is blank in only one of the two files."
                " Fill it in, or remove it from both"
            )
    sources, targets = ([text for _, text in side if text] for side in sides)
    if len(sources) != len(targets):
        raise InputError(
            f"the files are not aligned: {source_path} has {len(sources)} lines of text"
            f" and {target_path} has {len(targets)}"
        )
    return list(zip(sources, targets, strict=True))


def _raw_lines(path: Path) -> list[str]:
    """A carriage return ends a line only in a file that has no line feeds."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            text: str = file.read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it again as UTF-8") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from error
    if not text.strip():
        raise InputError(f"{path} is empty")
    # The last line keeps its tabs, since they count its columns.
    text = text.rstrip() + re.split("[\r\n]", text[len(text.rstrip()) :])[0]
    # Not splitlines, which also breaks at characters that can stand inside a sentence.
    return [line.rstrip("\r") for line in text.split("\n" if "\n" in text else "\r")]


def _single_spaced(lines: list[str]) -> list[tuple[int, str]]:
    """The numbered lines. If a blank follows every sentence, the blanks are layout, and go."""
    numbered = list(enumerate(map(str.strip, lines), start=1))
    filled = [(number, text) for number, text in numbered if text]
    gaps = {later[0] - earlier[0] for earlier, later in pairwise(filled)}
    return filled if gaps == {2} and len(filled) > 2 else numbered


def _cells(line: str, place: str) -> list[str]:
    if sum("\t" in part for part in line.split("\r")) > 1:
        raise InputError(
            f"{place} has a carriage return with tabs on both sides, so it may be two rows."
            " Save the file with one kind of line ending"
        )
    return [cell.strip() for cell in line.replace("\r", " ").split("\t")]


def _cell(cells: list[str], column: int) -> str:
    return cells[column - 1] if column <= len(cells) else ""


def _filled_width(cells: list[str]) -> int:
    return max((column for column, cell in enumerate(cells, start=1) if cell), default=0)


def _common_width(rows: dict[int, list[str]], path: Path) -> int:
    """The number of columns. Rows may differ only in empty cells at their ends."""
    ((width, _),) = Counter(map(len, rows.values())).most_common(1)
    ((filled, _),) = Counter(map(_filled_width, rows.values())).most_common(1)
    for number, cells in rows.items():
        # A row without a tab is refused later, in plainer words.
        if min(len(cells), width) > 1 and len(cells) != width and _filled_width(cells) != filled:
            raise InputError(
                f"{path}, line {number} has {len(cells)} columns, and other lines have {width}."
                f" Look for a stray or a missing tab: {' | '.join(map(shortened, cells[:8]))}"
            )
    return width


def _text_columns(rows: list[list[str]], width: int, path: Path) -> list[int]:
    """Those that are left without the ids, and without what is the same in every row."""
    if width < 2:
        return [1, 2]
    body = rows[1:] or rows  # The first row may be a heading.
    text = []
    for column in range(1, width + 1):
        cells = {_cell(row, column).strip('"') for row in body if len(row) > 1}
        is_label = width > 2 and len(cells) == 1 and (len(body) > 1 or cells == {""})
        if not is_label and not (cells and all(map(_ID.fullmatch, cells))):
            text.append(column)
    if len(text) != 2:
        sample = (f"\n  {n}: {shortened(cell)}" for n, cell in enumerate(body[0][:20], start=1))
        raise InputError(
            f"{path} needs two columns of text, and has {len(text)}. Keep only the source and the"
            " target, or give their numbers to data, train or sweep with --columns SOURCE TARGET."
            f" One row has:{''.join(sample)}"
        )
    return text


def _is_heading(pair: Pair) -> bool:
    """A few words on each side, with no mark that ends a sentence."""
    return all(
        len(cell.split()) <= _MOST_WORDS_IN_A_HEADING and (cell[-1].isalnum() or cell[-1] in ")]")
        for cell in pair
    )


def _quoted_by_a_spreadsheet(cells: list[str]) -> bool:
    """Whether every quote fits CSV's rules, and some are doubled or every cell has them."""
    quoted = [cell for cell in cells if '"' in cell]
    return all(re.fullmatch(r'"(?:[^"]|"")+"', cell) for cell in quoted) and (
        len(quoted) == len(cells) or any('""' in cell for cell in quoted)
    )


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if '"' in cell else cell
