"""Ask the program that shows the notebook (Jupyter, VS Code or Colab) which notebook is open."""

import importlib
import json
import os
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from nmtcourse.errors import InputError

_SAVE_SECONDS = 8
# JupyterLab puts a cell that is out of sight on the page only when it has time.
_ONCE_ON_THE_PAGE = """
let left = %d, tries = 50;
const timer = setInterval(() => {
  if (element.isConnected) { left--; %s }
  if (!left || !tries--) clearInterval(timer);
}, 200);
"""
_SCROLL_HERE = """
addEventListener("wheel", () => clearInterval(timer), {once: true});
const y = element.getBoundingClientRect().y;
if (y < 100 || y > innerHeight - 100) element.scrollIntoView({block: "center"});
"""
# Presses Ctrl+S, unless another tab is in front. A notebook that is opened again runs its saved
# scripts, so this one acts only while its cell is running.
_PRESS_SAVE = """
const prompt = element.closest(".jp-Cell")?.querySelector(".jp-InputPrompt");
const panel = element.closest(".jp-NotebookPanel");
const mac = /Mac/.test(navigator.platform);
const keys = {key: "s", code: "KeyS", keyCode: 83, ctrlKey: !mac, metaKey: mac, bubbles: true};
if (prompt?.textContent.includes("*") && panel?.offsetParent) {
  panel.dispatchEvent(new KeyboardEvent("keydown", keys));
}
"""


def shell() -> Any:
    """IPython's shell, or None in a plain Python."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def cells_run() -> list[str]:
    """The text of each cell that this kernel has run, oldest first."""
    return list(shell().history_manager.input_hist_raw) if shell() else []


def on_colab() -> bool:
    """On Colab's own page. VS Code can use Colab's kernel, but answers none of its requests."""
    return "google.colab" in sys.modules and not in_vs_code()


def in_vs_code() -> bool:
    return bool(shell()) and "__vsc_ipynb_file__" in shell().user_ns


def save_open_notebook(folder: Path) -> Path | None:
    """Have Jupyter save. The file that then holds a word which this cell has just shown is it."""
    word = uuid.uuid4().hex
    folder = named.parent if (named := named_notebook()) else folder
    before = _notebooks_in(folder)
    if not (shown := _run_in_jupyter(f"{_PRESS_SAVE}// {word}\n")):
        return None
    try:
        for _ in range(_SAVE_SECONDS * 10):
            time.sleep(0.1)
            with suppress(OSError):  # A file that is being saved may be gone for a moment.
                for path, _time in _notebooks_in(folder) - before:
                    content = path.read_bytes()
                    if word.encode() in content and content.rstrip().endswith(b"\n}"):
                        return path
        return None
    finally:
        shown.update({"text/plain": ""}, raw=True)


def _notebooks_in(folder: Path) -> set[tuple[Path, int]]:
    return {(p, p.stat().st_mtime_ns) for p in folder.glob("[!.]*.ipynb") if p.is_file()}


def scroll_to_this_cell() -> None:
    """Run All leaves the end of the notebook on the screen, far from the cell that stopped it."""
    _run_in_jupyter(_SCROLL_HERE, times=12)  # For a while, JupyterLab scrolls back to the end.


def _run_in_jupyter(script: str, times: int = 1) -> Any:
    """The handle of the output that runs the script in the browser; None outside Jupyter."""
    if not shell() or "JPY_SESSION_NAME" not in os.environ or on_colab() or in_vs_code():
        return None
    output = {"application/javascript": _ONCE_ON_THE_PAGE % (times, script), "text/plain": ""}
    return importlib.import_module("IPython.display").display(output, raw=True, display_id=True)


def named_notebook() -> Path | None:
    """The notebook for which this kernel was started. It may have been renamed since."""
    told = (
        [shell().user_ns.get(name) for name in ("__vsc_ipynb_file__", "__session__")]
        if shell()
        else []
    )
    paths = (Path(path) for path in told if path)
    return next((path for path in paths if path.suffix == ".ipynb" and path.is_file()), None)


def save_from_colab(path: Path) -> None:
    """On Colab the notebook is in the browser and not on the disk, so ask the page for it."""
    try:
        messages = importlib.import_module("google.colab._message")  # There is no public call.
        notebook = messages.blocking_request("get_ipynb", timeout_sec=60)["ipynb"]
    except Exception as error:
        raise InputError(
            "Colab did not hand over the notebook. Download it with File > Download > Download "
            ".ipynb, and hand in that file. To check it first, upload it in the Files pane and run "
            'grader.self_check("ITS_NAME.ipynb").'
        ) from error
    path.write_text(json.dumps(notebook), encoding="utf-8")


def download_from_colab(path: Path) -> None:
    importlib.import_module("google.colab.files").download(str(path))
