"""A new student's first hour, in real JupyterLab: from the first cell to the downloaded zip."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from handout_support import COURSE
from nmtkit.authoring.handout.contents import assignment_files, library_files
from nmtkit.authoring.handout.filling import answer_cells, filled_notebook
from nmtkit.zips import write_zip

PADDING = COURSE.assignment("padding")
SOLVED = answer_cells(filled_notebook(PADDING, PADDING.reference.read_text(encoding="utf-8")))
SECONDS = 120
SETTINGS = {
    "docmanager-extension/plugin": {"autosave": False, "renameUntitledFileOnSave": False},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@pytest.fixture
def folder(tmp_path):
    """The notebook and the handout's zip, and nothing else."""
    folder, files = tmp_path / "my course", assignment_files(PADDING)
    write_zip(files | library_files(COURSE), folder / "handout.zip")
    notebook = nbformat.reads(files[PADDING.notebook_name], 4)
    # Drawing the lesson's text takes the browser most of its time.
    questions = next(at for at, cell in enumerate(notebook.cells) if "-- question:" in cell.source)
    notebook.cells[:questions] = [c for c in notebook.cells[:questions] if c.cell_type == "code"]
    nbformat.write(notebook, folder / PADDING.notebook_name)
    return folder


@pytest.fixture
def address(folder, tmp_path):
    """Of a JupyterLab that keeps all its files under `tmp_path`."""
    home = tmp_path / "jupyter"
    for plugin, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    places = {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data")}
    places |= {"JUPYTER_RUNTIME_DIR": str(home / "runtime"), "IPYTHONDIR": str(home / "ipython")}
    token = secrets.token_hex()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--LabApp.extension_manager=readonly", "--LanguageServerManager.autodetect=False"]
    with (tmp_path / "jupyter.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=tmp_path,
            env={**os.environ, **places, "JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
    try:
        about = home / f"runtime/jpserver-{server.pid}.json"
        wait_until(lambda: about.with_name(f"{about.stem}-open.html").exists())
        url = json.loads(about.read_bytes())["url"]
        yield f"{url}lab/tree/{folder.name}/{PADDING.notebook_name}?token={token}"
    finally:
        server.terminate()
        server.wait(SECONDS)


def wait_until(condition):
    deadline = time.monotonic() + SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Lab:
    def __init__(self, page):
        self.page = page

    def cell(self, text):
        source = self.page.locator(".jp-Cell-inputWrapper", has_text=text)
        return self.page.locator(".jp-CodeCell", has=source).first

    def type(self, cell, text):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def run(self, text, new_source=None):
        """Run the cell that holds `text`, and return its output."""
        cell = self.cell(text)
        cell.scroll_into_view_if_needed()
        prompt = cell.locator(".jp-InputArea-prompt")
        before = prompt.text_content()
        if new_source:
            self.type(cell, new_source)
        else:
            prompt.click()
        self.page.keyboard.press("Control+Enter")
        expect(prompt).to_have_text(re.compile(rf"^(?!{re.escape(before)})\[\d+\]:"))
        return cell.locator(".jp-OutputArea")

    def menu(self, title, item):
        self.page.get_by_role("menuitem", name=title, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def picture(self, name):
        if folder := os.environ.get("NMTKIT_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))


def test_from_the_first_cell_to_the_downloaded_zip(browser, address, folder, tmp_path):
    expect.set_options(timeout=SECONDS * 1000)
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    page.set_default_timeout(SECONDS * 1000)
    page.goto(address)
    lab = Lab(page)
    expect(page.get_by_text("| Idle")).to_be_visible()
    lab.picture("opened")

    lab.menu("Run", "Run All Cells")
    expect(page.locator(".jp-OutputArea", has_text="which is not written yet")).to_have_count(1)
    blank = lab.cell('grader.check("pad_sequences")').locator(".jp-OutputArea")
    assert blank.text_content().count("Not started") == 1
    expect(page.locator(".jp-OutputArea", has_text="Traceback")).to_have_count(0)
    lab.picture("blank")

    lab.run("def padding_mask", "def padding_mask(batch):\n    while True:\n        pass")
    lab.run("def pad_sequences(", SOLVED["pad_sequences"].source)
    lab.menu("Run", "Run All Cells")
    endless = lab.cell('grader.check("padding_mask")').locator(".jp-OutputArea")
    expect(endless.get_by_text("The notebook stops here")).to_be_in_viewport()
    expect(endless).to_contain_text("padding_mask ran for too long")
    expect(endless).to_contain_text(re.compile("line [23] of the cell"))
    lab.picture("endless")

    lab.run("def padding_mask", "def padding_mask(batch):\n    return '<b>'")
    wrong = lab.run('grader.check("padding_mask")')
    expect(wrong).to_contain_text(re.compile("Rule:.*Called:.*Expected:.*'<b>'"))
    lab.picture("wrong")

    (folder / "masks.py").write_text("def real(batch):\n    return batch != 0\n")
    own = "from masks import real\ndef padding_mask(batch):\n    return real(batch)"
    for name, cell in SOLVED.items():
        lab.run(f"def {name}(", own if name == "padding_mask" else cell.source)
    expect(lab.run('grader.check("make_batch")')).to_contain_text("All test cases passed")
    answers = page.locator(".jp-MarkdownCell", has_text="Type your answer here")
    answers.first.dblclick()
    lab.type(answers.first, "My answer.")

    for call in ("grader.self_check()", "grader.export()"):  # Neither has Ctrl+S before it.
        said = lab.run(call)
        expect(said).to_contain_text("no answer to written question")
        expect(said).not_to_contain_text(re.compile("other code|ends:"))
    said.scroll_into_view_if_needed()
    lab.picture("saved")
    page.locator(".jp-MarkdownCell", has_text="My answer.").first.dblclick()
    page.keyboard.press("End")
    page.keyboard.insert_text(" Its end.")
    lab.menu("Run", "Run Selected Cell and All Below")
    wait_until(lambda: b"Its end." in (folder / PADDING.notebook_name).read_bytes())
    expect(lab.cell("grader.export()")).to_contain_text("The notebook in it is")
    with zipfile.ZipFile(folder / "01_padding_export.zip") as archive:
        assert b"My answer. Its end." in archive.read(PADDING.notebook_name)

    lab.menu("File", "Rename Notebook…")
    page.locator(".jp-Dialog input").fill("HW #4.ipynb")
    page.keyboard.press("Enter")
    wait_until((folder / "HW #4.ipynb").exists)
    expect(page.locator(".jp-Dialog")).to_have_count(0)
    lab.run("grader.export()")
    # A newer copy with the same code, and under the name with which the kernel was started.
    shutil.copy(folder / "HW #4.ipynb", folder / PADDING.notebook_name)

    checked = lab.run("grader.self_check()")
    for text in ("HW #4.ipynb, as saved", "passes the public checks", "Hand in the zip"):
        expect(checked).to_contain_text(text)
    expect(checked).not_to_contain_text(re.compile("other code|questions? 1"))
    with page.expect_download() as download:
        lab.run("grader.export()").get_by_role("link").click()
    lab.picture("exported")
    export = tmp_path / download.value.suggested_filename
    download.value.save_as(export)
    page.close()

    assert {path.name for path in folder.glob("*.zip")} == {"handout.zip", export.name}
    with zipfile.ZipFile(export) as archive:
        assert set(archive.namelist()) == {"HW #4.ipynb", "masks.py", "__zip_filename__"}
        assert b"My answer." in archive.read("HW #4.ipynb")
