"""The handout's files for the lessons' model and sentences, as `[translator]` chooses them."""

import re
from pathlib import Path

import msgspec

from nmtcourse import resources
from nmtcourse.corpora import TATOEBA_CREDIT
from nmtcourse.errors import InputError
from nmtcourse.resources import CHOICE_FILE, Choice
from nmtkit.course import FILES, Course
from nmtkit.course.sentence_files import read_lines, read_tsv
from nmtkit.course.settings import TranslatorSettings
from nmtkit.files import cache_dir
from nmtkit.zips import Files

FEWEST_SENTENCES = 50
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def translator_files(course: Course) -> Files:
    """By their names in `nmtcourse/data`."""
    if course.settings.translator == TranslatorSettings():
        return {}
    return {CHOICE_FILE: msgspec.json.encode(read_choice(course))}


def tatoeba_files() -> Files:
    """By their names in `nmtcourse/data`; none until `nmtkit data tatoeba` has fetched it."""
    fetched = cache_dir() / "corpora" / "tatoeba" / "spa.txt"
    if not fetched.is_file():
        return {}
    lines = "".join(f"{source}\t{target}\n" for source, target in read_tsv(fetched, (1, 2)))
    return {
        resources.TATOEBA.name: lines.encode(),
        resources.TATOEBA_CREDIT.name: f"{TATOEBA_CREDIT}\n".encode(),
    }


def read_choice(course: Course) -> Choice:
    settings, default = course.settings.translator, TranslatorSettings()
    if (settings.source, settings.target) != (default.source, default.target):
        for key in ("model", "sentences"):
            if not getattr(settings, key):
                raise InputError(
                    f"[translator] in course.toml is for {settings.source} to {settings.target}, "
                    f"so it needs `{key}`: the kit's own is for English to Spanish."
                )
    choice = msgspec.structs.replace(_model(course), prefix=settings.prefix)
    if choice.prefix and not choice.is_pretrained:
        raise InputError("`prefix` under [translator] in course.toml is for a Hugging Face model.")
    if settings.sentences:
        pairs = read_tsv(path := _file(course, "sentences"))
        if len(pairs) < FEWEST_SENTENCES:
            raise InputError(
                f"{path} has {len(pairs)} sentence pairs. The lessons need at least "
                f"{FEWEST_SENTENCES}."
            )
        choice = msgspec.structs.replace(choice, pairs=pairs)
    if settings.translations:
        path = _file(course, "translations")
        lines = [line.strip() for line in read_lines(path)]
        if len(lines) != (count := len(choice.pairs or read_tsv(resources.PHRASEBOOK))):
            raise InputError(
                f"{path} has {len(lines)} lines, and there are {count} test sentences. It needs "
                "one translation for each, in the same order."
            )
        choice = msgspec.structs.replace(choice, translations=lines)
    return choice


def require_translations(course: Course, lesson: Path) -> None:
    """For a lesson that shows the model's stored translations."""
    settings = course.settings.translator
    if (settings.model or settings.sentences) and not settings.translations:
        raise InputError(
            f"{lesson} uses the model's translations of the test sentences. Make them with "
            "`cut -f1 SENTENCES | nmtkit translate --model MODEL > FILE`, and name the file as "
            "`translations` under [translator] in course.toml."
        )


def _model(course: Course) -> Choice:
    name = course.settings.translator.model
    path = course.assignments_dir / name
    if not name:
        return Choice()
    if path.exists() and Path(name).parts[0] == FILES and ".." not in Path(name).parts:
        inside = Path(name).as_posix()
        return Choice(pretrained_folder=inside) if path.is_dir() else Choice(checkpoint=inside)
    is_a_path = path.exists() or name.startswith(f"{FILES}/") or name.endswith(".safetensors")
    if is_a_path or not _HUB_NAME.fullmatch(name):
        raise InputError(
            f"`model` under [translator] in course.toml is {name!r}, which is not in "
            f'{course.files_dir}. Put it there and write "{FILES}/{Path(name).name}", or give a '
            "Hugging Face model's name."
        )
    return Choice(pretrained_name=name)


def _file(course: Course, key: str) -> Path:
    path: Path = course.assignments_dir / getattr(course.settings.translator, key)
    if not path.is_file():
        raise InputError(f"`{key}` under [translator] in course.toml names {path}: no such file.")
    return path
