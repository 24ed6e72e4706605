"""Options that the commands which run a model share."""

import argparse
import re
from pathlib import Path

import torch

from nmtcourse import Model
from nmtcourse.checkpoint import load_checkpoint
from nmtcourse.errors import InputError
from nmtcourse.pretrained import load_pretrained
from nmtcourse.vocab import Vocabulary
from nmtkit.commands.options import positive_int

PENALTIES = ("gnmt", "power")
MAX_BEAM_SIZE = 1000
MAX_ALPHA = 10
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(?<!\.safetensors)")


def beam_size(text: str) -> int:
    if positive_int(text) > MAX_BEAM_SIZE:
        raise argparse.ArgumentTypeError(f"expected at most {MAX_BEAM_SIZE}, not {text}")
    return int(text)


def alpha(text: str) -> float:
    if not abs(float(text)) <= MAX_ALPHA:
        raise argparse.ArgumentTypeError(f"expected -{MAX_ALPHA} to {MAX_ALPHA}, not {text}")
    return float(text)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="FILE",
        help="a file from `nmtkit train`, or a Hugging Face model's folder or OWNER/NAME "
        "(default: the shipped English-Spanish model)",
    )
    parser.add_argument(
        "--prefix",
        default="",
        metavar="TEXT",
        help="put before each source of a Hugging Face model, such as T5's task",
    )
    parser.add_argument(
        "--languages",
        nargs=2,
        metavar=("SOURCE", "TARGET"),
        help="the codes for a Hugging Face model of many languages, such as eng_Latn spa_Latn",
    )


def load_model(args: argparse.Namespace) -> tuple[Model, Vocabulary]:
    name, device = args.model, choose_device(args.device)
    if name and not Path(name).is_file() and (Path(name).is_dir() or _HUB_NAME.fullmatch(name)):
        return load_pretrained(name, device, prefix=args.prefix, languages=args.languages)
    if args.prefix or args.languages:
        raise InputError("--prefix and --languages are only for a Hugging Face model")
    return load_checkpoint(name, device)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=["cpu", "cuda", "mps"], help="default: a GPU if there is one"
    )


def choose_device(name: str | None) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name and not present[name]:
        raise InputError(f"torch finds no {name} device here: use --device cpu")
    return torch.device(name or next(kind for kind, found in present.items() if found))
