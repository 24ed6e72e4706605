"""`nmtkit sweep`: every beam size with every length penalty, on one test set."""

import argparse
from itertools import product
from pathlib import Path

from rich.console import Console
from tqdm import tqdm

from nmtcourse.corpora import Corpus, Pair
from nmtcourse.errors import InputError
from nmtkit.commands.options import positive_int
from nmttranslator import corpora, options, sweep_report
from nmttranslator.decoding import Search
from nmttranslator.scoring import TOKENIZERS
from nmttranslator.sweep import Sweep, verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    corpora.add_corpus(parser, default="phrasebook")
    options.add_model(parser)
    add(
        "--out",
        type=Path,
        default="sweep",
        metavar="DIR",
        help="for sweep.csv and sweep.png (default: sweep)",
    )
    add(
        "--beam-sizes",
        nargs="+",
        type=options.beam_size,
        default=[1, 2, 5, 10],
        metavar="N",
        help="default: 1 2 5 10",
    )
    add(
        "--alphas",
        nargs="+",
        type=options.alpha,
        default=[0.0, 0.6, 1.0],
        metavar="X",
        help="default: 0 0.6 1",
    )
    add(
        "--penalties",
        nargs="+",
        choices=options.PENALTIES,
        default=options.PENALTIES,
        help="default: both",
    )
    add(
        "--split",
        choices=[*Corpus._fields, "all"],
        help="default: test; but all of your own files, unless the model is your own",
    )
    add("--limit", type=positive_int, metavar="N", help="use only the first N sentences")
    add("--lowercase", action="store_true", help="ignore case when scoring")
    add(
        "--tokenize",
        choices=TOKENIZERS,
        help="sacreBLEU's tokenizer (default: zh for Chinese, char for other scripts without "
        "spaces, and else 13a)",
    )
    add(
        "--samples",
        type=positive_int,
        default=1000,
        metavar="N",
        help="bootstrap resamples (default: 1000)",
    )
    add("--seed", type=int, default=0, metavar="N", help="for the resamples (default: 0)")
    options.add_device(parser)


def run(args: argparse.Namespace) -> int:
    checkpoint = options.load_model(args)
    split, pairs = _test_set(args)
    sweep = Sweep(
        checkpoint,
        pairs,
        lowercase=args.lowercase,
        tokenizer=args.tokenize,
        samples=args.samples,
        seed=args.seed,
    )
    args.out.mkdir(parents=True, exist_ok=True)
    print(f"{len(pairs):,} sentences from {' and '.join(args.corpus)} (--split {split})")
    print(corpora.examples(pairs), flush=True)
    grid = product(args.beam_sizes, args.alphas, args.penalties)
    searches = list(dict.fromkeys(Search(*setting) for setting in grid))
    progress = tqdm(searches, unit="setting", leave=False, disable=None)
    outcomes = list(sweep.run(progress))

    reference_length = sweep.scorer.mean_length(sweep.scorer.references)
    csv_path, plot_path = args.out / "sweep.csv", args.out / "sweep.png"
    Console().print(sweep_report.table(outcomes))
    print("Gain, interval and changed sentences are against the first row.")
    print(f"The references average {reference_length:.2f} words.")
    print("Both sides were scored with plain quotes, dashes and spaces, and composed accents.")
    print(f"sacreBLEU signature: {sweep.scorer.signature}\n\n{verdict(outcomes)}\n")
    sweep_report.write_csv(csv_path, outcomes, sweep.scorer.signature)
    sweep_report.write_plot(plot_path, outcomes, reference_length)
    print(f"Wrote {csv_path} and {plot_path}")
    return 0


def _test_set(args: argparse.Namespace) -> tuple[str, list[Pair]]:
    """The split's name and pairs. Only a model of your own can have been trained on your files."""
    own_files = args.corpus[0] not in corpora.NAMES
    trained_here = args.model is not None and Path(args.model).is_file()
    split = args.split or ("all" if own_files and not trained_here else "test")
    if split == "all" and own_files:
        pairs = corpora.read_files(args.corpus, args.columns)
    else:
        splits = corpora.load_corpus(args.corpus, args.columns)._asdict()
        pairs = [pair for name, part in splits.items() if split in (name, "all") for pair in part]
    if not pairs:
        raise InputError(f"this corpus has no {split} split: use --split all")
    return split, pairs[: args.limit]
