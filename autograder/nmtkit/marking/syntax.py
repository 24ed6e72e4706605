"""Small changes after which Python can read a statement: a colon, a bracket, a comma, an indent."""

import ast
import keyword
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice, pairwise

from nmtcourse.checking.extraction.parsing import FLAGS, Broken
from nmtcourse.checking.extraction.statements import read_cell
from nmtkit.marking.handin import CellCode, Mend, indent_of

_LINES_LOOKED_BACK = 6  # Python may notice an open bracket only some lines later.
_MOST_TRIED = 1_500
_MOST_DELETED = 100
_LONGEST_STATEMENT = 20_000  # Characters.
_TOKEN = re.compile(r"""#.*|"[^"]*"|'[^']*'|[\w.]+|[=!<>]=|=[<>]|&&|\|\||\+\+|--|\S""")
_MEANT = {
    "=": ["=="], "==": ["="], "=>": [">="], "=<": ["<="], "&&": ["and"], "||": ["or"],
    "!": ["not "], ";": [":", ","], "++": [" += 1"], "--": [" -= 1"], "else": ["elif"],
    "elif": ["else"], ")": ["]", "}"], "]": [")"], "}": [")", "]"], "(": ["["], "[": ["("],
}  # fmt: skip
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013", "''\"\"--", "\u200b")
_MARKS = {":": "A colon", ",": "A comma", '"': "A quotation mark", "'": "A quotation mark"}

Change = tuple[int, str, dict[int, str]]  # The line at fault, what is wrong, new texts by line.


def syntax_mends(code: CellCode, matters: Callable[[Broken, int], bool]) -> Iterator[Mend]:
    """For the first broken statement that `matters`, given its first line. The likeliest first."""
    cell = read_cell("\n".join(code.lines))
    for broken in (statement.error for statement in cell.statements if statement.error):
        first = _first_line(code, broken)
        if matters(broken, first) and not broken.is_too_new:
            yield from _mends(code, cell.python.split("\n"), broken, first)
            return


def _first_line(code: CellCode, broken: Broken) -> int:
    opening = broken.text.partition("\n")[0]
    return next((n for n in range(broken.line, 0, -1) if code.lines[n - 1] == opening), broken.line)


def _mends(code: CellCode, python: list[str], broken: Broken, first: int) -> Iterator[Mend]:
    """Those after which it compiles; if there are none, one that leaves only a later error.

    To delete a token comes last, and is a guess: something may be missing beside it instead.
    """
    if len(broken.text) > _LONGEST_STATEMENT:
        return
    above = [node.lineno for node in code.tree.body if node.lineno < first][-1:] or [first]
    if broken.text.startswith(("def ", "class ")) and "indent" not in broken.message:
        above = [first]
    last = first + broken.text.count("\n")
    lines = dict(enumerate([*python[: first - 1], *broken.text.split("\n")], start=1))
    # A line that has lost its indent looks like a new statement, so the one above is read too.
    lines = {number: lines[number] for number in range(above[0], last + 1)}
    partial, furthest, made = None, broken.line, []
    for line, words, texts in islice(_changes(lines, broken), _MOST_TRIED):
        error = _error_line(lines | texts)
        if error is None or error > furthest:
            new = [texts.get(number, old) for number, old in enumerate(code.lines, start=1)]
            if error is None:
                made.append({code.cell: new})
                yield code.mend(line, words, new)
            elif partial is None and max(texts) < error:
                partial = code.mend(line, words, new)
    if partial and not made:
        yield partial
    for words, text in islice(_without_a_token(lines[broken.line]), _MOST_DELETED):
        if _error_line(lines | {broken.line: text}) is None:
            mend = code.mend(broken.line, words, code.splicing(broken.line, broken.line, [text]))
            if mend.cells not in made:
                yield replace(mend, is_a_guess=True)


def _error_line(lines: dict[int, str]) -> int | None:
    flags = FLAGS | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile("\n".join(lines.values()), "<cell>", "exec", flags, dont_inherit=True)
        except SyntaxError as error:
            return min(lines) + (error.lineno or 1) - 1
        except (ValueError, RecursionError, MemoryError):
            return 0
    return None


