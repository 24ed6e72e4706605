"""`student.f(x)`: a call that a test writes out, and then judges with plain asserts.

The call becomes a case and runs in the worker. The reference makes the same call. That lets a
plain `==` accept every form of a right result, and lets feedback show what was expected.
"""

import builtins
import sys
import traceback
from collections import Counter
from functools import partial
from typing import Any

from msgspec.structs import replace

from nmtcourse.checking.values import Array, Items, Pairs, Value, differs
from nmtcourse.checking.values.data import as_key, items_of
from nmtkit.checks.arguments import Arguments, Code, unused_name
from nmtkit.checks.attempt import Attempt
from nmtkit.checks.cases import Family, written_out
from nmtkit.checks.runs import CheckFailedError, Mismatch, Run, wrong_value
from nmtkit.sandbox.worker.wire import Case, Failure, Outcome


class DirectCalls:
    """The calls that one test has written out so far."""

    def __init__(self, attempt: Attempt, function: str, tolerance: float) -> None:
        self.signatures = attempt.key.signatures
        self.made = Counter[Family]()
        self._attempt = attempt
        self._function = function
        self._tolerance = tolerance
        self._differing: list[tuple[Family, Run]] = []
        self._is_running = False  # If an error leaves this set, the grader is at fault.

    @property
    def are_right(self) -> bool:
        return bool(self.made) and not self._differing

    def call(self, name: str, /, *positional: object, **named: object) -> Any:
        case = Arguments(positional, named).case(name, self.signatures.parameters(name))
        return Instance(self, name, case) if name in self.signatures.classes else self.result(case)

    def result(self, case: Case) -> Any:
        """What the case returns, as Python values. If it raises an error, so does this."""
        self._is_running = True
        got, want = self._outcomes(case)
        self._is_running = False
        if got.failure:
            raise _as_exception(got.failure)
        return _as_python(_in_the_form_of(want.value, got.value, self._tolerance))

    def _outcomes(self, case: Case) -> tuple[Outcome, Outcome]:
        """The student's and the reference's."""
        attempt, first = self._attempt, written_out(case)
        case = replace(case, seed=case.seed + self.made[first])  # A repeat gets new chances.
        self.made[first] += 1
        family = written_out(case)
        if self._differing and not attempt.key.has(self._function, family):
            # Its arguments come from a wrong result. So it has no answer, and is never shown.
            [got] = attempt.runner.run(self._function, [case], attempt.patch)
            return got, Outcome()
        [run] = attempt.scoring_runs(self._function, family)
        if wrong_value(run, tolerance=self._tolerance):
            self._differing.append((family, run))
        return run.got, run.want

    def failure(self, error: BaseException) -> CheckFailedError | None:
        """What the test's error means for the student. None if their results did not cause it.

        The reference passes the test, so the cause is a call whose result is not the reference's.
        """
        if self._is_running or not self._differing:
            return None
        family, run = self._differing[-1]
        message = _fixed_message(error)

        def find_mismatch(again: Run) -> Mismatch | None:
            return wrong_value(again, tolerance=self._tolerance, explain=lambda _: message)

        mismatch = find_mismatch(run)
        assert mismatch
        return CheckFailedError(find_mismatch, [family], [(family.name, run, mismatch)], True)


class Instance:
    """An object of a graded class. Each call builds it afresh and repeats the earlier calls."""

    def __init__(self, calls: DirectCalls, kind: str, construction: Case) -> None:
        self._calls = calls
        self._kind = kind
        self._name = unused_name(kind.lower(), {kind, *construction.variables, *dir(builtins)})
        self._variables = construction.variables | {self._name: construction.call}
        self._imports = construction.imports

    def with_weights(self, weights: object) -> "Instance":
        """Give it weights: a mapping like its `state_dict()`, or a number to make them up from."""
        module = Code(self._name, "from nmtcourse.weights import with_weights")
        case = Arguments((module, weights), {}).case("with_weights", ["module", "weights"])
        source = case.variables.get("weights", repr(weights))
        loading = f"with_weights({self._name}, {source})"
        self._variables[unused_name("loaded", set(self._variables))] = loading
        self._imports += case.imports
        return self

    def __call__(self, *positional: object, **named: object) -> Any:
        is_module = self._calls.signatures.defines(f"{self._kind}.forward")
        method = "forward" if is_module else "__call__"
        return self._call(self._name, method, *positional, **named)

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, f"{self._name}.{method}", method)

    def _call(self, callee: str, method: str, /, *positional: object, **named: object) -> Any:
        method = f"{self._kind}.{method}"
        parameters = self._calls.signatures.parameters(method)
        own = Arguments(positional, named).case(callee, parameters, taken=self._variables)
        earlier, self._imports = self._variables, tuple(dict.fromkeys(self._imports + own.imports))
        variables = earlier | own.variables
        changes = {"imports": self._imports, "may_change": tuple(earlier), "method": method}
        result = self._calls.result(replace(own, variables=variables, **changes))
        self._variables = variables | {unused_name("returned", set(variables)): own.call}
        return result


def _in_the_form_of(want: Value, got: Value, tolerance: float) -> Value:
    """`got`, with each part that serves for the reference's replaced by the reference's."""
    if want is None:
        return got
    if not differs(got, want, tolerance):
        return want
    if isinstance(want, Items) and (items := items_of(got)) is not None:
        # Items beyond the reference's are taken to be of the same kind as its last.
        models = want.items + (want.items[-1:] or [None]) * len(items)
        parts = [_in_the_form_of(w, g, tolerance) for w, g in zip(models, items, strict=False)]
        return Items(parts, want.is_tuple)
    if isinstance(want, Pairs) and isinstance(got, Pairs):
        due = {as_key(key): value for key, value in want.pairs}
        return Pairs([(k, _in_the_form_of(due.get(as_key(k)), v, tolerance)) for k, v in got.pairs])
    if isinstance(want, Array) and isinstance(got, Array) and got.shape == want.shape:
        pairs = zip(want.data, got.data, strict=True)
        return replace(got, data=[_in_the_form_of(w, g, tolerance) for w, g in pairs])
    if isinstance(got, Array) and not isinstance(want, Array) and not got.shape:
        return got.data[0]
    return got


def _as_python(value: Value) -> Any:
    """Tensors and arrays are real ones if the tests have imported their library."""
    if isinstance(value, Items):
        return (tuple if value.is_tuple else list)(map(_as_python, value.items))
    if isinstance(value, Pairs):
        return {as_key(key): _as_python(item) for key, item in value.pairs}
    if isinstance(value, Array):
        if value.device and (torch := sys.modules.get("torch")):
            return torch.tensor(value.data, dtype=getattr(torch, value.dtype)).reshape(value.shape)
        if not value.device and (numpy := sys.modules.get("numpy")):
            return numpy.array(value.data, dtype=value.dtype).reshape(value.shape)
        return replace(value, shape=tuple(value.shape))  # It has `shape` and `tolist()` too.
    return value


def _as_exception(failure: Failure) -> Exception:
    """Of the nearest built-in class, so that `pytest.raises(ValueError)` works."""
    for kind in (getattr(builtins, name, None) for name in failure.kinds):
        if isinstance(kind, type) and issubclass(kind, Exception):
            return kind.__new__(kind, failure.message)
    return RuntimeError(failure.kind)


def _fixed_message(error: BaseException) -> str:
    """The failed assert's message, if it stands in the test as it is.

    One that is put together could hold what the worker has seen of the scoring cases.
    """
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    message = str(error) if isinstance(error, AssertionError) else ""
    return message if message in frame.f_code.co_consts else ""
