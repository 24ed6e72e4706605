"""Turn a program into the student's functions. This, and nothing before it, runs their code."""

import ast
import builtins
import functools
import inspect
import linecache
import sys
import traceback
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from nmtcourse.checking.extraction.parsing import FLAGS
from nmtcourse.checking.extraction.program import MAIN, Block, Program, Step
from nmtcourse.checking.extraction.statements import position, pruned
from nmtcourse.checking.places import lines_of, place
from nmtcourse.checking.repeatable import repeatable_builtins
from nmtcourse.checking.time_limit import SHARE_AFTER_A_STOP, StoppedError, run_for_at_most

_LONGEST_ERROR = 300


@dataclass
class Loaded:
    """The graded functions. As a context manager, it unloads the student's modules afterwards."""

    functions: dict[str, Callable[..., Any]]
    failures: dict[str, list[str]]  # By graded name: the statements that it needs and that failed.
    unload: Callable[[], None]

    def __enter__(self) -> "Loaded":
        return self

    def __exit__(self, *exception: object) -> None:
        self.unload()


def load(
    program: Program,
    statement_seconds: float,
    given: Mapping[str, Any] | None = None,
    repeatable: bool = True,
) -> Loaded:
    """Run the program's statements in order, each for at most `statement_seconds` of CPU time.

    The graded names in `given` mean those objects everywhere, in place of the student's own.
    Unless `repeatable` is false, the code sees no addresses and no real clock.
    """
    for filename, source in program.sources.items():  # For tracebacks and `torch.jit.script`.
        lines = [f"{line}\n" for line in source.python.split("\n")]
        linecache.cache[filename] = (len(source.python), None, lines, filename)
    given = given or {}
    loader = _Loader(program, statement_seconds, given, repeatable)
    # Dataclasses, enums and pickling look a class's module up by its name.
    main = sys.modules[MAIN] = ModuleType(MAIN)
    try:
        loader.exec_module(main)
    except KeyboardInterrupt:
        loader.unload()
        raise
    vars(main).update(loader.defined | dict(given))  # Whatever else has taken their names since.
    functions = {n: f for n, f in loader.defined.items() if n not in program.missing} | dict(given)
    for name in {*program.graded} - {*functions, *program.missing, *loader.failures}:
        loader.failures[name] = [f"Running your definitions did not make `{name}` a function."]
    return Loaded(functions, dict(loader.failures), loader.unload)


def _execute(code: CodeType, namespace: dict[str, Any]) -> object:
    outcome = eval(code, namespace)
    if code.co_flags & inspect.CO_COROUTINE:  # A top-level await, with no event loop to wait on.
        try:
            while True:
                outcome.send(None)
        except StopIteration as stop:
            return stop.value
    return outcome


class _Inert:
    """Stands for IPython's shell: whatever is asked of it, it does nothing."""

    def __getattr__(self, name: str) -> "_Inert":
        return self

    def __call__(self, *arguments: object, **keywords: object) -> "_Inert":
        return self


