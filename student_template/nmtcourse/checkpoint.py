"""Save a model with its vocabulary in one file, and load it on any device. Nothing is pickled."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import torch

from nmtcourse.errors import InputError
from nmtcourse.models import ARCHITECTURES, Seq2Seq
from nmtcourse.resources import SHIPPED_MODEL, present
from nmtcourse.tensorfile import read_tensors, write_tensors
from nmtcourse.vocab import SubwordVocabulary, Vocabulary, WordVocabulary

FORMAT_VERSION = 1
_VOCABULARIES = {kind.kind: kind for kind in (WordVocabulary, SubwordVocabulary)}


class Checkpoint(NamedTuple):
    model: Seq2Seq
    vocab: Vocabulary


def state_path(model_path: Path) -> Path:
    """Where an unfinished run of `nmtkit train` keeps its exact weights and its optimizer."""
    return model_path.with_name(f"{model_path.name}.resume")


def save_checkpoint(
    path: str | Path,
    model: Seq2Seq,
    vocab: Vocabulary,
    *,
    half: bool = False,
    epochs: tuple[int, int] | None = None,
) -> None:
    """Write `model` and `vocab` to `path`; with `half`, in 16-bit floats and half the space.

    `epochs` is (finished, planned). If some are left, loading the file says so.
    """
    if len(vocab) != model.config["vocab_size"]:
        raise InputError(
            f"the model has {model.config['vocab_size']} tokens and the vocabulary {len(vocab)}:"
            " save a model with the vocabulary that it was trained with"
        )
    dtype = torch.float16 if half else torch.float32
    tensors = {name: weight.to(dtype) for name, weight in model.state_dict().items()}
    tensors["vocabulary"] = torch.tensor(list(vocab.to_bytes()), dtype=torch.uint8)
    about = {"architecture": model.architecture, "config": model.config, "vocabulary": vocab.kind}
    write_tensors(Path(path), "model", FORMAT_VERSION, tensors, about | {"epochs": epochs})


def load_checkpoint(
    path: str | Path | None = None, device: torch.device | str | None = None
) -> Checkpoint:
    """The model, in evaluation mode on `device`, and its vocabulary.

    Without a path, it is the shipped English-Spanish translator.
    """
    path = present(SHIPPED_MODEL if path is None else Path(path))
    if not path.exists():
        others = ", ".join(sorted(other.name for other in path.parent.glob("*.safetensors")))
        raise InputError(f"there is no model file at {path}. That folder has: {others or 'none'}")
    tensors, about = read_tensors(path, "model", FORMAT_VERSION)
    try:
        stored = tensors.pop("vocabulary").numpy().tobytes()
        vocab = _VOCABULARIES[about["vocabulary"]].from_bytes(stored)
        # The first weights are thrown away, so they should not use up the caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            model = ARCHITECTURES[about["architecture"]](**about["config"])
        model.load_state_dict(tensors)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} does not hold one of nmtcourse's models: {error}") from error
    _say_if_half_trained(path, about)
    return Checkpoint(model.to(device).eval(), vocab)


def _say_if_half_trained(path: Path, about: dict[str, Any]) -> None:
    finished, planned = about.get("epochs") or (0, 0)
    # Only the state beside it shows this of a file that does not record its epochs.
    if finished < planned or (not planned and state_path(path).exists()):
        count = f" It has had {finished} of its {planned} epochs." if planned else ""
        print(
            f"Warning: the training of {path} is not finished, so it may translate badly.{count}"
            " To finish it, run the same `nmtkit train` command again.",
            file=sys.stderr,
        )
