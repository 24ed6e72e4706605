"""The `submission_metadata.yml` of Gradescope's "Export Submissions".

Most of the file is the results of earlier uploads, which would take a YAML parser minutes. So each
record is cut out by its first line, and only the fields that are needed are parsed.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from nmtcourse.errors import InputError
from nmtkit.results.result import Member

EXPORT_METADATA = "submission_metadata.yml"
EXPORT_FOLDER = re.compile(r"submission_(\d{1,18})")

_RECORD = re.compile(rf"\n({EXPORT_FOLDER.pattern}):")
_INDENT = re.compile(r"\n( +)\S")


@dataclass(frozen=True)
class ExportRecord:
    """Of the active submission, which need not be the student's last."""

    folder: str
    submitters: tuple[Member, ...] = ()
    created_at: datetime | None = None  # With an offset.
    score: float | None = None
    results_yaml: str = field(default="", repr=False)

    @property
    def number(self) -> int:
        return int(self.folder.removeprefix("submission_"))

    def results(self) -> dict[str, Any]:
        """The autograder's results.json, or {}. Gradescope adds the keys that it lacked, as None.

        Each call parses it.
        """
        with _reading(self.folder):
            return dict(_parse(self.results_yaml).get(":results") or {})


def read_export(text: str) -> dict[str, ExportRecord]:
    """By the name of each submission's folder. Raises InputError if a record is damaged."""
    text = "\n" + text.removeprefix("\ufeff").replace("\r\n", "\n")
    heads = list(_RECORD.finditer(text))
    if not heads and "submission_" in text:
        raise InputError(
            f"No record in {EXPORT_METADATA} can be read. Export the submissions again."
        )
    ends = [*(head.start() for head in heads), len(text)][1:]
    return {
        head[1]: _record(head[1], _fields(text[head.end() : end]))
        for head, end in zip(heads, ends, strict=True)
    }


def _fields(record: str) -> dict[str, str]:
    """The YAML of each field. Real exports have been seen to end a document between records."""
    indent = match[1] if (match := _INDENT.search(record)) else ""
    keys = list(re.finditer(rf"\n(?:{indent}(:\w+):|\.\.\.|---)", record))
    ends = [*(key.start() for key in keys), len(record)][1:]
    return {key[1]: record[key.start() : end] + "\n" for key, end in zip(keys, ends, strict=True)}


def _record(folder: str, fields: dict[str, str]) -> ExportRecord:
    with _reading(folder):
        people = _parse(fields.get(":submitters", ""), as_text=True).get(":submitters") or ()
        submitters = tuple(
            Member(*(person.get(key, "").strip() for key in (":name", ":sid", ":email")))
            for person in people
        )
        # As text first, since a time may be quoted.
        time = _parse(fields.get(":created_at", ""), as_text=True).get(":created_at", "")
        created = _parse(f"time: {time}")["time"]
        if created and not created.tzinfo:  # In YAML, that means UTC.
            created = created.replace(tzinfo=timezone.utc)
        score = _parse(fields.get(":score", "")).get(":score")
        score = None if score is None else float(score)
    return ExportRecord(folder, submitters, created, score, fields.get(":results", ""))


def _parse(text: str, as_text: bool = False) -> dict[str, Any]:
    """`as_text` keeps an id such as 0123, and the name No, as the text that they are."""
    import yaml  # Here, since the bundle on Gradescope does not have it.

    name = "BaseLoader" if as_text else "SafeLoader"
    try:
        return dict(yaml.load(text, getattr(yaml, f"C{name}", getattr(yaml, name))) or {})
    except yaml.YAMLError as error:
        raise ValueError(error) from error


@contextmanager
def _reading(folder: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"The record of {folder} in {EXPORT_METADATA} is damaged. Export the submissions again."
        ) from error
