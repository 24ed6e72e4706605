"""`nmtkit train`: train a translator. The same command carries on after an interruption."""

import argparse
import inspect
import sys
from pathlib import Path

from nmtcourse.checkpoint import state_path
from nmtcourse.errors import InputError
from nmtcourse.models import ARCHITECTURES
from nmtkit.commands.options import positive_int
from nmttranslator import corpora
from nmttranslator.batching import MAX_TOKENS
from nmttranslator.options import add_device, choose_device
from nmttranslator.training import Recipe, Trainer, reserved

SIZES = {
    "dim": "features for each token",
    "layers": "stacked layers of a GRU",
    "encoder_layers": "encoder layers of a Transformer",
    "decoder_layers": "decoder layers of a Transformer",
    "heads": "attention heads of a Transformer",
    "hidden": "feed-forward features of a Transformer",
}


def fraction(text: str) -> float:
    if not 0 <= float(text) < 1:
        raise argparse.ArgumentTypeError(f"expected at least 0 and less than 1, not {text}")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    corpora.add_corpus(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model file")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    add_device(parser)
    parser.add_argument("--architecture", choices=ARCHITECTURES, help="default: %(default)s")
    for flag, kind, summary in (
        ("--epochs", positive_int, "passes over the corpus"),
        ("--vocab-size", positive_int, "subwords, shared by both languages"),
        ("--batch-tokens", positive_int, "tokens on each side of a batch"),
        ("--learning-rate", fraction, "AdamW's rate at its peak"),
        ("--weight-decay", fraction, "AdamW's decay"),
        ("--dropout", fraction, "share of features dropped"),
        ("--label-smoothing", fraction, "share of each target spread over all tokens"),
        ("--seed", int, "for the first weights, the batches and dropout"),
    ):
        parser.add_argument(flag, type=kind, metavar="N", help=f"{summary} (default: %(default)s)")
    parser.add_argument(
        "--bfloat16",
        action="store_true",
        help="compute in 16 bits: much faster on hardware made for it, and slower on any other",
    )
    for name, summary in SIZES.items():
        parser.add_argument(_flag(name), type=positive_int, metavar="N", help=summary)
    parser.set_defaults(**{name: getattr(Recipe(), name) for name in Recipe.__struct_fields__})


def run(args: argparse.Namespace) -> int:
    try:
        with reserved(args.out):
            return _train(args)
    except (KeyboardInterrupt, OSError):
        if state_path(args.out).exists():
            print("The finished epochs are saved. The same command carries on.", file=sys.stderr)
        raise


def _train(args: argparse.Namespace) -> int:
    args.sizes = {name: getattr(args, name) for name in SIZES if getattr(args, name)}
    for name in args.sizes.keys() - inspect.signature(ARCHITECTURES[args.architecture]).parameters:
        raise InputError(f"{_flag(name)} does not apply to --architecture {args.architecture}")
    recipe = Recipe(**{name: getattr(args, name) for name in Recipe.__struct_fields__})
    if args.out.is_file() and not (args.overwrite or state_path(args.out).exists()):
        raise InputError(f"{args.out} exists: choose another --out, or add --overwrite")
    device = choose_device(args.device)
    corpus = corpora.load_corpus(args.corpus, args.columns)
    trainer = Trainer(corpus, recipe, args.out, device)

    parameters = sum(weight.numel() for weight in trainer.model.parameters())
    print(
        f"{recipe.architecture}: {parameters:,} parameters, {len(trainer.vocab):,} subwords,"
        f" {len(trainer.train):,} pairs, on {device}"
    )
    for split, kept in (("train", trainer.train), ("validation", trainer.validation)):
        if lost := len(getattr(corpus, split)) - len(kept):
            print(f"Left out of {split}, with over {MAX_TOKENS} tokens: {lost:,} more pairs")
    print(corpora.examples(trainer.train), flush=True)
    if trainer.history:
        print(f"Carrying on after epoch {len(trainer.history)}", flush=True)
    for epoch in trainer.epochs():
        print(
            f"epoch {epoch.number}/{recipe.epochs}: loss {epoch.train_loss:.3f},"
            f" validation loss {epoch.validation_loss:.3f}, {epoch.seconds:.0f} s",
            flush=True,
        )
    minutes = sum(epoch.seconds for epoch in trainer.history) / 60
    print(f"Wrote {args.out} after {minutes:.1f} minutes of training")
    return 0


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
