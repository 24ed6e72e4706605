"""Explain a NameError whose cause is that an earlier cell stopped before it made the name."""

import symtable
from contextlib import suppress
from typing import Any

from nmtcourse.checking.places import blank_function


class StoppedCells:
    """Watches the cells of an IPython `shell`."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._advice: dict[str, list[str]] = {}  # For each name that a stopped cell assigns.
        shell.events.register("post_run_cell", self._remember)

    def advice(self, error: BaseException | None) -> list[str]:
        """Empty for any other error, such as a misspelt name."""
        if not isinstance(error, NameError) or error.name not in self._advice:
            return []
        if error.name in self._names_made(self._shell.history_manager.input_hist_raw[-1]):
            return []  # This is the cell that should make it.
        needs = f"This cell needs `{error.name}`, which is missing because an earlier cell stopped."
        return [needs, *self._advice[error.name]]

    def _remember(self, result: Any) -> None:
        if result is None:
            return
        source, error = result.info.raw_cell, result.error_in_exec
        names = self._names_made(source)
        blank = error and blank_function(error)
        # A cell that stopped for lack of a name passes on the advice about the first cause.
        advice = self.advice(error)[1:] or [
            *[f"That cell needs {blank}, which is not written yet."] * bool(blank),
            f"1. Go up to the cell that starts with: {source.strip().partition(chr(10))[0]}",
            "2. Run it, and do what its message says.",
            "3. When it finishes, run the cells below it again, in order.",
        ]
        for name in names:
            self._advice.pop(name, None)
        if error:
            self._advice |= dict.fromkeys(names - self._shell.user_ns.keys(), advice)

    def _names_made(self, source: str) -> set[str]:
        with suppress(SyntaxError, ValueError):
            table = symtable.symtable(self._shell.transform_cell(source), "cell", "exec")
            return {each.get_name() for each in table.get_symbols() if each.is_local()}
        return set()
