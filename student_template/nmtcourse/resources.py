"""Where the shipped model and the corpora are."""

from pathlib import Path

import msgspec

from nmtcourse.errors import InputError


def data_dir() -> Path:
    """`nmtcourse/data` in a wheel or the handout; the top-level `data` in a checkout."""
    package = Path(__file__).resolve().parent
    places = package / "data", package.parent.parent / "data"
    return next((place for place in places if place.is_dir()), places[0])


def present(path: Path) -> Path:
    """`path`. If it is one of the course's own files and is missing, say how to get it."""
    if path.parent == data_dir() and not path.is_file():
        raise InputError(
            f"This cell needs {path.name}, which is not in {path.parent}.\n"
            "The models and the test sentences come in handout.zip, from your instructor.\n"
            "Put that zip beside this notebook, restart the kernel, and run the first cell.\n"
            "If you have the kit's repository instead, copy its `data` folder into `nmtcourse`."
        )
    return path


SHIPPED_MODEL = data_dir() / "en-es.safetensors"
PHRASEBOOK = data_dir() / "phrasebook.tsv"
# In the handout only, and only if the instructor had fetched it.
TATOEBA = data_dir() / "tatoeba.tsv"
TATOEBA_CREDIT = data_dir() / "tatoeba-credit.txt"
CHOICE_FILE = "translator.json"  # In the handout only, and only if the instructor made a choice.


class Choice(msgspec.Struct, frozen=True):
    """The model and the sentences that the instructor chose. What is empty is the kit's own."""

    format: int = 1
    checkpoint: str = ""  # A file, from the folder of the notebooks.
    pretrained_folder: str = ""  # Likewise.
    pretrained_name: str = ""
    prefix: str = ""  # What a pretrained model needs before each source.
    pairs: list[tuple[str, str]] = []
    translations: list[str] = []

    @property
    def is_pretrained(self) -> bool:
        return bool(self.pretrained_name or self.pretrained_folder)