def _changes(lines: dict[int, str], broken: Broken) -> Iterator[Change]:
    written = [n for n, text in lines.items() if text.strip() and text.strip()[0] != "#"]
    suspects = [n for n in reversed(written) if n <= broken.line][:_LINES_LOOKED_BACK]
    plain = {n: unicodedata.normalize("NFKC", t).translate(_PLAIN_MARKS) for n, t in lines.items()}
    if odd := {n: text for n, text in plain.items() if text != lines[n]}:
        yield broken.line, "This line has a character that Python cannot read.", odd
    if tabbed := {n: text.expandtabs(4) for n, text in lines.items() if "\t" in indent_of(text)}:
        yield min(tabbed), "The indentation mixes tabs and spaces.", tabbed
    if re.search("indent|outside", broken.message):
        yield from _indents(lines, written, suspects[:2])
    below = [n for n in written if n > broken.line and "never closed" in broken.message]
    for kind in (_doubled, _at_the_end, _other_words, _inside):
        for number in suspects + below * (kind is _at_the_end):
            for words, start, end, text in kind(_tokens(lines[number])):
                yield number, words, {number: lines[number][:start] + text + lines[number][end:]}
    yield from _indents(lines, written, suspects)


def _indents(lines: dict[int, str], written: list[int], suspects: list[int]) -> Iterator[Change]:
    """Of one line, and then of that line with more and more of those below it."""
    levels = {len(indent_of(lines[number])) for number in written}
    levels |= {level + 4 for level in levels}
    for count in range(1, len(written) + 1):
        for number in suspects:
            own, moved = len(indent_of(lines[number])), written[written.index(number) :][:count]
            for level in sorted(levels - {own}, key=lambda level: (abs(level - own), -level)):
                depths = {n: len(indent_of(lines[n])) + level - own for n in moved}
                if len(moved) == count and min(depths.values()) >= 0:
                    texts = {n: " " * depths[n] + lines[n].lstrip() for n in moved}
                    yield number, "The indentation of this line is wrong.", texts


Splice = tuple[str, int, int, str]  # What is wrong, and what replaces these columns.


def _tokens(line: str) -> list[re.Match[str]]:
    return [one for one in _TOKEN.finditer(line) if one[0][0] != "#"]


def _doubled(tokens: list[re.Match[str]]) -> Iterator[Splice]:
    for token, following in pairwise(tokens):
        if token[0] == following[0] and token[0].isidentifier():
            yield f"This line has `{token[0]}` twice.", token.start(), following.start(), ""


def _without_a_token(line: str) -> Iterator[tuple[str, str]]:
    for token in _tokens(line):
        before, after = line[: token.start()], line[token.end() :]
        rest = before + (after.lstrip() if before[-1:] in ("", " ") else after)
        yield f"`{token[0]}` does not belong in this line.", rest.rstrip()


def _at_the_end(tokens: list[re.Match[str]]) -> Iterator[Splice]:
    end = tokens[-1].start() if tokens[-1][0] == ":" else tokens[-1].end()
    for mark in (":", ")", "]", "}", ",", "))", "):", "])", ")]", '")', "')", '"', "'"):
        yield _missing(mark, end)
    if tokens[0][0] == "def":
        yield from (_missing("(", token.end()) for token in tokens[1:2])


def _other_words(tokens: list[re.Match[str]]) -> Iterator[Splice]:
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        word = token[0]
        if word == "else" and following and following[0] == "if":
            yield "Python writes `else if` as `elif`.", token.start(), following.end(), "elif"
        if word == "print" and following and following[0] != "(":
            called = f"({token.string[following.start() : tokens[-1].end()]})"
            yield "`print` needs brackets.", token.end(), tokens[-1].end(), called
        near = get_close_matches(word.lower(), keyword.kwlist, 2, 0.66) if word.isalpha() else []
        for meant in _MEANT.get(word, []) if keyword.iskeyword(word) else _MEANT.get(word, near):
            yield (
                f"This line has `{word}` where Python needs `{meant.strip()}`.",
                *token.span(),
                meant,
            )


def _inside(tokens: list[re.Match[str]]) -> Iterator[Splice]:
    for token in reversed(tokens):
        if token[0] in ("(", ")", "[", "]", "{", "}", ",", ":", ".", "'", '"'):
            yield f"This line has one `{token[0]}` too many.", *token.span(), ""
    for mark in ")],([:\"'}":
        opens = mark in "(["
        for token in tokens if opens else reversed(tokens):
            yield _missing(mark, token.end())
            yield from [_missing(mark, token.start())] * opens


def _missing(mark: str, column: int) -> Splice:
    return f"{_MARKS.get(mark[0], 'A bracket')} is missing.", column, column, mark
