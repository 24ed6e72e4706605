"""Submissions that must lose points: just the right ones, and with the cause."""

import re
import textwrap
from functools import partial

from nmtsamples.expected import Expected
from nmtsamples.workshop import Files, Kind, Sample, Workshop, code

# For each kind: the body that replaces the last function's, and words that the feedback has.
_BAD_BODIES = {
    "never_ends": ("while True:\n    pass", "time"),
    "allocates": ("hoard = []\nwhile True:\n    hoard.append(bytearray(10_000_000))", "memory"),
    "recurses": ("return FUNCTION(*args, **kwargs)", "recursion"),
    "prints_for_ever": ("while True:\n    print('still going' * 10)", "time"),
    "crashes_python": ("import ctypes\nctypes.string_at(0)", "crash"),
    "raises_markup": (
        "raise RuntimeError('<script>alert(1)</script> \\x1b[2J \\ud800')",
        "<script>",
    ),
    "returns_none": ("return None", "None"),
    "returns_nan": ("return float('nan')", ""),
    "returns_too_much": ("return list(range(3_000_000))", ""),
}


def mistake(shop: Workshop) -> Sample:
    """Any of the catalogue, each as likely."""
    return _mistaken(shop, shop.rng.randrange(len(shop.mistakes)))


def common_mistake(shop: Workshop) -> Sample:
    """In a real class a few mistakes are made again and again; here, each half as often."""
    count = len(shop.mistakes)
    favourites = sorted(range(count), key=lambda index: shop.mistakes[index].function != shop.last)
    weights = [0.5**rank for rank in range(count)]
    return _mistaken(shop, shop.rng.choices(favourites, weights)[0])


def _mistaken(shop: Workshop, index: int) -> Sample:
    made = shop.mistakes[index]
    helpers = shop.functions[: shop.functions.index(made.function)]
    expected = Expected(full=helpers, short=[made.function], mistake=made.id, shows=made.id)
    return shop.draft(shop.rng.choice(made.sources)).file(), expected


def blank(shop: Workshop) -> Sample:
    return shop.draft("").file(), Expected(zero=shop.functions, says="not started")


def unfinished(shop: Workshop) -> Sample:
    draft = shop.plain()
    cell = draft.answers[shop.last]
    helpers, _ = _split_at(shop.last, cell["source"])
    cell["source"] = helpers + shop.draft("").answers[shop.last]["source"]
    return draft.file(), shop.only_the_last_fails(says="not started")


def doubled_word(shop: Workshop) -> Sample:
    expected = Expected(full=shop.functions[:-1], short=[shop.last], says="has `return` twice")
    return _with_return("return return", shop), expected


def syntax_error(shop: Workshop) -> Sample:
    """One that no small change corrects."""
    return _with_return("return ?? ?? ??", shop), shop.only_the_last_fails(says="an estimate")


def _with_return(words: str, shop: Workshop) -> Files:
    draft = shop.plain()
    cell = draft.answers[shop.last]
    helpers, definition = _split_at(shop.last, cell["source"])
    cell["source"] = helpers + definition.replace("    return ", f"    {words} ", 1)
    return draft.file()


def _split_at(name: str, cell: str) -> tuple[str, str]:
    """The helpers above a definition, which other functions may need, and the rest of the cell."""
    helpers = re.split(rf"(?m)^(?:@.*\n)*(?:def|class) {name}\b", cell)[0]
    return helpers, cell.removeprefix(helpers)


def _with_body(body: str, says: str, shop: Workshop) -> Sample:
    draft = shop.plain()
    indented = textwrap.indent(body.replace("FUNCTION", shop.last), "    ")
    draft.cells.append(code(f"def {shop.last}(*args, **kwargs):\n{indented}"))
    return draft.file(), shop.only_the_last_fails(says)


def wrong_assignment(shop: Workshop) -> Sample:
    others = [one for one in shop.assignment.course.assignments if one.name != shop.assignment.name]
    notebook = Workshop(others[0], shop.rng).plain()
    return notebook.file(), shop.unreadable(says=others[0].name)


def pdf(shop: Workshop) -> Sample:
    return (".pdf", b"%PDF-1.7\n" + shop.rng.randbytes(200)), shop.unreadable(says="PDF")


def web_page(shop: Workshop) -> Sample:
    page = f"<!DOCTYPE html><html><body>Notebook {shop.rng.random()}</body></html>"
    return (".ipynb", page.encode()), shop.unreadable(says="web page")


def cut_off(shop: Workshop) -> Sample:
    content = shop.right().saved()
    return (".ipynb", content[: shop.rng.randrange(100, 1_000)]), shop.unreadable(says="upload")


def empty_file(shop: Workshop) -> Sample:
    return (".ipynb", b""), shop.unreadable(says="empty")


def empty_folder(shop: Workshop) -> Sample:
    return {}, shop.unreadable(says="upload")


KINDS: dict[str, Kind] = {
    kind.__name__: kind
    for kind in (
        *(mistake, common_mistake, blank, unfinished, doubled_word, syntax_error),
        *(wrong_assignment, pdf, web_page, cut_off, empty_file, empty_folder),
    )
}
KINDS |= {name: partial(_with_body, body, says) for name, (body, says) in _BAD_BODIES.items()}
