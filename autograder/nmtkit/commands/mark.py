"""`nmtkit mark`: mark written answers, and name and price the faults that have no name."""

import argparse
import getpass
import re
import sys
import webbrowser
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.commands.options import add_course


def _share(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"expected something like 2/3, not {text!r}")
    return int(found[1]), int(found[2])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="DIR", help="a results folder")
    parser.add_argument(
        "--marker",
        metavar="NAME",
        help="your marks go to DIR/marks/NAME.csv (default: your login name)",
    )
    parser.add_argument(
        "--share",
        type=_share,
        default=(1, 1),
        metavar="K/N",
        help="split the answers into N parts, and take part K",
    )
    parser.add_argument(
        "--sheet",
        action="store_true",
        help="open no page; add the unmarked answers to your file, to mark in a spreadsheet",
    )
    parser.add_argument("--port", type=int, default=0, help="the page's port (default: a free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    add_course(parser)


def run(args: argparse.Namespace) -> int:
    from nmtkit.staff.console import output_console, print_course, print_summary
    from nmtkit.staff.markpage.marker import Marker
    from nmtkit.staff.markpage.server import serve
    from nmtkit.staff.markpage.sheet import add_empty_rows
    from nmtkit.staff.markpage.worklist import Share
    from nmtkit.staff.views import update_views

    marker = Marker(args.results, args.course, _marker_name(args.marker), Share(*args.share))
    console, path = output_console(), marker.path
    if args.sheet:
        print_course(console, marker.facts.assignment.course)
        count = add_empty_rows(marker)
        print(f"Rows to fill in {path}: {count:,}. Afterwards, run `nmtkit report`.")
        return 0

    def announce(address: str) -> None:
        print(f"The marking page: {address}")
        print_course(console, marker.facts.assignment.course)
        print(f"Each mark is saved at once, in {path}.")
        print("Press Ctrl+C when you stop. That puts the marks into the grades.", flush=True)
        if sys.stdout.isatty() and not args.no_browser:
            webbrowser.open(address)

    serve(marker, args.port, announce)
    marker.refresh()
    print_summary(console, update_views(args.results, marker.facts.assignment))
    return 0


def _marker_name(given: str | None) -> str:
    try:
        name = getpass.getuser() if given is None else given
    except (KeyError, OSError):  # A container's user may have no name.
        name = ""
    if not re.fullmatch(r"\w([\w .@-]{0,60}\w)?", name):
        raise InputError(
            f"{name!r} cannot name a file of marks. Give --marker a name of letters and digits."
        )
    return name
