"""Ask the program that shows the notebook (Jupyter, VS Code or Colab) which notebook is open."""

import importlib
import json
import os
import sys
import time
import urllib.request
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from nmtcourse.errors import InputError

_SERVER_SECONDS = 5
_SAVE_SECONDS = 8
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


def ask_jupyter_to_save(path: Path) -> bool:
    """Whether `path` was saved just now. It then holds a word that this cell has just shown."""
    word = uuid.uuid4().hex
    if not (shown := _run_in_jupyter(f"{_PRESS_SAVE}// {word}\n")):
        return False
    try:
        for _ in range(_SAVE_SECONDS * 10):
            time.sleep(0.1)
            with suppress(OSError):
                content = path.read_bytes()
                if word.encode() in content and content.rstrip().endswith(b"\n}"):  # It is whole.
                    return True
        return False
    finally:
        shown.update({"text/plain": ""}, raw=True)


def scroll_to_this_cell() -> None:
    """Run All leaves the end of the notebook on the screen, far from the cell that stopped it."""
    _run_in_jupyter('element.scrollIntoView({block: "center"});')


def _run_in_jupyter(script: str) -> Any:
    """The handle of the output that runs the script in the browser; None outside Jupyter."""
    if not shell() or "JPY_SESSION_NAME" not in os.environ or on_colab() or in_vs_code():
        return None
    output = {"application/javascript": f"setTimeout(() => {{{script}}}, 100);", "text/plain": ""}
    return importlib.import_module("IPython.display").display(output, raw=True, display_id=True)


def open_notebook() -> Path | None:
    """The file of the notebook that this kernel serves, if that can be found out."""
    if not shell():
        return None
    # Jupyter sets `__session__` when the kernel starts, so it does not follow a renaming.
    told = [shell().user_ns.get(name) for name in ("__vsc_ipynb_file__", "__session__")]
    paths = [Path(path) for path in (_from_jupyter_server(), *told) if path]
    return next((path for path in paths if path.suffix == ".ipynb" and path.is_file()), None)


def _from_jupyter_server() -> Path | None:
    """The server that started this kernel lists the notebook of each of its kernels."""
    try:
        connection = Path(importlib.import_module("ipykernel").get_connection_file())
        about = connection.with_name(f"jpserver-{os.environ['JPY_PARENT_PID']}.json")
        server = json.loads(about.read_bytes())
        request = urllib.request.Request(
            f"{server['url']}api/sessions", headers={"Authorization": f"token {server['token']}"}
        )
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(request, timeout=_SERVER_SECONDS) as reply:
            sessions = json.load(reply)
        return next(
            Path(server["root_dir"], session["path"])
            for session in sessions
            if session["type"] == "notebook" and session["kernel"]["id"] in connection.name
        )
    except Exception:  # There is no such server, or it will not answer: a password, or a socket.
        return None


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
