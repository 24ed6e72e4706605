"""`nmtkit translate`: standard input to standard output, a line for a line."""

import argparse
import re
import sys
from collections.abc import Iterator
from io import BufferedIOBase
from typing import cast

from nmttranslator import options
from nmttranslator.decoding import Search
from nmttranslator.lines import LineTranslator

# Carriage returns at the very end wait for what follows, which may be their line feed.
_LINE_END = re.compile(rb"(\r{0,2}\n|\r(?!\r?\Z))")
_MIXED_ENDS = (
    "nmtkit: the input has both line feeds and lone carriage returns. Each ends a line here, so"
    " the output may have more lines than other programs count in the input"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "--beam-size",
        type=options.beam_size,
        metavar="N",
        help="1 is greedy (default: %(default)s)",
    )
    parser.add_argument(
        "--alpha",
        type=options.alpha,
        metavar="X",
        help="the length penalty's exponent (default: %(default)s)",
    )
    parser.add_argument("--penalty", choices=options.PENALTIES, help="default: %(default)s")
    options.add_device(parser)
    parser.set_defaults(**Search()._asdict())


def run(args: argparse.Namespace) -> int:
    checkpoint = options.load_model(args)
    translator = LineTranslator(checkpoint, Search(args.beam_size, args.alpha, args.penalty))
    if sys.stdin.isatty():
        print("Type a sentence a line; end with Ctrl-D.", file=sys.stderr)
    done = 0
    for raw_lines in arriving_lines(cast(BufferedIOBase, sys.stdin.buffer)):
        lines = [line.decode(errors="replace") for line in raw_lines]
        for number, (raw, line) in enumerate(zip(raw_lines, lines, strict=True), start=done + 1):
            if line.encode() != raw:
                print(f"nmtkit: line {number} is not UTF-8, so parts are left out", file=sys.stderr)
        done += len(lines)
        sys.stdout.buffer.write(
            "".join(f"{line}\n" for line in translator.translate(lines)).encode()
        )
        sys.stdout.buffer.flush()
    return 0


def arriving_lines(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """All the whole lines that have arrived: a file goes in batches, and a typist need not wait."""
    unfinished, ends = b"", set[bytes]()
    while chunk := stream.read1(1 << 16):
        *parts, unfinished = _LINE_END.split(unfinished + chunk)
        before, ends = ends, ends | {end[-1:] for end in parts[1::2]}
        if len(before) < len(ends) == 2:
            print(_MIXED_ENDS, file=sys.stderr)
        yield parts[::2]
    if unfinished:
        yield unfinished.splitlines()
