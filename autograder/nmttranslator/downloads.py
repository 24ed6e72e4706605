"""Bring a real corpus into the cache: whole and checked, or not at all."""

import hashlib
import io
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

from tqdm import tqdm

from nmtcourse.errors import InputError
from nmtkit.files import cache_dir
from nmttranslator.publications import Publication

TIMEOUT_SECONDS = 30
MAX_BYTES = 100_000_000  # Ten times the largest file that is expected.


def cached_folder(publication: Publication) -> Path:
    return cache_dir() / "corpora" / publication.name


def is_cached(publication: Publication) -> bool:
    return all((cached_folder(publication) / name).is_file() for name in publication.files)


def fetch(publication: Publication, origin: str) -> dict[str, bytes]:
    """Each file's bytes from `origin`: an address or a folder, or the one file or archive."""
    if publication.archive is None:
        return {name: _get(publication, origin, name) for name in publication.files}
    (member,) = publication.files
    if (Path(origin) / member).is_file():
        origin = str(Path(origin) / member)
    content = _get(publication, origin, publication.archive)
    return {member: _unzip(content, member, origin) if content.startswith(b"PK") else content}


def mismatches(publication: Publication, files: dict[str, bytes]) -> list[str]:
    """The names of the files that are not the published ones."""
    return [
        name
        for name, content in files.items()
        if hashlib.sha256(content).hexdigest() != publication.files[name]
    ]


@contextmanager
def staged(publication: Publication, files: dict[str, bytes]) -> Iterator[Path]:
    """Yield a scratch folder with `files`, which becomes the cached one if the block succeeds."""
    folder = cached_folder(publication)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        new = Path(scratch, publication.name)
        new.mkdir()
        for name, content in files.items():
            (new / name).write_bytes(content)
        yield new
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        new.rename(folder)


def _get(publication: Publication, origin: str, name: str) -> bytes:
    if origin.startswith(("http://", "https://")):
        return _get_remote(publication, origin, name)
    path = Path(origin)
    if path.is_dir():
        path /= name
    elif publication.archive is None:
        raise InputError(f"{publication.name} is several files, and {path} is not a folder")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    return path.read_bytes()


def _get_remote(publication: Publication, origin: str, name: str) -> bytes:
    is_archive = publication.archive and origin.endswith(".zip")
    address = origin if is_archive else f"{origin.rstrip('/')}/{name}"
    try:
        return _download(address, name)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"could not download {address}: {error}. Nothing was saved. Try again, or get the"
            f" corpus another way and run `nmtkit data {publication.name} --from PATH`"
        ) from error


def _download(address: str, name: str) -> bytes:
    content = bytearray()
    with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
        size = response.length
        with tqdm(desc=name, total=size, unit="B", unit_scale=True, disable=None) as bar:
            while chunk := response.read(1 << 16):
                content += chunk
                bar.update(len(chunk))
                if len(content) > MAX_BYTES:
                    raise OSError(f"it is over {MAX_BYTES:,} bytes, so it is not this corpus")
    if size is not None and len(content) < size:
        raise OSError(f"it was cut off after {len(content):,} of {size:,} bytes")
    return bytes(content)


def _unzip(content: bytes, member: str, origin: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for entry in archive.infolist():
                if PurePosixPath(entry.filename).name == member and entry.file_size <= MAX_BYTES:
                    return archive.read(entry)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"the zip from {origin} is damaged or cut off ({error}): download it again"
        ) from error
    raise InputError(f"the zip from {origin} holds no {member} of at most {MAX_BYTES:,} bytes")
