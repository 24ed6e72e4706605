"""`nmtkit similar`: list the submissions whose code is unusually alike. It changes no mark."""

import argparse
from pathlib import Path

from nmtcourse.errors import InputError
from nmtkit.commands.options import add_course

MOST_PRINTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="DIR", help="a results folder")
    parser.add_argument(
        "--earlier",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="also compare with an earlier term: its results folder, or its submissions",
    )
    add_course(parser)


def run(args: argparse.Namespace) -> int:
    from nmtkit.authoring.handout.lesson import master_notebook
    from nmtkit.ledger.opening import open_ledger
    from nmtkit.ledger.places import assignment_of
    from nmtkit.results.text import counted, one_line
    from nmtkit.staff.console import output_console, print_course
    from nmtkit.staff.similarity import output, sources, staleness
    from nmtkit.staff.similarity.ranking import ranked_pairs
    from nmtkit.staff.terminal import say

    out: Path = args.results
    assignment = assignment_of(out, args.course)
    with open_ledger({out: assignment}) as ledger:
        facts = ledger.term.folders[0]
        everyone = sources.class_sources(ledger.rows[facts])
        compared = staleness.what_is_compared(ledger.rows[facts])
    students = [source for source in everyone if source.code]
    if not students:
        raise InputError(f"The records in {out} hold no code. Grade the class into it again.")
    others = sources.kit_sources(assignment)
    for path in args.earlier:
        if path.resolve() == out.resolve():
            raise InputError(f"--earlier {path} is this class itself.")
        others += sources.earlier_sources(path, assignment)

    cells = master_notebook(assignment).cells
    ignored = sources.template_passages(cell.source for cell in cells if cell.cell_type == "code")
    pairs = ranked_pairs(students, others, ignored)
    table, page = staleness.SIMILAR_TABLE, staleness.SIMILAR_PAGE
    with facts.folder.lock():
        facts.folder.write(table, output.similar_csv(pairs))
        facts.folder.write(page, output.similar_page(facts, compared, students, pairs, ignored))
        staleness.link_from_report(facts)

    console = output_console()
    print_course(console, assignment.course)
    say(console, f"Compared {counted(len(students), 'submission')}.")
    if without_code := len(everyone) - len(students):
        say(console, f"Left out, because their records hold no code: {without_code:,}.")
    for pair in pairs[:MOST_PRINTED]:
        names = f"{one_line(pair.a.label)} and {one_line(pair.b.label)}"
        remark = f" ({output.BY_CHANCE})" if pair.may_be_chance else ""
        say(console, f"  {pair.similarity:.2f}  {names}{remark}")
    say(console, output.what_is_usual(pairs))
    say(console, "A high number is a reason to read both programs. It changes no mark.")
    say(console, f"Table:        {out / table}\nSide by side: {out / page}")
    return 0
