"""`nmtkit accept`: clear a whole group of holds with one word."""

import argparse
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.commands.options import add_course

WORDS = {
    "estimates": "the grader's estimates stand",
    "rubric": "marks take the new points of the rubric's lines",
    "unreadable": "a file that cannot be read gets 0",
    "files": "the file that the kit chose is the one that counts",
    "drafts": "a Moodle draft counts as handed in",
    "unmatched": "work that matches nobody is passed over",
    "on-time": "a hand-in with no time was on time",
    "downloads": "the total stands without work that the download lacks",
    "adjustments": "an adjustment applies to the work that counts now",
    "earlier-uploads": "an upload that only Gradescope has keeps the score that it got there",
    "gradescope-marks": "the points that were given on Gradescope are complete",
    "lms-grades": "a grade that was typed into the LMS stays",
    "kit-grades": "the kit's total replaces a grade that was typed into the LMS",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n".join(f"  {word:18}{meaning}" for word, meaning in WORDS.items())
    parser.add_argument("word", choices=WORDS, metavar="WHAT", help="one of the words below")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a results folder")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--only", nargs="+", default=[], metavar="NAME", help="only these submissions or students"
    )
    choice.add_argument("--undo", action="store_true", help="take back all that this word accepted")
    add_course(parser)


def run(args: argparse.Namespace) -> int:
    from nmtkit.ledger.accepting import accept, take_back
    from nmtkit.ledger.opening import open_ledger
    from nmtkit.ledger.places import assignment_of
    from nmtkit.staff.console import listed, output_console, print_course, print_summary
    from nmtkit.staff.views import update_views

    console, assignment = output_console(), assignment_of(args.folder, args.course)
    print_course(console, assignment.course)
    with open_ledger({args.folder: assignment}) as ledger:
        facts = ledger.term.folders[0]
        if args.undo:
            take_back(args.word, facts.memory)
            said = f"Taken back: {args.word}."
        elif unknown := [n for n in args.only if not accept(args.word, ledger.rows[facts], [n])]:
            raise InputError(f"`{args.word}` clears no hold of {listed(unknown)}. Nothing changed.")
        else:
            names = [row.name for row in accept(args.word, ledger.rows[facts], args.only)]
            said = f"Accepted for {listed(names)}: {WORDS[args.word]}."
            said = said if names else f"`{args.word}` clears none of the holds. Nothing changed."
    print_summary(console, update_views(args.folder, assignment), [said])
    return 0
