"""Options for speed or display need what a worker lacks: a compiler, processes or a notebook.

None of them changes a result, so here they are accepted and the code runs without them.
"""

import functools
import inspect
import sys
from types import ModuleType
from typing import Any

import torch
import tqdm
from torch.utils.data import DataLoader

_IN_THIS_PROCESS = {
    "num_workers": 0,
    "pin_memory": False,
    "timeout": 0,
    "multiprocessing_context": None,
    "prefetch_factor": None,
    "persistent_workers": False,
}


def run_libraries_plainly() -> None:
    """TorchScript is switched off too, by PYTORCH_JIT=0 in the environment."""
    vars(torch)["compile"] = _leave_uncompiled
    _load_data_in_this_process()
    _use_text_progress_bars()


def _leave_uncompiled(model: Any = None, **options: Any) -> Any:
    return _leave_uncompiled if model is None else model


def _load_data_in_this_process() -> None:
    original: Any = DataLoader.__init__
    signature = inspect.signature(original)

    @functools.wraps(original)
    def initialise(*args: Any, **kwargs: Any) -> None:
        original(**signature.bind(*args, **kwargs).arguments | _IN_THIS_PROCESS)

    DataLoader.__init__ = initialise  # type: ignore[method-assign]


class _TextBar(tqdm.tqdm):  # type: ignore[type-arg]
    """Takes the arguments of tqdm's notebook bar, which fails without ipywidgets."""

    def __init__(self, *args: Any, display: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)


def _use_text_progress_bars() -> None:
    def trange(*args: int, **kwargs: Any) -> _TextBar:
        return _TextBar(range(*args), **kwargs)

    notebook = ModuleType("tqdm.notebook")
    vars(notebook).update(tqdm=_TextBar, tqdm_notebook=_TextBar, trange=trange, tnrange=trange)
    sys.modules["tqdm.notebook"] = vars(tqdm)["notebook"] = notebook
