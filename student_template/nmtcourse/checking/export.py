"""The zip that a student hands in. It is laid out as Otter's export is."""

import html
import os
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from nmtcourse.checking.display import AMBER, GREEN, box, paragraphs, warning_text
from nmtcourse.checking.saved import SavedFile
from nmtcourse.errors import InputError

OTTER_MARKER = "__zip_filename__"


def export_path_for(notebook: Path) -> Path:
    """Always the same for one notebook, and without the characters that break a link."""
    name = re.sub(r"[^\w-]+", "_", notebook.stem).strip("_") or "notebook"
    return notebook.with_name(f"{name}_export.zip")


def write_export(saved: SavedFile, target: Path, more: Iterable[str | Path] = ()) -> None:
    """Zip the notebook, the files that its functions need, and any `more` files or folders."""
    folder = saved.path.parent
    chosen = [saved.path, *(folder / name for name in [*saved.program.side_files, *more])]
    files = [file for path in chosen for file in ([*path.rglob("*")] if path.is_dir() else [path])]
    partial = target.with_name(f".{target.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as export:
            for file in dict.fromkeys(files):
                if file not in (target, partial):
                    inside = file.is_relative_to(folder) and ".." not in file.parts
                    export.write(file, file.relative_to(folder) if inside else file.name)
            export.writestr(OTTER_MARKER, target.name)
        partial.replace(target)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise InputError(f"{target.name} could not be made: {error}") from error


@dataclass(frozen=True, repr=False)
class ExportNotice:
    """Says what a new zip holds. `link_from` is the folder of the notebook that shows this."""

    saved: SavedFile
    target: Path
    warnings: list[str]
    link_from: Path | None

    def __repr__(self) -> str:
        return "\n".join([self._heading(), *self._lines()])

    def _repr_html_(self) -> str:
        body = paragraphs(self._lines())
        if self.link_from:
            address = quote(Path(os.path.relpath(self.target, self.link_from)).as_posix())
            name = html.escape(self.target.name)
            body += f'<p><a href="{address}" download="{name}">Download {name}</a></p>'
        return box(
            GREEN if self.saved.is_current and not self.warnings else AMBER, self._heading(), body
        )

    def _heading(self) -> str:
        if self.warnings:
            return f"{self.target.name} was made, but it may not hold all your work."
        if not self.saved.is_current:
            return f"{self.target.name} was made. Check below that it holds your latest work."
        return f"The notebook was saved, and {self.target.name} holds your work."

    def _lines(self) -> list[str]:
        lines = [*map(warning_text, self.warnings)]
        lines += self.saved.doubt() or [f"The notebook in it is {self.saved}."]
        if files := self.saved.program.side_files:
            lines.append(
                f"Hand in the zip, not the notebook alone: your functions need {', '.join(files)}."
            )
        return lines + ["If you change anything, run this cell again."] * self.saved.is_current
