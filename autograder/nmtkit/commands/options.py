"""Options that several subcommands share."""

import argparse
import os
from pathlib import Path

NEAREST_COURSE = "the one you are in, else the built-in course"
_OF_RESULTS = f"the results folder's own, else {NEAREST_COURSE}"


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, not {text!r}")
    return int(text)


def available_cores() -> int:
    """The cores that this process may use, which in a container can be fewer than there are."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def add_course(parser: argparse.ArgumentParser, default: str = _OF_RESULTS) -> None:
    """`default` says, for the help text, where this command looks without the option."""
    words = f"the course folder (default: {default})"
    parser.add_argument("--course", type=Path, metavar="DIR", help=words)


def add_roster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--roster",
        type=Path,
        metavar="FILE",
        help="the students: a CSV from Canvas, Moodle or Gradescope, or one with the columns "
        "name, student_id and email; give it once, and the term keeps it",
    )


def add_grading(parser: argparse.ArgumentParser, default_course: str = _OF_RESULTS) -> None:
    add_course(parser, default_course)
    parser.add_argument(
        "--jobs",
        type=positive_int,
        default=available_cores(),
        metavar="N",
        help="how many to grade at once (default: the cores available, here %(default)s)",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="use this seed, not the course's")
    parser.add_argument(
        "--device",
        choices=["cpu", "cuda", "mps"],
        default="cpu",
        help="run the device checks on real hardware (default: cpu, which simulates a GPU)",
    )
