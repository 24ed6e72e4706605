"""The `nmtkit` command. Only the chosen subcommand is imported, so `--help` is instant."""

import argparse
import gc
import sys
from importlib import import_module

from nmtkit import __version__

# At Python's own 700, a tenth of a command's time goes to looking for garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000

# Each is a module with `add_arguments(parser)` and `run(args) -> int`.
COMMANDS = {
    "init": "start an editable course with a secret seed of its own",
    "build": "write the students' handout and the Gradescope bundles",
    "upgrade": "bring this release's lessons and checks into your course",
    "grade": "grade one submission or a class",
    "mark": "mark written answers, and name and price unnamed faults",
    "accept": "clear a group of holds, such as all of the grader's estimates",
    "report": "apply changed adjustments, marks or dates to a results folder, without grading",
    "gradebook": "write one table and one page for the term",
    "similar": "list submissions whose code is unusually alike",
    "audit": "grade the grader, on right and wrong solutions",
}
TRANSLATOR_COMMANDS = {
    "data": "download and check a real corpus",
    "train": "train a translation model",
    "translate": "translate standard input, a sentence a line",
    "sweep": "compare beam sizes and length penalties, with error bars",
}


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nmtkit", description="An autograded course in neural machine translation."
    )
    parser.add_argument("--version", action="version", version=f"nmtkit {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in (COMMANDS | TRANSLATOR_COMMANDS).items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            package = "nmtkit" if name in COMMANDS else "nmttranslator"
            module = import_module(f"{package}.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    argv = sys.argv[1:] if argv is None else argv
    try:
        return _run(_parser(argv[0] if argv else None).parse_args(argv))
    except KeyboardInterrupt:  # Also while a command's libraries are imported, which takes seconds.
        print("nmtkit: interrupted", file=sys.stderr)
        return 130


def _run(args: argparse.Namespace) -> int:
    from nmtcourse.errors import InputError

    try:
        return int(args.run(args))
    except (InputError, OSError) as error:
        print(f"nmtkit: {error}", file=sys.stderr)
        return 2
