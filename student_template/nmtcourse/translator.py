"""The trained model and the test sentences that this course's lessons use.

They are the kit's English-Spanish ones, unless your instructor chose others.
"""

import msgspec
import torch

from nmtcourse.checkpoint import load_checkpoint
from nmtcourse.corpora import Pair, load_phrasebook
from nmtcourse.errors import InputError
from nmtcourse.interface import Model
from nmtcourse.pretrained import load_pretrained
from nmtcourse.resources import CHOICE_FILE, Choice, data_dir, present
from nmtcourse.vocab import Vocabulary, normalize


def load_translator(device: torch.device | str | None = None) -> tuple[Model, Vocabulary]:
    """The model, in evaluation mode on `device`, and its vocabulary."""
    choice, handout = _choice(), data_dir().parents[1]
    if choice.is_pretrained:
        name = choice.pretrained_name or str(handout / choice.pretrained_folder)
        return load_pretrained(name, device, prefix=choice.prefix)
    return load_checkpoint(handout / choice.checkpoint if choice.checkpoint else None, device)


def load_test_pairs() -> list[Pair]:
    """(source, reference) sentences that the model did not see in training.

    They are normalized as a model's training text is, or a right translation would not match.
    """
    pairs = _choice().pairs or load_phrasebook()
    return [(normalize(source), normalize(reference)) for source, reference in pairs]


def load_translations() -> list[str]:
    """The model's own translation of each test pair's source."""
    choice = _choice()
    if choice == Choice():
        return present(data_dir() / "phrasebook-translations.txt").read_text("utf-8").splitlines()
    if not choice.translations:
        raise InputError("This handout has no stored translations. Please tell your instructor.")
    return list(map(normalize, choice.translations))


def _choice() -> Choice:
    path = data_dir() / CHOICE_FILE
    return msgspec.json.decode(path.read_bytes(), type=Choice) if path.is_file() else Choice()
