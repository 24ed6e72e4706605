"""The `grader` of every notebook. It has the calls of Otter's `Notebook`, and `self_check`."""

import importlib
import inspect
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nmtcourse.checking import frontends, handout, pasteable
from nmtcourse.checking.display import AllResults, ExerciseResult, warning_text
from nmtcourse.checking.exercise import run_exercise
from nmtcourse.checking.export import ExportNotice, export_path_for, write_export
from nmtcourse.checking.problems import Kind
from nmtcourse.checking.saved import SavedFile
from nmtcourse.checking.selfcheck import FUNCTIONS_ONLY, conclusion
from nmtcourse.errors import InputError

# For code that waits where Python cannot interrupt it. Ordinary loops are stopped much sooner.
SELF_CHECK_SECONDS = 180


class Grader:
    """Runs the public checks, checks the saved file, and makes the zip to hand in."""

    def __init__(self, assignment: str) -> None:
        self.assignment = assignment
        self.kept = pasteable.start_keeping()  # The models and such in each `Called:` line.
        self._exports: dict[Path, Path] = {}  # The zip that was made here for each notebook.

    def check(self, question: str, global_env: dict[str, Any] | None = None) -> ExerciseResult:
        """Run the public checks of one exercise on what the notebook's cells have defined."""
        result = self._check(question, _callers_globals() if global_env is None else global_env)
        _stop_run_all_at_a_loop(result, [result])
        return result

    def _check(self, question: str, names: dict[str, Any]) -> ExerciseResult:
        name = question.removeprefix(f"{handout.WARMUPS}/")
        graded = handout.graded_functions(self.assignment)
        known = [*graded, *handout.warmups(self.assignment)]
        if name not in known:
            raise InputError(
                f"The handout has no checks for {name!r}. It has: {', '.join(known)}. If the name "
                "is right, put the latest handout.zip beside this notebook and run the first cell."
            )
        result = run_exercise(name, handout.public_checks(self.assignment, name), names)
        return replace(result, is_warmup=name not in graded)

    def check_all(self) -> AllResults:
        """Run the public checks of every graded exercise."""
        graded, names = handout.graded_functions(self.assignment), _callers_globals()
        in_order = handout.in_order_of_definition(graded, "\n".join(frontends.cells_run()))
        results = AllResults({name: self._check(name, names) for name in in_order})
        _stop_run_all_at_a_loop(results, results.results.values())
        return results

    def self_check(self, path: str | None = None) -> None:
        """Run the public checks on the saved file, in a fresh Python, as the grader reads it."""
        with _errors_printed(), self._saved(path) as saved:
            all_pass = self._check_in_fresh_python(saved.path)
            print(conclusion(saved, all_pass, frontends.cells_run()))

    def export(
        self,
        nb_path: str | None = None,
        *,
        export_path: str | None = None,
        files: Sequence[str] | None = None,
        pdf: bool = False,
        run_tests: bool = False,
        display_link: bool = True,
        **options: Any,
    ) -> None:
        """Zip the saved notebook, with any files of your own that it needs, to hand in."""
        if run_tests:
            self.self_check(nb_path)
        with _errors_printed(), self._saved(nb_path) as saved:
            warnings = self._warnings(saved)
            if frontends.on_colab() and not (saved.program.side_files or files):
                advice = "On Colab, hand in the file from File > Download > Download .ipynb."
                print(*map(warning_text, warnings), *saved.doubt(), advice, sep="\n")
                return
            target = Path(export_path).absolute() if export_path else export_path_for(saved.path)
            write_export(saved, target, [*(files or []), *(_pdf(saved, options) if pdf else [])])
            if frontends.on_colab():
                frontends.download_from_colab(target)
            elif not export_path:
                self._forget_renamed(saved.path, target)
            link_from = (frontends.named_notebook() or saved.path).parent
            has_link = display_link and not frontends.on_colab()
            _show(ExportNotice(saved, target, warnings, link_from if has_link else None))

    def __getattr__(self, name: str) -> Any:
        """Two settings that a `Called:` line may need. Otter's other calls are Otter's own."""
        if module := {"second_device": "devices", "tie_order": "ties"}.get(name):
            return getattr(importlib.import_module(f"nmtcourse.{module}"), name)
        if name not in ("to_pdf", "run_plugin", "add_plugin_files"):
            raise AttributeError(f"grader has no {name!r}. It has check, self_check and export.")
        tests = handout.HANDOUT / "tests" / self.assignment
        notebook = _otter("otter").Notebook(str(self._find_notebook()), tests_dir=str(tests))
        return getattr(notebook, name)

    def _warnings(self, saved: SavedFile) -> list[str]:
        warnings = saved.warnings(frontends.cells_run())
        if unfinished := ", ".join(saved.unfinished()):
            warnings.insert(0, f"Unfinished in the saved file: {unfinished}.")
        return warnings

    def _forget_renamed(self, notebook: Path, target: Path) -> None:
        """Remove a zip that was made here under the notebook's earlier name."""
        for earlier, export in self._exports.items():
            if export != target and not earlier.exists():
                export.unlink(missing_ok=True)
        self._exports[notebook] = target

    @contextmanager
    def _saved(self, path: str | None) -> Iterator[SavedFile]:
        if path or not frontends.on_colab():
            just_saved = frontends.save_open_notebook(handout.HANDOUT)
            chosen = Path(path).absolute() if path else self._find_notebook(just_saved)
            yield SavedFile.read(chosen, self.assignment, is_current=chosen == just_saved)
            return
        # It goes beside the student's own modules, where the grader will look for them.
        copy = handout.HANDOUT / f"{self.assignment}_from_colab.ipynb"
        frontends.save_from_colab(copy)
        try:
            yield SavedFile.read(copy, self.assignment, is_current=True)
        finally:
            copy.unlink()

    def _find_notebook(self, just_saved: Path | None = None) -> Path:
        """The open notebook or, if nothing tells which that is, the one most like what was run."""
        path = just_saved or frontends.named_notebook()
        if path and handout.assignment_of(path) == self.assignment:
            return path
        found = [
            path
            for path in handout.HANDOUT.iterdir()
            if path.suffix.lower() == ".ipynb" and path.is_file()
            if handout.assignment_of(path) == self.assignment
        ]
        if not found and "google.colab" in sys.modules:
            raise InputError(
                "This kernel is on Colab, and your notebook is on your own computer. Save it, and "
                "hand in the .ipynb file. To check it first, upload it to the Colab server, and "
                "run this cell again."
            )
        if not found:
            raise InputError(
                f"There is no saved {self.assignment} notebook in {handout.HANDOUT}. Save it "
                "there, or put its path between the brackets."
            )
        best = min(found, key=self._unlikeness)
        if others := ", ".join(sorted(path.name for path in found if path != best)):
            print(
                f"WARNING: It is not clear which notebook is open, so this uses {best.name}. To "
                f'use another ({others}), put its name in the brackets: ("NAME.ipynb").'
            )
        return best

    def _unlikeness(self, path: Path) -> tuple[float, float]:
        differences = float("inf")
        with suppress(InputError):
            saved = SavedFile.read(path, self.assignment)
            differences = len(saved.differences(frontends.cells_run()))
        return differences, -path.stat().st_mtime

    def _check_in_fresh_python(self, path: Path) -> bool:
        """Print each line of the self-check as it comes. True if every function passes."""
        command = [sys.executable, "-m", "nmtcourse.selfcheck", str(path), FUNCTIONS_ONLY]
        # Libraries write notices to standard error, so it is shown only after a crash.
        with tempfile.TemporaryFile() as errors:
            with subprocess.Popen(
                [*command, "--assignment", self.assignment],
                cwd=handout.HANDOUT,
                env={**os.environ, "PYTHONIOENCODING": "utf-8:replace", "PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
                errors="replace",
            ) as process:
                reported = _relay(process)
            if reported < len(handout.graded_functions(self.assignment)):
                errors.seek(0)
                last_words = errors.read()[-1000:].decode(errors="replace")
                raise InputError(
                    "Python crashed or did not finish while it checked the next function. Run "
                    f"that function's grader.check cell to find out why.\n{last_words}"
                )
        return process.returncode == 0


def _stop_run_all_at_a_loop(shown: object, results: Iterable[ExerciseResult]) -> None:
    """The lesson's next cell calls the same function with no time limit, and would hang."""
    endless = [one.name for one in results if any(f.kind is Kind.ENDLESS for f in one.failures)]
    if endless and frontends.shell():
        _show(shown)
        raise InputError(
            f"The notebook stops here, because a later cell that uses {endless[0]} may never end.\n"
            f"Fix the loop in {endless[0]}, run its cell, and then run this cell again."
        )


def _relay(process: "subprocess.Popen[str]") -> int:
    """Print the process's output until it ends, and count the functions that it reports on."""
    timer = threading.Timer(SELF_CHECK_SECONDS, process.kill)
    timer.start()
    reported = 0
    try:
        for line in process.stdout or []:
            print(line, end="", flush=True)
            reported += line.startswith(("  passed  ", "  FAILED  "))
        process.wait()
    finally:
        timer.cancel()
        process.kill()
    return reported


def _callers_globals() -> dict[str, Any]:
    """The globals of the code that called the method which calls this."""
    return inspect.stack(context=0)[2].frame.f_globals


@contextmanager
def _errors_printed() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(error)


def _show(notice: object) -> None:
    if frontends.shell():
        importlib.import_module("IPython.display").display(notice)
    else:
        print(notice)


def _otter(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError("This needs Otter: run `%pip install otter-grader`.") from error


def _pdf(saved: SavedFile, options: dict[str, Any]) -> list[str]:
    layout = {name: options.get(name, True) for name in ("filtering", "pagebreaks")}
    return [_otter("otter.export").export_notebook(str(saved.path), **layout)]