class _Loader:
    """Runs the program's modules when they are imported, ahead of any installed under that name."""

    def __init__(
        self, program: Program, seconds: float, given: Mapping[str, Any], repeatable: bool
    ) -> None:
        self.failures: dict[str, list[str]] = defaultdict(list)
        self.defined: dict[str, Callable[..., Any]] = {}
        self._program, self._given = program, given
        self._builtins = repeatable_builtins() if repeatable else vars(builtins)
        self._full_seconds = self._seconds = seconds
        self._namespaces: list[dict[str, Any]] = []
        self._trees = functools.cache(self._parse)
        self._displaced = self._evict()
        sys.meta_path.insert(0, self)

    def unload(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
            self._evict()
            sys.modules.update(self._displaced)

    def _evict(self) -> dict[str, ModuleType]:
        own = {MAIN, *self._program.modules}
        # After a fork, a look at every module's name copies all the pages that they are on.
        names = [*sys.modules] if len(own) > 1 else sys.modules.keys() & own
        return {name: sys.modules.pop(name) for name in names if name.split(".")[0] in own}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._program.modules:
            return None
        return ModuleSpec(name, self, is_package=name in self._program.packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's ordinary module will do."""

    def exec_module(self, module: ModuleType) -> None:
        namespace = vars(module)
        namespace.update(display=lambda *_, **__: None, get_ipython=_Inert, **self._given)
        namespace.update(__file__=f"{module.__name__}.py", __builtins__=self._builtins)
        self._namespaces.append(namespace)
        for block in self._program.modules.get(module.__name__, []):
            # A method that the student attaches to their class must not replace a given class's.
            steps = [step for step in block.steps if not self._given.keys() & step.changes]
            kept = {(step.line, step.column): step for step in steps}
            nodes = self._trees(block.filename)[block.lines[1]]
            self._run(list(pruned(nodes, kept)), block, kept, namespace)

    def _parse(self, filename: str) -> dict[int | None, list[ast.stmt]]:
        """The cell's top-level statements, by their last line."""
        nodes = defaultdict(list)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for node in ast.parse(self._program.sources[filename].python, filename).body:
                nodes[node.end_lineno].append(node)
        return nodes

    def _run(
        self,
        nodes: list[ast.stmt],
        block: Block,
        steps: dict[tuple[int, int], Step],
        namespace: dict[str, Any],
    ) -> None:
        def evaluate(tree: ast.Module | ast.Expression) -> object:
            mode = "exec" if isinstance(tree, ast.Module) else "eval"
            code = compile(tree, block.filename, mode, FLAGS, True)
            return run_for_at_most(self._seconds, lambda: _execute(code, namespace))

        for node in nodes:
            if not (step := steps.get(position(node))) or isinstance(node, ast.Pass):
                continue
            if isinstance(node, ast.If):  # Its statements, too, run and fail one at a time.
                branch = []
                with self._attempt(block, step):
                    branch = node.body if evaluate(ast.Expression(node.test)) else node.orelse
                self._run(branch, block, steps, namespace)
                continue
            if isinstance(node, ast.FunctionDef):  # `vocab=vocab` is None if that was not made.
                for defaults in (node.args.defaults, node.args.kw_defaults):
                    for number, default in enumerate(defaults):
                        if isinstance(default, ast.Name):
                            defaults[number] = ast.copy_location(ast.Constant(None), default)
                            with self._attempt(block, step):
                                evaluate(ast.Expression(default))
                                defaults[number] = default
            with self._attempt(block, step):
                evaluate(ast.Module([node], []))
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            inside = (s for s in steps.values() if s is step or s.line in lines)
            for name in {name for inner in inside for name in inner.defines}:
                if callable(namespace.get(name)):
                    self.defined[name] = namespace[name]
            self._restore_given(namespace)

    def _restore_given(self, namespace: dict[str, Any]) -> None:
        """Put each given object back under its name, and under other names for the student's."""
        for name, given in self._given.items():
            own, namespace[name] = namespace.get(name, given), given
            if own is not given and getattr(own, "__module__", "") in self._program.modules:
                for other in self._namespaces:
                    other.update({key: given for key, value in other.items() if value is own})

    @contextmanager
    def _attempt(self, block: Block, step: Step) -> Iterator[None]:
        """Note a failure instead of raising it."""
        try:
            yield
        except BaseException as error:
            trail = [place(*line, self._program) for line in lines_of(error, self._program)]
            trail = trail or [self._program.sources[block.filename].quote(step.line)]
            if isinstance(error, KeyboardInterrupt) and "raise " not in trail[-1]:
                raise
            if isinstance(error, StoppedError):
                cause = f"was stopped at its limit of {self._seconds:g} s."
                self._seconds = self._full_seconds * SHARE_AFTER_A_STOP
            else:
                cause = traceback.format_exception_only(error)[-1].strip()[:_LONGEST_ERROR]
                cause = f"failed with {cause}" + f" (in {trail[-1]})" * (trail[-1] != trail[0])
            for name in step.needed_by:
                self.failures[name].append(f"{trail[0]}\nThis statement {cause}")
