import gzip
import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nmtcourse import corpora as student_corpora
from nmtcourse.corpora import load_phrasebook, source_key, split_by_source
from nmtcourse.errors import InputError
from nmtkit.authoring.handout.translator import tatoeba_files
from nmtkit.cli import main
from nmttranslator import downloads
from nmttranslator.corpora import load_corpus
from nmttranslator.publications import MULTI30K, TATOEBA
from translation_support import PAIRS, as_tsv, real_corpus

TEXT = as_tsv(PAIRS).encode()


def zipped(content, name="spa-eng/spa.txt"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path[1:])
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content) + self.server.withheld))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NMTKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(monkeypatch):
    """A loopback server that stands in for both publishers, with a small Tatoeba on it."""
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files, server.withheld = {"spa-eng.zip": zipped(TEXT)}, 0
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for publication in (TATOEBA, MULTI30K):
            address = f"http://127.0.0.1:{server.server_port}/"
            monkeypatch.setitem(vars(publication), "address", address)
        monkeypatch.setitem(TATOEBA.files, "spa.txt", hashlib.sha256(TEXT).hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_download_is_cached_and_credited(server, capsys):
    assert main(["data", "tatoeba"]) == 0
    server.files.clear()
    assert main(["data", "tatoeba"]) == 0
    assert "CC BY 2.0" in capsys.readouterr().out
    assert load_corpus(["tatoeba"]) == split_by_source(PAIRS)


@pytest.mark.parametrize(
    ("content", "withheld", "message"),
    [
        (None, 0, "404"),
        (zipped(TEXT), 100, "cut off after"),
        (zipped(TEXT)[:-40], 0, "damaged or cut off"),
        (zipped(TEXT, "fra.txt"), 0, "holds no spa.txt"),
        (zipped(TEXT + b"More.\tOtra.\n"), 0, "add --accept-changed"),
        (b"<html>Log in to use this network</html>", 0, "checksum"),
    ],
    ids=["missing", "cut off", "broken zip", "another zip", "another edition", "a web page"],
)
def test_a_failure_says_why_and_leaves_nothing(server, cache, capsys, content, withheld, message):
    server.files["spa-eng.zip"], server.withheld = content, withheld
    assert main(["data", "tatoeba"]) == 2
    assert message in capsys.readouterr().err
    assert not list(cache.rglob("*"))


def test_an_endless_download_is_stopped(server, monkeypatch, capsys):
    monkeypatch.setattr(downloads, "MAX_BYTES", 100)
    assert main(["data", "tatoeba"]) == 2
    assert "nmtkit data tatoeba --from PATH" in capsys.readouterr().err


def test_another_edition_can_be_accepted_but_junk_never_replaces_it(server):
    again = ["data", "tatoeba", "--accept-changed", "--from", TATOEBA.address]
    server.files["spa-eng.zip"] = zipped(TEXT.replace(b"\n", b"\tCC-BY 2.0\n"))
    assert main(again) == 0
    server.files["spa-eng.zip"] = b"<html>Log in to use this network</html>"
    assert main(again) == 2
    assert load_corpus(["tatoeba"]) == split_by_source(PAIRS)


@pytest.mark.parametrize(
    ("name", "given"),
    [("a.zip", "a.zip"), ("spa-eng.zip", "."), ("spa.txt", "spa.txt"), ("spa.txt", ".")],
)
def test_a_local_copy_may_be_the_zip_the_text_or_their_folder(server, tmp_path, name, given):
    server.files.clear()
    (tmp_path / name).write_bytes(zipped(TEXT) if name.endswith("zip") else TEXT)
    assert main(["data", "tatoeba", "--from", str(tmp_path / given)]) == 0
    assert load_corpus(["tatoeba"]) == split_by_source(PAIRS)


def test_multi30k_comes_whole_or_not_at_all_and_keeps_its_splits(server, cache):
    splits = {"train": PAIRS[:41], "val": PAIRS[40:50], "test_2016_flickr": PAIRS[50:]}
    for split, pairs in splits.items():
        assert main(["data", "multi30k", "--accept-changed"]) == 2
        assert not cache.exists()
        for language, side in zip(["de", "en"], zip(*pairs, strict=True), strict=True):
            server.files[f"{split}.{language}.gz"] = gzip.compress("\n".join(side).encode())
    assert main(["data", "multi30k", "--accept-changed"]) == 0
    assert load_corpus(["multi30k"]) == (PAIRS[:40], PAIRS[40:50], PAIRS[50:])


def test_students_get_the_instructors_splits_once_tatoeba_is_fetched(server, tmp_path, monkeypatch):
    monkeypatch.setattr(student_corpora, "TATOEBA", tmp_path / "tatoeba.tsv")
    assert tatoeba_files() == {}
    with pytest.raises(InputError, match="not in this handout"):
        student_corpora.load_tatoeba()
    with pytest.raises(InputError, match="run `nmtkit data tatoeba` first"):
        load_corpus(["tatoeba"])

    main(["data", "tatoeba"])
    for name, text in tatoeba_files().items():
        (tmp_path / name).write_bytes(text)
    assert student_corpora.load_tatoeba() == load_corpus(["tatoeba"])
    assert "manythings.org" in (tmp_path / "tatoeba-credit.txt").read_text()


def test_the_real_corpora_pass_their_checks_and_share_nothing_with_the_phrasebook():
    assert main(["data", "tatoeba", "--from", str(real_corpus("spa-eng.zip"))]) == 0
    assert main(["data", "multi30k", "--from", str(real_corpus("multi30k"))]) == 0
    assert [len(part) for part in load_corpus(["multi30k"])] == [28_999, 1014, 1000]
    seen = {source_key(source) for part in load_corpus(["tatoeba"]) for source, _ in part}
    assert [source for source, _ in load_phrasebook() if source_key(source) in seen] == []
