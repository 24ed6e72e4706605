"""The set-up cell, in a folder where the notebook is alone. Colab itself is a stand-in here."""

import functools
import http.server
import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
import threading
import time
import types
import zipfile
from pathlib import Path
from unittest import mock

import pytest

from handout_support import small_course
from nmtcourse import notebook
from nmtcourse.checking import kernel
from nmtcourse.checking.updating import update
from nmtkit.authoring.handout.contents import as_zipped, generated_files
from nmtkit.authoring.handout.notebooks import blank_notebook
from nmtkit.zips import write_zip


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder with a handout of one assignment; we stand in another, which is empty."""
    course = small_course(tmp_path / "course").course
    files = generated_files(course) | {"nmtcourse/notebook.py": b""}
    write_zip(as_zipped(files), tmp_path / "site/handout.zip")
    (tmp_path / "student").mkdir()
    monkeypatch.chdir(tmp_path / "student")
    return tmp_path / "site"


@pytest.fixture
def address(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def unpack(site, url="", by_hand=True, **names):
    """Run the first cell as far as the line that needs the handout."""
    assignment = small_course(site.parent / "course", settings=f'handout_url = "{url}"')
    first = next(cell for cell in blank_notebook(assignment).cells if cell.cell_type == "code")
    shell = types.SimpleNamespace(kernel=types.SimpleNamespace(_allow_stdin=by_hand))
    with mock.patch.dict(sys.modules):  # The cell makes Python forget the library.
        exec(first.source.partition("from nmtcourse")[0], {"get_ipython": lambda: shell} | names)


def test_it_unpacks_an_upload_and_never_overwrites_a_notebook(site):
    Path("01_shouting.ipynb").write_text("my work")
    shutil.copy(site / "handout.zip", "handout (1).zip")
    unpack(site)
    assert Path("tests/shouting/shout.py").is_file()
    assert Path("01_shouting.ipynb").read_text() == "my work"


def test_unzipping_a_handout_never_replaces_a_notebook_that_is_begun(site, monkeypatch):
    shutil.unpack_archive(site / "handout.zip")
    own = Path("01_shouting.ipynb").resolve()
    monkeypatch.chdir("blank")
    for saved in ("my first lines", "blank again"):
        Path(own.name).write_text(saved)
        with pytest.raises(RuntimeError, match="open your own copy"):
            unpack(site)
        shutil.unpack_archive(site / "handout.zip", own.parent)
        assert own.read_text() == "my first lines"

    monkeypatch.setattr(sys, "path", list(sys.path))
    unpack(site, by_hand=False)
    assert Path.cwd() == own.parent


def test_it_fetches_from_the_instructors_address_once(site, address):
    unpack(site, f"{address}/handout.zip?dl=1&x=it's")
    assert Path("tests/shouting/shout.py").is_file()
    (site / "handout.zip").unlink()
    unpack(site, f"{address}/handout.zip")


@pytest.mark.parametrize("page", ["absent.zip", "sign-in.html", "another.zip"])
def test_a_wrong_address_says_what_to_do_and_leaves_nothing(page, site, address):
    (site / "sign-in.html").write_text("<html>Please sign in</html>")
    write_zip({"tests/other.py": b""}, site / "another.zip")
    with pytest.raises(RuntimeError, match=f"{page} could not be unpacked.*beside this notebook"):
        unpack(site, f"{address}/{page}")
    assert not list(Path().iterdir())


def test_with_no_zip_it_says_what_to_do(site):
    with pytest.raises(RuntimeError, match=r"Put the course's latest handout\.zip beside"):
        unpack(site)


def test_on_colab_it_asks_for_an_upload(site, monkeypatch):
    files = types.SimpleNamespace(upload=lambda: shutil.copy(site / "handout.zip", "."))
    monkeypatch.setitem(sys.modules, "google.colab", types.ModuleType("google.colab"))
    monkeypatch.setitem(sys.modules, "google.colab.files", files)
    unpack(site)
    assert Path("nmtcourse/notebook.py").is_file()


def test_on_colabs_kernel_in_vs_code_it_does_not_wait_for_an_upload(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", types.ModuleType("google.colab"))
    with pytest.raises(RuntimeError, match="Upload to Colab"):
        unpack(site, __vsc_ipynb_file__="/home/me/01_shouting.ipynb")


@pytest.mark.parametrize("folder", ["handout/", "my course/handout/", "handout\\"])
def test_a_handout_that_was_zipped_again_is_accepted(folder, site):
    with zipfile.ZipFile(site / "handout.zip") as old, zipfile.ZipFile("Archive.zip", "w") as new:
        new.writestr("__MACOSX/handout/nmtcourse/._notebook.py", "")
        for name, text in {"helpers.py": "old", "tests/mine.ipynb": "old"}.items():
            new.writestr(folder + name, text)
        for name in old.namelist():
            new.writestr(folder + name.replace("/", folder[-1]), old.read(name))
    unpack(site)
    assert Path("tests/shouting/shout.py").is_file()
    assert {path.name for path in Path().iterdir()} == {"Archive.zip", "nmtcourse", "tests"}
    assert not list(Path().rglob("*.ipynb"))


FIRST = {
    "01_a.ipynb": b"blank",
    "nmtcourse/notebook.py": b"1",
    "nmtcourse/dropped.py": b"1",
    "tests/a/kept.py": b"1",
    "tests/a/dropped.py": b"1",
}
SECOND = {name: b"2" for name in FIRST if "dropped" not in name} | {"files/new.txt": b"2"}
OWN = {"01_a.ipynb": b"mine", "tests/a/copy.ipynb": b"mine", "nmtcourse/data/my.model": b"mine"}


def put(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".zip")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize("top", ["", "handout/"])
def test_a_newer_handout_updates_the_library_and_checks_and_never_a_notebook(top, tmp_path):
    put(FIRST | OWN, tmp_path)
    sent = SECOND | {"tests/a/copy.ipynb": b"2", "tests/../helpers.py": b"2"}
    write_zip({top + name: text for name, text in sent.items()}, tmp_path / "handout (1).zip")
    write_zip({"01_a.ipynb": b"mine"}, tmp_path / "01_a_export.zip")

    assert update(tmp_path)
    assert files_in(tmp_path) == SECOND | OWN
    assert not update(tmp_path)


def test_an_older_handout_changes_nothing(tmp_path, capsys):
    put(SECOND, tmp_path)
    write_zip(FIRST, tmp_path / "handout.zip")
    os.utime(tmp_path / "handout.zip", (time.time() - 60,) * 2)

    assert not update(tmp_path)
    assert files_in(tmp_path) == SECOND
    assert "handout.zip was not used" in capsys.readouterr().out


def test_a_damaged_handout_changes_nothing(tmp_path, capsys):
    put(FIRST, tmp_path)
    write_zip(SECOND, tmp_path / "handout.zip")
    os.truncate(tmp_path / "handout.zip", 300)
    assert not update(tmp_path)
    assert files_in(tmp_path) == FIRST
    assert "Download it again" in capsys.readouterr().out


def without(monkeypatch, *absent):
    """Pretend that these packages are missing. Returns what pip is then asked to add and hold."""
    find_spec, requests = importlib.util.find_spec, []
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *_: None if name in absent else find_spec(name)
    )

    def run(command, **_):
        held, *wanted = command[command.index("--constraint") + 1 :]
        requests.append((wanted, Path(held).read_text().split()))
        return subprocess.CompletedProcess(command, 1, "", "No network.")

    monkeypatch.setattr(subprocess, "run", run)
    return requests


def test_it_installs_only_what_is_missing_and_replaces_nothing(monkeypatch):
    requests = without(monkeypatch, "otter", "msgspec", "sacrebleu")
    with pytest.raises(RuntimeError, match="No network"):
        notebook.start("padding")
    [(wanted, held)] = requests
    assert wanted == [notebook.PACKAGES["msgspec"], notebook.PACKAGES["sacrebleu"]]
    for name in ("ipywidgets", "numpy", "torch"):
        assert f"{name}=={importlib.metadata.version(name)}" in held


@pytest.mark.parametrize(
    ("system", "machine", "advice"),
    [("darwin", "x86_64", "Intel Macs. Use Colab"), ("darwin", "arm64", "Choose the kernel")],
)
def test_it_never_installs_torch(system, machine, advice, monkeypatch):
    requests = without(monkeypatch, "torch", "msgspec")
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    with pytest.raises(RuntimeError, match=f"has no PyTorch.*{advice}"):
        notebook.start("padding")
    assert not requests


@pytest.mark.parametrize(
    ("cores", "load", "quota", "chosen", "threads"),
    [
        (64, 0.0, "max 100000", None, "4"),
        (64, 70.0, "max 100000", None, "1"),
        (4, 1.5, "max 100000", None, "2"),
        (64, 0.0, "200000 100000", None, "2"),
        (64, 70.0, "max 100000", "8", "8"),
    ],
)
def test_it_uses_only_idle_cores(cores, load, quota, chosen, threads, monkeypatch, tmp_path):
    (tmp_path / "cpu.max").write_text(quota)
    told = []
    monkeypatch.setattr(kernel, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(set_num_threads=told.append))
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": chosen} if chosen else {})
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setattr(os, "getloadavg", lambda: (load, 0, 0), raising=False)
    kernel.limit_threads()
    assert (os.environ["OMP_NUM_THREADS"], told) == (threads, [] if chosen else [int(threads)])
